package netserver_test

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
)

// Each test that runs in a synctest bubble also shows that closing leaves no goroutine behind.

func TestRunTicksAtItsRateUntilTheContextEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, listener := newGame(t, netserver.Config{TickRate: 20, Workers: 3}), memory.Listen()
		g.Accept(listener)
		ctx, cancel := context.WithTimeout(t.Context(), 990*time.Millisecond)
		defer cancel()
		var ticks uint64
		g.must(g.Run(ctx, func(dt time.Duration) {
			ticks++
			assert.Equal(t, 50*time.Millisecond, dt)
			assert.Equal(t, ticks, g.TickNumber())
			assert.Equal(t, time.Duration(ticks)*dt, g.Time())
		}))
		assert.EqualValues(t, 20, ticks)
		_, err := listener.Accept()
		assert.ErrorIs(t, err, net.ErrClosed)
	})
}

func TestOverloadedServerDoesNotCatchUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGame(t, netserver.Config{TickRate: 10})
		time.AfterFunc(1950*time.Millisecond, g.Close)
		g.must(g.Run(t.Context(), func(dt time.Duration) {
			assert.Equal(t, 100*time.Millisecond, dt)
			if g.TickNumber() == 1 {
				time.Sleep(1010 * time.Millisecond)
			}
		}))
		assert.EqualValues(t, 11, g.Stats().Ticks)
	})
}

func TestCloseFromACallbackFinishesTheTick(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice := g.join("alice", 0)
		netserver.Handle(g.Server, func(*netserver.Conn, Say) error {
			g.Close()
			return nil
		})
		g.must(alice.Send(Say{"quit"}))
		g.must(g.Run(t.Context(), func(time.Duration) { alice.hero.Health.Set(1); g.must(g.Broadcast(Say{"bye"})) }))
		assert.ErrorIs(t, alice.Tick(), transport.ErrShutdown)
		alice.heard("alice health 0>1", "message bye", "-player alice", "-own alice", "alice disconnected", "end: server shut down")
	})
}

func TestCloseFromACallbackBetweenTicksBalancesCallbacks(t *testing.T) {
	g := gridGame(t)
	alice := g.connect(netclient.Config{})
	netserver.OnSpawn(g.Server, func(*Hero) { g.Close() })
	server := g.record()
	g.must(g.AddPlayerForConnection(alice.Conn, g.newHero("alice", 0)))
	g.Close()
	events := server.take()
	assert.Equal(t, []string{"spawn alice", "despawn alice"}, []string{events[0], events[len(events)-1]})
	assert.ErrorIs(t, alice.Tick(), transport.ErrShutdown)
}

func TestCloseFromAnotherGoroutineEndsRunAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGame(t, netserver.Config{TickRate: 1})
		alice, server, start := g.join("alice", 0), g.record(), time.Now()
		for range 3 {
			time.AfterFunc(time.Millisecond, g.Close)
		}
		g.must(g.Run(t.Context(), nil))
		assert.Equal(t, time.Millisecond, time.Since(start))
		server.heard("alice from 1 to nobody", "despawn alice")
		assert.ErrorIs(t, alice.Tick(), transport.ErrShutdown)
	})
}

func TestCloseAfterAPanicInRunStillShutsDown(t *testing.T) {
	g := gridGame(t)
	alice := g.join("alice", 0)
	assert.PanicsWithValue(t, "game bug", func() { _ = g.Run(t.Context(), func(time.Duration) { panic("game bug") }) })
	g.Close()
	assert.ErrorIs(t, alice.Tick(), transport.ErrShutdown)
}

func TestTickAndRunRefuseToNest(t *testing.T) {
	for name, drive := range map[string]func(g *game, update func(time.Duration)) error{
		"in Tick": func(g *game, update func(time.Duration)) error { return g.Tick(update) },
		"in Run":  func(g *game, update func(time.Duration)) error { return g.Run(g.t.Context(), update) },
	} {
		t.Run(name, func(t *testing.T) {
			g := gridGame(t)
			g.must(drive(g, func(time.Duration) {
				assert.ErrorContains(t, g.Tick(nil), "inside a tick")
				assert.Error(t, g.Run(t.Context(), nil))
				assert.NoError(t, g.Spawn(&Unit{}))
				g.Close()
			}))
		})
	}
}

func TestClosedServerRefusesEverything(t *testing.T) {
	g := gridGame(t)
	wolf := g.spawn("wolf", 0)
	g.Close()
	assert.False(t, wolf.IsSpawned())
	for _, err := range []error{g.Tick(nil), g.Run(t.Context(), nil), g.Do(func() {}), g.Spawn(wolf), g.Broadcast(Say{}), g.ChangeSceneForAll("cave")} {
		assert.ErrorIs(t, err, netserver.ErrClosed)
	}
	listener := memory.Listen()
	g.Accept(listener)
	_, err := listener.Accept()
	assert.ErrorIs(t, err, net.ErrClosed)
	link, err := g.Host().Dial()
	g.must(err)
	_, _, err = link.Receive()
	assert.ErrorIs(t, err, transport.ErrShutdown)
}

func TestDoRunsInOrderAtTheStartOfATickOrAtShutdown(t *testing.T) {
	g := gridGame(t)
	alice, server := g.join("alice", 0), &diary{t: t}
	g.Update = func(time.Duration) { server.note("update") }
	g.must(g.Do(func() {
		server.note("first")
		g.must(g.Do(func() { server.note("nested") }))
	}), g.Do(func() { server.note("second") }))
	server.heard()
	g.Step(2)
	server.heard("first", "second", "update", "nested", "update")

	g.must(g.Do(func() { g.must(g.Broadcast(Say{"bye"})) }))
	g.Close()
	assert.ErrorIs(t, alice.Tick(), transport.ErrShutdown)
	assert.Contains(t, alice.take(), "message bye")
}

func TestWhatDoAcceptsAlwaysRuns(t *testing.T) {
	for range 10 {
		g, ran := newGame(t, netserver.Config{TickRate: 1000}), int64(0)
		var accepted atomic.Int64
		var callers sync.WaitGroup
		g.must(g.Do(func() {
			for range 4 {
				callers.Go(func() {
					for g.Do(func() { ran++ }) == nil {
						if g.Stats(); accepted.Add(1) == 2000 {
							g.Close()
						}
					}
				})
			}
		}))
		g.must(g.Run(t.Context(), nil))
		callers.Wait()
		assert.Equal(t, accepted.Load(), ran)
	}
}

func TestStatsCountWhatHappened(t *testing.T) {
	g := newGame(t, netserver.Config{Version: "2"})
	assert.Zero(t, g.Stats())
	netserver.Handle(g.Server, func(_ *netserver.Conn, m Say) error {
		if m.Text == "panic" {
			panic(m.Text)
		}
		return assert.AnError
	})
	alice, bob := g.joinPair()
	_, err := g.JoinWith(servertest.Options{Config: netclient.Config{Version: "1"}})
	assert.ErrorIs(t, err, transport.ErrVersion)
	silent, _ := memory.Pipe()
	g.AcceptConn(silent)
	g.Step(1)
	before := g.Stats()

	g.must(alice.Send(Say{"fail"}), alice.Send(Say{"fail"}), alice.Command(alice.LocalPlayer(), Say{}), bob.Send(Say{"panic"}))
	g.spawn("wolf", 0)
	g.spawn("bear", 0)
	assert.Equal(t, before, g.Stats(), "figures are as of the last tick")
	g.Step(1)
	stats := g.Stats()
	assert.Greater(t, stats.BytesReceived-before.BytesReceived, uint64(len("failfailpanic")))
	stats.BytesSent, stats.BytesReceived, stats.LastTick, stats.AllTicks = 0, 0, netserver.Phases{}, netserver.Phases{}
	stats.MeanQuality, stats.WorstQuality = transport.Quality{}, transport.Quality{}
	assert.Equal(t, netserver.Stats{
		Connections: 1, Handshakes: 1, Objects: 3, Ticks: g.TickNumber() - 1, Admitted: 2, Refused: 1, Disconnects: 1,
		Inputs: before.Inputs + 4, DroppedInputs: 1, HandlerErrors: 2, Panics: 1,
	}, stats)
}

func TestStatsMeasureBytesAndPhases(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := gridGame(t)
		link := g.tap(0)
		before := g.Stats().BytesSent
		sent := len(g.frame(link))
		assert.EqualValues(t, sent, g.Stats().BytesSent-before)

		g.Update = func(time.Duration) { time.Sleep(3 * time.Millisecond) }
		g.Step(1)
		g.must(g.Do(func() { time.Sleep(time.Millisecond) }))
		g.Step(1)
		assert.Equal(t, netserver.Phases{Receive: time.Millisecond, Game: 3 * time.Millisecond}, g.Stats().LastTick)
		assert.Equal(t, 7*time.Millisecond, g.Stats().AllTicks.Total())
	})
}

package netclient_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// recordDisconnects notes each reason, with the health of the player as it then is.
func (g *game) recordDisconnects() *journal {
	j := &journal{}
	g.OnDisconnect(func(c *netserver.Conn, reason error) { j.add("%v, health %d", reason, c.Player().(*hero).Health.Get()) })
	return j
}

func TestAKickFollowsWhatWasSentAndCarriesItsCode(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		server, m := g.recordDisconnects(), g.join()
		m.recordLife(m.Client.Client)
		recordChanges(m, "health", &copyOf(m, m.hero).Health)
		netserver.Handle(g.Server, func(c *netserver.Conn, n note) error {
			m.hero.Health.Set(m.hero.Health.Get() + 1)
			g.ok(g.Send(c, n))
			c.Kick(-42, "spam")
			c.Kick(1, "the first reason stands")
			require.ErrorIs(t, g.Send(c, note{"after"}), netserver.ErrDisconnected)
			return g.Broadcast(note{"after"})
		})
		g.ok(m.Send(note{"first"}), m.Send(note{"second"}))
		g.Step(1)

		require.Equal(t, []string{"health 0>1", "note first", "despawn hero: disconnected", `disconnect: kicked (code -42): "spam"`}, m.take())
		require.Equal(t, []string{`kicked (code -42): "spam", health 1`}, server.take())
		want := transport.CloseError{Reason: transport.ErrKicked, Code: -42, Text: "spam"}
		requireClosed(t, want, m.Tick())
		requireClosed(t, want, m.Conn.Err())
	})
}

func TestShutdownFlushesAndRunsTheCallbacksOfBothSides(t *testing.T) {
	for name, shutDown := range map[string]func(*game){
		"between ticks": func(g *game) { g.Close() },
		"inside a tick": func(g *game) { g.ok(g.Do(g.Close), g.Tick(nil)) },
		"by the context": func(g *game) {
			ctx, cancel := context.WithCancel(g.t.Context())
			cancel()
			g.ok(g.Run(ctx, nil))
		},
	} {
		t.Run(name, func(t *testing.T) {
			playBothWays(t, func(t *testing.T, g *game) {
				server, m := g.recordDisconnects(), g.join()
				m.recordLife(m.Client.Client)
				netclient.OnSpawn(m.Client.Client, func(c *chest) { recordChanges(m, "gold", &c.Gold) })
				recordChanges(m, "health", &copyOf(m, m.hero).Health)
				m.hero.Health.Set(3)
				g.ok(g.Spawn(&chest{}), g.Broadcast(note{"goodbye"}))
				shutDown(g)

				require.Equal(t, []string{"server shut down, health 3"}, server.take())
				require.ErrorIs(t, m.Tick(), transport.ErrShutdown)
				require.Equal(t, []string{
					"spawn chest", "health 0>3", "note goodbye",
					"despawn hero: disconnected", "despawn chest: disconnected", "disconnect: server shut down",
				}, m.take())
				require.ErrorIs(t, g.connect(netclient.Config{}, g.dialer()).Tick(), transport.ErrShutdown)
			})
		})
	}
}

func TestShutdownTurnsAwayThoseWhoAreLoggingIn(t *testing.T) {
	simulateBothWays(t, netserver.Config{Authenticate: slowLogin}, func(t *testing.T, g *game) {
		c := g.connect(slowUser, g.dialer())
		g.playFor(3*tickLength, c)
		g.Close()
		require.ErrorIs(t, c.Tick(), transport.ErrShutdown)
	})
}

func TestAClientsLastWritesAndCallsPrecedeItsClose(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		heard, m := g.recordCommands(), g.join()
		g.OnDisconnect(func(_ *netserver.Conn, reason error) { heard.add("%v, aim %d", reason, m.hero.Aim.Get()) })
		g.ok(m.Command(m.LocalPlayer(), note{"bye"}))
		copyOf(m, m.hero).Aim.Set(7)
		m.Close()
		g.Step(1)
		require.Equal(t, []string{"note bye", "connection closed, aim 7"}, heard.take())
	})
}

func TestClosingInACallbackStillStopsEverythingThatStarted(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		m := g.join()
		m.recordLife(m.Client.Client)
		netclient.OnSpawn(m.Client.Client, func(*chest) {
			require.Error(t, m.Tick())
			m.Close()
		})
		g.ok(g.Spawn(&chest{}), g.Spawn(&chest{}))
		g.Step(1)
		require.Equal(t, []string{
			"spawn chest", "spawn chest", "despawn hero: disconnected",
			"despawn chest: disconnected", "despawn chest: disconnected", "disconnect: connection closed",
		}, m.take())
	})
}

func TestAClientReconnectsFromItsCallbackAndKeepsItsHandlers(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		m := g.join()
		require.ErrorContains(t, m.Connect(g.dialer()), "already")
		m.recordLife(m.Client.Client)
		m.OnDisconnect(func(reason error) {
			if errors.Is(reason, transport.ErrKicked) {
				g.ok(m.Connect(g.dialer()))
			}
		})
		g.ok(g.ChangeScene(m.Conn, "cave"))
		g.Step(2)
		m.take()
		m.Conn.Kick(1, "")
		g.Step(3)
		g.ok(g.Broadcast(note{"welcome back"}))
		g.Step(1)

		require.Equal(t, []string{"despawn hero: disconnected", "disconnect: kicked (code 1)", "connect", "spawn hero", "note welcome back"}, m.take())
		require.NoError(t, m.Tick())
		require.Empty(t, m.Scene())
		require.NotEqual(t, m.hero.NetID(), identity.Of(m.LocalPlayer()).NetID())
	})
}

func TestAClientCarriesNothingOverToAnotherServer(t *testing.T) {
	playBothWays(t, func(t *testing.T, first *game) {
		m := first.join()
		spawnInView(first, &chest{})
		first.Step(100)
		stale := m.LocalPlayer()
		m.Close()
		require.Zero(t, m.TickNumber())
		require.Zero(t, m.ServerTime())
		require.Zero(t, m.TickRate())

		second := newGame(t, first.host, netserver.Config{TickRate: 10})
		second.ok(m.Connect(second.dialer()))
		for range 2 {
			second.Step(1)
			second.ok(m.Tick())
		}
		require.EqualValues(t, 2, m.TickNumber())
		require.Equal(t, 10, m.TickRate())
		require.Equal(t, []identity.Object{m.LocalPlayer()}, slices.Collect(netclient.Objects[identity.Object](m.Client.Client)))
		require.Equal(t, identity.Of(stale).NetID(), identity.Of(m.LocalPlayer()).NetID())
		require.ErrorIs(t, m.Command(stale, note{}), netclient.ErrNotSpawned)
	})
}

package netserver_test

import (
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
)

// A faultyGame plays a fixed script, in which the nth call of game code panics.
// Every callback is added twice, so that a panic always has work after it.
type faultyGame struct {
	*game
	calls, panicAt int
	open           map[string]int // for each pair of callbacks, how often the first has run without the second
}

func (f *faultyGame) called(pair string, change int) {
	f.open[pair] += change
	if f.calls++; f.calls == f.panicAt {
		panic("game bug")
	}
}

// try is a game that recovers, and carries on.
func (f *faultyGame) try(act func()) {
	defer func() {
		if value := recover(); value != nil {
			assert.Equal(f.t, "game bug", value)
		}
	}()
	act()
}

func (f *faultyGame) addCallbacks(copy int) {
	pair := func(kind string, of ...any) string { return fmt.Sprint(copy, kind, of) }
	id := func(a actor) string { return fmt.Sprintf("%p", a) }
	f.OnConnect(func(c *netserver.Conn) { f.called(pair("conn", c.ID()), 1) })
	f.OnDisconnect(func(c *netserver.Conn, _ error) { f.called(pair("conn", c.ID()), -1) })
	// Whatever one copy of these hears, the other must hear too.
	f.OnJoin(func(*netserver.Conn) error { f.called("join", 1-2*copy); return nil })
	f.OnReady(func(*netserver.Conn) { f.called("ready", 1-2*copy) })
	netserver.OnSpawn(f.Server, func(a actor) {
		netserver.OnChange(f.Server, &a.unit().Health, func(_, _ int32) { f.called("health", 1-2*copy) })
		f.called(pair("spawn", id(a)), 1)
	})
	netserver.OnDespawn(f.Server, func(a actor) { f.called(pair("spawn", id(a)), -1) })
	netserver.OnOwnerChange(f.Server, func(a actor, old, now *netserver.Conn) {
		if old != nil {
			f.open[pair("owner", id(a), old.ID())]--
		}
		if now != nil {
			f.open[pair("owner", id(a), now.ID())]++
		}
		f.called("", 0)
	})
	netserver.OnEnter(f.Server, func(c *netserver.Conn, a actor) { f.called(pair("sight", c.ID(), id(a)), 1) })
	netserver.OnLeave(f.Server, func(c *netserver.Conn, a actor) { f.called(pair("sight", c.ID(), id(a)), -1) })
}

func (f *faultyGame) play() {
	var conns []*netserver.Conn
	var clients []*netclient.Client
	f.addCallbacks(0)
	f.addCallbacks(1)
	f.OnConnect(func(c *netserver.Conn) { conns = append(conns, c) })
	for range 3 {
		clients = append(clients, fixture.Connect(f.t, f.schema, netclient.Config{ManualReady: true},
			fixture.DialFunc(func() transport.Conn { return fixture.Pipe(f.Server) })))
	}
	do := func() {
		for _, change := range []int{1, -1} {
			f.must(f.Do(func() { f.called("job", change) }))
		}
	}
	wolf, pet := f.newUnit("wolf", near), f.newUnit("pet", near)
	for _, act := range []func(){
		func() {},
		func() { _ = f.Spawn(wolf) },
		func() {
			_, err := netserver.Watch(f.Server, wolf, func(actor) { f.called("watch", 1) }, func(actor) { f.called("watch", -1) })
			f.must(err)
		},
		func() { _ = f.AddPlayerForConnection(conns[0], f.newHero("alice", 0)) },
		func() { _ = f.AddPlayerForConnection(conns[1], f.newHero("bob", 0)) },
		func() { _ = f.SetClientReady(conns[2]) },
		func() { _ = f.Spawn(pet) },
		func() { _ = f.AssignClientAuthority(pet, conns[0]) },
		func() { wolf.Health.Set(5) },
		do,
		func() { _ = f.ReplacePlayerForConnection(conns[1], f.newHero("bob again", 0), netserver.DestroyPlayer) },
		func() { _ = f.ChangeScene(conns[1], "cave") },
		func() { conns[0].Kick(0, "") },
	} {
		f.try(act)
		f.try(func() { f.must(f.Tick(nil)) })
		for _, c := range clients {
			_ = c.Tick()
		}
	}
	f.try(func() { f.must(f.Tick(nil)) })
	for i, c := range clients {
		if c.Tick() == nil && conns[i].Err() == nil {
			assert.Equal(f.t, names(conns[i].Observing()), names(netclient.Objects[identity.Object](c)))
		}
	}
	do()
	f.try(f.Close)
	assert.Zero(f.t, f.Stats().Objects)
	assert.Zero(f.t, f.Stats().Connections)
	for _, c := range clients {
		assert.Error(f.t, c.Tick())
	}
}

func TestWhicheverCallbackPanicsTheRestOfTheWorkIsDone(t *testing.T) {
	for panicAt, calls := 0, 1; panicAt <= calls; panicAt++ {
		f := &faultyGame{game: newGame(t, netserver.Config{Interest: interest.SpatialHash(10)}), panicAt: panicAt, open: map[string]int{}}
		require.NotPanics(t, f.play, "call %d", panicAt)
		for pair, open := range f.open {
			assert.Zero(t, open, "%s, after a panic in call %d", pair, panicAt)
		}
		if panicAt == 0 {
			calls = f.calls
			require.Greater(t, calls, 100)
		}
		require.False(t, t.Failed(), "call %d", panicAt)
	}
}

type unsendable struct{}

func (unsendable) EncodeMsgpack(*msgpack.Encoder) error { panic("game bug") }

func TestAMarshallerThatPanicsInADisconnectDoesNotHoldTheTick(t *testing.T) {
	g := gridGame(t)
	alice, bob := g.joinPair()
	g.OnDisconnect(func(c *netserver.Conn, _ error) { c.Player().(*Hero).Notes.Set(unsendable{}) })
	alice.Close()
	g.Step(1)
	bob.holds("bob")
}

func TestCloseInATickThatPanicsStillShutsDown(t *testing.T) {
	g := gridGame(t)
	alice := g.join("alice", 0)
	assert.PanicsWithValue(t, "game bug", func() {
		_ = g.Tick(func(time.Duration) { g.Close(); panic("game bug") })
	})
	assert.ErrorIs(t, alice.Tick(), transport.ErrShutdown)
}

func TestRouteOutlivesAPanicInFind(t *testing.T) {
	defer slog.SetDefault(slog.Default())
	var log fixture.Log
	slog.SetDefault(log.Logger())
	schema, listener, routed := newSchema(t), memory.Listen(), make(chan string)
	done := make(chan error)
	go func() {
		done <- netserver.Route(listener, netserver.Limits{}, func(route string) *netserver.Server {
			routed <- route
			panic("game bug")
		})
	}()
	first := fixture.Connect(t, schema, netclient.Config{Route: "first"}, listener.Dialer())
	assert.Equal(t, "first", <-routed)
	fixture.Connect(t, schema, netclient.Config{Route: "second"}, listener.Dialer())
	assert.Equal(t, "second", <-routed)
	assert.ErrorIs(t, first.Tick(), transport.ErrInternal)
	require.NoError(t, listener.Close())
	require.NoError(t, <-done)
	assert.Contains(t, log.String(), "game bug")
}

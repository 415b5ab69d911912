package netclient_test

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// A faultyGame is a client with two callbacks of every kind, of which chosen calls panic.
type faultyGame struct {
	*netclient.Client
	journal
	panics  func(call int) bool
	calls   int
	first   any // the first panic of the Tick or Close that is running
	escaped int
	seen    []identity.Object
}

// called ends every callback.
func (f *faultyGame) called(format string, args ...any) {
	f.add(format, args...)
	if f.calls++; f.panics(f.calls) {
		if f.first == nil {
			f.first = f.calls
		}
		panic(f.calls)
	}
}

// guard runs Tick or Close, and records all that the game can see afterwards.
func (f *faultyGame) guard(t *testing.T, run func()) {
	defer func() {
		require.Equal(t, f.first, recover())
		if f.first != nil {
			f.first, f.escaped = nil, f.escaped+1
		}
		f.add("connected %v, tick %d, time %v, scene %q", f.IsConnected(), f.TickNumber(), f.ServerTime(), f.Scene())
		for _, o := range f.seen {
			f.add("%d: owned %v, known %v", identity.Of(o).NetID(), f.Owns(o), f.Born(o))
		}
	}()
	run()
}

func (f *faultyGame) listen() {
	id := func(o identity.Object) identity.NetID { return identity.Of(o).NetID() }
	netclient.OnSpawn(f.Client, func(o identity.Object) { f.seen = append(f.seen, o) })
	for i := range 2 {
		f.OnConnect(func() { f.called("connect %d", i) })
		f.OnDisconnect(func(reason error) { f.called("disconnect %d: %v", i, reason) })
		f.OnScene(func(scene string, _ func()) { f.called("scene %d: %s", i, scene) })
		netclient.OnSpawn(f.Client, func(o identity.Object) { f.called("spawn %d: %d", i, id(o)) })
		netclient.OnDespawn(f.Client, func(o identity.Object, why netclient.Departure) { f.called("despawn %d: %d %v", i, id(o), why) })
		netclient.OnAuthority(f.Client, func(o identity.Object, owned bool) { f.called("authority %d: %d %v", i, id(o), owned) })
		netclient.OnLocalPlayer(f.Client, func(o identity.Object, local bool) { f.called("player %d: %d %v", i, id(o), local) })
	}
	netclient.OnSpawn(f.Client, func(c *chest) {
		for i := range hooksPerField {
			netclient.OnChange(f.Client, &c.Gold, func(_, now int32) { f.called("gold %d: %d", i, now) })
			netclient.OnEdit(f.Client, &c.Tags, func(e identity.Edit[string, struct{}]) { f.called("tag %d: %s", i, e.Key) })
		}
	})
	netclient.Handle(f.Client, func(m note) {
		sent := f.Send(knock(m)) // must be flushed
		f.called("note %s %v", m.Text, sent)
	})
	netclient.HandleRPC(f.Client, func(_ *chest, m note) { f.called("rpc %s", m.Text) })
	netclient.HandleRPC(f.Client, func(_ *chest, m whisper) { f.called("whisper %s", m.Text) })
}

const hooksPerField = 1

// A buffered link sends nothing until it is flushed.
type buffered struct {
	transport.Conn
	waiting []func()
}

func (b *buffered) Send(channel transport.Channel, payload []byte) error {
	payload = append([]byte(nil), payload...)
	b.waiting = append(b.waiting, func() { _ = b.Conn.Send(channel, payload) })
	return nil
}

func (b *buffered) Flush() {
	for _, send := range b.waiting {
		send()
	}
	b.waiting = nil
}

// playWithPanics plays a session that sets off every kind of callback, and ends by a kick or by Close.
func playWithPanics(t *testing.T, host, kick bool, panics func(call int) bool) (f *faultyGame) {
	synctest.Test(t, func(t *testing.T) {
		g := newGame(t, host, netserver.Config{})
		dialer := g.dialer()
		if !host {
			dialer = dialFunc(func() transport.Conn { return &buffered{Conn: fixture.Pipe(g.Server)} })
		}
		f = &faultyGame{Client: g.connect(netclient.Config{RequestTimeout: 2 * tickLength}, dialer), panics: panics}
		f.listen()
		var conn *netserver.Conn
		g.OnConnect(func(c *netserver.Conn) { conn = c })
		g.OnReady(func(*netserver.Conn) { f.add("server: ready") })
		netserver.Handle(g.Server, func(_ *netserver.Conn, m knock) error { f.add("server: %s", m.Text); return nil })
		netserver.HandleRequest(g.Server, func(_ *netserver.Conn, m note, reply func(note, error)) {
			switch m.Text {
			case "answer":
				reply(m, nil)
			case "refuse":
				reply(m, errors.New("no"))
			}
		})
		ask := func(texts ...string) {
			for _, text := range texts {
				g.ok(netclient.Request(f.Client, note{text}, func(_ note, err error) { f.called("request %s: %v", text, err) }))
			}
		}
		play := func(ticks int) {
			for range ticks {
				time.Sleep(tickLength)
				g.Step(1)
				f.guard(t, func() { _ = f.Tick() })
			}
		}

		play(2)
		chests := []*chest{{}, {}, {}}
		for _, c := range chests {
			g.ok(g.Spawn(c))
		}
		g.ok(g.AssignClientAuthority(chests[0], conn))
		ask("answer", "refuse", "ignore", "ignore")
		play(1)
		for i, c := range chests {
			c.Gold.Set(1)
			c.Tags.Add("a")
			c.Tags.Add("b")
			g.ok(g.RPC(c, note{fmt.Sprint(i)}), g.RPC(c, whisper{fmt.Sprint(i)}), g.Broadcast(note{fmt.Sprint(i)}))
		}
		g.ok(g.Destroy(chests[0]), g.Destroy(chests[1]), g.AssignClientAuthority(chests[2], conn), g.Spawn(&chest{}))
		g.ok(g.ReplacePlayerForConnection(conn, &hero{}, netserver.KeepOwned))
		g.Step(1) // so that one Tick has two frames
		g.ok(g.Broadcast(note{"next frame"}))
		play(3)
		g.ok(g.ChangeScene(conn, "cave"))
		play(2)
		ask("ignore", "ignore")
		if kick {
			conn.Kick(1, "")
			play(1)
		} else {
			f.guard(t, f.Close)
		}
		f.add("end: %v", f.Tick())
	})
	return f
}

func TestAPanicInAnyCallbackChangesNothingElse(t *testing.T) {
	var log fixture.Log
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(log.Logger())
	asRemoteAndHost(t, func(t *testing.T, host bool) {
		for _, kick := range []bool{false, true} {
			calm := playWithPanics(t, host, kick, func(int) bool { return false })
			want := calm.take()
			for _, kind := range []string{
				"connect 1", "disconnect 1", "scene 1", "spawn 1", "despawn 1", "authority 1", "player 1", "gold", "tag", "rpc", "whisper 2",
				"server: next frame", "answer: <nil>", "refuse: ", "timed out",
			} {
				require.Contains(t, strings.Join(want, "\n"), kind)
			}

			logged := func() int { return strings.Count(log.String(), "game code panicked") }
			before := logged()
			for n := 1; n <= calm.calls; n++ {
				f := playWithPanics(t, host, kick, func(call int) bool { return call == n })
				require.Equal(t, want, f.take(), "call %d panics", n)
				require.Equal(t, 1, f.escaped)
			}
			require.Equal(t, before, logged())

			f := playWithPanics(t, host, kick, func(int) bool { return true })
			require.Equal(t, want, f.take(), "every call panics")
			require.Equal(t, f.calls-f.escaped, logged()-before, "a panic either goes on or is logged")
		}
	})
}

func TestANilObjectOrFieldIsNamed(t *testing.T) {
	m := remoteGame(t).join()
	for _, o := range []identity.Object{nil, (*chest)(nil)} {
		require.Contains(t, panicOf(func() { m.Interpolated(o) }), "Interpolated was given a nil object")
		require.ErrorContains(t, m.Command(o, note{}), "Command was given a nil object")
		require.False(t, m.Owns(o) || m.Born(o))
	}
	require.Contains(t, panicOf(func() { netclient.OnChange(m.Client.Client, nil, func(_, _ int32) {}) }), "nil field")
	for _, field := range []identity.Collection[int, item]{nil, (*identity.List[item])(nil)} {
		require.Contains(t, panicOf(func() { netclient.OnEdit(m.Client.Client, field, func(identity.Edit[int, item]) {}) }), "nil field")
	}
}

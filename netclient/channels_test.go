package netclient_test

import (
	"bytes"
	"runtime"
	"slices"
	"testing"
	"weak"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
)

// A tap records what one end of a connection sends, and can hold back its unreliable payloads.
type tap struct {
	transport.Conn
	sent    [2][]byte // by channel
	holding bool
	held    [][]byte
}

func (t *tap) Send(channel transport.Channel, payload []byte) error {
	t.sent[channel] = append(t.sent[channel], payload...)
	if t.holding && channel == transport.Unreliable {
		t.held = append(t.held, bytes.Clone(payload))
		return nil
	}
	return t.Conn.Send(channel, payload)
}

func (t *tap) all() string {
	return string(t.sent[transport.Reliable]) + string(t.sent[transport.Unreliable])
}

// A tapped client has a tap on each direction.
type tapped struct {
	*netclient.Client
	journal
	game     *game
	down, up tap
}

func (g *game) connectTapped(config netclient.Config) *tapped {
	c := &tapped{game: g}
	c.down.Conn, c.up.Conn = memory.Pipe()
	g.AcceptConn(&c.down)
	c.Client = g.connect(config, dialFunc(func() transport.Conn { return &c.up }))
	c.recordCalls(c.Client)
	return c
}

// joinTapped returns a client that is in the world, and the server's copy of its hero.
func (g *game) joinTapped() (*tapped, *hero) {
	c := g.connectTapped(netclient.Config{})
	c.step(2)
	h, _ := g.Spawned(c.LocalPlayer().(*hero).NetID())
	return c, h.(*hero)
}

func (c *tapped) step(ticks int) {
	c.game.t.Helper()
	for range ticks {
		c.game.Step(1)
		c.game.ok(c.Tick())
	}
}

func TestAMessagesTypeChoosesItsChannel(t *testing.T) {
	g := remoteGame(t)
	netserver.Handle(g.Server, func(c *netserver.Conn, m whisper) error { return g.Send(c, m) })
	netserver.Handle(g.Server, func(c *netserver.Conn, m note) error { return g.Send(c, m) })
	netserver.HandleCommand(g.Server, func(_ *netserver.Conn, h *hero, m whisper) error { return g.RPC(h, m) })
	netserver.HandleRequest(g.Server, func(_ *netserver.Conn, m whisper, reply func(whisper, error)) { reply(m, nil) })
	c, _ := g.joinTapped()
	g.ok(c.Send(whisper{"loose"}), c.Command(c.LocalPlayer(), whisper{"aimed"}), c.Send(note{"firm"}),
		netclient.Request(c.Client, whisper{"asked"}, func(m whisper, err error) { c.add("reply %s %v", m.Text, err) }))
	c.step(1)

	require.ElementsMatch(t, []string{"whisper loose", "unreliable rpc aimed", "note firm", "reply asked <nil>"}, c.take())
	for _, end := range []*tap{&c.up, &c.down} {
		for text, channel := range map[string]transport.Channel{
			"loose": transport.Unreliable, "aimed": transport.Unreliable, "firm": transport.Reliable, "asked": transport.Reliable,
		} {
			require.Contains(t, string(end.sent[channel]), text)
			require.NotContains(t, string(end.sent[1-channel]), text)
		}
	}
}

func TestLateUnreliableCallsHoldNothingUpAndSkipObjectsThatAreGone(t *testing.T) {
	g := remoteGame(t)
	c, h := g.joinTapped()
	doomed := spawnInView(g, &chest{})
	c.down.holding = true
	g.ok(g.RPC(doomed, whisper{"to the chest"}), g.RPC(h, whisper{"to the hero"}), g.Broadcast(note{"after"}))
	c.step(1)
	g.ok(g.Destroy(doomed))
	c.step(1)
	require.Equal(t, []string{"note after"}, c.take())

	for _, payload := range c.down.held {
		g.ok(c.down.Conn.Send(transport.Unreliable, payload))
	}
	c.step(1)
	require.Equal(t, []string{"unreliable rpc to the hero"}, c.take())
}

func TestManyUnreliableCallsAreSplitToFitDatagrams(t *testing.T) {
	const calls, datagram = 500, 1200
	g := remoteGame(t)
	c, _ := g.joinTapped()
	c.down.holding = true
	for range calls {
		g.ok(g.Broadcast(whisper{"footstep"}))
	}
	c.step(1)
	for _, payload := range c.down.held {
		require.Less(t, len(payload), datagram)
		g.ok(c.down.Conn.Send(transport.Unreliable, payload))
	}
	c.step(1)
	require.Len(t, c.take(), calls)
}

func TestAWrappedHostLetsGoOfDestroyedObjects(t *testing.T) {
	g := remoteGame(t)
	client := g.connect(netclient.Config{}, dialFunc(func() transport.Conn {
		link, err := g.Host().Dial()
		require.NoError(t, err)
		return struct{ transport.Conn }{link}
	}))
	step := func() { g.Step(1); g.ok(client.Tick()) }
	step()
	var destroyed []weak.Pointer[chest]
	for range 100 {
		c := spawnAt(g, &chest{}, identity.Vec3{})
		step()
		_, seen := client.Spawned(c.NetID())
		require.True(t, seen)
		g.ok(g.Destroy(c))
		destroyed = append(destroyed, weak.Make(c))
	}
	step()
	runtime.GC()
	require.Empty(t, slices.DeleteFunc(destroyed, func(c weak.Pointer[chest]) bool { return c.Value() == nil }))
}

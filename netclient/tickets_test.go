package netclient_test

import (
	"bytes"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// A route is a dialer whose links a test can break, at the client's end only.
type route struct {
	g         *game
	encrypted bool
	down      bool // its links fail at once
	mute      bool // they lose what the client sends
	links     []*breakable
	dialed    []time.Time
}

type breakable struct {
	transport.Conn
	broken, mute      bool
	breaksAfterPacket bool
	hello             []byte
}

func (r *route) Encrypted() bool { return r.encrypted }

func (r *route) Dial() (transport.Conn, error) {
	link := &breakable{Conn: fixture.Pipe(r.g.Server), broken: r.down, mute: r.mute}
	r.links, r.dialed = append(r.links, link), append(r.dialed, time.Now())
	return link, nil
}

func (r *route) latest() *breakable { return r.links[len(r.links)-1] }

func (b *breakable) Send(channel transport.Channel, payload []byte) error {
	if b.hello == nil {
		b.hello = bytes.Clone(payload)
	}
	if b.broken || b.mute {
		return nil
	}
	return b.Conn.Send(channel, payload)
}

func (b *breakable) Receive() (transport.Packet, bool, error) {
	if b.broken {
		return transport.Packet{}, false, &transport.CloseError{Reason: transport.ErrNetwork}
	}
	b.broken = b.breaksAfterPacket
	return b.Conn.Receive()
}

func (b *breakable) Close(reason *transport.CloseError) {
	if !b.broken {
		b.Conn.Close(reason)
	}
}

// A routedGame has one client, which dials its routes.
type routedGame struct {
	*game
	client *netclient.Client
	routes []*route
}

func playRouted(t *testing.T, encrypted []bool, test func(*testing.T, *routedGame)) {
	synctest.Test(t, func(t *testing.T) {
		g := &routedGame{game: newGame(t, false, netserver.Config{ResumeWindow: resumeWindow})}
		var err error
		g.client, err = netclient.New(g.schema, netclient.Config{Credentials: []byte("password")})
		require.NoError(t, err)
		defer g.client.Close()
		for _, e := range encrypted {
			g.routes = append(g.routes, &route{g: g.game, encrypted: e})
		}
		test(t, g)
	})
}

func (g *routedGame) dial() error {
	var fallbacks []transport.Dialer
	for _, r := range g.routes[1:] {
		fallbacks = append(fallbacks, r)
	}
	return g.client.ConnectWithFallback(g.routes[0], fallbacks...)
}

func (g *routedGame) play(ticks int) {
	for range ticks {
		time.Sleep(time.Second / ticksPerSecond)
		g.Step(1)
		_ = g.client.Tick()
	}
}

// replay sends a hello again, on a link of its own, and returns the ticket that it gets.
func (g *routedGame) replay(hello []byte) wire.Ticket {
	link := fixture.Pipe(g.Server)
	g.ok(link.Send(transport.Reliable, hello))
	g.Step(1)
	packet, _, err := link.Receive()
	g.ok(err)
	resumed, err := wire.ParseResumed(packet.Payload)
	g.ok(err)
	return resumed.Ticket
}

func TestAClientResumesWhileTheServerThinksTheOldLinkIsAlive(t *testing.T) {
	playRouted(t, []bool{false}, func(t *testing.T, g *routedGame) {
		var heard journal
		g.OnInterrupt(func(c *netserver.Conn, _ error) { heard.add("interrupt %d", c.ID()) })
		g.OnResume(func(c *netserver.Conn) { heard.add("resume %d", c.ID()) })
		heard.recordCalls(g.client)
		g.ok(g.dial())
		g.play(3)
		g.routes[0].latest().broken = true
		g.ok(g.Broadcast(note{"lost on the way"}))
		g.play(3)
		heard.events.Expect(t, "interrupt 1", "resume 1", "note lost on the way")
		assert.NotContains(t, string(g.routes[0].latest().hello), "password")
	})
}

func TestATicketWorksUntilItsSuccessorIsAcknowledged(t *testing.T) {
	playRouted(t, []bool{false}, func(t *testing.T, g *routedGame) {
		r := g.routes[0]
		g.ok(g.dial())
		g.play(3)
		r.latest().broken = true
		g.play(1)
		g.Step(1) // the server answers, but the client never hears it
		lost := r.latest()
		lost.broken = true
		successor := g.replay(lost.hello)
		require.True(t, successor.Valid())
		g.play(10)
		require.True(t, g.client.IsConnected() && !g.client.IsInterrupted())

		assert.False(t, g.replay(lost.hello).Valid(), "the old ticket")
		forged := successor
		forged[15]++
		assert.False(t, g.replay(wire.Hello{Current: true, Ticket: forged}.Append(nil)).Valid(), "a guess")
		assert.False(t, g.replay(wire.Hello{Current: true, Ticket: successor, Tick: 1 << 40}.Append(nil)).Valid(), "a tick to come")
		g.play(1)
		require.False(t, g.client.IsInterrupted(), "none of which disturbs the session")

		tick := g.client.TickNumber()
		g.client.Close()
		g.Step(1)
		assert.False(t, g.replay(wire.Hello{Current: true, Ticket: successor, Tick: tick}.Append(nil)).Valid(), "after a close")
	})
}

func TestAClientWhoseServerHasRestartedStopsTrying(t *testing.T) {
	playRouted(t, []bool{false}, func(t *testing.T, g *routedGame) {
		g.ok(g.dial())
		g.play(3)
		g.game = newGame(t, false, netserver.Config{})
		g.routes[0].g, g.routes[0].latest().broken = g.game, true
		g.play(3)
		requireClosed(t, transport.CloseError{Reason: transport.ErrTimeout, Text: "the server no longer has the session"}, g.client.Tick())
	})
}

func TestAttemptsToResumeBackOff(t *testing.T) {
	playRouted(t, []bool{false}, func(t *testing.T, g *routedGame) {
		r := g.routes[0]
		g.ok(g.dial())
		g.play(3)
		r.down, r.latest().broken = true, true
		g.play(20 * ticksPerSecond)
		last := len(r.dialed) - 1
		assert.Less(t, r.dialed[2].Sub(r.dialed[1]), 200*time.Millisecond)
		assert.InDelta(t, 1.55, r.dialed[last].Sub(r.dialed[last-1]).Seconds(), 0.56)
	})
}

func TestAFallbackTakesOverButNeverDropsTLS(t *testing.T) {
	playRouted(t, []bool{true, true, false}, func(t *testing.T, g *routedGame) {
		assert.ErrorContains(t, g.dial(), "fallback 2, a *netclient_test.route, is not encrypted")
		assert.Empty(t, g.routes[0].links)
	})
	playRouted(t, []bool{false, true, false, true}, func(t *testing.T, g *routedGame) {
		g.routes[0].down = true
		g.ok(g.dial())
		g.play(5)
		player := g.client.LocalPlayer()
		require.NotNil(t, player, "the first connection falls back too")

		g.routes[0].down, g.routes[1].down, g.routes[1].latest().broken = false, true, true
		g.play(ticksPerSecond)
		assert.False(t, g.client.IsInterrupted())
		assert.Same(t, player, g.client.LocalPlayer())
		var dials []int
		for _, r := range g.routes {
			dials = append(dials, len(r.links))
		}
		assert.Equal(t, []int{1, 2, 0, 1}, dials)
	})
}

func TestAReleasedClientGetsNoTicket(t *testing.T) {
	playRouted(t, []bool{false}, func(t *testing.T, g *routedGame) {
		var link transport.Conn
		g.ok(g.client.Connect(dialFunc(func() transport.Conn { link = fixture.Pipe(g.Server); return fixture.Released(link) })))
		g.play(3)
		link.Close(&transport.CloseError{Reason: transport.ErrNetwork})
		g.play(1)
		assert.ErrorIs(t, g.client.Tick(), transport.ErrNetwork)
		assert.EqualValues(t, 1, g.Stats().Disconnects)
	})
}

func TestATicketCannotMakeTheServerRepeatItsLogWithoutEnd(t *testing.T) {
	playRouted(t, []bool{false}, func(t *testing.T, g *routedGame) {
		r := g.routes[0]
		g.ok(g.dial())
		g.play(3)
		r.latest().broken = true
		g.play(1)
		const logged = 100_000
		g.ok(g.Broadcast(note{string(make([]byte, logged))}))
		g.Step(1)
		r.latest().broken = true

		before := g.Stats().BytesSent
		for range 100 {
			g.ok(fixture.Pipe(g.Server).Send(transport.Reliable, r.latest().hello))
		}
		g.Step(1)
		assert.Less(t, g.Stats().BytesSent-before, uint64(5*logged))

		g.play(3 * ticksPerSecond)
		assert.True(t, g.client.IsConnected() && !g.client.IsInterrupted(), "a client that is told to wait tries again")
	})
}

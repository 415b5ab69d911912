package linkbench

import (
	"errors"
	"math"
	"math/rand/v2"
	"net"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/memnet"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport/internal/testcert"
	"github.com/kagami/kagami/transport/kcp"
	"github.com/kagami/kagami/transport/kcp/internal/plainkcp"
	"github.com/kagami/kagami/transport/linksim"
)

const (
	tick    = time.Second / 30
	frame   = time.Second / 144
	objects = 125
	speed   = 5.0 // units a second
	address = "127.0.0.1:7777"
)

type (
	walker struct {
		identity.Identity
		Health  identity.Var[int32]
		heading float64
		trail   []identity.Vec3 // on the server, its position in each tick
	}
	command struct{ Number int }
	answer  struct{ Number int }
)

// A setting is one way to play.
type setting struct {
	link linksim.Config
	tls  bool
	// plain gives the client kcp-go's state machine, as a released one has.
	plain bool
	tcp   bool
	// weave makes every object steer in every tick, for frames of several times the size.
	weave bool
	more  int // objects
	// fixedRates keeps the server from slowing a link that is behind.
	fixedRates bool
}

func (s setting) String() string {
	name := "walk"
	if s.weave {
		name = "weave"
	}
	switch {
	case s.tls:
		name += ", TLS"
	case s.plain:
		name += ", plain KCP"
	case s.tcp:
		name += ", TCP"
	}
	return name
}

func lossy(loss float64, seed uint64) linksim.Config {
	return linksim.Config{Latency: 50 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: loss, Seed: seed}
}

// A game is a server and one client. The client's player walks along x for ever,
// so where it is drawn tells when the server had it there.
type game struct {
	setting
	t        *testing.T
	random   *rand.Rand
	server   *netserver.Server
	client   *netclient.Client
	wire     *linksim.Link
	walkers  []*walker
	down, up traffic

	start                            time.Time // when the player was at 0
	nextTick, nextFrame, nextCommand time.Time
	commanded                        []time.Time
	answered                         int
	drawn                            float64
	result                           result
}

// A result covers a stretch of play.
type result struct {
	time             time.Duration
	frames           []sample
	roundTrips       []time.Duration
	still, backwards int
	down, up         uint64 // bytes of UDP payload sent
	datagrams        uint64 // down
}

// A sample is what the client drew and believed in one frame.
type sample struct {
	age, rtt, clockError time.Duration
}

// simulate runs play in a game that has settled.
func simulate(t *testing.T, s setting, play func(*game)) {
	synctest.Test(t, func(t *testing.T) {
		g := &game{setting: s, t: t, random: rand.New(rand.NewPCG(s.link.Seed, 1))}
		g.setUp()
		defer time.Sleep(time.Minute) // for the closes in the background
		defer g.server.Close()
		defer g.client.Close()
		g.play(10 * time.Second)
		require.True(t, g.client.IsConnected())
		play(g)
	})
}

func (g *game) setUp() {
	schema := message.NewSchema()
	err := errors.Join(identity.Register[walker](schema, "walker"),
		message.Register[command](schema, "command"), message.Register[answer](schema, "answer"))
	require.NoError(g.t, err)
	g.server, err = netserver.New(schema, netserver.Config{FixedRates: g.fixedRates})
	require.NoError(g.t, err)
	g.client, err = netclient.New(schema, netclient.Config{})
	require.NoError(g.t, err)

	for range objects + g.more {
		w := &walker{heading: g.random.Float64() * 2 * math.Pi}
		require.NoError(g.t, g.server.Spawn(w))
		g.walkers = append(g.walkers, w)
	}
	g.walkers[0].heading = 0
	g.server.OnJoin(func(c *netserver.Conn) error { return g.server.AddPlayerForConnection(c, g.walkers[0]) })
	netserver.HandleCommand(g.server, func(c *netserver.Conn, w *walker, m command) error {
		return g.server.TargetRPC(c, w, answer(m))
	})
	netclient.HandleRPC(g.client, func(_ *walker, m answer) {
		require.Equal(g.t, g.answered, m.Number)
		g.answered++
		g.result.roundTrips = append(g.result.roundTrips, time.Since(g.commanded[m.Number]))
	})
	g.wire, err = linksim.New(g.link)
	require.NoError(g.t, err)
	if g.tcp {
		g.connectTCP()
	} else {
		g.connectKCP()
	}

	// The three loops are out of step, by amounts that the seed picks.
	now := time.Now()
	g.start, g.nextTick = now.Add(-tick), now
	g.nextFrame = now.Add(time.Duration(g.random.Int64N(int64(frame))))
	g.nextCommand = now.Add(time.Duration(g.random.Int64N(int64(tick))))
}

func (g *game) connectKCP() {
	var network memnet.Network
	server := kcp.Config{ListenPacket: func(kind, addr string) (net.PacketConn, error) {
		pc, err := network.ListenPacket(kind, addr)
		return counted{pc, &g.down}, err
	}}
	client := kcp.Config{ListenPacket: func(kind, addr string) (net.PacketConn, error) {
		pc, err := network.ListenPacket(kind, addr)
		return counted{g.wire.PacketConn(pc), &g.up}, err
	}}
	if g.tls {
		server.TLS, client.TLS = testcert.New(g.t)
	}
	listener, err := server.Listen(address)
	require.NoError(g.t, err)
	g.server.Accept(listener)
	dialer := client.Dialer(address)
	if g.plain {
		socket, err := client.ListenPacket("udp", ":0")
		require.NoError(g.t, err)
		dialer = plainkcp.Dialer{Socket: socket, Server: listener.Addr()}
	}
	require.NoError(g.t, g.client.Connect(dialer))
}

type traffic struct{ bytes, datagrams atomic.Uint64 }

func (t *traffic) take() (bytes, datagrams uint64) { return t.bytes.Swap(0), t.datagrams.Swap(0) }

type counted struct {
	net.PacketConn
	sent *traffic
}

func (c counted) WriteTo(p []byte, to net.Addr) (int, error) {
	c.sent.bytes.Add(uint64(len(p)))
	c.sent.datagrams.Add(1)
	return c.PacketConn.WriteTo(p, to)
}

func (g *game) play(d time.Duration) result {
	g.result = result{time: d}
	g.down.take()
	g.up.take()
	for end := time.Now().Add(d); time.Now().Before(end); {
		if g.nextTick.Before(g.nextFrame) {
			time.Sleep(time.Until(g.nextTick))
			require.NoError(g.t, g.server.Tick(g.update))
			g.nextTick = g.nextTick.Add(tick)
		} else {
			time.Sleep(time.Until(g.nextFrame))
			g.draw()
			g.nextFrame = g.nextFrame.Add(frame)
		}
	}
	g.result.down, g.result.datagrams = g.down.take()
	g.result.up, _ = g.up.take()
	return g.result
}

// update moves the objects as the worlds field and weave of docs/performance.md do.
func (g *game) update(dt time.Duration) {
	number := int(g.server.TickNumber())
	for i, w := range g.walkers {
		switch {
		case i == 0:
		case g.weave:
			w.heading += (g.random.Float64() - 0.5) * 0.4
		case (i+number)%90 == 0:
			w.heading = g.random.Float64() * 2 * math.Pi
		}
		if (i+number)%100 == 0 {
			w.Health.Set((w.Health.Get() + 99) % 100)
		}
		step := identity.Vec3{X: math.Cos(w.heading) * speed * dt.Seconds(), Z: math.Sin(w.heading) * speed * dt.Seconds()}
		if err := errors.Join(w.SetYaw(w.heading), w.SetPosition(w.Position().Add(step))); err != nil {
			g.t.Fatal(err)
		}
		w.trail = append(w.trail, w.Position())
	}
}

func (g *game) draw() {
	require.NoError(g.t, g.client.Tick())
	now, player := time.Now(), g.client.LocalPlayer()
	due := !now.Before(g.nextCommand)
	if due {
		g.nextCommand = g.nextCommand.Add(tick)
	}
	if player == nil {
		return
	}
	if due {
		require.NoError(g.t, g.client.Command(player, command{len(g.commanded)}))
		g.commanded = append(g.commanded, now)
	}
	at, _ := g.client.Interpolated(player)
	elapsed := now.Sub(g.start)
	age := elapsed - time.Duration(at.X/speed*float64(time.Second))
	g.result.frames = append(g.result.frames, sample{age, g.client.RTT(), g.client.ServerTime() - elapsed})
	if at.X == g.drawn {
		g.result.still++
	} else if at.X < g.drawn {
		g.result.backwards++
	}
	g.drawn = at.X
}

package prediction

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/memnet"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport/kcp"
	"github.com/kagami/kagami/transport/linksim"
)

var table = flag.Bool("table", false, "print the table of docs/prediction.md")

// A match is a server and one client, each with a loop of its own, over KCP on simulated time.
type match struct {
	t              *testing.T
	server         *netserver.Server
	client         *netclient.Client
	hero           *hero // the server's
	onServer, here side
	sample         func() input
	corrections    []netclient.Correction

	tick, frame         time.Duration
	nextTick, nextFrame time.Time
	watched             identity.Object // in place of the player
	drawn               []identity.Vec3
	ticks, irregular    int // those with no step or two
}

// playMatch connects as a host if l is nil.
func playMatch(t *testing.T, l *linksim.Config, frameRate int, play func(*match)) {
	fixture.Simulate(t, func(t *testing.T, network *memnet.Network) {
		m := &match{t: t, tick: tick, frame: time.Second / time.Duration(frameRate), sample: func() input { return input{} }}
		var err error
		m.server, err = netserver.New(newSchema(t), netserver.Config{})
		require.NoError(t, err)
		t.Cleanup(m.server.Close)
		m.hero = new(hero)
		m.server.OnJoin(func(c *netserver.Conn) error { return m.server.AddPlayerForConnection(c, m.hero) })
		netserver.Predict(m.server, m.onServer.step)

		dialer, seed := m.server.Host(), uint64(0)
		if l != nil {
			listener, err := kcp.Config{ListenPacket: network.ListenPacket}.Listen("127.0.0.1:7777")
			require.NoError(t, err)
			m.server.Accept(listener)
			wire, err := linksim.New(*l)
			require.NoError(t, err)
			dialer, seed = kcp.Config{ListenPacket: func(kind, addr string) (net.PacketConn, error) {
				pc, err := network.ListenPacket(kind, addr)
				return wire.PacketConn(pc), err
			}}.Dialer("127.0.0.1:7777"), l.Seed
		}
		m.client = fixture.Connect(t, newSchema(t), netclient.Config{}, dialer)
		netclient.Predict(m.client, m.here.step, func(*hero) input { return m.sample() })
		netclient.OnCorrection(m.client, func(_ *hero, c netclient.Correction) { m.corrections = append(m.corrections, c) })
		m.nextTick = time.Now()
		m.nextFrame = m.nextTick.Add(time.Duration(rand.New(rand.NewPCG(seed, 1)).Int64N(int64(m.frame))))
		m.play(5 * time.Second)
		play(m)
	})
}

// play leaves in m what was drawn and counted meanwhile.
func (m *match) play(d time.Duration) {
	m.drawn, m.ticks, m.irregular = nil, 0, 0
	for end := time.Now().Add(d); time.Now().Before(end); {
		if m.nextTick.Before(m.nextFrame) {
			time.Sleep(time.Until(m.nextTick))
			steps := m.onServer.steps
			fixture.Must(m.t, m.server.Tick(nil))
			if m.ticks, m.nextTick = m.ticks+1, m.nextTick.Add(m.tick); m.onServer.steps != steps+1 {
				m.irregular++
			}
			continue
		}
		time.Sleep(time.Until(m.nextFrame))
		fixture.Must(m.t, m.client.Tick())
		if m.nextFrame = m.nextFrame.Add(m.frame); m.client.LocalPlayer() != nil {
			at, _ := m.client.Interpolated(cmp.Or(m.watched, m.client.LocalPlayer()))
			m.drawn = append(m.drawn, at)
		}
	}
}

// figures are those of a walker that steers in every tick.
type figures struct {
	corrections, ticks, irregular, steps int
	up, down                             uint64
	lag                                  time.Duration // from each sample to its step on the server, in all
}

// walker returns a sample function, and one to run after each of the server's steps. They tell
// the inputs apart by their values.
func (f *figures) walker(seed uint64, now func() time.Time) (func() input, func(*hero, input)) {
	next, sampled := wander(seed), map[float32]time.Time{}
	sample := func() input {
		in := next()
		in.Jump, sampled[float32(in.X)] = false, now()
		return in
	}
	return sample, func(_ *hero, in input) {
		if at, ok := sampled[float32(in.X)]; ok {
			f.steps, f.lag = f.steps+1, f.lag+now().Sub(at)
		}
	}
}

func (f *figures) addBytes(before, after netserver.Stats) {
	f.up, f.down = f.up+after.BytesReceived-before.BytesReceived, f.down+after.BytesSent-before.BytesSent
}

func (f *figures) perSecond(bytes uint64) float64 { return float64(bytes) * rate / float64(f.ticks) }
func (f *figures) meanLag() time.Duration         { return f.lag / time.Duration(f.steps) }
func (f *figures) irregularShare() float64        { return float64(f.irregular) / float64(f.ticks) }

func overKCP(t *testing.T, loss float64, seeds uint64, each time.Duration) (f figures) {
	for seed := range seeds {
		playMatch(t, &linksim.Config{Latency: 60 * ms, Jitter: 20 * ms, Loss: loss, Seed: seed + 1}, 144, func(m *match) {
			m.sample, m.onServer.after = f.walker(seed, time.Now)
			before := m.server.Stats()
			m.play(each)
			f.addBytes(before, m.server.Stats())
			f.corrections, f.ticks, f.irregular = f.corrections+len(m.corrections), f.ticks+m.ticks, f.irregular+m.irregular
		})
	}
	return f
}

func overServertest(t *testing.T, loss float64, seeds uint64, each time.Duration) (f figures) {
	for seed := range seeds {
		g := newGame(t, netserver.Config{})
		p := g.join(servertest.Options{Link: &linksim.Config{Latency: 60 * ms, Jitter: 20 * ms, Loss: loss, Seed: seed + 1}})
		var now time.Time
		p.sample, g.after = f.walker(seed, func() time.Time { return now })
		before := g.Stats()
		for range each / tick {
			steps := g.steps
			now = now.Add(tick)
			if g.Step(1); g.steps != steps+1 {
				f.irregular++
			}
			f.ticks++
		}
		f.addBytes(before, g.Stats())
		f.corrections += len(p.corrections)
	}
	return f
}

func TestNothingIsCorrectedOverKCP(t *testing.T) {
	for _, loss := range []float64{0, 0.05} {
		f := overKCP(t, loss, 1, 30*time.Second)
		assert.Zero(t, f.corrections)
		assert.LessOrEqual(t, f.perSecond(f.up), 600.0)
		assert.LessOrEqual(t, f.perSecond(f.down), 600.0)
		assert.Less(t, f.irregularShare(), 0.01+loss)
		assert.Less(t, f.meanLag(), 170*ms)
	}
}

func TestTable(t *testing.T) {
	if !*table {
		t.Skip("pass -table")
	}
	fmt.Println("| link | loss | corrections | input to step | ticks with no step or two | bytes a second, up | down |")
	for i, measure := range []func(*testing.T, float64, uint64, time.Duration) figures{overKCP, overServertest} {
		for _, loss := range []float64{0, 0.01, 0.02, 0.05} {
			f := measure(t, loss, 10, time.Minute)
			fmt.Printf("| %s | %.0f%% | %d | %d ms | %.1f%% | %.0f | %.0f |\n", [...]string{"KCP", "`servertest`"}[i], 100*loss,
				f.corrections, f.meanLag().Milliseconds(), 100*f.irregularShare(), f.perSecond(f.up), f.perSecond(f.down))
		}
	}
}

package netclient_test

import (
	"net"
	"net/netip"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/memnet"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/kcp"
	"github.com/kagami/kagami/transport/linksim"
)

const (
	frameLength = time.Second / 144
	runSpeed    = 5.0 // units a second
)

var (
	cleanLink = linksim.Config{Latency: 50 * time.Millisecond}
	badLink   = linksim.Config{Latency: 50 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.02}
)

// A screening is a server that ticks 30 times a second and a client that draws 144 times,
// on synctest's clock. The client watches a runner.
type screening struct {
	*game
	network *memnet.Network
	cut     atomic.Bool // the network drops everything
	client  *netclient.Client
	conn    *netserver.Conn
	runner  *chest
	// script moves the runner in each tick. At first it runs along X, at runSpeed times the server's time.
	script              func()
	nextTick, nextFrame time.Time
}

// screen runs a test once the client is in the world: over KCP on link, or as the host if that is nil.
func screen(t *testing.T, link *linksim.Config, test func(*testing.T, *screening)) {
	fixture.Simulate(t, func(t *testing.T, network *memnet.Network) {
		s := &screening{game: newGame(t, link == nil, netserver.Config{}), network: network, runner: &chest{}, nextTick: time.Now(), nextFrame: time.Now()}
		s.script = func() { s.ok(s.runner.SetPosition(identity.Vec3{X: runSpeed * s.Time().Seconds()})) }
		s.Update = func(time.Duration) { s.script() }
		s.OnConnect(func(c *netserver.Conn) { s.conn = c })
		s.runner.SetVisibility(identity.ForceShown)
		s.ok(s.Spawn(s.runner))
		s.client = s.connect(netclient.Config{}, s.dialerOver(link))
		for s.client.LocalPlayer() == nil {
			s.watch(frameLength)
		}
		test(t, s)
	})
}

func (s *screening) dialerOver(config *linksim.Config) transport.Dialer {
	if config == nil {
		return s.Host()
	}
	const address = "127.0.0.1:7777"
	link, err := linksim.New(*config)
	require.NoError(s.t, err)
	s.network.Filter = func(_, _ netip.AddrPort, _ []byte) bool { return !s.cut.Load() }
	listener, err := kcp.Config{ListenPacket: s.network.ListenPacket}.Listen(address)
	require.NoError(s.t, err)
	s.Accept(listener)
	return kcp.Config{ListenPacket: func(network, address string) (net.PacketConn, error) {
		socket, err := s.network.ListenPacket(network, address)
		return link.PacketConn(socket), err
	}}.Dialer(address)
}

func screenBothWays(t *testing.T, test func(*testing.T, *screening)) {
	t.Run("remote", func(t *testing.T) { screen(t, &cleanLink, test) })
	t.Run("host", func(t *testing.T) { screen(t, nil, test) })
}

// A still is the runner as one frame draws it.
type still struct {
	position identity.Vec3
	rotation identity.Quat
	now      time.Duration // the server's true time
	estimate time.Duration // the client's idea of it
	delay    time.Duration // as the client reports it
}

// age returns how long ago a steady runner was where it is drawn.
func (f still) age() time.Duration {
	return f.now - time.Duration(f.position.X/runSpeed*float64(time.Second))
}

// watch plays on for d, and returns the frames in which the client has the runner.
func (s *screening) watch(d time.Duration) (film []still) {
	for end := time.Now().Add(d); time.Now().Before(end); {
		if !s.nextTick.After(s.nextFrame) {
			sleepUntil(s.nextTick)
			s.Step(1)
			s.nextTick = s.nextTick.Add(tickLength)
			continue
		}
		sleepUntil(s.nextFrame)
		s.ok(s.client.Tick())
		s.nextFrame = s.nextFrame.Add(frameLength)
		if o, ok := s.client.Spawned(s.runner.NetID()); ok {
			f := still{now: s.Time() - time.Until(s.nextTick), estimate: s.client.ServerTime(), delay: s.client.InterpolationDelay()}
			f.position, f.rotation = s.client.Interpolated(o)
			film = append(film, f)
		}
	}
	return film
}

func sleepUntil(t time.Time) {
	time.Sleep(time.Until(t))
	synctest.Wait()
}

// A review sums up a film of a steady runner.
type review struct {
	backwards  int
	stalled    float64 // the share of frames in which it stood still
	hitches    int     // how many times it stopped
	meanAge    time.Duration
	oldest     time.Duration
	widestStep float64 // as a multiple of the true step
}

func reviewOf(film []still) (r review) {
	for i, f := range film[1:] {
		step := (f.position.X - film[i].position.X) / (runSpeed * frameLength.Seconds())
		if step < 0 {
			r.backwards++
		} else if step == 0 {
			if r.stalled++; i == 0 || film[i-1].position != f.position {
				r.hitches++
			}
		}
		r.meanAge += f.age()
		r.oldest, r.widestStep = max(r.oldest, f.age()), max(r.widestStep, step)
	}
	r.stalled /= float64(len(film) - 1)
	r.meanAge /= time.Duration(len(film) - 1)
	return r
}

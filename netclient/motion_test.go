package netclient_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// A weighed is a client that Step does not tick, and that counts its bytes.
type weighed struct {
	transport.Conn
	client         *netclient.Client
	sent, received int
}

func (w *weighed) Send(channel transport.Channel, payload []byte) error {
	if channel == transport.Reliable { // acknowledgements go by the real clock
		w.sent += len(payload)
	}
	return w.Conn.Send(channel, payload)
}

func (w *weighed) Receive() (transport.Packet, bool, error) {
	packet, ok, err := w.Conn.Receive()
	w.received += len(packet.Payload)
	return packet, ok, err
}

// joinWeighed plays ticks until the client has its hero, with the others keeping up.
func (g *game) joinWeighed(released bool, others ...*weighed) *weighed {
	w := &weighed{Conn: fixture.Pipe(g.Server)}
	if released {
		w.Conn = fixture.Released(w.Conn)
	}
	w.client = g.connect(netclient.Config{}, dialFunc(func() transport.Conn { return w }))
	for w.client.LocalPlayer() == nil {
		g.stepWeighed(append(others, w)...)
	}
	return w
}

func (g *game) stepWeighed(clients ...*weighed) {
	g.Step(1)
	for _, w := range clients {
		g.ok(w.client.Tick())
	}
}

// exact reports whether a client has o within the quantum and half a degree.
func exact(c *netclient.Client, o *chest, quantum float64) bool {
	held, ok := identity.RefTo(o).Get(c)
	if !ok {
		return false
	}
	off := held.Position().Sub(o.Position())
	return max(math.Abs(off.X), math.Abs(off.Y), math.Abs(off.Z)) <= quantum && fixture.DegreesBetween(held.Rotation(), o.Rotation()) <= 0.5
}

// A path puts an object where it is after some seconds.
type path func(c *chest, seconds float64) error

func circling(radius, speed float64) path {
	return func(c *chest, s float64) error {
		sin, cos := math.Sincos(s * speed / radius)
		return errors.Join(c.SetPosition(identity.Vec3{X: radius * cos, Z: radius * sin}), c.SetYaw(-s*speed/radius))
	}
}

func rolled(about identity.Vec3, angle float64) identity.Quat {
	sin, cos := math.Sincos(angle / 2)
	axis := about.Scale(sin / about.Len())
	return identity.Quat{X: axis.X, Y: axis.Y, Z: axis.Z, W: cos}
}

// paths are the motions of real games, and the most that each may take of the released profile's bytes.
var paths = map[string]struct {
	path  path
	share float64
}{
	"a walk in a circle": {circling(8, 5), 0.7},
	"a car on a bend":    {circling(60, 40), 0.7},
	"speeding up": {func(c *chest, s float64) error {
		return c.SetPosition(identity.Vec3{X: 0.7 * s * s, Z: -0.4 * s * s})
	}, 0.7},
	"bouncing": {func(c *chest, s float64) error {
		flight := math.Mod(s, 1.3)
		return c.SetPosition(identity.Vec3{X: 3 * s, Y: 4.9 * flight * (1.3 - flight)})
	}, 0.7},
	"a banking flight": {func(c *chest, s float64) error {
		return errors.Join(c.SetPosition(identity.Vec3{X: 40 * math.Sin(s/2), Y: 20 + 5*math.Sin(s), Z: 40 * math.Cos(s/3)}),
			c.SetRotation(rolled(identity.Vec3{X: math.Sin(s) / 2, Y: 1, Z: math.Cos(s) / 3}, s/2)))
	}, 0.7},
	"tumbling": {func(c *chest, s float64) error { return c.SetRotation(rolled(identity.Vec3{X: 1, Y: 2, Z: 3}, 3*s)) }, 0.85},
	"a walk in float32": {func(c *chest, s float64) error {
		return c.SetPosition(identity.Vec3{X: float64(float32(70 - 4.3*s)), Z: float64(float32(1.7 * s))})
	}, 1},
	"steps on a board": {func(c *chest, s float64) error {
		return c.SetPosition(identity.Vec3{X: math.Floor(2 * s), Z: math.Floor(s)})
	}, 1.35},
	"shaking": {func(c *chest, s float64) error {
		random := rand.New(rand.NewPCG(math.Float64bits(s), 0))
		return c.SetPosition(identity.Vec3{X: random.Float64(), Y: random.Float64(), Z: random.Float64()}.Scale(0.3))
	}, 1},
}

func TestAnyMotionIsExactAndKeepsToItsBytes(t *testing.T) {
	for name, p := range paths {
		for _, config := range []netserver.Config{{TickRate: 10, Quantum: 0.01}, {TickRate: 30, Quantum: 0.01}, {TickRate: 128, Quantum: 0.01}, {TickRate: 60, Quantum: 0.001}} {
			t.Run(fmt.Sprint(name, " at ", config.TickRate), func(t *testing.T) {
				g, chests := newGame(t, false, config), make([]*chest, 12)
				for i := range chests {
					chests[i] = spawnAt(g, &chest{}, identity.Vec3{})
				}
				current := g.joinWeighed(false)
				released := g.joinWeighed(true, current)
				current.received, released.received = 0, 0
				for tick := range 4 * config.TickRate {
					for i, c := range chests {
						g.ok(p.path(c, float64(tick)/float64(config.TickRate)+0.37*float64(i)))
					}
					g.stepWeighed(current, released)
					for _, c := range chests {
						require.True(t, exact(current.client, c, config.Quantum) && exact(released.client, c, config.Quantum), "tick %d", tick)
					}
				}
				assert.LessOrEqual(t, float64(current.received), p.share*float64(released.received))
			})
		}
	}
}

func TestAReleasedClientJoinsInMidStrideAtTheFullRate(t *testing.T) {
	g := newGame(t, false, netserver.Config{Rates: []netserver.Band{{Beyond: 1, Every: 8}}})
	walker, circler, seconds := spawnAt(g, &chest{}, identity.Vec3{}), spawnAt(g, &chest{}, identity.Vec3{}), 0.0
	g.Update = func(dt time.Duration) {
		seconds += dt.Seconds()
		g.ok(walker.SetPosition(identity.Vec3{X: 3 * seconds}), circling(8, 5)(circler, seconds))
	}
	g.join()
	for range 2 { // its baselines are dropped in between
		g.Step(40)
		w := g.joinWeighed(true)
		for range 20 {
			require.True(t, exact(w.client, walker, 0.01) && exact(w.client, circler, 0.01))
			g.stepWeighed(w)
		}
		circler.SetVisibility(identity.ForceHidden)
		g.stepWeighed(w)
		w.received = 0
		g.stepWeighed(w)
		assert.Equal(t, 1, w.received, "a straight walk is silent")
		circler.SetVisibility(identity.DefaultVisibility)
		w.client.Close()
	}
}

func TestAnOwnersMoveIsCompactAndFinerThanTheQuantum(t *testing.T) {
	for released, size := range map[bool]int{false: 17, true: 38} {
		g := remoteGame(t)
		w := g.joinWeighed(released)
		mine := w.client.LocalPlayer().(*hero)
		theirs, _ := identity.RefTo(mine).Get(g.Server)
		send := func(err error) (bytes int) {
			g.ok(err)
			w.sent = 0
			g.stepWeighed(w)
			g.stepWeighed(w)
			return w.sent
		}
		at := identity.Vec3{X: 512.34567, Z: -765.4321}
		assert.Equal(t, size, send(errors.Join(mine.SetPosition(at), mine.SetYaw(-2.5))))
		assert.Less(t, theirs.Position().Sub(at).Len(), 0.001)
		assert.InDelta(t, -2.5, theirs.Yaw(), 0.0004)

		send(mine.SetRotation(rolled(identity.Vec3{X: 1, Y: 2, Z: 3}, 1)))
		assert.Less(t, fixture.DegreesBetween(mine.Rotation(), theirs.Rotation()), 0.05)
		send(mine.Teleport(at))
		assert.Equal(t, at, theirs.Position(), "a teleport is exact")
		edge := identity.Vec3{X: identity.MaxCoordinate - 1e-4, Y: -identity.MaxCoordinate}
		send(errors.Join(mine.SetPosition(edge), mine.SetYaw(identity.MaxCoordinate)))
		assert.Equal(t, edge, theirs.Position(), "rounding takes no move out of range")
	}
}

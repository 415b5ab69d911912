package parents

import (
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/closure"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport"
)

type (
	vec  = identity.Vec3
	quat = identity.Quat
)

// A hero is moved by its owner, and a thing by the server.
type hero struct {
	identity.Identity `sync:"client"`
}

type thing struct {
	identity.Identity
	Health identity.Var[int32]
}

// A walker is predicted.
type walker struct{ identity.Identity }

type stride struct{ X, Z, Turn float32 }

func walk(w *walker, in stride, dt time.Duration) {
	_ = w.SetLocalPosition(w.LocalPosition().Add(vec{X: float64(in.X), Z: float64(in.Z)}.Scale(dt.Seconds())))
	if in.Turn != 0 {
		_ = w.SetLocalYaw(w.LocalYaw() + float64(in.Turn)*dt.Seconds())
	}
}

type ping struct{ N int }

func newSchema(t testing.TB) *message.Schema {
	s := message.NewSchema()
	fixture.Must(t, identity.Register[hero](s, "hero"), identity.Register[thing](s, "thing"), identity.Register[walker](s, "walker"), message.Register[ping](s, "ping"))
	return s
}

// A game gives each client a hero.
type game struct {
	*servertest.World
	t      *testing.T
	schema *message.Schema
	taps   []*tap
}

// play runs a test on synctest's clock.
func play(t *testing.T, config netserver.Config, test func(*game)) {
	synctest.Test(t, func(t *testing.T) {
		g := &game{t: t, schema: newSchema(t)}
		g.World = fixture.NewWorld(t, g.schema, config)
		fixture.AddPlayers[hero](g.Server)
		netserver.Predict(g.Server, walk)
		test(g)
	})
}

func (g *game) ok(errs ...error) {
	g.t.Helper()
	fixture.Must(g.t, errs...)
}

func (g *game) join(options servertest.Options) *servertest.Client {
	g.t.Helper()
	c, err := g.JoinWith(options)
	g.ok(err)
	return c
}

func (g *game) spawn(at vec) *thing { return fixture.SpawnAt(g.t, g.Server, new(thing), at) }

// attach spawns a thing at a local position.
func (g *game) attach(parent identity.Object, local vec) *thing {
	g.t.Helper()
	o := g.spawn(vec{})
	g.ok(o.SetParent(parent), o.SetLocalPosition(local))
	return o
}

// sail makes a ship go round a circle of 20 units at 5 units a second, facing forwards.
func (g *game) sail(ship *thing) {
	move := func(time.Duration) {
		angle := g.Time().Seconds() / 4
		g.ok(ship.SetPosition(vec{X: -20 * math.Cos(angle), Z: 20 * math.Sin(angle)}), ship.SetYaw(angle))
	}
	move(0)
	g.Update = move
}

func (g *game) step(ticks int) {
	for range ticks {
		time.Sleep(time.Second / 30)
		g.Step(1)
		for _, c := range g.taps {
			if !c.away {
				g.ok(c.Tick())
			}
		}
	}
}

// A tap is a client whose payloads from the server are recorded.
type tap struct {
	*netclient.Client
	conn     *netserver.Conn
	link     transport.Conn // the latest
	away     bool           // it does not tick
	received []byte
}

// interrupt breaks the link. The client resumes once it is no longer away.
func (c *tap) interrupt() {
	c.link.Close(closure.Of(transport.ErrTimeout))
	c.away = true
}

type tappedLink struct {
	transport.Conn
	tap *tap
}

func (l tappedLink) Receive() (transport.Packet, bool, error) {
	packet, ok, err := l.Conn.Receive()
	l.tap.received = append(l.tap.received, packet.Payload...)
	return packet, ok, err
}

func (g *game) tap(released bool, config netclient.Config) *tap {
	c := new(tap)
	c.Client = fixture.Connect(g.t, g.schema, config, fixture.DialFunc(func() transport.Conn {
		if c.link = (tappedLink{fixture.Pipe(g.Server), c}); released {
			return fixture.Released(c.link)
		}
		return c.link
	}))
	g.taps = append(g.taps, c)
	g.step(3)
	for conn := range g.Conns() {
		if c.conn == nil || conn.ID() > c.conn.ID() {
			c.conn = conn
		}
	}
	return c
}

// bytesOver plays some ticks, and returns what c receives in them.
func (g *game) bytesOver(c *tap, ticks int) []byte {
	c.received = nil
	g.step(ticks)
	return c.received
}

// copyOf returns the identity of a client's copy of o, or nil.
func copyOf(c *netclient.Client, o identity.Object) *identity.Identity {
	if held, ok := c.Spawned(identity.Of(o).NetID()); ok {
		return identity.Of(held)
	}
	return nil
}

func idOf(o identity.Object) identity.NetID {
	if o == nil {
		return 0
	}
	return identity.Of(o).NetID()
}

func near(t *testing.T, want, got vec, within float64, message ...any) bool {
	t.Helper()
	return assert.LessOrEqual(t, want.Sub(got).Len(), within, append([]any{"want %v, got %v %v", want, got}, message)...)
}

func angleBetween(a, b quat) float64 {
	return 2 * math.Acos(min(math.Abs(a.X*b.X+a.Y*b.Y+a.Z*b.Z+a.W*b.W), 1))
}

// about returns the rotation by an angle about a unit axis.
func about(axis vec, angle float64) quat {
	sin, cos := math.Sincos(angle / 2)
	return quat{X: axis.X * sin, Y: axis.Y * sin, Z: axis.Z * sin, W: cos}
}

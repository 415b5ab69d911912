package history_test

import (
	"flag"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport/linksim"
)

var seeds = flag.Uint64("seeds", 1, "how many games each random test plays")

const (
	ms   = time.Millisecond
	tick = time.Second / 30
	// exact is what the 256 parts of a tick in a stamp leave, at the speeds of these tests.
	exact = 0.005
)

type (
	vec = identity.Vec3

	player struct{ identity.Identity }
	target struct{ identity.Identity }
	crate  struct{ identity.Identity } // has no history
	drone  struct {
		identity.Identity `sync:"client"`
	}

	// A look carries all that its sender drew.
	look struct {
		Drawn map[identity.NetID]pose
	}
	glance look // unreliable
	pose   struct {
		Position vec
		Rotation identity.Quat
	}
	shot struct{ Aim vec }
)

func newSchema(t testing.TB) *message.Schema {
	s := message.NewSchema()
	fixture.Must(t, identity.Register[player](s, "player"), identity.Register[target](s, "target"), identity.Register[crate](s, "crate"),
		identity.Register[drone](s, "drone"),
		message.Register[look](s, "look"), message.RegisterUnreliable[glance](s, "glance"), message.Register[shot](s, "shot"))
	return s
}

// lookOf returns what cl draws of the types that have a history.
func lookOf(cl *netclient.Client) look {
	l := look{map[identity.NetID]pose{}}
	for o := range netclient.Objects[identity.Object](cl) {
		if _, plain := o.(*crate); !plain {
			position, rotation := cl.Interpolated(o)
			l.Drawn[identity.Of(o).NetID()] = pose{position, rotation}
		}
	}
	return l
}

func keepHistories(t testing.TB, srv *netserver.Server) {
	fixture.Must(t, netserver.KeepHistory[*target](srv), netserver.KeepHistory[*player](srv), netserver.KeepHistory[*drone](srv))
	fixture.AddPlayers[player](srv)
}

type game struct {
	*servertest.World
	t      *testing.T
	onLook func(c *netserver.Conn, l look)
}

func newGame(t *testing.T, config netserver.Config) *game {
	g := &game{World: fixture.NewWorld(t, newSchema(t), config), t: t}
	keepHistories(t, g.Server)
	netserver.Handle(g.Server, func(c *netserver.Conn, l look) error { g.onLook(c, l); return nil })
	netserver.Handle(g.Server, func(c *netserver.Conn, l glance) error { g.onLook(c, look(l)); return nil })
	t.Cleanup(func() { require.Zero(t, g.Stats().Panics) })
	return g
}

// join returns a client whose clock has settled on a link with that delay each way.
func (g *game) join(latency time.Duration) *servertest.Client {
	cl, err := g.JoinWith(servertest.Options{Link: &linksim.Config{Latency: latency}})
	require.NoError(g.t, err)
	g.Step(90)
	return cl
}

// strafe spawns a target that runs along x at 6 units a second.
func (g *game) strafe(from vec) *target {
	o, before := fixture.SpawnAt(g.t, g.Server, &target{}, from), g.Update
	g.Update = func(dt time.Duration) {
		if before != nil {
			before(dt)
		}
		fixture.Must(g.t, o.SetPosition(o.Position().Add(vec{X: 6 * dt.Seconds()})))
	}
	return o
}

// ask sends what cl draws now, and steps until check has run in its handler.
func (g *game) ask(cl *servertest.Client, check func(past netserver.Past, l look)) {
	g.t.Helper()
	require.NoError(g.t, cl.Send(lookOf(cl.Client)))
	g.await(check)
}

func (g *game) await(check func(past netserver.Past, l look)) {
	g.t.Helper()
	done := false
	g.onLook = func(c *netserver.Conn, l look) { check(c.Rewind(), l); done = true }
	for i := 0; i < 300 && !done; i++ {
		g.Step(1)
	}
	require.True(g.t, done, "the call never arrived")
}

func everything(past netserver.Past) []netserver.Rewound {
	return slices.Collect(past.Within(vec{}, identity.MaxCoordinate))
}

// miss returns how far o's rewound position is from the drawn one, or -1 if past lacks it.
func miss(past netserver.Past, l look, o identity.Object) float64 {
	at, _, ok := past.Transform(o)
	if !ok {
		return -1
	}
	return at.Sub(l.Drawn[identity.Of(o).NetID()].Position).Len()
}

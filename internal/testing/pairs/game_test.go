package pairs

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/message"
)

const (
	ms    = time.Millisecond
	rate  = 30
	tick  = time.Second / rate
	speed = 6.0 // of all that moves by itself, in units a second
)

type (
	vec = identity.Vec3

	// A hero and a cart are predicted, and a kite is moved by its owner.
	hero struct {
		identity.Identity
		Steps identity.Var[int32] `sync:"predicted"`
		Gold  identity.Var[int32] `sync:"owner"`
	}
	cart struct{ identity.Identity }
	kite struct {
		identity.Identity `sync:"client"`
	}
	// A ferry and a bird are moved by their server.
	ferry struct{ identity.Identity }
	bird  struct {
		identity.Identity
		Songs identity.Var[int32]
	}

	stick struct{ X float64 }
	earn  struct{ N int }
	news  struct{ N int }
	sing  struct{ N int32 }
	// A shot says where its sender drew the target.
	shot struct {
		Target identity.NetID
		At     vec
	}
)

func newSchema(t testing.TB) *message.Schema {
	s := message.NewSchema()
	require.NoError(t, errors.Join(
		identity.Register[hero](s, "hero"), identity.Register[cart](s, "cart"), identity.Register[kite](s, "kite"),
		identity.Register[ferry](s, "ferry"), identity.Register[bird](s, "bird"),
		message.Register[earn](s, "earn"), message.Register[news](s, "news"), message.Register[sing](s, "sing"), message.Register[shot](s, "shot"),
	))
	return s
}

func walk(o *identity.Identity, in stick, dt time.Duration) {
	_ = o.SetLocalPosition(o.LocalPosition().Add(vec{X: in.X * speed * dt.Seconds()}))
}

func stepHero(h *hero, in stick, dt time.Duration) {
	if walk(&h.Identity, in, dt); in.X != 0 {
		h.Steps.Set(h.Steps.Get() + 1)
	}
}

func stepCart(c *cart, in stick, dt time.Duration) { walk(&c.Identity, in, dt) }

// scenery is what a server moves: a ferry that sails in a circle, and birds that fly in circles.
// Every other bird does that on the ferry.
type scenery struct {
	ferry *ferry
	birds []*bird
	time  float64
	still bool
}

func (z *zone) addScenery(birds int) {
	z.ferry = fixture.SpawnAt(z.t, z.Server, new(ferry), vec{})
	for i := range birds {
		b := fixture.SpawnAt(z.t, z.Server, new(bird), vec{})
		if z.birds = append(z.birds, b); i%2 == 1 {
			require.NoError(z.t, b.SetParent(z.ferry))
		}
	}
	z.move(0)
}

func (s *scenery) move(dt time.Duration) {
	if s.still {
		return
	}
	s.time += dt.Seconds()
	circle := func(radius, phase float64) vec {
		sin, cos := math.Sincos(s.time*speed/radius + phase)
		return vec{X: radius * sin, Z: radius * (1 - cos)}
	}
	_ = s.ferry.SetPosition(circle(60, 0))
	_ = s.ferry.SetYaw(-s.time * speed / 60)
	for i, b := range s.birds {
		_ = b.SetLocalPosition(circle(4, float64(i)).Add(vec{Y: 1, Z: float64(i % 16 * 3)}))
	}
}

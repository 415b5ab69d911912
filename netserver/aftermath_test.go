package netserver_test

import (
	"math"
	"runtime"
	"testing"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport"
)

type pebble struct {
	identity.Identity
	Weight identity.Var[int]
}

// beach returns a world with one pebble, in which each client plays another.
func beach(t *testing.T, m interest.Manager) (*servertest.World, *pebble) {
	schema := message.NewSchema()
	require.NoError(t, identity.Register[pebble](schema, "pebble"))
	w, p := servertest.New(t, schema, netserver.Config{Interest: m}), &pebble{}
	w.OnJoin(func(c *netserver.Conn) error { return w.AddPlayerForConnection(c, &pebble{}) })
	require.NoError(t, w.Spawn(p))
	return w, p
}

func TestACrowdThatHasLeftIsNotKeptInMemory(t *testing.T) {
	for _, m := range []interest.Manager{interest.SpatialHash(50), interest.Distance(50)} {
		w, _ := beach(t, m)
		var conns []weak.Pointer[netserver.Conn]
		for range 70 {
			c := w.Join()
			conns, c.Conn = append(conns, weak.Make(c.Conn)), nil
		}
		for c := range w.Conns() {
			c.Kick(0, "")
		}
		w.Step(2)
		runtime.GC()
		kept := 0
		for _, c := range conns {
			if c.Value() != nil {
				kept++
			}
		}
		assert.Zero(t, kept, "with %v", m)
	}
}

func TestAPanicInAManagerEndsTheWorldRatherThanLetClientsDiffer(t *testing.T) {
	failing := false
	w, p := beach(t, interest.Func(func(_, _ *identity.Identity) bool {
		if failing {
			panic("the manager's own fault")
		}
		return true
	}))
	client := w.Join()
	p.Weight.Set(5)
	failing = true
	assert.Panics(t, func() { w.Step(1) })
	failing = false

	assert.ErrorIs(t, w.Tick(nil), netserver.ErrClosed)
	w.Close()
	assert.ErrorIs(t, client.Tick(), transport.ErrInternal)
}

// strips sees within strips ten wide, by the positions that Update has told it of.
type strips map[*identity.Identity]float64

func (s *strips) Update(o *identity.Identity) { (*s)[o] = o.Position().X }
func (s *strips) Remove(o *identity.Identity) { delete(*s, o) }
func (s *strips) Traits() interest.Traits     { return interest.Traits{Exact: true} }

func (s *strips) key(o *identity.Identity) interest.Key { return interest.Key{X: int64((*s)[o] / 10)} }

func (s *strips) Sees(viewer, object *identity.Identity) bool { return s.key(viewer) == s.key(object) }

func (s *strips) AppendKeys(keys []interest.Key, o *identity.Identity) []interest.Key {
	return append(keys, s.key(o))
}

func (s *strips) AppendWatched(keys []interest.Key, o *identity.Identity) ([]interest.Key, bool) {
	return s.AppendKeys(keys, o), true
}

func (s *strips) Slack(o *identity.Identity) float64 { return math.Abs(math.Remainder((*s)[o], 10)) }

func TestAStatefulManagersSlackIsAskedOnlyAfterItsUpdate(t *testing.T) {
	w, p := beach(t, &strips{})
	client := w.Join()
	for x := 5.5; x < 14; x++ {
		require.NoError(t, p.SetPosition(identity.Vec3{X: x}))
		w.Step(1)
		assert.Equal(t, x < 10, client.Sees(p), "at %v", x)
	}
}

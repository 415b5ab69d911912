package interest_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
)

type (
	vec = identity.Vec3
	id  = *identity.Identity
)

type thing struct {
	identity.Identity
	Party identity.Var[int64]
	room  int64 // not synced
}

func thingOf(o id) *thing       { return o.Object().(*thing) }
func partyOf(o id) interest.Key { return interest.Key{X: thingOf(o).Party.Get()} }

// A stage is a server with one client, whose player is the viewer.
type stage struct {
	*servertest.World
	t      *testing.T
	viewer *thing
	client *servertest.Client
}

func newSchema(t *testing.T) *message.Schema {
	schema := message.NewSchema()
	require.NoError(t, identity.Register[thing](schema, "thing"))
	return schema
}

func newStage(t *testing.T, m interest.Manager) *stage {
	return newStageWith(t, netserver.Config{Interest: m}, vec{})
}

func newStageWith(t *testing.T, config netserver.Config, viewerAt vec) *stage {
	s := &stage{World: servertest.New(t, newSchema(t), config), t: t}
	s.client = s.Join()
	s.viewer = s.spawn(viewerAt)
	require.NoError(t, s.AddPlayerForConnection(s.client.Conn, s.viewer))
	s.Step(1)
	return s
}

func (s *stage) spawn(at vec) *thing {
	return fixture.SpawnAt(s.t, s.Server, &thing{}, at)
}

func (s *stage) spawnOnTeam(team identity.Team, at vec) *thing {
	o := s.spawn(at)
	o.SetTeam(team)
	return o
}

func (s *stage) move(o *thing, to vec) { require.NoError(s.t, o.SetPosition(to)) }

// expect plays one tick, after which the client must hold its player and want, and nothing else.
// Server.SeenBy, which has an index of its own, must say the same.
func (s *stage) expect(want ...*thing) {
	s.t.Helper()
	s.Step(1)
	seen := slices.Collect(s.SeenBy(s.viewer))
	for o := range netserver.Objects[*thing](s.Server) {
		if o != s.viewer {
			wanted := slices.Contains(want, o)
			assert.Equal(s.t, wanted, s.client.Sees(o), "the client, of #%d at %v", o.NetID(), o.Position())
			assert.Equal(s.t, wanted, slices.Contains(seen, identity.Object(o)), "SeenBy, of #%d at %v", o.NetID(), o.Position())
		}
	}
}

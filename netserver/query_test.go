package netserver_test

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

func (g *game) observersOf(o identity.Object) []*netserver.Conn {
	return slices.Collect(g.Observers(o))
}

func TestObjectsPicksATypeOrAnInterface(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		g.spawn("wolf", near)
		g.spawn("distant", far)
		client := g.join("alice", 0).Client.Client
		assert.Equal(t, []string{"distant", "wolf"}, names(netserver.Objects[*Unit](g.Server)))
		assert.Equal(t, []string{"alice", "distant", "wolf"}, names(netserver.Objects[actor](g.Server)))
		assert.Equal(t, []string{"wolf"}, names(netclient.Objects[*Unit](client)))
		assert.Equal(t, []string{"alice", "wolf"}, names(netclient.Objects[actor](client)))
	})
}

func sortedIDs(objects iter.Seq[identity.Object], keep func(*identity.Identity) bool) (ids []identity.NetID) {
	for o := range objects {
		if id := identity.Of(o); keep == nil || keep(id) {
			ids = append(ids, id.NetID())
		}
	}
	slices.Sort(ids)
	return ids
}

func TestWithinAndSeenByMatchBruteForceInMidTick(t *testing.T) {
	for name, config := range map[string]netserver.Config{
		"everything":     {Interest: interest.All()},
		"distance":       {Interest: interest.Distance(12)},
		"scene grid, XY": {Interest: interest.All(interest.Scene(), interest.SpatialHash(10)), Plane: identity.XY},
		"team or grid":   {Interest: interest.Any(interest.Team(), interest.SpatialHash(10))},
	} {
		t.Run(name, func(t *testing.T) {
			g, random := newGame(t, config), rand.New(rand.NewPCG(7, 8))
			// Whole coordinates and radii put objects exactly on boundaries.
			point := func() identity.Vec3 {
				return identity.Vec3{X: float64(random.IntN(41) - 20), Y: float64(random.IntN(41) - 20), Z: float64(random.IntN(5) - 2)}
			}
			scenes, radii := []string{"", "cave"}, []float64{0, 1, 5, 13, 30, 500, math.Inf(1)}
			units, all := make([]*Unit, 80), netserver.Objects[identity.Object](g.Server)
			for i := range units {
				units[i] = g.spawn("unit", 0)
			}
			for range 600 {
				u := units[random.IntN(len(units))]
				switch random.IntN(8) {
				case 0:
					g.Step(1)
				case 1:
					g.must(g.Unspawn(u), g.Spawn(u))
				case 2:
					u.SetScene(scenes[random.IntN(2)])
					u.SetTeam(identity.Team(random.IntN(3)))
				case 3:
					u.SetVisibility(identity.Visibility(random.IntN(3)))
				default:
					g.must(u.SetPosition(point()))
				}
				scene, centre, radius := scenes[random.IntN(2)], point(), radii[random.IntN(len(radii))]
				require.Equal(t, sortedIDs(all, func(o *identity.Identity) bool { return o.Scene() == scene && o.Position().Within(centre, radius) }),
					sortedIDs(g.Within(scene, centre, radius), nil), "within %v of %v", radius, centre)
				require.Equal(t, sortedIDs(all, func(o *identity.Identity) bool {
					return o.Visibility() == identity.ForceShown || o.Visibility() == identity.DefaultVisibility && config.Interest.Sees(&u.Identity, o)
				}), sortedIDs(g.SeenBy(u), nil))
			}
		})
	}
}

func TestQueriesAboutNothingYieldNothing(t *testing.T) {
	g := newGame(t, netserver.Config{})
	alice, stranger := g.join("alice", 0), newGame(t, netserver.Config{}).spawn("stranger", 0)
	for _, o := range []identity.Object{nil, (*Unit)(nil), &Unit{}, stranger} {
		assert.Empty(t, g.observersOf(o))
		assert.Empty(t, names(g.SeenBy(o)))
		assert.False(t, alice.Conn.Sees(o))
		assert.Nil(t, g.Owner(o))
	}
	assert.Empty(t, names(g.Within("", identity.Vec3{}, -1)))
	assert.Empty(t, names(g.Within("", identity.Vec3{}, math.NaN())))
	assert.Empty(t, names(g.Within("", identity.Vec3{X: math.Inf(1)}, math.Inf(1))))
}

// crowdedQueries returns each query over a crowd in which everything is in sight and owned by one connection.
func crowdedQueries(g *game, size int) (objects map[string]iter.Seq[identity.Object], conns map[string]iter.Seq[*netserver.Conn]) {
	link := g.tap(0)
	for range size - 1 {
		g.tap(0)
		u := g.spawn("unit", near)
		g.must(g.AssignClientAuthority(u, link.conn), g.AddViewpoint(link.conn, u))
	}
	g.Step(1)
	return map[string]iter.Seq[identity.Object]{
			"Objects":    netserver.Objects[identity.Object](g.Server),
			"Observing":  link.conn.Observing(),
			"Owned":      link.conn.Owned(),
			"Viewpoints": link.conn.Viewpoints(),
			"SeenBy":     g.SeenBy(link.hero),
			"Within":     g.Within("", identity.Vec3{}, 10),
		}, map[string]iter.Seq[*netserver.Conn]{
			"Conns":     g.Conns(),
			"Observers": g.Observers(link.hero),
		}
}

func assertFewAllocations[T any](t *testing.T, queries map[string]iter.Seq[T], results int) {
	for name, query := range queries {
		count := 0
		allocations := testing.AllocsPerRun(10, func() {
			count = 0
			for range query {
				count++
			}
		})
		assert.GreaterOrEqual(t, count, results, name)
		assert.LessOrEqual(t, allocations, 3.0, "%s: only the loop's own closure may be allocated", name)
	}
}

func TestQueriesDoNotAllocateForEachResult(t *testing.T) {
	eachStrategy(t, func(t *testing.T, g *game) {
		objects, conns := crowdedQueries(g, 60)
		assertFewAllocations(t, objects, 60)
		assertFewAllocations(t, conns, 60)
	})
}

func TestLoopSkipsWhatItsBodyRemovesOrAdds(t *testing.T) {
	objects, conns := crowdedQueries(gridGame(t), 1)
	for name := range objects {
		g, turns := gridGame(t), 0
		queries, _ := crowdedQueries(g, 4)
		for range queries[name] {
			turns++
			for o := range queries["Objects"] {
				g.must(g.Destroy(o))
				g.spawn("heir", near)
			}
		}
		assert.Equal(t, 1, turns, name)
	}
	for name := range conns {
		g, turns := gridGame(t), 0
		_, queries := crowdedQueries(g, 4)
		for range queries[name] {
			turns++
			for c := range g.Conns() {
				c.Kick(0, "")
			}
		}
		assert.Equal(t, 1, turns, name)
	}
}

package interest_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/netserver"
)

func TestSpatialStrategiesSeeUpToTheirBoundary(t *testing.T) {
	const far = identity.MaxCoordinate
	for name, c := range map[string]struct {
		manager      interest.Manager
		plane        identity.Plane
		viewer       vec
		seen, unseen []vec
	}{
		"Distance is a closed ball": {
			manager: interest.Distance(7), viewer: vec{X: -1},
			seen:   []vec{{X: -1}, {X: 6}, {X: -8}, {X: 1, Y: 3, Z: -6}, {X: -1, Y: -7}},
			unseen: []vec{{X: 6.000001}, {X: -1, Y: 7.01}, {X: 4, Z: 5}},
		},
		"Distance on XY": {
			manager: interest.Distance(5), plane: identity.XY, viewer: vec{Y: 100},
			seen: []vec{{X: -3, Y: 96}, {Y: 100, Z: 5}}, unseen: []vec{{Y: 100, Z: 6}, {Z: 100}},
		},
		"Distance at the end of the world": {
			manager: interest.Distance(0.5), viewer: vec{X: far, Z: -far},
			seen: []vec{{X: far - 0.5, Z: -far}}, unseen: []vec{{X: far - 0.75, Z: -far}, {X: -far, Z: far}},
		},
		"a cone on XZ opens along Z, edges included": {
			manager: interest.Distance(10, interest.Cone(math.Pi/2)),
			seen:    []vec{{}, {Z: 10}, {X: 3, Z: 3}, {Y: -3, Z: 3}},
			unseen:  []vec{{Z: 11}, {Z: -1}, {X: 3.01, Z: 3}, {Y: 4, Z: 3}},
		},
		"a cone on XY opens along X": {
			manager: interest.Distance(10, interest.Cone(math.Pi)), plane: identity.XY,
			seen: []vec{{X: 5}, {Y: 5}, {Y: -5}}, unseen: []vec{{X: -0.01, Y: 5}},
		},
		"a full cone is no cone": {
			manager: interest.Distance(10, interest.Cone(2*math.Pi)),
			seen:    []vec{{Z: -10}}, unseen: []vec{{Z: -11}},
		},
		"SpatialHash sees nine cells at any height": {
			manager: interest.SpatialHash(10), viewer: vec{X: 5, Z: 5},
			seen:   []vec{{X: -10, Z: -10}, {X: 19.99, Z: 19.99}, {X: -10, Z: 19}, {Y: 1000}},
			unseen: []vec{{X: 20}, {Z: 20}, {X: -10.01}, {Z: -10.01}},
		},
		"SpatialHash rounds negative cells down": {
			manager: interest.SpatialHash(10), viewer: vec{X: -0.5, Z: -10},
			seen: []vec{{X: -20, Z: -20}, {X: 9.9, Z: 9.9}}, unseen: []vec{{X: 10}, {Z: 10}, {X: -20.1}},
		},
		"SpatialHash on XY": {
			manager: interest.SpatialHash(10), plane: identity.XY,
			seen: []vec{{Y: 19, Z: 1000}}, unseen: []vec{{Y: 20}},
		},
		"HexGrid sees seven hexagons at any height": {
			manager: interest.HexGrid(10),
			seen:    []vec{{X: 25.9}, {X: -25.9}, {Z: 19.9}, {X: 8.66, Z: -24.9}, {Y: 1000}},
			unseen:  []vec{{X: 26}, {Z: 20.1}, {X: 8.66, Z: -25.1}},
		},
		"HexGrid on XY": {
			manager: interest.HexGrid(10), plane: identity.XY,
			seen: []vec{{Y: 19.9, Z: 1000}}, unseen: []vec{{Y: 20.1}},
		},
		"cubic cells are 27": {
			manager: interest.SpatialHash(10, interest.Cubic()),
			seen:    []vec{{X: -10, Y: -10, Z: -10}, {X: 19, Y: 19, Z: 19}},
			unseen:  []vec{{Y: 20}, {Y: -10.01}, {X: 20}, {Y: 10 << 21}},
		},
		"the smallest cells at the end of the world": {
			manager: interest.SpatialHash(0.001, interest.Cubic()), viewer: vec{X: far, Y: -far, Z: far},
			seen: []vec{{X: far, Y: -far, Z: far}}, unseen: []vec{{X: far, Y: far, Z: far}, {X: far - 0.01, Y: -far, Z: far}},
		},
		"CrossList is a closed square at any height": {
			manager: interest.CrossList(10), viewer: vec{X: -5, Z: 5},
			seen:   []vec{{X: 5, Z: 15}, {X: -15, Z: -5}, {X: -15, Z: 15}, {Y: 1000}},
			unseen: []vec{{X: 5.000001}, {X: -15.01}, {Z: 15.01}, {Z: -5.01}},
		},
		"CrossList on XY": {
			manager: interest.CrossList(10), plane: identity.XY,
			seen: []vec{{X: 10, Y: -10, Z: 1000}}, unseen: []vec{{Y: 10.01}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStageWith(t, netserver.Config{Interest: c.manager, Plane: c.plane}, c.viewer)
			var seen, unseen []*thing
			for _, at := range c.seen {
				seen = append(seen, s.spawn(at))
			}
			for _, at := range c.unseen {
				unseen = append(unseen, s.spawn(at))
			}
			s.expect(seen...)
			for _, o := range unseen {
				assert.False(t, c.manager.Sees(&s.viewer.Identity, &o.Identity), "Sees, of %v", o.Position())
			}
			for _, o := range seen {
				assert.True(t, c.manager.Sees(&s.viewer.Identity, &o.Identity), "Sees, of %v", o.Position())
			}

			// The same places hold for objects that move there.
			for i, o := range seen {
				s.move(o, c.unseen[i%len(c.unseen)])
			}
			for i, o := range unseen {
				s.move(o, c.seen[i%len(c.seen)])
			}
			s.expect(unseen...)
		})
	}
}

func TestSightFollowsAViewerThatMoves(t *testing.T) {
	for _, m := range []interest.Manager{interest.Distance(10), interest.SpatialHash(10), interest.CrossList(10)} {
		s := newStage(t, m)
		west, east := s.spawn(vec{X: -10}), s.spawn(vec{X: 20})
		s.expect(west)
		s.move(s.viewer, vec{X: 10})
		s.expect(east)
		s.move(s.viewer, vec{X: -500})
		s.expect()
	}
}

func TestAConeTurnsWithItsViewer(t *testing.T) {
	s := newStage(t, interest.Distance(10, interest.Cone(math.Pi/2)))
	ahead, right := s.spawn(vec{Z: 5}), s.spawn(vec{X: 5})
	s.expect(ahead)
	require.NoError(t, s.viewer.SetYaw(math.Pi/2))
	s.expect(right)
}

func TestAMarginDelaysBothLeavingAndEntering(t *testing.T) {
	type step struct {
		x    float64
		seen bool
	}
	// Each is filed again only once it is more than 2 from where it was last filed.
	byPosition := []step{{9, true}, {11, true}, {11.5, false}, {9.5, false}, {9.25, true}}
	for name, c := range map[string]struct {
		manager interest.Manager
		walk    []step
	}{
		"Distance":    {interest.Distance(10, interest.Margin(2)), byPosition},
		"CrossList":   {interest.CrossList(10, interest.Margin(2)), byPosition},
		"HexGrid":     {interest.HexGrid(10, interest.Margin(2)), []step{{11, true}, {27.9, true}, {28.1, false}, {24.1, false}, {23.9, true}}},
		"SpatialHash": {interest.SpatialHash(10, interest.Margin(2)), []step{{11, true}, {22, true}, {22.5, false}, {18, false}, {17.5, true}}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, c.manager)
			walker := s.spawn(vec{X: c.walk[0].x})
			for _, step := range c.walk {
				s.move(walker, vec{X: step.x})
				s.Step(1)
				assert.Equal(t, step.seen, s.client.Sees(walker), "at %v", step.x)
			}

			// Spawned again, it is filed where it is.
			s.move(walker, vec{X: c.walk[1].x})
			s.expect(walker)
			require.NoError(t, s.Unspawn(walker))
			require.NoError(t, s.Spawn(walker))
			s.expect()
		})
	}
}

func TestTheLargerRangeThatIsSetReplacesTheRadius(t *testing.T) {
	s := newStage(t, interest.Distance(10))
	o := s.spawn(vec{})
	for _, c := range []struct{ view, visible, limit float64 }{
		{0, 0, 10}, {25, 0, 25}, {4, 0, 4}, {0, 3, 3}, {4, 6, 6}, {30, 6, 30}, {0, 35, 35},
		{0, 300, 300}, {0, 1e6, 1e6}, {1e6, 0, 1e6}, {150, 35, 150}, {0, 0, 10},
	} {
		require.NoError(t, s.viewer.SetViewRange(c.view))
		require.NoError(t, o.SetVisibleRange(c.visible))
		s.move(o, vec{Z: -c.limit})
		s.expect(o)
		s.move(o, vec{Z: -c.limit - 0.01})
		s.expect()
	}
}

func TestARangeTakesEffectAlthoughNothingMoves(t *testing.T) {
	s := newStage(t, interest.Distance(10))
	o := s.spawn(vec{X: 50})
	for _, setRange := range []func(float64) error{s.viewer.SetViewRange, o.SetVisibleRange} {
		for _, r := range []float64{50, 1e6} {
			require.NoError(t, setRange(r))
			s.expect(o)
			require.NoError(t, setRange(0))
			s.expect()
		}
	}
}

// candidates hides a manager's other routes, so that Sees hears of all that its keys let through.
type candidates struct {
	interest.Keyed
	asked map[pair]bool
}

func (c candidates) Sees(viewer, object id) bool {
	c.asked[pair{viewer, object}] = true
	return c.Keyed.Sees(viewer, object)
}

func TestATowerWidensNobodyElsesLookup(t *testing.T) {
	m := candidates{interest.Distance(10).(interest.Keyed), map[pair]bool{}}
	s := newStage(t, m)
	near, distant, tower := s.spawn(vec{X: 5}), s.spawn(vec{X: 40}), s.spawn(vec{X: 5000})
	require.NoError(t, tower.SetVisibleRange(1e4))
	require.NoError(t, tower.SetViewRange(1e4))
	require.NoError(t, s.AddViewpoint(s.Join().Conn, tower))
	s.expect(near, tower)
	assert.True(t, m.asked[pair{&tower.Identity, &distant.Identity}])
	assert.False(t, m.asked[pair{&s.viewer.Identity, &distant.Identity}])
}

func TestCrossListServesViewpointsThatComeAndGo(t *testing.T) {
	s := newStage(t, interest.CrossList(10))
	pet, bone := s.spawn(vec{X: 100}), s.spawn(vec{X: 110})
	other := s.Join()
	holders := func() [2]bool {
		s.Step(1)
		return [2]bool{s.client.Sees(bone), other.Sees(bone)}
	}
	require.NoError(t, s.AddViewpoint(s.client.Conn, pet))
	assert.Equal(t, [2]bool{true, false}, holders())
	require.NoError(t, s.AddViewpoint(other.Conn, pet))
	assert.Equal(t, [2]bool{true, true}, holders())
	require.NoError(t, s.RemoveViewpoint(s.client.Conn, pet))
	assert.Equal(t, [2]bool{false, true}, holders())
	require.NoError(t, s.Destroy(pet))
	assert.Equal(t, [2]bool{false, false}, holders())
}

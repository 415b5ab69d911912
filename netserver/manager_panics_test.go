package netserver_test

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

const managerFault = "a fault in the manager"

// A faultPlan makes a manager panic in one call of one method, and counts the calls of them all.
type faultPlan struct {
	method    string
	countdown atomic.Int64
	calls     atomic.Int64
}

func (f *faultPlan) failAt(method string, call int) {
	f.method = method
	f.countdown.Store(int64(call))
}

func (f *faultPlan) enter(method string) {
	if f.calls.Add(1); method == f.method && f.countdown.Add(-1) == 0 {
		panic(managerFault)
	}
}

// A faultySphere is a game's own manager, with every route but a tracker's.
type faultySphere struct {
	*faultPlan
	inner interest.Manager
	known map[*identity.Identity]bool
}

func newFaultySphere(f *faultPlan) *faultySphere {
	return &faultySphere{f, interest.Distance(15), map[*identity.Identity]bool{}}
}

func (m *faultySphere) Traits() interest.Traits { return interest.Traits{Concurrent: true} }

func (m *faultySphere) Sees(viewer, o *identity.Identity) bool {
	m.enter("Sees")
	return m.known[o] && m.inner.Sees(viewer, o)
}

func (m *faultySphere) Update(o *identity.Identity) {
	m.known[o] = true
	m.enter("Update")
}

func (m *faultySphere) Remove(o *identity.Identity) {
	if !m.known[o] {
		panic("Remove of an object that had no Update")
	}
	delete(m.known, o)
	m.enter("Remove")
}

func (m *faultySphere) AppendKeys(keys []interest.Key, o *identity.Identity) []interest.Key {
	m.enter("AppendKeys")
	return m.inner.(interest.Keyed).AppendKeys(keys, o)
}

func (m *faultySphere) AppendWatched(keys []interest.Key, o *identity.Identity) ([]interest.Key, bool) {
	m.enter("AppendWatched")
	return m.inner.(interest.Keyed).AppendWatched(keys, o)
}

func (m *faultySphere) Slack(*identity.Identity) float64 { m.enter("Slack"); return 0 }

func (m *faultySphere) Point(o *identity.Identity) (identity.Vec3, bool) {
	m.enter("Point")
	return o.Position(), true
}

func (m *faultySphere) Sphere(o *identity.Identity) (identity.Vec3, float64, bool) {
	m.enter("Sphere")
	return o.Position(), 15, false
}

// A faultyTracker is a game's own tracker.
type faultyTracker struct {
	*faultPlan
	inner interest.Tracker
}

func newFaultyTracker(f *faultPlan) *faultyTracker {
	return &faultyTracker{f, interest.CrossList(15).(interest.Tracker)}
}

func (m *faultyTracker) Traits() interest.Traits { return interest.Traits{Concurrent: true} }

func (m *faultyTracker) Sees(viewer, o *identity.Identity) bool {
	m.enter("Sees")
	return m.inner.Sees(viewer, o)
}

func (m *faultyTracker) Update(o *identity.Identity) { m.enter("Update"); m.inner.Update(o) }
func (m *faultyTracker) Remove(o *identity.Identity) { m.enter("Remove"); m.inner.Remove(o) }

func (m *faultyTracker) AddViewer(o *identity.Identity) { m.enter("AddViewer"); m.inner.AddViewer(o) }

func (m *faultyTracker) RemoveViewer(o *identity.Identity) {
	m.enter("RemoveViewer")
	m.inner.RemoveViewer(o)
}

func (m *faultyTracker) Track(link func(viewer, o *identity.Identity, linked bool)) {
	m.inner.Track(func(viewer, o *identity.Identity, linked bool) {
		m.enter("Track")
		link(viewer, o, linked)
	})
}

// A watchedGame has two players and a row of watchers, enough to be shared among workers.
// It counts each entry into sight up, and each leave down.
type watchedGame struct {
	*game
	*faultPlan
	alice, bob *peer
	units      []*Unit
	inSight    map[[2]any]int
}

func newWatchedGame(t *testing.T, workers int, manager func(*faultPlan) interest.Manager) *watchedGame {
	g := &watchedGame{faultPlan: &faultPlan{}, inSight: map[[2]any]int{}}
	g.game = newGame(t, netserver.Config{Interest: manager(g.faultPlan), Workers: workers})
	count := func(observer any, o actor, by int) {
		key := [2]any{observer, o}
		if g.inSight[key] += by; g.inSight[key] == 0 {
			delete(g.inSight, key)
		}
	}
	netserver.OnEnter(g.Server, func(c *netserver.Conn, o actor) { count(c, o, 1) })
	netserver.OnLeave(g.Server, func(c *netserver.Conn, o actor) { count(c, o, -1) })
	g.alice, g.bob = g.joinPair()
	for i := range 70 {
		u := g.spawn(fmt.Sprint(i), float64(3*i))
		u.SetTeam(identity.Team(1 + i%2))
		u.SetLookout(true)
		_, err := netserver.Watch(g.Server, u, func(o actor) { count(u, o, 1) }, func(o actor) { count(u, o, -1) })
		g.must(err)
		g.units = append(g.units, u)
	}
	g.Step(1)
	require.NotEmpty(t, g.inSight)
	return g
}

// stir gives the next tick some of every kind of work.
func (g *watchedGame) stir() {
	g.must(g.Destroy(g.units[0]), g.AddViewpoint(g.bob.Conn, g.spawn("camera", 100)), g.AddViewpoint(g.alice.Conn, g.units[1]))
	g.units = g.units[1:]
	for i, u := range g.units {
		g.move(u, float64(i*37%200))
	}
	g.units[5].SetLookout(false)
	g.units[6].SetVisibility(identity.ForceShown)
}

// breaksAndCloses expects the next tick to panic, and the server then to close without the manager.
func (g *watchedGame) breaksAndCloses() {
	t := g.t
	t.Helper()
	require.PanicsWithValue(t, managerFault, func() { _ = g.Tick(nil) })
	require.ErrorIs(t, g.Tick(nil), netserver.ErrClosed)
	g.OnDisconnect(func(c *netserver.Conn, _ error) {
		assert.Empty(t, slices.Collect(g.SeenBy(g.units[3])))
		assert.Contains(t, slices.Collect(g.Within("", g.units[3].Position(), 1)), g.units[3])
	})
	calls := g.calls.Load()
	require.NotPanics(t, g.Close)
	assert.Equal(t, calls, g.calls.Load(), "calls of the manager")
	assert.Empty(t, names(netserver.Objects[actor](g.Server)))
	assert.Zero(t, len(g.inSight), "pairs whose entries and leaves differ")
	assert.ErrorIs(t, g.alice.Tick(), transport.ErrInternal)
}

var (
	sphereMethods  = []string{"Update", "AppendKeys", "AppendWatched", "Point", "Sphere", "Sees"}
	trackerMethods = []string{"Update", "AddViewer", "RemoveViewer", "Track", "Sees"}
	faultyManagers = []struct {
		name    string
		make    func(*faultPlan) interest.Manager
		methods []string
	}{
		{"keyed", func(f *faultPlan) interest.Manager { return newFaultySphere(f) }, append(sphereMethods, "Slack")},
		{"tracker", func(f *faultPlan) interest.Manager { return newFaultyTracker(f) }, trackerMethods},
		{"beside a grid", func(f *faultPlan) interest.Manager {
			return interest.Any(interest.SpatialHash(4), newFaultySphere(f))
		}, []string{"Sees"}},
		{"shared vision", func(f *faultPlan) interest.Manager {
			return interest.SharedVision(newFaultyTracker(f))
		}, []string{"Update", "RemoveViewer", "Track", "Sees"}},
	}
)

func eachWorkerCount(t *testing.T, name string, test func(t *testing.T, workers int)) {
	for _, workers := range []int{1, 2} {
		t.Run(fmt.Sprintf("%s/%d workers", name, workers), func(t *testing.T) { test(t, workers) })
	}
}

func TestAServerClosesCleanlyWhereverItsManagerPanicsInATick(t *testing.T) {
	for _, m := range faultyManagers {
		for _, method := range m.methods {
			eachWorkerCount(t, m.name+"/"+method, func(t *testing.T, workers int) {
				rehearsal := newWatchedGame(t, workers, m.make)
				rehearsal.stir()
				rehearsal.failAt(method, 0)
				rehearsal.Step(1)
				calls := -int(rehearsal.countdown.Load())
				require.Positive(t, calls)
				for _, call := range slices.Compact([]int{1, (calls + 2) / 3, calls}) {
					g := newWatchedGame(t, workers, m.make)
					g.stir()
					g.failAt(method, call)
					g.breaksAndCloses()
				}
			})
		}
	}
}

func TestAManagersPanicInARemovalBreaksTheNextTick(t *testing.T) {
	tracker := func(f *faultPlan) interest.Manager { return newFaultyTracker(f) }
	vision := func(f *faultPlan) interest.Manager { return interest.SharedVision(newFaultyTracker(f)) }
	destroy := func(g *watchedGame) {
		g.must(g.Destroy(g.units[0]))
		assert.False(g.t, g.units[0].IsSpawned())
	}
	for name, c := range map[string]struct {
		manager func(*faultPlan) interest.Manager
		method  string
		remove  func(*watchedGame)
	}{
		"destroying":            {tracker, "Remove", destroy},
		"destroying a viewer":   {tracker, "RemoveViewer", destroy},
		"destroying a look-out": {vision, "RemoveViewer", destroy},
		"not ready":             {tracker, "RemoveViewer", func(g *watchedGame) { g.must(g.SetClientNotReady(g.bob.Conn)) }},
		"disconnecting":         {tracker, "Remove", func(g *watchedGame) { g.bob.Close() }},
		"losing a viewer":       {tracker, "RemoveViewer", func(g *watchedGame) { g.bob.Close() }},
	} {
		eachWorkerCount(t, name, func(t *testing.T, workers int) {
			g := newWatchedGame(t, workers, c.manager)
			g.failAt(c.method, 1)
			require.NotPanics(t, func() { c.remove(g) })
			g.breaksAndCloses()
		})
	}
}

func TestAManagersPanicDuringCloseDoesNotStopTheRemovals(t *testing.T) {
	m := newFaultySphere(&faultPlan{})
	g := newGame(t, netserver.Config{Interest: m})
	g.show("crate", g.join("alice", 0))
	m.failAt("Remove", 2) // the player goes first
	require.NotPanics(t, g.Close)
	assert.Empty(t, m.known)
}

func TestABuiltInStrategyServesAgainAfterAnotherManagerPanicked(t *testing.T) {
	list, plan := interest.CrossList(15), &faultPlan{}
	first := newGame(t, netserver.Config{Interest: interest.All(list, newFaultySphere(plan))})
	alice, crate := first.join("alice", 0), first.spawn("crate", near)
	first.must(first.AddViewpoint(alice.Conn, crate))
	first.Step(1)
	plan.failAt("Sees", 1)
	require.Panics(t, func() { _ = first.Tick(nil) })
	first.Close()

	second := newGame(t, netserver.Config{Interest: list})
	bob := second.join("bob", far)
	second.must(second.Spawn(crate), second.AddViewpoint(bob.Conn, crate))
	second.Step(1)
	bob.holds("bob", "crate")
}

func TestAManagersPanicInAQueryLeavesLaterQueriesAndTicksRight(t *testing.T) {
	// The second manager misses the Updates that a panic cuts off, and so must miss those Removes.
	manager := func(f *faultPlan) interest.Manager {
		return interest.All(newFaultySphere(f), newFaultySphere(&faultPlan{}))
	}
	seenBy := func(g *watchedGame) []string { return names(g.SeenBy(g.bob.hero)) }
	within := func(g *watchedGame) []string { return names(g.Within("", g.bob.hero.Position(), 15)) }
	for name, c := range map[string]struct {
		earlier bool // SeenBy has been used before
		query   func(*watchedGame) []string
		methods []string
	}{
		"the first SeenBy": {false, seenBy, sphereMethods},
		"SeenBy":           {true, seenBy, sphereMethods},
		"Within":           {true, within, []string{"Update", "AppendKeys", "Point"}},
	} {
		for _, method := range c.methods {
			eachWorkerCount(t, name+"/"+method, func(t *testing.T, workers int) {
				g := newWatchedGame(t, workers, manager)
				if c.earlier {
					seenBy(g)
				}
				g.stir()
				g.units[6].SetVisibility(identity.DefaultVisibility)
				brief := g.spawn("brief", near)
				lateCall := map[string]int{"Update": 71, "AppendKeys": 60, "Point": 60} // the others are called once
				g.failAt(method, max(lateCall[method], 1))
				require.PanicsWithValue(t, managerFault, func() { c.query(g) })

				g.must(g.Destroy(brief))
				for range 2 {
					g.move(g.units[2], g.units[3].Position().X)
					var want []string
					for a := range netserver.Objects[actor](g.Server) {
						if a.unit().Position().Within(g.bob.hero.Position(), 15) {
							want = append(want, nameOf(a))
						}
					}
					assert.ElementsMatch(t, want, seenBy(g))
					assert.ElementsMatch(t, want, within(g))
					for o := range g.bob.Conn.Viewpoints() {
						g.must(g.RemoveViewpoint(g.bob.Conn, o))
					}
					g.Step(1)
					g.bob.holds(want...)
					g.move(g.bob.hero, 50)
				}
			})
		}
	}
}

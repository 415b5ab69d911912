package ghost_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/save"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

const stride = 0.2

// corner returns four zones, with a client in each that watches the origin, and one of the first release.
func corner(t *testing.T, manager func() interest.Manager) (w *world, west, east *zone) {
	w = newWorld(t)
	w.configure = func(c *netserver.Config) { c.Interest = manager() }
	for i, z := range w.start(4) {
		z.join([]identity.Vec3{at(-9, -9), at(9, -9), at(-9, 9), at(9, 9)}[i])
	}
	w.released = true
	w.zones[0].join(at(-9, -9))
	w.released = false
	return w, w.zones[0], w.zones[1]
}

func byDistance() interest.Manager { return interest.Distance(40) }

// watch steps, and fails if a client's copy of o is replaced, or moves by more than limit in a tick.
func (w *world) watch(o identity.Object, ticks int, limit float64) {
	w.t.Helper()
	for range ticks {
		var copies []*unit
		var places []identity.Vec3
		for _, c := range w.clients {
			require.NotNil(w.t, find(c, o))
			copies, places = append(copies, find(c, o)), append(places, find(c, o).Position())
		}
		w.step(1)
		for i, c := range w.clients {
			require.Same(w.t, copies[i], find(c, o), "client %d", i)
			require.LessOrEqual(w.t, copies[i].Position().Sub(places[i]).Len(), limit, "client %d", i)
		}
	}
}

func (w *world) assertNoClientEvents() {
	w.t.Helper()
	for i, c := range w.clients {
		assert.Empty(w.t, c.events, "client %d", i)
	}
}

// walkAll makes every zone move the units that it runs and that have a name.
func (w *world) walkAll(by identity.Vec3) {
	for _, z := range w.zones {
		z.update = func() {
			for _, u := range unitsOf(z) {
				if u.Name.Get() != "" {
					_ = u.SetPosition(u.Position().Add(by))
				}
			}
		}
	}
}

func TestNoClientSeesACrossing(t *testing.T) {
	for name, manager := range map[string]func() interest.Manager{
		"distance": byDistance, "grid": func() interest.Manager { return interest.SpatialHash(30) }, "tracker": func() interest.Manager { return interest.CrossList(40) },
	} {
		for _, pause := range []int{0, 1, 6} {
			t.Run(fmt.Sprint(name, pause), func(t *testing.T) {
				w, west, east := corner(t, manager)
				u := furnish(west.spawn(at(-3, -4)))
				w.walkAll(at(stride, 0))
				w.settle()
				edits := 0
				for _, c := range w.clients {
					netclient.OnEdit(c.Client, &find(c, u).Bag, func(identity.Edit[int, string]) { edits++ })
				}
				w.watch(u, 20, stride+near)
				u.Bag.Append("torch") // which no frame has had yet
				u.Health.Set(80)
				handover := west.retire(u)
				w.watch(u, pause, stride+near)
				arrived := east.restore(handover)[0].(*unit)
				assert.Equal(t, u.Position(), arrived.Position())
				assert.Equal(t, allOf(u), allOf(arrived))
				assert.Equal(t, 4, arrived.Wounds)
				w.watch(u, 20, 2*stride+near)

				w.assertNoClientEvents()
				assert.Equal(t, len(w.clients), edits)
				for i, z := range w.zones {
					assert.Equal(t, publicOf(arrived), publicOf(find(w.clients[i], u)))
					assert.Less(t, distance(arrived, find(w.clients[i], u)), 2*stride)
					assert.Equal(t, [][]string{{fmt.Sprint("despawn ", u.NetID())}, {fmt.Sprint("spawn ", u.NetID())}, nil, nil}[i], z.events)
					assert.Equal(t, []string{"east", "", "east", "east"}[i], z.zoneOf(u))
					assert.Zero(t, z.border.Stats().Resyncs)
				}
			})
		}
	}
}

func TestTheLastRPCOfWhatCrossesIsHeardOnce(t *testing.T) {
	for _, frameFirst := range []bool{false, true} {
		w, west, east := corner(t, byDistance)
		u := west.spawn(at(3, -4))
		w.settle()
		require.NoError(t, west.RPC(u, shout{1}))
		handover := west.retire(u)
		if require.NoError(t, west.Tick(nil)); frameFirst {
			east.receive()
		}
		east.restore(handover)
		w.step(3)
		for i, c := range w.clients {
			assert.Equal(t, []int{1}, c.heard, "client %d", i)
		}
	}
}

func TestAPoolMayReuseWhatHasCrossed(t *testing.T) {
	w, west, _ := corner(t, byDistance)
	u := furnish(west.spawn(at(1, -4)))
	want, ref := publicOf(u), identity.RefTo(u)
	netserver.OnDespawn(west.Server, func(u *unit) {
		u.Gear.Get().Runes[0] = 0
		u.Bag.Clear()
		u.Health.Set(0)
	})
	w.settle()
	west.retire(u)
	assert.False(t, u.IsSpawned())
	require.NoError(t, west.Spawn(u))
	w.step(3)
	for _, holder := range []identity.World{west, w.clients[0], w.clients[1]} {
		left, _ := ref.Get(holder)
		assert.Equal(t, want, publicOf(left))
	}
}

func TestWatchersHearOfEachStruct(t *testing.T) {
	w, west, east := corner(t, byDistance)
	inSight := map[*unit]int{}
	enter, leave := func(u *unit) { inSight[u]++ }, func(u *unit) { inSight[u]-- }
	_, err := netserver.Watch(west.Server, west.spawn(at(-1, -4)), enter, leave)
	require.NoError(t, err)
	u := west.spawn(at(1, -4))
	w.settle()
	west.handOver(u, east, 2)
	w.step(2)
	assert.Zero(t, inSight[u])
	assert.Equal(t, 1, inSight[west.ghostOf(u)])
}

func TestPinsAndViewpointsOutlastACrossing(t *testing.T) {
	w := newWorld(t)
	w.configure = func(c *netserver.Config) { c.Interest = interest.CrossList(40) }
	zones := w.start(2)
	west, east := zones[0], zones[1]
	fan, spectator := west.join(at(-500, -100)), west.join(at(-500, -900))
	u, beside := west.spawn(at(1, -100)), west.spawn(at(-1, -100))
	require.NoError(t, errors.Join(west.AddObserver(u, fan.conn), west.AddViewpoint(spectator.conn, u)))
	w.settle()
	u = west.handOver(u, east, 2)
	w.step(3)
	east.handOver(u, west, 2)
	w.step(3)
	w.assertNoClientEvents()
	assert.NotNil(t, find(fan, u))
	assert.NotNil(t, find(spectator, beside))
}

func TestCrossingBackAndForthOnSlowLinks(t *testing.T) {
	for slow := range 4 {
		w, west, east := corner(t, byDistance)
		u, sides := furnish(west.spawn(at(0, -4))), []*zone{west, east}
		w.settle()
		w.carry = func(from *zone, _ string, _ []byte) int {
			if from.index == slow%2 {
				return 3 + slow
			}
			return 0
		}
		for i := range 9 {
			u.Health.Set(int32(i))
			u.Bag.Append(fmt.Sprint(i))
			w.step(i % 3)
			u = sides[i%2].handOver(u, sides[1-i%2], i%2)
		}
		w.step(rate)
		w.assertNoClientEvents()
		assert.EqualValues(t, 8, u.Health.Get(), "late frames have not undone it")
		for _, z := range []*zone{west, w.zones[2], w.zones[3]} {
			assert.Equal(t, allOf(u), allOf(z.ghostOf(u)))
			assert.Equal(t, "east", z.zoneOf(u))
		}
	}
}

func TestAnUnclaimedGhostWaitsAndThenGoes(t *testing.T) {
	w, west, east := corner(t, byDistance)
	u := west.spawn(at(3, -4))
	w.settle()
	handover := west.retire(u)
	w.watch(u, 3*rate-1, 0)
	assert.Empty(t, east.zoneOf(u))
	w.step(4)
	for i, z := range w.zones {
		assert.Nil(t, find(z, u))
		assert.Nil(t, find(w.clients[i], u))
	}
	east.restore(handover)
	w.step(2)
	west.ghostOf(u)
}

func TestAnArrivalNeverCollidesWithAGhostThatIsGoing(t *testing.T) {
	for wait := 3*rate - 2; wait < 3*rate+3; wait++ {
		_, west, east := twoZones(t)
		u := west.spawn(at(3, -100))
		west.world.step(2)
		assert.Equal(t, []*unit{west.handOver(u, east, wait)}, unitsOf(east))
	}
}

func TestWhatLeavesTheRangeLeavesNoStatue(t *testing.T) {
	w, west, east := corner(t, byDistance)
	far, doomed := west.spawn(at(3, -4)), west.spawn(at(3, -4))
	w.settle()
	handover := west.retire(far, doomed)
	w.step(2)
	arrived := east.restore(handover)
	require.NoError(t, errors.Join(arrived[0].(*unit).Teleport(at(900, -900)), east.Destroy(arrived[1])))
	thrown := west.spawn(at(900, -900))
	west.retire(thrown)
	w.step(2)
	for _, z := range []*zone{west, w.zones[2], w.zones[3]} {
		assert.Equal(t, len(w.clients), z.border.Stats().Ghosts+len(slices.Collect(z.Conns())), "it has only the players")
	}
}

func TestAZoneThatHadNoGhostAlsoEndsTheStatue(t *testing.T) {
	w, west, east := corner(t, byDistance)
	u := west.spawn(at(3, -4))
	w.lose(west, east, 3)
	w.step(2)
	require.Nil(t, find(east, u))
	require.NoError(t, east.Destroy(west.handOver(u, east, 1)))
	w.step(2)
	assert.Nil(t, find(west, u))
}

func TestATrackerSeesAHandoverAsADespawnAndASpawn(t *testing.T) {
	w, west, east := twoZones(t)
	u := west.spawn(at(3, -100))
	w.step(2)
	var trackers []*save.Tracker
	var worlds []*save.Snapshot
	for _, z := range w.zones {
		tracker := z.parts.Saves.NewTracker(save.Selection{})
		world, err := tracker.World()
		require.NoError(t, err)
		trackers, worlds = append(trackers, tracker), append(worlds, world)
	}
	west.handOver(u, east, 0)
	for i, want := range []int{0, 1} {
		changes, err := trackers[i].Changes()
		require.NoError(t, err)
		merged, err := save.Merge(worlds[i], []*save.Snapshot{changes})
		require.NoError(t, err)
		assert.Equal(t, []int{1 - want, want}, []int{worlds[i].Len(), merged.Len()})
	}
}

func TestNobodySeesAPlayerCross(t *testing.T) {
	for _, fails := range []bool{false, true} {
		w, west, east := corner(t, byDistance)
		c := west.join(at(3, -4))
		furnish(c.player)
		toy := new(kite)
		require.NoError(t, errors.Join(west.Spawn(toy), west.AssignClientAuthority(toy, c.conn)))
		if w.transferDelay = 3; fails { // once the player is frozen
			netserver.OnDespawn(west.Server, func(*kite) { west.parts.Host.FailTransfer(c.conn.ID(), errors.New("no")) })
		}
		w.settle()
		outcome := errors.New("none yet")
		west.transfer(c.conn, east, func(err error) { outcome = err })
		w.watch(c.player, rate, near)
		w.assertNoClientEvents()
		if fails {
			require.EqualError(t, outcome, "no")
			assert.Same(t, c.player, c.conn.Player())
			assert.Equal(t, 9, c.player.plain)
			assert.Equal(t, "west", east.zoneOf(c.player))
		} else {
			require.NoError(t, outcome)
			assert.Equal(t, "east", west.zoneOf(c.player))
			assert.Equal(t, allOf(c.player), allOf(east.conn.Player().(*unit)))
		}
		assert.Equal(t, []int32{5}, slices.Collect(find(c, c.player).Purse.Values()))
		assert.Zero(t, find(w.clients[0], c.player).Purse.Len())
	}
}

func TestARiderFollowsItsShip(t *testing.T) {
	w := newWorld(t)
	w.setUp = func(z *zone) { netserver.Predict(z.Server, walk) }
	zones := w.start(2)
	west, east := zones[0], zones[1]
	var corrections []netclient.Correction
	west.join(at(-9, -110))
	east.join(at(9, -110))
	rider := west.join(at(-20, -100), func(c *client) {
		netclient.Predict(c.Client, walk, func(*unit) input { return input{X: 0.5} })
		netclient.OnCorrection(c.Client, func(_ *unit, c netclient.Correction) { corrections = append(corrections, c) })
	})
	ship, mast := west.spawn(at(-10, -100)), west.spawn(at(-10, -88))
	ship.Name.Set("ship")
	require.NoError(t, errors.Join(rider.player.SetParent(ship), mast.SetParent(ship)))
	w.walkAll(at(stride, 0))
	w.step(2 * rate)
	w.settle()
	corrections = nil

	assertAboard := func(ticks int, limit float64) {
		for range ticks {
			w.watch(rider.player, 1, limit)
			for _, holder := range []identity.World{west, east, w.clients[0], w.clients[1], rider} {
				require.Same(t, find(holder, ship), find(holder, rider.player).Parent())
				require.Same(t, find(holder, ship), find(holder, mast).Parent())
				require.InDelta(t, 12, find(holder, mast).LocalPosition().Z, near)
			}
		}
	}
	handover := west.retire(ship, mast)
	assertAboard(3, 2*stride)
	east.restore(handover)
	assertAboard(rate, 3*stride)
	assert.False(t, isGhost(find(west, rider.player)))
	assert.Less(t, distance(rider.player, east.ghostOf(rider.player)), 2*stride)

	west.transfer(rider.conn, east, func(err error) { require.NoError(t, err) })
	assertAboard(rate, 5*stride) // the rider has no frames while it is frozen
	assert.Same(t, find(east, rider.player), east.conn.Player())
	assert.Empty(t, corrections)
	w.assertNoClientEvents()
}

func TestWhatAnOwnerMovesCrossesSmoothly(t *testing.T) {
	w, west, east := twoZones(t)
	owner, watcher, toy := west.join(at(-9, -100)), east.join(at(9, -100)), new(kite)
	require.NoError(t, errors.Join(toy.SetPosition(at(-9, -100)), west.Spawn(toy), west.AssignClientAuthority(toy, owner.conn)))
	w.settle()
	ref := identity.RefTo(toy)
	flown, _ := ref.Get(owner)
	seen, _ := ref.Get(watcher)
	for i := range 3 * rate {
		if i == rate {
			west.transfer(owner.conn, east, func(err error) { require.NoError(t, err) })
		}
		was, _ := watcher.Interpolated(seen)
		require.NoError(t, flown.SetPosition(flown.Position().Add(at(stride, 0))))
		w.step(1)
		now, _ := watcher.Interpolated(seen)
		require.InDelta(t, 0.6*stride, now.X-was.X, 0.6*stride+near, "in tick %d it neither goes back nor leaps", i)
	}
	w.step(rate)
	assert.Less(t, distance(flown, seen), near)
	w.assertNoClientEvents()
}

func TestALongTurningShipKeepsItsGhostsInPlace(t *testing.T) {
	w, west, east := twoZones(t)
	ship, bow := west.spawn(at(-120, -300)), west.spawn(at(-20, -300))
	require.NoError(t, bow.SetParent(ship))
	west.update = func() { _ = ship.SetYaw(ship.Yaw() + 0.0013) }
	w.step(3)
	for range rate {
		w.step(1)
		require.Same(t, east.ghostOf(ship), east.ghostOf(bow).Parent(), "the ship is out of range, but its bow is not")
		require.Less(t, distance(bow, east.ghostOf(bow)), near)
	}
	require.NoError(t, bow.SetParent(nil))
	w.step(2)
	assert.Nil(t, find(east, ship))
	assert.Less(t, distance(bow, east.ghostOf(bow)), near)
}

func TestAGhostChildStaysWhenItsParentChangesScene(t *testing.T) {
	w, west, east := twoZones(t)
	ship, rider := east.spawn(at(5, -100)), west.spawn(at(-1, -100))
	w.step(2)
	require.NoError(t, rider.SetParent(west.ghostOf(ship)))
	w.step(2)
	require.Same(t, ship, east.ghostOf(rider).Parent())
	ship.SetScene("cave")
	w.step(3)
	assert.Nil(t, rider.Parent())
	assert.Empty(t, rider.Scene()+east.ghostOf(rider).Scene())
}

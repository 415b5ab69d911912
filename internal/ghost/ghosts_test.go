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
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/replication"
	"github.com/kagami/kagami/internal/save"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/snapshot"
)

func furnish(u *unit) *unit {
	u.Health.Set(90)
	u.Name.Set("wolf")
	u.Gear.Set(gear{Runes: []int{1, 2}})
	u.Bag.Append("axe", "rope")
	u.Skills.Set("bite", 3)
	u.Plan.Set(7)
	u.Purse.Append(5)
	u.SetTeam(2)
	u.Wounds, u.plain = 4, 9
	return u
}

func TestAGhostComesAndGoesWithTheRange(t *testing.T) {
	w, west, east := twoZones(t)
	u := west.spawn(at(-reach-0.1, -200))
	for _, c := range []struct {
		x     float64
		ghost bool
	}{{-reach - 0.1, false}, {-reach, true}, {-reach * 1.04, true}, {-reach * 1.06, false}, {-reach * 1.04, false}} {
		require.NoError(t, u.SetPosition(at(c.x, -200)))
		w.step(2)
		assert.Equal(t, c.ghost, find(east, u) != nil, "at %v", c.x)
	}
	require.NoError(t, u.SetPosition(at(-1, -200)))
	w.step(2)
	assert.Equal(t, "west", east.zoneOf(u))
	u.SetScene("cave")
	w.step(2)
	assert.Nil(t, find(east, u))
	assert.Empty(t, east.events)
}

func TestAGhostHasWhatNoClientGets(t *testing.T) {
	w, west, east := twoZones(t)
	owner, watcher := west.join(at(-30, -100)), east.join(at(5, -100))
	u := furnish(west.spawn(at(-5, -100)))
	require.NoError(t, west.AssignClientAuthority(u, owner.conn))
	w.step(2)
	ghost := east.ghostOf(u)
	assert.Equal(t, allOf(u), allOf(ghost))
	assert.Zero(t, ghost.Wounds+ghost.plain)
	assert.Equal(t, publicOf(u), publicOf(find(watcher, u)))
	assert.Zero(t, int(find(watcher, u).Plan.Get())+find(watcher, u).Purse.Len())

	u.SetLookout(true)
	u.SetOutlivesOwner(true)
	u.SetFollowsOwner(true)
	u.Purse.Append(6)
	require.NoError(t, errors.Join(u.SetViewRange(12), u.SetVisibleRange(34), west.SetRate(u, netserver.Rate{Every: 4, Priority: 2})))
	watcher.player.SetTeam(2)
	w.step(2)
	h := cast.EntityOf(ghost).Handle
	assert.Equal(t, allOf(u), allOf(ghost))
	assert.EqualValues(t, owner.player.NetID(), east.border.OwningPlayer(h))
	got, _ := east.parts.Replicator.OwnRate(h)
	assert.Equal(t, replication.Rate{Scale: 0.5, Level: 2}, got)
	assert.EqualValues(t, 7, find(watcher, u).Plan.Get(), "for its team")
	assert.Zero(t, find(watcher, u).Purse.Len())

	u.SetVisibility(identity.ForceHidden)
	require.NoError(t, west.RemoveClientAuthority(u))
	w.step(2)
	assert.Nil(t, find(watcher, u))
	assert.Zero(t, east.border.OwningPlayer(h))
	assert.Same(t, ghost, east.ghostOf(u))
}

func TestAHiddenLookoutRevealsAcrossTheBorder(t *testing.T) {
	w := newWorld(t)
	w.configure = func(c *netserver.Config) { c.Interest = interest.SharedVision(interest.Distance(20)) }
	zones := w.start(2)
	scout, enemy, ward := zones[1].join(at(400, -100)), zones[1].spawn(at(5, -100)), zones[0].spawn(at(-5, -100))
	scout.player.SetTeam(1)
	ward.SetTeam(1)
	ward.SetVisibility(identity.ForceHidden)
	w.settle()
	assert.Nil(t, find(scout, enemy))
	ward.SetLookout(true)
	w.settle()
	assert.NotNil(t, find(scout, enemy))
	zones[0].handOver(ward, zones[1], 2)
	w.step(5)
	assert.Empty(t, scout.events, "a look-out that crosses goes on looking")
	assert.Nil(t, find(scout, ward))
}

func TestOnlyLookupsAndSpatialQueriesFindGhosts(t *testing.T) {
	w, west, east := twoZones(t)
	u, own := west.spawn(at(-5, -100)), east.spawn(at(5, -100))
	own.Target.Set(identity.RefTo(u))
	w.step(2)
	ghost, both := east.ghostOf(u), []identity.Object{own, east.ghostOf(u)}
	target, _ := own.Target.Get().Get(east)
	assert.Same(t, ghost, target)
	assert.ElementsMatch(t, both, slices.Collect(east.Within("", at(0, -100), 10)))
	assert.ElementsMatch(t, both, slices.Collect(east.SeenBy(own)))
	assert.ElementsMatch(t, both, slices.Collect(east.SeenBy(ghost)))

	assert.Equal(t, []*unit{own}, unitsOf(east))
	assert.Equal(t, []identity.Object{own}, slices.Collect(east.InScene("")))
	assert.Equal(t, 1, east.Stats().Objects)
	saved, err := east.parts.Saves.Capture(east.parts.Saves.Handles(), save.Selection{Transient: true})
	require.NoError(t, err)
	assert.Equal(t, []uint64{uint64(own.NetID())}, saved.IDs())
	_, err = snapshot.New(east.Server, snapshot.Config{}).Objects(ghost)
	require.ErrorIs(t, err, netserver.ErrGhost)

	require.NoError(t, east.DestroyScene(""))
	assert.True(t, ghost.IsSpawned())
	east.Close()
	assert.Equal(t, []string{fmt.Sprint("spawn ", own.NetID()), fmt.Sprint("despawn ", own.NetID())}, east.events)
}

func TestAGhostIsNeverPassedOn(t *testing.T) {
	w := newWorld(t)
	zones := w.start(4)
	w.carry = func(from *zone, to string, _ []byte) int {
		if from == zones[0] && to == zones[3].instance {
			return -1
		}
		return 0
	}
	u := zones[0].spawn(at(-1, -1))
	w.step(rate)
	zones[1].ghostOf(u)
	assert.Nil(t, find(zones[3], u))
}

func TestAGhostIsReadOnly(t *testing.T) {
	w, west, east := twoZones(t)
	c, own, u := east.join(at(5, -100)), east.spawn(at(5, -100)), furnish(west.spawn(at(-5, -100)))
	w.step(2)
	g := east.ghostOf(u)
	for what, write := range map[string]func(){
		"field Health":   func() { g.Health.Set(1) },
		"field Bag":      g.Bag.Clear,
		"field Skills":   func() { g.Skills.Set("x", 1) },
		"the transform":  func() { _ = g.SetPosition(at(1, 1)) },
		"the team":       func() { g.SetTeam(1) },
		"the scene":      func() { g.SetScene("cave") },
		"the parent":     func() { _ = g.SetParent(own) },
		"the visibility": func() { g.SetVisibility(identity.ForceShown) },
	} {
		assert.PanicsWithValue(t, fmt.Sprintf("kagami: %s of unit %d was written, but that is a ghost: another zone runs it, so send it a call", what, u.NetID()), write)
	}
	assert.Panics(t, func() { netserver.OnChange(east.Server, &g.Health, func(_, _ int32) {}) })
	for i, err := range []error{
		east.Destroy(g), east.Unspawn(g), east.AssignClientAuthority(g, c.conn), east.RemoveClientAuthority(g), east.RPC(g, shout{}),
		east.ReplacePlayerForConnection(c.conn, g, netserver.KeepOwned), east.SetRate(g, netserver.Rate{}), east.SendToObservers(g, shout{}),
	} {
		require.ErrorIs(t, err, netserver.ErrGhost, i)
	}
	assert.Equal(t, allOf(u), allOf(g))
	assert.NoError(t, errors.Join(east.AddObserver(g, c.conn), east.AddViewpoint(c.conn, g), east.TargetRPC(c.conn, g, shout{1}), own.SetParent(g)))
}

func TestClientsHearOfAGhostAsOfTheObject(t *testing.T) {
	w, west, east := twoZones(t)
	old := west.spawn(at(-200, -100))
	var last []int32
	c := east.join(at(5, -100), func(c *client) {
		netclient.OnDespawn(c.Client, func(u *unit, _ netclient.Departure) { last = append(last, u.Health.Get()) })
	})
	w.settle()
	born, hidden := west.spawn(at(-5, -100)), west.spawn(at(-5, -100))
	require.NoError(t, errors.Join(old.Teleport(at(-6, -100)), west.RPC(born, shout{1}), west.SendToObservers(born, shout{2}), west.RPCExceptOwner(old, shout{3})))
	w.step(2)
	assert.True(t, c.Born(find(c, born)))
	assert.False(t, c.Born(find(c, old)), "it has only come into range")

	w.settle()
	born.Health.Set(-1)
	hidden.Health.Set(-2)
	hidden.SetVisibility(identity.ForceHidden)
	require.NoError(t, errors.Join(west.RPC(born, shout{4}), west.RPC(hidden, shout{5}), west.Destroy(born), west.Destroy(hidden), west.Unspawn(old)))
	w.step(2)
	assert.Equal(t, []int{1, -2, 3, 4}, c.heard)
	assert.ElementsMatch(t, []int32{-1, 0, 0}, last)
	assert.ElementsMatch(t, []string{
		fmt.Sprint(netclient.Destroyed, " ", born.NetID()), fmt.Sprint(netclient.LeftView, " ", hidden.NetID()), fmt.Sprint(netclient.Unspawned, " ", old.NetID()),
	}, c.events)
}

func TestATeleportedGhostIsTeleported(t *testing.T) {
	w, west, east := twoZones(t)
	u := west.spawn(at(-5, -100))
	w.step(2)
	var teleports []bool
	east.update = func() { teleports = append(teleports, cast.EntityOf(east.ghostOf(u)).Teleporting()) }
	for _, move := range []func(identity.Vec3) error{u.SetPosition, u.Teleport, u.SetPosition} {
		require.NoError(t, move(u.Position().Add(at(0, 3))))
		w.step(1)
	}
	assert.Equal(t, []bool{false, true, false}, teleports)
}

func TestAGhostMovesEvenlyThoughFramesDoNot(t *testing.T) {
	w, west, east := twoZones(t)
	u := west.spawn(at(-5, -300))
	west.update = func() { _ = u.SetPosition(u.Position().Add(at(0, 0.17))) }
	w.carry = func(*zone, string, []byte) int { return []int{0, 2, 1, 0, 1}[w.ticks%5] }
	w.step(rate)
	for range 3 * rate {
		was := east.ghostOf(u).Position().Z
		w.step(1)
		require.InDelta(t, 0.17, east.ghostOf(u).Position().Z-was, near)
	}
}

func TestRewindFindsAGhostWhereItWasDrawn(t *testing.T) {
	w := newWorld(t)
	var hits []netserver.Rewound
	w.setUp = func(z *zone) {
		require.NoError(t, netserver.KeepHistory[*unit](z.Server))
		netserver.Handle(z.Server, func(c *netserver.Conn, _ poke) error {
			hits = slices.Collect(c.Rewind().Within(at(-5, -100), 20))
			return nil
		})
	}
	zones := w.start(2)
	c, u := zones[1].join(at(25, -100)), zones[0].spawn(at(-5, -115))
	zones[0].update = func() { _ = u.SetPosition(u.Position().Add(at(0, 0.3))) }
	w.step(2 * rate)
	require.NoError(t, c.Tick())
	drawn, _ := c.Interpolated(find(c, u))
	require.NoError(t, c.Send(poke{}))
	w.step(1)
	require.Len(t, hits, 1)
	assert.Same(t, zones[1].ghostOf(u), hits[0].Object)
	assert.InDelta(t, drawn.Z, hits[0].Position.Z, near)
	assert.Less(t, hits[0].Position.Z, u.Position().Z-0.2)
}

func TestAChildAndItsParentSwapPlacesInOneTick(t *testing.T) {
	w, west, east := twoZones(t)
	ship, horse, rider := west.spawn(at(-2, -100)), west.spawn(at(-5, -100)), west.spawn(at(-8, -100))
	require.NoError(t, errors.Join(horse.SetParent(ship), rider.SetParent(horse)))
	w.settle()
	require.NoError(t, errors.Join(rider.SetParent(ship), horse.SetParent(rider)))
	w.step(1)
	assert.Same(t, east.ghostOf(ship), east.ghostOf(rider).Parent())
	assert.Same(t, east.ghostOf(rider), east.ghostOf(horse).Parent())
}

package snapshot_test

import (
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/netserver/snapshot"
)

const maxID = 1<<53 - 1

func TestARangeIsUsedUpAndReplaced(t *testing.T) {
	g := newRanged(t, 100, 101)
	assert.EqualValues(t, 100, g.newPet(t, "").NetID())
	snap := must(g.saver.Objects(g.newPet(t, "")))
	assert.Zero(t, g.IDsLeft())
	require.ErrorIs(t, g.Spawn(new(pet)), netserver.ErrNoIDs)
	_, err := g.saver.Load(snap, nil)
	require.ErrorIs(t, err, netserver.ErrNoIDs)

	require.ErrorContains(t, g.SetIDs(netserver.IDRange{First: 1, Last: 100}), "used")
	require.NoError(t, g.SetIDs(netserver.IDRange{First: 1, Last: 99}))
	assert.EqualValues(t, 1, g.newPet(t, "").NetID())
	assert.Equal(t, 3, g.count(), "a query does not go by the order of ids")
	require.ErrorContains(t, g.SetIDs(netserver.IDRange{First: 101, Last: 200}), "used")

	for _, bad := range []netserver.IDRange{{Last: 5}, {First: 5}, {First: 6, Last: 5}, {First: 1, Last: maxID + 1}} {
		_, err := netserver.New(newSchema(t), netserver.Config{IDs: bad})
		assert.ErrorContains(t, err, "Config.IDs")
	}
}

func TestACollisionChangesNothing(t *testing.T) {
	from := newRanged(t, 1, 100)
	from.newPet(t, "left out")
	snap := stored(from.saver.Objects(from.newPet(t, "a"), from.newPet(t, "b")))
	for name, to := range map[string]game{"no range": newGame(t), "the same range": newRanged(t, 1, 100)} {
		t.Run(name, func(t *testing.T) {
			to.newPet(t, "")
			second := to.newPet(t, "")
			_, err := to.saver.Restore(snap, nil)
			require.ErrorIs(t, err, snapshot.ErrCollision)

			fixture.Must(t, to.Destroy(second))
			to.Step(1)
			_, err = to.saver.Restore(snap, nil)
			require.ErrorIs(t, err, snapshot.ErrCollision, "a reference to the destroyed object may remain")
			assert.Equal(t, 1, to.count())
			assert.EqualValues(t, 3, to.newPet(t, "").NetID())
		})
	}
}

func TestPartsOfAWorldAreRestoredOneAfterAnother(t *testing.T) {
	from, to := newGame(t), newGame(t)
	a, b := from.newPet(t, "a"), from.newPet(t, "b")
	must(to.saver.Restore(stored(from.saver.Objects(b)), nil))
	restored := must(to.saver.Restore(stored(from.saver.Objects(a)), nil)).Objects[0]
	assert.EqualValues(t, 3, to.newPet(t, "").NetID())

	fixture.Must(t, to.Destroy(restored))
	to.Step(1)
	other := newGame(t)
	_, err := to.saver.Restore(stored(other.saver.Objects(other.newPet(t, "has the id of a"))), nil)
	assert.ErrorIs(t, err, snapshot.ErrCollision)
}

func TestAnObjectKeepsItsReferencesBetweenRanges(t *testing.T) {
	home, away := newRanged(t, 1000, 1999), newRanged(t, 1, 999)
	fixture.AddPlayers[spark](home.Server)
	watcher, dog := home.Join(), home.newPet(t, "dog")
	h := home.newHero(t, dog, dog)
	home.Step(1)
	snap := stored(home.saver.Objects(h))
	fixture.Must(t, home.Destroy(h))
	_, err := home.saver.Restore(snap, nil)
	require.ErrorContains(t, err, "despawned in this tick")
	home.Step(1)

	h = must(away.saver.Restore(snap, nil)).Objects[0].(*hero)
	assert.EqualValues(t, 1, away.newPet(t, "").NetID())
	h.Level.Set(2)
	h = must(home.saver.Restore(stored(away.saver.Objects(h)), nil)).Objects[0].(*hero)
	mount, _ := h.Mount.Get().Get(home)
	assert.Same(t, dog, mount)
	home.Step(1)
	assert.EqualValues(t, 2, servertest.Copy(watcher, h).Level.Get())
}

// The folder of ReserveIDs is lost, say, so the third start gets the range of the first.
func TestARangeThatIsGivenTwiceRevivesNoReference(t *testing.T) {
	first, second, third := newRanged(t, 1, 99), newRanged(t, 100, 199), newRanged(t, 1, 99)
	h, kept, lost := fixture.SpawnAt(t, first.Server, new(hero), identity.Vec3{}), first.newPet(t, "kept"), first.newPet(t, "lost")
	h.Pack.Append(identity.RefTo(kept), identity.RefTo(lost))
	must(second.saver.Restore(stored(first.saver.Objects(h, kept)), nil))
	o := must(third.saver.Restore(stored(second.saver.World()), nil)).Objects
	for range 5 {
		third.newPet(t, "a stranger")
	}
	found, _ := o[0].(*hero).Pack.At(0).Get(third)
	assert.Same(t, o[1], found)
	_, revived := o[0].(*hero).Pack.At(1).Get(third)
	assert.False(t, revived)
}

func TestLargeNetIDsDoNotLengthenChanges(t *testing.T) {
	sent := func(g game) uint64 {
		fixture.AddPlayers[hero](g.Server)
		c, p := g.Join(), g.newPet(t, "")
		h := c.Conn.Player().(*hero)
		g.Step(2)
		before := g.Stats().BytesSent
		for i := range 20 {
			fixture.Must(t, p.SetPosition(identity.Vec3{X: float64(i * i)}))
			h.Level.Set(int8(i))
			h.Gold.Set(uint64(i))
			g.Step(1)
		}
		assert.EqualValues(t, 19, servertest.Copy(c, h).Gold.Get())
		return g.Stats().BytesSent - before
	}
	assert.Equal(t, sent(newGame(t)), sent(newRanged(t, maxID-1, maxID)))
}

func TestReservedIDsNeverOverlap(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "ids")
	var wg sync.WaitGroup
	ranges := make([]netserver.IDRange, 16)
	for i := range ranges {
		wg.Go(func() { ranges[i] = must(snapshot.ReserveIDs(dir, netserver.IDRange{}, uint64(10+i%4))) })
	}
	wg.Wait()
	for i, r := range ranges {
		assert.EqualValues(t, 10+i%4, r.Last-r.First+1)
		assert.False(t, slices.ContainsFunc(ranges[:i], func(o netserver.IDRange) bool { return o.First <= r.Last && r.First <= o.Last }), r)
	}

	part := netserver.IDRange{First: 1e6, Last: 1e6 + 9}
	assert.Equal(t, netserver.IDRange{First: 1e6, Last: 1e6 + 5}, must(snapshot.ReserveIDs(dir, part, 6)))
	_, err := snapshot.ReserveIDs(dir, part, 5)
	require.ErrorIs(t, err, netserver.ErrNoIDs)
	assert.Equal(t, part.Last, must(snapshot.ReserveIDs(dir, part, 4)).Last)
	_, err = snapshot.ReserveIDs(dir, part, 0)
	assert.ErrorContains(t, err, "count")
}

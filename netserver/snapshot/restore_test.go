package snapshot_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/netserver/snapshot"
)

func TestAWorldComesBackExactly(t *testing.T) {
	from, to := newGame(t), newGame(t)
	was := from.newHero(t, from.newPet(t, "a"), from.newPet(t, "b"))
	was.Casting.Set(true)
	was.scratch = 5
	fixture.SpawnAt(t, from.Server, new(spark), identity.Vec3{})
	from.Step(3)
	snap := stored(from.saver.World())
	assert.Equal(t, from.Time(), snap.Time())

	loaded := must(to.saver.Restore(snap, nil))
	require.Len(t, loaded.Objects, 3, "the spark is left out")
	now := loaded.Objects[2].(*hero)
	assert.Equal(t, was.NetID(), now.NetID())
	assert.Equal(t, was.values(), now.values())
	assert.Equal(t, was.references(), now.references())
	assert.False(t, now.Casting.Get())
	assert.Zero(t, now.scratch)
	assert.EqualValues(t, 5, to.newPet(t, "").NetID(), "nor is the spark's id used again")

	now.Pack.Append(7)
	fixture.AddPlayers[spark](to.Server)
	seen := servertest.Copy(to.Join(), now)
	assert.Equal(t, now.Pack.String(), seen.Pack.String())
	assert.Equal(t, now.Quest.Get(), seen.Quest.Get())
	assert.Zero(t, seen.Karma.Get())
}

func TestFloatsKeepTheirBits(t *testing.T) {
	from, h := newGame(t), new(hero)
	const nan64, nan32 = 0x7ff8000000000123, 0x7f800001
	h.Speed.Set(math.Float64frombits(nan64))
	h.Aim.Set(math.Float32frombits(nan32))
	h.Home.Set(identity.Vec3{X: math.Copysign(0, -1)})
	fixture.Must(t, h.SetYaw(100.5), from.Spawn(h))
	h = must(newGame(t).saver.Restore(stored(from.saver.World()), nil)).Objects[0].(*hero)
	assert.EqualValues(t, nan64, math.Float64bits(h.Speed.Get()))
	assert.EqualValues(t, nan32, math.Float32bits(h.Aim.Get()))
	assert.True(t, math.Signbit(h.Home.Get().X))
	assert.Equal(t, 100.5, h.Yaw())
}

func TestASnapshotSharesNothingWithTheWorld(t *testing.T) {
	g := newGame(t)
	h := g.newHero(t, g.newPet(t, "a"), g.newPet(t, "b"))
	snap := must(g.saver.World())
	before := snap.Bytes()
	written := make(chan []byte)
	go func() { written <- snap.Bytes() }()
	h.route[0].X = 9
	h.Log.Update(0, func(q *quest) { q.Helpers[0] = 99 })
	g.Step(1)
	assert.Equal(t, before, <-written)
	assert.Equal(t, before, snap.Bytes())
}

func TestReferencesFollowNewNetIDs(t *testing.T) {
	from, to := newGame(t), newGame(t)
	was := from.newHero(t, from.newPet(t, "a"), from.newPet(t, "b"))
	snap := stored(from.saver.World())
	to.newPet(t, "a stranger")
	for range 2 {
		objects := must(to.saver.Load(snap, nil)).Objects
		a, b, h := objects[0].(*pet), objects[1].(*pet), objects[2].(*hero)
		assert.Equal(t, was.values(), h.values())
		assert.Equal(t, referencesTo(identity.RefTo(a), identity.RefTo(b)), h.references())
		assert.Equal(t, identity.RefTo(h), a.Master.Get())
		assert.Zero(t, b.Master.Get())
	}
	assert.Equal(t, 7, to.count())
}

func TestAReferenceToWhatWasNotSavedIsAbsent(t *testing.T) {
	from := newGame(t)
	snap := stored(from.saver.Objects(from.newHero(t, from.newPet(t, "a"), from.newPet(t, "b"))))
	for name, load := range map[string]func(*snapshot.Saver, *snapshot.Snapshot, *netserver.Conn) (snapshot.Loaded, error){
		"restored": (*snapshot.Saver).Restore, "loaded": (*snapshot.Saver).Load,
	} {
		t.Run(name, func(t *testing.T) {
			to := newGame(t)
			to.newPet(t, "has the id of a")
			to.newPet(t, "has the id of b")
			h := must(load(to.saver, snap, nil)).Objects[0].(*hero)
			for range 10 {
				to.newPet(t, "comes later")
			}
			a, b := h.Pack.At(1), h.Pack.At(0)
			assert.Equal(t, referencesTo(a, b), h.references())
			assert.Equal(t, 2, h.Trust.Len(), "two absent keys stay two")
			for _, ref := range []petRef{a, b} {
				_, found := ref.Get(to)
				assert.False(t, found)
			}
		})
	}
}

func TestAPlayerComesBackWithWhatItOwned(t *testing.T) {
	fixture.RemoteAndHost(t, func(t *testing.T, host bool) {
		from, to := newGame(t), newGame(t)
		alice := from.Join()
		dog, cat := from.newPet(t, "dog"), from.newPet(t, "cat")
		was := from.newHero(t, dog, from.newPet(t, "wild"))
		fixture.Must(t, from.AssignClientAuthority(dog, alice.Conn), from.AssignClientAuthority(cat, alice.Conn),
			from.AddPlayerForConnection(alice.Conn, was), from.AddViewpoint(alice.Conn, dog))
		var snap *snapshot.Snapshot
		from.OnDisconnect(func(c *netserver.Conn, _ error) { snap = stored(from.saver.Player(c)) })
		from.Close()
		require.Equal(t, 3, snap.Len())

		var events []string
		netserver.OnSpawn(to.Server, func(h *hero) {
			mount, found := h.Mount.Get().Get(to)
			require.True(t, found, "all are spawned before any callback")
			events = append(events, "spawn with "+mount.Name.Get())
		})
		netserver.OnOwnerChange(to.Server, func(p *pet, _, _ *netserver.Conn) { events = append(events, "own "+p.Name.Get()) })
		var loaded snapshot.Loaded
		to.OnJoin(func(c *netserver.Conn) (err error) {
			loaded, err = to.saver.Load(snap, c)
			return err
		})
		again := must(to.JoinWith(servertest.Options{Host: host}))
		h := again.Conn.Player().(*hero)
		dog, _ = h.Mount.Get().Get(to)
		assert.ElementsMatch(t, []string{"spawn with dog", "own cat", "own dog"}, events)
		assert.ElementsMatch(t, loaded.Objects, slices.Collect(again.Conn.Owned()))
		assert.Equal(t, []identity.Object{h, dog}, slices.Collect(again.Conn.Viewpoints()))
		assert.EqualValues(t, uint64(math.MaxUint64), servertest.Copy(again, h).Gold.Get())

		_, err := to.saver.Load(snap, again.Conn)
		require.ErrorIs(t, err, netserver.ErrHasPlayer)
		assert.Equal(t, 3, to.count())
	})
}

func TestARestoredWorldTellsWhoOwnedWhat(t *testing.T) {
	from, to := newGame(t), newGame(t)
	fixture.AddPlayers[hero](from.Server)
	alice, _ := from.Join(), from.Join()
	fixture.Must(t, from.AssignClientAuthority(from.newPet(t, "dog"), alice.Conn))
	snap := stored(from.saver.World())

	_, err := to.saver.Restore(snap, to.Join().Conn)
	require.ErrorContains(t, err, "one player, and this has 2")
	loaded := must(to.saver.Restore(snap, nil))
	o := loaded.Objects
	require.Len(t, loaded.Players, 2)
	assert.Equal(t, o[2:], loaded.Players[o[0]])
	assert.Empty(t, loaded.Players[o[1]])
	assert.Nil(t, to.Owner(o[2]))
}

func TestMisuseIsAnError(t *testing.T) {
	g := newGameWith(t, netserver.Config{}, snapshot.Config{Skip: func(o identity.Object) bool { return identity.Of(o).Team() == 9 }})
	skipped, kept := g.newPet(t, "skipped"), g.newPet(t, "kept")
	skipped.SetTeam(9)
	snap := must(g.saver.World())
	assert.Equal(t, 1, snap.Len())
	assert.Equal(t, 1, must(g.saver.Objects(kept, kept)).Len())

	failure := func(_ any, err error) error { return err }
	stranger := newGame(t).Join().Conn
	assert.ErrorContains(t, failure(g.saver.Objects(skipped)), "Skip")
	assert.ErrorContains(t, failure(g.saver.Objects(fixture.SpawnAt(t, g.Server, new(spark), identity.Vec3{}))), "never saved")
	assert.ErrorIs(t, failure(g.saver.Objects(new(pet))), netserver.ErrNotSpawned)
	assert.ErrorIs(t, failure(g.saver.Objects(nil)), netserver.ErrNotSpawned)
	assert.ErrorIs(t, failure(g.saver.Player(g.Join().Conn)), netserver.ErrNoPlayer)
	assert.ErrorContains(t, failure(g.saver.Player(nil)), "nil")
	assert.ErrorContains(t, failure(g.saver.Player(stranger)), "another server")
	assert.ErrorContains(t, failure(g.saver.Load(snap, stranger)), "another server")
	assert.ErrorContains(t, failure(g.saver.Restore(nil, nil)), "nil")
	assert.ErrorContains(t, failure(g.saver.Changes()), "TrackChanges")
	flat := newGameWith(t, netserver.Config{Plane: identity.XY}, snapshot.Config{})
	assert.ErrorContains(t, failure(flat.saver.Load(snap, nil)), "Plane")

	netserver.OnDespawn(g.Server, func(*pet) {
		assert.ErrorIs(t, failure(g.saver.World()), netserver.ErrClosed, "half a world must not replace a save")
	})
	g.Close()
	assert.ErrorIs(t, failure(g.saver.World()), netserver.ErrClosed)
	assert.ErrorIs(t, failure(g.saver.Load(snap, nil)), netserver.ErrClosed)
}

// A set's entries have no value. With -race, a wide pointer to one that is small is fatal.
func TestASetOfSmallItemsComesBack(t *testing.T) {
	var small identity.Set[int8]
	small.Add(-3)
	small.Add(4)
	got, err := retyped[identity.Set[int8]](t, small)
	require.NoError(t, err)
	assert.Equal(t, []int8{-3, 4}, slices.Collect(got.All()))
}

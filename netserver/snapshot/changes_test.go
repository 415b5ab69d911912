package snapshot_test

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/snapshot"
)

func newTracked(t testing.TB) game {
	return newGameWith(t, netserver.Config{}, snapshot.Config{TrackChanges: true})
}

func TestChangesHoldAndVisitOnlyWhatChanged(t *testing.T) {
	visits := 0
	g := newGameWith(t, netserver.Config{}, snapshot.Config{TrackChanges: true, Skip: func(identity.Object) bool { visits++; return false }})
	for range 1000 {
		g.newPet(t, "idle")
	}
	a, b := g.newPet(t, "a"), g.newPet(t, "b")
	h := g.newHero(t, a, b)
	must(g.saver.World())
	g.Step(1)
	assert.Zero(t, must(g.saver.Changes()).Len(), "their spawns were in the world's capture")

	for _, change := range []func(){
		func() { a.Name.Set("renamed") }, func() { h.cooldown++ }, func() { h.route[0].Y++ },
		func() { h.Karma.Set(1) }, func() { h.Secrets.Delete(0) }, func() { g.newPet(t, "new") },
	} {
		visits = 0
		change()
		g.Step(2)
		assert.Equal(t, 1, must(g.saver.Changes()).Len())
		assert.Equal(t, 1, visits)
	}
	h.Casting.Set(true)
	assert.Zero(t, must(g.saver.Changes()).Len())
}

// act makes one random change of any kind that a snapshot holds.
func (g game) act(t *testing.T, r *rand.Rand) {
	objects, conns := slices.Collect(netserver.Objects[identity.Object](g.Server)), slices.Collect(g.Conns())
	if len(objects) < 8 {
		g.newHero(t, g.newPet(t, "a"), g.newPet(t, "b"))
		return
	}
	o, other, c := objects[r.IntN(len(objects))], objects[r.IntN(len(objects))], conns[r.IntN(len(conns))]
	id := identity.Of(o)
	h, _ := o.(*hero)
	if h == nil {
		h = new(hero)
	}
	// The server refuses some of these, which then change nothing.
	actions := []func(){
		func() { _ = id.SetPosition(identity.Vec3{X: r.Float64()}) },
		func() { _ = id.SetYaw(r.Float64()) },
		func() { id.SetTeam(identity.Team(r.IntN(3))) },
		func() { id.SetScene([]string{"", "", "cave"}[r.IntN(3)]) },
		func() { id.SetLookout(r.IntN(2) == 0) },
		func() { _ = id.SetParent(other) },
		func() { _ = id.SetParent(nil) },
		func() { h.cooldown++ },
		func() { h.Karma.Set(r.Int32()) },
		func() { h.Secrets.Append("more") },
		func() { h.Trust.Set(petRef(identity.Of(other).NetID()), 1) },
		func() { _ = g.Destroy(o) },
		func() { _, _ = g.Unspawn(o), g.Spawn(o) },
		func() { _ = g.SetRate(o, netserver.Rate{Every: 1 << r.IntN(3)}) },
		func() { _ = netserver.SetTypeRate[*pet](g.Server, netserver.Rate{Every: 1 << r.IntN(2)}) },
		func() { _ = g.AssignClientAuthority(o, c) },
		func() { _ = g.RemoveClientAuthority(o) },
		func() { _ = g.AddPlayerForConnection(c, o) },
		func() { _ = g.ReplacePlayerForConnection(c, o, netserver.KeepOwned) },
		func() { _ = g.RemovePlayerForConnection(c, netserver.KeepUnowned) },
		func() { _ = g.AddViewpoint(c, o) },
		func() { _ = g.RemoveViewpoint(c, o) },
		func() { g.Step(1) },
		func() { g.Step(1) },
	}
	actions[r.IntN(len(actions))]()
}

func TestChangesAddUpToTheWorld(t *testing.T) {
	for seed := range uint64(3) {
		skip := func(o identity.Object) bool { return identity.Of(o).Team() == 2 }
		g, r := newGameWith(t, netserver.Config{}, snapshot.Config{TrackChanges: true, Skip: skip}), rand.New(rand.NewPCG(seed, 0))
		whole := snapshot.New(g.Server, snapshot.Config{Skip: skip})
		g.Join()
		g.Join()
		merged := stored(g.saver.World())
		for round := range 100 {
			for range r.IntN(12) {
				g.act(t, r)
			}
			merged = must(snapshot.Merge(merged, stored(g.saver.Changes())))
			require.Equal(t, objectsOf(t, must(whole.World())), objectsOf(t, merged), "seed %d, round %d", seed, round)
			if round == 50 {
				merged = stored(g.saver.World())
			}
		}
		assert.Len(t, must(newGame(t).saver.Restore(merged, nil)).Objects, merged.Len())
	}
}

func TestChangesMustFollowInOrder(t *testing.T) {
	g, path := newTracked(t), filepath.Join(t.TempDir(), "world.save")
	_, err := g.saver.Changes()
	require.ErrorContains(t, err, "call World first")
	p := g.newPet(t, "0")
	earlier, world := must(g.saver.World()), must(g.saver.World())
	p.Name.Set("1")
	first := must(g.saver.Changes())
	fixture.Must(t, g.Destroy(p))
	g.newPet(t, "2")
	second := must(g.saver.Changes())

	for _, order := range [][]*snapshot.Snapshot{{world, second}, {world, first, first}, {earlier, first}, {world, world}} {
		_, err := snapshot.Merge(order[0], order[1:]...)
		assert.ErrorIs(t, err, snapshot.ErrSequence)
	}
	_, err = newGame(t).saver.Restore(first, nil)
	require.ErrorContains(t, err, "only changes")

	fixture.Must(t, world.WriteFile(path))
	require.ErrorIs(t, second.WriteFile(path), snapshot.ErrSequence)
	fixture.Must(t, first.WriteFile(path))
	fixture.Must(t, must(snapshot.ReadFile(path)).WriteFile(path), second.WriteFile(path)) // compacting keeps the sequence
	assert.Equal(t, objectsOf(t, must(g.saver.World())), objectsOf(t, must(snapshot.ReadFile(path))))
}

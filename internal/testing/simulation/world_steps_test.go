package simulation

import (
	"errors"
	"math"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
)

// newThing prepares an object to be spawned: a new one, or one from the pool, reset or as it was.
func (g *game) newThing(d dice) *thing {
	t := &thing{state: state{rotation: identity.Quat{W: 1}}, pins: map[*peer]bool{}, seenIn: map[*peer]uint64{}}
	if last := len(g.pool) - 1; last < 0 || d.oneIn(3) {
		t.object = pick[object](d, &prop{}, &unit{}, &avatar{})
		if !g.plain && d.oneIn(4) {
			t.object = &runner{}
		}
		if g.crowd && !d.oneIn(8) {
			t.object = &prop{}
		}
	} else {
		old := g.pool[last]
		g.pool, t.object = g.pool[:last], old.object
		if identity.Of(t.object).NetID() != 0 {
			t.state, t.fields, t.visibility, t.stealth = old.state, old.fields, old.visibility, old.stealth
			t.viewRange, t.visibleRange, t.lookout, t.outlivesOwner = old.viewRange, old.visibleRange, old.lookout, old.outlivesOwner
			return t
		}
	}
	t.fields = t.object.fields()
	for _, f := range t.fields {
		t.values = append(t.values, f.zero)
	}
	g.furnish(d, t)
	return t
}

// furnish sets up an object before its spawn.
func (g *game) furnish(d dice, t *thing) {
	t.position, t.team, t.lookout = d.place(g.plane), d.team(), d.oneIn(4)
	if g.crowd && !d.oneIn(8) {
		t.position, t.team, t.lookout = d.offset(1).Add(identity.Vec3{X: 1.25, Y: 1.25, Z: 1.25}), 1, d.oneIn(20)
		t.velocity = d.offset(0.1)
	}
	if g.restless && !d.oneIn(4) {
		t.velocity, t.weaves = d.offset(0.4), true
	}
	id := identity.Of(t.object)
	g.must(id.SetPosition(t.position))
	id.SetTeam(t.team)
	id.SetLookout(t.lookout)
	g.writeField(d, t, roomField)
	for range d.IntN(len(t.fields)) {
		g.writeField(d, t, d.IntN(len(t.fields)))
	}
}

func (g *game) spawn(d dice) {
	if g.neighbour != nil && d.oneIn(3) {
		g.spawnNative(d)
		return
	}
	t := g.newThing(d)
	g.noteSpawn(t)
	g.log("spawn %v at %v in %q, team %d, look-out %v, room %d", t, t.position, t.scene, t.team, t.lookout, t.room())
	g.must(g.server.Spawn(t.object))
}

func (g *game) despawn(d dice, t *thing) {
	if d.oneIn(3) {
		g.log("destroy %v", t)
		g.noteDespawn(t, netclient.Destroyed)
		g.must(g.serverOf(t).Destroy(t.object))
		return
	}
	g.log("unspawn %v", t)
	g.noteDespawn(t, netclient.Unspawned)
	g.must(g.serverOf(t).Unspawn(t.object))
	if g.recycle(t); d.oneIn(2) {
		g.spawn(d)
	}
}

func (g *game) recycle(t *thing) {
	if g.pool = append(g.pool, t); t.id%4 != 0 {
		t.object.reset()
	}
}

// stampede changes much of the world at once.
func (g *game) stampede(d dice) {
	act, share := pick(d, (*game).move, (*game).move, (*game).setPace, (*game).writeFields, (*game).configure, (*game).despawn), 1+d.IntN(3)
	for _, t := range slices.Concat(g.things, g.natives) {
		if d.oneIn(share) && !t.gone() && !t.isGhost() {
			act(g, d, t)
		}
	}
}

func (g *game) move(d dice, t *thing) {
	to := pick(d, d.place(g.plane), t.position.Add(d.offset(pick(d, 0.005, 0.3, 3))), pick(d, g.kinOf(t)...).position.Add(d.rim(g.plane)))
	teleport := d.oneIn(4)
	g.log("move %v to %v, teleport %v", t, to, teleport)
	g.put(t, to, teleport)
}

func (g *game) put(t *thing, to identity.Vec3, teleport bool) {
	set := identity.Of(t.object).SetPosition
	if teleport {
		set = identity.Of(t.object).Teleport
	}
	if max(math.Abs(to.X), math.Abs(to.Y), math.Abs(to.Z)) > identity.MaxCoordinate {
		g.check(set(to) != nil, "%v is moved out of the world", t)
		return
	}
	if teleport || to != t.position {
		g.noteCorrection(t, transformSlot)
	}
	t.position = to
	g.must(set(to))
	g.carry(t)
}

func (g *game) setPace(d dice, t *thing) {
	t.velocity = pick(d, identity.Vec3{}, identity.Vec3{}, d.offset(pick(d, 0.003, 0.2, 2, 1e6)), onGround(g.plane, pick(d, -1.25, 0.5), 0, 0))
	t.weaves = d.oneIn(2)
	g.log("%v walks by %v, weaving %v", t, t.velocity, t.weaves)
}

func (g *game) walk() {
	for _, t := range slices.Concat(g.things, g.natives) {
		if t.velocity != (identity.Vec3{}) {
			if t.weaves {
				g.weave(t)
			}
			g.put(t, t.position.Add(t.velocity), false)
		}
	}
}

func (g *game) rotate(d dice, t *thing) {
	// Whether the same rotation in another form counts as a write is left open.
	if to, set := d.turn(g.plane); fixture.DegreesBetween(to, t.rotation) > 0.01 {
		g.log("turn %v to %v", t, to)
		t.rotation = to
		g.noteCorrection(t, transformSlot)
		g.must(set(identity.Of(t.object)))
		g.carry(t)
	}
}

func (g *game) writeFields(d dice, t *thing) {
	i := d.IntN(len(t.fields))
	for range 1 + d.IntN(6) {
		if d.oneIn(2) {
			i = d.IntN(len(t.fields))
		}
		if !t.gone() {
			g.writeField(d, t, i)
		}
	}
}

// flood edits a collection so often that the server sends its contents in place of the edits.
func (g *game) flood(d dice, t *thing) {
	i := slices.IndexFunc(t.fields, func(f field) bool { return f.shape == keyed })
	if i < 0 || !d.oneIn(4) {
		return
	}
	g.log("flood field %d of %v with edits", i, t)
	for n := 0; n < 10_000 && !t.gone(); n++ {
		after, write := t.fields[i].edit(d, t.values[i])
		t.setValue(i, after)
		write()
	}
}

func (g *game) writeField(d dice, t *thing, i int) {
	after, write := t.fields[i].edit(d, t.values[i])
	if t.id != 0 {
		g.log("field %d of %v becomes %v", i, t, after)
	}
	if t.fields[i].scribble != nil && !slices.Equal(after, t.values[i]) {
		g.noteCorrection(t, i)
	}
	t.setValue(i, after)
	write()
}

// configure changes one of the things that visibility depends on.
func (g *game) configure(d dice, t *thing) {
	id := identity.Of(t.object)
	switch d.IntN(12) {
	case 0, 1:
		g.noteSceneOf(t, d.scene())
		id.SetScene(t.scene)
	case 2, 3, 4:
		t.team = d.team()
		id.SetTeam(t.team)
	case 5, 6:
		t.visibility = pick(d, identity.DefaultVisibility, identity.DefaultVisibility, identity.ForceHidden, identity.ForceShown, identity.TeamOnly, identity.TeamOnly, identity.PinnedOnly)
		id.SetVisibility(t.visibility)
	case 7:
		t.lookout = !t.lookout
		id.SetLookout(t.lookout)
	case 8:
		t.viewRange = d.reach()
		g.must(id.SetViewRange(t.viewRange))
	case 9:
		t.visibleRange = d.reach()
		g.must(id.SetVisibleRange(t.visibleRange))
	case 10:
		t.stealth = d.IntN(3)
		t.object.common().stealth = t.stealth
		id.Invalidate()
	default:
		t.outlivesOwner = !t.outlivesOwner
		id.SetOutlivesOwner(t.outlivesOwner)
	}
	g.log("%v has scene %q, team %d, visibility %d, look-out %v, ranges %v and %v, stealth %d, outlives its owner %v",
		t, t.scene, t.team, t.visibility, t.lookout, t.viewRange, t.visibleRange, t.stealth, t.outlivesOwner)
}

func (g *game) swingDoor(dice) {
	g.doorShut = !g.doorShut
	g.log("the door is shut: %v", g.doorShut)
}

func (g *game) refused(err, want error) {
	g.check(errors.Is(err, want), "want the error %q, got %v", want, err)
}

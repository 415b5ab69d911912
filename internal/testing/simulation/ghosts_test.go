package simulation

import (
	"cmp"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
)

// The model takes the state of the server's ghosts from the server, and holds the clients to it as
// for any other thing. checkGhosts compares that state with the neighbour's.

// A ghostLink joins a native of the neighbour and its ghost in the server.
type ghostLink struct {
	isNative bool
	ghost    *thing // of a native, once it has had one
	// Of a ghost:
	native   *thing
	leavesAs netclient.Departure // if the neighbour's last frame ends it
	former   []identity.Object   // it has another struct each time that it comes into range
}

func (t *thing) isGhost() bool { return t.native != nil }

// is reports whether o is, or has been, the server's struct for t.
func (t *thing) is(o identity.Object) bool { return t.object == o || slices.Contains(t.former, o) }

func (g *game) ghosts() []*thing { return filter(g.things, (*thing).isGhost) }

// adoptGhosts follows the arrival of the neighbour's frame of a tick.
func (g *game) adoptGhosts(tick uint64) {
	for _, native := range g.natives {
		if o, ok := g.server.Spawned(native.id); ok && (native.ghost == nil || native.ghost.gone()) {
			g.noteGhost(native, o.(object), native.bornIn == tick)
		}
	}
	for _, t := range g.ghosts() {
		id := identity.Of(t.object)
		for i := range t.fields {
			if !t.fields[i].holds(t.values[i]) {
				t.setValue(i, t.fields[i].read())
			}
		}
		t.team, t.visibility, t.lookout, t.viewRange, t.visibleRange = id.Team(), id.Visibility(), id.IsLookout(), id.ViewRange(), id.VisibleRange()
		t.rate, t.leavesAs = t.native.rate, cmp.Or(t.native.departure, netclient.LeftView)
	}
	for _, c := range g.relays {
		if c.about, c.to = c.about.ghost, filter(g.peers, (*peer).open); c.about != nil && !c.about.gone() {
			g.calls = append(g.calls, c)
		}
	}
	g.relays, g.ghostsMove = nil, true
}

func (g *game) noteGhost(native *thing, o object, born bool) {
	if native.ghost == nil {
		native.ghost = &thing{id: native.id, ghostLink: ghostLink{native: native}, pins: map[*peer]bool{}, seenIn: map[*peer]uint64{}}
		g.history = append(g.history, native.ghost)
	}
	t := native.ghost
	g.t.Logf("  the ghost of %v appears", native)
	t.object, t.fields, t.values, t.former = o, o.fields(), native.values, append(t.former, o)
	t.departure, t.started, t.stopped, t.bornIn = 0, true, false, 0
	if clear(t.pins); born {
		t.bornIn = g.server.TickNumber()
	}
	g.addThing(t)
	g.count.ghosts++
}

// placeGhosts follows the server's moving its ghosts, which it does first in a tick. It precedes
// whatever may be the next to read a position or to change a family.
func (g *game) placeGhosts() {
	if !g.ghostsMove {
		return
	}
	g.ghostsMove = false
	ghosts := g.ghosts()
	for _, t := range ghosts {
		id := identity.Of(t.object)
		t.position, t.rotation, t.parent = id.Position(), id.Rotation(), g.thingOf[id.Parent()]
	}
	for _, t := range ghosts {
		g.carry(t)
	}
}

// removeGhosts follows the server's removing ghosts, which it does last before its frames.
func (g *game) removeGhosts() {
	for _, t := range g.ghosts() {
		if _, spawned := g.server.Spawned(t.id); spawned {
			continue
		}
		g.t.Logf("  the ghost of %v goes: %v", t, t.leavesAs)
		t.stopped = true
		g.noteDespawn(t, t.leavesAs)
		for _, w := range g.watchers {
			w.stopped = w.stopped || w.eye == t
		}
	}
}

package simulation

import (
	"math"
	"slices"

	"github.com/kagami/kagami/identity"
)

// The model knows who is attached to whom, and takes a carried thing's transform from the server.
// Package parents checks that arithmetic, and families with an object that its owner moves.

func (g *game) attach(d dice, t *thing) {
	moved := func(t *thing) bool { _, ok := t.object.(*avatar); return ok }
	parent, id := pick(d, slices.DeleteFunc(slices.Clone(g.kinOf(t)), moved)...), identity.Of(t.object)
	switch {
	case moved(t):
	case d.oneIn(6):
		g.log("detach %v", t)
		t.parent = nil
		g.must(id.SetParent(nil))
	case parent.scene != t.scene || parent.descendsFrom(t):
		g.check(id.SetParent(parent.object) != nil, "%v is attached to %v", t, parent)
	default:
		g.log("attach %v to %v", t, parent)
		t.parent, t.rode = parent, true
		g.must(id.SetParent(parent.object))
	}
}

func (t *thing) descendsFrom(other *thing) bool {
	return t != nil && (t == other || t.parent.descendsFrom(other))
}

func (t *thing) depth() int {
	if t == nil {
		return 0
	}
	return 1 + t.parent.depth()
}

func (g *game) descendants(t *thing) []*thing {
	return filter(g.kinOf(t), func(other *thing) bool { return other.parent.descendsFrom(t) })
}

// carry follows a move or a turn of t.
func (g *game) carry(t *thing) {
	for _, child := range g.descendants(t) {
		id := identity.Of(child.object)
		child.position, child.rotation = id.Position(), id.Rotation()
	}
}

func (g *game) noteSceneOf(t *thing, scene string) {
	if g.placeGhosts(); t.scene == scene {
		return
	}
	t.scene, t.parent = scene, nil
	for _, child := range g.descendants(t) {
		child.scene = scene
	}
}

func (g *game) leaveFamily(t *thing) {
	g.placeGhosts()
	t.parent = nil
	for _, child := range g.kinOf(t) {
		if child.parent == t {
			child.parent = nil
		}
	}
}

// heldParent returns the parent that p's client must give s in v.
func (p *peer) heldParent(v *view, s sight) (parent sight, ok bool) {
	if s.parent == nil || p.released {
		return sight{}, false
	}
	parent, ok = v.find(s.parent.id)
	return parent, ok && parent.leaves == 0 // one that outstays an absence carries nothing
}

// inherited returns how far a child may be off through the ancestors that the client has. Each adds
// its rounding. Nothing is promised while a child or an ancestor comes at a slow rate, or where a
// local position is cut off at the world's edge.
func (p *peer) inherited(v *view, s sight) (distance, degrees float64) {
	child := s
	for parent, ok := p.heldParent(v, s); ok; parent, ok = p.heldParent(v, parent) {
		apart := child.position.Sub(parent.position).Len()
		if child.slow || parent.slow || parent.unknown[transformSlot] || p.steers(parent) || apart > identity.MaxCoordinate/2 {
			return math.Inf(1), 180
		}
		distance, degrees, child = distance+5*p.quantum+2e-5*s.position.Sub(parent.position).Len(), degrees+0.5, parent
	}
	return distance, degrees
}

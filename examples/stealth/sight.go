package main

import (
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
)

// A Person is a guard or a thief.
type Person struct {
	identity.Identity
	Name     identity.Var[string]
	Sneaking identity.Var[bool]
}

// A wall stands on the ground between two points. A door is a wall that opens.
type wall struct {
	from, to identity.Vec3
	open     bool
}

const (
	cellSide = 20
	earshot  = 3 // how near a sneaking person is noticed
)

// newManager has the grid find the neighbours, and asks lineOfSight about those alone.
func newManager(walls []*wall) interest.Manager {
	return interest.All(interest.SpatialHash(cellSide), lineOfSight{walls})
}

// lineOfSight states no traits, so it is asked every tick and notices a door that closes.
type lineOfSight struct{ walls []*wall }

func (l lineOfSight) Sees(viewer, object *identity.Identity) bool {
	eye, target := viewer.Position(), object.Position()
	if p, ok := object.Object().(*Person); ok && p.Sneaking.Get() && !target.Within(eye, earshot) {
		return false
	}
	return !slices.ContainsFunc(l.walls, func(w *wall) bool { return w.blocks(eye, target) })
}

// blocks reports whether the wall lies between two points. Its ends block too, so that
// nobody peeps through the seam between a door and its frame.
func (w *wall) blocks(eye, target identity.Vec3) bool {
	return !w.open &&
		side(w.from, w.to, eye)*side(w.from, w.to, target) < 0 &&
		side(eye, target, w.from)*side(eye, target, w.to) <= 0
}

// side has one sign on each side of the line through a and b on the ground, and is 0 on it.
func side(a, b, p identity.Vec3) float64 {
	along, across := b.Sub(a), p.Sub(a)
	return along.X*across.Z - along.Z*across.X
}

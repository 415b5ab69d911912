package save

import (
	"fmt"
	"math"

	"github.com/kagami/kagami/internal/state"
)

// A child is an object of a batch that had a parent.
type child struct {
	index        int
	savedParent  uint64
	local, saved state.Pose
}

func (r *record) noteParent(e *state.Entity) {
	if r.parent = 0; e.Parent() != nil {
		r.parent, r.local = e.Parent().ID, e.Local()
	}
}

// checkFamilies refuses what SetParent would, among the objects of the batch.
func (b *Batch) checkFamilies() error {
	parents := make(map[int]int, len(b.children))
	for _, c := range b.children {
		if parent, ok := b.find(c.savedParent); ok {
			if parents[c.index] = parent; b.entities[parent].Scene != b.entities[c.index].Scene {
				return fmt.Errorf("%w: object %d is in another scene than its parent", ErrSchema, b.savedIDs[c.index])
			}
		}
	}
	for _, c := range b.children {
		depth := 0
		for above, ok := parents[c.index]; ok; above, ok = parents[above] {
			if depth++; depth > state.MaxDepth {
				return fmt.Errorf("%w: object %d has more than %d ancestors", ErrDamaged, b.savedIDs[c.index], state.MaxDepth)
			}
		}
	}
	return nil
}

// unmovedChildren says which children the game has not moved since they were decoded.
func (b *Batch) unmovedChildren() []bool {
	unmoved := make([]bool, len(b.children))
	for i, c := range b.children {
		unmoved[i] = b.entities[c.index].Pose() == c.saved
	}
	return unmoved
}

// attachChildren follows the spawn of a batch.
func (w *World) attachChildren(b *Batch, unmoved []bool) {
	for i, c := range b.children {
		// A parent that was here already may be in another scene by now, or too deep.
		if e, parent := b.entities[c.index], w.parentOf(b, c); parent != nil && e.SetParent(parent) == nil && unmoved[i] {
			e.Place(c.local)
		}
	}
	// Composing poses rounds. A child whose parent is where it was gets its own pose back exactly.
	for i, c := range b.children {
		if e := b.entities[c.index]; unmoved[i] && differsByRounding(e.Pose(), c.saved, e.Plane) {
			e.Position, e.Rotation = c.saved.Position, c.saved.Rotation
		}
	}
}

// parentOf returns nil if the parent is not on this server.
func (w *World) parentOf(b *Batch, c child) *state.Entity {
	if i, ok := b.find(c.savedParent); ok {
		return b.entities[i]
	}
	if h, spawned := w.Objects.ByID(c.savedParent); spawned && b.sharesIDs {
		return w.Objects.Entities[h]
	}
	return nil
}

func differsByRounding(a, b state.Pose, plane state.Plane) bool {
	const distance, dot = 1e-5, 1 - 1e-12 // a float64 at MaxCoordinate is good to 1e-7
	p, q := a.Rotation.Quat(plane), b.Rotation.Quat(plane)
	return a.Position.Within(b.Position, distance) && math.Abs(p.X*q.X+p.Y*q.Y+p.Z*q.Z+p.W*q.W) > dot
}

package save

import (
	"reflect"

	"github.com/kagami/kagami/internal/state"
)

// A promotion is an object of a batch that takes the place of its ghost, and so at first has the
// ghost's pose and parent.
type promotion struct {
	index int
	pose  state.Pose // its own
}

// canPromote reports whether the object at h is a ghost that the batch's object i may replace.
// Before the batch is decoded, any ghost counts.
func (w *World) canPromote(b *Batch, i int, h int32) bool {
	entry := &w.Objects.Entries[h]
	return entry.Ghost && (i >= len(b.Objects) || reflect.TypeOf(entry.Object) == reflect.TypeOf(b.Objects[i]))
}

func (w *World) promotions(b *Batch) (list []promotion) {
	if w.Objects.Ghosts() == 0 {
		return nil
	}
	for i, id := range b.ids {
		if _, spawned := w.Objects.ByID(id); spawned {
			list = append(list, promotion{i, b.entities[i].Pose()})
		}
	}
	return list
}

// placePromoted leaves each promoted object as attachChildren expects a new one, unless it has the right parent.
func (w *World) placePromoted(b *Batch, list []promotion, unmoved []bool) {
	if len(list) == 0 {
		return
	}
	parents := make(map[int]*state.Entity, len(b.children))
	for i, c := range b.children {
		if unmoved[i] {
			parents[c.index] = w.parentOf(b, c)
		}
	}
	for _, p := range list {
		if e := b.entities[p.index]; e.Parent() != parents[p.index] {
			_ = e.SetParent(nil) // detaching cannot fail
		}
	}
	for _, p := range list {
		if e := b.entities[p.index]; e.Parent() == nil {
			e.Place(p.pose)
		}
	}
}

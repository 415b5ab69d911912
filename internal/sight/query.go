package sight

import (
	"math"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
)

// Queries answer for the world as it is now, so they have indexes of their own, with no
// observers, which are built on first use and settled by Refresh in the middle of a tick.

func (w *World) queryIndexes(yield func(*Index) bool) {
	if w.finder != nil && !yield(w.finder) {
		return
	}
	for _, g := range w.grids {
		if !yield(g.Index) {
			return
		}
	}
}

// Refresh brings the queries up to date. stale lists, once each, the objects that are new
// or have changed since the last Refresh.
func (w *World) Refresh(stale []int32) {
	w.update(stale)
	for ix := range w.queryIndexes {
		if len(stale)+len(ix.removed) > 0 {
			ix.settle(stale)
			ix.Commit()
		}
	}
}

// mirror returns a query index of all objects. A SharedVision or a tracker is only asked there.
func (w *World) mirror(m interest.Manager, ignoreVisibility bool) *Index {
	ix := newIndex(w.crew)
	ix.ignoreVisibility = ignoreVisibility
	ix.plan, _ = (&compiler{ // the main index has compiled the same manager
		standIn:  func(vision, _ interest.Manager) (interest.Manager, error) { return vision, nil },
		mayTrack: func(interest.Tracker) bool { return false },
	}).compile(m)
	var all []int32
	for h, it := range w.items {
		if it.id != nil {
			ix.add(int32(h), it.id)
			all = append(all, int32(h))
		}
	}
	ix.settle(all)
	ix.Commit()
	return ix
}

// AppendSeen appends what a connection would see with h as its only viewpoint, owning nothing.
func (w *World) AppendSeen(handles []int32, h int32) []int32 {
	if w.finder == nil {
		w.finder = w.mirror(w.manager, false)
	}
	ix, v, found := w.finder, &w.looker, &w.finder.workers[0].marks
	v.id, v.spheres = w.items[h].id, grown(v.spheres, int32(len(ix.spheres)-1))
	ix.readSpheres(v)
	v.watched.readWatched(ix.keyed, v.id)
	found.Reset(len(ix.items))
	collect := func(b *bucket, t *test) {
		for _, g := range b.groups {
			for _, p := range g.pages {
				start := len(handles)
				handles = p.appendMembers(handles, ix.pass(t, v, p, p.now))
				handles = handles[:start+len(slices.DeleteFunc(handles[start:], func(h int32) bool { return !found.Add(h) }))]
			}
		}
	}
	collect(&ix.shown, &test{})
	for _, c := range ix.clauses {
		if !v.watched.narrows(c) {
			collect(&ix.everything, &c.whole)
			continue
		}
		ix.name = v.watched.tuples(ix.name, c, func(name []byte) {
			if b := ix.buckets[string(name)]; b != nil {
				collect(b, &c.rest)
			}
		})
	}
	return handles
}

// A grid files every object by its scene and cell, for radius queries of about its side.
type grid struct {
	*Index
	cells
}

// gridFor returns a grid whose side is a power of eight, from a third to three times radius,
// so that a game's radii share a few grids.
func (w *World) gridFor(radius float64) grid {
	c := cells{math.Pow(8, math.Round(math.Log(max(radius, 1))/math.Log(8)))}
	i := slices.IndexFunc(w.grids, func(g grid) bool { return g.cells == c })
	if i < 0 {
		i, w.grids = len(w.grids), append(w.grids, grid{w.mirror(c, true), c})
	}
	return w.grids[i]
}

// AppendWithin appends the objects in a scene that are at most radius from a valid position.
func (w *World) AppendWithin(handles []int32, scene string, plane identity.Plane, centre identity.Vec3, radius float64) []int32 {
	reach := min(radius*(1+1e-9), 2*identity.MaxCoordinate)
	g, s := w.gridFor(reach), &w.looker.watched
	a, b := plane.Ground(centre)
	first, last := g.key(scene, a-reach, b-reach), g.key(scene, a+reach, b+reach)
	s.clear()
	for y := first.Y; y <= last.Y; y++ {
		for x := first.X; x <= last.X; x++ {
			s.keys = append(s.keys, interest.Key{X: x, Y: y, Name: scene})
		}
	}
	s.ends = append(s.ends, int32(len(s.keys)))
	start := len(handles)
	g.name = s.tuples(g.name, g.clauses[0], func(name []byte) {
		if b := g.buckets[string(name)]; b != nil {
			for _, p := range b.groups[0].pages {
				handles = p.appendMembers(handles, p.now)
			}
		}
	})
	outside := func(h int32) bool { return !g.items[h].id.Position().Within(centre, radius) }
	return handles[:start+len(slices.DeleteFunc(handles[start:], outside))]
}

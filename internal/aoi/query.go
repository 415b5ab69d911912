package aoi

import (
	"slices"

	"github.com/kagami/kagami/interest"
)

// Queries answer for the world as it is now, so they have structures of their own, which are
// built on first use and brought up to date in the middle of a tick.

// Refresh brings the queries up to date. stale lists, once each, the objects that are new
// or have changed since the last Refresh.
func (w *World) Refresh(stale []int32) {
	for _, g := range w.grids {
		for _, h := range stale {
			if id := w.items[h].id; id != nil {
				g.update(h, id)
			}
		}
	}
	if ix := w.queryIndex; ix != nil && len(stale)+len(ix.removed) > 0 {
		w.queryIndex = nil // it stays so if the manager panics
		w.update(stale)
		ix.settle(stale, nil)
		ix.Commit()
		w.queryIndex = ix
	}
}

// newQueryIndex returns an index of all objects, with no observers. A SharedVision or a tracker
// is only asked there.
func (w *World) newQueryIndex() *Index {
	ix := newIndex(w.pool, w.guard)
	ix.plan, _ = (&compiler{ // the main index has compiled the same manager
		standIn:  func(vision, _ interest.Manager) (interest.Manager, error) { return vision, nil },
		mayTrack: func(interest.Tracker) bool { return false },
	}).compile(w.manager)
	var all []int32
	for h, it := range w.items {
		if it.id != nil {
			ix.add(int32(h), it.id)
			all = append(all, int32(h))
		}
	}
	w.update(all)
	ix.settle(all, nil)
	ix.Commit()
	return ix
}

// AppendSeen appends what a connection would see with h as its only viewpoint, owning nothing.
func (w *World) AppendSeen(handles []int32, h int32) []int32 {
	if w.guard.abandoned {
		return handles
	}
	if w.queryIndex == nil {
		w.queryIndex = w.newQueryIndex()
	}
	ix, v, found := w.queryIndex, &w.queryViewer, &w.queryIndex.workers[0].marks
	v.id, v.spheres = w.items[h].id, grown(v.spheres, int32(len(ix.spheres)-1))
	defer func() { v.id = nil }()
	ix.readSpheres(v)
	v.watched.readWatched(ix.keyed, v.id)
	found.Reset(len(ix.items))
	collect := func(b *bucket, t *test) {
		for _, g := range b.groups {
			if g.shutsOut(v.id.Team()) {
				continue
			}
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

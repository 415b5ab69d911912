package aoi

import (
	"math/bits"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
)

// SetOwned makes o hold h whatever its visibility, or ends that.
func (ix *Index) SetOwned(o *Observer, h int32, owned bool) { ix.setLink(&o.own, h, owned) }

// SetPinned makes o hold h unless it is ForceHidden, or ends that.
func (ix *Index) SetPinned(o *Observer, h int32, pinned bool) { ix.setLink(&o.pin, h, pinned) }

// Pinned reports whether h is pinned to o.
func (ix *Index) Pinned(o *Observer, h int32) bool { return ix.linked(&o.pin, h) }

func (ix *Index) linked(w *interestQuery, h int32) bool {
	it := &ix.items[h]
	if it.page == nil {
		return it.linked && slices.Contains(ix.links[h], w)
	}
	if p := w.observer.maskOf.get(it.page.id); p != nil {
		return slices.ContainsFunc(p.sets, func(e candidateSet) bool { return e.query == w && e.links>>it.slot&1 != 0 })
	}
	return false
}

// setLink makes one object a candidate of w, wherever it is filed, or ends that.
func (ix *Index) setLink(w *interestQuery, h int32, linked bool) {
	if ix.linked(w, h) == linked {
		return
	}
	it := &ix.items[h]
	if linked {
		ix.links = grown(ix.links, h)
		ix.links[h], it.linked = append(ix.links[h], w), true
	} else {
		cut(&ix.links[h], slices.Index(ix.links[h], w))
	}
	if it.page != nil {
		ix.candidatesOn(it.page, w).links ^= 1 << it.slot
	}
}

// moveLinks flips the bits of an item's links, as it arrives at its place or is about to leave it.
func (ix *Index) moveLinks(h int32, arriving bool) {
	it := &ix.items[h]
	if !it.linked {
		return
	}
	if arriving { // an observer that went while the item had no place could not find its link
		ix.links[h] = slices.DeleteFunc(ix.links[h], func(w *interestQuery) bool { return w.observer.closed })
	}
	for _, w := range ix.links[h] {
		ix.candidatesOn(it.page, w).links ^= 1 << it.slot
	}
}

func (ix *Index) dropLinks(w *interestQuery) {
	for _, p := range w.observer.masks {
		i := slices.IndexFunc(p.sets, func(e candidateSet) bool { return e.query == w })
		for i >= 0 && p.sets[i].links != 0 {
			ix.setLink(w, p.page.members[bits.TrailingZeros64(p.sets[i].links)], false)
		}
	}
}

func (ix *Index) dropTrackedLinks(v *view) {
	for _, c := range ix.clauses {
		if c.tracker != nil {
			ix.dropLinks(&v.queries[c.index])
		}
	}
}

// track has the trackers report all of a viewer's links afresh, which a new view of it needs.
func (ix *Index) track(v *viewer) {
	if v.tracked {
		ix.untrack(v)
		for _, view := range v.views {
			ix.dropTrackedLinks(view)
		}
	}
	v.tracked = true
	for _, l := range ix.trackers {
		l.tracker.AddViewer(v.id)
	}
}

func (ix *Index) untrack(v *viewer) {
	if v.tracked {
		v.tracked = false
		for _, l := range ix.trackers {
			l.tracker.RemoveViewer(v.id)
		}
	}
}

// linkTracked takes a link from ix.tracking. It ignores objects that are not in the index.
func (ix *Index) linkTracked(viewer, object *identity.Identity, linked bool) {
	from, to := ix.itemOf(viewer), ix.itemOf(object)
	if from == nil || to == nil || from.viewer == nil {
		return
	}
	for _, c := range ix.clauses {
		if c.tracker == ix.tracking {
			for _, view := range from.viewer.views {
				ix.setLink(&view.queries[c.index], cast.Entity(object).Handle, linked)
			}
		}
	}
}

func (ix *Index) itemOf(o *identity.Identity) *item {
	if h := int(cast.Entity(o).Handle); h < len(ix.items) && ix.items[h].id == o {
		return &ix.items[h]
	}
	return nil
}

package aoi

import (
	"math/bits"
	"slices"
)

// An object that is owned or pinned lists those links in Index.links, since it may have them
// before it has a place. Once it has one, each is also a bit in a candidate set.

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

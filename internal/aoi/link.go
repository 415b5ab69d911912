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

// Pins yields the observers that h is pinned to.
func (ix *Index) Pins(h int32, yield func(*Observer)) {
	if !ix.items[h].linked {
		return
	}
	for _, q := range ix.links[h] {
		if q == &q.observer.pin {
			yield(q.observer)
		}
	}
}

func (ix *Index) linked(q *interestQuery, h int32) bool {
	it := &ix.items[h]
	if it.page == nil {
		return it.linked && slices.Contains(ix.links[h], q)
	}
	if m := q.observer.maskOf.get(it.page.id); m != nil {
		return slices.ContainsFunc(m.sets, func(set candidateSet) bool { return set.query == q && set.links>>it.slot&1 != 0 })
	}
	return false
}

// setLink makes one object a candidate of q, wherever it is filed, or ends that.
func (ix *Index) setLink(q *interestQuery, h int32, linked bool) {
	if ix.linked(q, h) == linked {
		return
	}
	it := &ix.items[h]
	if linked {
		ix.links = grown(ix.links, h)
		ix.links[h], it.linked = append(ix.links[h], q), true
	} else {
		cut(&ix.links[h], slices.Index(ix.links[h], q))
	}
	if it.page != nil {
		ix.candidatesOn(it.page, q).links ^= 1 << it.slot
	}
}

// moveLinks flips the bits of an item's links, as it arrives at its place or is about to leave it.
func (ix *Index) moveLinks(h int32, arriving bool) {
	it := &ix.items[h]
	if !it.linked {
		return
	}
	if arriving { // an observer that went while the item had no place could not find its link
		ix.links[h] = slices.DeleteFunc(ix.links[h], func(q *interestQuery) bool { return q.observer.closed })
	}
	for _, q := range ix.links[h] {
		ix.candidatesOn(it.page, q).links ^= 1 << it.slot
	}
}

func (ix *Index) dropLinks(q *interestQuery) {
	for _, m := range q.observer.masks {
		i := slices.IndexFunc(m.sets, func(set candidateSet) bool { return set.query == q })
		for i >= 0 && m.sets[i].links != 0 {
			ix.setLink(q, m.page.members[bits.TrailingZeros64(m.sets[i].links)], false)
		}
	}
}

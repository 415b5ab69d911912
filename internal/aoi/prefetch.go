package aoi

import (
	"unsafe"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/prefetch"
)

// All of the package's prefetching is here. It changes no result.

// HotBytes is how much of an Observer, from its start, an ordinary tick reads.
const HotBytes = unsafe.Offsetof(Observer{}.flips)

// PrefetchGroups asks for a list of groups that has outgrown the HotBytes, once those have come.
func (o *Observer) PrefetchGroups() {
	if cap(o.groups) > len(o.fewGroups) {
		prefetch.Bytes(unsafe.SliceData(o.groups), 4*uintptr(len(o.groups)))
	}
}

// PrefetchViewer asks for the way to what AppendViewpoints reads.
func (o *Observer) PrefetchViewer() {
	prefetch.Line(&o.views)
	prefetch.Line(o.lead)
}

// PrefetchViewpoint follows PrefetchViewer, and asks for the first viewpoint.
func (o *Observer) PrefetchViewpoint() {
	if o.lead != nil {
		prefetch.Line(o.lead.id)
	}
}

// cachedItems is about how many objects are still in cache from being encoded when they are read.
const cachedItems = 1 << 15

func (ix *Index) outgrowsCache() bool { return len(ix.items) > cachedItems }

// prefetchForRead asks for what reading the objects a few turns after touched[i] needs.
func (ix *Index) prefetchForRead(touched []int32, i int) {
	if i+2*prefetch.Ahead >= len(touched) {
		return
	}
	prefetch.Line(&ix.items[touched[i+2*prefetch.Ahead]])
	it := &ix.items[touched[i+prefetch.Ahead]]
	prefetch.Line(it.id)
	if ix.tests {
		prefetch.Bytes(it.page, unsafe.Offsetof(it.page.id))
	} else {
		prefetch.Bytes(it.group, unsafe.Offsetof(it.group.pages))
	}
	if it.viewer != nil {
		prefetch.Bytes(it.viewer, unsafe.Sizeof(*it.viewer))
	}
	if it := &ix.items[touched[i+prefetch.Ahead/2]]; len(ix.spheres) > 0 && it.page != nil {
		prefetch.Line(&it.page.spheres[0].at[it.slot])
	}
}

// prefetchForScan asks for what scanning the observers a few turns after observers[i] needs.
func (ix *Index) prefetchForScan(w *worker, observers []*Observer, i int) {
	if ahead := i + prefetch.Ahead; ahead < len(observers) {
		prefetch.Bytes(observers[ahead], HotBytes)
		observers[ahead-prefetch.Ahead/2].PrefetchGroups()
	}
	if ix.tests && i+3 < len(observers) && (ix.polls || ix.outgrowsCache()) {
		prefetchMasks(observers[i+1], observers[i+2], observers[i+3])
	}
	if ix.polls && i+1 < len(observers) && len(ix.items) > cachedObjects {
		ix.prefetchCandidates(w, observers[i+1])
	}
}

const (
	// cachedObjects is about how many whole objects fit the cache that a core has to itself.
	cachedObjects = 1 << 10
	// objectBytes is what a predicate is likely to read: the Identity, and the game's first fields.
	objectBytes = unsafe.Sizeof(identity.Identity{}) + 128
	// recentScans is for how many observers a page's objects are taken to stay in cache.
	recentScans = 8
)

// prefetchCandidates asks for the objects that a predicate will be asked about for o, except
// those that the neighbours before it had too.
func (ix *Index) prefetchCandidates(w *worker, o *Observer) {
	w.scans++
	w.scannedAt = grown(w.scannedAt, ix.pageCount)
	for _, m := range o.masks {
		p := m.page
		if w.scans-w.scannedAt[p.id] > recentScans {
			for _, h := range p.members {
				prefetch.Bytes(ix.items[h].id, objectBytes)
			}
		}
		w.scannedAt[p.id] = w.scans
	}
}

// prefetchMasks follows the pointers to what a scan reads, a step for each of the next three
// observers. The pages are mostly in cache already, from the neighbours.
func prefetchMasks(first, second, third *Observer) {
	prefetch.Bytes(unsafe.SliceData(third.masks), 8*uintptr(len(third.masks)))
	for _, m := range second.masks {
		prefetch.Bytes(m, unsafe.Offsetof(m.observer))
	}
	if len(second.masks) > 0 && second.lead != nil {
		prefetch.Bytes(second.lead, unsafe.Offsetof(second.lead.handle))
	}
	if n := len(first.masks); n > 0 && len(first.masks[n-1].sets) > 0 {
		prefetch.Line(first.masks[n-1].sets[0].query)
	}
}

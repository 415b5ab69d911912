package replication

import (
	"unsafe"

	"github.com/kagami/kagami/internal/aoi"
	"github.com/kagami/kagami/internal/prefetch"
	"github.com/kagami/kagami/internal/state"
)

// HotBytes is how much of a Peer, from its start, an ordinary frame reads.
const HotBytes = unsafe.Offsetof(Peer{}.Observer) + aoi.HotBytes

// Rated reports whether some peer may get objects at slower rates in this tick.
func (r *Replicator) Rated() bool { return r.rates.active }

// PrefetchRates walks the way to what a rated frame reads, a step for each of three peers whose
// HotBytes have come. first has the next frame.
func (r *Replicator) PrefetchRates(third, second, first *Peer) {
	due := firstReviewed(r.tick)
	if pr := third.rates; pr != nil {
		prefetch.Line(pr)
		prefetch.Line(&pr.buckets[due])
		prefetch.Line(&third.id)
		third.Observer.PrefetchViewer()
	}
	if pr := second.rates; pr != nil {
		prefetch.Bytes(unsafe.SliceData(pr.fast), 4*uintptr(len(pr.fast))+32)
		prefetch.Bytes(unsafe.SliceData(pr.buckets[due].slow), 4*uintptr(len(pr.buckets[due].slow))+32)
	}
	if first.rates != nil {
		first.Observer.PrefetchViewpoint()
	}
}

// spawnBatch objects fit the processor's first cache.
const spawnBatch = 32

func (a *Assembler) prefetchSpawns(p *Peer, handles []int32) {
	table, cache := a.r.objects, a.spawnsFor(p)
	uncached := make([]*state.Entity, 0, spawnBatch)
	for _, h := range handles {
		if prefetch.Line(&table.Entries[h]); len(cache.get(h)) == 0 {
			uncached = append(uncached, table.Entities[h])
			table.Entities[h].PrefetchAll()
		}
	}
	for _, e := range uncached {
		e.PrefetchStrings()
	}
}

func (a *Assembler) prefetchEntries(handles []int32) {
	for _, h := range handles {
		prefetch.Line(&a.r.objects.Entries[h].ID)
	}
}

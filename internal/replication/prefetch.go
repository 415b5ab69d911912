package replication

import (
	"unsafe"

	"github.com/kagami/kagami/internal/aoi"
	"github.com/kagami/kagami/internal/prefetch"
)

// HotBytes is how much of a Peer, from its start, an ordinary frame reads.
const HotBytes = unsafe.Offsetof(Peer{}.Observer) + aoi.HotBytes

// spawnBatch objects fit the processor's first cache.
const spawnBatch = 32

func (a *Assembler) prefetchSpawns(p *Peer, handles []int32) {
	if len(a.spawnsFor(p).get(handles[0])) > 0 {
		return
	}
	table := a.r.objects
	for _, h := range handles {
		prefetch.Line(&table.Entries[h])
		table.Entities[h].PrefetchAll()
	}
	for _, h := range handles {
		table.Entities[h].PrefetchStrings()
	}
}

package replication

import (
	"slices"

	"github.com/kagami/kagami/internal/registry"
)

// meterSeconds is how long the meter runs after somebody has read it.
const meterSeconds = 5

// A meter counts the bytes of spawns, shared records and calls by their type.
type meter struct {
	until, ticks    uint64
	types, messages []uint64
}

// Traffic is the payload sent while the meter ran. All its counts only grow.
type Traffic struct {
	Ticks           uint64
	Types, Messages map[string]uint64 // bytes to all connections, by name
}

// Traffic returns what has been metered, and keeps the meter running for a few seconds more.
func (r *Replicator) Traffic() Traffic {
	m := &r.meter
	if m.until == 0 {
		m.types, m.messages = make([]uint64, len(r.catalog.Types)), make([]uint64, len(r.catalog.Messages))
		for i := range r.assemblers {
			r.assemblers[i].spawnBytes = slices.Clone(m.types)
		}
	}
	m.until = r.tick + meterSeconds*r.tickRate
	traffic := Traffic{Ticks: m.ticks, Types: map[string]uint64{}, Messages: map[string]uint64{}}
	for _, t := range r.catalog.Types {
		traffic.Types[t.Name] = m.types[t.Index]
		for i := range r.assemblers {
			traffic.Types[t.Name] += r.assemblers[i].spawnBytes[t.Index]
		}
	}
	for _, message := range r.catalog.Messages {
		traffic.Messages[message.Name] = m.messages[message.Index]
	}
	return traffic
}

// meterRecords costs no more than assembling the frames. It counts watchers as if they were
// sent the records.
func (r *Replicator) meterRecords() {
	if r.meter.until < r.tick {
		return
	}
	r.meter.ticks++
	add := func(h int32, copies int) {
		r.meter.types[r.objects.Entries[h].Type.Index] += uint64(r.records.size(h) * copies)
	}
	for h := range r.records.all {
		if _, stayed := r.interest.GroupOf(h); stayed {
			add(h, r.interest.Subscribers(h))
		}
	}
	for o := range r.interest.WithEvents {
		for _, h := range o.Kept() {
			add(h, 1)
		}
	}
}

func (r *Replicator) meterCall(m *registry.Message, size int) {
	if r.meter.until >= r.tick {
		r.meter.messages[m.Index] += uint64(size)
	}
}

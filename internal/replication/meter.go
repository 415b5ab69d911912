package replication

import (
	"slices"

	"github.com/kagami/kagami/internal/aoi"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/wire"
)

// meterSeconds is how long the meter runs after somebody has read it.
const meterSeconds = 5

// A meter counts the bytes of spawns, shared records and calls by their type.
type meter struct {
	until, ticks uint64
	types        []uint64 // in bits
	messages     []uint64
	readers      [3][]int // by group: the peers that took its released, full and rated block
	counted      aoi.Marks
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
			r.assemblers[i].meteredBits = slices.Clone(m.types)
		}
	}
	m.until = r.tick + meterSeconds*r.tickRate
	traffic := Traffic{Ticks: m.ticks, Types: map[string]uint64{}, Messages: map[string]uint64{}}
	for _, t := range r.catalog.Types {
		bits := m.types[t.Index]
		for i := range r.assemblers {
			bits += r.assemblers[i].meteredBits[t.Index]
		}
		traffic.Types[t.Name] = bits / 8
	}
	for _, message := range r.catalog.Messages {
		traffic.Messages[message.Name] = m.messages[message.Index]
	}
	return traffic
}

// The kinds of block.
const releasedBlock, fullBlock, ratedBlock = 0, 1, 2

// meterRecords costs no more than assembling the frames.
func (r *Replicator) meterRecords() {
	m := &r.meter
	if m.until < r.tick {
		return
	}
	m.ticks++
	for kind := range m.readers {
		m.readers[kind] = grown(m.readers[kind], r.interest.Groups())
		clear(m.readers[kind])
	}
	for _, p := range r.peers {
		kind := fullBlock
		if !p.current {
			kind = releasedBlock
		} else if p.rates != nil {
			kind = ratedBlock
		}
		for _, group := range p.Observer.SteadyGroups() {
			m.readers[kind][group]++
		}
		for _, h := range p.Observer.Kept() {
			m.types[r.objects.Entries[h].Type.Index] += r.sharedBits(kind, h)
		}
	}
	m.counted.Reset(len(r.objects.Entries))
	for _, handles := range r.changedLists() {
		for _, h := range handles {
			if group, stayed := r.interest.GroupOf(h); stayed && m.counted.Add(h) {
				for kind, readers := range m.readers {
					if readers[group] > 0 {
						m.types[r.objects.Entries[h].Type.Index] += uint64(readers[group]) * r.sharedBits(kind, h)
					}
				}
			}
		}
	}
}

// sharedBits returns what an object adds to a kind of block. An update counts with a whole alias.
func (r *Replicator) sharedBits(kind int, h int32) uint64 {
	if kind == releasedBlock {
		return 8 * uint64(r.released.records.size(h))
	}
	s := &r.shared
	bits := 8 * uint64(s.records.size(h))
	if length := s.updates[0].byHandle[h].Len(); length > 0 && (kind == fullBlock || !r.rates.objects[h].split) {
		bits += uint64(length + s.aliasBits)
	}
	return bits
}

// meterUpdates counts the updates that a peer gets one by one.
func (a *Assembler) meterUpdates(run []wire.Aliased) {
	if a.r.meter.until >= a.r.tick {
		for _, u := range run {
			a.meterBits(int32(u.Alias), u.Update.Len()+a.r.shared.aliasBits)
		}
	}
}

func (a *Assembler) meterBits(h int32, bits uint) {
	if r := a.r; r.meter.until >= r.tick {
		a.meteredBits[r.objects.Entries[h].Type.Index] += uint64(bits)
	}
}

func (r *Replicator) meterCall(m *registry.Message, size int) {
	if r.meter.until >= r.tick && m != nil {
		r.meter.messages[m.Index] += uint64(size)
	}
}

package replication

import (
	"encoding/binary"
	"slices"

	"github.com/kagami/kagami/internal/aoi"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// shared is the part of a tick that is encoded once for all who receive it, in the current profile.
type shared struct {
	records records
	updates [wire.MaxLevel + 1]updates // by level; a slow one is empty until rates are first used
	sorter  sorter
	// blocks are for a peer that gets everything at the full rate. ratedBlocks leave out the
	// updates of the objects that a rated peer follows one by one.
	blocks, ratedBlocks blocks
	aliasBits           uint
	lists               [][]int32 // what changedLists returns
}

func (s *shared) init(workers int) {
	s.records.workers = make([]recordWorker, workers)
	for level := range s.updates {
		s.updates[level].workers = make([]updateWorker, workers)
	}
}

// growShared makes room for the objects that the table has.
func (r *Replicator) growShared() {
	s, count := &r.shared, len(r.objects.Entries)
	s.records.byHandle, s.updates[0].byHandle = grown(s.records.byHandle, count), grown(s.updates[0].byHandle, count)
	s.aliasBits = wire.AliasBits(count)
}

// changedLists returns the objects that have something for those who hold them, some more than once.
func (r *Replicator) changedLists() [][]int32 {
	s := &r.shared
	if s.lists = s.updates[0].appendLists(s.records.appendLists(s.lists[:0])); r.released.active {
		s.lists = r.released.records.appendLists(s.lists)
	}
	return s.lists
}

// joinBlocks makes each kind of block that some peer may take.
func (r *Replicator) joinBlocks() {
	s, ix := &r.shared, r.interest.Index
	if r.released.active {
		r.released.blocks.join(ix, &r.released.records, nil, nil, 0)
	}
	updated := s.sorter.stayed(&s.updates[0], ix)
	if !r.rates.everybody {
		s.blocks.join(ix, &s.records, s.updates[0].byHandle, updated, s.aliasBits)
	}
	if r.rates.active {
		updated = slices.DeleteFunc(updated, func(m member) bool { return r.rates.objects[m.handle].split })
		s.ratedBlocks.join(ix, &s.records, s.updates[0].byHandle, updated, s.aliasBits)
		r.prepareReviews()
	}
}

// resetShared ends the tick for all that is encoded once.
func (r *Replicator) resetShared() {
	s := &r.shared
	s.records.reset()
	for level := range s.updates {
		s.updates[level].reset()
	}
	s.blocks.reset()
	s.ratedBlocks.reset()
	r.released.records.reset()
	r.released.blocks.reset()
	for i := range r.assemblers {
		r.assemblers[i].spawns.reset()
		r.assemblers[i].releasedSpawns.reset()
	}
	r.endRates()
}

// A sharedAssembler is the part of an Assembler that puts in what is encoded once.
type sharedAssembler struct {
	headBytes              int // of the frame at hand
	run                    []wire.Aliased
	spawns, releasedSpawns spawnCache
	tally                  *tally // nil until the meter first runs

	anyCongested, anyRated bool
	levelsUsed             []uint8 // by the objects under review, as objectRate.levels
	spawned                []int32
	removed                aoi.Marks
	pairs                  []pair
	viewpoints             []state.Vec3
	distances              []float64
}

// appendChanges appends, after a frame's head, the changes of what p held before and still holds.
func (a *Assembler) appendChanges(b []byte, p *Peer) []byte {
	r, o := a.r, &p.Observer
	a.headBytes, a.spawned = len(b), a.spawned[:0]
	switch {
	case !p.current && p.reset:
		return b
	case !p.current:
		return r.released.records.appendEach(r.released.blocks.appendEach(b, o.SteadyGroups()), o.Kept())
	}
	s := &r.shared
	if b = append(b, byte(s.aliasBits)); (p.rated || r.rates.everybody) && a.followRates(p) {
		b = a.appendRated(b, p)
	} else if !p.reset {
		if b = s.blocks.appendEach(b, o.SteadyGroups()); len(o.Kept()) > 0 {
			a.run = a.run[:0]
			a.gather(o.Kept())
			b = wire.AppendRun(s.records.appendEach(b, o.Kept()), a.run, s.aliasBits)
		}
	}
	if len(b) == a.headBytes+1 {
		return b[:a.headBytes]
	}
	return b
}

// gather adds to the run at hand the full-rate updates of some objects. It does not branch on
// whether they have one.
func (a *Assembler) gather(handles []int32) {
	n, updates := len(a.run), a.r.shared.updates[0].byHandle
	run := slices.Grow(a.run, len(handles))[:n+len(handles)]
	for _, h := range handles {
		run[n] = wire.Aliased{Alias: uint32(h), Update: updates[h]}
		n += int(min(updates[h].Len(), 1))
	}
	a.run = run[:n]
}

// appendFinal appends the last changes of a despawned object.
func (a *Assembler) appendFinal(b []byte, p *Peer, private *privateState) []byte {
	if p.current && len(b) == a.headBytes && len(private.finalDelta) > 0 {
		b = append(b, byte(a.r.shared.aliasBits))
	}
	return append(b, private.final(p)...)
}

// final returns the last changes of a despawned object, in p's profile.
func (private *privateState) final(p *Peer) []byte {
	if p.current {
		return private.finalDelta
	}
	return private.finalReleased
}

// appendSpawn appends an object's spawn in p's profile. The client has it at the full rate.
func (a *Assembler) appendSpawn(b []byte, p *Peer, h int32) []byte {
	r, cache, start := a.r, a.spawnsFor(p), len(b)
	if p.rated || r.families.used() {
		a.spawned = append(a.spawned, h)
	}
	if record := cache.get(h); len(record) > 0 {
		return append(b, record...)
	}
	if e, born := r.objects.Entities[h], r.objects.Entries[h].IsNew(); p.current {
		b = a.encoder.AppendSpawn(b, e, r.tick, born)
	} else {
		b = a.encoder.AppendReleasedSpawn(b, e, &r.released.baselines[h], r.tick, born)
	}
	cache.put(h, b[start:])
	return b
}

func (a *Assembler) spawnsFor(p *Peer) *spawnCache {
	if p.current {
		return &a.spawns
	}
	return &a.releasedSpawns
}

// addPrivateRecord gives a private record, which may be empty, its address in p's profile.
func (a *Assembler) addPrivateRecord(p *Peer, h int32, record []byte) {
	if len(record) == 0 {
		return
	}
	section := a.sections.Private()
	start := len(*section)
	if p.current {
		*section = append(binary.AppendUvarint(*section, uint64(h)), record...)
	} else {
		*section = state.AppendReleasedPrivate(*section, a.r.objects.Entries[h].ID, record)
	}
	if a.r.meter.running {
		a.meterPrivate(h, record, len(*section)-start)
	}
}

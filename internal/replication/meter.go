package replication

import (
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// meterSeconds is how long the meter runs after somebody has read it.
const meterSeconds = 5

// A meter counts what the frames' bytes go to. Its only cost while it is not running is the test of that.
type meter struct {
	running      bool
	until, ticks uint64
	messages     []uint64
	recordBytes  []int // by group, of the kind of block at hand
}

// Traffic is the payload sent to all connections while the meter ran, in bytes. Its counts only grow.
// It leaves out the heads of frames and sections, what a client is told of its own connection and
// authority, and what a resume sends again.
type Traffic struct {
	Ticks      uint64
	Types      map[string]TypeTraffic // of every type
	Messages   map[string]uint64      // of those that were sent
	Prediction uint64
}

// TypeTraffic is the bytes of one type's objects. They have fractions, since updates share bytes.
type TypeTraffic struct {
	Spawns     float64 // with the first values of public fields
	Despawns   float64
	Transforms float64 // with teams, scenes, parents and changes of rate
	Headers    float64 // the addresses and masks of records
	Fields     map[string]float64
}

// Sum returns all the bytes that are counted.
func (t Traffic) Sum() float64 {
	sum := float64(t.Prediction)
	for _, of := range t.Types {
		sum += of.Spawns + of.Despawns + of.Transforms + of.Headers
		for _, bytes := range of.Fields {
			sum += bytes
		}
	}
	for _, bytes := range t.Messages {
		sum += float64(bytes)
	}
	return sum
}

// Traffic returns what has been metered, and keeps the meter running for a few seconds more.
func (r *Replicator) Traffic() Traffic {
	m := &r.meter
	if m.until == 0 {
		m.messages = make([]uint64, len(r.catalog.Messages))
		for i := range r.assemblers {
			r.assemblers[i].tally = newTally(r.catalog.Types)
		}
	}
	m.running, m.until = true, r.tick+meterSeconds*r.tickRate
	traffic := Traffic{Ticks: m.ticks, Types: map[string]TypeTraffic{}, Messages: map[string]uint64{}}
	for _, t := range r.catalog.Types {
		sum := TypeTraffic{Fields: map[string]float64{}}
		for i := range r.assemblers {
			r.assemblers[i].tally.types[t.Index].addTo(&sum)
		}
		traffic.Types[t.Name] = sum
	}
	for _, message := range r.catalog.Messages {
		if bytes := m.messages[message.Index]; bytes > 0 {
			traffic.Messages[message.Name] = bytes
		}
	}
	for i := range r.assemblers {
		traffic.Prediction += r.assemblers[i].tally.prediction
	}
	return traffic
}

// The kinds of block.
const releasedBlock, fullBlock, ratedBlock = 0, 1, 2

// A tally is one worker's counts.
type tally struct {
	types      []typeTally
	prediction uint64
	readers    [3][]int // by kind of block and by group: the peers that took it in this tick
}

// A typeTally is a wire.RecordMeter for the records of one type.
type typeTally struct {
	typ                                   *state.Type
	copies                                float64 // of the record at hand
	spawns, despawns, transforms, headers float64
	fields                                []float64
}

func newTally(types []*state.Type) *tally {
	t := &tally{types: make([]typeTally, len(types))}
	for _, typ := range types {
		t.types[typ.Index] = typeTally{typ: typ, fields: make([]float64, len(typ.Fields))}
	}
	return t
}

func (t *typeTally) Header(bytes int)        { t.headers += t.copies * float64(bytes) }
func (t *typeTally) Transform(bytes int)     { t.transforms += t.copies * float64(bytes) }
func (t *typeTally) Field(i int) wire.Kind   { return t.typ.Fields[i].Kind }
func (t *typeTally) FieldValue(i, bytes int) { t.fields[i] += t.copies * float64(bytes) }

func (t *typeTally) addTo(sum *TypeTraffic) {
	sum.Spawns, sum.Despawns = sum.Spawns+t.spawns, sum.Despawns+t.despawns
	sum.Transforms, sum.Headers = sum.Transforms+t.transforms, sum.Headers+t.headers
	for i, bytes := range t.fields {
		if bytes > 0 {
			sum.Fields[t.typ.Fields[i].Name] += bytes
		}
	}
}

// tallyOf returns the counts of an object's type, for something that is sent so many times.
func (a *Assembler) tallyOf(h int32, copies int) *typeTally {
	t := &a.tally.types[a.r.objects.Entries[h].Type.Index]
	t.copies = float64(copies)
	return t
}

// meterChanges follows appendChanges. It counts what p gets one by one, and leaves its blocks to meterBlocks.
func (a *Assembler) meterChanges(p *Peer) {
	if p.reset {
		return
	}
	r, kind := a.r, fullBlock
	if !p.current {
		kind = releasedBlock
	} else if p.rates != nil {
		kind = ratedBlock
	}
	readers := grown(a.tally.readers[kind], r.interest.Groups())
	for _, group := range p.Observer.SteadyGroups() {
		readers[group]++
	}
	a.tally.readers[kind] = readers
	records := r.recordsOf(kind)
	for _, h := range p.Observer.Kept() {
		if record := records.bytes(h); len(record) > 0 {
			wire.MeasureChanges(record, p.current, a.tallyOf(h, 1))
		}
		if bits := r.updateBits(kind, h); bits > 0 {
			a.meterUpdate(h, bits)
		}
	}
}

func (r *Replicator) recordsOf(kind int) *records {
	if kind == releasedBlock {
		return &r.released.records
	}
	return &r.shared.records
}

// updateBits returns the length of the update that goes with a kind of block, without its address.
func (r *Replicator) updateBits(kind int, h int32) uint {
	if kind == releasedBlock || kind == ratedBlock && r.rates.objects[h].split {
		return 0
	}
	return r.shared.updates[0].byHandle[h].Len()
}

// endMeter ends the meter's tick.
func (r *Replicator) endMeter() {
	m := &r.meter
	for kind, bl := range [...]*blocks{releasedBlock: &r.released.blocks, fullBlock: &r.shared.blocks, ratedBlock: &r.shared.ratedBlocks} {
		readers := grown(r.assemblers[0].tally.readers[kind], r.interest.Groups())
		for i := 1; i < len(r.assemblers); i++ {
			more := r.assemblers[i].tally.readers[kind]
			for group, count := range more[:min(len(more), len(readers))] {
				readers[group] += count
			}
			clear(more)
		}
		if len(bl.filled) > 0 {
			r.meterBlocks(kind, bl, readers)
		}
		clear(readers)
		r.assemblers[0].tally.readers[kind] = readers
	}
	m.ticks, m.running = m.ticks+1, r.tick < m.until
}

// meterBlocks counts each block once for all its readers. The updates of a run share its addresses equally.
func (r *Replicator) meterBlocks(kind int, bl *blocks, readers []int) {
	a, m, records := &r.assemblers[0], &r.meter, r.recordsOf(kind)
	m.recordBytes = grown(m.recordBytes, len(readers))
	clear(m.recordBytes)
	for h := range records.all {
		if group, stayed := r.interest.GroupOf(h); stayed && readers[group] > 0 {
			m.recordBytes[group] += records.size(h)
			wire.MeasureChanges(records.bytes(h), kind != releasedBlock, a.tallyOf(h, readers[group]))
		}
	}
	for _, handles := range r.shared.updates[0].appendLists(nil) {
		for _, h := range handles {
			bits := r.updateBits(kind, h)
			if group, stayed := r.interest.GroupOf(h); stayed && bits > 0 && readers[group] > 0 {
				block, run := bl.spans[group], &bl.runs[group]
				addresses := 8*(int(block.end-block.start)-m.recordBytes[group]) - int(run.bits)
				a.tallyOf(h, 1).transforms += float64(readers[group]) * (float64(bits) + float64(addresses)/float64(run.count)) / 8
			}
		}
	}
}

// meterUpdates counts the updates of a run that is one peer's own.
func (a *Assembler) meterUpdates(run []wire.Aliased) {
	if a.r.meter.running {
		for _, u := range run {
			a.meterUpdate(int32(u.Alias), u.Update.Len())
		}
	}
}

func (a *Assembler) meterUpdate(h int32, bits uint) {
	a.tallyOf(h, 1).transforms += float64(1+a.r.shared.aliasBits+bits) / 8
}

func (a *Assembler) meterTransform(h int32, bytes int) {
	if a.r.meter.running {
		a.tallyOf(h, 1).Transform(bytes)
	}
}

// meterPrivate counts a private record, which took so many bytes with its address.
func (a *Assembler) meterPrivate(h int32, record []byte, bytes int) {
	t := a.tallyOf(h, 1)
	t.Header(bytes - len(record))
	wire.MeasurePrivate(record, t)
}

// meterDespawn counts a despawn, which took so many bytes.
func (a *Assembler) meterDespawn(p *Peer, h int32, bytes int) {
	t := a.tallyOf(h, 1)
	t.despawns += float64(bytes)
	if private := a.r.private[h]; a.r.objects.Entries[h].Gone && private != nil && a.r.getsFinalDelta(p, h) {
		wire.MeasureChanges(private.final(p), p.current, t)
	}
}

// meterCall leaves out an absent peer, which may never get the call.
func (r *Replicator) meterCall(to *Peer, m *registry.Message, size int) {
	if r.meter.running && m != nil && to.absence == nil {
		r.meter.messages[m.Index] += uint64(size)
	}
}

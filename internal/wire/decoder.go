package wire

import (
	"fmt"
	"math"
	"time"
)

// maxTick keeps a tick exact in a float64, and is 285,000 years at the highest rate.
const maxTick = 1 << 53

// A Decoder reads one server's frames, in order. A record's length depends on its object's
// type, so the Decoder keeps its own table of what the client holds. It needs nothing from
// whoever applies the frames, and may run ahead of them. After an error it is of no further use.
type Decoder struct {
	types      []TypeSpec
	messages   int
	maxObjects int
	current    bool // the profile

	tick    uint64            // the server's number for the latest frame
	shift   uint64            // what a Frame's tick is above that, modulo 2⁶⁴
	held    map[uint64]object // by netId
	left    map[uint64]object // those that the frame being read has dropped
	byAlias map[uint32]object // of both, in the current profile
}

type object struct {
	id    uint64
	alias uint32
	spec  *TypeSpec
}

// NewDecoder returns a Decoder of what follows welcome, for a client that holds at most maxObjects.
func NewDecoder(welcome *Welcome, maxObjects int) *Decoder {
	return &Decoder{
		types: welcome.Types, messages: len(welcome.Messages), maxObjects: maxObjects, current: welcome.Current,
		tick: welcome.Tick, held: map[uint64]object{}, left: map[uint64]object{}, byAlias: map[uint32]object{},
	}
}

// Current reports whether the server speaks the current profile.
func (d *Decoder) Current() bool { return d.current }

// Decode reads the next frame into f. Unless it fails, every object, type, field, slot and
// message that f names exists, except for the target of a call.
func (d *Decoder) Decode(payload []byte, f *Frame) error {
	f.reset()
	r := NewReader(payload)
	switch kind := r.Byte(); kind {
	case OutFrame:
		f.Tick = d.tick + 1
	case OutFrameAt, OutCatchUp:
		f.Tick, f.CatchUp = r.Uvarint(), kind == OutCatchUp
	default:
		return fmt.Errorf("a payload has the unknown kind %d", kind)
	}
	if f.Tick <= d.tick || f.Tick >= maxTick || f.Tick+d.shift >= maxTick {
		r.Failf("it follows tick %d", d.tick)
	}
	if d.tick, f.Tick = f.Tick, f.Tick+d.shift; d.current {
		d.readChanges(&r, f)
	} else {
		d.readReleasedChanges(&r, f)
	}
	d.readSections(&r, f)
	if r.Err() != nil {
		return fmt.Errorf("the frame of tick %d: %w", f.Tick, r.Err())
	}
	return nil
}

// DecodeCalls reads an OutCalls payload into the memory of calls. The bodies alias the payload.
func (d *Decoder) DecodeCalls(payload []byte, calls []Call) ([]Call, error) {
	r := NewReader(payload)
	r.Byte()
	if calls = d.appendCalls(&r, reuse(calls)); r.Err() != nil {
		return nil, fmt.Errorf("unreliable calls: %w", r.Err())
	}
	return calls, nil
}

func (d *Decoder) readSections(r *Reader, f *Frame) {
	for last := byte(0); r.More(); {
		tag, section := r.Byte(), NewReader(r.Bytes())
		if tag <= last {
			r.Failf("section %d follows section %d", tag, last)
		}
		if last = tag; r.Err() == nil {
			f.sections |= 1 << tag
			d.readSection(&section, f, tag)
			r.Fail(section.Err())
		}
	}
	d.forgetLeft()
}

// forgetLeft frees the aliases of the dropped objects, except those that a spawn has taken since.
func (d *Decoder) forgetLeft() {
	if len(d.left) == 0 {
		return
	}
	for id, o := range d.left {
		if d.byAlias[o.alias] == o && d.held[id] != o {
			delete(d.byAlias, o.alias)
		}
	}
	if len(d.left) > 64 { // clearing a map costs as much as it ever held
		d.left = map[uint64]object{}
	}
	clear(d.left)
}

// readSection skips a section that it does not know, and what later versions add to the
// end of one that holds a single item.
func (d *Decoder) readSection(r *Reader, f *Frame, tag byte) {
	switch tag {
	case SectionNotReady:
		f.NotReady = r.notReady()
		d.left, d.held = d.held, map[uint64]object{}
	case SectionDespawns:
		for r.More() {
			f.Despawns = append(f.Despawns, d.readDespawn(r))
		}
	case SectionSpawns:
		for r.More() {
			f.Spawns = append(f.Spawns, d.readSpawn(r, f))
		}
	case SectionAccess:
		for r.More() {
			change := AccessChange{ID: r.Uvarint(), Access: Access(r.Byte())}
			d.typeOf(r, change.ID)
			f.Access = append(f.Access, change)
		}
	case SectionPrivate:
		for r.More() {
			id, t := d.readAddress(r)
			f.Private = d.appendChange(r, f, f.Private, id, t)
		}
	case SectionCorrections:
		for r.More() {
			id := r.Uvarint()
			slots := FirstFieldSlot + len(d.typeOf(r, id).Fields)
			f.Corrections = append(f.Corrections, Correction{id, r.Below(slots, "a corrected slot"), r.Uvarint()})
		}
	case SectionPlayer:
		if f.Player = r.Uvarint(); f.Player != 0 && d.held[f.Player].spec == nil {
			r.Failf("the player, object %d, was never spawned", f.Player)
		}
	case SectionCalls:
		f.Calls = d.appendCalls(r, f.Calls)
	case SectionRTT:
		f.RTT = time.Duration(min(r.Uvarint(), math.MaxUint32)) * time.Microsecond
	case SectionPrediction:
		f.Prediction.Ack = r.inputAck()
		f.Prediction.States = r.exactStates(f.Prediction.States)
	case SectionReceived:
		f.Received = r.Uvarint()
	case SectionTransfer:
		f.Transfer = r.transfer()
	case SectionPending:
		f.Pending = r.Below(math.MaxInt32, "the count of pending spawns")
	}
}

// typeOf returns the type of an object that the client holds, or held until this frame.
// For any other it fails, and returns a type with no fields.
func (d *Decoder) typeOf(r *Reader, id uint64) *TypeSpec {
	if t := d.held[id].spec; t != nil {
		return t
	}
	if t := d.left[id].spec; t != nil {
		return t
	}
	r.Failf("object %d was never spawned", id)
	return new(TypeSpec)
}

// readAddress reads what names the object of a private record, and fails as typeOf does.
func (d *Decoder) readAddress(r *Reader) (id uint64, t *TypeSpec) {
	if !d.current {
		id = r.Uvarint()
		return id, d.typeOf(r, id)
	}
	alias := r.alias()
	if o, held := d.byAlias[alias]; held {
		return o.id, o.spec
	}
	r.Failf("no object has the alias %d", alias)
	return 0, new(TypeSpec)
}

func (d *Decoder) appendChange(r *Reader, f *Frame, records []Record, id uint64, t *TypeSpec) []Record {
	records = append(records, Record{ID: id})
	d.readRecord(r, f, &records[len(records)-1], t, false)
	return records
}

func (r *Reader) notReady() (n NotReady) {
	n.SceneCounter = r.Uvarint()
	if n.ChangesScene = r.More(); n.ChangesScene {
		n.Scene = r.Text()
	}
	if n.Counter = n.SceneCounter; r.More() {
		n.Counter = r.Uvarint()
	}
	return n
}

func (d *Decoder) readDespawn(r *Reader) Despawn {
	head := r.Uvarint()
	id := head >> DepartureBits
	if d.left[id] = d.held[id]; d.left[id].spec == nil {
		r.Failf("object %d is despawned but was never spawned", id)
	}
	delete(d.held, id)
	return Despawn{id, uint8(head & (1<<DepartureBits - 1))}
}

func (d *Decoder) readSpawn(r *Reader, f *Frame) (s Spawn) {
	var alias uint32
	if d.current {
		alias = r.alias()
		s.ID = uint64(alias) + uint64(r.Varint())
	} else {
		s.ID = r.Uvarint()
	}
	head := r.Below(2*len(d.types), "a spawn's type")
	switch {
	case r.Err() != nil:
	case s.ID == 0 || d.held[s.ID].spec != nil && (!f.CatchUp || d.held[s.ID].spec != &d.types[head>>1]):
		r.Failf("object %d is spawned twice", s.ID)
	case len(d.held) >= d.maxObjects && d.held[s.ID].spec == nil:
		r.Fail(fmt.Errorf("%w: over %d objects", ErrTooLarge, d.maxObjects))
	default:
		s.Type, s.Born = head>>1, head&1 != 0
		if before, refreshed := d.held[s.ID]; refreshed && d.byAlias[before.alias] == before {
			delete(d.byAlias, before.alias) // or it would outlive the object
		}
		o := object{s.ID, alias, &d.types[s.Type]}
		if d.held[s.ID] = o; d.current {
			d.byAlias[alias] = o
		}
		d.readRecord(r, f, &s.Record, o.spec, true)
	}
	return s
}

func (d *Decoder) appendCalls(r *Reader, calls []Call) []Call {
	for r.More() {
		c := r.Call()
		if c.Form == FormFailure {
			_, _, err := c.Failure()
			r.Fail(err)
		} else if c.Message >= uint64(d.messages) {
			r.Failf("there is no message %d", c.Message)
		}
		calls = append(calls, c)
	}
	return calls
}

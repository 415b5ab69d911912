package wire

import "time"

// A Frame is one tick's changes for one client, as a [Decoder] read them. Its parts are in the
// order in which a client applies them. Field values and call bodies alias the payload.
// Decoding into a Frame again reuses its memory.
type Frame struct {
	Tick uint64
	// CatchUp says that the frame follows an absence. Its private records are whole, not changes.
	CatchUp     bool
	Updates     []Update
	Leads       []ObjectLead // of updates and records alike
	Changes     []Record
	NotReady    NotReady // if Has(SectionNotReady)
	Despawns    []Despawn
	Spawns      []Spawn
	Access      []AccessChange
	Private     []Record
	Corrections []Correction
	Player      uint64 // if Has(SectionPlayer); 0 for none
	Calls       []Call
	RTT         time.Duration // if Has(SectionRTT)
	Received    uint64        // if Has(SectionReceived)
	Pending     int           // if Has(SectionPending)
	Prediction  Prediction    // if Has(SectionPrediction)
	Transfer    *Transfer     // nil without that section

	sections uint32  // bit i for the section with tag i
	values   []Value // of all the records
}

// Has reports whether the frame has a section.
func (f *Frame) Has(tag byte) bool { return f.sections&(1<<tag) != 0 }

// A Record is a change to one object.
type Record struct {
	ID uint64
	Head
	Values []Value
}

// A Head is the part of a record that comes before its fields. What the record lacks is zero.
type Head struct {
	// Whole says that the transform replaces the baseline. Otherwise it counts from there.
	Whole        bool
	Moves, Turns bool
	Extras       byte // ExtraTeleport to ExtraScene
	Level        uint8
	Team         int32
	Offset       [3]int64 // of the position, in quanta
	Velocity     [3]int32
	Age          [3]uint32 // the ticks since each axis was corrected
	Turn         Turn      // a quaternion, or a change of yaw
	Scene        string
	Relation     *Relation
}

// A Value is the change of one field, still encoded: applying it takes the field's old value and its Go type.
type Value struct {
	Field   int // the server's index
	Encoded []byte
}

// NotReady takes a client out of the world.
type NotReady struct {
	ChangesScene bool
	Scene        string
	// SceneCounter is what the ready that answers the change of scene quotes. Any other quotes Counter.
	SceneCounter, Counter uint64
}

// A Despawn takes an object from a client.
type Despawn struct {
	ID  uint64
	Why uint8 // LeftView, Unspawned or Destroyed
}

// A Spawn gives a client an object: its record applies to one that is all zeros.
type Spawn struct {
	Record
	Type int  // the server's index
	Born bool // it was spawned in this tick, and did not just come into view
}

// An AccessChange says which of an object's private fields a client gets from here on.
type AccessChange struct {
	ID     uint64
	Access Access
}

// A Correction sets a slot that the client writes back to the server's value.
type Correction struct {
	ID       uint64
	Slot     int    // by the server's field indexes
	Sequence uint64 // what the slot's next writes quote
}

func (f *Frame) reset() {
	*f = Frame{
		Updates: reuse(f.Updates), Leads: reuse(f.Leads), Prediction: Prediction{States: reuse(f.Prediction.States)},
		Changes: reuse(f.Changes), Despawns: reuse(f.Despawns), Spawns: reuse(f.Spawns), Access: reuse(f.Access),
		Private: reuse(f.Private), Corrections: reuse(f.Corrections), Calls: reuse(f.Calls), values: reuse(f.values),
	}
}

// keptItems is the room that a list may keep however little of it is used.
const keptItems = 4096

// reuse empties a list, and gives up the room that only an unusually large frame needed.
func reuse[T any](list []T) []T {
	if cap(list) > max(keptItems, 16*len(list)) {
		return nil
	}
	clear(list)
	return list[:0]
}

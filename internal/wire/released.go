package wire

// This file holds what only the released profile has: changes that name a netId, and records
// whose transform is in whole bytes.

// The bits of a released record's mask. Field i has bit ReleasedFirstFieldBit+i.
const (
	ReleasedX = 1 << iota
	ReleasedY
	ReleasedZ
	ReleasedVelocity
	ReleasedYaw
	ReleasedExtras

	ReleasedFirstFieldBit = 6
)

// ReleasedQuaternion is the bit of a released record's extras that is ExtraLevel in a current one.
const ReleasedQuaternion = 2

// AppendReleased is Append for a released record.
func (m Mask) AppendReleased(b []byte, head byte) []byte {
	carry := uint(head)
	for _, part := range m {
		carry |= uint(part&^maskMore) << (ReleasedFirstFieldBit - FirstFieldBit)
		b, carry = append(b, byte(carry)|maskMore), carry>>maskBits
	}
	if carry != 0 {
		return append(b, byte(carry))
	}
	b[len(b)-1] &^= maskMore
	return b
}

func (d *Decoder) readReleasedChanges(r *Reader, f *Frame) {
	for r.More() {
		id := r.Uvarint()
		if id == 0 {
			return
		}
		f.Changes = d.appendChange(r, f, f.Changes, id, d.typeOf(r, id))
	}
}

func (h *Head) readReleased(r *Reader, mask byte, spawn bool) {
	h.Moves = mask&(ReleasedX|ReleasedY|ReleasedZ|ReleasedVelocity) != 0
	for axis := range h.Offset {
		if mask&(ReleasedX<<axis) != 0 {
			h.Offset[axis] = r.Varint()
		}
	}
	if mask&ReleasedVelocity != 0 {
		for axis := range h.Velocity {
			h.Velocity[axis] = int32(r.Varint())
		}
		if spawn {
			age := uint32(r.Uvarint())
			h.Age = [3]uint32{age, age, age}
		}
	}
	if h.Turns = mask&ReleasedYaw != 0; h.Turns {
		h.Turn.Bits = uint32(r.Varint() & (YawSteps - 1))
	}
	if mask&ReleasedExtras == 0 {
		return
	}
	if h.Extras = r.extras(); h.Extras&ReleasedQuaternion != 0 {
		h.Extras, h.Turns, h.Turn = h.Extras&^ReleasedQuaternion, true, Turn{Bits: r.Uint32(), Quaternion: true}
	}
	h.Moves = h.Moves || h.Extras&ExtraTeleport != 0
	h.readLabels(r)
}

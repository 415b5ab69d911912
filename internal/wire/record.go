package wire

import "encoding/binary"

// The first byte of a whole transform has two bits for each axis, and then two for the rotation.
// Each pair is 0 for a part that is zero and left out.
const (
	axisPosition, axisVelocity  = 1, 2
	rotationYaw, rotationPacked = 1, 2

	rotationShift = 6
)

// AppendTransform appends a whole baseline, as it stands at tick.
func AppendTransform(b []byte, m *Motion, t Turn, tick uint32) []byte {
	var parts byte
	at := len(b)
	b = append(b, 0)
	for axis, q := range &m.Q {
		if v := m.V[axis]; v != 0 {
			parts |= axisVelocity << (2 * axis)
			b = binary.AppendUvarint(AppendVarint(AppendVarint(b, q), int64(v)), uint64(tick-m.Since[axis]))
		} else if q != 0 {
			parts |= axisPosition << (2 * axis)
			b = AppendVarint(b, q)
		}
	}
	if t.Quaternion {
		parts, b = parts|rotationPacked<<rotationShift, binary.LittleEndian.AppendUint32(b, t.Bits)
	} else if t.Bits != 0 {
		parts, b = parts|rotationYaw<<rotationShift, binary.AppendUvarint(b, uint64(t.Bits))
	}
	b[at] = parts
	return b
}

func (h *Head) readTransform(r *Reader) {
	parts := r.Byte()
	if parts&(parts>>1)&0b01010101 != 0 {
		r.Failf("a transform has the unknown parts %#x", parts)
	}
	for axis := range h.Offset {
		part := parts >> (2 * axis) & 3
		if part != 0 {
			h.Offset[axis] = r.Varint()
		}
		if part == axisVelocity {
			h.Velocity[axis], h.Age[axis] = int32(r.Varint()), uint32(r.Uvarint())
		}
	}
	switch parts >> rotationShift {
	case rotationYaw:
		h.Turn.Bits = uint32(r.Below(YawSteps, "a yaw"))
	case rotationPacked:
		h.Turn = Turn{Bits: r.Uint32(), Quaternion: true}
	}
}

// WholeMotion returns the baseline that a Whole head states, in the frame of tick.
func (h *Head) WholeMotion(tick uint32) Motion {
	return Motion{Q: h.Offset, V: h.Velocity, Since: [3]uint32{tick - h.Age[0], tick - h.Age[1], tick - h.Age[2]}}
}

// BeginChange starts a record among a frame's changes. Its mask follows, and at last EndChange.
func BeginChange(b []byte, alias int32) []byte {
	return binary.AppendUvarint(append(b, 0), uint64(alias))
}

// EndChange puts its length before the change that was begun at b[start].
func EndChange(b []byte, start int) []byte {
	head := uint64(len(b)-start-1) << 1
	if head < 0x80 {
		b[start] = byte(head)
		return b
	}
	var buf [binary.MaxVarintLen64]byte
	prefix := binary.AppendUvarint(buf[:0], head)
	b = append(b, prefix[1:]...)
	copy(b[start+len(prefix):], b[start+1:])
	copy(b[start:], prefix)
	return b
}

// AppendLevel appends a change that puts an object at another rate. Unless m is nil, the change
// also gives it that rate's baseline.
func AppendLevel(b []byte, alias int32, level uint8, m *Motion, t Turn, tick uint32) []byte {
	start := len(b)
	if b = BeginChange(b, alias); m == nil {
		b = append(b, MaskExtras)
	} else {
		b = AppendTransform(append(b, MaskTransform|MaskExtras), m, t, tick)
	}
	return EndChange(append(b, ExtraLevel, level), start)
}

// AppendTeleport appends a private record which says only that an object has teleported.
func AppendTeleport(b []byte, alias int32) []byte {
	return append(binary.AppendUvarint(b, uint64(alias)), MaskExtras, ExtraTeleport)
}

// AppendSpawnHead appends what comes before a spawn's record.
func AppendSpawnHead(b []byte, id uint64, alias int32, typ int, born bool) []byte {
	b = AppendVarint(binary.AppendUvarint(b, uint64(alias)), int64(id)-int64(alias))
	return AppendSpawnType(b, typ, born)
}

// AppendSpawnType appends the last part of a spawn's head, which both profiles have.
func AppendSpawnType(b []byte, typ int, born bool) []byte {
	head := uint64(typ) << 1
	if born {
		head |= 1
	}
	return binary.AppendUvarint(b, head)
}

// readChanges reads runs and records, up to the sections. It skips those of unknown aliases.
func (d *Decoder) readChanges(r *Reader, f *Frame) {
	if !r.More() {
		return
	}
	aliasBits := uint(r.Byte())
	if aliasBits > MaxAliasBits {
		r.Failf("its aliases have %d bits, and may have %d", aliasBits, MaxAliasBits)
	}
	for aliasBits != 0 && r.More() {
		if r.rest[0]&1 != 0 {
			d.readRun(r, f, aliasBits)
			continue
		}
		size := r.Uvarint() >> 1
		if size == 0 {
			return
		}
		change := NewReader(r.Take(size))
		if o, held := d.byAlias[change.alias()]; held {
			f.Changes = d.appendChange(&change, f, f.Changes, o.id, o.spec)
		} else {
			change.Rest()
		}
		r.Fail(change.End())
	}
}

func (r *Reader) alias() uint32 {
	alias := r.Uvarint()
	if alias>>MaxAliasBits != 0 {
		r.Failf("the alias %d is wider than %d bits", alias, MaxAliasBits)
	}
	return uint32(alias)
}

// readRecord reads a mask, and the parts that it lists.
func (d *Decoder) readRecord(r *Reader, f *Frame, record *Record, t *TypeSpec, spawn bool) {
	mask, firstField := r.Mask(), FirstFieldBit
	if d.current {
		if record.read(r, mask[0], spawn); record.Extras&ExtraLead != 0 {
			f.Leads = append(f.Leads, ObjectLead{record.ID, r.lead()})
		}
		if record.Extras&ExtraRelation != 0 {
			d.readRelation(r, record)
		} else if spawn && f.CatchUp {
			record.Relation = afresh
		}
	} else {
		record.readReleased(r, mask[0], spawn)
		firstField = ReleasedFirstFieldBit
	}
	first := len(f.values)
	for i := range mask.fields(firstField) {
		if i >= len(t.Fields) {
			r.Failf("a %q has no field %d", t.Name, i)
			return
		}
		start := r.rest
		r.Skip(t.Fields[i].Kind)
		f.values = append(f.values, Value{i, start[:len(start)-len(r.rest)]})
	}
	if len(f.values) > first {
		record.Values = f.values[first:]
	}
}

func (h *Head) read(r *Reader, mask byte, spawn bool) {
	if mask&MaskTransform != 0 {
		h.readTransform(r)
	}
	h.Whole = mask&MaskTransform != 0 || spawn
	h.Moves, h.Turns = h.Whole, h.Whole
	if mask&MaskExtras != 0 {
		if h.Extras = r.extras(); h.Extras&ExtraLevel != 0 {
			h.Level = uint8(r.Below(MaxLevel+1, "a rate level"))
		}
		h.readLabels(r)
	}
	if spawn { // what it leaves out is zero, also for an object that the client has already
		h.Extras |= ExtraLevel | ExtraTeam | ExtraScene
	}
}

func (r *Reader) extras() byte {
	extras := r.Byte()
	if extras&^ExtrasKnown != 0 {
		r.Failf("a record has the unknown extras %#x", extras)
	}
	return extras
}

func (h *Head) readLabels(r *Reader) {
	if h.Extras&ExtraTeam != 0 {
		h.Team = int32(r.Varint())
	}
	if h.Extras&ExtraScene != 0 {
		h.Scene = r.Text()
	}
}

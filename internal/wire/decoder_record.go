package wire

// readRecord reads what follows the netId and, in a spawn, the type.
func (f *Frame) readRecord(r *Reader, record *Record, t *TypeSpec, spawn bool) {
	mask := r.Mask()
	record.Head.read(r, mask[0], spawn)
	first := len(f.values)
	for i := range mask.Fields() {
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
	h.Mask = mask & (1<<FirstFieldBit - 1)
	for axis := range h.Offset {
		if mask&(MaskX<<axis) != 0 {
			h.Offset[axis] = r.Varint()
		}
	}
	if mask&MaskVelocity != 0 {
		for axis := range h.Velocity {
			h.Velocity[axis] = int32(r.Varint())
		}
		if spawn {
			h.Age = uint32(r.Uvarint())
		}
	}
	if mask&MaskYaw != 0 {
		h.Yaw = uint16(r.Varint() & (YawSteps - 1))
	}
	if mask&MaskExtras != 0 {
		h.readExtras(r)
	}
}

func (h *Head) readExtras(r *Reader) {
	if h.Extras = r.Byte(); h.Extras&^ExtrasKnown != 0 {
		r.Failf("a record has the unknown extras %#x", h.Extras)
	}
	if h.Extras&ExtraQuaternion != 0 {
		h.Quaternion = r.Uint32()
	}
	if h.Extras&ExtraTeam != 0 {
		h.Team = int32(r.Varint())
	}
	if h.Extras&ExtraScene != 0 {
		h.Scene = r.Text()
	}
}

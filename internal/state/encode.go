package state

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"

	"github.com/kagami/kagami/internal/wire"
)

// An Encoder writes records. Each goroutine needs its own.
type Encoder struct {
	// Errors collects the fields that could not be encoded. Observers keep their last value.
	Errors []error

	quantum, perUnit float64
	stride           float32 // how far the entity last committed had moved
	mask             wire.Mask
	record           []byte // Commit's
	arena            []byte // CommitPrivate's
}

// NewEncoder returns an Encoder for a world's quantum.
func NewEncoder(quantum float64) Encoder {
	return Encoder{quantum: quantum, perUnit: 1 / quantum, record: make([]byte, 0, 64)}
}

// Reset frees the records that CommitPrivate has returned.
func (enc *Encoder) Reset() { enc.arena, enc.Errors = enc.arena[:0], nil }

// Private is what a tick changed in an entity's private fields. Either record may be empty.
type Private struct{ Owner, Team []byte }

// CommitPrivate takes the private fields as sent. It precedes Commit, if HasPrivate.
func (enc *Encoder) CommitPrivate(e *Entity) Private {
	return Private{enc.commitAudience(e, wire.AccessOwner), enc.commitAudience(e, wire.AccessTeam)}
}

func (enc *Encoder) commitAudience(e *Entity, audience wire.Access) []byte {
	start := len(enc.arena)
	b := append(binary.AppendUvarint(enc.arena, e.ID), 0)
	maskAt := len(b) - 1
	if enc.arena = enc.commitFields(b, maskAt, e, audience); enc.arena[maskAt] == 0 || e.changed&newborn != 0 {
		enc.arena = enc.arena[:start]
	}
	return slices.Clip(enc.arena[start:])
}

// Commit takes the entity's state at the end of tick as sent. It returns the record for
// those who hold it already, if there is one, in a buffer that the next Commit reuses.
func (enc *Encoder) Commit(e *Entity, tick uint64) (record []byte) {
	delta, corrected := enc.reckon(e, uint32(tick))
	if changed := e.changed &^ (changedPosition | listed); corrected || changed != 0 || e.dirty != 0 {
		b := binary.AppendUvarint(enc.record[:0], e.ID)
		maskAt := len(b)
		if b = append(b, 0); corrected {
			b = appendMotion(b, maskAt, delta, &e.Motion)
		}
		from := e.Turn
		if changed&(changedRotation|newborn) != 0 {
			e.Turn = e.Rotation.Turn(e.Plane)
		}
		if b = appendLabels(b, maskAt, from, e, changed); e.dirty != 0 {
			b = enc.commitFields(b, maskAt, e, 0)
		}
		if cap(b) != cap(enc.record) {
			enc.record = b
		}
		if b[maskAt] != 0 && changed&newborn == 0 {
			record = b
		}
	}
	e.changed, e.dirty, e.queued = 0, 0, false
	return record
}

// commitFields appends the changed fields of one audience to a record whose mask is one byte so far.
func (enc *Encoder) commitFields(b []byte, maskAt int, e *Entity, audience wire.Access) []byte {
	enc.mask = append(enc.mask[:0], b[maskAt])
	fields := e.Type.Fields
	for first := 0; first < len(fields); first += 32 {
		for dirty := e.dirty; dirty != 0; dirty &= dirty - 1 {
			i := first + bits.TrailingZeros32(dirty)
			if i >= len(fields) || fields[i].Audience != audience {
				continue
			}
			longer, err := e.Field(fields[i]).commit(b, fields[i])
			if err != nil {
				enc.Errors = append(enc.Errors, fmt.Errorf("field %s of %s %d: %w", fields[i].Name, e.Type.Name, e.ID, err))
			}
			b = enc.note(b, longer, i)
		}
	}
	return enc.placeMask(b, maskAt)
}

// AppendSpawn appends what observers share of a committed entity.
func (enc *Encoder) AppendSpawn(b []byte, e *Entity, tick uint64, born bool) []byte {
	head := uint64(e.Type.Index) << 1
	if born {
		head |= 1
	}
	b = append(binary.AppendUvarint(binary.AppendUvarint(b, e.ID), head), 0)
	maskAt, m := len(b)-1, &e.Motion
	if b = appendMotion(b, maskAt, quanta{m.Q[0], m.Q[1], m.Q[2]}, m); m.Moving() {
		b = binary.AppendUvarint(b, uint64(uint32(tick)-m.Since))
	}
	var set changes
	if e.Team != 0 {
		set |= changedTeam
	}
	if e.Scene != "" {
		set |= changedScene
	}
	return enc.appendSent(appendLabels(b, maskAt, wire.Turn{}, e, set), maskAt, e, 0)
}

// AppendPrivate appends a record that brings a newcomer to audience up from zero.
func (enc *Encoder) AppendPrivate(b []byte, e *Entity, audience wire.Access) []byte {
	longer := append(binary.AppendUvarint(b, e.ID), 0)
	maskAt := len(longer) - 1
	if longer = enc.appendSent(longer, maskAt, e, audience); longer[maskAt] == 0 {
		return longer[:len(b)]
	}
	return longer
}

func (enc *Encoder) appendSent(b []byte, maskAt int, e *Entity, audience wire.Access) []byte {
	enc.mask = append(enc.mask[:0], b[maskAt])
	for i, f := range e.Type.Fields {
		if f.Audience == audience {
			b = enc.note(b, e.Field(f).appendSent(b, f), i)
		}
	}
	return enc.placeMask(b, maskAt)
}

// note sets the bit of field i if it made the record longer.
func (enc *Encoder) note(before, after []byte, i int) []byte {
	if len(after) > len(before) {
		enc.mask = enc.mask.WithField(i)
	}
	return after
}

// placeMask writes enc.mask over the one byte that was left for it.
func (enc *Encoder) placeMask(b []byte, at int) []byte {
	if more := len(enc.mask) - 1; more > 0 {
		b = append(b, enc.mask[1:]...)
		copy(b[at+1+more:], b[at+1:])
		copy(b[at+1:], enc.mask[1:])
	}
	b[at] = enc.mask[0]
	return b
}

func appendMotion(b []byte, maskAt int, delta quanta, m *wire.Motion) []byte {
	var mask byte
	if delta.x != 0 {
		b, mask = wire.AppendVarint(b, delta.x), wire.MaskX
	}
	if delta.y != 0 {
		b, mask = wire.AppendVarint(b, delta.y), mask|wire.MaskY
	}
	if delta.z != 0 {
		b, mask = wire.AppendVarint(b, delta.z), mask|wire.MaskZ
	}
	if m.Moving() {
		mask |= wire.MaskVelocity
		for _, v := range &m.V {
			b = wire.AppendVarint(b, int64(v))
		}
	}
	b[maskAt] = mask
	return b
}

// appendLabels appends the parts of an identity, beside its position, that have changed.
func appendLabels(b []byte, maskAt int, from wire.Turn, e *Entity, changed changes) []byte {
	extras := byte(changed & (teleported | changedTeam | changedScene))
	if e.Turn != from && e.Turn.Quaternion {
		extras |= wire.ExtraQuaternion
	} else if e.Turn != from {
		const half = wire.YawSteps / 2
		b[maskAt] |= wire.MaskYaw
		b = wire.AppendVarint(b, (int64(e.Turn.Bits)-from.YawStep()+half)&(wire.YawSteps-1)-half)
	}
	if extras == 0 {
		return b
	}
	b[maskAt] |= wire.MaskExtras
	b = append(b, extras)
	if extras&wire.ExtraQuaternion != 0 {
		b = binary.LittleEndian.AppendUint32(b, e.Turn.Bits)
	}
	if extras&wire.ExtraTeam != 0 {
		b = wire.AppendVarint(b, int64(e.Team))
	}
	if extras&wire.ExtraScene != 0 {
		b = wire.AppendBytes(b, e.Scene)
	}
	return b
}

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

	perUnit float64
	mask    wire.Mask
	maskAt  int
	arena   []byte
}

// NewEncoder returns an Encoder for a world's quantum.
func NewEncoder(quantum float64) Encoder { return Encoder{perUnit: 1 / quantum} }

// Reset frees the records that Commit has returned.
func (enc *Encoder) Reset() { enc.arena, enc.Errors = enc.arena[:0], nil }

// Records are what a tick changed in an entity, for each audience. Any may be empty.
type Records struct {
	Shared, Owner, Team []byte
}

// Commit takes the entity's state at the end of tick as sent. It reports whether there is
// anything to send, and only then fills out.
func (enc *Encoder) Commit(e *Entity, tick uint64, out *Records) bool {
	moved := e.reckon(uint32(tick), enc.perUnit)
	plain := !moved.due && e.changed&^changedPosition == 0 && e.dirty == 0
	if !plain {
		enc.commit(e, moved, out)
	}
	e.changed, e.dirty, e.queued, e.listed = 0, 0, false, false
	return !plain
}

func (enc *Encoder) commit(e *Entity, moved correction, out *Records) {
	*out = Records{}
	start := len(enc.arena)
	b := enc.begin(binary.AppendUvarint(enc.arena, e.ID))
	if moved.due {
		b = enc.appendMotion(b, moved.delta, &e.Motion)
	}
	from := labels{e.Turn, e.sentTeam, e.sentScene}
	if e.changed&(changedRotation|newborn) != 0 {
		e.Turn = e.Rotation.Turn(e.Plane)
	}
	e.sentTeam, e.sentScene = e.Team, e.Scene
	b = enc.appendLabels(b, from, e, e.changed&teleported != 0)
	out.Shared = enc.keep(enc.commitFields(b, e, 0), start)
	if e.Type.Audiences != 0 && e.dirty != 0 {
		out.Owner = enc.commitPrivate(e, wire.AccessOwner)
		out.Team = enc.commitPrivate(e, wire.AccessTeam)
	}
}

func (enc *Encoder) commitPrivate(e *Entity, audience wire.Access) []byte {
	start := len(enc.arena)
	return enc.keep(enc.commitFields(enc.begin(binary.AppendUvarint(enc.arena, e.ID)), e, audience), start)
}

// keep ends the record that begins at start, and leaves it in the arena unless it is empty.
func (enc *Encoder) keep(b []byte, start int) []byte {
	if enc.empty() {
		enc.arena = b[:start]
		return nil
	}
	enc.arena = enc.end(b)
	return slices.Clip(enc.arena[start:])
}

func (enc *Encoder) commitFields(b []byte, e *Entity, audience wire.Access) []byte {
	if e.dirty == 0 {
		return b
	}
	fields := e.Type.Fields
	for first := 0; first < len(fields); first += 64 {
		for dirty := e.dirty; dirty != 0; dirty &= dirty - 1 {
			i := first + bits.TrailingZeros64(dirty)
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
	return b
}

// AppendSpawn appends what observers share of a committed entity.
func (enc *Encoder) AppendSpawn(b []byte, e *Entity, tick uint64, born bool) []byte {
	head := uint64(e.Type.Index) << 1
	if born {
		head |= 1
	}
	b = enc.begin(binary.AppendUvarint(binary.AppendUvarint(b, e.ID), head))
	if b = enc.appendMotion(b, e.Motion.Q, &e.Motion); e.Motion.Moving() {
		b = binary.AppendUvarint(b, uint64(uint32(tick)-e.Motion.Since))
	}
	return enc.end(enc.appendSent(enc.appendLabels(b, labels{}, e, false), e, 0))
}

// AppendPrivate appends a record that brings a newcomer to audience up from zero.
func (enc *Encoder) AppendPrivate(b []byte, e *Entity, audience wire.Access) []byte {
	longer := enc.appendSent(enc.begin(binary.AppendUvarint(b, e.ID)), e, audience)
	if enc.empty() {
		return longer[:len(b)]
	}
	return enc.end(longer)
}

func (enc *Encoder) appendSent(b []byte, e *Entity, audience wire.Access) []byte {
	for i, f := range e.Type.Fields {
		if f.Audience == audience {
			b = enc.note(b, e.Field(f).appendSent(b, f), i)
		}
	}
	return b
}

// begin leaves room for a mask, which end fills in.
func (enc *Encoder) begin(b []byte) []byte {
	enc.mask, enc.maskAt = append(enc.mask[:0], 0), len(b)
	return append(b, 0)
}

// note sets the bit of field i if it made the record longer.
func (enc *Encoder) note(before, after []byte, i int) []byte {
	if len(after) > len(before) {
		enc.mask = enc.mask.WithField(i)
	}
	return after
}

func (enc *Encoder) empty() bool { return enc.mask[0] == 0 }

func (enc *Encoder) end(b []byte) []byte {
	if more := len(enc.mask) - 1; more > 0 {
		b = append(b, enc.mask[1:]...)
		copy(b[enc.maskAt+1+more:], b[enc.maskAt+1:])
		copy(b[enc.maskAt+1:], enc.mask[1:])
	}
	b[enc.maskAt] = enc.mask[0]
	return b
}

func (enc *Encoder) appendMotion(b []byte, delta [3]int64, m *wire.Motion) []byte {
	for axis, d := range delta {
		if d != 0 {
			enc.mask[0] |= wire.MaskX << axis
			b = binary.AppendVarint(b, d)
		}
	}
	if m.Moving() {
		enc.mask[0] |= wire.MaskVelocity
		for _, v := range m.V {
			b = binary.AppendVarint(b, int64(v))
		}
	}
	return b
}

// labels are the parts of an identity, beside its position, that travel.
type labels struct {
	turn  wire.Turn
	team  int32
	scene string
}

func (enc *Encoder) appendLabels(b []byte, from labels, e *Entity, teleport bool) []byte {
	var extras byte
	if teleport {
		extras |= wire.ExtraTeleport
	}
	if e.Turn != from.turn && e.Turn.Quaternion {
		extras |= wire.ExtraQuaternion
	} else if e.Turn != from.turn {
		const half = wire.YawSteps / 2
		enc.mask[0] |= wire.MaskYaw
		b = binary.AppendVarint(b, (e.Turn.YawStep()-from.turn.YawStep()+half)&(wire.YawSteps-1)-half)
	}
	if e.sentTeam != from.team {
		extras |= wire.ExtraTeam
	}
	if e.sentScene != from.scene {
		extras |= wire.ExtraScene
	}
	if extras == 0 {
		return b
	}
	enc.mask[0] |= wire.MaskExtras
	b = append(b, extras)
	if extras&wire.ExtraQuaternion != 0 {
		b = binary.LittleEndian.AppendUint32(b, e.Turn.Bits)
	}
	if extras&wire.ExtraTeam != 0 {
		b = binary.AppendVarint(b, int64(e.sentTeam))
	}
	if extras&wire.ExtraScene != 0 {
		b = wire.AppendBytes(b, e.sentScene)
	}
	return b
}

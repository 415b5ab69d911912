package state

import (
	"encoding/binary"

	"github.com/kagami/kagami/internal/wire"
)

// This file writes the records of the released profile, which has baselines of its own.

// steadiness is how closely, in quanta, two steps agree for a velocity to be sent.
const steadiness = 1.0 / 64

// ReleasedBaseline returns a baseline to start from, for an entity that was committed without one.
func (e *Entity) ReleasedBaseline(tick uint64) (b Baseline) {
	s := sample{at: e.trail.at, step: e.trail.step(), tick: uint32(tick)}
	if e.standIn() != nil {
		s.at, s.step = e.Position.scale(1/e.World.Quantum), Vec3{}
	}
	if s.place(&b.Motion); e.Motion.Moving() { // and so it is committed in the next tick too
		s.launch(&b.Motion)
	}
	b.Turn = e.Rotation.Turn(e.Plane)
	return b
}

// AppendReleased brings base back to the entity just committed, and appends the record of that
// and of its other changes, if there are any. It needs SampleAll.
func (enc *Encoder) AppendReleased(b []byte, e *Entity, base *Baseline) []byte {
	if s := e.standIn(); s != nil && s.active {
		return enc.appendReleasedActual(b, e, base, s)
	}
	s, m, from := &enc.sample, &base.Motion, base.Turn
	var sent wire.Motion
	if s.jumped() || s.at.offFrom(m, s.tick).beyond(tolerance) {
		x, y, z := m.Axis(0, s.tick), m.Axis(1, s.tick), m.Axis(2, s.tick)
		if s.place(m); !s.jumped() && s.follows && !s.step.sub(s.before).beyond(steadiness) {
			s.launch(m)
		}
		sent = wire.Motion{Q: [3]int64{m.Q[0] - x, m.Q[1] - y, m.Q[2] - z}, V: m.V}
	}
	if s.changed&(changedRotation|newborn) != 0 {
		base.Turn = e.Rotation.Turn(e.Plane)
	}
	extras := s.changed & extraChanges
	if s.changed&newborn != 0 || sent == (wire.Motion{}) && base.Turn == from && extras == 0 && len(enc.values) == 0 {
		return b
	}
	return enc.appendReleasedRecord(binary.AppendUvarint(b, e.ID), e, &sent, nil, from, base.Turn, extras)
}

// AppendReleasedSpawn is AppendSpawn for the released profile.
func (enc *Encoder) AppendReleasedSpawn(b []byte, e *Entity, base *Baseline, tick uint64, born bool) []byte {
	enc.gatherSent(e, 0)
	b = wire.AppendSpawnType(binary.AppendUvarint(b, e.ID), e.Type.Index, born)
	age := uint32(tick) - base.Motion.Since[0]
	return enc.appendReleasedRecord(b, e, &base.Motion, &age, wire.Turn{}, base.Turn, e.labels())
}

// appendReleasedRecord takes m.Q as the correction. age is nil except in a spawn.
func (enc *Encoder) appendReleasedRecord(b []byte, e *Entity, m *wire.Motion, age *uint32, from, to wire.Turn, labels changes) []byte {
	var head byte
	for axis, q := range &m.Q {
		if q != 0 {
			head |= wire.ReleasedX << axis
		}
	}
	if m.Moving() {
		head |= wire.ReleasedVelocity
	}
	extras := byte(labels)
	if to != from && to.Quaternion {
		extras |= wire.ReleasedQuaternion
	} else if to != from {
		head |= wire.ReleasedYaw
	}
	if extras != 0 {
		head |= wire.ReleasedExtras
	}
	b = appendReleasedMotion(enc.fieldMask().AppendReleased(b, head), m, age)
	if head&wire.ReleasedYaw != 0 {
		b = wire.AppendVarint(b, int64(shortWay(int32(to.Bits)-int32(from.YawStep()), 0)))
	}
	if extras != 0 {
		b = append(b, extras)
	}
	if extras&wire.ReleasedQuaternion != 0 {
		b = binary.LittleEndian.AppendUint32(b, to.Bits)
	}
	return append(e.appendLabels(b, labels), enc.values...)
}

func appendReleasedMotion(b []byte, m *wire.Motion, age *uint32) []byte {
	for _, q := range &m.Q {
		if q != 0 {
			b = wire.AppendVarint(b, q)
		}
	}
	if !m.Moving() {
		return b
	}
	for _, v := range &m.V {
		b = wire.AppendVarint(b, int64(v))
	}
	if age != nil {
		b = binary.AppendUvarint(b, uint64(*age))
	}
	return b
}

// AppendReleasedPrivate appends a private record, given without its address, in the released profile.
func AppendReleasedPrivate(b []byte, id uint64, record []byte) []byte {
	r := wire.NewReader(record)
	return append(r.Mask().AppendReleased(binary.AppendUvarint(b, id), 0), r.Rest()...)
}

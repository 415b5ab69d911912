package state

import "github.com/kagami/kagami/internal/wire"

// ReadHead reads the part of a record that comes before its fields into the baseline of a
// client's entity. It reports whether the transform changed, and whether by a teleport.
func (e *Entity) ReadHead(r *wire.Reader, mask byte, tick uint32, spawn bool) (changed, teleport bool) {
	next := wire.Motion{Since: tick}
	for axis := range next.Q {
		next.Q[axis] = e.Motion.Axis(axis, tick)
		if mask&(wire.MaskX<<axis) != 0 {
			next.Q[axis] += r.Varint()
		}
	}
	if mask&wire.MaskVelocity != 0 {
		for axis := range next.V {
			next.V[axis] = int32(r.Varint())
		}
		if spawn {
			next.Since -= uint32(r.Uvarint())
		}
	}
	turn := e.Turn
	if mask&wire.MaskYaw != 0 {
		e.Turn = wire.Turn{Bits: uint32((turn.YawStep() + r.Varint()) & (wire.YawSteps - 1))}
	}
	if mask&wire.MaskExtras != 0 {
		teleport = e.readExtras(r)
	}
	if changed = teleport || mask&wire.MaskCorrection != 0; changed {
		e.Motion = next
	}
	return changed || turn != e.Turn, teleport
}

func (e *Entity) readExtras(r *wire.Reader) (teleport bool) {
	extras := r.Byte()
	if extras&^wire.ExtrasKnown != 0 {
		r.Failf("a record has the unknown extras %#x", extras)
	}
	if extras&wire.ExtraQuaternion != 0 {
		e.Turn = wire.Turn{Bits: r.Uint32(), Quaternion: true}
	}
	if extras&wire.ExtraTeam != 0 {
		e.Team = int32(r.Varint())
	}
	if extras&wire.ExtraScene != 0 {
		e.Scene = r.Text()
	}
	return extras&wire.ExtraTeleport != 0
}

// Follow sets a client's transform to its baseline at tick.
func (e *Entity) Follow(tick uint32, quantum float64) {
	e.Extrapolate(tick, quantum)
	e.Rotation, e.changed = RotationOf(e.Turn), 0
}

// Extrapolate is Follow for the position alone.
func (e *Entity) Extrapolate(tick uint32, quantum float64) {
	e.Position = PositionAt(&e.Motion, tick, quantum)
}

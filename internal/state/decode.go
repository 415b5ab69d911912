package state

import "github.com/kagami/kagami/internal/wire"

// ApplyHead applies the head of a record to the baseline of a client's entity.
// It reports whether the transform changed, and whether by a teleport.
func (e *Entity) ApplyHead(h *wire.Head, tick uint32) (changed, teleport bool) {
	teleport = h.Extras&wire.ExtraTeleport != 0
	if changed = teleport || h.Mask&wire.MaskCorrection != 0; changed {
		m := &e.Motion
		m.Q = [3]int64{m.Axis(0, tick) + h.Offset[0], m.Axis(1, tick) + h.Offset[1], m.Axis(2, tick) + h.Offset[2]}
		m.V, m.Since = h.Velocity, tick-h.Age
	}
	turn := e.Turn
	if h.Mask&wire.MaskYaw != 0 {
		e.Turn = wire.Turn{Bits: uint32((turn.YawStep() + int64(h.Yaw)) & (wire.YawSteps - 1))}
	}
	if h.Extras&wire.ExtraQuaternion != 0 {
		e.Turn = wire.Turn{Bits: h.Quaternion, Quaternion: true}
	}
	if h.Extras&wire.ExtraTeam != 0 {
		e.Team = h.Team
	}
	if h.Extras&wire.ExtraScene != 0 {
		e.Scene = h.Scene
	}
	return changed || turn != e.Turn, teleport
}

// Follow sets a client's transform to its baseline at tick.
func (e *Entity) Follow(tick uint32, quantum float64) {
	e.Extrapolate(tick, quantum)
	if e.changed = 0; e.Turn.Quaternion {
		e.Rotation = RotationOf(e.Turn)
	} else {
		e.Rotation.Yaw, e.Rotation.Tilted = e.Turn.Yaw(), false // the usual case, without a copy
	}
}

// Extrapolate is Follow for the position alone.
func (e *Entity) Extrapolate(tick uint32, quantum float64) {
	e.Position = PositionAt(&e.Motion, tick, quantum)
}

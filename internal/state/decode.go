package state

import "github.com/kagami/kagami/internal/wire"

// ApplyUpdate applies an update to the baseline of a client's entity.
func (e *Entity) ApplyUpdate(u *wire.Update, tick uint32) {
	u.ApplyMove(&e.Motion, e.Level, tick)
	e.Turn = u.ApplyTurn(e.Turn, e.Level)
}

// ApplyHead applies the head of a record to the baseline of a client's entity.
// It reports whether the transform or its rate changed, and whether by a teleport.
func (e *Entity) ApplyHead(h *wire.Head, tick uint32) (changed, teleport bool) {
	m := &e.Motion
	if h.Whole {
		*m, e.Turn = wire.Motion{}, wire.Turn{}
	}
	if h.Moves {
		for axis, offset := range h.Offset {
			m.Q[axis], m.V[axis], m.Since[axis] = m.Axis(axis, tick)+offset, h.Velocity[axis], tick-h.Age[axis]
		}
	}
	if h.Turn.Quaternion {
		e.Turn = h.Turn
	} else if h.Turns {
		e.Turn = wire.Turn{Bits: (uint32(e.Turn.YawStep()) + h.Turn.Bits) % wire.YawSteps}
	}
	if h.Extras&wire.ExtraLevel != 0 {
		e.Level = h.Level
	}
	if h.Extras&wire.ExtraTeam != 0 {
		e.Team = h.Team
	}
	if h.Extras&wire.ExtraScene != 0 {
		e.Scene = h.Scene
	}
	return e.applySpin(h.Relation) || h.Moves || h.Turns || h.Extras&wire.ExtraLevel != 0, h.Extras&wire.ExtraTeleport != 0
}

// Follow sets a client's transform to its baseline at tick.
func (e *Entity) Follow(tick uint32, quantum float64) {
	e.Extrapolate(tick, quantum)
	if e.changed = 0; e.Related() {
		return
	}
	if e.Turn.Quaternion {
		e.Rotation = RotationOf(e.Turn)
	} else {
		e.Rotation.Yaw, e.Rotation.Tilted = e.Turn.Yaw(), false // the usual case, without a copy
	}
}

// Extrapolate is Follow for what changes between updates.
func (e *Entity) Extrapolate(tick uint32, quantum float64) {
	if e.Related() {
		e.followRelated(tick, quantum)
		return
	}
	e.Position = PositionAt(&e.Motion, tick, quantum)
}

package state

import (
	"math"

	"github.com/kagami/kagami/internal/wire"
)

// This file chooses the update that brings a baseline back to its entity. Any choice that is
// within the tolerance is right: these are the ones that need the fewest updates later.

// Lengths are in quanta, and speeds in quanta a tick.
const (
	// smoothness is how closely two steps agree for a velocity to be worth stating.
	smoothness = 1.0 / 16
	// sharpness is how far they differ for an error to be put down to the last tick alone.
	sharpness = 1.5
	// mismatch is the error in a velocity that is worth mending along with another axis.
	mismatch = 1.0 / 32
	// lead is how far inside a curve a velocity may aim, times two.
	lead = 1.6
	// stillness is the step that rounds to no velocity.
	stillness = 1.0 / 512
	// suddenness is how many times longer than the one before a step is to be no guide to the next.
	suddenness = 4
	// fineSteps is the largest change of yaw that is always sent exactly.
	fineSteps = 4
	// maxTilt is the largest change of a quaternion's component that is shorter than a new quaternion.
	maxTilt = 100
)

// chooseMove fills in the position's part of u, for a baseline that may have strayed. It fails if
// the numbers are too large for an update.
func (s *sample) chooseMove(u *wire.Update, m *wire.Motion, level uint8) (ok bool) {
	var off, before, bend, velocity [3]float64
	for axis := range off {
		if s.follows {
			before[axis] = float64(s.before[axis])
		}
		off[axis], bend[axis] = s.at[axis]-float64(m.Axis(axis, s.tick)), s.step[axis]-before[axis]
		velocity[axis] = float64(m.V[axis]) / 256
	}
	stray, speed, unit := largest(&off), largest(&s.step), float64(m.Unit(level))
	if stray >= maxStep/2 || speed >= maxStep/16 || largest(&velocity) >= maxStep/16 {
		return false
	}
	// At a slow rate one tick without a step is no stop: an owner's moves come unevenly.
	stopped := speed < stillness && (level == 0 || largest(&before) < stillness)
	switch {
	case stray <= tolerance*unit && !(stopped && m.Moving()):
		u.Move = wire.MoveNone
	case stopped || speed > suddenness*max(largest(&before), largest(&velocity)):
		u.Move = wire.MoveStop
		for axis := range off {
			u.Offset[axis] = int32(wire.Round(off[axis]))
		}
	case largest(&bend) <= smoothness || level > 0 && misleads(&off, &velocity, &s.step, level, max(speed, largest(&before))):
		s.stateVelocity(u, m, &off, &bend, level)
	case (level > 0 || stray > 2 || largest(&bend) > sharpness) && offsets(u, &off, 2*unit, tolerance*unit):
		u.Move = wire.MoveSwerve
	default:
		u.Move = wire.MoveDrift
		offsets(u, &off, unit, tolerance*unit)
	}
	return true
}

// offsets corrects the axes that are off by more than allowed, and reports whether that is enough.
func offsets(u *wire.Update, off *[3]float64, unit, allowed float64) (enough bool) {
	enough = true
	for axis, off := range off {
		if u.Offset[axis] = 0; math.Abs(off) > allowed {
			count := wire.Round(off / unit)
			u.Offset[axis], enough = int32(count), enough && math.Abs(off-float64(count)*unit) <= allowed
		}
	}
	return enough
}

// misleads reports whether the velocity that a slow baseline would derive is far from the entity's,
// as after a sharp turn or a jump.
func misleads(off, velocity, step *[3]float64, level uint8, speed float64) bool {
	var wrong [3]float64
	for axis := range wrong {
		wrong[axis] = velocity[axis] + off[axis]/float64(int(1)<<level) - step[axis]
	}
	return largest(&wrong) > 0.6*speed
}

// stateVelocity corrects each axis that has strayed or soon will.
func (s *sample) stateVelocity(u *wire.Update, m *wire.Motion, off, bend *[3]float64, level uint8) {
	u.Move = wire.MoveVelocity
	for axis, step := range &s.step {
		wrong := step - float64(m.V[axis])/256
		if math.Abs(off[axis]) <= tolerance && math.Abs(wrong) <= mismatch {
			continue
		}
		// On a gentle curve, a chord stays within the tolerance over twice as long as a tangent.
		// The curve counts only as far as it has held since the last correction.
		if a := bend[axis]; level == 0 && a*wrong > 0 {
			a = min(math.Abs(a), math.Abs(wrong)/float64(s.tick-m.Since[axis]))
			wrong += math.Copysign(math.Sqrt(lead*a), wrong)
		}
		u.Axes |= 1 << axis
		u.Offset[axis], u.Velocity[axis] = int32(wire.Round(off[axis])), int32(min(max(wire.Round(wrong*256), -wire.MaxChange), wire.MaxChange))
	}
}

// chooseTurn fills in the rotation's part of u, which follows the position's.
func (s *sample) chooseTurn(u *wire.Update, e *Entity, from wire.Turn, level uint8) {
	to := e.Rotation.Turn(e.Plane)
	switch {
	case to == from:
		u.Turn = wire.TurnNone
	case to.Quaternion:
		u.Turn, u.Quaternion = wire.TurnQuaternion, to.Bits
		if from.Quaternion && from.Omitted() == to.Omitted() {
			x, y, z := to.Component(0)-from.Component(0), to.Component(1)-from.Component(1), to.Component(2)-from.Component(2)
			if max(x, -x, y, -y, z, -z) <= maxTilt {
				u.Turn, u.Angles = wire.TurnTilt, [3]int32{x, y, z}
			}
		}
	default:
		steps := shortWay(int64(to.Bits)-from.YawStep(), 0)
		u.Turn, u.Angles[0] = wire.TurnFine, steps
		if level == 0 && u.Move <= wire.MoveDrift && max(steps, -steps) > fineSteps || level > 0 && s.changed&changedRotation != 0 {
			shift := wire.CoarseShift(level)
			target := wire.Round(e.Rotation.Heading(e.Plane) * (wire.YawSteps / (2 * math.Pi)) / float64(int(1)<<shift))
			if u.Turn, u.Angles[0] = wire.TurnCoarse, shortWay(target-from.YawStep()>>shift, shift); u.ApplyTurn(from, level) == from {
				u.Turn = wire.TurnNone
			}
		}
	}
}

// shortWay reduces a change of yaw, in units of 2^shift steps, to at most half a turn.
func shortWay(change int64, shift uint) int32 {
	turn := int64(wire.YawSteps) >> shift
	return int32((change+turn/2)&(turn-1) - turn/2)
}

// correct brings a baseline back to the entity, and returns the update that says how. If none can
// say that, it sets the baseline anew, and returns whole.
func (s *sample) correct(e *Entity, m *wire.Motion, turn *wire.Turn, level uint8, strayed, turned bool) (packed wire.Packed, whole bool) {
	u := wire.Update{Move: wire.MoveNone, Turn: wire.TurnNone}
	ok := !strayed || s.chooseMove(&u, m, level)
	if turned {
		s.chooseTurn(&u, e, *turn, level)
	}
	if ok && u.Move == wire.MoveNone && u.Turn == wire.TurnNone {
		return wire.Packed{}, false
	}
	if ok {
		packed, ok = u.Pack()
	}
	if !ok {
		s.renew(e, m, turn)
		return wire.Packed{}, true
	}
	if u.Move != wire.MoveNone {
		u.ApplyMove(m, level, s.tick)
	}
	if turned {
		*turn = u.ApplyTurn(*turn, level)
	}
	return packed, false
}

// renew sets a baseline anew.
func (s *sample) renew(e *Entity, m *wire.Motion, turn *wire.Turn) {
	s.place(m)
	before := [3]float64{float64(s.before[0]), float64(s.before[1]), float64(s.before[2])}
	if s.follows && largest(&s.step) <= suddenness*largest(&before) {
		s.launch(m)
	}
	*turn = e.Rotation.Turn(e.Plane)
}

// A Baseline is a transform as it was last sent at a slow rate, or in the released profile.
// That of the full rate is part of the Entity.
type Baseline struct {
	Motion wire.Motion
	Turn   wire.Turn
}

// Baseline returns the baseline of the full rate.
func (e *Entity) Baseline() Baseline { return Baseline{e.Motion, e.Turn} }

// Stirred reports whether the entity just committed has moved or turned in this tick or the one before.
func (enc *Encoder) Stirred() bool {
	s := &enc.sample
	return s.changed&(changedPosition|changedRotation) != 0 || s.follows && s.before != [3]float32{}
}

// CorrectSlow brings a slow baseline of the entity just committed back to it. If no update can say
// how, it returns whole, and the baseline has to be sent.
func (enc *Encoder) CorrectSlow(e *Entity, b *Baseline, level uint8) (update wire.Packed, whole bool) {
	return enc.sample.correct(e, &b.Motion, &b.Turn, level, true, true)
}

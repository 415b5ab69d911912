package state

import (
	"math"

	"github.com/kagami/kagami/internal/wire"
)

// This file chooses the update that brings a baseline back to its entity. Any choice that is
// within the tolerance is right: these are the ones that need the fewest updates later.

// Lengths here are integers, in 1/quantumParts of a quantum, and speeds in that a tick. The
// compiler selects between integers without a branch, and most of these choices are coin tosses.
const (
	quantumParts = 1 << partBits
	partBits     = 12

	// allowed is tolerance.
	allowed = quantumParts * 999 / 1000
	// smoothness is how closely two steps agree for a velocity to be worth stating.
	smoothness = quantumParts / 16
	// sharpness is how far they differ for an error to be put down to the last tick alone.
	sharpness = quantumParts * 3 / 2
	// mismatch is the error in a velocity that is worth mending along with another axis.
	mismatch = quantumParts / 32
	// lead is twice how far inside a curve a velocity may aim.
	lead = quantumParts * 8 / 5
	// stillness is the step that rounds to no velocity.
	stillness = quantumParts / 512
	// maxSpeed and maxStray keep an update's numbers within wire.MaxChange, and a velocity within an int32.
	maxSpeed = wire.MaxChange / 4 * quantumParts / 256
	maxStray = maxStep / 2 * quantumParts
)

const (
	// suddenness is how many times longer than the one before a step is to be no guide to the next.
	suddenness = 4
	// fineSteps is the largest change of yaw that is always sent exactly.
	fineSteps = 4
	// maxTilt is the largest change of a quaternion's component that is shorter than a new quaternion.
	maxTilt = 100
)

// A vector is a length or a speed on each axis.
type vector struct{ x, y, z int64 }

// inParts converts quanta. The largest difference of two positions still fits.
func inParts(x, y, z float64) vector {
	return vector{int64(x * quantumParts), int64(y * quantumParts), int64(z * quantumParts)}
}

func abs(n int64) int64 { return max(n, -n) }

func (v vector) largest() int64      { return max(abs(v.x), abs(v.y), abs(v.z)) }
func (v vector) sub(w vector) vector { return vector{v.x - w.x, v.y - w.y, v.z - w.z} }
func (v vector) array() [3]int64     { return [3]int64{v.x, v.y, v.z} }

func velocityOf(m *wire.Motion) vector {
	const scale = quantumParts / 256
	return vector{int64(m.V[0]) * scale, int64(m.V[1]) * scale, int64(m.V[2]) * scale}
}

// nearest returns a length in whole quanta.
func nearest(length int64) int32 { return int32((length + quantumParts/2) >> partBits) }

// steps returns the entity's last step, and the one before.
func (s *sample) steps() (step, before vector) {
	if s.follows {
		before = inParts(float64(s.before[0]), float64(s.before[1]), float64(s.before[2]))
	}
	return inParts(s.step[0], s.step[1], s.step[2]), before
}

// chooseMove fills in the position's part of u, for a baseline that may have strayed. It fails if
// the numbers are too large for an update.
func (s *sample) chooseMove(u *wire.Update, m *wire.Motion, level uint8) (ok bool) {
	off := inParts(s.at[0]-float64(m.Axis(0, s.tick)), s.at[1]-float64(m.Axis(1, s.tick)), s.at[2]-float64(m.Axis(2, s.tick)))
	step, before := s.steps()
	stray, speed, speedBefore, pace := off.largest(), step.largest(), before.largest(), velocityOf(m).largest()
	if stray >= maxStray || max(speed, pace) >= maxSpeed {
		return false
	}
	// At a slow rate one tick without a step is no stop: an owner's moves come unevenly.
	stopped := speed < stillness && (level == 0 || speedBefore < stillness)
	switch unit, bend := m.Unit(level), step.sub(before).largest(); {
	case stray <= allowed*unit && !(stopped && pace != 0):
		u.Move = wire.MoveNone
	case stopped || speed > suddenness*max(speedBefore, pace):
		u.Move, u.Offset = wire.MoveStop, [3]int32{nearest(off.x), nearest(off.y), nearest(off.z)}
	case bend <= smoothness || level > 0 && misleads(m, off, step, level, max(speed, speedBefore)):
		s.stateVelocity(u, m, off, step, step.sub(before), level)
	case level > 0:
		// A swerve that is off by a whole unit is still well within what a slow rate strays.
		u.Move, u.Offset = wire.MoveSwerve, [3]int32{nearest(off.x / (2 * unit)), nearest(off.y / (2 * unit)), nearest(off.z / (2 * unit))}
	default:
		// The shift is 1 for a swerve, unless an axis lies halfway between two of its units.
		shift := uint64((2*quantumParts-stray)|(sharpness-bend)) >> 63
		if halfway(off.x) || halfway(off.y) || halfway(off.z) {
			shift = 0
		}
		u.Move = wire.MoveDrift - wire.MoveRule(shift)
		u.Offset[0], u.Offset[1], u.Offset[2] = count(off.x, shift), count(off.y, shift), count(off.z, shift)
	}
	return true
}

// halfway reports whether no multiple of two quanta is within the tolerance of a length.
func halfway(length int64) bool {
	return uint64(length-allowed)%(2*quantumParts) <= 2*(quantumParts-allowed)
}

// count returns a length in units of 2^shift quanta, or 0 if it is within the tolerance.
func count(length int64, shift uint64) int32 {
	return nearest(length>>(shift&1)) & int32((allowed-abs(length))>>63)
}

// misleads reports whether the velocity that a slow baseline would derive is far from the entity's,
// as after a sharp turn or a jump.
func misleads(m *wire.Motion, off, step vector, level uint8, speed int64) bool {
	return step.sub(velocityOf(m)).sub(vector{off.x >> level, off.y >> level, off.z >> level}).largest() > speed*3/5
}

// stateVelocity corrects each axis that has strayed or soon will.
func (s *sample) stateVelocity(u *wire.Update, m *wire.Motion, off, step, bend vector, level uint8) {
	u.Move = wire.MoveVelocity
	offs, bends := off.array(), bend.array()
	for axis, wrong := range step.sub(velocityOf(m)).array() {
		if max(abs(offs[axis])-allowed, abs(wrong)-mismatch) <= 0 {
			continue
		}
		// On a gentle curve, a chord stays within the tolerance over twice as long as a tangent.
		// The curve counts only as far as it has held since the last correction.
		if level == 0 && bends[axis]*wrong > 0 {
			curve := min(abs(bends[axis]), abs(wrong)/int64(max(s.tick-m.Since[axis], 1)))
			wrong += int64(math.Sqrt(float64(lead*curve))) * (wrong>>63 | 1)
		}
		u.Axes |= 1 << axis
		u.Offset[axis], u.Velocity[axis] = nearest(offs[axis]), nearest(wrong*256)
	}
}

// chooseTurn fills in the rotation's part of u, which follows the position's.
func (s *sample) chooseTurn(u *wire.Update, e *Entity, from wire.Turn, level uint8) {
	yaw := e.Rotation.Yaw
	if e.Rotation.Tilted {
		if to := e.Rotation.Turn(e.Plane); to.Quaternion {
			chooseTilt(u, from, to)
			return
		}
		yaw = e.Rotation.Heading(e.Plane)
	}
	halfSteps := int64(math.Floor(yaw * (wire.YawSteps / math.Pi)))
	// Coarse steps do for an object that is on its way, and at a slow rate for one that is still turning.
	coarse := fineSteps - abs(int64(shortWay((halfSteps+1)>>1-from.YawStep(), 0)))
	if u.Move > wire.MoveDrift {
		coarse = 0
	}
	if level > 0 {
		coarse = -int64(s.changed & changedRotation)
	}
	rule := wire.TurnFine &^ wire.TurnRule(coarse>>63)
	shift := rule.Shift(level)
	to := (halfSteps>>shift + 1) >> 1
	if (wire.Turn{Bits: uint32(to<<shift) % wire.YawSteps}) != from {
		u.Turn, u.Angles[0] = rule, shortWay(to-from.YawStep()>>shift, shift)
	}
}

func chooseTilt(u *wire.Update, from, to wire.Turn) {
	if to == from {
		return
	}
	u.Turn, u.Quaternion = wire.TurnQuaternion, to.Bits
	if from.Quaternion && from.Omitted() == to.Omitted() {
		x, y, z := to.Component(0)-from.Component(0), to.Component(1)-from.Component(1), to.Component(2)-from.Component(2)
		if max(x, -x, y, -y, z, -z) <= maxTilt {
			u.Turn, u.Angles = wire.TurnTilt, [3]int32{x, y, z}
		}
	}
}

// shortWay reduces a change of yaw, in units of 2^shift steps, to at most half a turn.
func shortWay(change int64, shift uint) int32 {
	turn := int64(wire.YawSteps) >> (shift & 3)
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
	if step, before := s.steps(); step.largest() <= suddenness*before.largest() {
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

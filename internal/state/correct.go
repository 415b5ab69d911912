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
	// sharpness is how far they differ, or a baseline is off, for the last tick alone to be the cause.
	sharpness = 2.0
	// mismatch is the error in a velocity that is worth mending along with another axis.
	mismatch = 1.0 / 32
	// maxInset is twice how far inside a curve a velocity may aim.
	maxInset = 1.6
	// stillness is the step that rounds to no velocity.
	stillness = 1.0 / 512
	// maxOffset and maxMend keep an update's offsets and changes of velocity within wire.MaxChange,
	// and maxSpeed keeps the velocity that results within an int32.
	maxOffset = wire.MaxChange / 2
	maxMend   = maxOffset / 256
	maxSpeed  = maxStep / 2
	// suddenness is how many times longer than the one before a step is to be no guide to the next.
	suddenness = 4

	// fineSteps is the largest change of yaw that is always sent exactly.
	fineSteps = 4
	// maxTilt is the largest change of a quaternion's component that is shorter than a new quaternion.
	maxTilt = 100
)

func velocityOf(m *wire.Motion) Vec3 {
	return Vec3{float64(m.V[0]), float64(m.V[1]), float64(m.V[2])}.scale(1.0 / 256)
}

// rounder is so large that a sum with it has no bits left for a fraction.
const rounder = 3 << 51

// nearest rounds a number that fits an int32, in fewer steps than a conversion takes.
func nearest(x float64) int32 { return int32(math.Float64bits(x + rounder)) }

// fractions divides by 2^i.
var fractions = [...]float64{1, 0.5, 0.25, 0.125}

// setOffset gives an update the offset v, rounded.
func setOffset(u *wire.Update, v Vec3) {
	u.Offset[0], u.Offset[1], u.Offset[2] = nearest(v.X), nearest(v.Y), nearest(v.Z)
}

// rounded returns the whole numbers nearest to v.
func rounded(v Vec3) Vec3 {
	return Vec3{v.X + rounder - rounder, v.Y + rounder - rounder, v.Z + rounder - rounder}
}

// sudden reports whether the last step is far longer than anything that came before it.
func (s *sample) sudden(m *wire.Motion) bool {
	speed := s.step.square() / (suddenness * suddenness)
	return speed > s.before.square() && speed > velocityOf(m).square()
}

// chooseMove fills in the position's part of u, for a baseline of the full rate that has strayed.
// It fails if the numbers are too large for an update.
func (s *sample) chooseMove(u *wire.Update, m *wire.Motion) (ok bool) {
	stray, speed, bend := s.off.square(), s.step.square(), s.step.sub(s.before).square()
	switch {
	case stray > maxMend*maxMend || speed > maxSpeed*maxSpeed: // the velocity is off by about as much as the position
		return false
	case speed < stillness*stillness || s.sudden(m):
		u.Move = wire.MoveStop
		setOffset(u, s.off)
	case bend <= smoothness*smoothness:
		s.stateVelocity(u, m, maxInset)
	default:
		swerves := one(stray > sharpness*sharpness) | one(bend > sharpness*sharpness*0.6)
		halved := s.off.scale(0.5)
		if halved.sub(rounded(halved)).beyond(tolerance / 2) { // no multiple of a swerve's unit is near enough
			swerves = 0
		}
		u.Move = wire.MoveDrift - wire.MoveRule(swerves)
		setOffset(u, s.off.scale(fractions[swerves&1]))
	}
	return true
}

// chooseSlowMove is chooseMove for a slow baseline, which may not have strayed.
func (s *sample) chooseSlowMove(u *wire.Update, m *wire.Motion, level uint8) (ok bool) {
	s.off = s.at.offFrom(m, s.tick)
	velocity, unit := velocityOf(m), float64(m.Unit(level))
	// One tick without a step is no stop: an owner's moves come unevenly.
	speed := s.step.square() + s.before.square()
	stopped := speed < stillness*stillness
	// After a sharp turn or a jump, the velocity that a swerve would derive is far from the entity's.
	misled := s.step.sub(velocity).sub(s.off.scale(1/float64(int(1)<<(level&7)))).square() > speed*0.25
	switch {
	case s.off.square() > maxOffset*maxOffset || speed > maxSpeed*maxSpeed:
		return false
	case !s.off.beyond(tolerance*unit) && (!stopped || !m.Moving()):
		u.Move = wire.MoveNone
	case stopped || s.sudden(m):
		u.Move = wire.MoveStop
		setOffset(u, s.off)
	case misled || s.step.sub(s.before).square() <= smoothness*smoothness:
		s.stateVelocity(u, m, 0)
		return !s.step.sub(velocity).beyond(maxMend)
	default:
		u.Move = wire.MoveSwerve
		setOffset(u, s.off.scale(0.5/unit))
	}
	return true
}

// stateVelocity corrects each axis that has strayed or soon will.
func (s *sample) stateVelocity(u *wire.Update, m *wire.Motion, inset float64) {
	u.Move = wire.MoveVelocity
	offs, bends := s.off.array(), s.step.sub(s.before).array()
	for axis, wrong := range s.step.sub(velocityOf(m)).array() {
		if one(math.Abs(offs[axis]) > tolerance)|one(math.Abs(wrong) > mismatch) == 0 {
			continue
		}
		// On a gentle curve, a chord stays within the tolerance over twice as long as a tangent.
		// The curve counts only as far as it has held since the last correction.
		if bends[axis]*wrong > 0 {
			curve := min(math.Abs(bends[axis]), math.Abs(wrong)/float64(s.tick-m.Since[axis]))
			wrong += math.Copysign(math.Sqrt(inset*curve), wrong)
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
	steps, was := yaw*(wire.YawSteps/(2*math.Pi)), int32(from.YawStep())
	fine := shortWay(nearest(steps)-was, 0) // only the low bits count, so it may overflow
	// Coarse steps do for an object that is on its way, and at a slow rate for one that is still turning.
	coarse := one(u.Move <= wire.MoveDrift) & one(uint32(fine+fineSteps) > 2*fineSteps)
	if level > 0 {
		coarse = one(s.changed&changedRotation != 0)
	}
	shift := wire.TurnCoarse.Shift(level)
	change := shortWay(nearest(steps*fractions[shift])-was>>shift, shift)
	rule, stays := wire.TurnCoarse, change|was&(1<<shift-1)
	if coarse == 0 {
		rule, change, stays = wire.TurnFine, fine, fine
	}
	if stays != 0 || from.Quaternion {
		u.Turn, u.Angles[0] = rule, change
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
func shortWay(change int32, shift uint) int32 {
	above := 32 - wire.YawBits + shift&3
	return change << above >> above
}

// apply changes a baseline by an update, and returns that as it travels. If the update could not
// be chosen or is too long, it sets the baseline anew instead, and returns whole.
func (s *sample) apply(u *wire.Update, chosen bool, e *Entity, b *Baseline, level uint8) (packed wire.Packed, whole bool) {
	if chosen {
		if u.Empty() {
			return wire.Packed{}, false
		}
		packed, chosen = u.Pack()
	}
	if !chosen {
		s.renew(e, b)
		return wire.Packed{}, true
	}
	u.ApplyMove(&b.Motion, level, s.tick)
	if u.Turn != wire.TurnNone {
		b.Turn = u.ApplyTurn(b.Turn, level)
	}
	return packed, false
}

// renew sets a baseline anew.
func (s *sample) renew(e *Entity, b *Baseline) {
	if s.place(&b.Motion); s.step.square() <= suddenness*suddenness*s.before.square() {
		s.launch(&b.Motion)
	}
	b.Turn = e.Rotation.Turn(e.Plane)
}

// A Baseline is a transform as it was last sent, at one rate and in one profile.
type Baseline struct {
	Motion wire.Motion
	Turn   wire.Turn
}

// Stirred reports whether the entity just committed has moved or turned in this tick, or moved in
// the one before. It needs SampleAll.
func (enc *Encoder) Stirred() bool {
	return enc.sample.changed&(changedPosition|changedRotation) != 0 || enc.sample.before != Vec3{}
}

// CorrectSlow brings a slow baseline of the entity just committed back to it. If no update can say
// how, it returns whole, and the baseline has to be sent. It needs SampleAll.
func (enc *Encoder) CorrectSlow(e *Entity, b *Baseline, level uint8) (update wire.Packed, whole bool) {
	s, u := &enc.sample, wire.Update{Turn: wire.TurnNone}
	chosen := s.chooseSlowMove(&u, &b.Motion, level)
	s.chooseTurn(&u, e, b.Turn, level)
	return s.apply(&u, chosen, e, b, level)
}

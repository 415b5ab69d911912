package state

import (
	"math"

	"github.com/kagami/kagami/internal/wire"
)

const (
	// tolerance is one quantum, less room for the rounding of float64.
	tolerance = 0.999
	// maxStep keeps a velocity within an int32.
	maxStep = 1 << 22
)

// roundDown keeps the rounding of a float32 from ever adding to an entity's safe distance.
const roundDown = 1 - 1.0/(1<<21)

// SetSafeDistance says how far the entity may move before its steady keys must be read again.
func (e *Entity) SetSafeDistance(safeDistance float64) {
	e.safeDistance = float32(min(safeDistance, math.MaxFloat32)) * roundDown
}

// HasSafeDistance reports whether the entity's steady keys are sure to be what they were.
func (e *Entity) HasSafeDistance() bool { return e.safeDistance > 0 }

// RunsLow reports whether the entity just committed would have no safe distance after another such step.
func (enc *Encoder) RunsLow(e *Entity) bool { return e.safeDistance <= enc.stride*1.25 }

// A trail is how an entity last moved, in quanta.
type trail struct {
	at                  Vec3
	stepX, stepY, stepZ float32
	tick                uint32
}

func (t *trail) step() Vec3 { return Vec3{float64(t.stepX), float64(t.stepY), float64(t.stepZ)} }

// A sample is what Commit has learnt of the entity at hand, in quanta. Its baselines, of whatever
// rate or profile, are corrected from this.
type sample struct {
	at, step Vec3
	before   Vec3 // the step before, or zero
	off      Vec3 // from the baseline at hand
	follows  bool // the entity was committed in the tick before, too
	changed  changes
	tick     uint32
}

func (s *sample) jumped() bool { return s.changed&(teleported|newborn) != 0 }

// observe follows the entity to tick, and reports whether its Motion has strayed. It takes a
// sample only if some baseline may need one.
func (enc *Encoder) observe(e *Entity, tick uint32) (strayed, sampled bool) {
	t := &e.trail
	at := Vec3{e.Position.X * enc.perUnit, e.Position.Y * enc.perUnit, e.Position.Z * enc.perUnit}
	m := &e.Motion
	step, off := at.sub(t.at), at.sub(Vec3{float64(m.Axis(0, tick)), float64(m.Axis(1, tick)), float64(m.Axis(2, tick))})
	enc.stride = float32((math.Abs(step.X) + math.Abs(step.Y) + math.Abs(step.Z)) * enc.quantum)
	e.safeDistance = e.safeDistance*roundDown - enc.stride
	strayed = off.beyond(tolerance)
	if sampled = strayed || e.changed&^(changedPosition|listed) != 0 || e.dirty != 0 || enc.SampleAll; sampled {
		s := &enc.sample
		if s.changed, s.tick = e.changed, tick; s.jumped() {
			step = Vec3{}
		}
		s.at, s.step, s.off, s.before = at, step, off, t.step()
		if s.follows = t.tick == tick-1; !s.follows {
			s.before = Vec3{}
		}
	}
	t.at, t.stepX, t.stepY, t.stepZ, t.tick = at, float32(step.X), float32(step.Y), float32(step.Z), tick
	return strayed, sampled
}

// place puts a baseline where the entity is, at rest.
func (s *sample) place(m *wire.Motion) {
	*m = wire.Motion{Q: [3]int64{wire.Round(s.at.X), wire.Round(s.at.Y), wire.Round(s.at.Z)}, Since: [3]uint32{s.tick, s.tick, s.tick}}
}

// launch gives a baseline the entity's last step as its velocity, if that fits.
func (s *sample) launch(m *wire.Motion) {
	if !s.step.beyond(maxStep) {
		m.V = [3]int32{int32(wire.Round(s.step.X * 256)), int32(wire.Round(s.step.Y * 256)), int32(wire.Round(s.step.Z * 256))}
	}
}

func (v Vec3) sub(w Vec3) Vec3       { return Vec3{v.X - w.X, v.Y - w.Y, v.Z - w.Z} }
func (v Vec3) scale(by float64) Vec3 { return Vec3{v.X * by, v.Y * by, v.Z * by} }
func (v Vec3) square() float64       { return v.X*v.X + v.Y*v.Y + v.Z*v.Z }
func (v Vec3) array() [3]float64     { return [3]float64{v.X, v.Y, v.Z} }

// beyond reports whether v is longer than limit on some axis.
func (v Vec3) beyond(limit float64) bool {
	limit *= limit
	return one(v.X*v.X > limit)|one(v.Y*v.Y > limit)|one(v.Z*v.Z > limit) != 0
}

// one spares a branch where the answer is a coin toss.
func one(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

func (v Vec3) offFrom(m *wire.Motion, tick uint32) Vec3 {
	return Vec3{v.X - float64(m.Axis(0, tick)), v.Y - float64(m.Axis(1, tick)), v.Z - float64(m.Axis(2, tick))}
}

// PositionAt returns where m puts an object at tick.
func PositionAt(m *wire.Motion, tick uint32, quantum float64) Vec3 {
	perUnit := 1 / quantum // dividing by 100 gives 0.07 where multiplying by 0.01 does not
	return Vec3{float64(m.Axis(0, tick)) / perUnit, float64(m.Axis(1, tick)) / perUnit, float64(m.Axis(2, tick)) / perUnit}
}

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
	at   Vec3
	step [3]float32
	tick uint32
}

// A sample is what Commit has learnt of the entity at hand, in quanta. Its baselines, of whatever
// rate or profile, are corrected from this.
type sample struct {
	at, step [3]float64
	before   [3]float32 // the step before, if follows
	follows  bool       // the entity was committed in the tick before, too
	changed  changes
	tick     uint32
}

func (s *sample) jumped() bool { return s.changed&(teleported|newborn) != 0 }

// observe follows the entity to tick, and reports whether its Motion has strayed.
func (enc *Encoder) observe(e *Entity, tick uint32) (strayed bool) {
	s, m, t := &enc.sample, &e.Motion, &e.trail
	x, y, z := e.Position.X*enc.perUnit, e.Position.Y*enc.perUnit, e.Position.Z*enc.perUnit
	dx, dy, dz := x-t.at.X, y-t.at.Y, z-t.at.Z
	enc.stride = float32((math.Abs(dx) + math.Abs(dy) + math.Abs(dz)) * enc.quantum)
	e.safeDistance = e.safeDistance*roundDown - enc.stride
	if e.changed&(teleported|newborn) != 0 {
		dx, dy, dz = 0, 0, 0
	}
	s.at[0], s.at[1], s.at[2], s.step[0], s.step[1], s.step[2] = x, y, z, dx, dy, dz
	s.before, s.follows, s.changed, s.tick = t.step, t.tick == tick-1, e.changed, tick
	t.at, t.step[0], t.step[1], t.step[2], t.tick = Vec3{x, y, z}, float32(dx), float32(dy), float32(dz), tick
	return math.Abs(x-float64(m.Axis(0, tick))) > tolerance || math.Abs(y-float64(m.Axis(1, tick))) > tolerance ||
		math.Abs(z-float64(m.Axis(2, tick))) > tolerance
}

// place puts a baseline where the entity is, at rest.
func (s *sample) place(m *wire.Motion) {
	for axis, at := range &s.at {
		m.Q[axis], m.V[axis], m.Since[axis] = wire.Round(at), 0, s.tick
	}
}

// launch gives a baseline the entity's last step as its velocity, if that fits.
func (s *sample) launch(m *wire.Motion) {
	if largest(&s.step) < maxStep {
		for axis, step := range &s.step {
			m.V[axis] = int32(wire.Round(step * 256))
		}
	}
}

func largest(v *[3]float64) float64 { return max(math.Abs(v[0]), math.Abs(v[1]), math.Abs(v[2])) }

// PositionAt returns where m puts an object at tick.
func PositionAt(m *wire.Motion, tick uint32, quantum float64) Vec3 {
	perUnit := 1 / quantum // dividing by 100 gives 0.07 where multiplying by 0.01 does not
	return Vec3{float64(m.Axis(0, tick)) / perUnit, float64(m.Axis(1, tick)) / perUnit, float64(m.Axis(2, tick)) / perUnit}
}

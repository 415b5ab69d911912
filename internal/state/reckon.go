package state

import (
	"math"

	"github.com/kagami/kagami/internal/wire"
)

const (
	// tolerance is one quantum, less room for the rounding of float64.
	tolerance = 0.999
	// steadiness is how closely, in quanta, two steps agree for a velocity to be sent.
	steadiness = 1.0 / 64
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

// quanta is a position, or a difference of two, as it travels.
type quanta struct{ x, y, z int64 }

// reckon follows the entity to tick. If its Motion has strayed, it corrects that, and
// returns by how much.
func (enc *Encoder) reckon(e *Entity, tick uint32) (delta quanta, corrected bool) {
	m, t := &e.Motion, &e.trail
	x, y, z := e.Position.X*enc.perUnit, e.Position.Y*enc.perUnit, e.Position.Z*enc.perUnit
	dx, dy, dz := x-t.at.X, y-t.at.Y, z-t.at.Z
	enc.stride = float32((math.Abs(dx) + math.Abs(dy) + math.Abs(dz)) * enc.quantum)
	e.safeDistance = e.safeDistance*roundDown - enc.stride
	was := quanta{m.Axis(0, tick), m.Axis(1, tick), m.Axis(2, tick)}
	jumped := e.changed&(teleported|newborn) != 0
	if jumped || math.Abs(x-float64(was.x)) > tolerance || math.Abs(y-float64(was.y)) > tolerance || math.Abs(z-float64(was.z)) > tolerance {
		now := quanta{wire.Round(x), wire.Round(y), wire.Round(z)}
		m.Q[0], m.Q[1], m.Q[2], m.V, m.Since = now.x, now.y, now.z, [3]int32{}, tick
		if jumped {
			dx, dy, dz = 0, 0, 0
		} else if steady(dx, t.stepX) && steady(dz, t.stepZ) && steady(dy, t.stepY) && t.tick == tick-1 {
			m.V[0], m.V[1], m.V[2] = int32(wire.Round(dx*256)), int32(wire.Round(dy*256)), int32(wire.Round(dz*256))
		}
		delta, corrected = quanta{now.x - was.x, now.y - was.y, now.z - was.z}, true
	}
	t.at, t.stepX, t.stepY, t.stepZ, t.tick = Vec3{x, y, z}, float32(dx), float32(dy), float32(dz), tick
	return delta, corrected
}

func steady(step float64, before float32) bool {
	return math.Abs(step-float64(before)) <= steadiness && math.Abs(step) < maxStep
}

// PositionAt returns where m puts an object at tick.
func PositionAt(m *wire.Motion, tick uint32, quantum float64) Vec3 {
	perUnit := 1 / quantum // dividing by 100 gives 0.07 where multiplying by 0.01 does not
	return Vec3{float64(m.Axis(0, tick)) / perUnit, float64(m.Axis(1, tick)) / perUnit, float64(m.Axis(2, tick)) / perUnit}
}

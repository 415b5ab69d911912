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

// A trail is how an entity last moved, in quanta.
type trail struct {
	at   [3]float64
	step [3]float32
	tick uint32
}

// A correction is a change to a wire.Motion.
type correction struct {
	delta [3]int64
	due   bool
}

// reckon follows the entity to tick, and corrects its Motion if that has strayed.
func (e *Entity) reckon(tick uint32, perUnit float64) (c correction) {
	m, t := &e.Motion, &e.trail
	x, y, z := e.Position.X*perUnit, e.Position.Y*perUnit, e.Position.Z*perUnit
	if e.changed&(teleported|newborn) != 0 ||
		math.Abs(x-float64(m.Axis(0, tick))) > tolerance ||
		math.Abs(y-float64(m.Axis(1, tick))) > tolerance ||
		math.Abs(z-float64(m.Axis(2, tick))) > tolerance {
		return e.correct(tick, [3]float64{x, y, z})
	}
	t.step[0], t.step[1], t.step[2] = float32(x-t.at[0]), float32(y-t.at[1]), float32(z-t.at[2])
	t.at[0], t.at[1], t.at[2], t.tick = x, y, z, tick
	return c
}

func (e *Entity) correct(tick uint32, at [3]float64) correction {
	m, t := &e.Motion, &e.trail
	c := correction{due: true}
	jumped := e.changed&(teleported|newborn) != 0
	steady := !jumped && t.tick == tick-1
	var steps [3]float64
	for axis, now := range at {
		step := now - t.at[axis]
		steady = steady && math.Abs(step-float64(t.step[axis])) <= steadiness && math.Abs(step) < maxStep
		q := wire.Round(now)
		c.delta[axis] = q - m.Axis(axis, tick)
		m.Q[axis], m.V[axis] = q, 0
		steps[axis], t.step[axis], t.at[axis] = step, float32(step), now
	}
	if steady {
		for axis, step := range steps {
			m.V[axis] = int32(wire.Round(step * 256))
		}
	}
	if jumped {
		t.step = [3]float32{}
	}
	m.Since, t.tick = tick, tick
	return c
}

// PositionAt returns where m puts an object at tick.
func PositionAt(m *wire.Motion, tick uint32, quantum float64) Vec3 {
	perUnit := 1 / quantum // dividing by 100 gives 0.07 where multiplying by 0.01 does not
	return Vec3{float64(m.Axis(0, tick)) / perUnit, float64(m.Axis(1, tick)) / perUnit, float64(m.Axis(2, tick)) / perUnit}
}

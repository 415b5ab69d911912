package state

import (
	"math"

	"github.com/kagami/kagami/internal/wire"
)

// A baseline's rotation is good to a third of a degree, which a distant child would turn into a
// large error and a judder. So such a child's parent has a spin too: its yaw, pitch and roll, in
// fine steps, dead-reckoned as a position is.

// spinReach is the distance, in quanta, at which a baseline's rotation misplaces a child by about one.
const spinReach = 800

const spinStepsPerRadian = wire.SpinSteps / (2 * math.Pi)

// Spins reports whether a server's entity needs a spin.
func (e *Entity) Spins() bool { return e.Related() && e.family().reach > spinReach*e.World.Quantum }

// A Spin is a server's baseline of one. Its zero value has yet to be set.
type Spin struct {
	Motion wire.Motion

	angles [3]float64 // in steps, as of the last Correct
	set    bool
}

// Correct brings the spin back to a rotation of e, if it misplaces e's farthest descendant by a
// quantum. It reports whether it did.
func (s *Spin) Correct(e *Entity, r *Rotation, tick uint32) (corrected bool) {
	angles, tolerance := anglesOf(r, e.Plane), max(e.World.Quantum/e.family().reach*spinStepsPerRadian, 1)
	corrected = !s.set
	for axis, angle := range angles {
		corrected = corrected || math.Abs(math.Remainder(angle-float64(s.Motion.Axis(axis, tick)), wire.SpinSteps)) > tolerance
	}
	if corrected {
		s.Motion = wire.Motion{Since: [3]uint32{tick, tick, tick}}
		for axis, angle := range angles {
			if s.Motion.Q[axis] = wire.Round(angle); s.set {
				s.Motion.V[axis] = int32(wire.Round(math.Remainder(angle-s.angles[axis], wire.SpinSteps) * 256))
			}
		}
	}
	s.angles, s.set = angles, true
	return corrected
}

// upIsZ renames the axes, so that the plane's up is Z and its forward X.
func upIsZ(q Quat, p Plane) Quat {
	if p == XY {
		return q
	}
	return Quat{q.Z, q.X, q.Y, q.W}
}

// anglesOf returns the yaw, pitch and roll, in steps. Straight up or down, one of the two half
// angles is arbitrary, and any value gives the same rotation.
func anglesOf(r *Rotation, p Plane) (angles [3]float64) {
	if angles[0] = r.Yaw; r.Tilted {
		q := upIsZ(r.Tilt, p)
		sum, difference := math.Atan2(q.Z+q.X, q.W-q.Y), math.Atan2(q.Z-q.X, q.W+q.Y)
		pitch := 2*math.Atan2(math.Hypot(q.W+q.Y, q.Z-q.X), math.Hypot(q.W-q.Y, q.Z+q.X)) - math.Pi/2
		angles = [3]float64{sum + difference, pitch, sum - difference}
	}
	for axis, angle := range angles {
		angles[axis] = math.Remainder(angle, 2*math.Pi) * spinStepsPerRadian
	}
	return angles
}

// SpinAt returns the rotation that a spin gives at tick.
func SpinAt(m *wire.Motion, tick uint32, p Plane) Rotation {
	angle := func(axis int) float64 { return float64(m.Axis(axis, tick)&(wire.SpinSteps-1)) / spinStepsPerRadian }
	yaw, pitch, roll := Rotation{Yaw: angle(0)}, angle(1), angle(2)
	if pitch == 0 && roll == 0 {
		return yaw
	}
	sinPitch, cosPitch := math.Sincos(pitch / 2)
	sinRoll, cosRoll := math.Sincos(roll / 2)
	tilt := Quat{Y: sinPitch, W: cosPitch}.Mul(Quat{X: sinRoll, W: cosRoll})
	return Rotation{Tilted: true, Tilt: yaw.Quat(p).Mul(upIsZ(upIsZ(tilt, p), p))} // twice undoes it
}

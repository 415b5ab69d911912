package track

import (
	"math"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/state"
)

// A Transform is where an object is drawn, and how it is turned.
type Transform struct {
	Position identity.Vec3
	Rotation state.Quat
}

// Towards returns the transform a fraction of the way from a to b.
func (a Transform) Towards(b Transform, fraction float64) Transform {
	return Transform{a.Position.Add(b.Position.Sub(a.Position).Scale(fraction)), Slerp(a.Rotation, b.Rotation, fraction)}
}

// An Offset is the difference between two drawings of one object.
type Offset struct {
	position identity.Vec3
	turn     state.Quat
}

// OffsetFrom returns what takes b to a.
func (a Transform) OffsetFrom(b Transform) Offset {
	return Offset{a.Position.Sub(b.Position), a.Rotation.Mul(b.Rotation.Inverse())}
}

// Plus returns a with a share of an offset, from 0 to 1.
func (a Transform) Plus(o Offset, share float64) Transform {
	return Transform{a.Position.Add(o.position.Scale(share)), Slerp(state.Quat{W: 1}, o.turn, share).Mul(a.Rotation)}
}

// Slerp turns from a to b the short way, at a steady rate.
func Slerp(a, b state.Quat, t float64) state.Quat {
	dot := a.X*b.X + a.Y*b.Y + a.Z*b.Z + a.W*b.W
	wa, wb := 1-t, t
	if angle := math.Acos(min(math.Abs(dot), 1)); angle > 1e-4 {
		wa, wb = math.Sin(wa*angle), math.Sin(wb*angle)
	}
	wb = math.Copysign(wb, dot)
	q, _ := state.Quat{X: wa*a.X + wb*b.X, Y: wa*a.Y + wb*b.Y, Z: wa*a.Z + wb*b.Z, W: wa*a.W + wb*b.W}.Unit()
	return q
}

// Of returns a pose as a Transform.
func Of(p state.Pose, plane state.Plane) Transform {
	return Transform{identity.Vec3(p.Position), p.Rotation.Quat(plane)}
}

// Compose returns where something is drawn whose transform in a's space is local.
func (a Transform) Compose(local Transform) Transform {
	return Transform{a.Position.Add(identity.Vec3(a.Rotation.Rotate(state.Vec3(local.Position)))), a.Rotation.Mul(local.Rotation)}
}

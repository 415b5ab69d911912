package state

import (
	"math"

	"github.com/kagami/kagami/internal/wire"
)

// MaxCoordinate bounds every coordinate, range and yaw.
const MaxCoordinate = 1e9

// Vec3 converts to identity.Vec3.
type Vec3 struct{ X, Y, Z float64 }

// Valid reports whether v may be a position. NaN fails every comparison.
func (v Vec3) Valid() bool {
	return math.Abs(v.X) <= MaxCoordinate && math.Abs(v.Y) <= MaxCoordinate && math.Abs(v.Z) <= MaxCoordinate
}

// Within reports whether v is at most radius from centre. Every route to that answer
// comes through here, with the rounding pinned, so that all agree on the boundary.
func (v Vec3) Within(centre Vec3, radius float64) bool {
	x, y, z := v.X-centre.X, v.Y-centre.Y, v.Z-centre.Z
	return float64(x*x)+float64(y*y)+float64(z*z) <= radius*radius
}

// Quat converts to identity.Quat.
type Quat struct{ X, Y, Z, W float64 }

// Unit returns q at length one, if it has a usable length.
func (q Quat) Unit() (Quat, bool) {
	n := math.Sqrt(q.X*q.X + q.Y*q.Y + q.Z*q.Z + q.W*q.W)
	if math.Abs(n-1) < 1e-12 {
		return q, true
	}
	return Quat{q.X / n, q.Y / n, q.Z / n, q.W / n}, n > 1e-9 && n <= MaxCoordinate
}

// Plane converts to identity.Plane.
type Plane uint8

// The ground planes.
const (
	XZ Plane = iota
	XY
)

// Ground returns the two coordinates of v that lie in the plane.
func (p Plane) Ground(v Vec3) (a, b float64) {
	if p == XY {
		return v.X, v.Y
	}
	return v.X, v.Z
}

// A Rotation is a yaw about the plane's up axis or, if Tilted, the quaternion Tilt.
// A yaw stays a yaw because an object learns its plane only when it is spawned.
type Rotation struct {
	Yaw    float64
	Tilted bool
	Tilt   Quat
}

// RotationOf undoes Turn.
func RotationOf(t wire.Turn) Rotation {
	if !t.Quaternion {
		return Rotation{Yaw: t.Yaw()}
	}
	c := t.Components()
	q, _ := Quat{c[0], c[1], c[2], c[3]}.Unit()
	return Rotation{Tilted: true, Tilt: q}
}

func validYaw(yaw float64) bool { return math.Abs(yaw) <= MaxCoordinate }

// Quat returns the rotation as a quaternion.
func (r *Rotation) Quat(p Plane) Quat {
	if r.Tilted {
		return r.Tilt
	}
	sin, cos := math.Sincos(r.Yaw / 2)
	if p == XY {
		return Quat{Z: sin, W: cos}
	}
	return Quat{Y: sin, W: cos}
}

// Facing returns where the rotation turns the plane's forward axis: +Z, or +X for XY.
func (r *Rotation) Facing(p Plane) Vec3 {
	q := r.Quat(p)
	if p == XY {
		return Vec3{1 - 2*(q.Y*q.Y+q.Z*q.Z), 2 * (q.X*q.Y + q.W*q.Z), 2 * (q.X*q.Z - q.W*q.Y)}
	}
	return Vec3{2 * (q.X*q.Z + q.W*q.Y), 2 * (q.Y*q.Z - q.W*q.X), 1 - 2*(q.X*q.X+q.Y*q.Y)}
}

// Heading returns the yaw, or that of a quaternion's facing.
func (r *Rotation) Heading(p Plane) float64 {
	if !r.Tilted {
		return r.Yaw
	}
	f := r.Facing(p)
	if p == XY {
		return math.Atan2(f.Y, f.X)
	}
	return math.Atan2(f.X, f.Z)
}

// Turn returns the rotation as it travels.
func (r *Rotation) Turn(p Plane) wire.Turn {
	if !r.Tilted {
		return wire.YawTurn(r.Yaw)
	}
	const level = 1e-6
	q := r.Tilt
	if a, b := p.Ground(Vec3{q.X, q.Y, q.Z}); math.Abs(a) < level && math.Abs(b) < level {
		return wire.YawTurn(r.Heading(p))
	}
	return wire.QuaternionTurn([4]float64{q.X, q.Y, q.Z, q.W})
}

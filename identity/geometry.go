package identity

import (
	"math"

	"github.com/kagami/kagami/internal/state"
)

// MaxCoordinate bounds each coordinate of a position, in both directions.
const MaxCoordinate = 1e9

// A Vec3 is a point or a direction in world space.
type Vec3 struct{ X, Y, Z float64 }

// Add returns v+w.
func (v Vec3) Add(w Vec3) Vec3 { return Vec3{v.X + w.X, v.Y + w.Y, v.Z + w.Z} }

// Sub returns v-w.
func (v Vec3) Sub(w Vec3) Vec3 { return Vec3{v.X - w.X, v.Y - w.Y, v.Z - w.Z} }

// Scale returns v times k.
func (v Vec3) Scale(k float64) Vec3 { return Vec3{v.X * k, v.Y * k, v.Z * k} }

// Dot returns the dot product.
func (v Vec3) Dot(w Vec3) float64 { return v.X*w.X + v.Y*w.Y + v.Z*w.Z }

// Len returns the length.
func (v Vec3) Len() float64 { return math.Sqrt(v.Dot(v)) }

// Within reports whether v is at most radius from centre.
// It is the test that distance strategies and radius queries make.
func (v Vec3) Within(centre Vec3, radius float64) bool {
	return state.Vec3(v).Within(state.Vec3(centre), radius)
}

// A Quat is a rotation. Quat{W: 1} turns nothing.
type Quat struct{ X, Y, Z, W float64 }

// A Plane is the ground: what cells are laid out on, and what a yaw turns in.
type Plane uint8

const (
	// XZ has Y up. Yaw 0 faces +Z, and yaw π/2 faces +X.
	XZ = Plane(state.XZ)
	// XY is for 2D games. Yaw 0 faces +X, and yaw π/2 faces +Y.
	XY = Plane(state.XY)
)

// Ground returns the two coordinates of v that lie in the plane.
func (p Plane) Ground(v Vec3) (a, b float64) { return state.Plane(p).Ground(state.Vec3(v)) }

// Yaw returns the angle about the up axis that q faces, such as for a sprite.
func (p Plane) Yaw(q Quat) float64 {
	return (&state.Rotation{Tilted: true, Tilt: state.Quat(q)}).Heading(state.Plane(p))
}

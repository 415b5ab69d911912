package state

import "math"

// A Pose is a position and a rotation, in the world or in a parent's space. The zero Pose changes
// nothing that it is composed with.
type Pose struct {
	Position Vec3
	Rotation Rotation
}

// Compose returns where something is whose pose in p's space is local. Two yaws make a yaw.
func (p Pose) Compose(local Pose, plane Plane) Pose {
	return p.compose(p.Rotation.Quat(plane), &local, plane)
}

// compose is given p's rotation as q, which many children can share.
func (p *Pose) compose(q Quat, local *Pose, plane Plane) Pose {
	out := Pose{Position: p.Position.add(q.Rotate(local.Position))}
	if p.Rotation.Tilted || local.Rotation.Tilted {
		out.Rotation.Tilted = true
		out.Rotation.Tilt, _ = q.Mul(local.Rotation.Quat(plane)).Unit()
	} else if out.Rotation.Yaw = p.Rotation.Yaw + local.Rotation.Yaw; !validYaw(out.Rotation.Yaw) {
		out.Rotation.Yaw = math.Remainder(out.Rotation.Yaw, 2*math.Pi)
	}
	return out
}

// Relative undoes Compose: it returns the pose in p's space of something that is at outer.
func (p Pose) Relative(outer Pose, plane Plane) Pose {
	back := Pose{Rotation: Rotation{Yaw: -p.Rotation.Yaw}}
	if p.Rotation.Tilted {
		back.Rotation = Rotation{Tilted: true, Tilt: p.Rotation.Tilt.Inverse()}
	}
	return back.Compose(Pose{outer.Position.sub(p.Position), outer.Rotation}, plane)
}

// Mul returns the rotation that turns by r, and then by q.
func (q Quat) Mul(r Quat) Quat {
	return Quat{
		X: q.W*r.X + q.X*r.W + q.Y*r.Z - q.Z*r.Y,
		Y: q.W*r.Y + q.Y*r.W + q.Z*r.X - q.X*r.Z,
		Z: q.W*r.Z + q.Z*r.W + q.X*r.Y - q.Y*r.X,
		W: q.W*r.W - q.X*r.X - q.Y*r.Y - q.Z*r.Z,
	}
}

// Inverse returns the rotation that undoes a unit q.
func (q Quat) Inverse() Quat { return Quat{-q.X, -q.Y, -q.Z, q.W} }

// Rotate turns v by a unit q.
func (q Quat) Rotate(v Vec3) Vec3 {
	axis := Vec3{q.X, q.Y, q.Z}
	t := axis.cross(v).scale(2)
	return v.add(t.scale(q.W)).add(axis.cross(t))
}

func (v Vec3) add(w Vec3) Vec3 { return Vec3{v.X + w.X, v.Y + w.Y, v.Z + w.Z} }

func (v Vec3) cross(w Vec3) Vec3 {
	return Vec3{v.Y*w.Z - v.Z*w.Y, v.Z*w.X - v.X*w.Z, v.X*w.Y - v.Y*w.X}
}

// Clamped returns the valid position that is nearest to v.
func (v Vec3) Clamped() Vec3 {
	if v.Valid() {
		return v
	}
	clamp := func(x float64) float64 { return min(max(x, -MaxCoordinate), MaxCoordinate) }
	return Vec3{clamp(v.X), clamp(v.Y), clamp(v.Z)}
}

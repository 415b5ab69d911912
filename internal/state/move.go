package state

import "github.com/kagami/kagami/internal/wire"

// A Move is a transform as its owner writes it: absolute and exact.
type Move struct {
	Position Vec3
	Rotation Rotation
	Teleport bool
}

// AppendMove appends a client's transform.
func (e *Entity) AppendMove(b []byte) []byte {
	var flags byte
	if e.changed&teleported != 0 {
		flags |= wire.MoveTeleport
	}
	e.changed = 0
	p, q := e.Position, e.Rotation.Tilt
	if e.Rotation.Tilted {
		return wire.AppendFloat64(append(b, flags|wire.MoveQuaternion), p.X, p.Y, p.Z, q.X, q.Y, q.Z, q.W)
	}
	return wire.AppendFloat64(append(b, flags), p.X, p.Y, p.Z, e.Rotation.Yaw)
}

// ReadMove reads what AppendMove wrote, and fails on what no setter would have taken.
func ReadMove(r *wire.Reader) Move {
	flags := r.Byte()
	m := Move{Position: Vec3{r.Float64(), r.Float64(), r.Float64()}, Teleport: flags&wire.MoveTeleport != 0}
	ok := true
	if m.Rotation.Tilted = flags&wire.MoveQuaternion != 0; m.Rotation.Tilted {
		m.Rotation.Tilt, ok = Quat{r.Float64(), r.Float64(), r.Float64(), r.Float64()}.Unit()
	} else {
		m.Rotation.Yaw = r.Float64()
	}
	if !ok || !m.Position.Valid() || !validYaw(m.Rotation.Yaw) {
		r.Failf("position %v with rotation %v is out of range", m.Position, m.Rotation)
	}
	return m
}

// AcceptMove stores an owner's move on the server.
func (e *Entity) AcceptMove(m Move) {
	e.Position, e.Rotation = m.Position, m.Rotation
	e.touch(changedPosition | changedRotation)
	if m.Teleport {
		e.touch(teleported)
	}
}

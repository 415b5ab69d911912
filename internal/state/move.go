package state

import (
	"encoding/binary"
	"math"

	"github.com/kagami/kagami/internal/wire"
)

// A Move is a transform as its owner writes it. It is absolute, so that none depends on another
// having been accepted.
type Move struct {
	Position Vec3
	Rotation Rotation
	Teleport bool
	// Time is when the owner made it, as wire.MoveTime gives, if it is Timed.
	Time  uint16
	Timed bool
}

// A compact move is far finer than what observers get, since the server's game goes by it.
const (
	movePartsPerQuantum = 10
	moveYawSteps        = 8192
	moveComponentUnit   = 8191
	// maxMoveParts keeps a coordinate exact in a float64, with its sign.
	maxMoveParts = 1 << 52
)

// AppendMove appends a client's local transform. In the current profile it has its time, and is rounded
// unless it is a teleport.
func (e *Entity) AppendMove(b []byte, current bool, time uint16) []byte {
	if !current {
		return e.appendMove(b, 0, false)
	}
	return binary.LittleEndian.AppendUint16(e.appendMove(b, wire.MoveTimed, true), time)
}

func (e *Entity) appendMove(b []byte, flags byte, compact bool) []byte {
	if e.changed&teleported != 0 {
		flags |= wire.MoveTeleport
	}
	e.changed = 0
	local := e.Local()
	p, q := local.Position, local.Rotation.Tilt
	rotation, unit := []float64{local.Rotation.Yaw}, moveYawSteps/(2*math.Pi)
	if local.Rotation.Tilted {
		flags, rotation, unit = flags|wire.MoveQuaternion, []float64{q.X, q.Y, q.Z, q.W}, moveComponentUnit
	}
	parts := p.scale(movePartsPerQuantum / e.World.Quantum)
	// Rounding must not take a move out of range.
	nearLimit := p.beyond(MaxCoordinate-e.World.Quantum) || math.Abs(rotation[0]) > MaxCoordinate-1
	if !compact || flags&wire.MoveTeleport != 0 || nearLimit || parts.beyond(maxMoveParts) {
		return wire.AppendFloat64(wire.AppendFloat64(append(b, flags), p.X, p.Y, p.Z), rotation...)
	}
	b = append(b, flags|wire.MoveCompact)
	for _, part := range parts.array() {
		b = wire.AppendVarint(b, wire.Round(part))
	}
	for _, part := range rotation {
		b = wire.AppendVarint(b, wire.Round(part*unit))
	}
	return b
}

// ReadMove reads what AppendMove wrote, and fails on what no setter would have taken.
func ReadMove(r *wire.Reader, quantum float64) Move {
	flags := r.Byte()
	read := func(perUnit float64) float64 {
		if flags&wire.MoveCompact == 0 {
			return r.Float64()
		}
		return float64(r.Varint()) / perUnit
	}
	parts := movePartsPerQuantum / quantum
	m := Move{Position: Vec3{read(parts), read(parts), read(parts)}, Teleport: flags&wire.MoveTeleport != 0}
	ok := true
	if m.Rotation.Tilted = flags&wire.MoveQuaternion != 0; m.Rotation.Tilted {
		m.Rotation.Tilt, ok = Quat{read(moveComponentUnit), read(moveComponentUnit), read(moveComponentUnit), read(moveComponentUnit)}.Unit()
	} else {
		m.Rotation.Yaw = read(moveYawSteps / (2 * math.Pi))
	}
	if m.Timed = flags&wire.MoveTimed != 0; m.Timed {
		m.Time = uint16(r.Byte()) | uint16(r.Byte())<<8
	}
	if !ok || !m.Position.Valid() || !validYaw(m.Rotation.Yaw) {
		r.Failf("position %v with rotation %v is out of range", m.Position, m.Rotation)
	}
	return m
}

// AcceptMove stores an owner's move on the server.
func (e *Entity) AcceptMove(m Move) {
	e.Position, e.Rotation = m.Position, m.Rotation
	c := changedPosition | changedRotation
	if m.Teleport {
		c |= teleported
	}
	e.touch(c)
	e.moved(c)
}

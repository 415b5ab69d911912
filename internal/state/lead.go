package state

import "github.com/kagami/kagami/internal/wire"

// While an owner moves an object, its baselines follow the path that is to be drawn, which runs a
// little late. This file puts that path before the Encoder, and gives clients the rest of the way.

// A standIn is the state of an entity that is being sent by its drawn pose.
type standIn struct {
	actual Pose // while the drawn one stands in for it
	active bool
	lead   wire.Lead // of this tick, once it is committed
}

// CanLead reports whether a lead can take a client from a drawn position to the entity's.
func (e *Entity) CanLead(drawn Vec3) bool {
	return !e.Position.sub(drawn).beyond(wire.MaxChange / 2 * e.World.Quantum)
}

// StandIn makes the next Commit take drawn as the entity's pose. Nothing but the Encoder may read
// the entity until StandDown.
func (e *Entity) StandIn(drawn Pose) {
	x := e.extra()
	if x.standIn == nil {
		x.standIn = new(standIn)
	}
	*x.standIn = standIn{actual: Pose{e.Position, e.Rotation}, active: true}
	e.Position, e.Rotation = drawn.Position, drawn.Rotation
	e.safeDistance = 0 // Commit measures the drawn stride, and interest goes by the true one
	e.touch(changedPosition | changedRotation)
}

// StandDown gives the committed entity its own pose back, and returns its lead in this tick.
func (e *Entity) StandDown(tick uint64) wire.Lead {
	s, drawn := e.extras.standIn, Pose{e.Position, e.Rotation}
	if e.Position, e.Rotation, s.active = s.actual.Position, s.actual.Rotation, false; drawn == s.actual {
		e.extras.standIn = nil
		return wire.Lead{}
	}
	if drawn.Position != e.Position {
		off := e.Position.scale(1/e.World.Quantum).offFrom(&e.Motion, uint32(tick))
		s.lead.Offset = [3]int32{nearest(off.X), nearest(off.Y), nearest(off.Z)}
	}
	switch turn := e.Rotation.Turn(e.Plane); {
	case drawn.Rotation == e.Rotation || turn == e.Turn:
	case turn.Quaternion || e.Turn.Quaternion:
		q := e.Rotation.Quat(e.Plane)
		s.lead.Tilt = wire.QuaternionTurn([4]float64{q.X, q.Y, q.Z, q.W})
	default:
		s.lead.Yaw = shortWay(int32(turn.Bits)-int32(e.Turn.Bits), 0)
	}
	return s.lead
}

// DropLead precedes CommitFinal, which is to send the entity's own pose.
func (e *Entity) DropLead() {
	if e.standIn() != nil {
		e.extras.standIn = nil
		e.changed |= changedPosition | changedRotation
	}
}

func (e *Entity) standIn() *standIn {
	if e.extras == nil {
		return nil
	}
	return e.extras.standIn
}

// Lead returns the lead of a committed entity, or nil if it has none.
func (e *Entity) Lead() *wire.Lead {
	if e.marks&guarded == 0 { // which spares the others a cache line
		return nil
	}
	if s := e.standIn(); s != nil && s.lead != (wire.Lead{}) {
		return &s.lead
	}
	return nil
}

// appendReleasedActual is AppendReleased for an entity with a stand-in. The released profile has
// no leads, so it gets the entity's own pose.
func (enc *Encoder) appendReleasedActual(b []byte, e *Entity, base *Baseline, s *standIn) []byte {
	sample, rotation := enc.sample, e.Rotation
	enc.sample.at, enc.sample.follows, e.Rotation, s.active = s.actual.Position.scale(enc.perUnit), false, s.actual.Rotation, false
	b = enc.AppendReleased(b, e, base)
	enc.sample, e.Rotation, s.active = sample, rotation, true
	return b
}

// FollowLead is Follow for a tick in which the entity has a lead.
func (e *Entity) FollowLead(l *wire.Lead, tick uint32, quantum float64) {
	baseline := e.Baseline
	for axis, offset := range &l.Offset {
		e.Motion.Q[axis] += int64(offset)
	}
	if e.Turn = l.Turned(e.Turn); e.Turn != baseline.Turn && e.Spin() != nil { // the spin runs as late as the baseline
		f := e.family()
		defer func(spin *wire.Motion) { f.spin = spin }(f.spin)
		f.spin = nil
	}
	e.Follow(tick, quantum)
	e.Baseline = baseline
}

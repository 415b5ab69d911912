package state

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/wire"
)

// A Snapshot is all that is predicted of an entity, exactly. A child's is in its parent's space.
type Snapshot struct {
	Position Vec3
	Rotation Rotation
	Values   [][]byte // the encodings of the predicted fields
}

// Predictable is the side of a Var that prediction uses.
type Predictable interface {
	Writable
	// Baseline returns the encoding of what the server last sent.
	Baseline(f *FieldInfo) []byte
	// Load gives a client's copy an encoded value. No hook hears of it.
	Load(f *FieldInfo, encoded []byte)
	// Announce tells the hooks of a client's copy of its change since it had an encoded value.
	Announce(f *FieldInfo, old []byte)
}

// PredictedFields returns the fields that are tagged as predicted.
func (t *Type) PredictedFields() (fields []*FieldInfo) {
	for _, f := range t.Fields {
		if f.Predicted {
			fields = append(fields, f)
		}
	}
	return fields
}

func (e *Entity) predictable(f *FieldInfo) Predictable { return e.Field(f).(Predictable) }

// Save copies the transform and some predicted fields into s, whose memory it reuses.
func (e *Entity) Save(s *Snapshot, fields []*FieldInfo) {
	local := e.Local()
	if s.Position, s.Rotation = local.Position, local.Rotation; s.Values == nil {
		s.Values = make([][]byte, len(fields))
	}
	for i, f := range fields {
		s.Values[i], _ = e.predictable(f).AppendWrite(s.Values[i][:0], f) // Commit reports a value that cannot be encoded
	}
}

// Load undoes Save on a client. No hook hears of it.
func (e *Entity) Load(s *Snapshot, fields []*FieldInfo) {
	e.Place(Pose{s.Position, s.Rotation})
	for i, f := range fields {
		e.predictable(f).Load(f, s.Values[i])
	}
}

// Announce tells a client's hooks of the fields that have changed since Save.
func (e *Entity) Announce(since *Snapshot, fields []*FieldInfo) {
	for i, f := range fields {
		e.predictable(f).Announce(f, since.Values[i])
	}
}

// Exact returns the transform as it travels.
func (s *Snapshot) Exact() wire.ExactState {
	exact := wire.ExactState{Position: [...]float64{s.Position.X, s.Position.Y, s.Position.Z}}
	if q := s.Rotation.Tilt; s.Rotation.Tilted {
		exact.Quat = [...]float64{q.X, q.Y, q.Z, q.W}
	} else {
		exact.Yaw = s.Rotation.Yaw
	}
	return exact
}

// Authoritative returns what the server has of a client's entity, given the exact state in the
// frame that was last applied. The baselines of the fields are exact as they are.
func (e *Entity) Authoritative(exact *wire.ExactState, fields []*FieldInfo) (Snapshot, error) {
	p, q, ok := exact.Position, exact.Quat, true
	s := Snapshot{Position: Vec3{p[0], p[1], p[2]}, Rotation: Rotation{Yaw: exact.Yaw, Tilted: q != [4]float64{}}}
	if s.Rotation.Tilted {
		s.Rotation.Tilt, ok = Quat{q[0], q[1], q[2], q[3]}.Unit()
	}
	if !ok || !s.Position.Valid() || !validYaw(exact.Yaw) {
		return s, fmt.Errorf("the exact state of object %d is out of range", exact.ID)
	}
	for _, f := range fields {
		s.Values = append(s.Values, e.predictable(f).Baseline(f))
	}
	return s, nil
}

// Within reports whether no floating-point number of s is further than tolerance from that of
// other, and all else is equal. Those inside a value that travels as msgpack must be equal too.
func (s *Snapshot) Within(other *Snapshot, fields []*FieldInfo, tolerance float64) bool {
	near := func(a, b float64) bool { return math.Abs(a-b) <= tolerance }
	a, b := s.Exact(), other.Exact()
	within := near(a.Yaw, b.Yaw)
	for i := range a.Position {
		within = within && near(a.Position[i], b.Position[i])
	}
	for i := range a.Quat {
		within = within && near(a.Quat[i], b.Quat[i])
	}
	for i, f := range fields {
		switch {
		case bytes.Equal(s.Values[i], other.Values[i]):
		case !CanInterpolate(f.Kind):
			return false
		default:
			x, y := ReadComponents(f.Kind, s.Values[i]), ReadComponents(f.Kind, other.Values[i])
			within = within && slices.EqualFunc(x[:], y[:], near)
		}
	}
	return within
}

// SetPredicted leaves the transform and the predicted fields of a client's entity to Step, or
// returns them to their baselines at tick. Hooks hear of that.
func (e *Entity) SetPredicted(predicted bool, tick uint32) {
	for _, f := range e.Type.PredictedFields() {
		v := e.predictable(f)
		old, _ := v.AppendWrite(nil, f)
		v.slot().predicted = predicted
		v.Load(f, v.Baseline(f))
		v.Announce(f, old)
	}
	if e.LocallyOwned = predicted; !predicted {
		e.Follow(tick, e.World.Quantum)
	}
}

// Step lets step write what is predicted of a client's entity, and reports whether it teleported.
func (e *Entity) Step(replay bool, step func()) (teleport bool) {
	w := e.World
	w.stepping, w.Replaying, e.changed = e, replay, 0
	defer func() { w.stepping, w.Replaying = nil, false }()
	step()
	return e.Teleporting()
}

// Baseline implements Predictable.
func (v *Var[T]) Baseline(f *FieldInfo) []byte {
	b, _ := appendValue(nil, f.Kind, &v.sent, 0) // it came over the wire
	return b
}

func decodeValue[T any](f *FieldInfo, encoded []byte) T {
	r := wire.NewReader(encoded)
	return readValue[T](&r, f.Kind, 0, pack.FromServer)
}

// Load implements Predictable.
func (v *Var[T]) Load(f *FieldInfo, encoded []byte) { v.Value = decodeValue[T](f, encoded) }

// Announce implements Predictable.
func (v *Var[T]) Announce(f *FieldInfo, old []byte) {
	if !v.hooked() {
		return
	}
	if now, _ := v.AppendWrite(nil, f); !bytes.Equal(old, now) {
		v.announce(decodeValue[T](f, old), decodeValue[T](f, now))
	}
}

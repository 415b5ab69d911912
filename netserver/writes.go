package netserver

import (
	"fmt"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// A claim is an owner's right to write one slot. Its counter rises whenever the server sets
// the owner's copy back, and a write must quote it, so none in flight can undo that.
type claim struct {
	counter uint64
	unsent  bool
}

// A Move is the transform that an owner asks for.
type Move struct {
	Position identity.Vec3
	Rotation identity.Quat
	Teleport bool
}

type (
	moveValidator  func(c *Conn, o identity.Object, to Move) bool
	fieldValidator func(c *Conn, o identity.Object, field *state.Slot, value any) bool
)

// ValidateMove adds a check, such as of speed, on each move that an owner makes of an object of
// type T. o is still where it was. A move that is refused sets the owner's copy back.
func ValidateMove[T identity.Object](s *Server, accept func(c *Conn, o T, to Move) bool) {
	s.moveValidators.Add(s.catalog, registry.Match[T](s.catalog), func(c *Conn, o identity.Object, to Move) bool {
		return accept(c, o.(T), to)
	})
}

// ValidateField adds a check on each value that an owner writes to the field that field picks
// out of an object of type T. A value that is refused sets the owner's copy back. NaN and
// infinities are refused before any check, except inside a value that travels as msgpack.
func ValidateField[T identity.Object, V any](s *Server, field func(o T) *identity.Var[V], accept func(c *Conn, o T, value V) bool) {
	s.fieldValidators.Add(s.catalog, registry.Match[T](s.catalog), func(c *Conn, o identity.Object, written *state.Slot, value any) bool {
		return &cast.Var(field(o.(T))).Slot != written || accept(c, o.(T), *value.(*V))
	})
}

// renewClaims sets back every slot, for an owner who is new or gets the object afresh.
func (t *ties) renewClaims(typ *state.Type) {
	for slot := range typ.Slots() {
		if !typ.OwnerWrites(slot) {
			continue
		}
		if t.claims == nil {
			t.claims = make([]claim, typ.Slots())
		}
		t.claims[slot] = claim{t.claims[slot].counter + 1, true}
	}
}

// overrule sets the owner's copy of one slot back to the server's value.
func (s *Server) overrule(e *state.Entity, slot int) {
	if t := s.nodes[e.Handle].ties; t != nil && t.owner != nil {
		t.claims[slot] = claim{t.claims[slot].counter + 1, true}
		s.notice(e.Handle)
	}
}

func (s *Server) takeWrites(c *Conn, r wire.Reader) error {
	for r.More() && c.reason == nil {
		id, slot, counter, value := r.Uvarint(), r.Below(wire.FirstFieldSlot+wire.MaxFields, "a slot"), r.Uvarint(), r.Bytes()
		switch h, spawned := s.byID[id]; {
		case r.Err() != nil:
		case spawned && s.ownerOf(h) == c && !s.nodes[h].typ.OwnerWrites(slot):
			r.Failf("slot %d of a %s is not its owner's to write", slot, s.nodes[h].typ.Name)
		case spawned && s.mayWrite(c, h, slot, counter):
			r.Fail(s.takeWrite(c, h, slot, counter, value))
		default:
			s.stats.DroppedInputs++
		}
	}
	return r.Err()
}

func (s *Server) mayWrite(c *Conn, h int32, slot int, counter uint64) bool {
	return s.entities[h] != nil && s.ownerOf(h) == c && s.nodes[h].ties.claims[slot].counter == counter
}

func (s *Server) takeWrite(c *Conn, h int32, slot int, counter uint64, encoded []byte) error {
	e, o, r := s.entities[h], s.nodes[h].object, wire.NewReader(encoded)
	// settle reports whether the write still stands after a validator, which may have changed anything.
	settle := func(accepted bool) bool {
		current := s.mayWrite(c, h, slot, counter)
		if !accepted {
			if s.stats.RejectedWrites++; current {
				s.overrule(e, slot)
			}
		}
		return accepted && current
	}
	if !c.sight.Active() { // it may be back in the world by the end of the tick, holding this value
		s.stats.DroppedInputs++
		s.overrule(e, slot)
		return nil
	}
	if slot == wire.TransformSlot {
		move := state.ReadMove(&r)
		if r.End() != nil {
			return fmt.Errorf("a move of a %s: %w", e.Type.Name, r.Err())
		}
		for _, accept := range s.moveValidators.For(e.Type) {
			if !settle(accept(c, o, Move{identity.Vec3(move.Position), identity.Quat(move.Rotation.Quat(e.Plane)), move.Teleport})) {
				return nil
			}
		}
		e.AcceptMove(move)
		return nil
	}
	info := e.Type.Fields[slot-wire.FirstFieldSlot]
	field := e.Field(info).(state.Writable)
	value, finite, err := field.ReadWrite(info, encoded, s.config.Limits.MessageDepth)
	if err != nil {
		return fmt.Errorf("field %s of a %s: %w", info.Name, e.Type.Name, err)
	}
	if !settle(finite) {
		return nil
	}
	for _, accept := range s.fieldValidators.For(e.Type) {
		if !settle(accept(c, o, state.SlotOf(field), value)) {
			return nil
		}
	}
	field.AcceptWrite(value)
	return nil
}

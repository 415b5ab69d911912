package netserver

import (
	"fmt"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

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
	s.handlers.moveValidators.Add(s.catalog, registry.Match[T](s.catalog), func(c *Conn, o identity.Object, to Move) bool {
		return accept(c, o.(T), to)
	})
}

// ValidateField adds a check on each value that an owner writes to the field that field picks
// out of an object of type T. A value that is refused sets the owner's copy back. NaN and
// infinities are refused before any check, except inside a value that travels as msgpack.
func ValidateField[T identity.Object, V any](s *Server, field func(o T) *identity.Var[V], accept func(c *Conn, o T, value V) bool) {
	s.handlers.fieldValidators.Add(s.catalog, registry.Match[T](s.catalog), func(c *Conn, o identity.Object, written *state.Slot, value any) bool {
		return &cast.Var(field(o.(T))).Slot != written || accept(c, o.(T), *value.(*V))
	})
}

func (c *Conn) handleWrites(r wire.Reader) error {
	s := c.server
	for r.More() && c.reason == nil {
		id, slot, sequence, value := r.Uvarint(), r.Below(wire.FirstFieldSlot+wire.MaxFields, "a slot"), r.Uvarint(), r.Bytes()
		switch h, spawned := s.objects.ByID(id); {
		case r.Err() != nil:
		case spawned && s.objects.Entries[h].Owner == c.id && !s.objects.Entries[h].Type.OwnerWrites(slot):
			r.Failf("slot %d of a %s is not its owner's to write", slot, s.objects.Entries[h].Type.Name)
		case spawned && s.replicator.MayWrite(&c.peer, h, slot, sequence):
			r.Fail(c.handleWrite(h, slot, sequence, value))
		case spawned:
			c.drop("a write", id, dropCorrected)
		default:
			c.drop("a write", id, dropGone)
		}
	}
	return r.Err()
}

func (c *Conn) handleWrite(h int32, slot int, sequence uint64, encoded []byte) error {
	s := c.server
	e, o, r := s.objects.Entities[h], s.objects.Entries[h].Object, wire.NewReader(encoded)
	// settle reports whether the write still stands after a validator, which may have changed anything.
	settle := func(accepted bool) bool {
		current := s.replicator.MayWrite(&c.peer, h, slot, sequence)
		if !accepted {
			if s.stats.RejectedWrites++; current {
				s.replicator.Correct(h, slot)
			}
		}
		return accepted && current
	}
	if !c.peer.Observer.Active() { // it may be back in the world by the end of the tick, holding this value
		c.drop("a write", e.ID, dropNotInWorld)
		s.replicator.Correct(h, slot)
		return nil
	}
	if slot == wire.TransformSlot {
		move := state.ReadMove(&r, s.config.Quantum)
		if r.End() != nil {
			return fmt.Errorf("a move of a %s: %w", e.Type.Name, r.Err())
		}
		move = s.replicator.MoveInWorld(h, sequence, move)
		for _, accept := range s.handlers.moveValidators.For(e.Type) {
			if !settle(accept(c, o, Move{identity.Vec3(move.Position), identity.Quat(move.Rotation.Quat(e.Plane)), move.Teleport})) {
				return nil
			}
		}
		c.timeMove(h, &move, c.input.arrived)
		e.AcceptMove(move)
		return nil
	}
	info := e.Type.Fields[slot-wire.FirstFieldSlot]
	field := e.Field(info).(state.Writable)
	write, err := field.DecodeWrite(info, encoded, s.config.Limits.MessageDepth)
	if c.input.account.spent += write.Cost; err != nil {
		return fmt.Errorf("field %s of a %s: %w", info.Name, e.Type.Name, err)
	}
	if !settle(write.Finite) {
		return nil
	}
	for _, accept := range s.handlers.fieldValidators.For(e.Type) {
		if !settle(accept(c, o, state.SlotOf(field), write.Value)) {
			return nil
		}
	}
	field.AcceptWrite(write.Value)
	return nil
}

// CorrectField sets the owner's copy of a field tagged `sync:"client"` back to the server's
// value, and voids the owner's writes that are still on their way. A write that changes the
// value does that by itself; call this where the server may have the right value already.
func CorrectField[V any](s *Server, field *identity.Var[V]) error {
	if err := s.changeable(); err != nil {
		return err
	}
	if field != nil {
		slot := &cast.Var(field).Slot
		if e := slot.Entity(); e != nil && e.World == &s.objects.World {
			for _, f := range e.Type.Fields {
				if state.SlotOf(e.Field(f)) == slot {
					return s.correct(e.Handle, wire.FirstFieldSlot+f.Index, "field "+f.Name)
				}
			}
		}
	}
	return fmt.Errorf("%w: CorrectField needs a synced field of a spawned object", ErrNotSpawned)
}

// CorrectMove is [CorrectField] for the position and rotation of an object that its owner moves.
func (s *Server) CorrectMove(o identity.Object) error {
	h, err := s.handleOf(o)
	if err != nil {
		return err
	}
	return s.correct(h, wire.TransformSlot, "the Identity")
}

func (s *Server) correct(h int32, slot int, name string) error {
	if t := s.objects.Entries[h].Type; !t.OwnerWrites(slot) {
		return fmt.Errorf("kagami: %s of a %s is not tagged `sync:\"client\"`, so its owner has nothing to correct", name, t.Name)
	}
	s.replicator.Correct(h, slot)
	return nil
}

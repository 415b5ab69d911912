package netclient

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// An ownedSlot is the state of one slot that the client writes while it owns the object.
type ownedSlot struct {
	sequence  uint64    // the write sequence: the number of the server's last correction
	hookedAt  uint64    // the last tick whose frame set off the slot's hooks
	writtenAt time.Time // of the transform
	teleport  ownTeleport
	unsent    bool
}

func (r *replica) ownedSlot(slot int) *ownedSlot {
	if r.ownedSlots == nil {
		r.ownedSlots = make([]ownedSlot, r.bound.local.Slots())
	}
	return &r.ownedSlots[slot]
}

// writes are the slots that the game has written since they were last sent.
type writes struct {
	waiting  []write
	sentAt   time.Time
	sentTick uint64
}

type write struct {
	replica *replica
	slot    int
}

// setLocallyOwned hands an object's owner-written slots to the client, or takes them back.
func (s *session) setLocallyOwned(r *replica) {
	for slot := range r.bound.local.Slots() {
		s.revert(r, slot)
	}
}

// revert returns a slot to the server's value, if it is one that this client writes.
func (s *session) revert(r *replica, slot int) {
	e, t := r.entity, r.bound.local
	if s.host != nil || !t.OwnerWrites(slot) {
		return
	}
	owned := r.ownedSlot(slot)
	owned.unsent = false
	if slot == wire.TransformSlot {
		e.LocallyOwned, owned.teleport = r.owned(), ownTeleport{}
		s.place(r)
		return
	}
	f := t.Fields[slot-wire.FirstFieldSlot]
	e.Field(f).(state.Writable).SetLocallyOwned(f, r.owned(), owned.hookedAt != s.tick)
}

func (s *session) applyCorrection(c wire.Correction) {
	target, slot := s.held(c.ID), c.Slot
	if target.object == nil {
		return
	}
	if slot != wire.TransformSlot {
		f := target.bound.fields[slot-wire.FirstFieldSlot]
		if f == nil {
			return
		}
		slot = wire.FirstFieldSlot + f.Index
	}
	target.ownedSlot(slot).sequence = c.Sequence
	s.blend(target, 0, func() { s.revert(target, slot) })
}

func (s *session) written(e *state.Entity, slot int) {
	r := s.byEntity[e]
	if r == nil || r.bound.slots[slot] < 0 {
		return
	}
	owned := &r.ownedSlots[slot]
	if slot == wire.TransformSlot {
		owned.writtenAt = s.now()
	}
	if !owned.unsent {
		owned.unsent, s.writes.waiting = true, append(s.writes.waiting, write{r, slot})
	}
}

// sendWritesIfDue sends about once a tick, however high the game's frame rate is.
func (s *session) sendWritesIfDue(now time.Time) {
	if w := &s.writes; len(w.waiting) > 0 && s.interruption == nil && (w.sentTick != s.tick || now.Sub(w.sentAt) >= s.clock.dt) {
		w.sentTick, w.sentAt = s.tick, now
		s.sendWrites()
	}
}

// sendWrites ends the session if a value cannot be sent, rather than let the two sides differ.
func (s *session) sendWrites() {
	if len(s.writes.waiting) == 0 {
		return
	}
	batch := s.out[:0]
	batch = append(batch, wire.InWrites)
	for _, w := range s.writes.waiting {
		owned := &w.replica.ownedSlots[w.slot]
		if !owned.unsent || w.replica.gone {
			continue
		}
		owned.unsent = false
		start := len(batch)
		var err error
		if batch, err = s.appendWrite(batch, w, owned); err == nil && 1+len(batch)-start > s.inputBytes {
			err = fmt.Errorf("%w: it takes %d bytes, and the server accepts %d", transport.ErrTooLarge, len(batch)-start, s.inputBytes)
		}
		if err != nil {
			s.end(fmt.Errorf("writing slot %d of a %s: %w", w.slot, w.replica.bound.Name, err))
		} else if len(batch) > s.inputBytes {
			s.transmit(transport.Reliable, batch[:start])
			batch = append(batch[:1], batch[start:]...)
		}
	}
	if len(batch) > 1 {
		s.transmit(transport.Reliable, batch)
	}
	clear(s.writes.waiting)
	s.out, s.writes.waiting = batch, s.writes.waiting[:0]
}

func (s *session) appendWrite(b []byte, w write, owned *ownedSlot) (_ []byte, err error) {
	r := w.replica
	b = binary.AppendUvarint(binary.AppendUvarint(binary.AppendUvarint(b, r.id), uint64(r.bound.slots[w.slot])), owned.sequence)
	start := len(b)
	if w.slot == wire.TransformSlot {
		if r.entity.Teleporting() {
			s.sentTeleport(r, &owned.teleport)
		}
		b = r.entity.AppendMove(b, s.decoder.Current(), wire.MoveTime(owned.writtenAt.Sub(s.clock.origin), s.clock.dt))
	} else {
		f := r.bound.local.Fields[w.slot-wire.FirstFieldSlot]
		b, err = r.entity.Field(f).(state.Writable).AppendWrite(b, f)
	}
	return wire.PrefixLength(b, start), err
}

package netclient

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// A claim is the client's right to write one slot of an object that it owns.
type claim struct {
	counter  uint64 // of the server's last correction
	hookedAt uint64 // the last tick whose frame set off the slot's hooks
	unsent   bool
}

func (r *replica) claim(slot int) *claim {
	if r.claims == nil {
		r.claims = make([]claim, r.bound.local.Slots())
	}
	return &r.claims[slot]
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

// steerAll hands an object's owner-written slots to the client, or takes them back.
func (s *session) steerAll(r *replica) {
	for slot := range r.bound.local.Slots() {
		s.setBack(r, slot)
	}
}

// setBack returns a slot to the server's value, if it is one that this client writes.
func (s *session) setBack(r *replica, slot int) {
	e, t := r.entity, r.bound.local
	if s.host != nil || !t.OwnerWrites(slot) {
		return
	}
	claim := r.claim(slot)
	claim.unsent = false
	if slot == wire.TransformSlot {
		e.LocallyOwned = r.owned()
		e.Follow(uint32(s.tick), s.world.Quantum)
		return
	}
	f := t.Fields[slot-wire.FirstFieldSlot]
	e.Field(f).(state.Writable).SetLocallyOwned(f, r.owned(), claim.hookedAt != s.tick)
}

func (s *session) readCorrection(r *wire.Reader) {
	target := s.lookUp(r, r.Uvarint())
	if target == nil {
		return
	}
	slot, counter := r.Below(wire.FirstFieldSlot+len(target.bound.fields), "a corrected slot"), r.Uvarint()
	if target.object == nil || r.Err() != nil {
		return
	}
	if slot != wire.TransformSlot {
		f := target.bound.fields[slot-wire.FirstFieldSlot]
		if f == nil {
			return
		}
		slot = wire.FirstFieldSlot + f.Index
	}
	target.claim(slot).counter = counter
	s.setBack(target, slot)
}

func (s *session) written(e *state.Entity, slot int) {
	if r := s.shown[e]; r != nil && r.bound.slots[slot] >= 0 && !r.claims[slot].unsent {
		r.claims[slot].unsent = true
		s.writes.waiting = append(s.writes.waiting, write{r, slot})
	}
}

// sendWritesIfDue sends about once a tick, however high the game's frame rate is.
func (s *session) sendWritesIfDue(now time.Time) {
	if w := &s.writes; len(w.waiting) > 0 && (w.sentTick != s.tick || now.Sub(w.sentAt) >= s.clock.dt) {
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
		claim := &w.replica.claims[w.slot]
		if !claim.unsent || w.replica.gone {
			continue
		}
		claim.unsent = false
		start := len(batch)
		var err error
		if batch, err = w.append(batch, claim.counter); err == nil && 1+len(batch)-start > s.inputBytes {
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

func (w write) append(b []byte, counter uint64) (_ []byte, err error) {
	r := w.replica
	b = binary.AppendUvarint(binary.AppendUvarint(binary.AppendUvarint(b, r.id), uint64(r.bound.slots[w.slot])), counter)
	start := len(b)
	if w.slot == wire.TransformSlot {
		b = r.entity.AppendMove(b)
	} else {
		f := r.bound.local.Fields[w.slot-wire.FirstFieldSlot]
		b, err = r.entity.Field(f).(state.Writable).AppendWrite(b, f)
	}
	return wire.PrefixLength(b, start), err
}

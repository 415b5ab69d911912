package netclient

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// maxTick keeps a tick exact in a float64, and is 285,000 years at the highest rate.
const maxTick = 1 << 53

// applyFrame changes the client's objects, and notes on the agenda what the callbacks are to hear.
func (s *session) applyFrame(r *wire.Reader, tick uint64, arrived time.Time) {
	if tick <= s.tick || tick >= maxTick {
		r.Failf("the next frame has tick %d", tick)
		return
	}
	s.tick = tick
	s.clock.sample(tick, arrived)
	for r.More() {
		id := r.Uvarint()
		if id == 0 {
			break
		}
		s.readRecord(r, s.lookUp(r, id), false)
	}
	for last := byte(0); r.More(); {
		tag, section := r.Byte(), wire.NewReader(r.Bytes())
		if tag <= last {
			r.Failf("section %d follows section %d", tag, last)
		}
		if last = tag; r.Err() == nil {
			s.readSection(tag, &section)
			r.Fail(section.Err())
		}
	}
	s.coast()
}

// readSection skips a section that it does not know, and what later versions add to the
// end of one that holds a single item.
func (s *session) readSection(tag byte, r *wire.Reader) {
	switch tag {
	case wire.SectionNotReady:
		s.dropAll(NotReady)
		if s.epoch = r.Uvarint(); r.More() {
			s.scene, s.agenda.scene = r.Text(), true
		}
	case wire.SectionDespawns:
		for r.More() {
			s.readDespawn(r)
		}
	case wire.SectionSpawns:
		for r.More() {
			s.readSpawn(r)
		}
	case wire.SectionAccess:
		for r.More() {
			if target, access := s.lookUp(r, r.Uvarint()), wire.Access(r.Byte()); r.Err() == nil {
				s.setAccess(target, access)
			}
		}
	case wire.SectionPrivate:
		for r.More() {
			s.readRecord(r, s.lookUp(r, r.Uvarint()), false)
		}
	case wire.SectionCorrections:
		for r.More() {
			s.readCorrection(r)
		}
	case wire.SectionPlayer:
		s.readPlayer(r)
	case wire.SectionCalls:
		s.readCalls(r)
	case wire.SectionRTT:
		s.clock.rtt = time.Duration(min(r.Uvarint(), math.MaxUint32)) * time.Microsecond
	}
}

// held returns the replica that the client has, or had until this frame, or nil.
func (s *session) held(id uint64) *replica {
	if r := s.replicas[id]; r != nil {
		return r
	}
	return s.agenda.left[id]
}

// lookUp is held for an object that the server has no reason to name unless the client has it.
func (s *session) lookUp(r *wire.Reader, id uint64) *replica {
	target := s.held(id)
	if target == nil {
		r.Failf("object %d was never spawned", id)
	}
	return target
}

func (s *session) readRecord(r *wire.Reader, target *replica, spawn bool) {
	if target == nil {
		return
	}
	e, t, mask := target.entity, target.bound, r.Mask()
	if moved, teleport := e.ReadHead(r, mask[0], uint32(s.tick), spawn); (moved || spawn) && target.object != nil {
		target.track.add(keyframe{s.tick, e.Motion, e.Turn, teleport}, s.clock.oldest(s.tick))
		if s.follow(target); e.Motion.Moving() && !target.moving {
			target.moving, s.moving = true, append(s.moving, target)
		}
	}
	for i := range mask.Fields() {
		switch {
		case r.Err() != nil:
			return
		case i >= len(t.fields):
			r.Failf("a %q has no field %d", t.Name, i)
		case t.fields[i] == nil:
			r.Skip(t.Fields[i].Kind)
		default:
			*r = e.Field(t.fields[i]).Apply(t.fields[i], *r)
		}
	}
}

func (s *session) follow(r *replica) {
	if !r.entity.LocallyOwned {
		r.entity.Follow(uint32(s.tick), s.world.Quantum)
	}
}

// coast moves the objects that have a velocity on to this tick.
func (s *session) coast() {
	s.moving = slices.DeleteFunc(s.moving, func(r *replica) bool {
		e := r.entity
		// One that left view stays where it was last seen. One that was despawned had its last check.
		if !e.LocallyOwned && (!r.gone || r.departure == Unspawned || r.departure == Destroyed) {
			e.Extrapolate(uint32(s.tick), s.world.Quantum)
		}
		r.moving = !r.gone && e.Motion.Moving()
		return !r.moving
	})
}

func (s *session) readSpawn(r *wire.Reader) {
	id, head := r.Uvarint(), r.Below(2*len(s.types), "a spawn's type")
	switch {
	case id == 0 || s.replicas[id] != nil:
		r.Failf("object %d is spawned twice", id)
	case len(s.replicas) >= s.config.MaxObjects:
		r.Fail(fmt.Errorf("%w: over %d objects", transport.ErrTooLarge, s.config.MaxObjects))
	}
	if r.Err() != nil {
		return
	}
	target, err := s.newReplica(id, &s.types[head>>1])
	if r.Fail(err); err != nil {
		return
	}
	target.born, s.replicas[id], s.sorted = head&1 != 0, target, nil
	if s.readRecord(r, target, true); target.object == nil {
		return
	}
	s.agenda.arriving = append(s.agenda.arriving, target)
	if e := cast.EntityOf(target.object); s.shown[e] == nil { // a host's pooled object may have yet to leave
		s.shown[e] = target
	}
}

func (s *session) readDespawn(r *wire.Reader) {
	head := r.Uvarint()
	target, departure := s.replicas[head>>wire.DepartureBits], LeftView
	switch head & (1<<wire.DepartureBits - 1) {
	case wire.Unspawned:
		departure = Unspawned
	case wire.Destroyed:
		departure = Destroyed
	}
	if target == nil {
		r.Failf("object %d is despawned but was never spawned", head>>wire.DepartureBits)
		return
	}
	s.drop(target, departure)
}

func (s *session) drop(r *replica, why Departure) {
	delete(s.replicas, r.id)
	if r.gone, r.departure, s.sorted = true, why, nil; s.player == r {
		s.player = nil
	}
	s.agenda.leave(r)
}

func (s *session) dropAll(why Departure) {
	for _, r := range s.inOrder() {
		s.drop(r, why)
	}
}

func (s *session) readPlayer(r *wire.Reader) {
	id := r.Uvarint()
	if s.player != nil {
		s.agenda.dethroned = s.player
	}
	if s.player = s.replicas[id]; s.player != nil {
		s.agenda.reassigned = append(s.agenda.reassigned, s.player)
	} else if id != 0 {
		r.Failf("the player, object %d, was never spawned", id)
	}
}

func (s *session) setAccess(r *replica, access wire.Access) {
	lost, wasOwned := r.access&^access, r.owned()
	if r.access = access; r.object == nil {
		return
	}
	for i, f := range r.bound.fields {
		if f != nil && r.bound.Fields[i].Audience&lost != 0 {
			r.entity.Field(f).Forget(f)
		}
	}
	if r.owned() != wasOwned {
		s.agenda.reassigned = append(s.agenda.reassigned, r)
		s.steerAll(r)
	}
}

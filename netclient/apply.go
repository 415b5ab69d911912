package netclient

import (
	"slices"

	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/wire"
)

// apply changes the client's objects as a frame says, and queues what the callbacks are to hear.
// It fails on a value that its field cannot take, and then leaves the frame half applied.
func (s *session) apply(f *wire.Frame) error {
	s.tick, s.respacing.applying = f.Tick, true
	defer s.refade()
	s.applyUpdates(f.Updates)
	if err := s.applyRecords(f.Changes); err != nil {
		return err
	}
	if f.Has(wire.SectionNotReady) {
		s.applyNotReady(f.NotReady)
	}
	for _, despawn := range f.Despawns {
		s.drop(s.replicas[despawn.ID], departureOf(despawn))
	}
	for i := range f.Spawns {
		if err := s.applySpawn(&f.Spawns[i]); err != nil {
			return err
		}
	}
	s.takeLeads(f.Leads)
	for _, change := range f.Access {
		r := s.held(change.ID)
		s.handOver(r, func() { s.setAccess(r, change.Access) })
	}
	if err := s.applyPrivate(f); err != nil {
		return err
	}
	for _, correction := range f.Corrections {
		s.applyCorrection(correction)
	}
	if f.Has(wire.SectionPlayer) {
		s.setPlayer(s.replicas[f.Player])
	}
	for _, c := range f.Calls {
		s.queueCall(c)
	}
	s.extrapolate()
	if s.followLeads(); s.timeline == nil {
		return s.settleSpaces()
	}
	return nil
}

func (s *session) applyUpdates(updates []wire.Update) {
	for i := range updates {
		r := s.held(updates[i].ID)
		r.entity.ApplyUpdate(&updates[i], uint32(s.tick))
		s.follow(r, false)
	}
}

// follow moves an object whose baseline has changed.
func (s *session) follow(r *replica, teleport bool) {
	e := r.entity
	if s.timeline == nil {
		s.addKeyframe(r, e, teleport)
	}
	if !e.LocallyOwned {
		e.Follow(uint32(s.tick), s.world.Quantum)
	}
	if e.Moving() && !r.moving {
		r.moving, s.moving = true, append(s.moving, r)
	}
}

func (s *session) applyPrivate(f *wire.Frame) error {
	if f.CatchUp {
		return s.refreshPrivate(f)
	}
	return s.applyRecords(f.Private)
}

func (s *session) applyRecords(records []wire.Record) error {
	for i := range records {
		if err := s.applyRecord(s.held(records[i].ID), &records[i], false); err != nil {
			return err
		}
	}
	return nil
}

// applyHead also follows an object of a type that the client lacks, which may be a parent.
func (s *session) applyHead(r *replica, head *wire.Head, spawn bool) {
	if s.timeline == nil {
		s.noteSpace(r, head)
	}
	moved, teleport := r.entity.ApplyHead(head, uint32(s.tick))
	if s.applyRelation(r, head); moved || spawn {
		s.follow(r, teleport)
	}
}

func (s *session) applyRecord(r *replica, record *wire.Record, spawn bool) error {
	if s.applyHead(r, &record.Head, spawn); r.object == nil {
		return nil
	}
	e := r.entity
	for _, value := range record.Values {
		if f := r.bound.fields[value.Field]; f != nil {
			if rest := e.Field(f).Apply(f, wire.NewReader(value.Encoded)); rest.Err() != nil {
				return rest.Err()
			}
		}
	}
	return nil
}

// extrapolate moves the objects that have a velocity on to this tick.
func (s *session) extrapolate() {
	s.moving = slices.DeleteFunc(s.moving, func(r *replica) bool {
		e := r.entity
		if r.follows() && s.keepsUp(r) {
			e.Extrapolate(uint32(s.tick), s.world.Quantum)
		}
		r.moving = !r.gone && e.Moving()
		return !r.moving
	})
}

func (s *session) applyNotReady(n wire.NotReady) {
	s.dropAll(NotReady)
	if s.readyCounter = n.Counter; n.ChangesScene {
		s.scene, s.sceneCounter, s.events.scene = n.Scene, n.SceneCounter, true
	}
}

func (s *session) applySpawn(spawn *wire.Spawn) error {
	if r := s.replicas[spawn.ID]; r != nil {
		return s.refresh(r, &spawn.Record)
	}
	r, err := s.replicaFor(spawn)
	if err != nil {
		return err
	}
	r.born, s.replicas[r.id], s.sorted = spawn.Born, r, nil
	if r.object == nil {
		return s.applyRecord(r, &spawn.Record, true)
	}
	s.events.arriving = append(s.events.arriving, r)
	if e := cast.EntityOf(r.object); s.byEntity[e] == nil { // a host's pooled object may have yet to leave
		s.byEntity[e] = r
	}
	return s.applyRecord(r, &spawn.Record, true)
}

func departureOf(despawn wire.Despawn) Departure {
	switch despawn.Why {
	case wire.Unspawned:
		return Unspawned
	case wire.Destroyed:
		return Destroyed
	}
	return LeftView
}

func (s *session) drop(r *replica, why Departure) {
	delete(s.replicas, r.id)
	if r.gone, r.departure, s.sorted = true, why, nil; s.player == r {
		s.player = nil
	}
	r.entity.LeaveFamily()
	s.events.leave(r)
}

func (s *session) dropAll(why Departure) {
	for _, r := range s.inOrder() {
		s.drop(r, why)
	}
}

func (s *session) setPlayer(r *replica) {
	if s.events.oldPlayer, s.player = s.player, r; r != nil {
		s.events.reassigned = append(s.events.reassigned, r)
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
		s.events.reassigned = append(s.events.reassigned, r)
		s.setLocallyOwned(r)
	}
}

package netclient

import (
	"unsafe"

	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// arrivals is what a timeline knows as of the latest frame. Drawing needs the tick after the drawn
// one, so tracks are filled as frames arrive, and a replica is made then.
type arrivals struct {
	ahead     map[uint64]*replica   // the objects that the client will hold
	unspawned map[uint64][]*replica // those whose spawn is queued, oldest first
	// shared holds the latest replica of each of a host's objects, until its despawn is applied.
	shared map[*state.Entity]*replica

	player  uint64
	scene   string // of the latest player
	placed  bool   // the client has had a player since it entered the world
	pending int
}

// A delay is a replica's part of a timeline.
type delay struct {
	head state.Entity // has the baseline and the scene as of the latest frame, and no fields
	// immediateAt is the last tick in which a change of owner applied its frame on arrival.
	immediateAt uint64
	leavesAt    uint64 // the tick of its despawn, once that has arrived
	// predecessor is an earlier spawn of the same pooled object on a host, which has to leave first.
	predecessor, successor *replica
}

func newTimeline() *timeline {
	return &timeline{arrivals: arrivals{ahead: map[uint64]*replica{}, unspawned: map[uint64][]*replica{}, shared: map[*state.Entity]*replica{}}}
}

// latest returns the replica of an object that the client holds as of the latest frame, or nil.
func (s *session) latest(id uint64) *replica {
	if s.timeline != nil {
		return s.timeline.ahead[id]
	}
	return s.held(id)
}

// arrive takes from a frame what cannot wait. It returns the memory of the replicas that it has
// made, and whether the world before the frame is not to be drawn any more.
func (s *session) arrive(f *wire.Frame) (bytes int, cuts bool, err error) {
	t := s.timeline
	for i := range f.Updates {
		r := t.ahead[f.Updates[i].ID]
		r.delay.head.ApplyUpdate(&f.Updates[i], uint32(f.Tick))
		s.addKeyframe(r, &r.delay.head, false)
	}
	for i := range f.Changes {
		s.arriveRecord(&f.Changes[i], false)
	}
	if s.trackChanges(f.Changes); f.Has(wire.SectionNotReady) {
		t.ahead, t.player, t.placed = map[uint64]*replica{}, 0, false
	}
	for _, despawn := range f.Despawns {
		t.ahead[despawn.ID].delay.leavesAt = f.Tick
		delete(t.ahead, despawn.ID)
	}
	for i := range f.Spawns {
		made, err := s.arriveSpawn(&f.Spawns[i])
		if err != nil {
			return 0, false, err
		}
		bytes += made
	}
	for i := range f.Private {
		s.arriveRecord(&f.Private[i], false)
	}
	s.trackNewFields(f)
	if f.Has(wire.SectionPending) {
		t.pending = f.Pending
	}
	return bytes, t.followPlayer(f) || f.CatchUp || f.Has(wire.SectionNotReady), s.settleSpaces()
}

func (s *session) arriveRecord(record *wire.Record, spawn bool) {
	if r := s.timeline.ahead[record.ID]; r != nil {
		s.noteSpace(r, &record.Head)
		if moved, teleport := r.delay.head.ApplyHead(&record.Head, uint32(s.tick)); moved || spawn {
			s.addKeyframe(r, &r.delay.head, teleport)
		}
	}
}

func (s *session) arriveSpawn(spawn *wire.Spawn) (bytes int, err error) {
	t := s.timeline
	if r := t.ahead[spawn.ID]; r != nil {
		s.noteSpace(r, &spawn.Head)
		r.delay.head.AdoptHead(&spawn.Head, uint32(s.tick))
		s.addKeyframe(r, &r.delay.head, true)
		return 0, nil
	}
	r, err := s.newReplica(spawn.ID, &s.types[spawn.Type])
	if err != nil {
		return 0, err
	}
	r.delay, bytes = new(delay), int(unsafe.Sizeof(*r)+unsafe.Sizeof(delay{})+unsafe.Sizeof(*r.entity))
	t.ahead[r.id], t.unspawned[r.id] = r, append(t.unspawned[r.id], r)
	if s.arriveRecord(&spawn.Record, true); r.object == nil {
		return bytes, nil
	}
	if e := cast.EntityOf(r.object); s.host != nil {
		if before := t.shared[e]; before != nil {
			r.delay.predecessor, before.delay.successor = before, r
		}
		t.shared[e] = r
	}
	return bytes + int(r.bound.local.Go.Size()), nil
}

// followPlayer reports whether a frame gives the client its first player, or takes it to another scene.
// The player is immediate, and must not be shown among the objects of the place that it has left.
func (a *arrivals) followPlayer(f *wire.Frame) (moved bool) {
	if f.Has(wire.SectionPlayer) {
		a.player = f.Player
	}
	if r := a.ahead[a.player]; r != nil {
		moved = !a.placed || a.scene != r.delay.head.Scene
		a.placed, a.scene = true, r.delay.head.Scene
	}
	return moved
}

// replicaFor returns the replica for a spawn record that is being applied.
func (s *session) replicaFor(spawn *wire.Spawn) (*replica, error) {
	t := s.timeline
	if t == nil {
		return s.newReplica(spawn.ID, &s.types[spawn.Type])
	}
	waiting := t.unspawned[spawn.ID]
	if t.unspawned[spawn.ID] = waiting[1:]; len(waiting) == 1 {
		delete(t.unspawned, spawn.ID)
	}
	return waiting[0], nil
}

// forget follows the despawn of an object that the game has had.
func (a *arrivals) forget(r *replica) {
	if next := r.delay.successor; next != nil {
		next.delay.predecessor = nil
	} else {
		delete(a.shared, cast.EntityOf(r.object))
	}
}

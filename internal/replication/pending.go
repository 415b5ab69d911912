package replication

import (
	"slices"

	"github.com/kagami/kagami/internal/aoi"
)

// Under a limit on spawns or a byte budget, an object that a peer sees may be pending: its spawn
// waits for a later frame. The client skips its changes meanwhile, and gets nothing else of it.

// peerSpawns is what a peer whose spawns can wait has waiting.
type peerSpawns struct {
	pending  spawnQueue
	grant    int // how many the frame of this tick may spawn
	reported int // the count that the client has
}

// A pendingAssembler is the part of an Assembler that chooses spawns.
type pendingAssembler struct {
	// unsent were pending before the frame at hand. settled are those that are so no longer.
	unsent, settled, called aoi.Marks
	urgent                  aoi.Marks
	anyUnsent, anySettled   bool
	chosen                  []int32
	ranks                   []uint64
}

// markPending precedes the other sections of p's frame, which must pass over what is pending.
func (a *Assembler) markPending(p *Peer) {
	s, count := &p.spawns, len(a.r.objects.Entries)
	a.called.Reset(count)
	a.called.AddAll(p.calls.objects)
	if p.reset {
		s.pending.clear()
	}
	needed := len(p.Observer.Left())+len(p.calls.objects)+len(p.updates) > 0 || p.team != p.sentTeam
	if a.anyUnsent, a.anySettled = needed && s.pending.len() > 0, false; a.anyUnsent {
		a.unsent.Reset(count)
		a.settled.Reset(count)
		a.unsent.AddAll(s.pending.handles)
	}
}

// isUnsent reports whether the client lacked an object that it saw before the frame at hand.
func (a *Assembler) isUnsent(h int32) bool { return a.anyUnsent && a.unsent.Has(h) }

// dropPending deals with an object that has left the view before it was sent. If it was
// despawned with a call, the client gets it for one frame.
func (a *Assembler) dropPending(p *Peer, h int32) {
	a.settled.Add(h)
	a.anySettled = true
	if entry := &a.r.objects.Entries[h]; entry.Gone && a.called.Has(h) {
		a.sections.AddSpawn(a.r.private[h].finalSpawn)
		if p.host != nil {
			shared := entry.Object
			if _, reused := a.r.objects.Find(shared); reused {
				shared = nil // the host gets a copy, since it may get the struct itself in this frame
			}
			p.host.Objects = append(p.host.Objects, shared)
		}
		p.despawns = append(p.despawns, despawn{entry.ID, entry.Departure})
	}
}

// addLimitedSpawns spawns what cannot wait, and then the nearest that p's grant and budget allow.
func (a *Assembler) addLimitedSpawns(p *Peer, entered []int32) {
	s := &p.spawns
	a.chosen = a.chosen[:0]
	if a.anyUnsent {
		a.settleUrgent(p, p.calls.objects)
		a.settleUrgent(p, p.updates)
		if a.anySettled || len(a.chosen) > 0 {
			s.pending.remove(&a.settled)
		}
	}
	if len(entered) > 0 {
		a.enqueue(p, entered)
	}
	a.addSpawns(p, a.chosen)
	if s.pending.len() > 0 && s.grant > 0 {
		a.addNearest(p)
	}
	if s.pending.len() != s.reported {
		s.reported = s.pending.len()
		a.sections.Pending(s.reported)
	}
	s.grant, p.calls.objects = 0, p.calls.objects[:0]
}

// isUrgent reports whether an object's spawn cannot wait.
func (a *Assembler) isUrgent(p *Peer, h int32) bool {
	return a.r.objects.Entries[h].Owner == p.id || a.called.Has(h)
}

func (a *Assembler) settleUrgent(p *Peer, handles []int32) {
	for _, h := range handles {
		if a.unsent.Has(h) && a.isUrgent(p, h) && a.settled.Add(h) {
			a.chosen = append(a.chosen, h)
		}
	}
}

// enqueue chooses the urgent objects among those that have entered, and makes the others pending.
func (a *Assembler) enqueue(p *Peer, entered []int32) {
	q := &p.spawns.pending
	a.markUrgent(p, entered)
	n := a.urgent.Index(entered)
	// The queue may take the index's own list, as long as nothing changes it in this tick.
	if n == len(entered) && q.len() == 0 && p.spawns.grant == 0 && !p.reset && p.Observer.GivesEntered() {
		q.handles = slices.Clip(entered)
	} else {
		for q.handles = slices.Grow(q.handles, len(entered)); n < len(entered); n = a.urgent.Index(entered) {
			q.handles, a.chosen, entered = append(q.handles, entered[:n]...), append(a.chosen, entered[n]), entered[n+1:]
		}
		q.handles = append(q.handles, entered...)
	}
	q.date(a.r.tick)
}

// markUrgent marks at least the urgent objects among handles, and none of the others. It goes
// through those or through what p owns, whichever are fewer.
func (a *Assembler) markUrgent(p *Peer, handles []int32) {
	a.urgent.Reset(len(a.r.objects.Entries))
	if len(handles) > spawnBatch {
		if owned := a.r.objects.Owned(p.id); len(owned) < len(handles) {
			a.urgent.AddAll(owned)
			a.urgent.AddAll(p.calls.objects)
			return
		}
	}
	for _, h := range handles {
		if a.isUrgent(p, h) {
			a.urgent.Add(h)
		}
	}
}

// addNearest spawns the pending objects whose turn it is.
func (a *Assembler) addNearest(p *Peer) {
	q := &p.spawns.pending
	if p.spawns.grant >= q.len() && p.budget.rate == 0 {
		a.addSpawns(p, q.handles)
		q.clear()
		return
	}
	a.chosen = a.chosen[:0]
	for _, rank := range a.rankPending(p) {
		a.chosen = append(a.chosen, q.handles[uint32(rank)])
	}
	if p.budget.rate == 0 {
		a.addSpawns(p, a.chosen)
	} else {
		a.chosen = a.chosen[:a.addWithinBudget(p, a.chosen)]
	}
	a.settled.Reset(len(a.r.objects.Entries))
	a.settled.AddAll(a.chosen)
	q.remove(&a.settled)
}

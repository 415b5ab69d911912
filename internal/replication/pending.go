package replication

import (
	"math"
	"math/bits"
	"slices"

	"github.com/kagami/kagami/internal/aoi"
)

// Under a limit on spawns or a byte budget, an object that a peer sees may be pending: its spawn
// waits for a later frame. The client skips its changes meanwhile, and gets nothing else of it.

// A pendingSpawn is an object that a peer sees and has not been sent.
type pendingSpawn struct {
	handle int32
	since  uint32 // the tick in which it came into view
}

// peerSpawns is what a peer whose spawns can wait has waiting.
type peerSpawns struct {
	pending  []pendingSpawn
	grant    int // how many the frame of this tick may spawn
	reported int // the count that the client has
}

// A pendingAssembler is the part of an Assembler that chooses spawns.
type pendingAssembler struct {
	// unsent were pending before the frame at hand. settled are those that are so no longer.
	unsent, settled, called aoi.Marks
	anyUnsent               bool
	chosen                  []int32
	ranks                   []uint64
}

// markPending precedes the other sections of p's frame, which must pass over what is pending.
func (a *Assembler) markPending(p *Peer) {
	s, count := &p.spawns, len(a.r.objects.Entries)
	a.called.Reset(count)
	for _, h := range p.calls.objects {
		a.called.Add(h)
	}
	if p.reset {
		s.pending = s.pending[:0]
	}
	needed := len(p.Observer.Left())+len(p.calls.objects)+len(p.updates) > 0 || p.team != p.sentTeam
	if a.anyUnsent = needed && len(s.pending) > 0; a.anyUnsent {
		a.unsent.Reset(count)
		a.settled.Reset(count)
		for _, w := range s.pending {
			a.unsent.Add(w.handle)
		}
	}
}

// isUnsent reports whether the client lacked an object that it saw before the frame at hand.
func (a *Assembler) isUnsent(h int32) bool { return a.anyUnsent && a.unsent.Has(h) }

// dropPending deals with an object that has left the view before it was sent. If it was
// despawned with a call, the client gets it for one frame.
func (a *Assembler) dropPending(p *Peer, h int32) {
	a.settled.Add(h)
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
	s, entries := &p.spawns, a.r.objects.Entries
	urgent := func(h int32) bool { return entries[h].Owner == p.id || a.called.Has(h) }
	a.chosen = a.chosen[:0]
	if a.anyUnsent {
		a.settleUrgent(p.calls.objects, urgent)
		a.settleUrgent(p.updates, urgent)
		s.pending = slices.DeleteFunc(s.pending, func(w pendingSpawn) bool { return a.settled.Has(w.handle) })
	}
	s.pending = slices.Grow(s.pending, len(entered))
	for _, h := range entered {
		if urgent(h) {
			a.chosen = append(a.chosen, h)
		} else {
			s.pending = append(s.pending, pendingSpawn{h, uint32(a.r.tick)})
		}
	}
	a.addSpawns(p, a.chosen)
	if len(s.pending) > 0 && s.grant > 0 {
		a.addNearest(p)
	}
	if len(s.pending) == 0 && cap(s.pending) > spawnBatch {
		s.pending = nil
	}
	if len(s.pending) != s.reported {
		s.reported = len(s.pending)
		a.sections.Pending(s.reported)
	}
	s.grant, p.calls.objects = 0, p.calls.objects[:0]
}

func (a *Assembler) settleUrgent(handles []int32, urgent func(int32) bool) {
	for _, h := range handles {
		if a.unsent.Has(h) && urgent(h) && a.settled.Add(h) {
			a.chosen = append(a.chosen, h)
		}
	}
}

// addNearest spawns the pending objects whose turn it is.
func (a *Assembler) addNearest(p *Peer) {
	s := &p.spawns
	a.chosen = a.chosen[:0]
	if s.grant >= len(s.pending) && p.budget.rate == 0 {
		for _, w := range s.pending {
			a.chosen = append(a.chosen, w.handle)
		}
		a.addSpawns(p, a.chosen)
		s.pending = s.pending[:0]
		return
	}
	first := a.rankPending(p)
	for _, rank := range first {
		a.chosen = append(a.chosen, s.pending[uint32(rank)].handle)
	}
	if p.budget.rate == 0 {
		a.addSpawns(p, a.chosen)
	} else {
		first = first[:a.addWithinBudget(p, a.chosen)]
	}
	for _, rank := range first {
		s.pending[uint32(rank)].handle = -1
	}
	s.pending = slices.DeleteFunc(s.pending, func(w pendingSpawn) bool { return w.handle < 0 })
}

// rankPending returns the first of p's pending objects, up to its grant, each as a rank whose low
// half is its index. Half a second of waiting counts as much as half the distance, so none starves.
func (a *Assembler) rankPending(p *Peer) []uint64 {
	// A float32's bits rise by the same step each time that it doubles. Dropping some leaves room to wait.
	const dropped, doubling, longestWait = 8, 1 << (23 - 8), 1 << 31
	perTick, now := 2*doubling/a.r.tickRate, uint32(a.r.tick)
	a.viewFrom(p)
	a.ranks = a.ranks[:0]
	for i, w := range p.spawns.pending {
		distance := uint64(math.Float32bits(float32(1+a.distance(w.handle))) >> dropped)
		waited := min(uint64(now-w.since)*perTick, longestWait)
		a.ranks = append(a.ranks, (distance+longestWait-waited)<<32|uint64(i))
	}
	first := least(a.ranks, min(p.spawns.grant, len(a.ranks)))
	if p.budget.rate > 0 {
		slices.Sort(first)
	}
	return first
}

// least moves the n least of some distinct values to the front, in linear time, and returns them.
func least(values []uint64, n int) []uint64 {
	seed := uint64(len(values)) // for pivots that no order of the values makes bad
	for low, high := 0, len(values); low < n && n < high; {
		seed = seed*6364136223846793005 + 1442695040888963407
		at, last := low+int(seed>>33)%(high-low), high-1
		pivot, split := values[at], low
		values[at] = values[last]
		for i, v := range values[low:last] {
			values[low+i], values[split] = values[split], v
			_, less := bits.Sub64(v, pivot, 0) // a branch would be a coin toss
			split += int(less)
		}
		if values[last], values[split] = values[split], pivot; split < n {
			low = split + 1
		} else {
			high = split
		}
	}
	return values[:n]
}

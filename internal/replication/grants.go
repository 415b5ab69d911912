package replication

import (
	"cmp"
	"math"
	"slices"
)

// A peer that has to wait for its spawns gets at least leastTurn of them at a time, and at least
// one in turnFraction of those that wait, because choosing the nearest reads them all.
const (
	leastTurn    = 32
	turnFraction = 8
)

// grants shares out the spawns of a tick among the peers.
type grants struct {
	limit    int // 0 for none
	waiting  []demand
	lastTurn uint64 // the ID of the peer that had it
}

type demand struct {
	peer  *Peer
	count int
}

// SetSpawnLimit bounds the spawns of a tick, to all peers together, before the first is added.
func (r *Replicator) SetSpawnLimit(limit int) { r.grants.limit = limit }

// grantSpawns precedes the frames. Peers that want no more than an even share get it, and the
// others take turns at the rest. A released client cannot wait, and counts towards the limit.
func (r *Replicator) grantSpawns() {
	g := &r.grants
	if r.limited == 0 {
		return
	}
	left, total := g.limit, 0
	for _, p := range r.peers {
		switch count := p.wantedSpawns(r); {
		case count == 0:
		case p.limited:
			g.waiting, total = append(g.waiting, demand{p, count}), total+count
		default:
			left -= count
		}
	}
	share := math.MaxInt
	if g.limit > 0 && total > max(left, 0) {
		left = max(left, (g.limit+1)/2) // so that released clients cannot starve the others
		share = left / len(g.waiting)
	}
	large := slices.DeleteFunc(g.waiting, func(d demand) bool {
		if d.count <= share {
			left -= d.peer.grant(d.count)
		}
		return d.count <= share
	})
	g.takeTurns(large, left)
	clear(large)
	g.waiting = g.waiting[:0]
}

func (g *grants) takeTurns(demands []demand, left int) {
	if len(demands) == 0 {
		return
	}
	slices.SortFunc(demands, func(a, b demand) int { return cmp.Compare(a.peer.id-g.lastTurn-1, b.peer.id-g.lastTurn-1) })
	for i, d := range demands {
		if left == 0 {
			break
		}
		turn := max(leastTurn, d.count/turnFraction, left/(len(demands)-i))
		left, g.lastTurn = left-d.peer.grant(min(turn, d.count, left)), d.peer.id
	}
}

// wantedSpawns returns about how many spawns p could take in this tick.
func (p *Peer) wantedSpawns(r *Replicator) int {
	if p.absence != nil || p.suspended {
		return 0
	}
	count := len(p.spawns.pending) + len(p.Observer.Entered())
	if p.reset {
		r.held = p.Observer.AppendHeld(r.held[:0])
		count = len(r.held)
	}
	if p.budget.rate > 0 {
		count = min(count, p.budget.refill(r.tickRate))
	}
	return count
}

func (p *Peer) grant(count int) int {
	p.spawns.grant, p.dirty = count, true
	return count
}

// PendingSpawns returns how many spawns wait, for all peers together.
func (r *Replicator) PendingSpawns() (count int) {
	for _, p := range r.peers {
		count += len(p.spawns.pending)
	}
	return count
}

// PendingFor returns the netIds of the objects that p sees, and has yet to be sent.
func (r *Replicator) PendingFor(p *Peer) (ids []uint64) {
	for _, w := range p.spawns.pending {
		ids = append(ids, r.objects.Entries[w.handle].ID)
	}
	return ids
}

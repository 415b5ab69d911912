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

// A tick is crowded if more objects enter and leave views in it than crowdedEvents, and than
// twice the limit. That is work enough, so it has only one in crowdedFraction of the limit.
const (
	crowdedEvents   = 1 << 15
	crowdedFraction = 8
)

// grants shares out the spawns of a tick among the peers.
type grants struct {
	limit    int  // 0 for none
	eased    bool // the last tick had a fraction of it
	waiting  []demand
	places   []place // by handle; nil in a tick that ranks few
	lastTurn uint64  // the ID of the peer that had it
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
		g.places = nil
		return
	}
	limit := g.limitFor(r.interest.Events())
	left, total := limit, 0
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
		left = max(left, (limit+1)/2) // so that released clients cannot starve the others
		share = left / len(g.waiting)
	}
	large := slices.DeleteFunc(g.waiting, func(d demand) bool {
		if d.count <= share {
			left -= d.peer.grant(d.count)
		}
		return d.count <= share
	})
	r.layPlaces(g.takeTurns(large, left))
	clear(large)
	g.waiting = g.waiting[:0]
}

// limitFor returns the limit of a tick with so many events. Of two in a row, one has all of it.
func (g *grants) limitFor(events int) int {
	if g.eased = !g.eased && events > max(crowdedEvents, 2*g.limit); g.eased {
		return (g.limit + crowdedFraction - 1) / crowdedFraction
	}
	return g.limit
}

// takeTurns returns how many objects those who get a turn have to choose from.
func (g *grants) takeTurns(demands []demand, left int) (ranked int) {
	if len(demands) == 0 {
		return 0
	}
	slices.SortFunc(demands, func(a, b demand) int { return cmp.Compare(a.peer.id-g.lastTurn-1, b.peer.id-g.lastTurn-1) })
	for i, d := range demands {
		if left == 0 {
			break
		}
		turn := max(leastTurn, d.count/turnFraction, left/(len(demands)-i))
		left, g.lastTurn = left-d.peer.grant(min(turn, d.count, left)), d.peer.id
		ranked += d.count
	}
	return ranked
}

// wantedSpawns returns about how many spawns p could take in this tick.
func (p *Peer) wantedSpawns(r *Replicator) int {
	if p.absence != nil || p.suspended {
		return 0
	}
	count := p.spawns.pending.len() + len(p.Observer.Entered())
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
		count += p.spawns.pending.len()
	}
	return count
}

// PendingFor returns the netIds of the objects that p sees, and has yet to be sent.
func (r *Replicator) PendingFor(p *Peer) (ids []uint64) {
	for _, h := range p.spawns.pending.handles {
		ids = append(ids, r.objects.Entries[h].ID)
	}
	return ids
}

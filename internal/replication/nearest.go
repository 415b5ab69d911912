package replication

import (
	"math"
	"math/bits"
	"slices"

	"github.com/kagami/kagami/internal/state"
)

// A place is what ranking reads of an object. Side by side, many more of them fit the
// processor's cache than objects do.
type place struct {
	at    state.Vec3
	scale float64
}

// layPlaces precedes frames that rank so many objects. It lists the places, if that is worth it.
func (r *Replicator) layPlaces(ranked int) {
	g, entities := &r.grants, r.objects.Entities
	if ranked < 2*len(entities) {
		g.places = nil
		return
	}
	g.places = grown(g.places, len(entities))
	for h, e := range entities {
		if e == nil {
			continue
		}
		if g.places[h] = (place{e.Position, 1}); h < len(r.rates.objects) {
			g.places[h].scale = float64(r.rates.objects[h].Scale)
		}
	}
}

// appendDistances appends the distance of each object, as float32 bits that are never below 1's.
func (a *Assembler) appendDistances(to []uint64, handles []int32) []uint64 {
	asBits := func(distance float64) uint64 { return uint64(math.Float32bits(float32(1 + distance))) }
	places := a.r.grants.places
	if places == nil || len(a.viewpoints) != 1 {
		for _, h := range handles {
			to = append(to, asBits(a.distance(h)))
		}
		return to
	}
	from := a.viewpoints[0]
	for _, h := range handles {
		p := &places[h]
		x, y, z := p.at.X-from.X, p.at.Y-from.Y, p.at.Z-from.Z
		to = append(to, asBits(math.Sqrt(x*x+y*y+z*z)*p.scale))
	}
	return to
}

// rankPending returns the first of p's pending objects, up to its grant, each as a rank whose low
// half is its index. Half a second of waiting counts as much as half the distance, so none starves.
func (a *Assembler) rankPending(p *Peer) []uint64 {
	// A float32's bits rise by the same step each time that it doubles. Dropping some leaves room to wait.
	const dropped, doubling, longestWait = 8, 1 << (23 - 8), 1 << 31
	q, perTick, now := &p.spawns.pending, 2*doubling/a.r.tickRate, uint32(a.r.tick)
	a.viewFrom(p)
	ranks, i := a.appendDistances(a.ranks[:0], q.handles), 0
	for _, arrival := range q.arrivals {
		for wait := longestWait - min(uint64(now-arrival.tick)*perTick, longestWait); i < arrival.end; i++ {
			ranks[i] = (ranks[i]>>dropped+wait)<<32 | uint64(i)
		}
	}
	first := least(ranks, min(p.spawns.grant, len(ranks)))
	if a.ranks = ranks; p.budget.rate > 0 {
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

package replication

import "iter"

// This file shows the inspector how a peer is being served. Nothing in a tick calls it.

// Bands returns what SetBands has set.
func (r *Replicator) Bands() []Band { return r.rates.bands }

// RateOf returns the rate of a spawned object.
func (r *Replicator) RateOf(h int32) Rate {
	if int(h) < len(r.rates.objects) {
		return r.rates.objects[h].Rate
	}
	return defaultRate
}

// SlowObjects yields the objects that p gets below the full rate, with their levels.
func (r *Replicator) SlowObjects(p *Peer) iter.Seq2[int32, uint8] {
	return func(yield func(int32, uint8) bool) {
		if p.rates == nil || p.rates.tick != r.tick-1 {
			return
		}
		lists := [][]pair{p.rates.fast}
		for i := range p.rates.buckets {
			lists = append(lists, p.rates.buckets[i].slow)
		}
		for _, list := range lists {
			for _, pair := range list {
				if pair.level() > 0 && !yield(pair.handle(), pair.level()) {
					return
				}
			}
		}
		for _, c := range p.family.children {
			if c.level > 0 && !yield(c.handle, c.level) {
				return
			}
		}
	}
}

// Pending returns the objects that p sees and has not been sent. The next tick reuses the list.
func (p *Peer) Pending() []int32 { return p.spawns.pending.handles }

// Budget returns what SetBudget has set.
func (p *Peer) Budget() int { return p.budget.rate }

// MeteredBytes returns what p was sent while the meter ran.
func (p *Peer) MeteredBytes() uint64 { return p.meteredBytes }

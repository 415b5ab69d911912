package replication

import (
	"math/bits"
	"slices"

	"github.com/kagami/kagami/internal/wire"
)

// peerRates is the rate at which one peer gets each object that it holds. Only a rated peer has it.
type peerRates struct {
	tick    uint64 // of its last frame
	slow    int    // the pairs that are not at the full rate
	fast    []pair // the split objects that are due more often than they are reviewed
	buckets [reviewTicks]bucket
}

// A bucket is the other objects that a peer reviews in one tick.
type bucket struct {
	slow  []pair // the split ones
	quiet []pair // those at the full rate that come in blocks
	// distances is the sum over the count objects that could be slowed down, at the last review.
	distances float64
	count     int
}

// A pair is an object's handle, and in its low bits the level at which the peer gets it.
type pair uint32

const levelBits = 3

func pairOf(h int32, level uint8) pair { return pair(h)<<levelBits | pair(level) }
func (p pair) handle() int32           { return int32(p >> levelBits) }
func (p pair) level() uint8            { return uint8(p & (1<<levelBits - 1)) }
func (p pair) bucket() int             { return int(p >> levelBits % reviewTicks) }

// SetSlowdown slows down the peer's transforms, from 0 to MaxSlowdown. Each level doubles the
// periods, up to the longest. An object is spared one level for each halving of its distance
// below the mean, up to three. It takes about a dozen ticks to act, and does nothing for a
// released client. The peer's own worker may call it.
func (p *Peer) SetSlowdown(level int) {
	if p.current {
		p.slowdown = uint8(min(max(level, 0), MaxSlowdown))
		p.rated = p.rated || level > 0
	}
}

// Slowdown returns the level that SetSlowdown has set.
func (p *Peer) Slowdown() int { return int(p.slowdown) }

// followRates brings p's list of objects up to this tick's losses. It reports whether p's changes
// go by that list, which for the first rated peer is from the next tick on.
func (a *Assembler) followRates(p *Peer) bool {
	r := a.r
	a.anyRated, a.anyCongested, p.rated = true, a.anyCongested || p.congested(), true
	if !r.rates.active {
		p.rates = nil
		return false
	}
	switch {
	case p.rates == nil || p.reset || p.rates.tick != r.tick-1: // whatever it has is at the full rate, or about to be spawned
		p.rates = new(peerRates)
		if !p.reset {
			a.held = p.Observer.AppendHeld(a.held[:0])
			for _, h := range a.held {
				p.rates.add(pairOf(h, 0), r.rates.objects[h].split)
			}
			a.removePairs(p.rates, p.Observer.Entered())
		}
	case !r.rates.everybody && p.slowdown == 0 && p.rates.slow == 0:
		p.rates, p.rated = nil, false
		return false
	default:
		a.removePairs(p.rates, p.Observer.Left())
	}
	p.rates.tick = r.tick
	return true
}

// addSpawnedPairs follows a frame's spawns, which may be of objects that p has already.
func (a *Assembler) addSpawnedPairs(p *Peer) {
	if p.rated && p.rates != nil {
		a.removePairs(p.rates, a.spawned)
		for _, h := range a.spawned { // which this tick's review has missed
			p.rates.add(pairOf(h, 0), a.r.rates.objects[h].splitNext)
		}
	}
}

func (pr *peerRates) add(p pair, split bool) {
	list := &pr.fast
	if !split {
		list = &pr.buckets[p.bucket()].quiet
	} else if 1<<p.level() >= reviewTicks {
		list = &pr.buckets[p.bucket()].slow
	}
	*list = append(*list, p)
}

func (a *Assembler) removePairs(pr *peerRates, handles []int32) {
	if len(handles) == 0 {
		return
	}
	// An object is in a quiet list or in a split one, as it was in the last review or in this one.
	var quiet, split uint8
	a.removed.Reset(len(a.r.objects.Entries))
	for _, h := range handles {
		o, bit := &a.r.rates.objects[h], uint8(1)<<(h%reviewTicks)
		if a.removed.Add(h); o.split || o.splitNext {
			split |= bit
		}
		if !o.split || !o.splitNext {
			quiet |= bit
		}
	}
	if split != 0 {
		a.removeFrom(pr, &pr.fast)
	}
	for ; split != 0; split &= split - 1 {
		a.removeFrom(pr, &pr.buckets[bits.TrailingZeros8(split)].slow)
	}
	for ; quiet != 0; quiet &= quiet - 1 {
		a.removeFrom(pr, &pr.buckets[bits.TrailingZeros8(quiet)].quiet)
	}
}

func (a *Assembler) removeFrom(pr *peerRates, list *[]pair) {
	pairs := *list
	for i := len(pairs) - 1; i >= 0; i-- {
		if last := len(pairs) - 1; a.removed.Has(pairs[i].handle()) {
			pr.slow -= int(min(pairs[i].level(), 1))
			pairs[i], pairs = pairs[last], pairs[:last]
		}
	}
	*list = pairs
}

// appendRated appends the changes of a rated peer, and then its changes of rate.
func (a *Assembler) appendRated(b []byte, p *Peer) []byte {
	if p.reset {
		return b
	}
	r, s, kept := a.r, &a.r.shared, p.Observer.Kept()
	b, a.run, a.held = s.records.appendEach(s.ratedBlocks.appendEach(b, p.Observer.SteadyGroups()), kept), a.run[:0], a.held[:0]
	for _, h := range kept {
		if !r.rates.objects[h].split {
			a.held = append(a.held, h)
		}
	}
	a.gather(a.held)
	unsplit := len(a.run)
	a.gatherSplit(p.rates.fast)
	a.gatherSplit(p.rates.buckets[firstReviewed(r.tick)].slow)
	a.meterUpdates(a.run[unsplit:])
	if b = wire.AppendRun(b, a.run, s.aliasBits); r.rates.renewed {
		b = a.appendRenewed(a.appendRenewed(b, p.rates.fast), p.rates.buckets[firstReviewed(r.tick)].slow)
	}
	if p.dirty {
		b = a.appendOwned(b, p)
	}
	return a.review(b, p)
}

// gatherSplit is gather for each pair's level. One that is not due has no update.
func (a *Assembler) gatherSplit(pairs []pair) {
	n, updates := len(a.run), &a.r.shared.updates
	run := slices.Grow(a.run, len(pairs))[:n+len(pairs)]
	for _, p := range pairs {
		update := updates[p.level()].byHandle[p.handle()]
		run[n] = wire.Aliased{Alias: uint32(p.handle()), Update: update}
		n += int(min(update.Len(), 1))
	}
	a.run = run[:n]
}

// appendRenewed appends the slow baselines that no update could correct.
func (a *Assembler) appendRenewed(b []byte, pairs []pair) []byte {
	for _, p := range pairs {
		if o := &a.r.rates.objects[p.handle()]; o.renewed>>p.level()&1 != 0 {
			base := &o.slow[p.level()-1]
			b = wire.AppendLevel(b, p.handle(), p.level(), &base.Motion, base.Turn, uint32(a.r.tick))
		}
	}
	return b
}

// appendOwned brings what p has come to own in this tick to the full rate, without waiting for a review.
func (a *Assembler) appendOwned(b []byte, p *Peer) []byte {
	r, pr := a.r, p.rates
	if !slices.ContainsFunc(p.updates, func(h int32) bool {
		return r.objects.Entries[h].Owner == p.id && r.private[h].sentOwner != p.id && r.rates.slowNow(h)
	}) {
		return b
	}
	a.pairs, pr.fast = append(a.pairs[:0], pr.fast...), pr.fast[:0]
	for i := range pr.buckets {
		bk := &pr.buckets[i]
		a.pairs, bk.slow = append(a.pairs, bk.slow...), bk.slow[:0]
	}
	for _, pair := range a.pairs {
		if pair.level() > 0 && r.objects.Entries[pair.handle()].Owner == p.id {
			b, pair = a.appendLevel(b, p, pair, 0)
		}
		pr.add(pair, true)
	}
	return b
}

// appendLevel moves a pair to another level. The client needs that level's baseline, unless it is
// the one that it has.
func (a *Assembler) appendLevel(b []byte, peer *Peer, p pair, level uint8) ([]byte, pair) {
	h, start := p.handle(), len(b)
	o, e := &a.r.rates.objects[h], a.r.objects.Entities[h]
	to := o.baseline(level, e, a.r.phaseOf(h))
	motion := &to.Motion
	if *to == *o.baseline(p.level(), e, a.r.phaseOf(h)) {
		motion = nil
	}
	b = wire.AppendLevel(b, h, level, motion, to.Turn, uint32(a.r.tick))
	if level == 0 && e.Lead() != nil {
		b = e.Lead().AppendChange(b, h)
	}
	peer.rates.slow += int(min(level, 1)) - int(min(p.level(), 1))
	if peer.viewer != nil {
		peer.viewer.SetLevel(h, level, to)
	}
	a.meterTransform(h, len(b)-start)
	return b, pairOf(h, level)
}

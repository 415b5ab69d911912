package replication

import (
	"slices"

	"github.com/kagami/kagami/internal/wire"
)

// peerRates is the rate at which one peer gets each object that it holds. Only a rated peer has it.
type peerRates struct {
	buckets [reviewTicks]bucket // by handle
	tick    uint64              // of its last frame
}

// A bucket is the objects that a peer reviews in one tick.
type bucket struct {
	split []pair  // slowest first
	quiet []int32 // the others, which are at the full rate and come in blocks
	// distances is the sum over the count objects that could be slowed down, at the last review.
	distances float64
	count     int
}

// A pair is an object, and the level at which the peer gets it.
type pair struct {
	handle int32
	level  uint8
}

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
	if a.anyRated, p.rated = true, true; !r.rates.active {
		p.rates = nil
		return false
	}
	switch {
	case p.rates == nil || p.reset || p.rates.tick != r.tick-1: // whatever it has is at the full rate, or about to be spawned
		p.rates = new(peerRates)
		if !p.reset {
			a.held = p.Observer.AppendHeld(a.held[:0])
			p.rates.add(a.held, r.rates.objects)
			a.removePairs(p.rates, p.Observer.Entered())
		}
	case !r.rates.everybody && p.slowdown == 0 && !p.rates.anySlow():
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
		p.rates.addNext(a.spawned, a.r.rates.objects)
	}
}

func (pr *peerRates) add(handles []int32, objects []objectRate) {
	for _, h := range handles {
		pr.buckets[h%reviewTicks].add(h, objects[h].split)
	}
}

// addNext is add for objects that this tick's review has missed.
func (pr *peerRates) addNext(handles []int32, objects []objectRate) {
	for _, h := range handles {
		pr.buckets[h%reviewTicks].add(h, objects[h].splitNext)
	}
}

func (b *bucket) add(h int32, split bool) {
	if split {
		b.split = append(b.split, pair{h, 0})
	} else {
		b.quiet = append(b.quiet, h)
	}
}

func (a *Assembler) removePairs(pr *peerRates, handles []int32) {
	if len(handles) == 0 {
		return
	}
	var buckets [reviewTicks]bool
	a.removed.Reset(len(a.r.objects.Entries))
	for _, h := range handles {
		a.removed.Add(h)
		buckets[h%reviewTicks] = true
	}
	for i, touched := range buckets {
		if b := &pr.buckets[i]; touched {
			b.split = slices.DeleteFunc(b.split, func(p pair) bool { return a.removed.Has(p.handle) })
			b.quiet = slices.DeleteFunc(b.quiet, a.removed.Has)
		}
	}
}

func (pr *peerRates) anySlow() bool {
	for i := range pr.buckets {
		if split := pr.buckets[i].split; len(split) > 0 && split[0].level > 0 {
			return true
		}
	}
	return false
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
	a.gatherSplit(p.rates)
	a.meterUpdates(a.run[unsplit:])
	if b = wire.AppendRun(b, a.run, s.aliasBits); r.rates.renewed {
		b = a.appendRenewed(b, p.rates)
	}
	if p.dirty {
		b = a.appendOwned(b, p)
	}
	return a.review(b, p)
}

// gatherSplit adds to the run at hand the updates that are due, each at its pair's level.
func (a *Assembler) gatherSplit(pr *peerRates) {
	run, n, updates := a.run, len(a.run), &a.r.shared.updates
	for i := range pr.buckets {
		split, due := pr.buckets[i].split, dueLevel(int32(i), a.r.tick)
		if due >= 3 { // the bucket's objects differ in the slower levels, where those not due have no update
			due = wire.MaxLevel
		}
		run = slices.Grow(run[:n], len(split))[:n+len(split)]
		for k := len(split) - 1; k >= 0 && split[k].level <= due; k-- {
			p := split[k]
			update := updates[p.level].byHandle[p.handle]
			run[n] = wire.Aliased{Alias: uint32(p.handle), Update: update}
			n += int(min(update.Len(), 1))
		}
	}
	a.run = run[:n]
}

// appendRenewed appends the slow baselines that no update could correct.
func (a *Assembler) appendRenewed(b []byte, pr *peerRates) []byte {
	for i := range pr.buckets {
		for _, p := range pr.buckets[i].split {
			if o := &a.r.rates.objects[p.handle]; o.renewed>>p.level&1 != 0 {
				base := &o.slow[p.level-1]
				b = wire.AppendLevel(b, p.handle, p.level, &base.Motion, base.Turn, uint32(a.r.tick))
			}
		}
	}
	return b
}

// appendOwned brings what p has come to own in this tick to the full rate, without waiting for a review.
func (a *Assembler) appendOwned(b []byte, p *Peer) []byte {
	r := a.r
	var buckets [reviewTicks]bool
	for _, h := range p.updates {
		if r.objects.Entries[h].Owner == p.id && r.private[h].sentOwner != p.id && r.rates.slowNow(h) {
			buckets[h%reviewTicks] = true
		}
	}
	for i, touched := range buckets {
		if bk := &p.rates.buckets[i]; touched {
			for k := range bk.split {
				if pair := &bk.split[k]; pair.level > 0 && r.objects.Entries[pair.handle].Owner == p.id {
					b = a.appendLevel(b, pair, 0)
				}
			}
			a.sortPairs(bk)
		}
	}
	return b
}

// appendLevel moves a pair to another level. The client needs that level's baseline, unless it is
// the one that it has.
func (a *Assembler) appendLevel(b []byte, p *pair, level uint8) []byte {
	o, e, start := &a.r.rates.objects[p.handle], a.r.objects.Entities[p.handle], len(b)
	to := o.baseline(level, e)
	motion := &to.Motion
	if to == o.baseline(p.level, e) {
		motion = nil
	}
	b, p.level = wire.AppendLevel(b, p.handle, level, motion, to.Turn, uint32(a.r.tick)), level
	a.meterBits(p.handle, 8*uint(len(b)-start))
	return b
}

// sortPairs puts the slowest first, by counting.
func (a *Assembler) sortPairs(bk *bucket) {
	var ends [wire.MaxLevel + 1]int
	for _, p := range bk.split {
		ends[p.level]++
	}
	for level := wire.MaxLevel - 1; level >= 0; level-- {
		ends[level] += ends[level+1]
	}
	a.pairs = append(a.pairs[:0], bk.split...)
	for _, p := range slices.Backward(a.pairs) {
		ends[p.level]--
		bk.split[ends[p.level]] = p
	}
}

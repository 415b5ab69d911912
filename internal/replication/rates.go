package replication

import (
	"math/bits"
	"slices"

	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// A slow rate has a baseline of its own for each object that some peer gets at that rate, so its
// updates too are encoded once. Level n is due in every 2^n-th tick. The phase is the object's
// handle, so an object's due ticks are nested, and each tick has an equal share of the work.

// reviewTicks is how often each peer's rate for an object is chosen again. All peers review an
// object in the same tick, in which its levels up to 3 are due.
const reviewTicks = 8

// MaxSlowdown is the slowdown that brings every object that is not exempt to the slowest rate.
const MaxSlowdown = wire.MaxLevel + nearLevels

// A Band is a rate for the objects beyond a distance.
type Band struct {
	Beyond float64
	Level  uint8
}

// A Rate is what the game has set for one object.
type Rate struct {
	Scale  float32 // multiplies its distance
	Level  uint8   // the fastest that it gets
	Exempt bool    // it is always at the full rate
}

var defaultRate = Rate{Scale: 1}

// rates is what the peers' rates have in common.
type rates struct {
	bands   []Band
	byType  []Rate       // nil if the game has set none
	objects []objectRate // by handle; empty until rates are first set or used
	slowed  int          // the spawned objects whose Rate has a level

	everybody   bool   // every current peer is rated in this tick
	active      bool   // some peer may be
	activeUntil uint64 // the tick by which the last rated peer's levels have lapsed
	renewed     bool   // some object's renewed is set
	congested   bool   // some peer was, in the last tick

	reviewed  []reviewed // by handle/reviewTicks
	splitting bool       // some object under review is about to be split
}

type objectRate struct {
	Rate
	// recent has bit i if there was an update at the full rate i ticks before recentAt.
	recent, recentAt uint32

	// Bit n of each is level n: it is in use; it has yet to come to rest; it is set anew in this tick.
	levels, pending, renewed uint8
	// split says that rated peers follow it one by one, and not through their blocks.
	// splitNext differs only in the tick of a review.
	split, splitNext bool

	slow *[wire.MaxLevel]state.Baseline // from level 1
}

// SetBands sets the rates by distance, nearest first, before the first tick.
func (r *Replicator) SetBands(bands []Band) { r.rates.bands = bands }

// SetTypeRate sets the rate that the objects of a type are spawned with, and gives it to those that are.
func (r *Replicator) SetTypeRate(t *state.Type, rate Rate) {
	if r.rates.byType == nil {
		r.rates.byType = slices.Repeat([]Rate{defaultRate}, len(r.catalog.Types))
	}
	r.rates.byType[t.Index] = rate
	for _, h := range r.objects.OfType(t) {
		r.SetRate(h, rate)
	}
}

// SetRate sets the rate of a spawned object.
func (r *Replicator) SetRate(h int32, rate Rate) {
	r.rates.grow(int(h) + 1)
	o := &r.rates.objects[h]
	o.Rate, r.rates.slowed = rate, r.rates.slowed+int(min(rate.Level, 1))-int(min(o.Level, 1))
}

// OwnRate returns the rate of a spawned object, if that is not the rate of its type.
func (r *Replicator) OwnRate(h int32) (rate Rate, own bool) {
	if int(h) >= len(r.rates.objects) {
		return Rate{}, false
	}
	usual := defaultRate
	if r.rates.byType != nil {
		usual = r.rates.byType[r.objects.Entries[h].Type.Index]
	}
	rate = r.rates.objects[h].Rate
	return rate, rate != usual
}

// ResetRate gives a spawned object the rate of its type.
func (r *Replicator) ResetRate(h int32) {
	if _, own := r.OwnRate(h); own {
		r.SetRate(h, defaultRate)
		r.spawnRate(h)
	}
}

// spawnRate gives a new object the rate of its type.
func (r *Replicator) spawnRate(h int32) {
	if r.rates.byType != nil {
		r.SetRate(h, r.rates.byType[r.objects.Entries[h].Type.Index])
	}
}

func (rs *rates) grow(count int) {
	for len(rs.objects) < count {
		rs.objects = append(rs.objects, objectRate{Rate: defaultRate})
	}
}

// slowNow reports whether some peer gets an object at a slow rate.
func (rs *rates) slowNow(h int32) bool { return int(h) < len(rs.objects) && rs.objects[h].levels != 0 }

// prepareRates precedes the encoding of a tick's objects.
func (r *Replicator) prepareRates() {
	rs, count := &r.rates, len(r.objects.Entries)
	rs.everybody = len(rs.bands) > 0 || rs.slowed > 0
	if rs.active = rs.everybody || r.tick <= rs.activeUntil; !rs.active {
		return
	}
	rs.grow(count)
	for level := range r.shared.updates {
		r.shared.updates[level].byHandle = grown(r.shared.updates[level].byHandle, count)
	}
	for i := range r.assemblers {
		r.assemblers[i].levelsUsed = grown(r.assemblers[i].levelsUsed, count/reviewTicks+1)
	}
}

// dueLevel returns the slowest level at which an object is due. All faster ones are due too.
func dueLevel(h int32, tick uint64) uint8 {
	return uint8(bits.TrailingZeros32(uint32(tick) + uint32(h) | 1<<wire.MaxLevel))
}

// A phase is where an object is in the cycle of its levels.
type phase uint32

func (r *Replicator) phaseOf(h int32) phase { return phase(r.tick) + phase(h) }

func (p phase) ticksSinceDue(level uint8) uint32 { return uint32(p) & (1<<level - 1) }

// firstReviewed returns the least handle that is reviewed in a tick. Every reviewTicks-th after it is too.
func firstReviewed(tick uint64) int { return int(-tick % reviewTicks) }

// encodeSlow follows an object's Commit, and reports whether its slow baselines need it again in
// the next tick. updated says that the full rate has an update.
func (r *Replicator) encodeSlow(worker int, enc *encoder, e *state.Entity, updated bool) (again bool) {
	h := e.Handle
	o, whole := &r.rates.objects[h], enc.Whole
	if updated {
		o.noteUpdate(r.tick)
	}
	if o.levels == 0 {
		return false
	}
	stirred := enc.Stirred()
	if stirred || whole {
		o.pending = o.levels
	}
	if whole {
		for i := range o.slow {
			o.slow[i] = e.Baseline
		}
		return true
	}
	for due := o.levels & (2<<dueLevel(h, r.tick) - 1); due != 0; due &= due - 1 {
		level := uint8(bits.TrailingZeros8(due))
		base := &o.slow[level-1]
		if update, whole := enc.CorrectSlow(e, base, level); whole {
			o.renewed, enc.renewed = o.renewed|1<<level, append(enc.renewed, h)
		} else if update.Len() > 0 {
			r.shared.updates[level].set(worker, h, update)
		}
		if !stirred && !base.Motion.Moving() {
			o.pending &^= 1 << level
		}
	}
	return o.pending != 0
}

func (o *objectRate) noteUpdate(tick uint64) {
	o.recent, o.recentAt = o.recent<<(uint32(tick)-o.recentAt)|1, uint32(tick)
}

// baseline returns an object's baseline at a level. One that is not in use would start as a copy
// of the nearest that is, so a peer that comes from there needs to be told only the level. A slower
// one will do only if it is no older than this level would be.
func (o *objectRate) baseline(level uint8, e *state.Entity, at phase) *state.Baseline {
	for away := uint8(0); level > 0 && away <= level; away++ {
		if slower := level + away; o.levels>>slower&1 != 0 && at.ticksSinceDue(slower) == at.ticksSinceDue(level) {
			return &o.slow[slower-1]
		}
		if faster := level - away; o.levels>>faster&1 != 0 {
			return &o.slow[faster-1]
		}
	}
	return &e.Baseline
}

// useLevels starts the levels that are not in use yet, and lets the others lapse.
func (o *objectRate) useLevels(levels uint8, e *state.Entity, at phase) {
	for fresh := levels &^ o.levels; fresh != 0; fresh &= fresh - 1 {
		if o.slow == nil {
			o.slow = new([wire.MaxLevel]state.Baseline)
		}
		level := uint8(bits.TrailingZeros8(fresh))
		o.slow[level-1], o.pending = *o.baseline(level, e, at), o.pending|1<<level
	}
	o.levels, o.pending = levels, o.pending&levels
}

// endRates keeps the levels that the reviews have used, and lets the others lapse. Nothing is
// counted, so a peer may leave or miss frames without a word.
func (r *Replicator) endRates() {
	rs := &r.rates
	if rs.active {
		r.renewLevels()
	}
	rs.congested = false
	for i := range r.assemblers {
		if a := &r.assemblers[i]; a.anyRated {
			rs.activeUntil, rs.congested = r.tick+reviewTicks, rs.congested || a.anyCongested
			a.anyRated, a.anyCongested = false, false
		}
		enc := &r.changes.encoders[i]
		for _, h := range enc.renewed {
			rs.objects[h].renewed = 0
		}
		enc.renewed, rs.renewed = enc.renewed[:0], false
	}
	for _, h := range r.objects.Gone() {
		if int(h) < len(rs.objects) {
			r.SetRate(h, defaultRate)
			rs.objects[h] = objectRate{Rate: defaultRate, slow: rs.objects[h].slow}
		}
	}
}

func (r *Replicator) renewLevels() {
	for h := firstReviewed(r.tick); h < len(r.rates.objects); h += reviewTicks {
		o := &r.rates.objects[h]
		if o.split = o.splitNext; !o.split {
			continue
		}
		var used uint8
		for i := range r.assemblers {
			levels := &r.assemblers[i].levelsUsed[h/reviewTicks]
			used, *levels = used|*levels&^1, 0
		}
		o.useLevels(used, r.objects.Entities[h], r.phaseOf(int32(h)))
	}
}

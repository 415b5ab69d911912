package replication

import (
	"math"
	"math/bits"
	"slices"

	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

const (
	// nearLevels is how many levels of a slowdown the nearest objects are spared.
	nearLevels = 3
	// hysteresis is how far past an edge an object has to be to get the slower rate.
	hysteresis = 1.05

	// An object is slowed down if it had busyUpdates at the full rate in the last 32 ticks, and is
	// back at the full rate once it had none. In between, a change would cost more than it saves.
	busyUpdates = 6
	// From congestedSlowdown on the periods are so long that half as many are worth it.
	congestedSlowdown = 3
)

func (p *Peer) congested() bool { return p.slowdown >= congestedSlowdown }

func busyAt(congested bool) uint8 {
	if congested {
		return busyUpdates / 2
	}
	return busyUpdates
}

// A reviewed is what every peer reads of a split object in the tick of its review.
type reviewed struct {
	at    state.Vec3
	owner uint64
	Rate
	activity uint8 // its recent updates at the full rate; 0 keeps it there
	split    bool  // after this tick
}

// prepareReviews chooses which of the objects under review are split from the next tick on.
func (r *Replicator) prepareReviews() {
	rs := &r.rates
	rs.reviewed, rs.splitting = grown(rs.reviewed, len(rs.objects)/reviewTicks+1), false
	busy := busyAt(rs.congested)
	for h := firstReviewed(r.tick); h < len(rs.objects); h += reviewTicks {
		o := &rs.objects[h]
		activity := uint8(bits.OnesCount32(o.recent << (uint32(r.tick) - o.recentAt)))
		if o.Exempt || r.families.routes(int32(h)) {
			activity = 0
		} else if o.Level > 0 && activity|o.levels != 0 { // the game's own rate holds whatever it saves
			activity = busyUpdates
		}
		o.splitNext = activity >= busy || o.levels != 0
		rs.splitting = rs.splitting || o.splitNext && !o.split
		if v := &rs.reviewed[h/reviewTicks]; o.split || o.splitNext {
			if e := r.objects.Entities[h]; e != nil {
				*v = reviewed{e.Position, r.objects.Entries[h].Owner, o.Rate, activity, o.splitNext}
			}
		}
	}
}

// review chooses the level of each object in this tick's bucket, and appends the changes.
func (a *Assembler) review(b []byte, p *Peer) []byte {
	rs, pr := &a.r.rates, p.rates
	a.takeReviewed(pr)
	a.measure(p)
	var mean float64
	if p.slowdown > 0 {
		mean = pr.meanDistance()
	}
	busy := busyAt(p.congested())
	for i, pair := range a.pairs {
		v, level := &rs.reviewed[pair.handle()/reviewTicks], uint8(0)
		if distance := a.distances[i]; distance >= 0 {
			slowest, fastest := rs.levelAt(distance, v.Level), rs.levelAt(distance*(1/hysteresis), v.Level)
			if p.slowdown > 0 {
				slowest, fastest = slowed(slowest, p.slowdown, distance, mean), slowed(fastest, p.slowdown, distance*(1/hysteresis), mean)
			}
			if v.activity < busy || !v.split {
				fastest = 0
			}
			level = uint8(min(max(int(pair.level()), int(fastest)), int(slowest)))
		}
		if level != pair.level() {
			b, pair = a.appendLevel(b, p, pair, level)
		}
		a.levelsUsed[pair.handle()/reviewTicks] |= 1 << level
		pr.add(pair, v.split)
	}
	return b
}

// takeReviewed moves to a.pairs the objects under review that are split, or are about to be.
func (a *Assembler) takeReviewed(pr *peerRates) {
	rs, due := &a.r.rates, firstReviewed(a.r.tick)
	bk := &pr.buckets[due]
	taken, fast := slices.Grow(a.pairs[:0], len(pr.fast))[:len(pr.fast)], pr.fast
	var takenCount, fastCount int
	for _, p := range fast {
		stays := min(p.bucket()^due, 1)
		taken[takenCount], fast[fastCount] = p, p
		takenCount, fastCount = takenCount+1-stays, fastCount+stays
	}
	taken = append(taken[:takenCount], bk.slow...)
	a.pairs, pr.fast, bk.slow = taken, fast[:fastCount], bk.slow[:0]
	if !rs.splitting {
		return
	}
	for i := len(bk.quiet) - 1; i >= 0; i-- {
		if p, last := bk.quiet[i], len(bk.quiet)-1; rs.objects[p.handle()].splitNext {
			bk.quiet[i] = bk.quiet[last]
			bk.quiet, a.pairs = bk.quiet[:last], append(a.pairs, p)
		}
	}
}

// measure fills a.distances for a.pairs, with -1 for those that p must get at the full rate.
func (a *Assembler) measure(p *Peer) {
	sum, count, distances, reviewed := 0.0, 0, a.distances[:0], a.r.rates.reviewed
	if len(a.pairs) > 0 {
		a.viewFrom(p)
	}
	for _, pair := range a.pairs {
		distance := -1.0
		if v := &reviewed[pair.handle()/reviewTicks]; v.activity > 0 && v.owner != p.id {
			distance = a.distanceTo(v.at) * float64(v.Scale)
			sum, count = sum+distance, count+1
		}
		distances = append(distances, distance)
	}
	bk := &p.rates.buckets[firstReviewed(a.r.tick)]
	a.distances, bk.distances, bk.count = distances, sum, count
}

// viewFrom precedes distance.
func (a *Assembler) viewFrom(p *Peer) { a.viewpoints = p.Observer.AppendViewpoints(a.viewpoints[:0]) }

// distance returns how far a spawned object is from the nearest viewpoint, divided by its priority.
func (a *Assembler) distance(h int32) float64 {
	distance := a.distanceTo(a.r.objects.Entities[h].Position)
	if objects := a.r.rates.objects; int(h) < len(objects) {
		return distance * float64(objects[h].Scale)
	}
	return distance
}

func (a *Assembler) distanceTo(at state.Vec3) float64 {
	least := math.MaxFloat64
	for _, from := range a.viewpoints {
		x, y, z := at.X-from.X, at.Y-from.Y, at.Z-from.Z
		if square := x*x + y*y + z*z; square < least {
			least = square
		}
	}
	return math.Sqrt(least)
}

func (pr *peerRates) meanDistance() float64 {
	sum, count := 0.0, 0
	for i := range pr.buckets {
		sum, count = sum+pr.buckets[i].distances, count+pr.buckets[i].count
	}
	return sum / float64(max(count, 1))
}

// levelAt returns the level for an object whose own is least.
func (rs *rates) levelAt(distance float64, least uint8) uint8 {
	var level int // the compiler branches to select a byte
	for _, band := range rs.bands {
		if slower := int(band.Level); distance > band.Beyond {
			level = slower
		}
	}
	return uint8(max(level, int(least)))
}

// slowed adds a slowdown to a level. It goes by the mean distance, since a game without bands has
// told no other scale.
func slowed(level, slowdown uint8, distance, mean float64) uint8 {
	for spared := 0; slowdown > 0 && spared < nearLevels && distance < mean/2; spared++ {
		slowdown, mean = slowdown-1, mean/2
	}
	return min(level+slowdown, wire.MaxLevel)
}

package replication

import (
	"math"

	"github.com/kagami/kagami/internal/wire"
)

const (
	// nearLevels is how many levels of a slowdown the nearest objects are spared.
	nearLevels = 3
	// hysteresis is how far past an edge an object has to be to get the slower rate.
	hysteresis = 1.05
)

// review chooses the level of each object in this tick's bucket, and appends the changes.
func (a *Assembler) review(b []byte, p *Peer) []byte {
	r, bk := a.r, &p.rates.buckets[firstReviewed(a.r.tick)]
	bk.regroup(r.rates.objects)
	a.measure(p, bk)
	var mean float64
	if p.slowdown > 0 {
		mean = p.rates.meanDistance()
	}
	changed := false
	for i := range bk.split {
		pair, distance := &bk.split[i], a.distances[i]
		o, level := &r.rates.objects[pair.handle], uint8(0)
		if distance >= 0 {
			if level = r.rates.levelAt(distance, o.Level, p.slowdown, mean); level > pair.level && o.busy {
				level = max(r.rates.levelAt(distance/hysteresis, o.Level, p.slowdown, mean), pair.level)
			} else {
				level = min(level, pair.level)
			}
		}
		if level != pair.level {
			b, changed = a.appendLevel(b, pair, level), true
		}
		a.levelsUsed[pair.handle/reviewTicks] |= 1 << level
	}
	if changed {
		a.sortPairs(bk)
	}
	return b
}

// regroup moves the objects that start or stop being split. Those are at the full rate.
func (bk *bucket) regroup(objects []objectRate) {
	for i := len(bk.split) - 1; i >= 0 && bk.split[i].level == 0; i-- {
		if h, last := bk.split[i].handle, len(bk.split)-1; !objects[h].splitNext {
			bk.split[i] = bk.split[last]
			bk.split, bk.quiet = bk.split[:last], append(bk.quiet, h)
		}
	}
	for i := len(bk.quiet) - 1; i >= 0; i-- {
		if h, last := bk.quiet[i], len(bk.quiet)-1; objects[h].splitNext {
			bk.quiet[i] = bk.quiet[last]
			bk.quiet, bk.split = bk.quiet[:last], append(bk.split, pair{h, 0})
		}
	}
}

// measure fills a.distances for a bucket's split objects, with -1 for those that p must get at the full rate.
func (a *Assembler) measure(p *Peer, bk *bucket) {
	if a.distances, bk.distances, bk.count = a.distances[:0], 0, 0; len(bk.split) == 0 {
		return
	}
	a.viewFrom(p)
	for _, pair := range bk.split {
		distance := -1.0
		if h := pair.handle; !a.r.rates.objects[h].Exempt && a.r.objects.Entries[h].Owner != p.id {
			distance = a.distance(h)
			bk.distances, bk.count = bk.distances+distance, bk.count+1
		}
		a.distances = append(a.distances, distance)
	}
}

// viewFrom precedes distance.
func (a *Assembler) viewFrom(p *Peer) { a.viewpoints = p.Observer.AppendViewpoints(a.viewpoints[:0]) }

// distance returns how far a spawned object is from the nearest viewpoint, divided by its priority.
func (a *Assembler) distance(h int32) float64 {
	at, least := a.r.objects.Entities[h].Position, math.MaxFloat64
	for _, from := range a.viewpoints {
		x, y, z := at.X-from.X, at.Y-from.Y, at.Z-from.Z
		if square := x*x + y*y + z*z; square < least {
			least = square
		}
	}
	if objects := a.r.rates.objects; int(h) < len(objects) {
		return math.Sqrt(least) * float64(objects[h].Scale)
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

// levelAt returns the level for an object whose own is least. A slowdown goes by the mean
// distance, since a game without bands has told no other scale.
func (rs *rates) levelAt(distance float64, least, slowdown uint8, mean float64) uint8 {
	var level uint8
	for _, band := range rs.bands {
		if distance > band.Beyond {
			level = band.Level
		}
	}
	for spared := 0; slowdown > 0 && spared < nearLevels && distance < mean/2; spared++ {
		slowdown, mean = slowdown-1, mean/2
	}
	return min(max(level, least)+slowdown, wire.MaxLevel)
}

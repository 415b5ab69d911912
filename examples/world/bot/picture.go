package bot

import (
	"maps"
	"slices"
	"time"
)

// A Tally is what bots have counted.
type Tally struct {
	Logins    uint64
	Crossings uint64 // transfers that a bot has come through
	// Pauses has one time for each crossing during play: the longest wait for a frame, among the one
	// from zone to zone and the two on each side of that. Gaps has every wait for a frame.
	Pauses, Gaps Histogram
}

func newTally() Tally { return Tally{Pauses: Histogram{}, Gaps: Histogram{}} }

func (t *Tally) add(other *Tally) {
	t.Logins, t.Crossings = t.Logins+other.Logins, t.Crossings+other.Crossings
	t.Pauses.merge(other.Pauses)
	t.Gaps.merge(other.Gaps)
}

// A Histogram counts times, each rounded up to a millisecond.
type Histogram map[time.Duration]uint64

func (h Histogram) add(d time.Duration) { h[(d+time.Millisecond-1).Truncate(time.Millisecond)]++ }

func (h Histogram) merge(other Histogram) {
	for d, count := range other {
		h[d] += count
	}
}

// Percentile returns the least time that so many in a hundred do not exceed, or 0 if there are none.
func (h Histogram) Percentile(percent uint64) time.Duration {
	var total, below uint64
	for _, count := range h {
		total += count
	}
	for _, d := range slices.Sorted(maps.Keys(h)) {
		if below += h[d]; 100*below >= percent*total {
			return d
		}
	}
	return 0
}

// framesAround is how many waits on each side of a crossing count as part of it.
const framesAround = 2

// A picture times the frames of one connection, as the game's loop gets them.
type picture struct {
	tick    uint64
	shown   time.Time // when the latest frame came
	moving  bool      // that one came during play
	crossed bool      // since the last look

	waits   [2*framesAround + 1]time.Duration // the latest last
	pending []int                             // for each recent crossing, the frames until it is timed
}

func (p *picture) observe(now time.Time, tick uint64, playing bool, tally *Tally) {
	if !playing { // a world at rest sends few frames
		p.moving, p.pending, p.waits = false, nil, [len(p.waits)]time.Duration{}
	}
	if tick == p.tick && !p.crossed {
		return
	}
	if p.moving {
		copy(p.waits[:], p.waits[1:])
		p.waits[len(p.waits)-1] = now.Sub(p.shown)
		tally.Gaps.add(now.Sub(p.shown))
		if p.crossed {
			p.pending = append(p.pending, framesAround+1)
		}
	}
	for i := range p.pending {
		p.pending[i]--
	}
	if len(p.pending) > 0 && p.pending[0] == 0 {
		p.pending = p.pending[1:]
		tally.Pauses.add(slices.Max(p.waits[:]))
	}
	p.tick, p.shown, p.moving, p.crossed = tick, now, playing, false
}

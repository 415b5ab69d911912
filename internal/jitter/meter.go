// Package jitter learns from the arrival of a stream's packets how long to wait for them.
// A client uses it for frames, and a server for an owner's moves.
package jitter

import (
	"math"
	"slices"
)

const (
	// MarginTicks is the lateness that is too small to count as a stall, and is allowed for anyway.
	MarginTicks = 0.25
	// MaxBufferSeconds is the most that a Meter learns to wait.
	MaxBufferSeconds = 0.5
	// DefaultSmoothness ignores the worst second of ten.
	DefaultSmoothness = 0.9

	// periods is how many periods of about a second a Meter remembers.
	periods = 10
)

// A Meter measures one stream. Its times are in ticks. A packet's transit is the local time of its
// arrival less the sender's time: its trip, plus the unknown difference between the two clocks.
// Its lateness is its transit less the base.
type Meter struct {
	second  float64 // the tick rate
	ignored int     // how many of the worst periods the buffer does not cover

	latest Arrival
	// prompt holds the packets of the second before the latest that no later one has bettered,
	// oldest first. It looks no further back, since a sender that stalls stays late for good.
	prompt     []Arrival
	backlogEnd float64

	peaks     []float64 // the greatest lateness in each period, oldest first
	periodEnd float64
	stalled   bool // this period has had a packet that the buffer did not cover
	buffer    float64
}

// An Arrival is when a packet came, and its transit.
type Arrival struct{ At, Transit float64 }

// NewMeter returns a Meter whose buffer would have been enough in a share of the last ten seconds.
func NewMeter(rate int, smoothness float64) Meter {
	return Meter{second: float64(rate), ignored: int(math.Round((1 - smoothness) * periods))}
}

// Base returns the transit of a packet that meets no delay. It needs one to have been added.
func (m *Meter) Base() float64 { return m.prompt[0].Transit }

// Buffer returns the lateness that is worth waiting for.
func (m *Meter) Buffer() float64 { return m.buffer }

// Latest returns what was last added.
func (m *Meter) Latest() Arrival { return m.latest }

// InBacklog reports whether the packets that an outage held up may still be coming at a time.
func (m *Meter) InBacklog(at float64) bool { return at < m.backlogEnd }

// Add notes a packet. One that does not follow on from the last says nothing about jitter.
func (m *Meter) Add(a Arrival, follows bool) {
	if follows {
		// Nor does the backlog of an outage, which lasts as long as the base keeps falling.
		outage := a.Transit > m.latest.Transit+m.second
		if outage || m.InBacklog(a.At) && a.Transit < m.Base()-MarginTicks {
			m.backlogEnd = a.At + m.second
		}
	}
	m.prompt = slices.DeleteFunc(m.prompt, func(b Arrival) bool { return b.At < a.At-m.second || b.Transit >= a.Transit })
	if m.prompt, m.latest = append(m.prompt, a), a; follows && !m.InBacklog(a.At) {
		m.learn(a)
	}
}

func (m *Meter) learn(a Arrival) {
	if a.At >= m.periodEnd {
		if len(m.peaks) == periods {
			m.peaks = slices.Delete(m.peaks, 0, 1)
		}
		m.peaks, m.periodEnd, m.stalled = append(m.peaks, 0), a.At+m.second, false
	}
	lateness := a.Transit - m.Base()
	if lateness > m.buffer+MarginTicks && !m.stalled {
		// One period takes in all the packets that a stall has held up, so that it counts once.
		m.periodEnd, m.stalled = a.At+m.second, true
	}
	peak := &m.peaks[len(m.peaks)-1]
	*peak = max(*peak, lateness)

	var array [periods]float64
	sorted := append(array[:0], m.peaks...)
	slices.Sort(sorted)
	m.buffer = min(sorted[max(len(sorted)-1-m.ignored, 0)], MaxBufferSeconds*m.second)
}

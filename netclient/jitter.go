package netclient

import (
	"math"
	"slices"
)

// jitterPeriods is how many periods of about a second a jitterMeter remembers.
const jitterPeriods = 10

// A jitterMeter learns from the arrival of frames how long to wait for them. Its times are in ticks.
// A frame's transit is the local time of its arrival less its tick: its trip, plus the unknown
// difference between the two clocks. Its lateness is its transit less the base.
type jitterMeter struct {
	second  float64 // the tick rate
	ignored int     // how many of the worst periods the buffer does not cover

	latest arrival
	// prompt holds the frames of the second before the latest that no later frame has bettered,
	// oldest first. It looks no further back, since a server that stalls stays late for good.
	prompt     []arrival
	backlogEnd float64

	peaks     []float64 // the greatest lateness in each period, oldest first
	periodEnd float64
	stalled   bool // this period has had a frame that the buffer did not cover
	// buffer is the lateness that is worth waiting for.
	buffer float64
}

type arrival struct{ at, transit float64 }

func newJitterMeter(rate int, smoothness float64) jitterMeter {
	return jitterMeter{second: float64(rate), ignored: int(math.Round((1 - smoothness) * jitterPeriods))}
}

// base returns the transit of a frame that meets no delay.
func (m *jitterMeter) base() float64 { return m.prompt[0].transit }

// add notes a frame. One that does not follow on from the last says nothing about jitter.
func (m *jitterMeter) add(a arrival, follows bool) {
	if follows {
		// Nor does the backlog of an outage, which lasts as long as the base keeps falling.
		outage := a.transit > m.latest.transit+m.second
		if outage || a.at < m.backlogEnd && a.transit < m.base()-marginTicks {
			m.backlogEnd = a.at + m.second
		}
	}
	m.prompt = slices.DeleteFunc(m.prompt, func(b arrival) bool { return b.at < a.at-m.second || b.transit >= a.transit })
	if m.prompt, m.latest = append(m.prompt, a), a; follows && a.at >= m.backlogEnd {
		m.learn(a)
	}
}

func (m *jitterMeter) learn(a arrival) {
	if a.at >= m.periodEnd {
		if len(m.peaks) == jitterPeriods {
			m.peaks = slices.Delete(m.peaks, 0, 1)
		}
		m.peaks, m.periodEnd, m.stalled = append(m.peaks, 0), a.at+m.second, false
	}
	lateness := a.transit - m.base()
	if lateness > m.buffer+marginTicks && !m.stalled {
		// One period takes in all the frames that a stall has held up, so that it counts once.
		m.periodEnd, m.stalled = a.at+m.second, true
	}
	peak := &m.peaks[len(m.peaks)-1]
	*peak = max(*peak, lateness)

	var array [jitterPeriods]float64
	sorted := append(array[:0], m.peaks...)
	slices.Sort(sorted)
	m.buffer = min(sorted[max(len(sorted)-1-m.ignored, 0)], maxBufferSeconds*m.second)
}

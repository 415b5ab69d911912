package predict

import (
	"fmt"
	"slices"

	"github.com/kagami/kagami/internal/wire"
)

const (
	// A Clock runs within these speeds, and would take easeSeconds to reach its target.
	minSpeed, maxSpeed = 0.5, 1.25
	easeSeconds        = 0.5
	// It goes by the acknowledgements of the last memorySeconds, or the last maxSamples.
	memorySeconds = 2
	maxSamples    = 128
	// lateShare is the share of inputs that it allows to be late.
	lateShare = 1.0 / 30
)

// A Clock says when a client makes its inputs: one a tick, a little sooner or later so that
// they reach the server just in time. Its times are in ticks.
//
// The server's slack answers a change of speed only a round trip later. So each sample has taken
// off it the lead that its input was made with, which leaves a measure of the link alone.
type Clock struct {
	rate  int
	phase float64   // since the latest input was due
	lead  float64   // what steering has gained on local time
	leads []float64 // that of the last input consumed, and of each one since

	unsure  int // how many more inputs must be consumed before slack says anything of the link
	owed    int // how many inputs the server needs for its next tick
	samples []float64
	sorted  []float64
	target  float64 // for lead
	jump    bool    // the server has not waited, so a long pause needs no inputs
}

// NewClock returns a Clock for a tick rate.
func NewClock(rate int) Clock { return Clock{rate: rate, leads: []float64{0}} }

// Start makes an input due at once, after a time with nothing to predict.
func (c *Clock) Start() {
	c.phase = 1
	c.forget()
}

func (c *Clock) forget() { c.samples, c.target, c.unsure = c.samples[:0], c.lead, c.pending()+1 }

func (c *Clock) pending() int { return len(c.leads) - 1 }

// Acknowledge takes the server's news.
func (c *Clock) Acknowledge(ack wire.InputAck) error {
	if ack.Consumed > c.pending() {
		return fmt.Errorf("the server has consumed %d inputs, of %d", ack.Consumed, c.pending())
	}
	c.leads = slices.Delete(c.leads, 0, ack.Consumed)
	c.unsure, c.owed = max(0, c.unsure-ack.Consumed), 1-min(ack.Slack, 0)
	if ack.Disturbed {
		c.jump = true
		c.forget()
	}
	if c.unsure == 0 {
		c.aim(float64(ack.Slack) - c.leads[min(max(ack.Slack, 0), c.pending())])
	}
	return nil
}

// aim finds the least lead that has few inputs late, and none too early.
func (c *Clock) aim(sample float64) {
	if len(c.samples) == min(memorySeconds*c.rate, maxSamples) {
		c.samples = slices.Delete(c.samples, 0, 1)
	}
	c.samples = append(c.samples, sample)
	c.sorted = append(c.sorted[:0], c.samples...)
	slices.Sort(c.sorted)
	n := len(c.sorted)
	c.target = min(-c.sorted[int(lateShare*float64(n))], float64(standingTicks(c.rate))-c.sorted[n-1])
}

// Advance lets local time pass, and returns how many inputs to make now. That is never fewer
// than the server needs for its next tick, so a client whose time stands still keeps step with it.
func (c *Clock) Advance(elapsed float64) (inputs int) {
	if c.jump {
		c.jump, elapsed = false, min(elapsed, 1)
	}
	speed := 1 + (c.target-c.lead)/max(easeSeconds*float64(c.rate), elapsed, 2)
	gain := elapsed * (min(max(speed, minSpeed), maxSpeed) - 1)
	gain = max(gain, float64(c.owed-c.pending())-(c.phase+elapsed))
	c.phase += elapsed + gain
	if room := maxAheadSeconds*c.rate - c.pending(); c.phase >= float64(room+1) {
		inputs, c.phase = room, 1
	} else {
		inputs = min(room, int(c.phase+1e-9)) // whole ticks must not be lost to rounding
		c.phase, c.lead = max(0, c.phase-float64(inputs)), c.lead+gain
	}
	for range inputs {
		c.leads = append(c.leads, c.lead)
	}
	return inputs
}

// Fraction returns how much of the latest input's tick has passed, from 0 to 1.
func (c *Clock) Fraction() float64 { return c.phase }

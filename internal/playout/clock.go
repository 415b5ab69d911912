// Package playout spaces an owner's moves as the owner made them, however they arrive. A server
// sends observers the result as the path to draw. Its times are in the server's ticks.
package playout

import (
	"math"

	"github.com/kagami/kagami/internal/jitter"
	"github.com/kagami/kagami/internal/wire"
)

// A Clock relates one owner's time to the server's, and learns how long to wait for its moves.
type Clock struct {
	meter  jitter.Meter
	offset float64 // the server's time less the owner's, as of the latest move
	// worst is the arrival with the longest transit since the last delay. The meter takes one a
	// tick, so that no owner can make it keep more.
	worst          jitter.Arrival
	fresh, started bool
}

// NewClock returns the Clock of an owner that has yet to move anything.
func NewClock(tickRate int) *Clock {
	return &Clock{meter: jitter.NewMeter(tickRate, jitter.DefaultSmoothness)}
}

// read returns the owner's time for a move's stamp, which wraps: the one nearest to what is expected.
func (c *Clock) read(stamp uint16, arrived float64) float64 {
	expected := math.Round((arrived - c.offset) * wire.MoveTimesPerTick)
	made := (expected + float64(int16(stamp-uint16(int64(expected))))) / wire.MoveTimesPerTick
	c.offset = arrived - made
	return made
}

// note takes a move that continues a path from the owner's time from. That is when it is first needed.
func (c *Clock) note(from, arrived float64) {
	if transit := arrived - from; !c.fresh || transit > c.worst.Transit {
		c.worst, c.fresh = jitter.Arrival{At: arrived, Transit: transit}, true
	}
}

// delay returns what to add to a move's time to get the tick in which it is to be drawn.
func (c *Clock) delay() float64 {
	if c.fresh {
		c.meter.Add(c.worst, c.started)
		c.fresh, c.started = false, true
	}
	buffer := c.meter.Buffer()
	return c.meter.Base() + buffer + min(buffer, jitter.MarginTicks)
}

package servertest

import "time"

// A clock tells the real time until stop is called, and then moves only by steps.
type clock struct {
	tick    time.Duration
	stepped time.Time // zero while the clock is the real one
}

func (c *clock) now() time.Time {
	if c.stepped.IsZero() {
		return time.Now()
	}
	return c.stepped
}

func (c *clock) stop() { c.stepped = c.now() }

func (c *clock) step() {
	if !c.stepped.IsZero() {
		c.stepped = c.stepped.Add(c.tick)
	}
}

package netclient

import (
	"math"
	"time"
)

const (
	// jitterSeconds is how long the buffer remembers a late frame.
	jitterSeconds = 10
	// maxJitter is the most, in seconds, that the buffer grows to wait for late frames.
	maxJitter = 0.5
	// maxLag is how far, in seconds, drawing may fall behind before it jumps.
	maxLag = 1
	// bufferTicks is the least buffer: one tick to have both ends of a step, and a little to spare.
	bufferTicks = 1.25
	// The drawing clock closes a gap in about easeSeconds, within these bounds on its speed.
	easeSeconds        = 0.5
	minSpeed, maxSpeed = 0.5, 1.25
)

// A clock relates the server's ticks to local time, and says which moment to draw.
// Its times are in ticks.
type clock struct {
	rate uint64
	dt   time.Duration
	rtt  time.Duration

	settings Interpolation

	origin  time.Time // when the first frame arrived
	arrived time.Time // when the latest did

	// lateness holds, for each recent second of ticks, the range of arrival time less tick.
	lateness [jitterSeconds]span
	sampled  uint64 // the tick of the latest frame
	// resumed says that frames were left out since the last advance. That happens only out of
	// the world, where nothing is drawn, so drawing may jump.
	resumed bool

	now    float64 // local time at the last advance
	server float64 // the estimate of the server's time then
	drawn  float64
}

type span struct{ least, most float64 }

var emptySpan = span{math.Inf(1), math.Inf(-1)}

func (c *clock) start(rate int, tick uint64, settings Interpolation) {
	c.settings = settings
	c.rate, c.dt, c.server = uint64(rate), time.Second/time.Duration(rate), float64(tick)
}

func (c *clock) local(t time.Time) float64 { return float64(t.Sub(c.origin)) / float64(c.dt) }

func (c *clock) sample(tick uint64, arrived time.Time) {
	passed := min(tick/c.rate-c.sampled/c.rate, jitterSeconds)
	if c.origin.IsZero() {
		c.origin, c.drawn, passed = arrived, float64(tick)-bufferTicks, jitterSeconds
	}
	copy(c.lateness[passed:], c.lateness[:])
	for i := range passed {
		c.lateness[i] = emptySpan
	}
	late, s := c.local(arrived)-float64(tick), &c.lateness[0]
	s.least, s.most = min(s.least, late), max(s.most, late)
	c.resumed, c.sampled, c.arrived = c.resumed || tick != c.sampled+1, tick, arrived
}

// promptest returns the lateness of a frame that met no delay. It looks back only a second or
// two, because a server that has been overloaded stays that much later for good.
func (c *clock) promptest() float64 { return min(c.lateness[0].least, c.lateness[1].least) }

// patience returns the lateness that drawing waits for.
func (c *clock) patience() float64 {
	tardiest := math.Inf(-1)
	for _, s := range c.lateness {
		tardiest = max(tardiest, s.most)
	}
	bounded := min(tardiest, c.promptest()+maxJitter*float64(c.rate))
	// The latest frame counts in full: after a stall of the server's, none will be more prompt.
	return max(bounded, c.local(c.arrived)-float64(c.sampled))
}

func (c *clock) advance(at time.Time, latest uint64) {
	if c.origin.IsZero() {
		return
	}
	now, rate := max(c.now, c.local(at)), float64(c.rate)
	elapsed, wanted := now-c.now, now-c.patience()-bufferTicks
	if c.resumed {
		c.drawn, c.resumed = max(c.drawn, wanted-elapsed), false
	}
	gap := wanted - (c.drawn + elapsed)
	speed := min(max(1+gap/max(easeSeconds*rate, elapsed), minSpeed), maxSpeed)
	c.drawn = min(max(c.drawn+elapsed*speed, float64(c.oldest(latest))), float64(latest))

	oneWay := float64(c.rtt) / 2 / float64(c.dt)
	c.now, c.server = now, max(c.server, min(now-c.promptest()+oneWay, float64(latest)+maxLag*rate), float64(latest))
}

// oldest returns the earliest tick that can still be drawn.
func (c *clock) oldest(latest uint64) uint64 {
	lag := maxLag*c.rate + 2
	return max(uint64(max(c.drawn, 0)), max(latest, lag)-lag)
}

func (c *clock) duration(ticks float64) time.Duration { return time.Duration(ticks * float64(c.dt)) }

// TickNumber returns the server's number for the tick of the latest frame.
func (c *Client) TickNumber() uint64 {
	if c.session == nil {
		return 0
	}
	return c.session.tick
}

// TickRate returns the number of the server's ticks in a second, or 0 until the client is admitted.
func (c *Client) TickRate() int {
	if c.session == nil {
		return 0
	}
	return int(c.session.clock.rate)
}

// ServerTime returns an estimate, as of the last Tick, of what the server's Time is. It runs
// smoothly between frames, and never backwards within a connection.
func (c *Client) ServerTime() time.Duration {
	return c.timing(func(k *clock) time.Duration { return k.duration(k.server) })
}

// RTT returns the smoothed round-trip time, which is 0 until it is first measured.
func (c *Client) RTT() time.Duration {
	return c.timing(func(k *clock) time.Duration { return k.rtt })
}

// InterpolationDelay returns how far behind [Client.ServerTime] the moment is that
// [Client.Interpolated] shows: half the round trip, and the buffer against jitter.
func (c *Client) InterpolationDelay() time.Duration {
	return c.timing(func(k *clock) time.Duration {
		if k.origin.IsZero() {
			return 0
		}
		return k.duration(k.server - k.drawn)
	})
}

func (c *Client) timing(read func(*clock) time.Duration) time.Duration {
	if c.session == nil {
		return 0
	}
	return read(&c.session.clock)
}

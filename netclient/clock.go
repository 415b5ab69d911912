package netclient

import (
	"math"
	"slices"
	"time"

	"github.com/kagami/kagami/internal/jitter"
)

const (
	// Drawing trails a frame's arrival by a tick, to have both ends of a step, and by a margin.
	trailTicks = 1 + jitter.MarginTicks
	// maxLeadSeconds is how far ServerTime may pass the latest frame: the server may have stalled.
	maxLeadSeconds = 1

	// Drawing eases towards its target within these bounds on its speed. It slows more sharply
	// than it speeds up, since the alternative is to stop.
	minSpeed, maxSpeed = 0.5, 1.25
	slowDownTicks      = 2
	speedUpSeconds     = 0.25
	// jumpSeconds is how far behind its target drawing jumps, and does not speed up.
	jumpSeconds = 0.25
	// shrinkRate, in ticks a tick, lets the buffer shrink slowly enough for drawing to keep up.
	shrinkRate = 0.15
	// blendSeconds is how long a guess takes to fade, once there are frames again.
	blendSeconds = 0.2
)

// A clock relates the server's ticks to local time, and says which moment to draw.
// Its times are in ticks.
type clock struct {
	rate uint64
	dt   time.Duration
	rtt  time.Duration

	minDelay, maxDelay, extrapolation float64

	origin  time.Time // when the first frame arrived
	jitter  jitter.Meter
	sampled uint64 // the tick of the latest frame
	// first is the tick since which no frame was left out, as they are out of the world and before
	// a resume, and at which a timeline last cut. Drawing jumps the ticks before it.
	first   uint64
	skipped bool // first has changed since the last advance

	// As of the last advance:
	now     float64 // local time
	server  float64 // the estimate of the server's time
	buffer  float64
	drawn   float64
	known   uint64  // the tick of the latest frame. To draw past it is to guess
	guesses []guess // those still fading, oldest first
}

// A guess is a spell of extrapolation that a frame has ended.
type guess struct {
	from  uint64  // the tick that it went on from
	ended float64 // the moment drawn by then
}

func (c *clock) start(rate int, tick uint64, settings Interpolation) {
	c.rate, c.dt, c.server = uint64(rate), time.Second/time.Duration(rate), float64(tick)
	c.minDelay, c.maxDelay, c.extrapolation = c.ticks(settings.MinDelay), math.Inf(1), c.ticks(settings.Extrapolation)
	if settings.MaxDelay > 0 {
		c.maxDelay = c.ticks(settings.MaxDelay)
	}
	c.jitter = jitter.NewMeter(rate, settings.Smoothness)
}

func (c *clock) sample(tick uint64, arrived time.Time) {
	switch {
	case c.origin.IsZero():
		c.origin, c.drawn = arrived, float64(tick)-max(trailTicks, c.minDelay)
		c.first, c.known = tick, tick
	case tick == c.sampled: // the second frame of a resume, which has queued behind the first
		return
	case tick != c.sampled+1:
		c.cut(tick)
	}
	at := max(c.ticks(arrived.Sub(c.origin)), c.jitter.Latest().At)
	c.sampled = tick
	c.jitter.Add(jitter.Arrival{At: at, Transit: at - float64(tick)}, tick != c.first)
}

// cut makes drawing jump to a tick, and show nothing earlier.
func (c *clock) cut(tick uint64) {
	if tick != c.first {
		c.first, c.known, c.skipped, c.guesses = tick, tick, true, c.guesses[:0]
	}
}

// moment returns the moment that is drawn.
func (c *clock) moment() float64 { return max(c.drawn, float64(c.first)) }

func (c *clock) advance(at time.Time, latest uint64) {
	if c.origin.IsZero() {
		return
	}
	now, second := max(c.now, c.ticks(at.Sub(c.origin))), float64(c.rate)
	elapsed := now - c.now
	arriving := now - c.jitter.Base() // the tick whose frame would arrive now, if it met no delay
	estimate := arriving + c.ticks(c.rtt)/2
	c.now, c.server = now, max(c.server, min(estimate, float64(latest)+maxLeadSeconds*second), float64(latest))
	c.buffer = max(c.jitter.Buffer(), c.buffer-shrinkRate*elapsed)

	// The latest frame counts in full: after a stall of the server's, none will be more prompt.
	freshest := now - c.jitter.Latest().Transit - trailTicks
	target := min(max(arriving-trailTicks-c.buffer, estimate-c.maxDelay), estimate-c.minDelay, freshest)
	drawn := c.approach(target, elapsed)
	if bound := c.server - c.maxDelay; bound <= freshest {
		drawn = max(drawn, bound)
	}
	drawn = min(max(drawn, c.earliest(latest)), float64(latest)+c.extrapolation, c.server)

	if latest > c.known && c.drawn > float64(c.known) {
		c.guesses = append(c.guesses, guess{c.known, c.drawn})
	}
	c.drawn, c.known, c.skipped = drawn, latest, false
	c.guesses = slices.DeleteFunc(c.guesses, func(g guess) bool { return c.weight(g) <= 0 })
}

// approach returns the moment to draw once elapsed has passed, on the way to target.
func (c *clock) approach(target, elapsed float64) float64 {
	second, behind := float64(c.rate), target-(c.drawn+elapsed)
	// The backlog of an outage comes in bursts, and is jumped to its end.
	if c.skipped || behind > jumpSeconds*second || behind > 1 && c.jitter.InBacklog(c.now) {
		return max(target, c.drawn)
	}
	ease := speedUpSeconds * second
	if behind < 0 {
		ease = slowDownTicks
	}
	return c.drawn + elapsed*min(max(1+behind/max(ease, elapsed), minSpeed), maxSpeed)
}

// weight returns g's share in what is drawn, which falls from 1 to 0.
func (c *clock) weight(g guess) float64 { return 1 - (c.drawn-g.ended)/(blendSeconds*float64(c.rate)) }

// earliest returns the moment before which drawing never lags, however rarely the clock advances.
func (c *clock) earliest(latest uint64) float64 {
	return float64(latest) - trailTicks - c.minDelay - (jitter.MaxBufferSeconds+jumpSeconds)*float64(c.rate)
}

// oldest returns the earliest tick that drawing may still read.
func (c *clock) oldest(latest uint64) uint64 {
	moment := max(c.drawn, c.earliest(latest))
	if c.extrapolation > 0 { // a guess that is still fading goes on from the step before it began
		moment -= c.extrapolation + blendSeconds*float64(c.rate) + 1
	}
	return uint64(max(moment, 0))
}

func (c *clock) ticks(d time.Duration) float64 { return float64(d) / float64(c.dt) }

func (c *clock) duration(ticks float64) time.Duration { return time.Duration(ticks * float64(c.dt)) }

// TickNumber returns the server's number for the tick of the latest frame.
func (c *Client) TickNumber() uint64 {
	if c.session == nil {
		return 0
	}
	return c.session.serverTick()
}

// serverTick returns the server's number for the latest frame. It differs from the session's after a transfer.
func (s *session) serverTick() uint64 {
	if !s.admitted {
		return 0
	}
	return s.decoder.ServerTick(s.tick)
}

// TickRate returns the number of the server's ticks in a second, or 0 until the client is admitted.
func (c *Client) TickRate() int {
	if c.session == nil {
		return 0
	}
	return int(c.session.clock.rate)
}

// ServerTime returns an estimate, as of the last Tick, of what the server's Time is. It runs
// smoothly between frames, and never backwards on one server. A transfer moves it to the new server's Time.
func (c *Client) ServerTime() time.Duration {
	return c.timing(func(k *clock) time.Duration {
		return k.duration(k.server - float64(c.session.tick) + float64(c.session.serverTick()))
	})
}

// RTT returns the smoothed round-trip time, which is 0 until it is first measured.
func (c *Client) RTT() time.Duration {
	return c.timing(func(k *clock) time.Duration { return k.rtt })
}

// InterpolationDelay returns how far behind [Client.ServerTime] the moment is that
// [Client.Interpolated] shows: half the round trip, a tick and a quarter, and the buffer against
// jitter. It grows while drawing stands still for lack of frames. It is less for a moment after
// drawing has jumped to the latest frame, as after a resume.
func (c *Client) InterpolationDelay() time.Duration {
	return c.timing(func(k *clock) time.Duration {
		if k.origin.IsZero() {
			return 0
		}
		return k.duration(max(0, k.server-k.moment())) // in a callback, a cut may be ahead of the estimate
	})
}

func (c *Client) timing(read func(*clock) time.Duration) time.Duration {
	if c.session == nil {
		return 0
	}
	return read(&c.session.clock)
}

package history

import (
	"math"
	"time"
)

const (
	// drift is how fast a client's usual lag follows its claims, in ticks a tick.
	drift = 0.1
	// slack, and a tick, is how far one claim may be from the usual lag. That covers an input
	// that is lost and sent again a few times.
	slack = 100 * time.Millisecond
)

// A Moment is what a client was showing. The zero Moment is none.
type Moment struct {
	Drawn float64 // the time of its transforms, in ticks
	Held  uint64  // the tick whose objects it held
}

// A Stream is a kind of input whose claims arrive in the order in which they were made.
// One stream may overtake another.
type Stream uint8

// The streams.
const (
	ReliableCalls Stream = iota
	UnreliableCalls
	Inputs // of prediction
	Acknowledgements

	streams
)

// Claims bounds what one client says about the moments that it drew. Its times are in ticks.
// A claim's lag is the tick that receives it, less its drawn moment.
type Claims struct {
	limit, slack, second float64

	usual   float64 // the lag
	ahead   float64 // how far the held tick last was ahead of the drawn moment
	claimed uint64  // the tick of the last claim, or 0
	latest  [streams]Moment
}

// NewClaims returns the Claims of a client that may be rewound by up to limit. That is at least
// a tick, since no client has seen the tick in progress.
func NewClaims(limit, tick time.Duration) Claims {
	ticks := func(d time.Duration) float64 { return float64(d) / float64(tick) }
	return Claims{limit: max(ticks(limit), 1), slack: ticks(slack) + 1, second: ticks(time.Second)}
}

// Any reports whether a claim has been admitted.
func (c *Claims) Any() bool { return c.claimed != 0 }

// Usual returns the claim that the client would be expected to make in the tick now.
func (c *Claims) Usual(now uint64) (held, drawn float64) {
	drawn = float64(now) - c.usual
	return drawn + c.ahead, drawn
}

// Admit returns the moment nearest to a claim that the client is allowed in the tick now.
func (c *Claims) Admit(s Stream, now uint64, held, drawn float64) Moment {
	lag := clamp(float64(now)-drawn, 1, c.limit)
	if c.Any() {
		// Silence earns no more than a second does, or a rare claim could be anything.
		step := drift * min(float64(now-c.claimed), c.second)
		c.usual += clamp(lag-c.usual, -step, step)
	} else {
		c.usual = lag
	}
	c.claimed, c.ahead = now, clamp(held-drawn, -1, c.limit)
	latest := &c.latest[s]
	drawn = max(float64(now)-clamp(lag, c.usual-c.slack, c.usual+c.slack), latest.Drawn)
	*latest = c.Cap(now, max(held, float64(latest.Held)), drawn)
	return *latest
}

// Cap returns the nearest moment that is within the limit, and no later than the last frame.
func (c *Claims) Cap(now uint64, held, drawn float64) Moment {
	last := float64(now - 1)
	drawn = clamp(drawn, max(float64(now)-c.limit, 0), last)
	return Moment{drawn, uint64(clamp(math.Round(held), math.Floor(drawn), last))}
}

func clamp(x, least, most float64) float64 { return min(max(x, least), most) }

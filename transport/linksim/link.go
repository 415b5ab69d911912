package linksim

import (
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"
)

// A Config describes each direction of a link. The zero Config is a perfect one.
type Config struct {
	// Latency is the delay one way, so it adds twice to a round trip.
	Latency time.Duration
	// Jitter is the most that is added to Latency, at random. It never reorders.
	Jitter time.Duration
	// Loss is the fraction of packets lost, from 0 to 1.
	Loss float64
	// Duplicate is the fraction of datagrams that arrive twice. Dialer ignores it.
	Duplicate float64
	// Reorder is the fraction of packets held back by up to 100 ms, for others to overtake.
	Reorder float64
	// Seed fixes the random choices: the nth socket or connection of a Link
	// treats its kth packet each way alike in every run.
	Seed uint64
}

const (
	maxHoldBack = 100 * time.Millisecond
	// resendDelay, with a round trip, is what a loss costs on a reliable channel.
	resendDelay = 100 * time.Millisecond
	maxResends  = 16
)

// A Link applies one Config to any number of sockets and connections. It is safe for concurrent use.
type Link struct {
	config  Config
	streams atomic.Uint64
}

// New returns a Link, or an error that names the field that is out of range.
func New(c Config) (*Link, error) {
	if c.Latency < 0 || c.Jitter < 0 {
		return nil, fmt.Errorf("linksim: Latency is %v and Jitter %v; neither may be negative", c.Latency, c.Jitter)
	}
	for name, fraction := range map[string]float64{"Loss": c.Loss, "Duplicate": c.Duplicate, "Reorder": c.Reorder} {
		if !(fraction >= 0 && fraction <= 1) {
			return nil, fmt.Errorf("linksim: %s is %v; want a fraction from 0 to 1", name, fraction)
		}
	}
	return &Link{config: c}, nil
}

// A path decides the fate of the packets that go one way. It is for one goroutine at a time.
type path struct {
	Config
	random       *rand.Rand
	last         time.Time // the latest arrival of a packet that kept its place
	lastReliable time.Time
}

func (l *Link) newPaths() (out, in *path) {
	n := l.streams.Add(2)
	newPath := func(stream uint64) *path {
		return &path{Config: l.config, random: rand.New(rand.NewPCG(l.config.Seed, stream))}
	}
	return newPath(n), newPath(n + 1)
}

func (p *path) chance(fraction float64) bool { return p.random.Float64() < fraction }

func (p *path) upTo(d time.Duration) time.Duration {
	return time.Duration(p.random.Float64() * float64(d))
}

func (p *path) inOrder(sent time.Time) time.Time {
	p.last = later(p.last, sent.Add(p.Latency+p.upTo(p.Jitter)))
	return p.last
}

// unreliable returns when a packet arrives, if it does.
func (p *path) unreliable(sent time.Time) (time.Time, bool) {
	at := p.inOrder(sent)
	if p.chance(p.Reorder) {
		at = at.Add(p.upTo(maxHoldBack))
	}
	return at, !p.chance(p.Loss)
}

// reliable returns when a packet arrives that is resent until it does, and holds up those behind it.
func (p *path) reliable(sent time.Time) time.Time {
	at, arrives := p.unreliable(sent)
	for i := 0; !arrives && i < maxResends; i++ {
		at, arrives = at.Add(2*p.Latency+resendDelay), !p.chance(p.Loss)
	}
	p.lastReliable = later(p.lastReliable, at)
	return p.lastReliable
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// Package linkmodel decides when the packets on a simulated link arrive, if they do.
// It has no goroutine or timer: it reads a clock that its caller supplies, and catches up
// whenever it is asked. The same seed, calls and times give the same results.
package linkmodel

import (
	"cmp"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// A Config describes each direction of a link. It converts to and from linksim.Config, which documents the fields.
type Config struct {
	Latency       time.Duration
	Jitter        time.Duration
	Loss          float64
	Duplicate     float64
	Reorder       float64
	Seed          uint64
	BitsPerSecond int
	QueueDelay    time.Duration
}

const defaultQueueDelay = 200 * time.Millisecond

func (c Config) check() error {
	if c.Latency < 0 || c.Jitter < 0 {
		return fmt.Errorf("Latency is %v and Jitter %v; neither may be negative", c.Latency, c.Jitter) //nolint:staticcheck // a field's name
	}
	if c.BitsPerSecond < 0 || c.QueueDelay < 0 {
		return fmt.Errorf("BitsPerSecond is %v and QueueDelay %v; neither may be negative", c.BitsPerSecond, c.QueueDelay)
	}
	return cmp.Or(checkFraction("Loss", c.Loss), checkFraction("Duplicate", c.Duplicate), checkFraction("Reorder", c.Reorder))
}

func checkFraction(name string, f float64) error {
	if f >= 0 && f <= 1 {
		return nil
	}
	return fmt.Errorf("%s is %v; want a fraction from 0 to 1", name, f)
}

// A period is a stretch of time with one setting. Each Path walks the chain at its own pace.
type period struct {
	Config
	cut  bool
	from time.Time
	next atomic.Pointer[period]
}

// A Link holds the settings of any number of paths. It is safe for concurrent use.
type Link struct {
	now func() time.Time

	mu      sync.Mutex
	current *period
	paths   uint64
}

// New returns a Link on the given clock, which must never go back.
// The error names the field that is out of range.
func New(c Config, now func() time.Time) (*Link, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	return &Link{now: now, current: &period{Config: c}}, nil
}

// Set changes the Config from now on. Packets that have passed the bottleneck keep their times.
func (l *Link) Set(c Config) error {
	if err := c.check(); err != nil {
		return err
	}
	l.change(func(p *period) { p.Config = c })
	return nil
}

// Cut stops all delivery. Reliable packets wait for Restore, and all others are lost, those in flight included.
func (l *Link) Cut() { l.change(func(p *period) { p.cut = true }) }

// Restore ends a cut.
func (l *Link) Restore() { l.change(func(p *period) { p.cut = false }) }

func (l *Link) change(edit func(*period)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	next := &period{Config: l.current.Config, cut: l.current.cut, from: l.now()}
	edit(next)
	l.current.next.Store(next)
	l.current = next
}

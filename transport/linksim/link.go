package linksim

import (
	"fmt"
	"sync"
	"time"

	"github.com/kagami/kagami/internal/linkmodel"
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
	// BitsPerSecond caps the bandwidth of each socket or connection. Each packet counts
	// 28 bytes more than its size, for the IPv4 and UDP headers. Default: no cap.
	BitsPerSecond int
	// QueueDelay is the longest that a packet waits for that bandwidth. One that would wait
	// longer is lost, unless it is a reliable payload. Default 200 ms.
	QueueDelay time.Duration
}

// A Link applies one Config to any number of sockets and connections. It is safe for concurrent use.
type Link struct {
	model *linkmodel.Link
	busy  *sync.Map // its keys are the *delayLines that have packets on their way
}

// New returns a Link, or an error that names the field that is out of range.
func New(c Config) (*Link, error) {
	model, err := linkmodel.New(linkmodel.Config(c), time.Now)
	if err != nil {
		return nil, fmt.Errorf("linksim: %w", err)
	}
	return &Link{model, new(sync.Map)}, nil
}

// Set changes the Config, for open sockets and connections too.
// Packets in flight keep their delays. After an error nothing has changed.
func (l *Link) Set(c Config) error {
	if err := l.model.Set(linkmodel.Config(c)); err != nil {
		return fmt.Errorf("linksim: %w", err)
	}
	l.wake()
	return nil
}

// Cut stops all delivery, in both directions. Reliable payloads wait for Restore.
// Datagrams and unreliable payloads are lost, those in flight included.
func (l *Link) Cut() {
	l.model.Cut()
	l.wake()
}

// Restore ends a Cut.
func (l *Link) Restore() {
	l.model.Restore()
	l.wake()
}

func (l *Link) wake() {
	for line := range l.busy.Range {
		line.(*delayLine).wake()
	}
}

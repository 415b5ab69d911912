package linkmodel

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"
)

// A Kind says what may happen to a packet.
type Kind uint8

// Only Reliable packets survive a loss, a full queue or a cut.
const (
	Reliable   Kind = iota // only ever late, and holds up the reliable ones behind it
	Unreliable             // may be lost or reordered
	Datagram               // may also arrive twice
)

// IdleTimeout is the transports' default, and how long a connection outlives a cut.
const IdleTimeout = 20 * time.Second

const (
	headerBytes = 28 // of IPv4 and UDP, which each packet adds at the bottleneck
	maxHoldBack = 100 * time.Millisecond
	// resendDelay, with a round trip, is what a loss costs a reliable packet.
	resendDelay = 100 * time.Millisecond
	maxResends  = 16
	// maxDatagrams is how many one path holds before it drops more, as a router would.
	maxDatagrams = 1 << 16
)

type packet[T any] struct {
	value T
	kind  Kind
	size  int
	at    time.Time // of its arrival, once it has passed the bottleneck
}

func (k packet[T]) bits() float64 { return float64(k.size+headerBytes) * 8 }

// A Path is one direction of a link: a queue, a bottleneck, and then the flight.
// It is for one goroutine at a time.
type Path[T any] struct {
	period  *period
	random  *rand.Rand
	stream  uint64 // sets its random choices apart from other paths'
	timeout time.Duration

	queue      []packet[T]
	queuedBits float64   // of the whole queue
	passedBits float64   // of its first packet, by the time free
	free       time.Time // since when the bottleneck has been at the first packet's service

	flight       []packet[T] // by arrival
	last         time.Time   // the latest arrival of a packet that kept its place
	lastReliable time.Time
	held         int // bytes in the queue and in flight

	arrived      []packet[T]
	arrivedBytes int
	backlog      backlog
	outage       outage
}

// NewPaths returns the two directions of a new socket or connection. After a silence of timeout,
// unless that is zero, both lose what they hold and carry nothing more.
func NewPaths[Out, In any](l *Link, timeout time.Duration) (*Path[Out], *Path[In]) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.paths += 2
	now := l.now()
	return newPath[Out](l.current, l.paths, timeout, now), newPath[In](l.current, l.paths+1, timeout, now)
}

func newPath[T any](current *period, stream uint64, timeout time.Duration, now time.Time) *Path[T] {
	p := &Path[T]{period: current, random: rand.New(rand.NewPCG(current.Seed, stream)), stream: stream, timeout: timeout}
	if current.cut {
		p.outage.begin(now)
	}
	return p
}

// Send puts in a packet of size bytes at the given time.
func (p *Path[T]) Send(value T, kind Kind, size int, now time.Time) {
	p.advance(now)
	if p.outage.fatal || kind != Reliable && !p.hasRoom(kind, now) {
		return
	}
	k := packet[T]{value: value, kind: kind, size: size}
	if len(p.queue) == 0 {
		p.free = later(p.free, now)
	}
	p.queue = append(p.queue, k)
	p.queuedBits += k.bits()
	p.held += size
	if kind == Reliable {
		p.backlog.noteSent(size, now)
	}
	p.run(now)
}

func (p *Path[T]) hasRoom(kind Kind, now time.Time) bool {
	if p.period.cut || kind == Datagram && len(p.queue)+len(p.flight) >= maxDatagrams {
		return false
	}
	return len(p.queue) == 0 || p.passing(p.queuedBits).Sub(now) <= cmp.Or(p.period.QueueDelay, defaultQueueDelay)
}

// Receive takes out the next packet that has arrived by now.
func (p *Path[T]) Receive(now time.Time) (value T, arrived time.Time, ok bool) {
	if p.advance(now); len(p.arrived) == 0 {
		return value, arrived, false
	}
	k := shift(&p.arrived)
	p.arrivedBytes -= k.size
	return k.value, k.at, true
}

// Held returns the bytes that were sent, and are still on their way.
func (p *Path[T]) Held(now time.Time) int {
	p.advance(now)
	return p.held
}

// Unreceived returns all that the path holds, whether it has arrived or not.
func (p *Path[T]) Unreceived() (bytes, packets int) {
	return p.held + p.arrivedBytes, len(p.queue) + len(p.flight) + len(p.arrived)
}

// Next returns when a packet next moves on or the path times out, if the Link stays as it is.
// It reports false if Receive has nothing more to come.
func (p *Path[T]) Next() (time.Time, bool) {
	switch {
	case len(p.arrived) > 0:
		return p.arrived[0].at, true
	case len(p.queue) == 0 && len(p.flight) == 0:
		return time.Time{}, false
	case p.period.cut:
		return p.outage.from.Add(p.timeout), true
	case len(p.queue) == 0:
		return p.flight[0].at, true
	}
	next := p.passing(p.queue[0].bits())
	if len(p.flight) > 0 && p.flight[0].at.Before(next) {
		next = p.flight[0].at
	}
	return next, true
}

// passing returns when the queue's first bits will have passed the bottleneck.
func (p *Path[T]) passing(bits float64) time.Time {
	if p.period.BitsPerSecond == 0 {
		return p.free
	}
	return p.free.Add(time.Duration((bits - p.passedBits) * float64(time.Second) / float64(p.period.BitsPerSecond)))
}

// advance catches up with the Link's changes and the clock.
func (p *Path[T]) advance(now time.Time) {
	for next := p.period.next.Load(); next != nil && !next.from.After(now); next = next.next.Load() {
		p.run(next.from)
		p.enter(next)
	}
	p.run(now)
}

// run moves packets on until the given time, within one period.
func (p *Path[T]) run(until time.Time) {
	if p.outage.outlasts(p.timeout, until) {
		p.queue, p.flight, p.held, p.backlog = nil, nil, 0, backlog{}
	}
	if p.period.cut {
		return
	}
	for len(p.queue) > 0 {
		passed := p.passing(p.queue[0].bits())
		if passed.After(until) {
			break
		}
		k := shift(&p.queue)
		p.queuedBits -= k.bits()
		p.free, p.passedBits = passed, 0
		p.launch(k, passed)
	}
	for len(p.flight) > 0 && !p.flight[0].at.After(until) {
		k := shift(&p.flight)
		p.held -= k.size
		p.arrived = append(p.arrived, k)
		p.arrivedBytes += k.size
		if k.kind == Reliable {
			p.backlog.noteArrived(k.at.Add(p.period.Latency))
		}
	}
	p.backlog.acknowledge(until)
}

func (p *Path[T]) enter(next *period) {
	old := p.period
	p.period = next
	if next.Seed != old.Seed {
		p.random = rand.New(rand.NewPCG(next.Seed, p.stream))
	}
	if len(p.queue) > 0 && !old.cut {
		p.passedBits += max(0, next.from.Sub(p.free).Seconds()) * float64(old.BitsPerSecond)
	}
	p.free = later(p.free, next.from)
	switch {
	case next.cut && !old.cut:
		p.outage.begin(next.from)
		p.recall()
	case old.cut && !next.cut:
		p.outage.end(next.from.Add(next.Latency))
	}
}

// recall puts the reliable packets on their way back in the queue, and loses the others.
func (p *Path[T]) recall() {
	p.queue = slices.DeleteFunc(append(p.flight, p.queue...), func(k packet[T]) bool { return k.kind != Reliable })
	p.flight, p.last, p.lastReliable = nil, time.Time{}, time.Time{}
	p.held, p.queuedBits, p.passedBits = 0, 0, 0
	for _, k := range p.queue {
		p.held += k.size
		p.queuedBits += k.bits()
	}
}

// launch decides the fate of a packet that has passed the bottleneck.
func (p *Path[T]) launch(k packet[T], passed time.Time) {
	c := &p.period.Config
	p.last = later(p.last, passed.Add(c.Latency+p.upTo(c.Jitter)))
	if k.at = p.last; p.chance(c.Reorder) {
		k.at = k.at.Add(p.upTo(maxHoldBack))
	}
	lost := p.chance(c.Loss)
	twice := k.kind == Datagram && p.chance(c.Duplicate)
	if k.kind == Reliable {
		for i := 0; lost && i < maxResends; i++ {
			k.at, lost = k.at.Add(2*c.Latency+resendDelay), p.chance(c.Loss)
		}
		p.lastReliable = later(p.lastReliable, k.at)
		k.at, lost = p.lastReliable, false
	}
	if lost {
		p.held -= k.size
		return
	}
	i := len(p.flight)
	for i > 0 && p.flight[i-1].at.After(k.at) {
		i--
	}
	if p.flight = slices.Insert(p.flight, i, k); twice {
		p.flight = slices.Insert(p.flight, i, k)
		p.held += k.size
	}
}

func (p *Path[T]) chance(fraction float64) bool { return p.random.Float64() < fraction }

func (p *Path[T]) upTo(d time.Duration) time.Duration {
	return time.Duration(p.random.Float64() * float64(d))
}

func shift[T any](s *[]T) (first T) {
	first, (*s)[0] = (*s)[0], first
	*s = (*s)[1:]
	return first
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

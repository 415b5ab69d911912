package linkmodel

import (
	"time"

	"github.com/kagami/kagami/transport"
)

// Quality describes the link as the path's sender would measure it. RTT, Jitter and Loss are the
// long-run values of the Config. Keep-alives cost nothing and are never lost, so only a cut is a Silence.
func (p *Path[T]) Quality(now time.Time) transport.Quality {
	p.advance(now)
	c := &p.period.Config
	q := transport.Quality{
		RTT:          2*c.Latency + c.Jitter,
		Jitter:       c.Jitter / 3, // the mean deviation of the sum of two uniform delays
		Loss:         c.Loss,
		BacklogBytes: p.backlog.bytes,
		Silence:      p.outage.silence(now),
	}
	if len(p.backlog.packets) > 0 {
		q.Backlog = max(0, now.Sub(p.backlog.packets[0].sent)-2*(c.Latency+c.Jitter))
	}
	return q
}

// TimedOut returns the reason to close with once a silence has reached the path's time-out, and nil until then.
func (p *Path[T]) TimedOut(now time.Time) *transport.CloseError {
	if p.advance(now); !p.outage.fatal {
		return nil
	}
	return &transport.CloseError{Reason: transport.ErrTimeout, Text: "nothing arrived for " + p.timeout.String()}
}

// A backlog holds the reliable packets whose acknowledgement has not come back.
type backlog struct {
	packets []unacknowledged
	arrived int // how many of them have
	bytes   int
}

type unacknowledged struct {
	size               int
	sent, acknowledged time.Time
}

func (b *backlog) noteSent(size int, now time.Time) {
	b.packets = append(b.packets, unacknowledged{size: size, sent: now})
	b.bytes += size
}

func (b *backlog) noteArrived(acknowledged time.Time) {
	b.packets[b.arrived].acknowledged = acknowledged
	b.arrived++
}

func (b *backlog) acknowledge(now time.Time) {
	for ; b.arrived > 0 && !b.packets[0].acknowledged.After(now); b.arrived-- {
		b.bytes -= shift(&b.packets).size
	}
}

// An outage lasts from a cut until a keep-alive has crossed the restored link.
type outage struct {
	from, until time.Time
	open        bool // until is not known yet
	fatal       bool
}

func (o *outage) begin(now time.Time) {
	if !o.fatal && !now.Before(o.until) {
		o.from = now
	}
	o.open = true
}

func (o *outage) end(heard time.Time) { o.until, o.open = heard, o.fatal }

func (o *outage) silence(now time.Time) time.Duration {
	if o.open || now.Before(o.until) {
		return now.Sub(o.from)
	}
	return 0
}

// outlasts reports whether any outage so far has reached timeout.
func (o *outage) outlasts(timeout time.Duration, now time.Time) bool {
	if !o.open && o.until.Before(now) {
		now = o.until
	}
	if timeout > 0 && now.Sub(o.from) >= timeout {
		o.fatal, o.open = true, true
	}
	return o.fatal
}

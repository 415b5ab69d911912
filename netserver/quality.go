package netserver

import (
	"time"

	"github.com/kagami/kagami/internal/resume"
	"github.com/kagami/kagami/transport"
)

// RTT returns the smoothed round-trip time, which is 0 until it is first measured.
func (c *Conn) RTT() time.Duration { return c.input.roundTrip.smoothed }

// Quality returns the state of the connection's link now. While the connection is
// interrupted, only Silence and the backlog are set.
func (c *Conn) Quality() transport.Quality {
	q, _ := c.quality(c.server.probe.Now())
	return q
}

// quality also reports whether the link measures itself.
func (c *Conn) quality(now time.Time) (q transport.Quality, measured bool) {
	quiet := now.Sub(c.input.arrived)
	if c.IsInterrupted() {
		return transport.Quality{BacklogBytes: c.keptBytes(), Backlog: now.Sub(c.resume.interruptedAt), Silence: quiet}, false
	}
	if q, measured = resume.QualityOf(c.link, quiet); q.RTT == 0 {
		q.RTT = c.RTT()
	}
	return q, measured
}

// roundTrip smooths the round trips of a client's acknowledgements, which come once a second.
type roundTrip struct {
	smoothed time.Duration
	// The first and last of a run of samples that are far above smoothed.
	firstHigh, lastHigh time.Time
}

// After an outage a few samples measure the outage. High ones count only once they persist.
const (
	highMargin = 100 * time.Millisecond
	highGap    = 2500 * time.Millisecond // between two samples of one run
	highRun    = 1900 * time.Millisecond
)

func (r *roundTrip) add(sample time.Duration, now time.Time) {
	switch {
	case r.smoothed == 0 || sample < r.smoothed/2-highMargin/2:
		r.smoothed = sample
	case sample > 2*r.smoothed+highMargin:
		if now.Sub(r.lastHigh) > highGap {
			r.firstHigh = now
		}
		if r.lastHigh = now; now.Sub(r.firstHigh) < highRun {
			return
		}
	default:
		r.lastHigh = time.Time{}
	}
	r.smoothed += (sample - r.smoothed) / 4
}

// handleAck takes a client's word that it had the frame of tick, so many microseconds before it answered.
func (c *Conn) handleAck(tick, held uint64, arrived time.Time) {
	s := c.server
	if c.resume != nil {
		c.resume.frames.Acknowledge(tick)
	}
	if tick >= s.TickNumber() || s.TickNumber()-tick > uint64(len(s.output.sentAt)) {
		return
	}
	elapsed := max(0, arrived.Sub(s.started)-s.output.sentAt[tick%uint64(len(s.output.sentAt))])
	c.input.roundTrip.add(elapsed-time.Duration(min(held, uint64(elapsed.Microseconds())))*time.Microsecond, arrived)
	c.peer.SendRTT(c.RTT())
}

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

// surveysPerSecond is how often the server looks at each connection's link.
const surveysPerSecond = 4

// A linkSurvey is a round of looking at every link, spread over some ticks.
type linkSurvey struct {
	next       int // in the connList, which is walked backwards because it closes gaps from its end
	count      int
	sum, worst transport.Quality
}

var errNeverReady = &transport.CloseError{Reason: transport.ErrTimeout, Text: "the client did not get ready in time"}

// surveyLinks applies the time-outs to a share of the connections, and gathers their quality.
func (s *Server) surveyLinks(now time.Time) {
	v, ticks := &s.links, max(1, s.config.TickRate/surveysPerSecond)
	left := ticks - int(s.TickNumber()%uint64(ticks))
	if v.next = min(v.next, len(s.conns.list)); left == ticks {
		*v = linkSurvey{next: len(s.conns.list)}
	}
	for end := v.next - (v.next+left-1)/left; v.next > end; {
		v.next--
		if c := s.conns.list[v.next]; c.reason == nil {
			c.survey(now)
		}
	}
	if left == 1 {
		s.stats.MeanQuality, s.stats.WorstQuality = v.mean(), v.worst
		s.tickets.expire(now)
	}
}

func (c *Conn) survey(now time.Time) {
	s := c.server
	switch timeout := s.config.Limits.ReadyTimeout; {
	case c.arrival != nil && !now.Before(c.arrival.deadline):
		c.end(errNeverArrived, true)
	case c.arrival != nil && c.IsInterrupted():
	case timeout > 0 && !c.joined && now.Sub(c.admitted) >= timeout:
		c.end(errNeverReady, false)
	case !c.IsInterrupted():
		q, measured := c.quality(now)
		if s.links.add(q); measured && q.Silence >= resume.Silence && c.canResume() {
			c.input.arrived = now.Add(-q.Silence)
			c.loseLink(resume.ErrSilent)
		} else {
			c.keepPace(q, now)
		}
	case now.Sub(c.resume.interruptedAt) >= s.config.ResumeWindow:
		c.end(c.resume.cause, true)
	}
}

func (v *linkSurvey) add(q transport.Quality) {
	sum, worst := v.sum, v.worst
	v.count++
	v.sum = transport.Quality{
		RTT: sum.RTT + q.RTT, Jitter: sum.Jitter + q.Jitter, Loss: sum.Loss + q.Loss,
		BacklogBytes: sum.BacklogBytes + q.BacklogBytes, Backlog: sum.Backlog + q.Backlog, Silence: sum.Silence + q.Silence,
	}
	v.worst = transport.Quality{
		RTT: max(worst.RTT, q.RTT), Jitter: max(worst.Jitter, q.Jitter), Loss: max(worst.Loss, q.Loss),
		BacklogBytes: max(worst.BacklogBytes, q.BacklogBytes), Backlog: max(worst.Backlog, q.Backlog), Silence: max(worst.Silence, q.Silence),
	}
}

func (v *linkSurvey) mean() transport.Quality {
	sum, n := v.sum, time.Duration(max(1, v.count))
	return transport.Quality{
		RTT: sum.RTT / n, Jitter: sum.Jitter / n, Loss: sum.Loss / float64(n),
		BacklogBytes: sum.BacklogBytes / int(n), Backlog: sum.Backlog / n, Silence: sum.Silence / n,
	}
}

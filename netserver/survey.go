package netserver

import (
	"time"

	"github.com/kagami/kagami/internal/resume"
	"github.com/kagami/kagami/transport"
)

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

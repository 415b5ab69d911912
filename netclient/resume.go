package netclient

import (
	"errors"
	"fmt"
	"time"

	"github.com/kagami/kagami/internal/closure"
	"github.com/kagami/kagami/internal/resume"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// An attempt to resume may take attemptTimeout. The pause after a failed one doubles from
// firstPause to longestPause.
const (
	attemptTimeout = 4 * time.Second
	firstPause     = 100 * time.Millisecond
	longestPause   = 2 * time.Second
)

var errAttemptTimeout = &transport.CloseError{Reason: transport.ErrTimeout, Text: "the resume took too long"}

// An interruption lasts from the loss of a link until the server has taken the session back.
type interruption struct {
	cause   *transport.CloseError
	since   time.Time
	pause   time.Duration
	dialing bool      // the session's link is an attempt
	refused bool      // the server has said that the session is over, and is about to say why
	due     time.Time // for the attempt to end, or else for the next to start
}

// OnInterrupt adds a callback for when the link fails or falls silent, on a server with a
// resume window. The client dials again by itself. Meanwhile it keeps its objects, and what it
// sends reliably waits. [Client.OnResume] follows, or else [Client.OnDisconnect].
func (c *Client) OnInterrupt(callback func(cause error)) {
	c.onInterrupt = append(c.onInterrupt, callback)
}

// OnResume adds a callback for the end of an interruption. What the client has missed follows it.
func (c *Client) OnResume(callback func()) { c.onResume = append(c.onResume, callback) }

// IsInterrupted reports whether the client has lost its link, and is trying to resume.
func (c *Client) IsInterrupted() bool { return c.IsConnected() && c.session.interruption != nil }

// Quality returns the state of the client's link now. To show that the connection is
// interrupted, watch its Silence. During a resume, only that and the backlog are set.
func (c *Client) Quality() transport.Quality {
	s := c.session
	if s == nil {
		return transport.Quality{}
	}
	now := s.now()
	if in := s.interruption; in != nil {
		return transport.Quality{BacklogBytes: s.outbox.log.Size(), Backlog: now.Sub(in.since), Silence: now.Sub(s.heard)}
	}
	q, _ := resume.QualityOf(s.link, now.Sub(s.heard))
	if q.RTT == 0 {
		q.RTT = s.clock.rtt
	}
	return q
}

func (s *session) canResume() bool { return s.login.Ticket.Valid() }

// hasLink reports whether the session's link is worth reading.
func (s *session) hasLink() bool {
	return !s.transfer.lostSource() && (s.interruption == nil || s.interruption.dialing)
}

// loseLink deals with the end of the link.
func (s *session) loseLink(err error, now time.Time) {
	cause, in := closure.Of(err), s.interruption
	switch failed := resume.LinkFailed(cause); {
	case in != nil && !in.refused && (failed || errors.Is(cause, transport.ErrFull)):
		s.link.Close(cause)
		s.backOff(now)
	case failed && !s.admitted:
		s.fallBack(cause)
	case failed && in == nil && s.canResume():
		s.link.Close(cause)
		s.interruption = &interruption{cause: cause, since: now, due: now}
		each(s.onInterrupt, func(callback func(error)) { callback(cause) })
	default:
		s.endLink(cause)
	}
}

// backOff waits before the next dialer's turn: for half to all of the pause, by the ticket,
// so that the clients of one outage do not come back in step.
func (s *session) backOff(now time.Time) {
	in, d := s.interruption, &s.dialers
	in.pause = min(max(firstPause, 2*in.pause), longestPause)
	in.dialing, in.due = false, now.Add(in.pause/2+in.pause*time.Duration(s.login.Ticket[0])/512)
	d.current = (d.current + 1) % len(d.list)
}

// keepLink gives up a silent link, and makes the attempts to resume.
func (s *session) keepLink(now time.Time) {
	if s.reason != nil || !s.canResume() || s.transfer.lostSource() {
		return
	}
	switch in := s.interruption; {
	case in == nil:
		if q, measured := resume.QualityOf(s.link, 0); measured && q.Silence >= resume.Silence {
			s.heard = now.Add(-q.Silence)
			s.loseLink(resume.ErrSilent, now)
		}
	case now.Sub(in.since) >= s.resumeWindow:
		s.endLink(in.cause)
	case now.Before(in.due):
	case in.dialing:
		s.loseLink(errAttemptTimeout, now)
	default:
		s.login.Tick = s.serverTick()
		if in.dialing, in.due = true, now.Add(attemptTimeout); s.dial() != nil {
			s.backOff(now)
		}
	}
}

// handleResumed takes the server's answer to an attempt.
func (s *session) handleResumed(payload []byte) error {
	in := s.interruption
	resumed, err := wire.ParseResumed(payload)
	if in.refused = !resumed.Ticket.Valid(); err != nil || in.refused {
		return err
	}
	if resumed.Received < s.outbox.log.Acknowledged() {
		return fmt.Errorf("the server has had %d inputs, and said %d before", resumed.Received, s.outbox.log.Acknowledged())
	}
	s.interruption, s.login.Ticket, s.acknowledged, s.outbox.transmitted = nil, resumed.Ticket, 0, resumed.Received
	s.dialers.settle()
	s.requests.postpone(in.since, s.now())
	if err := s.handleReceived(resumed.Received); err != nil {
		return err
	}
	each(s.onResume, func(callback func()) { callback() })
	return nil
}

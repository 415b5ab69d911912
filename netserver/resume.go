package netserver

import (
	"fmt"
	"time"

	"golang.org/x/time/rate"

	"github.com/kagami/kagami/internal/handshake"
	"github.com/kagami/kagami/internal/resume"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// resumeState is what a connection keeps so that its client can carry on over another link.
type resumeState struct {
	// cause is why its link was given up, until it has another.
	cause  *transport.CloseError
	frames resume.Log // that the client has not acknowledged, by tick

	interruptedAt      time.Time
	ticket, nextTicket wire.Ticket
	received           uint64 // the client's reliable payloads
	unreported         int    // the size of those that it has not been told of
	resumes            *rate.Limiter
}

// A resume repeats the whole log, and the link that it replaces may hold its copy for a while.
// So a connection gets one a second, after a burst.
const resumeBurst = 4

var errResumesTooOften = &transport.CloseError{Reason: transport.ErrFull, Text: "the session resumes too often"}

func newResumeState() *resumeState { return &resumeState{resumes: rate.NewLimiter(1, resumeBurst)} }

var errReplaced = &transport.CloseError{Reason: transport.ErrNetwork, Text: "the client has dialled again"}

// OnInterrupt adds a callback for when a connection loses its link, if Config.ResumeWindow is
// set. The connection stays open, with all that it owns, and reliable calls to it are kept.
// [Server.OnResume] follows or, at the end of the window, [Server.OnDisconnect].
func (s *Server) OnInterrupt(callback func(c *Conn, cause error)) {
	s.callbacks.onInterrupt = append(s.callbacks.onInterrupt, callback)
}

// OnResume adds a callback for when an interrupted connection has a link again.
func (s *Server) OnResume(callback func(c *Conn)) {
	s.callbacks.onResume = append(s.callbacks.onResume, callback)
}

// IsInterrupted reports whether the connection has lost its link, and waits for its client to resume.
func (c *Conn) IsInterrupted() bool { return c.resume != nil && c.resume.cause != nil }

// canResume reports whether the client is known to have a ticket.
func (c *Conn) canResume() bool { return c.resume != nil && c.resume.ticket.Valid() }

// keptBytes returns how much is kept for a resume.
func (c *Conn) keptBytes() int {
	if c.resume == nil {
		return 0
	}
	return c.resume.frames.Size() + c.peer.HeldBytes()
}

// loseLink interrupts c if its client can come back, and otherwise ends it.
func (c *Conn) loseLink(cause *transport.CloseError) {
	if !c.canResume() || !resume.LinkFailed(cause) {
		c.end(cause, true)
		return
	}
	s := c.server
	c.resume.cause, c.resume.interruptedAt = cause, s.probe.Now()
	s.decoding.withdraw(c) // the client will send it again
	c.discardInputs()
	c.link.Close(cause)
	c.peer.Suspend()
	s.stats.Interrupted++
	s.stats.Interruptions++
	s.config.Logger.Debug("kagami: interrupted", "conn", c.id, "cause", cause)
	for _, callback := range s.callbacks.onInterrupt {
		c.run(func() { callback(c, cause) })
	}
}

// resume moves a connection to the link of a client that has its ticket.
func (s *Server) resume(client *handshake.Client) error {
	link, hello := client.Link, client.Hello
	if r := s.transfers.byTicket[hello.Ticket]; r != nil {
		return s.dialAhead(r, client)
	}
	c, err := s.tickets.find(hello.Ticket)
	if err == nil {
		if !c.resume.resumes.AllowN(s.limitTime(s.probe.Now()), 1) {
			return errResumesTooOften // without an answer, so the client tries again
		}
		err = c.leaveLink(hello)
	}
	if err != nil {
		_ = link.Send(transport.Reliable, wire.Resumed{}.Append(nil)) // if it is lost, the client asks again
		return err
	}
	if host, ok := link.(hostLink); ok {
		link = host.Conn
	}
	r, w, now := c.resume, &s.output.senders[0], s.probe.Now()
	c.link, r.cause, r.unreported = link, nil, 0
	c.input.allowFor(s.config, now)
	if !c.isFrozen() {
		c.peer.Resume()
	}
	c.answerHello(client)
	for _, frame := range r.frames.After(hello.Tick) {
		w.sendReliable(c, frame)
	}
	link.Flush()
	s.stats.Interrupted--
	s.stats.Resumes++
	s.config.Logger.Debug("kagami: resumed", "conn", c.id, "addr", link.RemoteAddr())
	for _, callback := range s.callbacks.onResume {
		c.run(func() { callback(c) })
	}
	return nil
}

// leaveLink checks a hello with one of c's tickets, and interrupts c if it still has a link.
func (c *Conn) leaveLink(hello *wire.Hello) error {
	r := c.resume
	if hello.Tick < r.frames.Acknowledged() || hello.Tick >= c.server.TickNumber() {
		return fmt.Errorf("a resume from tick %d, when the client has had %d", hello.Tick, r.frames.Acknowledged())
	}
	if hello.Ticket == r.nextTicket {
		c.server.tickets.confirm(c)
	}
	if !c.IsInterrupted() {
		c.loseLink(errReplaced)
	}
	return c.Err()
}

// countInput notes an input of a connection that can resume.
func (c *Conn) countInput(payload []byte) {
	r := c.resume
	// An answer is from before the welcome. Without a window, the log serves only a transfer.
	if len(payload) > 0 && payload[0] == wire.InAnswer || c.server.config.ResumeWindow == 0 {
		return
	}
	if r.nextTicket.Valid() { // a client sends nothing on a link until it has had that link's ticket
		c.server.tickets.confirm(c)
	}
	if len(payload) == 0 || payload[0] == wire.InUnreliableCall {
		return
	}
	isAck := payload[0] == wire.InAck
	if !isAck {
		r.received++
		r.unreported += resume.SizeOf(payload)
	}
	if r.unreported >= resume.ReportEvery || isAck && r.unreported > 0 {
		c.peer.SendReceived(r.received)
		r.unreported = 0
	}
}

// endResume voids the tickets of a connection that is being torn down.
func (s *Server) endResume(c *Conn) {
	if c.resume == nil {
		return
	}
	if c.IsInterrupted() {
		s.stats.Interrupted--
	}
	s.tickets.void(c, s.probe.Now().Add(s.config.ResumeWindow+resume.Silence))
	c.resume = nil
}

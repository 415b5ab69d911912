package netserver

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/kagami/kagami/internal/transfer"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// A stage is how far an outgoing transfer has come. It only moves forward.
type stage uint8

const (
	offering   stage = iota // the target is asked for a ticket
	dialling                // the client is on its way to the target, and plays on
	following               // it holds its payloads
	suspended               // this tick's frame is its last
	preparing               // the player is frozen, and the target checks it
	committed               // the connection is ending
	delivering              // the target is told to run the player
	cancelling              // the target is told to give up its place
	finished
)

// A request is repeated after firstRetry, doubling to longestRetry. A committed one is given up
// after commitPatience.
const (
	firstRetry     = 200 * time.Millisecond
	longestRetry   = 2 * time.Second
	commitPatience = 10 * time.Minute
)

// An outgoing is one transfer, as its source sees it.
type outgoing struct {
	server   *Server
	conn     *Conn
	to       Destination
	done     func(error)
	id       transfer.ID
	number   uint64 // that the client quotes
	ticket   wire.Ticket
	stage    stage
	deadline time.Time
	failure  error // once it is set, the transfer cannot commit

	step    transfer.Step
	request []byte // that awaits its answer
	due     time.Time
	pause   time.Duration
	lastErr error // of Send, or of an answer

	frozen *frozenPlayer
	// As of the client's last frame:
	inWorld bool
	epoch   uint64
}

// ask moves on to a stage, whose request is sent before the tick's next phase.
func (t *outgoing) ask(next stage, step transfer.Step, body []byte) {
	t.stage, t.step, t.due, t.pause = next, step, time.Time{}, firstRetry
	t.request = transfer.Message{Step: step, ID: t.id, Ticket: t.ticket, Body: body}.Bytes()
}

func (t *outgoing) sendIfDue(now time.Time) {
	if t.request == nil || now.Before(t.due) || t.stage == offering && t.conn.arrival != nil {
		return
	}
	t.due, t.pause = now.Add(t.pause), min(2*t.pause, longestRetry)
	if err := t.to.Send(t.request, t.reply); err != nil {
		t.lastErr = err
		t.fail(fmt.Errorf("kagami: sending to the target of a transfer: %w", err))
	}
}

// reply takes an answer on any goroutine.
func (t *outgoing) reply(answer []byte) {
	m, err := transfer.Parse(answer)
	_ = t.server.Do(func() { // a server that has closed has ended its transfers
		if err != nil {
			t.lastErr = fmt.Errorf("an answer: %w", err)
		} else if m.Answer && m.ID == t.id && m.Step == t.step && t.request != nil {
			t.handleAnswer(m)
		}
	})
}

func (t *outgoing) handleAnswer(m transfer.Message) {
	c, refused := t.conn, !m.Ticket.Valid()
	switch t.check(); {
	case t.stage == cancelling:
		t.finish(nil)
	case t.stage == delivering && refused:
		t.finish(fmt.Errorf("%w: %s", ErrUnconfirmed, m.Body))
	case t.stage == delivering:
		t.finish(nil)
	case refused:
		t.fail(fmt.Errorf("kagami: the target refuses the transfer: %s", m.Body))
	case t.failure != nil:
	case t.stage == offering:
		t.stage, t.request, t.ticket = dialling, nil, m.Ticket
		c.keepFrames()
		c.peer.SendTransfer(wire.Transfer{
			Number: t.number, Ticket: t.ticket, Address: t.to.Address, Route: t.to.Route, Timeout: t.server.config.Limits.TransferTimeout,
		})
	case t.stage == preparing: // the one point at which a transfer commits
		t.stage, t.request = committed, nil
		c.end(&transport.CloseError{Reason: transport.ErrTransferred}, false)
	}
}

// handleFollow takes a client's InFollow or InStay. One for an earlier transfer is ignored.
func (c *Conn) handleFollow(kind byte, r wire.Reader) error {
	var tick uint64
	var reason string
	number, t := r.Uvarint(), c.leaving
	if kind == wire.InFollow {
		tick = r.Uvarint()
	} else if reason = r.Text(); len(reason) > wire.MaxStayBytes {
		r.Failf("the reason to stay takes %d bytes, past %d", len(reason), wire.MaxStayBytes)
	}
	switch {
	case r.End() != nil || t == nil || t.number != number || t.stage != dialling:
	case kind == wire.InStay:
		t.fail(fmt.Errorf("%w: the client says: %s", ErrCannotFollow, strings.Map(printable, reason)))
	default:
		t.stage = following
		c.resume.frames.Acknowledge(tick)
	}
	return r.Err()
}

// printable keeps a client's text from starting a line, or a terminal's escape, in the game's log.
func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return unicode.ReplacementChar
}

// fail keeps a transfer from committing, if it has not. The first cause stands.
func (t *outgoing) fail(cause error) {
	if t.stage >= committed || t.failure != nil {
		return
	}
	if t.failure, t.request = cause, nil; t.stage >= dialling {
		t.conn.peer.SendTransfer(wire.Transfer{Number: t.number})
	}
}

// check fails a transfer whose connection or server is ending.
func (t *outgoing) check() {
	switch {
	case t.stage >= committed:
	case t.server.inbox.isShut():
		t.fail(ErrClosed)
	case t.conn.reason != nil:
		t.fail(fmt.Errorf("%w: %w", ErrDisconnected, t.conn.reason))
	}
}

// advance applies the deadline, winds up a failure, and sends what is due.
func (t *outgoing) advance(now time.Time) {
	t.check()
	switch {
	case now.Before(t.deadline) || t.stage == committed || t.stage == finished:
	case t.stage == cancelling:
		t.finish(nil)
	case t.stage == delivering:
		t.finish(t.withLastErr(fmt.Errorf("%w: it has not answered for %v", ErrUnconfirmed, commitPatience)))
	case t.stage == dialling || t.stage == following:
		t.fail(fmt.Errorf("kagami: a transfer %w: the client has not reached the target", transport.ErrTimeout))
	default:
		t.fail(t.withLastErr(fmt.Errorf("kagami: a transfer %w: the target has not answered", transport.ErrTimeout)))
	}
	if t.failure != nil && t.stage < committed && t.mayThaw() {
		t.abort()
	}
	t.sendIfDue(now)
}

func (t *outgoing) withLastErr(err error) error {
	if t.lastErr == nil {
		return err
	}
	return fmt.Errorf("%w (%w)", err, t.lastErr)
}

// abort leaves the player where it was, and tells the game and the target.
func (t *outgoing) abort() {
	s, c, done, reached := t.server, t.conn, t.done, t.stage
	t.stage, t.done, c.leaving = finished, nil, nil
	if reached >= dialling {
		t.deadline = s.probe.Now().Add(s.config.Limits.TransferTimeout)
		t.ask(cancelling, transfer.Cancel, nil)
		c.stopKeepingFrames()
	}
	if reached >= suspended && !c.IsInterrupted() {
		c.peer.Resume()
	}
	s.stats.TransfersFailed++
	s.config.Logger.Debug("kagami: a transfer failed", "conn", c.id, "err", t.failure)
	s.steps(t.thaw, func() {
		if done != nil {
			done(t.failure)
		}
	})
}

func (t *outgoing) finish(outcome error) {
	s, done := t.server, t.done
	if t.stage, t.request, t.done = finished, nil, nil; outcome != nil {
		s.config.Logger.Warn("kagami: a transfer is unconfirmed", "conn", t.conn.id, "err", outcome)
	}
	if done != nil {
		done(outcome)
	}
}

// leave precedes the teardown of a connection that has a transfer, after its last frame.
func (t *outgoing) leave() {
	s, c := t.server, t.conn
	t.check()
	tick, final := s.replicator.FinalFrame(&c.peer)
	if t.stage != committed {
		if final != nil && !c.IsInterrupted() {
			s.output.senders[0].sendReliable(c, final)
		}
		t.abort()
		return
	}
	handover := transfer.Handover{
		Ready: c.ready, Loading: c.loading, Dropped: !t.inWorld || t.epoch != c.peer.Epoch(), Scene: c.scene,
		Epoch: c.peer.Epoch(), SceneEpoch: c.peer.SceneEpoch(), ReadyFrom: c.readyFrom, OwedSteps: t.frozen.owedSteps(s),
	}
	if final != nil {
		c.resume.frames.Append(tick, final)
	}
	for tick, frame := range c.resume.frames.After(0) {
		handover.Relayed = append(handover.Relayed, wire.AppendRelayed(nil, tick, frame))
	}
	s.transfers.discard(t.frozen)
	c.leaving, t.frozen, t.deadline = nil, nil, s.probe.Now().Add(commitPatience)
	s.stats.TransfersOut++
	t.ask(delivering, transfer.Commit, handover.Append(nil))
	t.sendIfDue(s.probe.Now())
}

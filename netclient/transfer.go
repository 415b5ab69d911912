package netclient

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kagami/kagami/internal/closure"
	"github.com/kagami/kagami/internal/dialing"
	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/resume"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// HandleTransfer sets the handler that says how to reach the address to which a server sends the
// client: a dialer and any fallbacks, as for [Client.ConnectWithFallback]. After an error, or
// without a handler, the client stays where it is, and the server learns why. The address is the
// server's word, so check it. A client on an encrypted link takes only dialers that encrypt.
//
// A transfer that names only a route needs no handler: it uses the dialers that the client has.
// The handler also serves a login to a cluster, which fails if the client may not follow.
func (c *Client) HandleTransfer(handler func(address string) ([]transport.Dialer, error)) {
	c.dialersFor = handler
}

// OnTransfer adds a callback for when the client has moved to another server, after the callbacks
// of that server's first frame. The disconnect and connect callbacks do not run for a transfer.
func (c *Client) OnTransfer(callback func()) { c.onTransfer = append(c.onTransfer, callback) }

// A transfer lasts from the source's word to dial, until its word to stay or the target's first frame.
type transfer struct {
	wire.Transfer
	dialers   dialers        // empty until the first attempt
	link      transport.Conn // to the target; nil between attempts
	fragments wire.Assembler
	welcomed  bool // on this link
	refused   bool // the target has said that the ticket is void, and is about to say why
	pause     time.Duration
	due       time.Time // for the attempt to end, or else for the next to start

	// From the first welcome on, the client holds its reliable payloads for whichever server is to have them.
	welcome      *wire.Welcome
	binding      binding
	held         resume.Log
	heldCount    uint64
	firstRequest uint64 // of those that are held

	sourceEnded, targetEnded *transport.CloseError
	deadline                 time.Time // for the target, once the source has ended
}

func (t *transfer) holds() bool { return t != nil && t.welcome != nil }

func (t *transfer) lostSource() bool { return t != nil && t.sourceEnded != nil }

// hold is transmit while a transfer holds. Unreliable calls are dropped.
func (s *session) hold(channel transport.Channel, payload []byte) {
	t := s.transfer
	if channel != transport.Reliable {
		return
	}
	t.heldCount++
	if t.held.Append(t.heldCount, payload); t.held.Size() > s.config.SendQueueBytes {
		s.end(fmt.Errorf("%w: %d bytes wait for a transfer", transport.ErrTooSlow, t.held.Size()))
	}
}

// release sends what t has held, once it is no longer the session's.
func (s *session) release(t *transfer) {
	for _, payload := range t.held.After(0) {
		s.transmit(transport.Reliable, payload)
	}
}

// takeTransfer takes the source's word.
func (s *session) takeTransfer(word wire.Transfer) {
	if t := s.transfer; t != nil {
		s.dropTransfer(&transport.CloseError{Reason: transport.ErrClosed})
		s.release(t)
	}
	if word.Ticket.Valid() {
		s.transfer = &transfer{Transfer: word}
	}
}

func (s *session) dropTransfer(reason *transport.CloseError) {
	if t := s.transfer; t != nil && t.link != nil {
		t.link.Close(reason)
	}
	s.transfer = nil
}

// stay tells the source why the client cannot follow.
func (s *session) stay(cause error) {
	number := s.transfer.Number
	s.dropTransfer(&transport.CloseError{Reason: transport.ErrClosed})
	s.transmit(transport.Reliable, wire.AppendStay(nil, number, cause.Error()))
}

// endLink ends the session because its server is gone for good, unless the target of a transfer
// may have the player by now.
func (s *session) endLink(cause *transport.CloseError) {
	t := s.transfer
	if !t.holds() {
		s.endAfterFrames(cause)
		return
	}
	s.link.Close(cause)
	t.sourceEnded, t.deadline = cause, s.now().Add(max(t.Timeout, t.welcome.ResumeWindow))
}

// advanceTransfer dials the target, and reads what it sends.
func (s *session) advanceTransfer(now time.Time) {
	t := s.transfer
	if t == nil || s.reason != nil {
		return
	}
	if t.link == nil && t.targetEnded == nil && !now.Before(t.due) {
		s.dialTarget(now)
	}
	more := true
	panics.Drain(nil, func() bool {
		if !more || s.transfer != t || s.reason != nil || t.link == nil {
			return false
		}
		more = false // so that a link that panics is not asked for ever
		packet, ok, err := t.link.Receive()
		if ok {
			more, err = true, s.handleTarget(packet)
		} else if err == nil {
			err = t.checkLink(now)
		}
		if err != nil {
			s.loseTarget(closure.Of(err), now)
		}
		return ok && !packet.Arrived.After(now)
	})
	switch {
	case s.transfer != t:
		s.receive(now) // what the target has sent since its first frame
	case t.sourceEnded == nil || t.targetEnded == nil && now.Before(t.deadline):
	case !errors.Is(t.sourceEnded, transport.ErrTransferred):
		s.endAfterFrames(t.sourceEnded)
	case t.targetEnded != nil:
		s.endAfterFrames(t.targetEnded)
	default:
		s.endAfterFrames(errNoTarget)
	}
}

var errNoTarget = &transport.CloseError{Reason: transport.ErrTimeout, Text: "the target of a transfer did not take the client in time"}

func (t *transfer) checkLink(now time.Time) error {
	if !t.welcomed && !now.Before(t.due) {
		return errNoTarget
	}
	if q, measured := resume.QualityOf(t.link, 0); t.welcomed && measured && q.Silence >= resume.Silence {
		return resume.ErrSilent
	}
	return nil
}

func (s *session) dialTarget(now time.Time) {
	t := s.transfer
	if t.dialers.list == nil {
		err := errors.New("its HandleTransfer panicked")
		defer func() {
			if err != nil {
				s.stay(err)
			}
		}()
		if t.dialers, err = s.dialersTo(t.Address); err != nil {
			return
		}
	}
	link, err := t.dialers.list[t.dialers.current].Dial()
	if err != nil {
		s.loseTarget(&transport.CloseError{Reason: transport.ErrNetwork, Text: err.Error()}, now)
		return
	}
	t.link, t.fragments, t.welcomed, t.due = link, wire.Assembler{}, false, now.Add(attemptTimeout)
	hello := wire.Hello{Current: true, Route: t.Route, GameVersion: s.login.GameVersion, Ticket: t.Ticket}
	_ = link.Send(transport.Reliable, hello.Append(nil)) // Receive reports a failure
	link.Flush()
}

func (s *session) dialersTo(address string) (dialers, error) {
	present := &s.dialers
	if address == "" { // the one that works goes first
		return dialers{list: slices.Concat(present.list[present.current:], present.list[:present.current])}, nil
	}
	if s.dialersFor == nil {
		return dialers{}, errors.New("it has no HandleTransfer")
	}
	list, err := s.dialersFor(address)
	switch {
	case err != nil:
		return dialers{}, err
	case len(list) == 0 || slices.Contains(list, nil):
		return dialers{}, errors.New("its HandleTransfer gave no dialer")
	case slices.ContainsFunc(list, dialing.IsPlain) && (!dialing.IsPlain(list[0]) || !dialing.IsPlain(present.list[present.current])):
		return dialers{}, errors.New("its HandleTransfer gave a dialer that would drop TLS")
	}
	return dialers{list: slices.Clone(list)}, nil
}

// loseTarget ends an attempt. Before the first welcome each dialer has one. After it the client
// goes on trying, since the target may have its player.
func (s *session) loseTarget(cause *transport.CloseError, now time.Time) {
	t := s.transfer
	if t.link != nil {
		t.link.Close(cause)
	}
	t.link, t.dialers.current = nil, t.dialers.current+1
	again := !t.refused && (resume.LinkFailed(cause) || t.holds() && errors.Is(cause, transport.ErrFull))
	switch {
	case !t.holds() && (!again || t.dialers.current == len(t.dialers.list)):
		s.stay(fmt.Errorf("dialling the target: %w", cause))
	case !again:
		t.targetEnded = cause
	default:
		t.dialers.current %= len(t.dialers.list)
		if t.due = now.Add(t.pause); t.holds() {
			t.pause = min(max(firstPause, 2*t.pause), longestPause)
		}
	}
}

// handleTarget takes a packet from the target. It returns the faults that leave the session whole.
func (s *session) handleTarget(packet transport.Packet) error {
	t := s.transfer
	payload, whole, err := t.fragments.Add(packet.Payload)
	if !whole {
		return err
	}
	r := wire.NewReader(payload)
	switch kind := r.Byte(); {
	case kind == wire.OutCalls: // they have overtaken the first frame
	case kind == wire.OutResumed:
		t.refused = true
	case !t.welcomed:
		return s.handleTargetWelcome(payload)
	case kind == wire.OutRelayed:
		tick, frame := r.Uvarint(), r.Rest()
		if s.leaveSource(); r.Err() == nil && tick > s.serverTick() {
			s.endAfterFrames(s.handleFrame(frame, packet.Arrived))
		}
	case kind == wire.OutCatchUp:
		if tick := r.Uvarint(); r.Err() == nil {
			s.leaveSource()
			s.switchServers(tick, payload, packet.Arrived)
		}
	default:
		r.Failf("the target of a transfer starts with a payload of kind %d", kind)
	}
	return r.Err()
}

func (s *session) handleTargetWelcome(payload []byte) error {
	t := s.transfer
	welcome, err := wire.ParseWelcome(payload)
	if err != nil {
		return err
	}
	if w := &s.world; !welcome.Current || uint64(welcome.TickRate) != s.clock.rate || welcome.Quantum != w.Quantum || welcome.Plane != uint8(w.Plane) {
		return errors.New("the target of a transfer has another profile, tick rate, quantum or plane")
	}
	if t.binding, err = bind(s.catalog, welcome); err != nil {
		return err
	}
	if !t.holds() {
		s.transmit(transport.Reliable, wire.AppendFollow(nil, t.Number, s.serverTick()))
		t.firstRequest = s.requests.first + uint64(len(s.requests.waiting))
	}
	t.welcome, t.welcomed = welcome, true
	t.dialers.settle()
	return nil
}

// leaveSource follows the first sign that the target has the player.
func (s *session) leaveSource() {
	if t := s.transfer; t.sourceEnded == nil || t.sourceEnded.Reason != transport.ErrTransferred {
		s.endLink(&transport.CloseError{Reason: transport.ErrTransferred})
	}
}

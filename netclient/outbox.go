package netclient

import (
	"fmt"
	"math"

	"github.com/kagami/kagami/internal/resume"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// An outbox keeps a session's reliable payloads until the server has had them, if it can resume.
// They are numbered from 1.
type outbox struct {
	log               resume.Log
	last, transmitted uint64
}

// transmit sends a payload: at once, or at the end of the Tick that is running.
// A transport's failure is left for Receive to report, after what came before it.
func (s *session) transmit(channel transport.Channel, payload []byte) {
	o := &s.outbox
	switch {
	case s.reason != nil:
		return
	case s.transfer.holds() && payload[0] != wire.InAck:
		s.hold(channel, payload)
		return
	case channel == transport.Reliable && s.canResume():
		o.last++
		o.log.Append(o.last, payload)
		s.drainOutbox(resume.InputWindow)
	case s.interruption != nil || s.link.Send(channel, payload) != nil:
		return
	}
	if queued := max(s.link.Queued(), o.log.Size()); queued > s.config.SendQueueBytes {
		s.end(fmt.Errorf("%w: the server is %d bytes behind", transport.ErrTooSlow, queued))
	} else if !s.busy {
		s.link.Flush()
	}
}

// drainOutbox hands payloads to the link until window of them are on their way.
func (s *session) drainOutbox(window int) {
	o := &s.outbox
	if s.interruption != nil {
		return
	}
	window -= o.log.SizeThrough(o.transmitted)
	for number, payload := range o.log.After(o.transmitted) {
		if window <= 0 || s.link.Send(transport.Reliable, payload) != nil {
			return
		}
		o.transmitted, window = number, window-resume.SizeOf(payload)
	}
}

// handleReceived takes the server's count of the payloads that it has had.
func (s *session) handleReceived(count uint64) error {
	if count > s.outbox.last {
		return fmt.Errorf("the server has had %d inputs, of %d", count, s.outbox.last)
	}
	s.outbox.log.Acknowledge(count)
	s.drainOutbox(resume.InputWindow)
	return nil
}

// sendRest hands the link all that is left, before it is closed.
func (s *session) sendRest() { steps(s.sendWrites, func() { s.drainOutbox(math.MaxInt) }) }

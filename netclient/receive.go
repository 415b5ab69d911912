package netclient

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// receive stops at the first packet that came after now, so that no server can keep it going.
func (s *session) receive(now time.Time) {
	more := true
	panics.Drain(nil, func() bool {
		if !more || s.reason != nil || !s.hasLink() {
			return false
		}
		more = false // so that a link that panics is not asked for ever
		packet, ok, err := s.link.Receive()
		if err != nil {
			s.loseLink(err, now)
		}
		if !ok {
			return false
		}
		more, s.heard = !packet.Arrived.After(now), packet.Arrived
		payload, whole, err := s.fragments.Add(packet.Payload)
		if s.endAfterFrames(err); whole {
			s.endAfterFrames(s.handle(payload, packet.Arrived))
		}
		return true
	})
}

func (s *session) handle(payload []byte, arrived time.Time) error {
	s.early.expire(arrived)
	switch {
	case len(payload) > 0 && payload[0] == wire.OutCalls:
		return s.handleCalls(payload, arrived)
	case s.interruption != nil:
		return s.handleResumed(payload)
	case !s.admitted && len(payload) > 0 && payload[0] == wire.OutChallenge:
		return s.handleChallenge(payload[1:])
	case !s.admitted && len(payload) > 0 && payload[0] == wire.OutRedirect:
		return s.handleRedirect(payload[1:])
	case !s.admitted:
		return s.handleWelcome(payload)
	case s.transfer.holds() && len(payload) > 0 && payload[0] == wire.OutCatchUp:
		return s.handleThaw(payload, arrived)
	}
	return s.handleFrame(payload, arrived)
}

func (s *session) handleWelcome(payload []byte) error {
	welcome, err := wire.ParseWelcome(payload)
	if err != nil {
		return err
	}
	if s.binding, err = bind(s.catalog, welcome); err != nil {
		return err
	}
	s.decoder = wire.NewDecoder(welcome, s.config.MaxObjects)
	s.world = state.World{Remote: true, Plane: state.Plane(welcome.Plane), Quantum: welcome.Quantum, Written: s.written, Hook: s.queueHook}
	s.admitted, s.tick, s.scene = true, welcome.Tick, welcome.Scene
	s.login.Credentials, s.login.Ticket, s.resumeWindow = nil, welcome.Ticket, welcome.ResumeWindow
	s.stamps = welcome.WantsStamps()
	s.interpolatesFields = slices.ContainsFunc(s.catalog.Types, (*state.Type).Interpolates)
	if s.config.Timeline {
		s.timeline = newTimeline()
	}
	s.dialers.settle()
	s.clock.start(welcome.TickRate, welcome.Tick, s.config.Interpolation)
	steps(
		func() { each(s.onConnect, func(callback func()) { callback() }) },
		func() {
			if s.scene != "" {
				s.dispatchScene()
			} else if !s.config.ManualReady {
				s.sendReady(s.readyCounter)
			}
		},
		s.handleEarlyCalls,
	)
	return nil
}

// handleFrame decodes a frame, applies it, and runs its callbacks: each step whole before the next.
func (s *session) handleFrame(payload []byte, arrived time.Time) error {
	if s.timeline != nil {
		return s.handleDelayedFrame(payload, arrived)
	}
	f := &s.frame
	if err := s.decoder.Decode(payload, f); err != nil {
		return err
	}
	if err := s.handleStatus(f, arrived); err != nil {
		return err
	}
	if f.Has(wire.SectionPending) {
		s.pending = f.Pending
	}
	if err := s.apply(f); err != nil {
		return fmt.Errorf("the frame of tick %d: %w", f.Tick, err)
	}
	s.trackChanges(f.Changes)
	s.trackNewFields(f)
	return s.reconcile(f, func() {
		if len(f.Spawns) > 0 {
			steps(s.dispatch, s.handleEarlyCalls)
		} else {
			s.dispatch()
		}
	})
}

// handleStatus takes what a frame says of the connection.
func (s *session) handleStatus(f *wire.Frame, arrived time.Time) error {
	s.frameArrived = arrived
	if s.clock.sample(f.Tick, arrived); f.Has(wire.SectionRTT) {
		s.clock.rtt = f.RTT
	}
	if s.handleTransferSections(f); f.Has(wire.SectionReceived) {
		return s.handleReceived(f.Received)
	}
	return nil
}

// handleCalls runs unreliable calls, and holds those that have come too soon.
func (s *session) handleCalls(payload []byte, arrived time.Time) (err error) {
	if !s.admitted {
		s.early.hold(earlyCall{0, bytes.Clone(payload), arrived})
		return nil
	}
	if s.unreliable, err = s.decoder.DecodeCalls(payload, s.unreliable); err != nil {
		return err
	}
	for _, c := range s.delayCalls(s.unreliable) {
		if c.Form == wire.FormObject && s.latest(c.Target) == nil || !s.queueCall(c) {
			s.early.hold(earlyCall{c.Target, c.Append([]byte{wire.OutCalls}), arrived})
		}
	}
	s.dispatch()
	return nil
}

// handleEarlyCalls runs the held calls that need wait no longer.
func (s *session) handleEarlyCalls() {
	due := s.early.take(func(target uint64) bool { return target == 0 || s.latest(target) != nil })
	each(due, func(c earlyCall) {
		if s.reason == nil {
			s.end(s.handleCalls(c.payload, c.arrived))
		}
	})
}

package netclient

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/track"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// switchServers moves the session to the target of its transfer, and applies that server's first frame.
func (s *session) switchServers(tick uint64, frame []byte, arrived time.Time) {
	t, in, seen := s.transfer, s.interruption, s.picture()
	steps(
		s.playAll, // the source's frames go by the source's schema
		s.sendWrites,
		func() {
			if s.reason != nil || s.transfer != t {
				return
			}
			if s.adoptTarget(tick, arrived); in != nil {
				s.requests.postpone(in.since, s.now())
			}
			steps(
				func() { s.end(s.handleFrame(frame, arrived)) },
				func() { s.fadeFrom(seen) },
				func() {
					s.requests.failWhile(errLeftBehind, func(request) bool { return s.requests.first < t.firstRequest })
				},
				func() { s.announce(s.onResume, in != nil) },
				func() { s.announce(s.onTransfer, true) },
			)
		},
	)
}

var errLeftBehind = &transport.CloseError{Reason: transport.ErrTransferred, Text: "the server did not reply before the client left it"}

func (s *session) announce(callbacks []func(), due bool) {
	if due && s.reason == nil {
		each(callbacks, func(callback func()) { callback() })
	}
}

// adoptTarget makes the target the session's server. Its first frame, of its own tick, has arrived.
//
// The session's ticks count on, as if the target had numbered them: so the clock and all that is
// kept by tick stay as they are.
func (s *session) adoptTarget(tick uint64, arrived time.Time) {
	t, welcome := s.transfer, s.transfer.welcome
	s.transfer, s.interruption, s.outbox, s.early, s.acknowledged, s.switched = nil, nil, outbox{}, earlyCalls{}, 0, true
	s.setLink(t.link)
	s.heard, s.dialers, s.binding = arrived, t.dialers, t.binding
	s.login.Route, s.login.Ticket, s.resumeWindow = t.Route, welcome.Ticket, welcome.ResumeWindow
	s.stamps = welcome.WantsStamps()
	s.decoder = wire.NewDecoder(welcome, s.config.MaxObjects)
	s.decoder.Renumber(tick, max(s.tick+1, s.clock.arriving(arrived)))
	s.release(t)
	s.transmit(transport.Reliable, []byte{wire.InSwitched})
	s.declare(s.predictors[:s.prediction.declared])
}

// arriving returns the tick whose frame would arrive at a time, if it met no delay.
func (c *clock) arriving(at time.Time) uint64 {
	return uint64(max(0, math.Round(c.ticks(at.Sub(c.origin))-c.jitter.Base())))
}

// completeFirstFrame adds to the target's first frame what only the client knows: that it is to
// lose whatever the frame does not give it. The objects that it keeps go by the target's schema.
func (s *session) completeFirstFrame(f *wire.Frame) {
	s.switched = false
	s.clock.cut(f.Tick)
	f.SetPlayer(f.Player)
	if f.SetPending(f.Pending); f.Has(wire.SectionNotReady) {
		return
	}
	kept, given := map[uint64]bool{}, map[uint64]bool{}
	for _, spawn := range f.Spawns {
		if r, t := s.replicas[spawn.ID], &s.types[spawn.Type]; r != nil && r.bound.local == t.local && r.predictsAlike(t) {
			r.bound, kept[r.id] = t, true
		}
	}
	for _, change := range f.Access {
		given[change.ID] = true
	}
	for _, r := range s.inOrder() {
		if !kept[r.id] {
			f.Despawns = append(f.Despawns, wire.Despawn{ID: r.id, Why: wire.LeftView})
		} else if r.access != 0 && !given[r.id] {
			f.Access = append(f.Access, wire.AccessChange{ID: r.id})
		}
	}
}

// predictsAlike reports whether r's predicted states hold the fields that they would under t.
func (r *replica) predictsAlike(t *boundType) bool {
	return r.predicted == nil || !slices.ContainsFunc(t.local.PredictedFields(), func(f *state.FieldInfo) bool {
		slot := wire.FirstFieldSlot + f.Index
		return (t.slots[slot] < 0) != (r.bound.slots[slot] < 0)
	})
}

// A picture is how the objects were drawn at one moment.
type picture struct {
	moment     float64
	transforms map[*replica]track.Transform
}

func (s *session) picture() picture {
	p := picture{s.clock.moment(), make(map[*replica]track.Transform, len(s.replicas))}
	for _, r := range s.replicas {
		if r.dispatched.spawn {
			p.transforms[r] = s.faded(r)
		}
	}
	return p
}

// fadeFrom follows the catch-up frame that ends a transfer. Drawing has jumped to that frame, so
// each object goes on from where it was seen, and makes up the difference.
func (s *session) fadeFrom(seen picture) {
	c, second := &s.clock, float64(s.clock.rate)
	length := min(max(handOverDelays*(c.moment()-seen.moment), blendSeconds*second), maxHandOverSeconds*second)
	for _, id := range s.teleported {
		if r := s.replicas[id]; r != nil {
			delete(seen.transforms, r)
			r.fade = nil
		}
	}
	s.enterDueSpaces()
	// A child is drawn on its parent, fade and all.
	for _, r := range slices.SortedFunc(maps.Keys(seen.transforms), parentsFirst) {
		if !r.gone && s.reason == nil {
			r.fade = &fade{offset: seen.transforms[r].OffsetFrom(s.drawn(r)), start: c.now, length: length, lastAt: -1}
		}
	}
	s.teleported = nil
}

// handleThaw is handleFrame for a catch-up frame from the source of a transfer.
func (s *session) handleThaw(payload []byte, arrived time.Time) error {
	defer s.fadeFrom(s.picture())
	return s.handleFrame(payload, arrived)
}

// handleTransferSections takes what a frame says of transfers, before the frame is applied.
func (s *session) handleTransferSections(f *wire.Frame) {
	if s.switched {
		s.completeFirstFrame(f)
		for i := range f.Private {
			if record := &f.Private[i]; record.Extras&wire.ExtraTeleport != 0 {
				s.teleported = append(s.teleported, record.ID)
			}
		}
	}
	if f.Transfer != nil && s.host == nil {
		s.takeTransfer(*f.Transfer)
	}
}

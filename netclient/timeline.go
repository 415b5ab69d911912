package netclient

import (
	"bytes"
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/wire"
)

// maxDelayedBytes bounds the memory of what a timeline has queued. It is seconds of the largest
// crowd that a link can carry. Past it, the oldest frames are applied early.
const maxDelayedBytes = 64 << 20

// A timeline holds frames back until their tick is drawn. It is Config.Timeline's state.
type timeline struct {
	queue []*delayed // oldest first
	bytes int
	spare *delayed
	// seen is the tick of the last frame that was applied to the objects that the client does not own.
	seen uint64
	// moves says which objects the part of a frame that is being applied brings to its tick.
	moves func(*replica) bool

	arrivals
}

// A delayed is what is left to apply of one frame, or some unreliable calls that came after it.
type delayed struct {
	wire.Frame
	decoded wire.Frame // its memory
	pending int        // session.pending, once it is applied
	bytes   int
}

// seenTick returns the tick whose spawns and despawns the game has seen.
func (s *session) seenTick() uint64 {
	if s.timeline != nil {
		return s.timeline.seen
	}
	return s.tick
}

// handleDelayedFrame is handleFrame on a timeline. It decodes into memory that outlasts the payload.
func (s *session) handleDelayedFrame(payload []byte, arrived time.Time) error {
	d := s.timeline.spare
	if s.timeline.spare = nil; d == nil {
		d = new(delayed)
	}
	f := &d.decoded
	if err := s.decoder.Decode(bytes.Clone(payload), f); err != nil {
		return err
	}
	if err := s.handleStatus(f, arrived); err != nil {
		return err
	}
	s.tick = f.Tick
	made, cuts, err := s.arrive(f)
	if err != nil {
		return fmt.Errorf("the frame of tick %d: %w", f.Tick, err)
	}
	d.pending, d.bytes = s.timeline.pending, int(unsafe.Sizeof(*d))+len(payload)+f.Size()+made
	spawns := len(f.Spawns) > 0
	steps(func() { s.schedule(d, cuts) }, func() {
		if spawns {
			s.handleEarlyCalls()
		}
	})
	return nil
}

// schedule applies the part of a frame that is immediate, and queues the rest.
func (s *session) schedule(d *delayed, cuts bool) {
	t, f := s.timeline, &d.decoded
	noPicture := len(s.replicas)+len(t.ahead)+len(t.queue) == 0 // as between two scenes
	if cuts || noPicture || f.Tick <= s.clock.first {
		s.clock.cut(f.Tick)
		steps(s.playAll, func() {
			t.seen, s.pending = f.Tick, d.pending
			s.playLatest(f, func(*replica) bool { return true })
		})
		return
	}
	gained := s.gainedIn(f)
	now := f.TakeWithStatus(func(id uint64) bool { return gained[id] || s.owns(id) })
	d.Frame = f.Lists()
	steps(func() { s.hasten(gained) }, func() {
		for id := range gained {
			s.markImmediate(id)
		}
		for _, change := range now.Access {
			s.markImmediate(change.ID)
		}
		t.push(d)
		s.playLatest(&now, func(r *replica) bool { return r.owned() || r.delay.immediateAt == now.Tick })
	}, func() { s.playUntil(s.clock.earliest(s.tick)) })
}

func (s *session) markImmediate(id uint64) {
	for _, r := range [...]*replica{s.replicas[id], s.latest(id)} {
		if r != nil {
			r.delay.immediateAt = s.tick
		}
	}
}

func (s *session) owns(id uint64) bool {
	r := s.replicas[id]
	return r != nil && r.owned()
}

func (t *timeline) push(d *delayed) { t.queue, t.bytes = append(t.queue, d), t.bytes+d.bytes }

// gainedIn returns the objects that were delayed, and that a frame needs at once.
func (s *session) gainedIn(f *wire.Frame) (gained map[uint64]bool) {
	gain := func(id uint64) {
		if id == 0 || s.owns(id) {
			return
		}
		if gained == nil {
			gained = map[uint64]bool{}
		}
		gained[id] = true
		for r := s.latest(id); r != nil; r = r.delay.predecessor {
			gained[r.id] = true
		}
	}
	for _, change := range f.Access {
		if change.Access&wire.AccessOwner != 0 {
			gain(change.ID)
			s.gainParents(change.ID, gain)
		}
	}
	for i := range f.Private {
		if record := &f.Private[i]; record.ParentID() != 0 && s.owns(record.ID) {
			s.gainParents(record.ID, gain)
		}
	}
	gain(f.Player)
	return gained
}

// hasten applies all that is queued for some objects, frame by frame.
func (s *session) hasten(ids map[uint64]bool) {
	if len(ids) == 0 {
		return
	}
	each(s.timeline.queue, func(d *delayed) {
		part := d.Take(func(id uint64) bool { return ids[id] })
		s.play(&part, func(r *replica) bool { return ids[r.id] && r.delay.immediateAt < part.Tick })
	})
}

// playDue applies the frames whose tick is drawn.
func (s *session) playDue() {
	if s.timeline != nil {
		s.playUntil(s.clock.moment())
	}
}

// playAll applies every frame that is queued.
func (s *session) playAll() {
	if s.timeline != nil {
		s.playUntil(float64(s.tick))
	}
}

func (s *session) playUntil(moment float64) {
	t := s.timeline
	panics.Drain(nil, func() bool {
		if len(t.queue) == 0 || s.reason != nil || float64(t.queue[0].Tick) > moment && t.bytes <= maxDelayedBytes {
			return false
		}
		d := t.queue[0]
		t.queue[0], t.queue, t.bytes = nil, t.queue[1:], t.bytes-d.bytes
		t.seen, s.pending = d.Tick, d.pending
		s.play(&d.Frame, func(r *replica) bool { return !r.owned() && r.delay.immediateAt < d.Tick })
		t.spare = d
		return true
	})
}

// play applies a part of a frame that has waited, and runs its callbacks.
func (s *session) play(f *wire.Frame, moves func(*replica) bool) {
	if s.applyPart(f, moves) {
		s.dispatch()
	}
}

// playLatest is play for the part that is applied on arrival.
func (s *session) playLatest(f *wire.Frame, moves func(*replica) bool) {
	if s.applyPart(f, moves) {
		s.end(s.reconcile(f, s.dispatch))
	}
}

func (s *session) applyPart(f *wire.Frame, moves func(*replica) bool) (ok bool) {
	if s.reason != nil {
		return false
	}
	latest := s.tick
	s.timeline.moves = moves
	err := s.apply(f)
	if s.tick = latest; err != nil {
		s.end(fmt.Errorf("the frame of tick %d: %w", f.Tick, err))
	}
	return err == nil
}

// keepsUp reports whether the part of a frame that is being applied brings r to its tick.
func (s *session) keepsUp(r *replica) bool { return s.timeline == nil || s.timeline.moves(r) }

// delayCalls queues those of a payload's unreliable calls that have to follow a queued frame, and
// returns the others. They go by the latest frame, since they tell no tick.
func (s *session) delayCalls(calls []wire.Call) []wire.Call {
	t := s.timeline
	if t == nil || len(t.queue) == 0 {
		return calls
	}
	d := &delayed{pending: t.pending, bytes: int(unsafe.Sizeof(delayed{}))}
	calls = slices.DeleteFunc(calls, func(c wire.Call) bool {
		r := s.latest(c.Target)
		waits := c.Form == wire.FormMessage || c.Form == wire.FormObject && r != nil && !r.owned() && r.delay.immediateAt < s.tick
		if waits {
			c.Body = bytes.Clone(c.Body)
			d.Calls, d.bytes = append(d.Calls, c), d.bytes+int(unsafe.Sizeof(c))+len(c.Body)
		}
		return waits
	})
	if d.Tick = s.tick; len(d.Calls) > 0 {
		t.push(d)
		s.playUntil(0)
	}
	return calls
}

// endAfterFrames ends the session once the game has heard of all that came before the end.
func (s *session) endAfterFrames(err error) {
	if err != nil {
		steps(s.playAll, func() { s.end(err) })
	}
}

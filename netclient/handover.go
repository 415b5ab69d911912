package netclient

import (
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/track"
)

// An object that changes hands is drawn ahead or behind by about twice the interpolation delay.
// Making that up in twice as long again keeps it between half and one and a half times its speed.
const (
	handOverDelays     = 4
	maxHandOverSeconds = 1
)

// A fade is what remains of the difference between two ways of drawing an object.
type fade struct {
	offset        track.Offset
	start, length float64 // in local ticks
	// notBefore is the tick before which the object's track is not drawn: a teleport was still to
	// come in it, when the object changed hands.
	notBefore uint64
	endsAt    uint64 // the tick of the first teleport since it began, or 0

	// A host's object may have been moved by the server by the time that the client hears of a
	// change, so what was last drawn of it is kept, with the local time and the latest tick.
	last     track.Transform
	lastAt   float64
	lastTick uint64
}

// handOver runs change, which gives r another driver, and fades out the difference in how r is drawn.
func (s *session) handOver(r *replica, change func()) {
	c := &s.clock
	s.blend(r, min(handOverDelays*(c.server-c.drawn), maxHandOverSeconds*float64(c.rate)), change)
}

// blend is handOver for a fade that takes some ticks, or blendSeconds if that is longer.
func (s *session) blend(r *replica, ticks float64, change func()) {
	if !r.dispatched.spawn {
		change()
		return
	}
	c, before, seen := &s.clock, s.drawn(r), s.faded(r)
	shown := min(s.shownTick(r), s.tick-1)
	undone, answered := s.ownTeleportOf(r)
	if f := r.fade; f != nil && f.lastAt == c.now && s.host != nil {
		seen, shown = f.last, f.lastTick
	}
	if f := r.fade; f != nil { // what is left of it must not be hurried
		ticks = max(ticks, f.start+f.length-c.now)
	}
	if change(); r.family != nil && s.respacing.applying {
		s.respacing.blended = append(s.respacing.blended, blended{r, seen})
	}
	if s.drawn(r) == before {
		return
	}
	f := &fade{notBefore: uint64(s.momentOf(r)), lastAt: -1}
	for r.track.Teleports(f.notBefore, s.tick) {
		f.notBefore++
	}
	r.fade = f
	if s.tick > c.first && !undone && (answered || !r.track.Teleports(shown, s.tick)) {
		f.offset = seen.OffsetFrom(s.drawn(r))
		f.start, f.length = c.now, max(ticks, blendSeconds*float64(c.rate))
	}
}

// shownTick returns the tick up to which r's drawing has had the server's teleports.
func (s *session) shownTick(r *replica) uint64 {
	if r.drawnAtOnce() {
		return s.tick
	}
	return uint64(s.momentOf(r))
}

// momentOf returns the moment at which r's track is drawn.
func (s *session) momentOf(r *replica) float64 {
	moment := s.clock.moment()
	if r.fade != nil {
		moment = max(moment, float64(r.fade.notBefore))
	}
	if d := r.delay; d != nil && d.leavesAt != 0 { // its despawn callbacks may come a little after that
		moment = min(moment, float64(d.leavesAt))
	}
	return moment
}

// faded returns how r is drawn, with what remains of its fade.
func (s *session) faded(r *replica) track.Transform {
	t, f := s.drawn(r), r.fade
	if f == nil || s.clock.now >= f.start+f.length {
		return t
	}
	if f.endsAt != 0 && f.endsAt <= s.shownTick(r) || r.movedLocally() && cast.EntityOf(r.object).Teleporting() {
		return t
	}
	return t.Plus(f.offset, 1-(s.clock.now-f.start)/f.length)
}

// noteDrawn keeps what a host has drawn of an object that it moves.
func (s *session) noteDrawn(r *replica, t track.Transform) {
	if r.fade == nil {
		r.fade = new(fade)
	}
	r.fade.last, r.fade.lastAt, r.fade.lastTick = t, s.clock.now, s.tick
}

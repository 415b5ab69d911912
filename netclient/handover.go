package netclient

import (
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/state"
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
	offset        identity.Vec3
	turn          state.Quat
	start, length float64 // in local ticks
	// notBefore is the tick before which the object's track is not drawn: a teleport was still to
	// come in it, when the object changed hands.
	notBefore uint64
	since     uint64 // a teleport after this tick ends the fade

	// A host's object may have been moved by the server by the time that the client hears of a
	// change, so what was last drawn of it is kept, with the local time.
	last   track.Transform
	lastAt float64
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
	if f := r.fade; f != nil && f.lastAt == c.now && s.host != nil {
		seen = f.last
	}
	if f := r.fade; f != nil { // what is left of it must not be hurried
		ticks = max(ticks, f.start+f.length-c.now)
	}
	if change(); r.family != nil && s.respacing.applying {
		s.respacing.blended = append(s.respacing.blended, blended{r, seen})
	}
	switch after := s.drawn(r); {
	case after == before:
	case s.tick <= c.first || r.track.Teleports(uint64(s.momentOf(r)), s.tick):
		r.fade = &fade{notBefore: s.tick, lastAt: -1}
	default:
		r.fade = &fade{
			offset: seen.Position.Sub(after.Position), turn: seen.Rotation.Mul(after.Rotation.Inverse()),
			start: c.now, length: max(ticks, blendSeconds*float64(c.rate)), notBefore: uint64(s.momentOf(r)), since: s.tick, lastAt: -1,
		}
	}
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
	if f == nil || s.clock.now >= f.start+f.length || r.entity.Teleporting() || r.track.Teleports(f.since, uint64(s.momentOf(r))) {
		return t
	}
	left := 1 - (s.clock.now-f.start)/f.length
	return track.Transform{Position: t.Position.Add(f.offset.Scale(left)), Rotation: track.Slerp(state.Quat{W: 1}, f.turn, left).Mul(t.Rotation)}
}

// noteDrawn keeps what a host has drawn of an object that it moves.
func (s *session) noteDrawn(r *replica, t track.Transform) {
	if r.fade == nil {
		r.fade = new(fade)
	}
	r.fade.last, r.fade.lastAt = t, s.clock.now
}

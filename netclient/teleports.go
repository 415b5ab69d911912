package netclient

import (
	"slices"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/wire"
)

// A fade must not cross a teleport, or that would slide. The client draws its own teleport a round
// trip before its frames have it, if the server takes it at all, so it looks out for the answer.

// An ownTeleport is the last that the client has sent for one object.
type ownTeleport struct {
	to              identity.Vec3
	unheard         bool
	sentAt, heardAt uint64 // the tick of the latest frame at each
}

// sentTeleport follows the sending of a teleport that the game has made of r.
func (s *session) sentTeleport(r *replica, own *ownTeleport) {
	r.fade, *own = nil, ownTeleport{to: identity.Vec3(s.ownPose(r).Position), unheard: true, sentAt: s.tick}
}

// heardTeleport follows a teleport of r in the latest frame. One that ends near the client's own is
// taken for that: later moves may have come in the same tick.
func (s *session) heardTeleport(r *replica) {
	if f := r.fade; f != nil && f.endsAt == 0 {
		f.endsAt = s.tick
	}
	if !r.entity.LocallyOwned {
		return
	}
	own := &r.ownedSlot(wire.TransformSlot).teleport
	from, to := r.track.At(s.tick-1, &s.world).Position, r.track.At(s.tick, &s.world).Position
	if own.unheard && to.Within(own.to, to.Sub(from).Len()/4+2*s.world.Quantum) {
		own.unheard, own.heardAt = false, s.tick
	}
}

// ownTeleportOf reports whether the client has made a teleport of r that its frames lack, and
// whether the latest frame has one that it made.
func (s *session) ownTeleportOf(r *replica) (unheard, answered bool) {
	switch o := r.predicted; {
	case o != nil && len(o.states) > 0:
		return slices.ContainsFunc(o.states[1:], func(st predictedState) bool { return st.teleport }), false
	case r.entity.LocallyOwned:
		own := &r.ownedSlot(wire.TransformSlot).teleport
		overdue := float64(s.tick-own.sentAt) > s.clock.ticks(s.clock.rtt+time.Second)
		return r.entity.Teleporting() || own.unheard && !overdue, own.heardAt == s.tick
	}
	return false, false
}

package netclient

import (
	"slices"

	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/track"
	"github.com/kagami/kagami/internal/wire"
)

// applyRelation follows ApplyHead. A whole transform says in whose space the baseline is from here on.
func (s *session) applyRelation(r *replica, head *wire.Head) {
	switch {
	case r.family == nil && head.Relation == nil:
	case r.drawnAtOnce(): // its parent is drawn with a delay, so it is now drawn ahead or behind
		s.handOver(r, func() { s.relink(r, head) })
	default:
		s.relink(r, head)
	}
}

func (s *session) relink(r *replica, head *wire.Head) {
	e := r.entity
	switch parent := s.replicas[head.ParentID()]; {
	case parent != nil:
		r.relate().linked = parent
		e.Link(parent.entity)
	case head.ParentID() != 0: // a timeline has not delayed the despawn of a parent that the client owned
		e.Orphan()
	case head.Whole:
		e.Link(nil)
	}
	if head.Relation != nil && head.Relation.Rebase != nil && e.LocallyOwned && r.movedLocally() {
		e.Rebase(head.Relation.Rebase)
		r.ownedSlot(wire.TransformSlot).sequence = head.Relation.Rebase.Sequence
		s.written(e, wire.TransformSlot) // so that the server can forget the old space
	}
}

// A blended is a child that has started a fade while a frame was half applied, and how it was drawn before.
type blended struct {
	*replica
	seen track.Transform
}

// refade follows a frame, and makes those fades go by where the parents are drawn in the end.
func (s *session) refade() {
	list := s.respacing.blended
	s.respacing.applying, s.respacing.blended = false, nil
	slices.Reverse(list) // the first that was seen of each counts
	slices.SortStableFunc(list, func(a, b blended) int { return parentsFirst(a.replica, b.replica) })
	for _, b := range list {
		if f := b.fade; f != nil && f.start == s.clock.now {
			f.offset = b.seen.OffsetFrom(s.drawn(b.replica))
		}
	}
}

// parent returns the replica of the parent of r's entity, or nil.
func (r *replica) parent() *replica {
	if r.entity.Parent() == nil {
		return nil
	}
	return r.family.linked
}

// drawnAtOnce reports whether the client itself moves or predicts r, which is then drawn without a delay.
func (r *replica) drawnAtOnce() bool { return r.predicted != nil || r.movedLocally() }

// drawnParent returns the replica that r is drawn on, or nil.
func (r *replica) drawnParent() *replica {
	if r.drawnAtOnce() {
		return r.parent()
	}
	parent, _ := r.drawnSpace()
	return parent
}

// parentsFirst orders replicas so that each comes after the one that it is drawn on.
func parentsFirst(a, b *replica) int {
	return depth(a, (*replica).drawnParent) - depth(b, (*replica).drawnParent)
}

// placeInWorld takes how r is drawn in its space to the world.
func (s *session) placeInWorld(r *replica, t track.Transform) track.Transform {
	if parent := r.drawnParent(); parent != nil {
		// What the client moves changes its space before the others do, which can close a cycle for a moment.
		if s.drawDepth == state.MaxDepth {
			return track.Of(r.entity.Pose(), s.world.Plane)
		}
		s.drawDepth++
		t = s.faded(parent).Compose(t)
		s.drawDepth--
	}
	if r.drawnAtOnce() {
		return t
	}
	return r.family.gap.Add(t, s.clock.moment(), r.track)
}

// ownPose returns the pose that the client has given r, in the space that it is drawn in. A host's
// object may have changed its parent since the last frame.
func (s *session) ownPose(r *replica) state.Pose {
	e, parent := cast.EntityOf(r.object), r.parent()
	switch {
	case parent == nil:
		return e.Pose()
	case e.Parent() != nil && e.Parent().ID == parent.id:
		return e.Local()
	}
	return parent.entity.Pose().Relative(e.Pose(), s.world.Plane)
}

// inWorld returns where a position in a parent's space is. parent may be nil.
func inWorld(parent *replica, p state.Vec3) state.Vec3 {
	if parent == nil {
		return p
	}
	return parent.entity.Pose().Compose(state.Pose{Position: p}, parent.entity.Plane).Position
}

// followSpace starts o afresh from its baseline if a frame without an exact state has changed its
// space, as one that catches up may. The baseline is rounded, so the next exact state will differ.
func (s *session) followSpace(o *predicted) {
	if s.host == nil && o.space != o.parent() {
		pose := o.entity.BaselinePose(uint32(s.tick), s.world.Quantum)
		o.states[0].Position, o.states[0].Rotation, o.space, o.unsettled = pose.Position, pose.Rotation, o.parent(), true
		o.respaced = true
	}
}

// gainParents adds to what a frame needs at once the ancestors that the game has yet to be given.
func (s *session) gainParents(id uint64, gain func(id uint64)) {
	r := s.latest(id)
	for n := 0; r != nil && n < state.MaxDepth; n++ {
		if r = r.latestParent(); r != nil && s.replicas[r.id] != r {
			gain(r.id)
		}
	}
}

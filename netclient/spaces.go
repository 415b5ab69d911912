package netclient

import (
	"fmt"
	"math"
	"slices"

	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/track"
	"github.com/kagami/kagami/internal/wire"
)

// A child's track is in its parent's space, and is drawn on top of the parent as that is drawn, so
// it cannot jitter against it. Package history works out the same drawing on a server that rewinds.

// A family is what is kept of a replica that has been a child.
type family struct {
	linked *replica // whose entity was last made its entity's parent
	// spaces are those of its track, from the one that is drawn to the latest.
	spaces []space
	gap    track.Gap // from the space before those

	noted bool     // the frame at hand has stated its space
	next  *replica // as that
}

// A space is the one that the keyframes are in from the tick since on.
type space struct {
	parent *replica // nil for the world
	since  uint64
}

// respacing lists the replicas whose spaces need attention.
type respacing struct {
	noted    []*replica
	waiting  []*replica // they have several spaces
	applying bool       // a frame is being applied
	blended  []blended  // in it
	moment   float64    // that was drawn at the last enterDueSpaces
}

func (r *replica) relate() *family {
	if r.family == nil {
		r.family = &family{spaces: []space{{}}}
	}
	return r.family
}

// latestParent returns r's parent as of the latest frame, or nil.
func (r *replica) latestParent() *replica {
	if r.family == nil {
		return nil
	}
	return r.family.spaces[len(r.family.spaces)-1].parent
}

// drawnSpace returns the parent that r's track is drawn on, or nil, and the keyframes in its space.
func (r *replica) drawnSpace() (*replica, track.Track) {
	if r.family == nil {
		return nil, r.track
	}
	spaces := r.family.spaces
	for ; len(spaces) > 1; spaces = spaces[1:] {
		if t := r.track.During(spaces[0].since, spaces[1].since); len(t) > 0 {
			return spaces[0].parent, t
		}
	}
	return spaces[0].parent, r.track.During(spaces[0].since, math.MaxUint64)
}

// depth counts r's ancestors, up to one more than are allowed.
func depth(r *replica, parentOf func(*replica) *replica) (n int) {
	for r = parentOf(r); r != nil && n <= state.MaxDepth; r = parentOf(r) {
		n++
	}
	return n
}

// noteSpace takes from a whole transform, as it arrives, in whose space it is.
func (s *session) noteSpace(r *replica, head *wire.Head) {
	if !head.Whole || r.family == nil && head.ParentID() == 0 {
		return
	}
	f := r.relate()
	if f.next = s.latest(head.ParentID()); !f.noted {
		f.noted, s.respacing.noted = true, append(s.respacing.noted, r)
	}
}

// settleSpaces follows a frame's keyframes. Only then is it known which objects have changed their space.
func (s *session) settleSpaces() error {
	noted := s.respacing.noted
	defer clear(noted)
	s.respacing.noted = noted[:0]
	for _, r := range noted {
		f := r.family
		if f.noted = false; f.next == r.latestParent() {
			continue
		}
		if r.track.Restart(); len(r.track) == 1 {
			f.spaces[0].parent = f.next
		} else if f.spaces = append(f.spaces, space{f.next, s.tick}); len(f.spaces) == 2 {
			s.respacing.waiting = append(s.respacing.waiting, r)
		}
	}
	for _, r := range noted {
		if depth(r, (*replica).latestParent) > state.MaxDepth {
			return fmt.Errorf("object %d is in a cycle, or has over %d ancestors", r.id, state.MaxDepth)
		}
	}
	return nil
}

// A passage is the drawing of an object passing to its next space.
type passage struct {
	*replica
	tick   uint64 // of the change
	before track.Transform
	strays bool
	depth  int
}

// enterDueSpaces follows the clock's advance, and passes each object's drawing to its next space in
// the tick before the change. One that teleports waits for the change.
func (s *session) enterDueSpaces() {
	c, earlier := &s.clock, s.respacing.moment
	moment := c.moment()
	if s.respacing.moment = moment; len(s.respacing.waiting) == 0 {
		return
	}
	var due []passage
	for _, r := range s.respacing.waiting {
		for _, next := range r.family.spaces[1:] {
			if tick := float64(next.since); moment < tick-1 || moment < tick && r.cutsTo(next) {
				break
			}
			due = append(due, passage{replica: r, tick: next.since})
		}
	}
	slices.SortStableFunc(due, func(a, b passage) int { return int(a.tick - b.tick) })
	defer func(drawn float64) { c.drawn = drawn }(c.drawn)
	for len(due) > 0 {
		// The gaps go by the moment of the change, and not by when the game happens to draw.
		tick := due[0].tick
		c.drawn = max(float64(tick-1), earlier)
		s.pass(cutWhile(&due, func(p passage) bool { return p.tick == tick }))
	}
	s.respacing.waiting = slices.DeleteFunc(s.respacing.waiting, func(r *replica) bool { return len(r.family.spaces) == 1 })
}

// cutsTo reports whether r or its new parent teleports as r enters a space.
func (r *replica) cutsTo(next space) bool {
	return r.track.Teleports(next.since-1, next.since) || next.parent != nil && next.parent.track.Teleports(next.since-1, next.since)
}

// pass makes the passages of one tick, at the clock's moment.
func (s *session) pass(passages []passage) {
	for i := range passages {
		p := &passages[i]
		p.before, p.strays = s.drawn(p.replica), s.strays(p.replica)
	}
	for _, p := range passages {
		p.family.spaces, p.family.gap = slices.Delete(p.family.spaces, 0, 1), track.Gap{}
	}
	for i := range passages {
		passages[i].depth = depth(passages[i].replica, (*replica).drawnParent)
	}
	slices.SortStableFunc(passages, func(a, b passage) int { return a.depth - b.depth }) // a gap goes by the parent's
	for _, p := range passages {
		if moment := s.clock.moment(); p.tick > s.clock.first && !p.drawnAtOnce() && !p.cutsTo(p.family.spaces[0]) {
			guessed := moment > float64(p.tick-1)
			p.family.gap = track.GapBetween(p.before, s.drawn(p.replica), moment, p.strays || guessed || s.strays(p.replica))
		}
	}
}

// strays reports whether r may be drawn far from where the server had it: it or an ancestor is
// moved by a client, comes at a slow rate, or has yet to close a gap.
func (s *session) strays(r *replica) bool {
	moment := s.clock.moment()
	for n := 0; r != nil && n <= state.MaxDepth; n++ {
		parent, t := r.drawnSpace()
		if r.bound.OwnerMoves || r.predicted != nil || t[t.Index(uint64(moment))].Level > 0 || r.family != nil && r.family.gap.Outlasts(moment+1) {
			return true
		}
		r = parent
	}
	return false
}

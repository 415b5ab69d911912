package interest

import (
	"math"

	"github.com/kagami/kagami/identity"
)

type linkFunc = func(viewer *identity.Identity, objects []*identity.Identity, linked bool)

// slideAllowance is how many neighbours a moved node may pass, on average over a tick. Past
// that, sorting is cheaper: in a dense crowd that marches, each member would pass all the others.
const slideAllowance = 32

func (c *crossList) Track(link func(viewer, object *identity.Identity, linked bool)) {
	c.TrackBatches(func(viewer *identity.Identity, objects []*identity.Identity, linked bool) {
		for _, object := range objects {
			link(viewer, object, linked)
		}
	})
}

// TrackBatches slides the nodes of those who took a step, and sorts the others in together.
func (c *crossList) TrackBatches(link linkFunc) {
	for _, e := range c.changedLanes {
		if e.changedLane = false; e.id[0] != nil && !c.mustJump(e) {
			c.assignBands(e, e.was)
		}
	}
	c.changedLanes = emptied(c.changedLanes)
	c.mergeArrivals()
	allowance := len(c.entries) // about what a sweep costs
	for _, e := range c.changed {
		switch {
		case e.id[0] == nil:
		case allowance < 0 || c.mustJump(e):
			e.jumping, c.jumpers = true, append(c.jumpers, e)
		default:
			for axis := range e.points {
				e.nodes(axis, func(n *crossNode) { allowance += slideAllowance - c.slide(n, c.coordinate(n, axis, e.now), link) })
			}
		}
	}
	if len(c.jumpers) > 0 {
		c.jump(link)
	}
	for _, e := range c.changed {
		e.was, e.listed, e.viewed, e.changed, e.jumping = e.now, true, e.edges != nil, false, false
	}
	c.changed, c.jumpers = emptied(c.changed), emptied(c.jumpers)
}

// mustJump reports whether e has a node that is not in the lists, or has gone too far to slide.
func (c *crossList) mustJump(e *crossEntry) bool {
	return !e.listed || e.edges != nil && !e.viewed ||
		math.Abs(e.now[0]-e.was[0]) > maxStep*c.size || math.Abs(e.now[1]-e.was[1]) > maxStep*c.size
}

// emptied keeps the room of s, and lets go of what it pointed to.
func emptied[T any](s []T) []T {
	clear(s)
	return s[:0]
}

// report tells of a pair whose link differs from the last Track's. It compares the two ends
// of the tick, so the order in which the nodes move never shows as a passing link.
func (c *crossList) report(viewer, object *crossEntry, link linkFunc) {
	if linked := c.covers(viewer.now, object.now); linked != c.wasLinked(viewer, object) {
		link(viewer.id[0], object.id[:], linked)
	}
}

func (c *crossList) wasLinked(viewer, object *crossEntry) bool {
	return viewer.viewed && object.listed && c.covers(viewer.was, object.was)
}

// slide moves n along its list to a coordinate, and returns how many nodes it passed.
func (c *crossList) slide(n *crossNode, at float64, link linkFunc) (passed int) {
	n.at = at
	prev := n.prev
	for ; n.before(prev); prev = prev.prev {
		c.cross(n, prev, link)
		passed++
	}
	for next := n.next; next.before(n); next = next.next {
		c.cross(n, next, link)
		prev = next
		passed++
	}
	if passed > 0 {
		c.pairsTested += passed
		n.unlink()
		n.linkAfter(prev)
	}
	return passed
}

func (c *crossList) cross(m, n *crossNode, link linkFunc) {
	switch {
	case m.kind != objectPoint && n.kind == objectPoint:
		c.report(m.entry, n.entry, link)
	case m.kind == objectPoint && n.kind != objectPoint:
		c.report(n.entry, m.entry, link)
	}
}

// jump moves the jumpers. The links that they lose are found where they were, and those
// that they gain where they land.
func (c *crossList) jump(link linkFunc) {
	c.search(false, link)
	for _, e := range c.jumpers {
		for axis := range e.points {
			e.nodes(axis, (*crossNode).unlink)
		}
		c.assignBands(e, e.now)
	}
	c.mergeArrivals()
	c.search(true, link)
}

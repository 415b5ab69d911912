package interest

import "github.com/kagami/kagami/identity"

type linkFunc = func(viewer, object *identity.Identity, linked bool)

// slideAllowance is how many neighbours a moved node may pass, on average over a tick. Past
// that, sorting is cheaper: in a dense crowd that marches, each member would pass all the others.
const slideAllowance = 32

// Track slides the nodes of those who took a step, and sorts the others in as one batch.
func (c *crossList) Track(link linkFunc) {
	allowance := len(c.entries) // about what the passes of a batch cost
	for _, e := range c.changed {
		switch {
		case e.id == nil:
		case allowance < 0 || c.mustJump(e):
			e.jumping, c.jumpers = true, append(c.jumpers, e)
		default:
			for axis := range c.axes {
				c.nodes(e, axis, func(n *crossNode, at float64) { allowance += slideAllowance - c.slide(n, at, link) })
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

// emptied keeps the room of s, and lets go of what it pointed to.
func emptied[T any](s []*T) []*T {
	clear(s)
	return s[:0]
}

// report tells of a pair whose link differs from the last Track's. It compares the two ends
// of the tick, so the order in which the nodes move never shows as a passing link.
func (c *crossList) report(viewer, object *crossEntry, link linkFunc) {
	linked := viewer.viewed && object.listed && c.covers(viewer.was, object.was)
	if c.covers(viewer.now, object.now) != linked {
		link(viewer.id, object.id, !linked)
	}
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
	leaving := false
	for _, e := range c.jumpers {
		leaving = leaving || e.listed && e.was != e.now
	}
	if leaving {
		c.sweep(link)
	}
	for axis := range c.axes {
		for _, e := range c.jumpers {
			c.nodes(e, axis, func(n *crossNode, at float64) {
				n.unlink()
				n.at, c.batch = at, append(c.batch, n)
			})
		}
		c.axes[axis].merge(c.batch)
		c.batch = emptied(c.batch)
	}
	c.sweep(link)
}

// The lists in crossList.open.
const (
	allViewers = iota
	jumpingViewers
)

// sweep reports each pair with a jumper in it whose object lies between its viewer's edges on
// one axis. It takes the longer axis, so that a world along a road is not all one strip.
func (c *crossList) sweep(link linkFunc) {
	axis := &c.axes[0]
	if c.axes[1].span() > axis.span() {
		axis = &c.axes[1]
	}
	for n := axis.head.next; n != &axis.tail; n = n.next {
		e := n.entry
		if n.kind != objectPoint {
			c.passEdge(n, allViewers)
			if e.jumping {
				c.passEdge(n, jumpingViewers)
			}
			continue
		}
		viewers := c.open[jumpingViewers]
		if e.jumping {
			viewers = c.open[allViewers]
		}
		for _, viewer := range viewers {
			c.report(viewer, e, link)
		}
	}
}

// passEdge puts a viewer in an open list at its low edge, and takes it out at its high one.
func (c *crossList) passEdge(n *crossNode, list int) {
	open, edges := c.open[list], n.entry.edges
	if n.kind == lowEdge {
		edges.openAt[list], c.open[list] = len(open), append(open, n.entry)
		return
	}
	at, last := edges.openAt[list], len(open)-1
	open[last].edges.openAt[list] = at
	open[at] = open[last]
	open[last] = nil
	c.open[list] = open[:last]
}

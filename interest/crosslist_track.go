package interest

import "github.com/kagami/kagami/identity"

type linkFunc = func(viewer, object *identity.Identity, linked bool)

// slideAllowance is how many neighbours a moved node may pass, on average over a tick. Past
// that, sorting is cheaper: in a dense crowd that marches, each member would pass all the others.
const slideAllowance = 32

// Track slides the nodes of those who took a step, and sorts the others in as one batch.
func (c *crossList) Track(link linkFunc) {
	allowance := len(c.entries) // about what a sweep costs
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
	leaving, viewers := false, 0
	for _, e := range c.jumpers {
		leaving = leaving || e.listed && e.was != e.now
		if e.edges != nil {
			viewers++
		}
	}
	if leaving {
		c.search(viewers, link)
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
	c.search(viewers, link)
}

// hopCost is about how many pair tests take as long as a step along a list too big for the cache.
const hopCost = 8

// search reports at least the pairs with a jumper in them that are in range where the nodes
// stand; strips is how many of the jumpers are viewers. It takes the longer axis, so that
// a world along a road is not all one strip.
func (c *crossList) search(strips int, link linkFunc) {
	axis := 0
	if c.axes[1].span() > c.axes[0].span() {
		axis = 1
	}
	manyPairs := int64(len(c.jumpers))*int64(len(c.viewers)) > hopCost*int64(len(c.entries))
	if manyStrips := float64(strips)*2*c.size > c.axes[axis].span(); manyPairs || manyStrips {
		c.sweep(&c.axes[axis], link)
		return
	}
	for _, e := range c.jumpers { // they are few, so this is cheaper than a pass over the list
		for _, viewer := range c.viewers {
			c.report(viewer, e, link)
		}
		if e.edges == nil {
			continue
		}
		for n := e.edges.low[axis].next; n != nil && n != &e.edges.high[axis]; n = n.next {
			if n.kind == objectPoint {
				c.report(e, n.entry, link)
			}
		}
	}
}

// The lists in crossList.open.
const (
	allViewers = iota
	jumpingViewers
)

// sweep is search in one pass along an axis, which keeps the viewers whose strips it is in.
func (c *crossList) sweep(axis *crossAxis, link linkFunc) {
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
	open[len(open)-1].edges.openAt[list] = edges.openAt[list]
	c.open[list] = withLastAt(open, edges.openAt[list])
}

package interest

import (
	"slices"

	"github.com/kagami/kagami/identity"
)

// sweepReach is how far a sweep goes past a jumper's node, in units of r: the width of a
// viewer's square, and a little for rounding.
const sweepReach = 2.01

// A crossSweep is a pass over one stretch of a list.
type crossSweep struct {
	number       uint64
	all, jumpers []sweptObject // passed so far
	found        []int32
	batch        []*identity.Identity
}

// A sweptObject is a copy of what a sweep asks about an object, packed with its neighbours'.
type sweptObject struct {
	was, now groundPoint
	listed   bool
	id       *identity.Identity
}

// A sweepStart says where a sweep passed a viewer's low edge.
type sweepStart struct {
	sweep        uint64
	all, jumpers int
}

// search reports the links with a jumper in them that begin (or else that end), among the pairs
// that overlap on the first axis where their nodes stand.
func (c *crossList) search(begin bool, link linkFunc) {
	for _, e := range c.jumpers {
		if b := e.points[0].band; b != nil {
			b.jumpers++
		}
	}
	for _, e := range c.jumpers {
		e.nodes(0, func(n *crossNode) {
			if n.kind == objectPoint && c.hasFewViewers(n.band) {
				c.askViewers(e, begin, link)
			} else {
				n.unswept = n.kind != lowEdge // a sweep reaches that from the high one
			}
		})
	}
	for _, e := range c.jumpers {
		e.nodes(0, func(n *crossNode) {
			if n.band.jumpers = 0; n.unswept {
				c.sweepAround(n, begin, link)
			}
		})
	}
}

// hopCost is about how many pair tests take as long as a step along a list too big for the cache.
const hopCost = 8

// hasFewViewers reports whether testing a band's jumpers against all its viewers is cheaper than sweeping.
func (c *crossList) hasFewViewers(b *crossBand) bool {
	span := b.tail.prev.at - b.head.next.at
	share := min(1/float64(b.jumpers), 2*sweepReach*c.size/span) // of the list, swept for each jumper
	return float64(len(b.viewers)) < hopCost*share*float64(b.size)
}

// askViewers is search for one object, among the viewers of its band. A viewer that has
// jumped too finds the object in its own sweep.
func (c *crossList) askViewers(object *crossEntry, begin bool, link linkFunc) {
	viewers := object.points[0].band.viewers
	c.pairsTested += len(viewers)
	for _, viewer := range viewers {
		if !viewer.jumping && c.covers(viewer.now, object.now) == begin && c.wasLinked(viewer, object) != begin {
			link(viewer.id[0], object.id[:], begin)
		}
	}
}

// sweepAround searches the stretch around a jumper's node, and around each other one that it
// meets there. A viewer's links are reported together, which keeps what the server holds for
// that viewer in the processor's cache.
func (c *crossList) sweepAround(n *crossNode, begin bool, link linkFunc) {
	s, reach := &c.sweep, sweepReach*c.size
	limit := n.at - reach
	for ; n.prev.at >= limit; n = n.prev {
		if n.prev.unswept {
			limit = n.prev.at - reach
		}
	}
	s.number++
	for limit = n.at + 2*reach; n.at <= limit; n = n.next {
		e, unswept := n.entry, n.unswept
		if unswept {
			n.unswept, limit = false, n.at+reach
		}
		switch {
		case n.kind == objectPoint:
			object := sweptObject{e.was, e.now, e.listed, e.id[0]}
			if s.all = append(s.all, object); unswept {
				s.jumpers = append(s.jumpers, object)
			}
		case n.kind == lowEdge:
			e.edges.start = sweepStart{s.number, len(s.all), len(s.jumpers)}
		case e.edges.start.sweep != s.number: // it is too far back to see this stretch's jumpers
		case e.jumping:
			c.reportAmong(e, s.all[e.edges.start.all:], begin, link)
		default:
			c.reportAmong(e, s.jumpers[e.edges.start.jumpers:], begin, link)
		}
	}
	s.all, s.jumpers = emptied(s.all), emptied(s.jumpers)
}

// reportAmong reports a viewer's links to objects that begin, or else that end. It first sifts
// them out without a branch, since the objects come in no order on the second axis.
func (c *crossList) reportAmong(viewer *crossEntry, objects []sweptObject, begin bool, link linkFunc) {
	c.pairsTested += len(objects)
	c.sweep.found = slices.Grow(c.sweep.found[:0], len(objects))
	found, count := c.sweep.found[:len(objects)], 0
	was, now, viewed := c.squareAt(viewer.was), c.squareAt(viewer.now), oneIf(viewer.viewed)
	change := 2*oneIf(begin) - 1
	for i := range objects {
		o := &objects[i]
		found[count] = int32(i)
		count += oneIf(now.holds(&o.now)-was.holds(&o.was)&viewed&oneIf(o.listed) == change)
	}
	batch := c.sweep.batch
	for _, i := range found[:count] {
		batch = append(batch, objects[i].id)
	}
	if count > 0 {
		link(viewer.id[0], batch, begin)
	}
	c.sweep.batch = emptied(batch)
}

// A square is what a viewer covers.
type square struct{ lowA, highA, lowB, highB float64 }

func (c *crossList) squareAt(p groundPoint) square {
	return square{p[0] - c.size, p[0] + c.size, p[1] - c.size, p[1] + c.size}
}

// holds is covers as a 1 or a 0.
func (s square) holds(p *groundPoint) int {
	return oneIf(p[0] >= s.lowA) & oneIf(p[0] <= s.highA) & oneIf(p[1] >= s.lowB) & oneIf(p[1] <= s.highB)
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

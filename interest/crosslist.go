package interest

import (
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/shape"
)

// CrossList sees what is within r of the viewer, inclusive, on both axes of the ground plane.
// It keeps the objects in sorted linked lists along each axis, so a step costs the neighbours
// that it passes. A tick's spawns and jumps are sorted and merged in together.
// It ignores view ranges and visible ranges, and serves one server at a time.
// Its option is [Margin].
func CrossList(r float64, options ...Option) Manager {
	return &crossList{
		spatial: newSpatial("CrossList", r, options),
		entries: map[*identity.Identity]*crossEntry{},
		bands:   map[bandKey]*crossBand{},
	}
}

// A crossList has, on each axis, a node for every object and one for each edge of a viewer's
// square. A link can change only when an object's node and an edge pass each other.
// Each axis has a list for each band of the world; see [crossBand].
type crossList struct {
	spatial
	shape.Exclusive
	entries      map[*identity.Identity]*crossEntry
	bands        map[bandKey]*crossBand
	spareBands   []*crossBand
	changed      []*crossEntry // since the last Track
	changedLanes []*crossEntry // those of them that may be in other bands
	pairsTested  int           // so far; the measure of its work that tests bound

	// Scratch space of Track.
	jumpers []*crossEntry
	merging []*crossBand // those with arrivals
	sweep   crossSweep
}

type groundPoint [2]float64

func groundOf(plane identity.Plane, p identity.Vec3) groundPoint {
	a, b := plane.Ground(p)
	return groundPoint{a, b}
}

// A crossEntry is one object. Its links were last reported for was, and are next for now.
type crossEntry struct {
	was, now         groundPoint
	listed           bool // it was in the lists after the last Track
	viewed           bool // so were its edges, which have not left since
	changed, jumping bool
	changedLane      bool
	id               [1]*identity.Identity // nil once removed; an array, to report it as a list
	edges            *crossEdges           // nil unless it is a viewer
	points           [2]crossNode          // by axis
	filed            identity.Vec3
}

// crossEdges are the edges of a viewer's square. On each axis they are in one band, or in two
// that adjoin, so the nodes go by axis and then by whether the band's number is odd.
type crossEdges struct {
	nodes [2][2]struct{ low, high crossNode }
	start sweepStart
}

// covers computes the edges just as coordinate does, so that Sees and the lists round alike.
func (c *crossList) covers(viewer, object groundPoint) bool {
	return object[0] >= viewer[0]-c.size && object[0] <= viewer[0]+c.size &&
		object[1] >= viewer[1]-c.size && object[1] <= viewer[1]+c.size
}

// coordinate returns where n belongs on an axis, when its object is at p.
func (c *crossList) coordinate(n *crossNode, axis int, p groundPoint) float64 {
	return p[axis] + float64(n.kind)*c.size
}

// nodes calls yield with each node of e that is in a list of one axis.
func (e *crossEntry) nodes(axis int, yield func(*crossNode)) {
	if e.points[axis].band != nil {
		yield(&e.points[axis])
	}
	if e.edges != nil {
		for i := range e.edges.nodes[axis] {
			if pair := &e.edges.nodes[axis][i]; pair.low.band != nil {
				yield(&pair.low)
				yield(&pair.high)
			}
		}
	}
}

func (c *crossList) Sees(viewer, object *identity.Identity) bool {
	return c.covers(c.pointOf(viewer), c.pointOf(object))
}

func (c *crossList) pointOf(o *identity.Identity) groundPoint {
	if c.margin > 0 {
		if e := c.entries[o]; e != nil {
			return e.now
		}
	}
	return groundOf(o.Plane(), o.Position())
}

func (c *crossList) Traits() Traits { return builtin }

func (c *crossList) Update(o *identity.Identity) {
	e, p := c.entries[o], o.Position()
	switch {
	case e == nil:
		e = &crossEntry{id: [1]*identity.Identity{o}}
		e.points = [2]crossNode{{entry: e}, {entry: e}}
		c.entries[o] = e
	case p == e.filed || c.margin > 0 && p.Within(e.filed, c.margin):
		return
	}
	e.filed, e.now = p, groundOf(o.Plane(), p)
	c.note(e)
	c.noteLanes(e)
}

func (c *crossList) note(e *crossEntry) {
	if !e.changed {
		e.changed, c.changed = true, append(c.changed, e)
	}
}

func (c *crossList) Remove(o *identity.Identity) {
	if e := c.entries[o]; e != nil {
		c.RemoveViewer(o)
		for axis := range e.points {
			c.leaveBand(&e.points[axis])
		}
		e.id[0] = nil
		delete(c.entries, o)
	}
}

func (c *crossList) AddViewer(viewer *identity.Identity) {
	if e := c.entries[viewer]; e != nil && e.edges == nil {
		e.edges = &crossEdges{}
		for axis := range e.edges.nodes {
			for i := range e.edges.nodes[axis] {
				pair := &e.edges.nodes[axis][i]
				pair.low, pair.high = crossNode{entry: e, kind: lowEdge}, crossNode{entry: e, kind: highEdge}
			}
		}
		c.note(e)
	}
}

func (c *crossList) RemoveViewer(viewer *identity.Identity) {
	if e := c.entries[viewer]; e != nil && e.edges != nil {
		for axis := range e.edges.nodes {
			for i := range e.edges.nodes[axis] {
				c.leaveBand(&e.edges.nodes[axis][i].low)
				c.leaveBand(&e.edges.nodes[axis][i].high)
			}
		}
		e.edges, e.viewed = nil, false
	}
}

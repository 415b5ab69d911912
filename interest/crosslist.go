package interest

import (
	"math"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/shape"
)

// CrossList sees what is within r of the viewer, inclusive, on both axes of the ground plane.
// It keeps the objects in a sorted linked list for each axis, so a step costs the neighbours
// that it passes. A tick's spawns and jumps are sorted and merged in together.
// It ignores view ranges and visible ranges, and serves one server at a time.
// Its option is [Margin].
func CrossList(r float64, options ...Option) Manager {
	c := &crossList{spatial: newSpatial("CrossList", r, options), entries: map[*identity.Identity]*crossEntry{}}
	for i := range c.axes {
		c.axes[i].init()
	}
	return c
}

// A crossList has, on each axis, a node for every object and one for each edge of a viewer's
// square. A link can change only when an object's node and an edge pass each other.
type crossList struct {
	spatial
	shape.Exclusive
	entries map[*identity.Identity]*crossEntry
	axes    [2]crossAxis
	viewers []*crossEntry
	changed []*crossEntry // since the last Track

	// Scratch space of Track.
	jumpers []*crossEntry
	batch   []*crossNode
	open    [2][]*crossEntry // the viewers whose edges a sweep is between: all, and the jumpers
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
	points           [2]crossNode
	edges            *crossEdges        // nil unless it is a viewer
	id               *identity.Identity // nil once removed
	filed            identity.Vec3
}

type crossEdges struct {
	low, high [2]crossNode
	viewerAt  int    // in crossList.viewers
	openAt    [2]int // in crossList.open
}

// covers computes the edges just as nodes does, so that Sees and the lists round alike.
func (c *crossList) covers(viewer, object groundPoint) bool {
	return object[0] >= viewer[0]-c.size && object[0] <= viewer[0]+c.size &&
		object[1] >= viewer[1]-c.size && object[1] <= viewer[1]+c.size
}

// nodes calls yield with each node of e on one axis, and the coordinate where it now belongs.
func (c *crossList) nodes(e *crossEntry, axis int, yield func(n *crossNode, at float64)) {
	yield(&e.points[axis], e.now[axis])
	if e.edges != nil {
		yield(&e.edges.low[axis], e.now[axis]-c.size)
		yield(&e.edges.high[axis], e.now[axis]+c.size)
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
		e = &crossEntry{id: o}
		e.points = [2]crossNode{{entry: e}, {entry: e}}
		c.entries[o] = e
	case p == e.filed || c.margin > 0 && p.Within(e.filed, c.margin):
		return
	}
	e.filed, e.now = p, groundOf(o.Plane(), p)
	c.note(e)
}

func (c *crossList) note(e *crossEntry) {
	if !e.changed {
		e.changed, c.changed = true, append(c.changed, e)
	}
}

func (c *crossList) Remove(o *identity.Identity) {
	if e := c.entries[o]; e != nil {
		c.RemoveViewer(o)
		for axis := range c.axes {
			e.points[axis].unlink()
		}
		e.id = nil
		delete(c.entries, o)
	}
}

func (c *crossList) AddViewer(viewer *identity.Identity) {
	if e := c.entries[viewer]; e != nil && e.edges == nil {
		low, high := crossNode{entry: e, kind: lowEdge}, crossNode{entry: e, kind: highEdge}
		e.edges = &crossEdges{low: [2]crossNode{low, low}, high: [2]crossNode{high, high}, viewerAt: len(c.viewers)}
		c.viewers = append(c.viewers, e)
		c.note(e)
	}
}

func (c *crossList) RemoveViewer(viewer *identity.Identity) {
	if e := c.entries[viewer]; e != nil && e.edges != nil {
		for axis := range c.axes {
			e.edges.low[axis].unlink()
			e.edges.high[axis].unlink()
		}
		c.viewers[len(c.viewers)-1].edges.viewerAt = e.edges.viewerAt
		c.viewers = withLastAt(c.viewers, e.edges.viewerAt)
		e.edges, e.viewed = nil, false
	}
}

// mustJump reports whether e has a node that is not in the lists, or has gone too far to slide.
func (c *crossList) mustJump(e *crossEntry) bool {
	return !e.listed || e.edges != nil && !e.viewed ||
		math.Abs(e.now[0]-e.was[0]) > c.size || math.Abs(e.now[1]-e.was[1]) > c.size
}

// withLastAt removes entries[i] by moving the last entry there.
func withLastAt(entries []*crossEntry, i int) []*crossEntry {
	last := len(entries) - 1
	entries[i] = entries[last]
	entries[last] = nil
	return entries[:last]
}

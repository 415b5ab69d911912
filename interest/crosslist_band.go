package interest

import "math"

// Lengths, in units of a CrossList's r.
const (
	// maxStep is how far an object may move along an axis in a tick, and still slide.
	maxStep = 0.2
	// laneWidth is over 1 + 2*maxStep. A viewer has edges in the bands of its own lane and the
	// two beside it, so a pair that was in sight before both took a step still shares its lists.
	laneWidth = 1.5
)

// A band is four lanes wide, so that a viewer's edge is in two bands at most.
func bandOf(lane int64) int64 { return lane >> 2 }

func (c *crossList) laneOf(coordinate float64) int64 {
	return int64(math.Floor(coordinate / (laneWidth * c.size)))
}

// noteLanes lists e for assignBands if it has changed lanes. Otherwise it stays in its bands.
func (c *crossList) noteLanes(e *crossEntry) {
	if !e.changedLane && (c.laneOf(e.was[0]) != c.laneOf(e.now[0]) || c.laneOf(e.was[1]) != c.laneOf(e.now[1])) {
		e.changedLane, c.changedLanes = true, append(c.changedLanes, e)
	}
}

// A crossBand is a strip of the world that runs along one axis, with its nodes sorted along that
// axis. With one list for the whole world, a step would also pass objects that are far to
// either side, and so cost more in a larger world of the same density.
type crossBand struct {
	bandKey
	sortedList
	size     int           // the nodes in the list and among the arrivals
	arrivals []*crossNode  // for mergeArrivals
	viewers  []*crossEntry // those with edges here
	jumpers  int           // the objects that the search at hand is for
}

type bandKey struct {
	axis   int
	number int64 // counted along the other axis
}

// assignBands gives each node of e the band where e now is. A node that changes its band, or is
// in no list, joins the arrivals with the coordinate that it has when e is at p.
func (c *crossList) assignBands(e *crossEntry, p groundPoint) {
	for axis := range e.points {
		lane := c.laneOf(e.now[1-axis])
		c.assignBand(&e.points[axis], bandKey{axis, bandOf(lane)}, p)
		if e.edges == nil {
			continue
		}
		first, last := bandOf(lane-1), bandOf(lane+1)
		for number := first; number <= first+1; number++ {
			if pair := &e.edges.nodes[axis][number&1]; number <= last {
				c.assignBand(&pair.low, bandKey{axis, number}, p)
				c.assignBand(&pair.high, bandKey{axis, number}, p)
			} else if pair.low.band != nil {
				c.leaveBand(&pair.low)
				c.leaveBand(&pair.high)
			}
		}
	}
}

func (c *crossList) assignBand(n *crossNode, key bandKey, p groundPoint) {
	if n.next == nil || n.band.number != key.number {
		c.arrive(n, key, p)
	}
}

func (c *crossList) arrive(n *crossNode, key bandKey, p groundPoint) {
	if n.band == nil || n.band.number != key.number {
		c.leaveBand(n)
		n.band = c.bandAt(key)
		if n.band.size++; n.kind == lowEdge {
			n.viewerAt, n.band.viewers = int32(len(n.band.viewers)), append(n.band.viewers, n.entry)
		}
	}
	if len(n.band.arrivals) == 0 {
		c.merging = append(c.merging, n.band)
	}
	n.at, n.band.arrivals = c.coordinate(n, key.axis, p), append(n.band.arrivals, n)
}

func (c *crossList) mergeArrivals() {
	for _, b := range c.merging {
		b.merge(b.arrivals)
		b.arrivals = emptied(b.arrivals)
	}
	c.merging = emptied(c.merging)
}

func (c *crossList) bandAt(key bandKey) *crossBand {
	b := c.bands[key]
	if b != nil {
		return b
	}
	if last := len(c.spareBands) - 1; last >= 0 {
		b, c.spareBands = c.spareBands[last], c.spareBands[:last]
	} else {
		b = &crossBand{}
		b.init()
	}
	b.bandKey, c.bands[key] = key, b
	return b
}

// leaveBand takes n out of its band, if it has one. An empty band is kept for use elsewhere.
func (c *crossList) leaveBand(n *crossNode) {
	b := n.band
	if b == nil {
		return
	}
	n.unlink()
	if n.band = nil; n.kind == lowEdge {
		last := len(b.viewers) - 1
		moved := b.viewers[last]
		moved.edges.nodes[b.axis][b.number&1].low.viewerAt = n.viewerAt
		b.viewers[n.viewerAt], b.viewers[last] = moved, nil
		b.viewers = b.viewers[:last]
	}
	if b.size--; b.size == 0 {
		b.setPosts() // to none
		delete(c.bands, b.bandKey)
		c.spareBands = append(c.spareBands, b)
	}
}

package interest

import (
	"math"

	"github.com/kagami/kagami/identity"
)

// Distance sees what is within radius of the viewer, inclusive, in three dimensions.
// If the viewer has a view range or the object a visible range, the larger of those that
// are set replaces radius. Its options are [Margin] and [Cone].
func Distance(radius float64, options ...Option) Manager {
	d := &distance{spatial: newSpatial("Distance", radius, options)}
	d.cosine = math.Cos(d.cone / 2)
	for level, reach := range [...]float64{1, 4, 32} {
		d.levels[level] = gridLevel{reach: reach * radius, side: 2 * reach * radius}
	}
	d.levels[0].side = radius
	if d.margin == 0 {
		return d
	}
	d.filed = newAnchors()
	return &anchoredDistance{d, d.filed}
}

// A distance files each object in the finest of a few grids whose reach covers its visible
// range, or else under one key that everybody watches. So a tower widens nobody's search.
type distance struct {
	spatial
	filed  *anchors
	cosine float64
	levels [3]gridLevel
}

type gridLevel struct{ reach, side float64 }

// A viewer whose range spans more cells than this on each side looks at every object instead.
const maxCellsAway = 16

// hair is the share of its radius by which Within may pass a point that is outside.
const hair = 1e-9

var seenFromAfar = Key{Name: "far"}

// anchoredDistance is a type of its own so that a distance with no margin is not Stateful.
type anchoredDistance struct {
	*distance
	*anchors
}

func (d *anchoredDistance) Update(o *identity.Identity) {
	if filed, ok := d.positions[o]; !ok || !o.Position().Within(filed, d.margin) {
		d.positions[o] = o.Position()
	}
}

// radius returns the limit that a pair's own ranges give, each 0 if it is not set.
func (d *distance) radius(view, visible float64) float64 {
	if view == 0 && visible == 0 {
		return d.size
	}
	return max(view, visible)
}

func (d *distance) Sees(viewer, object *identity.Identity) bool {
	from, to := d.filed.at(viewer), d.filed.at(object)
	if !to.Within(from, d.radius(viewer.ViewRange(), object.VisibleRange())) {
		return false
	}
	if !d.narrow() {
		return true
	}
	const slack = 1e-12 // keeps the cone's edge inside it, despite rounding
	way := to.Sub(from)
	return way.Dot(viewer.Facing()) >= (d.cosine-slack)*way.Len()
}

func (d *distance) narrow() bool      { return d.coned && d.cone < 2*math.Pi }
func (d *distance) Traits() Traits    { return Traits{Pure: true, Concurrent: true} }
func (d *distance) CellSide() float64 { return d.levels[0].side }

func (d *distance) AppendKeys(keys []Key, o *identity.Identity) []Key {
	a, b := o.Plane().Ground(d.filed.at(o))
	for i := range d.levels {
		if level := &d.levels[i]; o.VisibleRange() <= level.reach {
			return append(keys, cellKey(cellOf(a, level.side), cellOf(b, level.side), int64(i)))
		}
	}
	return append(keys, seenFromAfar)
}

func (d *distance) AppendWatched(keys []Key, viewer *identity.Identity) ([]Key, bool) {
	if viewer.ViewRange() > maxCellsAway*d.levels[0].side {
		return keys, false
	}
	a, b := viewer.Plane().Ground(d.filed.at(viewer))
	for i, level := range d.levels {
		r := max(level.reach, viewer.ViewRange()) * (1 + hair)
		keys = appendCells(keys, cellOf(a-r, level.side), cellOf(a+r, level.side), cellOf(b-r, level.side), cellOf(b+r, level.side), int64(i))
	}
	return append(keys, seenFromAfar), true
}

// Slack relies on every level's side and reach being a multiple of the finest side.
func (d *distance) Slack(o *identity.Identity) float64 {
	if d.filed != nil || o.ViewRange() > d.size {
		return 0
	}
	a, b := o.Plane().Ground(o.Position())
	return min(toEdge(a, d.size), toEdge(b, d.size)) - 2*hair*d.levels[len(d.levels)-1].reach
}

func (d *distance) Point(o *identity.Identity) (identity.Vec3, bool) {
	return d.filed.at(o), o.VisibleRange() == 0
}

func (d *distance) Sphere(viewer *identity.Identity) (identity.Vec3, float64, bool) {
	return d.filed.at(viewer), d.radius(viewer.ViewRange(), 0), !d.narrow()
}

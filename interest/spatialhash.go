package interest

import (
	"math"

	"github.com/kagami/kagami/identity"
)

// SpatialHash sees the viewer's own cell and the eight around it on the ground plane.
// A coordinate is in cell floor(coordinate/side). It is the cheapest spatial strategy.
// Its options are [Margin] and [Cubic].
func SpatialHash(side float64, options ...Option) Manager {
	g := &grid{spatial: newSpatial("SpatialHash", side, options)}
	if g.margin == 0 {
		return g
	}
	g.filed = newAnchors()
	return &anchoredGrid{g, g.filed}
}

type grid struct {
	spatial
	filed *anchors
}

// anchoredGrid is a type of its own so that a grid with no margin is not Stateful.
type anchoredGrid struct {
	*grid
	*anchors
}

func (g *anchoredGrid) Update(o *identity.Identity) {
	near := func(filed, now float64) bool {
		low := float64(cellOf(filed, g.size)) * g.size
		return now >= low-g.margin && now <= low+g.size+g.margin
	}
	filed, ok := g.positions[o]
	a, b, up := axes(o.Plane(), filed)
	nowA, nowB, nowUp := axes(o.Plane(), o.Position())
	if !ok || !near(a, nowA) || !near(b, nowB) || g.cubic && !near(up, nowUp) {
		g.positions[o] = o.Position()
	}
}

// axes splits p into its ground coordinates and its height.
func axes(plane identity.Plane, p identity.Vec3) (a, b, up float64) {
	if plane == identity.XY {
		return p.X, p.Y, p.Z
	}
	return p.X, p.Z, p.Y
}

func (g *grid) cell(o *identity.Identity) (a, b, up int64) {
	x, y, z := axes(o.Plane(), g.filed.at(o))
	if g.cubic {
		up = cellOf(z, g.size)
	}
	return cellOf(x, g.size), cellOf(y, g.size), up
}

// A cell's number has cellBits, so three fit a Key: the third is split between the low ends of the other two.
const (
	cellBits = 42
	halfBits = cellBits / 2
	halfMask = 1<<halfBits - 1
)

func cellKey(a, b, third int64) Key {
	return Key{X: a<<halfBits | third&halfMask, Y: b<<halfBits | third>>halfBits&halfMask}
}

func (g *grid) Sees(viewer, object *identity.Identity) bool {
	adjacent := func(a, b int64) bool { return a-b >= -1 && a-b <= 1 }
	a, b, up := g.cell(viewer)
	otherA, otherB, otherUp := g.cell(object)
	return adjacent(a, otherA) && adjacent(b, otherB) && adjacent(up, otherUp)
}

func (g *grid) Traits() Traits    { return builtin }
func (g *grid) CellSide() float64 { return g.size }

func (g *grid) Slack(o *identity.Identity) float64 {
	if g.filed != nil {
		return 0
	}
	a, b, up := axes(o.Plane(), o.Position())
	slack := min(toEdge(a, g.size), toEdge(b, g.size))
	if g.cubic {
		slack = min(slack, toEdge(up, g.size))
	}
	return slack
}

// toEdge returns how far a coordinate is from the nearest edge of its cell.
func toEdge(coordinate, side float64) float64 {
	inside := coordinate - math.Floor(coordinate/side)*side
	return min(inside, side-inside)
}

func (g *grid) AppendKeys(keys []Key, o *identity.Identity) []Key {
	return append(keys, cellKey(g.cell(o)))
}

func (g *grid) AppendWatched(keys []Key, viewer *identity.Identity) ([]Key, bool) {
	a, b, up := g.cell(viewer)
	if g.cubic {
		keys = appendCells(appendCells(keys, a-1, a+1, b-1, b+1, up-1), a-1, a+1, b-1, b+1, up+1)
	}
	return appendCells(keys, a-1, a+1, b-1, b+1, up), true
}

func appendCells(keys []Key, firstA, lastA, firstB, lastB, third int64) []Key {
	for b := firstB; b <= lastB; b++ {
		for a := firstA; a <= lastA; a++ {
			keys = append(keys, cellKey(a, b, third))
		}
	}
	return keys
}

package interest

import (
	"math"

	"github.com/kagami/kagami/identity"
)

// HexGrid sees the viewer's own hexagon and the six around it on the ground plane. side is the
// length of a hexagon's side, which is also the least that a viewer sees in any direction.
// One hexagon has its centre at the origin, and its neighbours in a row along X.
// Its option is [Margin].
func HexGrid(side float64, options ...Option) Manager {
	g := &hexGrid{spatial: newSpatial("HexGrid", side, options)}
	if g.margin == 0 {
		return g
	}
	g.filed = newAnchors()
	return &anchoredHexGrid{g, g.filed}
}

// A hexGrid's keys are axial coordinates: X counts along a row, and Y counts rows.
type hexGrid struct {
	spatial
	filed *anchors
}

// anchoredHexGrid is a type of its own so that a grid with no margin is not Stateful.
type anchoredHexGrid struct {
	*hexGrid
	*anchors
}

const sqrt3 = 1.7320508075688772

func (g *anchoredHexGrid) Update(o *identity.Identity) {
	if _, ok := g.positions[o]; !ok || g.inside(g.cell(o), o) < -g.margin {
		g.positions[o] = o.Position()
	}
}

// cell returns the hexagon whose centre is nearest to where o is filed.
func (g *hexGrid) cell(o *identity.Identity) Key {
	a, b, _ := axes(o.Plane(), g.filed.at(o))
	row := b / (1.5 * g.size)
	column := a/(sqrt3*g.size) - row/2
	// The three cube coordinates sum to zero. The one that rounding moves most gives way.
	q, r, s := math.Round(column), math.Round(row), math.Round(-column-row)
	switch offQ, offR, offS := math.Abs(q-column), math.Abs(r-row), math.Abs(s+column+row); {
	case offQ > offR && offQ > offS:
		q = -r - s
	case offR > offS:
		r = -q - s
	}
	return Key{X: int64(q), Y: int64(r)}
}

// inside returns how far o is within the nearest edge of a hexagon. It is negative outside.
func (g *hexGrid) inside(cell Key, o *identity.Identity) float64 {
	a, b, _ := axes(o.Plane(), o.Position())
	a = math.Abs(a - sqrt3*g.size*(float64(cell.X)+float64(cell.Y)/2))
	b = math.Abs(b - 1.5*g.size*float64(cell.Y))
	return sqrt3/2*g.size - max(a, (a+sqrt3*b)/2)
}

func (g *hexGrid) Sees(viewer, object *identity.Identity) bool { return g.steps(viewer, object) <= 1 }

// steps returns how many hexagons apart two objects are.
func (g *hexGrid) steps(viewer, object *identity.Identity) int64 {
	from, to := g.cell(viewer), g.cell(object)
	q, r := to.X-from.X, to.Y-from.Y
	return max(q, -q, r, -r, q+r, -q-r)
}

func (g *hexGrid) Traits() Traits   { return builtin }
func (g *hexGrid) HexSide() float64 { return g.size }

func (g *hexGrid) Slack(o *identity.Identity) float64 {
	if g.filed != nil {
		return 0
	}
	return max(0, g.inside(g.cell(o), o))
}

func (g *hexGrid) AppendKeys(keys []Key, o *identity.Identity) []Key { return append(keys, g.cell(o)) }

func (g *hexGrid) AppendWatched(keys []Key, viewer *identity.Identity) ([]Key, bool) {
	cell := g.cell(viewer)
	for _, step := range [...][2]int64{{0, -1}, {1, -1}, {-1, 0}, {0, 0}, {1, 0}, {-1, 1}, {0, 1}} {
		keys = append(keys, Key{X: cell.X + step[0], Y: cell.Y + step[1]})
	}
	return keys, true
}

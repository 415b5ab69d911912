package inspector

import (
	"math"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
)

const (
	maxDots    = 3000 // past this, a chart has only its density
	maxScenes  = 200
	binsAcross = 128
	minBinSide = 1.0 / 1024
)

// A chart is the map of one area of one scene.
type chart struct {
	Axes       string
	Cells      *cells         `json:",omitempty"` // nil if no strategy has any
	Zones      []zone         `json:",omitempty"`
	Scenes     map[string]int // how many objects each has
	MoreScenes bool
	Extent     *rect `json:",omitempty"` // of the whole scene; nil if it is empty
	InArea     int
	Dots       []dot    `json:",omitempty"`
	Density    *density `json:",omitempty"` // in place of too many dots
}

// A dot is an object on the map.
type dot struct {
	ID       identity.NetID
	Type     string
	X, Y     float64
	Heading  float32        `json:",omitzero"` // anticlockwise from the map's first axis
	Team     identity.Team  `json:",omitzero"`
	Owner    uint64         `json:",omitzero"`
	Hidden   bool           `json:",omitzero"`
	Ghost    bool           `json:",omitzero"`
	Parent   identity.NetID `json:",omitzero"`
	delivery                // to the picked connection
}

// A density counts objects in square bins, row by row from the bottom left.
type density struct {
	Left, Bottom, Side float64
	Columns            int
	All                []int32 `json:",omitempty"`
	Seen               []int32 `json:",omitempty"` // by the picked connection
}

// newDensity lays bins on multiples of a power of two, so that they hold still while the map pans.
func newDensity(area rect) *density {
	span := max(area.Right-area.Left, area.Top-area.Bottom)
	side := math.Exp2(math.Ceil(math.Log2(max(span/binsAcross, minBinSide))))
	d := &density{Left: math.Floor(area.Left/side) * side, Bottom: math.Floor(area.Bottom/side) * side, Side: side}
	d.Columns = int((area.Right-d.Left)/side) + 1
	d.All = make([]int32, d.bin(area.Right, area.Top)+1)
	return d
}

func (d *density) bin(x, y float64) int {
	return int((y-d.Bottom)/d.Side)*d.Columns + int((x-d.Left)/d.Side)
}

// drawChart passes over every object once, ghosts too, and over what picked sees, if it is not nil.
func (w world) drawChart(q query, picked *view) chart {
	c, plane := chart{Axes: "XZ", Density: newDensity(q.area), Zones: w.zonesIn(q)}, identity.Plane(w.Objects.World.Plane)
	if plane == identity.XY {
		c.Axes = "XY"
	}
	scenes := newCensus(q.scene)
	extent := rect{math.Inf(1), math.Inf(1), math.Inf(-1), math.Inf(-1)}
	var few []int32
	for h, e := range w.Objects.Entities {
		if e == nil {
			continue
		}
		id := cast.Identity(e)
		scene := scenes.find(id.Scene())
		if scene.objects++; !scene.picked {
			continue
		}
		x, y := plane.Ground(id.Position())
		if !extent.contains(x, y) {
			extent = rect{min(extent.Left, x), min(extent.Bottom, y), max(extent.Right, x), max(extent.Top, y)}
			c.Extent = &extent
		}
		if q.area.contains(x, y) {
			c.Density.All[c.Density.bin(x, y)]++
			if c.InArea++; c.InArea <= maxDots {
				few = append(few, int32(h))
			}
		}
	}
	if picked != nil {
		c.Density.Seen = make([]int32, len(c.Density.All))
		for h := range picked.seen {
			id := w.Objects.Identity(h)
			if x, y := plane.Ground(id.Position()); q.area.contains(x, y) && scenes.find(id.Scene()).picked {
				c.Density.Seen[c.Density.bin(x, y)]++
			}
		}
	}
	c.Scenes, c.MoreScenes = scenes.counts(), scenes.rest.objects > 0
	if c.InArea <= maxDots {
		c.Density, c.Dots = nil, make([]dot, len(few))
		for i, h := range few {
			c.Dots[i] = w.dotOf(h, picked)
		}
	}
	return c
}

func (w world) dotOf(h int32, picked *view) dot {
	id, entry := w.Objects.Identity(h), &w.Objects.Entries[h]
	x, y := id.Plane().Ground(id.Position())
	aheadX, aheadY := id.Plane().Ground(id.Facing())
	d := dot{
		ID: id.NetID(), Type: entry.Type.Name, X: x, Y: y, Heading: float32(math.Atan2(aheadY, aheadX)),
		Team: id.Team(), Owner: entry.Owner, Hidden: id.Visibility() == identity.ForceHidden, Ghost: entry.Ghost,
	}
	if parent := id.Parent(); parent != nil {
		d.Parent = identity.Of(parent).NetID()
	}
	if picked != nil {
		d.delivery = picked.seen[h]
	}
	return d
}

// A census counts objects by scene. Scenes go by their labels, which is all that the page knows.
type census struct {
	byLabel  map[string]*headcount
	rest     headcount // of the scenes past maxScenes
	lastName string
	last     *headcount
}

type headcount struct {
	objects int
	picked  bool
}

func newCensus(picked string) *census {
	return &census{byLabel: map[string]*headcount{label(picked): {picked: true}}}
}

func (c *census) find(name string) *headcount {
	if c.last != nil && name == c.lastName {
		return c.last
	}
	key := label(name)
	count := c.byLabel[key]
	switch {
	case count != nil:
	case len(c.byLabel) < maxScenes:
		count = new(headcount)
		c.byLabel[key] = count
	default:
		count = &c.rest
	}
	c.lastName, c.last = name, count
	return count
}

func (c *census) counts() map[string]int {
	counts := make(map[string]int, len(c.byLabel))
	for name, count := range c.byLabel {
		counts[name] = count.objects
	}
	return counts
}

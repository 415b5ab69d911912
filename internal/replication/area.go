package replication

import "github.com/kagami/kagami/internal/state"

// An Area is all that is within Range of a rectangle on the ground plane of one scene.
type Area struct {
	Scene                  string
	MinX, MinY, MaxX, MaxY float64
	Range                  float64
}

// stretch is how many times its Range an area holds on to an object, so that one on its edge stays put.
const stretch = 1.05

// Holds reports whether an object or one of its descendants is in the area. held says that it was.
func (a *Area) Holds(e *state.Entity, held bool) bool {
	return a.within(e, a.limit(held)) && e.Scene == a.Scene
}

// limit returns the square of the distance up to which the area holds an object.
func (a *Area) limit(held bool) float64 {
	if held {
		return a.Range * a.Range * (stretch * stretch)
	}
	return a.Range * a.Range
}

func (a *Area) within(e *state.Entity, limit float64) bool {
	if a.squareTo(e.Plane.Ground(e.Position)) <= limit {
		return true
	}
	for _, child := range e.Children() {
		if a.within(child, limit) {
			return true
		}
	}
	return false
}

// squareTo returns the square of the distance from the rectangle to a point.
func (a *Area) squareTo(x, y float64) float64 {
	x, y = max(a.MinX-x, x-a.MaxX, 0), max(a.MinY-y, y-a.MaxY, 0)
	return x*x + y*y
}

package replication

import "github.com/kagami/kagami/internal/state"

// An Area is all that is within Range of a rectangle on the ground plane of one scene.
type Area struct {
	Scene                  string
	MinX, MinY, MaxX, MaxY float64
	Range                  float64
}

// Stretch is how many times its Range an area holds on to an object, so that one on its edge stays put.
const Stretch = 1.05

// Holds reports whether an object or one of its descendants is in the area. held says that it was.
func (a *Area) Holds(e *state.Entity, held bool) bool {
	reach := a.Range
	if held {
		reach *= Stretch
	}
	return a.within(e, reach*reach) && e.Scene == a.Scene
}

func (a *Area) within(e *state.Entity, square float64) bool {
	x, y := e.Position.X, e.Position.Z
	if e.Plane == state.XY {
		y = e.Position.Y
	}
	if x, y = outside(x, a.MinX, a.MaxX), outside(y, a.MinY, a.MaxY); x*x+y*y <= square {
		return true
	}
	for _, child := range e.Children() {
		if a.within(child, square) {
			return true
		}
	}
	return false
}

func outside(at, low, high float64) float64 {
	switch {
	case at < low:
		return low - at
	case at > high:
		return at - high
	}
	return 0
}

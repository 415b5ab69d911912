package interest

import (
	"fmt"
	"math"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/shape"
)

// An Option adjusts a spatial strategy. A nil Option does nothing.
type Option func(*spatial)

// Margin stops an object at the edge of sight from flickering: the position that the strategy
// files for it changes only once it is more than distance from there, or its cell once it is
// more than distance outside that cell. Positions are filed at the end of each tick, and for
// SeenBy. A strategy with a margin serves one server at a time.
func Margin(distance float64) Option { return func(s *spatial) { s.margin = distance } }

// Cone limits [Distance] to a cone about the viewer's facing.
// radians is its full width, from edge to edge: π sees all that is in front.
func Cone(radians float64) Option { return func(s *spatial) { s.cone, s.coned = radians, true } }

// Cubic makes the cells of [SpatialHash] cubes, of which a viewer sees 27.
func Cubic() Option { return func(s *spatial) { s.cubic = true } }

// minSize keeps a cell's number within cellBits.
const minSize = 0.001

// spatial holds the settings of a spatial strategy.
type spatial struct {
	name         string
	size         float64
	margin, cone float64
	coned, cubic bool
}

func newSpatial(name string, size float64, options []Option) spatial {
	s := spatial{name: name, size: size}
	for _, option := range options {
		if option != nil {
			option(&s)
		}
	}
	return s
}

func (s *spatial) String() string { return fmt.Sprintf("%s(%v)", s.name, s.size) }

func (s *spatial) Validate() error {
	between := func(x, low, high float64) bool { return x >= low && x <= high } // NaN is not
	switch {
	case !between(s.size, minSize, math.MaxFloat32):
		return fmt.Errorf("interest.%v: the size must be a finite number, at least %v", s, minSize)
	case !between(s.margin, 0, identity.MaxCoordinate):
		return fmt.Errorf("interest.%v: margin %v must be a finite number that is not negative", s, s.margin)
	case s.coned && s.name != "Distance":
		return fmt.Errorf("interest.%v: Cone applies to Distance only", s)
	case s.coned && !between(s.cone, math.SmallestNonzeroFloat64, 2*math.Pi):
		return fmt.Errorf("interest.%v: cone %v must be in radians, above 0 and at most 2π", s, s.cone)
	case s.cubic && s.name != "SpatialHash":
		return fmt.Errorf("interest.%v: Cubic applies to SpatialHash only", s)
	}
	return nil
}

// anchors holds the filed positions of a strategy that has a margin.
// A nil *anchors files each object where it is.
type anchors struct {
	shape.Exclusive
	positions map[*identity.Identity]identity.Vec3
}

func newAnchors() *anchors { return &anchors{positions: map[*identity.Identity]identity.Vec3{}} }

func (a *anchors) at(o *identity.Identity) identity.Vec3 {
	if a != nil {
		if p, ok := a.positions[o]; ok {
			return p
		}
	}
	return o.Position()
}

func (a *anchors) Remove(o *identity.Identity) { delete(a.positions, o) }

func cellOf(coordinate, side float64) int64 { return int64(math.Floor(coordinate / side)) }

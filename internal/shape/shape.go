// Package shape lets the observer index look inside the combinators of package interest.
package shape

import "sync/atomic"

// An Op says how a manager combines its parts.
type Op uint8

// The combinators.
const (
	All Op = iota + 1
	Any
	SharedVision
)

// A Composite is a manager made of other managers, of type M.
type Composite[M any] interface {
	Shape() (op Op, parts []M)
}

// A BatchTracker is a tracker of objects of type O that can report many links in one call.
type BatchTracker[O any] interface {
	// TrackBatches stands in for Track. objects is valid only during the call.
	TrackBatches(link func(viewer O, objects []O, linked bool))
}

// A Gridded manager files objects in square cells, which an inspector can draw.
type Gridded interface {
	CellSide() float64
}

// A Hexagonal manager files objects in hexagons. One is centred on the origin, in a row along the first axis.
type Hexagonal interface {
	HexSide() float64
}

// A Renamed manager is an All of one part, which goes by another name.
type Renamed interface {
	GivenName() string
}

// An Explainer gives an inspector the figures that its answer for two objects of type O rests on.
type Explainer[O any] interface {
	Explain(viewer, object O) string
}

// Exclusive is embedded by built-in managers that keep state, which only one server may use at a time.
type Exclusive struct{ claimed atomic.Bool }

// Claim returns the flag that a server holds while it uses the manager.
func (e *Exclusive) Claim() *atomic.Bool { return &e.claimed }

// A Claimable manager embeds Exclusive.
type Claimable interface {
	Claim() *atomic.Bool
}

package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/kagami/kagami/examples/internal/workload"
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
)

const (
	cellSide  = 50
	radius    = 75
	partySize = 5
)

// A strategy is one value of -interest.
type strategy struct {
	name    string
	manager func(workload.Spec) interest.Manager
	// sees says the same for -verify, without the library.
	sees func(spec workload.Spec, viewer, object *workload.Entity) bool
	// ranged picks the floor's distance mode as the yardstick, not its grid.
	ranged bool
}

var strategies = []strategy{
	{name: "grid", manager: func(workload.Spec) interest.Manager { return interest.SpatialHash(cellSide) }, sees: neighbours},
	{
		name: "distance", ranged: true,
		manager: func(workload.Spec) interest.Manager { return interest.Distance(radius) },
		sees: func(_ workload.Spec, viewer, object *workload.Entity) bool {
			way := object.Position().Sub(viewer.Position())
			return way.Dot(way) <= radius*radius
		},
	},
	{
		name: "scene-grid",
		manager: func(workload.Spec) interest.Manager {
			return interest.All(interest.Scene(), interest.SpatialHash(cellSide))
		},
		sees: neighbours,
	},
	{
		name: "party-grid",
		manager: func(spec workload.Spec) interest.Manager {
			key := func(o *identity.Identity) interest.Key { return interest.Key{X: party(spec, entity(o))} }
			return interest.Any(interest.Groups(key, nil), interest.SpatialHash(cellSide))
		},
		sees: func(spec workload.Spec, viewer, object *workload.Entity) bool {
			return party(spec, viewer) == party(spec, object) || neighbours(spec, viewer, object)
		},
	},
	{
		name: "crosslist", ranged: true,
		manager: func(workload.Spec) interest.Manager { return interest.CrossList(radius) },
		sees: func(_ workload.Spec, viewer, object *workload.Entity) bool {
			way := object.Position().Sub(viewer.Position())
			return math.Abs(way.X) <= radius && math.Abs(way.Z) <= radius
		},
	},
	{
		name:    "custom",
		manager: func(workload.Spec) interest.Manager { return interest.All(interest.SpatialHash(cellSide), stealth{}) },
		sees: func(spec workload.Spec, viewer, object *workload.Entity) bool {
			return neighbours(spec, viewer, object) && stealth{}.Sees(&viewer.Identity, &object.Identity)
		},
	},
}

func strategyNamed(name string) (strategy, error) {
	i := slices.IndexFunc(strategies, func(s strategy) bool { return s.name == name })
	if i < 0 {
		return strategy{}, fmt.Errorf("there is no interest %q: use grid, distance, scene-grid, party-grid, crosslist or custom", name)
	}
	return strategies[i], nil
}

func entity(o *identity.Identity) *workload.Entity { return o.Object().(*workload.Entity) }

func neighbours(_ workload.Spec, viewer, object *workload.Entity) bool {
	near := func(a, b float64) bool { return math.Abs(math.Floor(a/cellSide)-math.Floor(b/cellSide)) <= 1 }
	return near(viewer.Position().X, object.Position().X) && near(viewer.Position().Z, object.Position().Z)
}

// party returns a player's party, counted from 1, and 0 for any other object.
func party(spec workload.Spec, e *workload.Entity) int64 {
	if e.Number >= spec.Players {
		return 0
	}
	return int64(1 + e.Number/partySize)
}

// stealth is a one-method manager: every seventh object is seen only from close by.
type stealth struct{}

func (stealth) Sees(viewer, object *identity.Identity) bool {
	return entity(object).Number%7 != 0 || object.Position().Within(viewer.Position(), 20)
}

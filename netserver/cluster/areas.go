package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kagami/kagami/internal/ghost"
)

const (
	maxZones     = 4096
	maxNameBytes = 128
)

// An Area is the part of the world that one zone runs: a rectangle of a scene.
type Area struct {
	// Name is any text of up to 128 bytes. Storage knows the zone by it, so it must never change.
	Name  string
	Scene string
	// Min and Max are corners on the ground plane: x and z, or x and y for identity.XY. They may be
	// infinite. Min is inside the area, and Max outside. If both are zero, it is the whole scene.
	Min, Max [2]float64
}

// Grid divides a scene into squares, from the origin towards the positive axes. The outer ones
// reach on for ever, so every place has a zone. Their names are "0,0", "1,0" and so on, after
// "scene/" if the scene has a name.
func Grid(scene string, side float64, columns, rows int) []Area {
	edge := func(i, count int) float64 {
		switch i {
		case 0:
			return math.Inf(-1)
		case count:
			return math.Inf(1)
		}
		return float64(i) * side
	}
	prefix := scene
	if scene != "" {
		prefix += "/"
	}
	var areas []Area
	for row := range rows {
		for column := range columns {
			areas = append(areas, Area{
				Name: fmt.Sprintf("%s%d,%d", prefix, column, row), Scene: scene,
				Min: [2]float64{edge(column, columns), edge(row, rows)}, Max: [2]float64{edge(column+1, columns), edge(row+1, rows)},
			})
		}
	}
	return areas
}

// contains reports whether a place is in the area, or less than margin outside it.
func (a *Area) contains(scene string, x, y, margin float64) bool {
	return x >= a.Min[0]-margin && x < a.Max[0]+margin && y >= a.Min[1]-margin && y < a.Max[1]+margin && scene == a.Scene
}

func (a *Area) overlaps(b *Area) bool {
	return max(a.Min[0], b.Min[0]) < min(a.Max[0], b.Max[0]) && max(a.Min[1], b.Min[1]) < min(a.Max[1], b.Max[1]) && a.Scene == b.Scene
}

// A layout is the checked areas of a world.
type layout []Area

func newLayout(areas []Area) (layout, error) {
	if len(areas) > maxZones {
		return nil, fmt.Errorf("kagami: cluster: Config.Zones has %d zones, past %d", len(areas), maxZones)
	}
	l := layout(slices.Clone(areas))
	for i := range l {
		a := &l[i]
		if a.Min == [2]float64{} && a.Max == a.Min {
			a.Min, a.Max = [2]float64{math.Inf(-1), math.Inf(-1)}, [2]float64{math.Inf(1), math.Inf(1)}
		}
		if err := cmp.Or(a.check(), l[:i].checkApart(a)); err != nil {
			return nil, fmt.Errorf("kagami: cluster: Config.Zones[%d], named %q: %w", i, a.Name, err)
		}
	}
	return l, nil
}

func (a *Area) check() error {
	switch {
	case a.Name == "" || len(a.Name) > maxNameBytes:
		return fmt.Errorf("it needs a name of 1 to %d bytes", maxNameBytes)
	case !a.overlaps(a):
		return fmt.Errorf("its Min %v must be below its Max %v on both axes", a.Min, a.Max)
	}
	return nil
}

func (l layout) checkApart(a *Area) error {
	for i := range l {
		if l[i].Name == a.Name {
			return errors.New("another zone has that name")
		} else if l[i].overlaps(a) {
			return fmt.Errorf("it overlaps %q", l[i].Name)
		}
	}
	return nil
}

// index returns -1 if no zone has that name.
func (l layout) index(name string) int {
	return slices.IndexFunc(l, func(a Area) bool { return a.Name == name })
}

// at returns the name of the zone that has a place, or "".
func (l layout) at(scene string, x, y float64) string {
	for i := range l {
		if l[i].contains(scene, x, y, 0) {
			return l[i].Name
		}
	}
	return ""
}

func (l layout) forGhosts() []ghost.Zone {
	zones := make([]ghost.Zone, len(l))
	for i, a := range l {
		zones[i] = ghost.Zone{Name: a.Name, Address: zoneAddress(a.Name), Scene: a.Scene, MinX: a.Min[0], MinY: a.Min[1], MaxX: a.Max[0], MaxY: a.Max[1]}
	}
	return zones
}

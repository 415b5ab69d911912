package aoi

import (
	"math"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
)

// A grid files every object by its scene and cell, for radius queries of about its side.
// A cell is a chain of handles, since in a fine grid nearly every object has one to itself.
type grid struct {
	cells
	first   map[interest.Key]int32
	members []gridMember // by handle
}

type gridMember struct {
	key        interest.Key
	prev, next int32
	filed      bool
}

const endOfChain = -1

func (g *grid) update(h int32, o *identity.Identity) {
	g.members = grown(g.members, h)
	key := g.keyOf(o)
	if m := &g.members[h]; m.filed && m.key == key {
		return
	}
	g.remove(h)
	next, ok := g.first[key]
	if ok {
		g.members[next].prev = h
	} else {
		next = endOfChain
	}
	g.first[key], g.members[h] = h, gridMember{key, endOfChain, next, true}
}

func (g *grid) remove(h int32) {
	if int(h) >= len(g.members) || !g.members[h].filed {
		return
	}
	m := g.members[h]
	if g.members[h] = (gridMember{}); m.next != endOfChain {
		g.members[m.next].prev = m.prev
	}
	switch {
	case m.prev != endOfChain:
		g.members[m.prev].next = m.next
	case m.next != endOfChain:
		g.first[m.key] = m.next
	default:
		delete(g.first, m.key)
	}
}

// gridFor returns a grid whose side is a power of eight, from a third to three times radius,
// so that a game's radii share a few grids.
func (w *World) gridFor(radius float64) *grid {
	c := cells{math.Pow(8, math.Round(math.Log(max(radius, 1))/math.Log(8)))}
	if i := slices.IndexFunc(w.grids, func(g *grid) bool { return g.cells == c }); i >= 0 {
		return w.grids[i]
	}
	g := &grid{cells: c, first: map[interest.Key]int32{}}
	for h, it := range w.items {
		if it.id != nil {
			g.update(int32(h), it.id)
		}
	}
	w.grids = append(w.grids, g)
	return g
}

// AppendWithin appends the objects in a scene that are at most radius from a valid position.
func (w *World) AppendWithin(handles []int32, scene string, plane identity.Plane, centre identity.Vec3, radius float64) []int32 {
	reach := min(radius*(1+1e-9), 2*identity.MaxCoordinate)
	g := w.gridFor(reach)
	a, b := plane.Ground(centre)
	first, last := g.key(scene, a-reach, b-reach), g.key(scene, a+reach, b+reach)
	for key := first; key.Y <= last.Y; key.Y++ {
		for key.X = first.X; key.X <= last.X; key.X++ {
			for h, ok := g.first[key]; ok && h != endOfChain; h = g.members[h].next {
				if w.items[h].id.Position().Within(centre, radius) {
					handles = append(handles, h)
				}
			}
		}
	}
	return handles
}

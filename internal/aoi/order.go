package aoi

import (
	"cmp"
	"math"
	"slices"
)

// Observers are sorted if there are enough of them to outgrow the processor's cache. Polling a
// manager reads whole objects, and so repays sorting more often than testing spheres does.
const (
	sortObservers       = 500
	sortTicks           = 256
	sortTicksWhenPolled = 16
)

// A sortKey is where an observer is: in which row of the world, and how far along it.
type sortKey struct {
	row, along float64
	observer   *Observer
}

// sortByPlace has neighbours scanned one after another, while their candidates are still in cache.
func (ix *Index) sortByPlace() {
	n, interval := len(ix.observers), uint64(sortTicks)
	if ix.polls {
		interval = sortTicksWhenPolled
	}
	if !ix.tests && len(ix.trackers) == 0 || n < sortObservers || ix.tick < ix.sortedAt+interval && n < ix.sortedCount*3/2 {
		return
	}
	ix.sortedAt, ix.sortedCount, ix.sortKeys = ix.tick, n, ix.sortKeys[:0]
	rowHeight := cmp.Or(ix.cellSide, neighbourhood)
	for _, o := range ix.observers {
		key := sortKey{observer: o}
		if o.active {
			v := o.lead
			if len(v.spheres) > 0 {
				rowHeight = v.spheres[0].radius
			}
			a, b := v.id.Plane().Ground(v.id.Position())
			key.row, key.along = math.Floor(b/rowHeight), a
		}
		ix.sortKeys = append(ix.sortKeys, key)
	}
	slices.SortFunc(ix.sortKeys, func(a, b sortKey) int { return cmp.Or(cmp.Compare(a.row, b.row), cmp.Compare(a.along, b.along)) })
	for i, key := range ix.sortKeys {
		ix.observers[i], key.observer.at = key.observer, i
	}
	clear(ix.sortKeys)
}

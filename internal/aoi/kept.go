package aoi

// What an observer held before a tick and still holds comes in two parts: the members that stayed
// in its steady groups, and its kept objects. Both are valid between Settle and Commit.

// SteadyGroups returns the groups that o holds whole, and did before this tick.
func (o *Observer) SteadyGroups() []int32 { return o.groups[:o.steady] }

// Kept returns the other objects that o held before and still holds. It may leave out those
// that Settle was not told have changed.
func (o *Observer) Kept() []int32 {
	if !o.eventful {
		return nil
	}
	return o.events[:o.entered]
}

// Groups returns a number above that of every group. It never falls.
func (ix *Index) Groups() int { return len(ix.crossings) }

// GroupOf returns an object's group, and whether it was there before this tick.
func (ix *Index) GroupOf(h int32) (group int32, stayed bool) {
	it := &ix.items[h]
	return it.groupID, !it.arrived
}

// marksChanged reports whether pages say which members have changed. Without tests or trackers
// that is not worth it, since page masks then hold only the odd owned or pinned object.
func (ix *Index) marksChanged() bool { return ix.tests || len(ix.trackers) > 0 }

func (ix *Index) markChanged(lists [][]int32) {
	if !ix.marksChanged() {
		return
	}
	for _, handles := range lists {
		for _, h := range handles {
			if it := &ix.items[h]; !it.arrived {
				it.page.changed |= 1 << it.slot
				ix.occupy(it.page)
			}
		}
	}
}

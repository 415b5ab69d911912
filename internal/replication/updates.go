package replication

import (
	"math/bits"
	"slices"

	"github.com/kagami/kagami/internal/aoi"
	"github.com/kagami/kagami/internal/wire"
)

// updates holds the tick's updates of transforms at one rate: at most one for each object.
type updates struct {
	byHandle []wire.Packed
	workers  []updateWorker
}

type updateWorker struct {
	handles []int32
	_       [64]byte // keeps workers off each other's cache lines
}

// set stores an object's update. Workers may call it at once, each for its own objects.
func (us *updates) set(worker int, h int32, update wire.Packed) {
	w := &us.workers[worker]
	us.byHandle[h], w.handles = update, append(w.handles, h)
}

// appendLists appends the objects that have an update, in one list for each worker.
func (us *updates) appendLists(lists [][]int32) [][]int32 {
	for i := range us.workers {
		lists = append(lists, us.workers[i].handles)
	}
	return lists
}

func (us *updates) reset() {
	for i := range us.workers {
		w := &us.workers[i]
		for _, h := range w.handles {
			us.byHandle[h] = wire.Packed{}
		}
		w.handles = w.handles[:0]
	}
}

// A member is an object that stayed in its group.
type member struct{ handle, group int32 }

// A sorter lists objects in order of handle, which a run needs to code only the gaps.
type sorter struct {
	handles []int32
	marks   []uint64
	members []member
}

// stayed returns the objects that have an update and stayed in their groups.
func (s *sorter) stayed(us *updates, ix *aoi.Index) []member {
	s.handles = s.handles[:0]
	for i := range us.workers {
		s.handles = append(s.handles, us.workers[i].handles...)
	}
	if !slices.IsSorted(s.handles) { // they are if the game goes through its objects as it spawned them
		s.sort(len(us.byHandle))
	}
	members := s.members[:0]
	for _, h := range s.handles {
		if group, stayed := ix.GroupOf(h); stayed {
			members = append(members, member{h, group})
		}
	}
	s.members = members
	return members
}

// sort orders s.handles, which are below count.
func (s *sorter) sort(count int) {
	s.marks = grown(s.marks, count/64+1)
	for _, h := range s.handles {
		s.marks[h>>6] |= 1 << (h & 63)
	}
	sorted := s.handles[:0]
	for i, marks := range s.marks {
		for ; marks != 0; marks &= marks - 1 {
			sorted = append(sorted, int32(i<<6+bits.TrailingZeros64(marks)))
		}
	}
	clear(s.marks)
}

// grown returns list with at least n items.
func grown[T any](list []T, n int) []T {
	if n > len(list) {
		list = append(list, make([]T, n-len(list))...)
	}
	return list
}

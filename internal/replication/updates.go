package replication

import (
	"math/bits"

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
	marks   []uint64
	members []member
}

// stayed returns the objects that have an update and stayed in their groups.
func (s *sorter) stayed(us *updates, ix *aoi.Index) []member {
	s.marks = grown(s.marks, len(us.byHandle)/64+1)
	for i := range us.workers {
		for _, h := range us.workers[i].handles {
			s.marks[h>>6] |= 1 << (h & 63)
		}
	}
	members := s.members[:0]
	for i, marks := range s.marks {
		for ; marks != 0; marks &= marks - 1 {
			h := int32(i<<6 + bits.TrailingZeros64(marks))
			if group, stayed := ix.GroupOf(h); stayed {
				members = append(members, member{h, group})
			}
		}
	}
	clear(s.marks)
	s.members = members
	return members
}

// grown returns list with at least n items.
func grown[T any](list []T, n int) []T {
	if n > len(list) {
		list = append(list, make([]T, n-len(list))...)
	}
	return list
}

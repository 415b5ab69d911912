// Package places shares a bounded number of places, such as those for handshakes, among
// peer addresses, so that one address cannot keep the others out.
package places

import (
	"container/heap"
	"container/list"
)

// An Outcome says what Add did.
type Outcome uint8

// The newcomer has a place unless it was Refused.
const (
	Added     Outcome = iota // a place was free
	Displaced                // another value lost its place
	Refused                  // the table is full, and no address holds more than the newcomer's
)

// A Table holds distinct values, each under the Key of its peer. Its operations take O(log n)
// time and are deterministic. It is not safe for concurrent use.
type Table[T comparable] struct {
	limit   int
	added   uint64
	places  map[T]*list.Element // of place[T]
	holders map[Key]*holder[T]
	ranking ranking[T]
}

type place[T any] struct {
	value  T
	serial uint64
	holder *holder[T]
}

// A holder is an address with at least one place.
type holder[T any] struct {
	key    Key
	places list.List // oldest first
	rank   int       // index in the ranking
}

func (h *holder[T]) oldest() place[T] { return h.places.Front().Value.(place[T]) }

// New returns a table with limit places. It takes memory only for those in use.
func New[T comparable](limit int) *Table[T] {
	return &Table[T]{limit: limit, places: map[T]*list.Element{}, holders: map[Key]*holder[T]{}}
}

// Len returns how many places are taken.
func (t *Table[T]) Len() int { return len(t.places) }

// Held returns how many places key has.
func (t *Table[T]) Held(key Key) int {
	if h := t.holders[key]; h != nil {
		return h.places.Len()
	}
	return 0
}

// Add gives value a place, in exchange for any that it has. In a full table it displaces the
// oldest value of the address that holds the most; among equals, the oldest of all.
// The caller ends whatever the displaced value stands for.
func (t *Table[T]) Add(key Key, value T) (displaced T, outcome Outcome) {
	t.Remove(value)
	if t.Len() >= t.limit {
		if t.Len() == 0 || t.Held(key) == t.ranking[0].places.Len() {
			return displaced, Refused
		}
		displaced, outcome = t.ranking[0].oldest().value, Displaced
		t.Remove(displaced)
	}
	h, known := t.holders[key]
	if !known {
		h = &holder[T]{key: key}
		t.holders[key] = h
	}
	t.added++
	t.places[value] = h.places.PushBack(place[T]{value, t.added, h})
	if known {
		heap.Fix(&t.ranking, h.rank)
	} else {
		heap.Push(&t.ranking, h)
	}
	return displaced, outcome
}

// Remove frees value's place, and reports whether it had one.
func (t *Table[T]) Remove(value T) bool {
	e, ok := t.places[value]
	if !ok {
		return false
	}
	delete(t.places, value)
	h := e.Value.(place[T]).holder
	if h.places.Len() == 1 {
		heap.Remove(&t.ranking, h.rank)
		delete(t.holders, h.key)
		return true
	}
	h.places.Remove(e)
	heap.Fix(&t.ranking, h.rank)
	return true
}

// A ranking is a heap whose first holder is the next to lose a place.
type ranking[T any] []*holder[T]

func (r *ranking[T]) Len() int { return len(*r) }

func (r *ranking[T]) Less(i, j int) bool {
	a, b := (*r)[i], (*r)[j]
	if a.places.Len() != b.places.Len() {
		return a.places.Len() > b.places.Len()
	}
	return a.oldest().serial < b.oldest().serial
}

func (r *ranking[T]) Swap(i, j int) {
	s := *r
	s[i], s[j] = s[j], s[i]
	s[i].rank, s[j].rank = i, j
}

func (r *ranking[T]) Push(x any) {
	h := x.(*holder[T])
	h.rank = len(*r)
	*r = append(*r, h)
}

func (r *ranking[T]) Pop() any {
	last := len(*r) - 1
	h := (*r)[last]
	(*r)[last] = nil
	*r = (*r)[:last]
	return h
}

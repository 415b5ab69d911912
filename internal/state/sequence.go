package state

import (
	"slices"

	"github.com/kagami/kagami/internal/pack"
)

// The widest nodes of a sequence. An edit moves at most one leaf's items.
const (
	leafItems    = 256
	nodeChildren = 32
)

// A sequence holds items by index, and inserts or removes anywhere in logarithmic time.
// It is a B-tree whose nodes count their items; a short one is a single slice.
type sequence[T any] struct {
	items    []T           // of a leaf
	children []sequence[T] // of any other node
	size     int
}

// check panics, as a slice does, if there is no item i.
func (s *sequence[T]) check(i int) { _ = make([]struct{}, s.size)[i] }

// at returns the address of item i, until the next insert or remove.
func (s *sequence[T]) at(i int) *T {
	s.check(i)
	for s.children != nil {
		var c int
		c, i = s.find(i)
		s = &s.children[c]
	}
	return &s.items[i]
}

// find returns the child that holds place i, and the place within it.
func (s *sequence[T]) find(i int) (c, within int) {
	for ; c < len(s.children)-1 && i >= s.children[c].size; c++ {
		i -= s.children[c].size
	}
	return c, i
}

// fullness is 1 for a node that is as wide as it may be.
func (s *sequence[T]) fullness() float32 {
	return float32(len(s.items))/leafItems + float32(len(s.children))/nodeChildren
}

func (s *sequence[T]) insert(i int, item T) {
	if s.insertBelow(i, item); s.fullness() >= 1 {
		*s = sequence[T]{children: s.halves(), size: s.size}
	}
}

func (s *sequence[T]) insertBelow(i int, item T) {
	if s.size++; s.children == nil {
		s.items = slices.Insert(s.items, i, item)
		return
	}
	c, i := s.find(i)
	if s.children[c].insertBelow(i, item); s.children[c].fullness() >= 1 {
		s.children = slices.Replace(s.children, c, c+1, s.children[c].halves()...)
	}
}

func (s *sequence[T]) halves() []sequence[T] {
	i, c := len(s.items)/2, len(s.children)/2
	left := sequence[T]{slices.Clone(s.items[:i]), slices.Clone(s.children[:c]), i}
	for _, child := range left.children {
		left.size += child.size
	}
	return []sequence[T]{left, {slices.Clone(s.items[i:]), slices.Clone(s.children[c:]), s.size - left.size}}
}

func (s *sequence[T]) remove(i int) {
	for s.removeBelow(i); len(s.children) == 1; {
		*s = s.children[0]
	}
}

func (s *sequence[T]) removeBelow(i int) {
	if s.size--; s.children == nil {
		s.items = slices.Delete(s.items, i, i+1)
		return
	}
	c, i := s.find(i)
	if s.children[c].removeBelow(i); s.children[c].size == 0 {
		s.children = slices.Delete(s.children, c, c+1)
	} else if !s.join(c) {
		s.join(c + 1)
	}
}

// join moves child c into the one before it if both are nearly empty, so that memory follows the size.
func (s *sequence[T]) join(c int) bool {
	if c == 0 || c == len(s.children) || s.children[c-1].fullness()+s.children[c].fullness() > 0.5 {
		return false
	}
	left, right := &s.children[c-1], &s.children[c]
	*left = sequence[T]{append(left.items, right.items...), append(left.children, right.children...), left.size + right.size}
	s.children = slices.Delete(s.children, c, c+1)
	return true
}

// each visits the items in order. visit must not insert or remove.
func (s *sequence[T]) each(visit func(*T)) {
	for i := range s.items {
		visit(&s.items[i])
	}
	for c := range s.children {
		s.children[c].each(visit)
	}
}

// slice returns a copy of the items, which is never nil.
func (s *sequence[T]) slice() []T {
	items := make([]T, 0, s.size)
	s.each(func(item *T) { items = append(items, *item) })
	return items
}

func (s sequence[T]) clone() sequence[T] {
	s.items, s.children = slices.Clone(s.items), slices.Clone(s.children)
	for i := range s.items {
		s.items[i] = pack.Unshare(s.items[i])
	}
	for c := range s.children {
		s.children[c] = s.children[c].clone()
	}
	return s
}

func (s sequence[T]) empty() bool { return s.size == 0 }

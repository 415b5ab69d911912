package state

import "github.com/kagami/kagami/internal/pack"

// A table holds entries by key, chained in the order of insertion. That order is the same
// for everyone who replays its edits or is sent it whole.
type table[K comparable, V any] struct {
	entries     map[K]*entry[K, V]
	first, last *entry[K, V]
}

type entry[K comparable, V any] struct {
	key        K
	value      V
	prev, next *entry[K, V]
	removed    bool // it keeps its next, so that an iterator standing on it can go on
}

// insertAfter adds a new key after prev, or at the front if that is nil.
func (t *table[K, V]) insertAfter(prev *entry[K, V], key K, value V) {
	if t.first == nil {
		t.entries = map[K]*entry[K, V]{} // an emptied map would keep its memory
	}
	e := &entry[K, V]{key: key, value: value, prev: prev}
	if prev == nil {
		e.next, t.first = t.first, e
	} else {
		e.next, prev.next = prev.next, e
	}
	if e.next == nil {
		t.last = e
	} else {
		e.next.prev = e
	}
	t.entries[key] = e
}

func (t *table[K, V]) remove(e *entry[K, V]) {
	if e.prev == nil {
		t.first = e.next
	} else {
		e.prev.next = e.next
	}
	if e.next == nil {
		t.last = e.prev
	} else {
		e.next.prev = e.prev
	}
	delete(t.entries, e.key)
	e.removed = true
}

func (t table[K, V]) clone() (c table[K, V]) {
	for e := t.first; e != nil; e = e.next {
		c.insertAfter(c.last, e.key, pack.Unshare(e.value))
	}
	return c
}

func (t table[K, V]) empty() bool { return t.first == nil }

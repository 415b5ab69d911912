package state

import (
	"fmt"

	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/wire"
)

// A Map is the state behind an identity.Map or Set. Its entries are chained in the order
// of insertion, which is the same for everyone who replays its edits or is sent it whole.
type Map[K comparable, V any] struct {
	journal
	entries     map[K]*entry[K, V]
	first, last *entry[K, V]
}

type entry[K comparable, V any] struct {
	key        K
	value      V
	prev, next *entry[K, V]
	removed    bool // it keeps its next, so that an iterator standing on it can go on
}

// Len returns the number of entries.
func (m *Map[K, V]) Len() int { return len(m.entries) }

// Get returns the value of key.
func (m *Map[K, V]) Get(key K) (value V, ok bool) {
	if e := m.entries[key]; e != nil {
		return e.value, true
	}
	return value, false
}

// All yields the entries in order.
func (m *Map[K, V]) All(yield func(K, V) bool) {
	for e := m.first; e != nil; e = e.next {
		if !e.removed && !yield(e.key, e.value) {
			return
		}
	}
}

func (m *Map[K, V]) draftFor(op byte, key K) []byte {
	return appendItem(&m.journal, m.draft(op), m.info().Key, &key)
}

// Set adds or replaces the value of key.
func (m *Map[K, V]) Set(key K, value V) {
	if m.Update(key, func(v *V) { *v = value }) {
		return
	}
	checkRoom(m.Len())
	if m.recording() {
		m.record(appendItem(&m.journal, m.draftFor(wire.EditSet, key), m.info().Value, &value), m.Len()+1)
	}
	m.set(key, value)
}

// Update replaces the value of key, if it has one, with what change makes of a copy.
func (m *Map[K, V]) Update(key K, change func(*V)) bool {
	recording, e := m.recording(), m.entries[key]
	if e == nil {
		return false
	}
	value := e.value
	if !recording {
		change(&value)
		e.value = value
		return true
	}
	var room [64]byte
	before := appendItem(&m.journal, room[:0], m.info().Value, &value)
	change(&value)
	if edit, differs := appendReplacement(&m.journal, m.draftFor(wire.EditSet, key), before, &value); differs {
		m.record(edit, m.Len())
		m.set(key, value)
	} else {
		e.value = value
	}
	return true
}

// Delete takes out key, and reports whether it was there.
func (m *Map[K, V]) Delete(key K) bool {
	if m.recording() && m.entries[key] != nil {
		m.record(m.draftFor(wire.EditRemove, key), m.Len()-1)
	}
	return m.remove(key)
}

// Clear takes out every entry.
func (m *Map[K, V]) Clear() {
	if m.recording() && m.Len() > 0 {
		m.record(m.draft(wire.EditClear), 0)
	}
	m.Forget(nil)
}

func (m *Map[K, V]) set(key K, value V) {
	if e := m.entries[key]; e != nil {
		old := e.value
		e.value = value
		announce(&m.journal, Edit[K, V]{Op: Replaced, Key: key, Old: old, New: value})
		return
	}
	e := &entry[K, V]{key: key, value: value, prev: m.last}
	if m.last == nil {
		m.first, m.entries = e, map[K]*entry[K, V]{}
	} else {
		m.last.next = e
	}
	m.last, m.entries[key] = e, e
	announce(&m.journal, Edit[K, V]{Op: Added, Key: key, New: value})
}

func (m *Map[K, V]) remove(key K) bool {
	e := m.entries[key]
	if e == nil {
		return false
	}
	if e.prev == nil {
		m.first = e.next
	} else {
		e.prev.next = e.next
	}
	if e.next == nil {
		m.last = e.prev
	} else {
		e.next.prev = e.prev
	}
	delete(m.entries, key)
	e.removed = true
	announce(&m.journal, Edit[K, V]{Op: Removed, Key: key, Old: e.value})
	return true
}

// Forget implements Field.
func (m *Map[K, V]) Forget(*FieldInfo) {
	first := m.first
	m.entries, m.first, m.last = nil, nil, nil
	for e := first; e != nil; e = e.next {
		e.removed = true
		announce(&m.journal, Edit[K, V]{Op: Removed, Key: e.key, Old: e.value})
	}
}

// A Pair is an entry as Contents gives it.
type Pair[K, V any] struct {
	Key   K
	Value V
}

// Contents implements Field.
func (m *Map[K, V]) Contents(limit int) any {
	pairs := make([]Pair[K, V], 0, min(limit, m.Len()))
	for key, value := range m.All {
		if len(pairs) == limit {
			break
		}
		pairs = append(pairs, Pair[K, V]{key, value})
	}
	return pairs
}

func (m *Map[K, V]) appendEntries(b []byte, f *FieldInfo) ([]byte, error) {
	for e := m.first; e != nil; e = e.next {
		longer, err := appendValue(append(b, wire.EditSet), f.Key, &e.key, 0)
		if err == nil {
			longer, err = appendValue(longer, f.Value, &e.value, 0)
		}
		if err != nil {
			return b, fmt.Errorf("key %v: %w", e.key, err)
		}
		b = longer
	}
	return b, nil
}

func (m *Map[K, V]) rebase(_ *Entity, f *FieldInfo) (err error) {
	m.restart()
	if f.Value == wire.KindPacked {
		_, err = m.appendEntries(nil, f)
	}
	return err
}

func (m *Map[K, V]) commit(b []byte, f *FieldInfo) ([]byte, error) {
	return m.flush(b, f, m.appendEntries)
}

func (m *Map[K, V]) appendSent(b []byte, f *FieldInfo) []byte {
	return appendWhole(b, f, m.appendEntries)
}

// Apply implements Field.
func (m *Map[K, V]) Apply(f *FieldInfo, outer wire.Reader) wire.Reader {
	r := wire.NewReader(outer.Bytes())
	for r.More() {
		switch op := r.Byte(); op {
		case wire.EditClear:
			m.Forget(f)
		case wire.EditRemove:
			if key := readValue[K](&r, f.Key, 0, pack.FromServer); r.Err() == nil {
				m.remove(key)
			}
		case wire.EditSet:
			key, value := readValue[K](&r, f.Key, 0, pack.FromServer), readValue[V](&r, f.Value, 0, pack.FromServer)
			if m.Len() >= wire.MaxItems && m.entries[key] == nil {
				r.Fail(errTooManyItems)
			}
			if r.Err() == nil {
				m.set(key, value)
			}
		default:
			r.Failf("a map has no edit %d", op)
		}
	}
	outer.Fail(r.Err())
	return outer
}

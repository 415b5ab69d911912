package state

import (
	"fmt"

	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/wire"
)

// A Map is the state behind an identity.Map or Set.
type Map[K comparable, V any] struct {
	journal
	items     store[table[K, V]]
	encodings map[K]Pair[string, string] // of each entry as it was written, on a server that KeepsEncodings
}

// A Pair is an entry of a Map.
type Pair[K, V any] struct {
	Key   K
	Value V
}

// Len returns the number of entries.
func (m *Map[K, V]) Len() int { return len(m.items.read().entries) }

// Get returns the value of key.
func (m *Map[K, V]) Get(key K) (value V, ok bool) {
	if e := m.items.read().entries[key]; e != nil {
		return e.value, true
	}
	return value, false
}

// All yields the entries in order.
func (m *Map[K, V]) All(yield func(K, V) bool) {
	if m.items.borrowed() { // the chain is not this map's alone to change
		for _, p := range m.Pairs(m.Len()) {
			if value, ok := m.Get(p.Key); ok && !yield(p.Key, value) {
				return
			}
		}
		return
	}
	t := m.items.read()
	for e := t.first; e != nil; e = e.next {
		value, ok := e.value, !e.removed
		if m.items.read() != t { // the entries have moved
			value, ok = m.Get(e.key)
		}
		if ok && !yield(e.key, value) {
			return
		}
	}
}

// Pairs returns the first limit entries.
func (m *Map[K, V]) Pairs(limit int) []Pair[K, V] {
	pairs := make([]Pair[K, V], 0, min(limit, m.Len()))
	for e := m.items.read().first; e != nil && len(pairs) < limit; e = e.next {
		pairs = append(pairs, Pair[K, V]{e.key, e.value})
	}
	return pairs
}

// Contents implements Field.
func (m *Map[K, V]) Contents(limit int) any { return m.Pairs(limit) }

func (m *Map[K, V]) draftFor(op byte, key K) []byte {
	if kept, ok := m.encodings[key]; ok {
		return append(m.draft(op), kept.Key...)
	}
	return appendItem(&m.journal, m.draft(op), m.info().Key, &key)
}

// keep notes the encodings in an EditSet whose value starts at valueAt.
func (m *Map[K, V]) keep(key K, edit []byte, valueAt int) {
	if m.encodings != nil {
		kept := string(edit)
		m.encodings[key] = Pair[string, string]{kept[1:valueAt], kept[valueAt:]}
	}
}

// Set adds or replaces the value of key.
func (m *Map[K, V]) Set(key K, value V) {
	old, had := m.Get(key)
	if !had {
		checkRoom(m.Len())
	}
	switch recording := m.recording(); {
	case had && recording:
		m.replace(key, old, value)
	case had:
		m.replaceUnspawned(key, old, value)
	case recording:
		head := m.draftFor(wire.EditSet, key)
		edit := appendItem(&m.journal, head, m.info().Value, &value)
		m.record(edit, m.Len()+1)
		m.keep(key, edit, len(head))
		m.set(key, value)
	default:
		t := m.items.edit(func(t *table[K, V]) { t.remove(t.last) })
		t.insertAfter(t.last, key, value)
	}
}

// Update replaces the value of key, if it has one, with what change makes of a copy.
func (m *Map[K, V]) Update(key K, change func(*V)) bool {
	recording := m.recording()
	if !recording {
		m.items.own()
	}
	value, had := m.Get(key)
	if !had {
		return false
	}
	old := value
	if !recording || m.hooked() {
		old = pack.Unshare(value)
	}
	if change(&value); recording {
		m.replace(key, old, value)
	} else {
		m.replaceUnspawned(key, old, value)
	}
	return true
}

func (m *Map[K, V]) replaceUnspawned(key K, old, value V) {
	m.items.edit(func(t *table[K, V]) { t.entries[key].value = old }).entries[key].value = value
}

func (m *Map[K, V]) replace(key K, old, value V) {
	head, was := m.draftFor(wire.EditSet, key), m.encodings[key].Value
	edit, differs := appendReplacement(&m.journal, head, was, &old, &value)
	if m.items.live.entries[key].value = value; !differs {
		return
	}
	m.record(edit, m.Len())
	m.keep(key, edit, len(head))
	announce(&m.journal, Edit[K, V]{Op: Replaced, Key: key, Old: m.asWritten(old, was), New: value})
}

// asWritten allows for a map whose encodings are kept only because of its keys.
func (m *Map[K, V]) asWritten(value V, encoding string) V {
	if encoding == "" || m.info().Value != wire.KindPacked {
		return value
	}
	return asWritten(&m.Slot, value, encoding)
}

// Delete takes out key, and reports whether it was there.
func (m *Map[K, V]) Delete(key K) bool {
	recording, e := m.recording(), m.items.read().entries[key]
	switch {
	case e == nil:
		return false
	case recording:
		m.record(m.draftFor(wire.EditRemove, key), m.Len()-1)
		m.remove(key)
	default:
		m.removeUnspawned(key, e.value, e.prev)
	}
	return true
}

func (m *Map[K, V]) removeUnspawned(key K, old V, prev *entry[K, V]) {
	t := m.items.edit(func(t *table[K, V]) {
		var after *entry[K, V]
		if prev != nil {
			after = t.entries[prev.key]
		}
		t.insertAfter(after, key, old)
	})
	t.remove(t.entries[key])
}

// Clear takes out every entry.
func (m *Map[K, V]) Clear() {
	if !m.recording() {
		m.items.version = nil
	} else if m.Len() > 0 {
		m.record(m.draft(wire.EditClear), 0)
		m.Forget(nil)
	}
}

func (m *Map[K, V]) set(key K, value V) {
	t := &m.items.live
	if e := t.entries[key]; e != nil {
		old := e.value
		e.value = value
		announce(&m.journal, Edit[K, V]{Op: Replaced, Key: key, Old: old, New: value})
		return
	}
	t.insertAfter(t.last, key, value)
	announce(&m.journal, Edit[K, V]{Op: Added, Key: key, New: value})
}

func (m *Map[K, V]) remove(key K) {
	if e := m.items.live.entries[key]; e != nil {
		edit := m.removal(e)
		m.items.live.remove(e)
		delete(m.encodings, key)
		announce(&m.journal, edit)
	}
}

func (m *Map[K, V]) removal(e *entry[K, V]) Edit[K, V] {
	return Edit[K, V]{Op: Removed, Key: e.key, Old: m.asWritten(e.value, m.encodings[e.key].Value)}
}

// Forget implements Field.
func (m *Map[K, V]) Forget(*FieldInfo) {
	var edits []Edit[K, V]
	for e, hooked := m.items.live.first, m.hooked(); e != nil; e = e.next {
		if e.removed = true; hooked {
			edits = append(edits, m.removal(e))
		}
	}
	if m.items.live = (table[K, V]{}); m.encodings != nil {
		m.encodings = map[K]Pair[string, string]{}
	}
	announceAll(&m.journal, edits)
}

func (m *Map[K, V]) attach(s Slot) {
	m.journal = journal{Slot: s}
	m.items.attach()
}

func (m *Map[K, V]) detach() {
	m.journal, m.encodings = journal{}, nil
	m.items.detach()
}

func (m *Map[K, V]) rebase(_ *Entity, f *FieldInfo) error {
	if m.encodings = nil; !f.KeepsEncodings {
		return nil
	}
	m.encodings = make(map[K]Pair[string, string], m.Len())
	var edit []byte
	for e := m.items.read().first; e != nil; e = e.next {
		head, err := appendValue(append(edit[:0], wire.EditSet), f.Key, &e.key, 0)
		if err == nil {
			edit, err = appendValue(head, f.Value, &e.value, 0)
		}
		if err != nil {
			return fmt.Errorf("key %v: %w", e.key, err)
		}
		m.keep(e.key, edit, len(head))
	}
	return nil
}

func (m *Map[K, V]) appendEntries(b []byte, f *FieldInfo) []byte {
	for e := m.items.live.first; e != nil; e = e.next {
		b = append(b, wire.EditSet)
		if kept, ok := m.encodings[e.key]; ok {
			b = append(append(b, kept.Key...), kept.Value...)
		} else {
			b = appendPlain(appendPlain(b, f.Key, &e.key), f.Value, &e.value)
		}
	}
	return b
}

func (m *Map[K, V]) commit(b []byte, f *FieldInfo) ([]byte, error) {
	return m.flush(b, f, m.appendEntries), nil
}

func (m *Map[K, V]) appendSent(b []byte, f *FieldInfo) []byte {
	return appendWhole(b, f, m.appendEntries)
}

// Apply implements Field.
func (m *Map[K, V]) Apply(f *FieldInfo, outer wire.Reader) wire.Reader {
	outer.Fail(m.readEdits(f, outer.Bytes(), mapEditor[K, V]{func() { m.Forget(f) }, m.set, m.remove}))
	return outer
}

// A mapEditor makes the edits that readEdits has checked.
type mapEditor[K comparable, V any] struct {
	clear  func()
	set    func(K, V)
	remove func(K)
}

func (m *Map[K, V]) readEdits(f *FieldInfo, edits []byte, to mapEditor[K, V]) error {
	r := wire.NewReader(edits)
	for r.More() {
		switch op := r.Byte(); op {
		case wire.EditClear:
			to.clear()
		case wire.EditRemove:
			if key := readValue[K](&r, f.Key, 0, pack.FromServer); r.Err() == nil {
				to.remove(key)
			}
		case wire.EditSet:
			key, value := readValue[K](&r, f.Key, 0, pack.FromServer), readValue[V](&r, f.Value, 0, pack.FromServer)
			if m.Len() >= wire.MaxItems && m.items.live.entries[key] == nil {
				r.Fail(errTooManyItems)
			}
			if r.Err() == nil {
				to.set(key, value)
			}
		default:
			r.Failf("a map has no edit %d", op)
		}
	}
	return r.Err()
}

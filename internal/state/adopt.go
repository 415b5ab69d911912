package state

import (
	"bytes"

	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/wire"
)

// AdoptHead is ApplyHead for the head of a spawn record, on an entity that the client holds already.
func (e *Entity) AdoptHead(h *wire.Head, tick uint32) (changed bool) {
	motion, turn := e.Motion, e.Turn
	e.Motion, e.Turn, e.Team, e.Scene = wire.Motion{}, wire.Turn{}, 0, ""
	e.ApplyHead(h, tick)
	for axis, v := range e.Motion.V {
		if v == 0 {
			e.Motion.Since[axis] = motion.Since[axis] // it means nothing at rest
		}
	}
	return e.Motion != motion || e.Turn != turn
}

// Adopt brings the fields of one audience, on an entity that the client holds already, to what a
// record for a newcomer says: a spawn record for audience 0, or else a whole private record.
// A field that is not among values becomes zero. The result is that of a change record with
// the same effect, and hooks hear only of what differs.
//
// specs are the server's fields, and fields the client's by the server's index, or nil.
// Values of other audiences are ignored. After an error some fields may have changed.
func (e *Entity) Adopt(values []wire.Value, audience wire.Access, specs []wire.FieldSpec, fields []*FieldInfo) error {
	encoded := make([][]byte, len(fields))
	for _, value := range values {
		encoded[value.Field] = value.Encoded
	}
	for i, f := range fields {
		if f != nil && specs[i].Audience == audience {
			if err := e.Field(f).adopt(f, encoded[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// alike is same, except that a NaN inside msgpack equals itself.
func alike[T any](k wire.Kind, a, b *T) bool {
	if equal := same(k, a, b); equal || k != wire.KindPacked {
		return equal
	}
	x, errX := appendValue(nil, k, a, 0)
	y, errY := appendValue(nil, k, b, 0)
	return errX == nil && errY == nil && bytes.Equal(x, y)
}

func (v *Var[T]) adopt(f *FieldInfo, encoded []byte) error {
	var now T
	if r := wire.NewReader(encoded); r.More() {
		if now = readValue[T](&r, f.Kind, 0, pack.FromServer); r.Err() != nil {
			return r.Err()
		}
	}
	if v.hooked() && !v.predicted && !alike(f.Kind, &v.sent, &now) {
		v.announce(v.sent, now)
	}
	v.setBaseline(now)
	return nil
}

// fill applies the edits, if any, that fill a scratch collection.
func fill(scratch Field, f *FieldInfo, encoded []byte) error {
	r := wire.NewReader(encoded)
	if r.More() {
		r = scratch.Apply(f, r)
	}
	return r.Err()
}

func (l *List[T]) adopt(f *FieldInfo, encoded []byte) error {
	var scratch List[T]
	if err := fill(&scratch, f, encoded); err != nil {
		return err
	}
	if l.hooked() {
		announceAll(&l.journal, listEdits(f.Value, l.Slice(), scratch.Slice()))
	}
	l.items = scratch.items
	return nil
}

// listEdits returns edits that turn old into now. They leave alone the items that the two
// start and end with; a shortest script would take more than linear time.
func listEdits[T any](k wire.Kind, old, now []T) (edits []Edit[int, T]) {
	for len(old) > 0 && len(now) > 0 && alike(k, &old[len(old)-1], &now[len(now)-1]) {
		old, now = old[:len(old)-1], now[:len(now)-1]
	}
	both := min(len(old), len(now))
	for i := range both {
		if !alike(k, &old[i], &now[i]) {
			edits = append(edits, Edit[int, T]{Op: Replaced, Key: i, Old: old[i], New: now[i]})
		}
	}
	for i := len(old) - 1; i >= both; i-- {
		edits = append(edits, Edit[int, T]{Op: Removed, Key: i, Old: old[i]})
	}
	for i := both; i < len(now); i++ {
		edits = append(edits, Edit[int, T]{Op: Added, Key: i, New: now[i]})
	}
	return edits
}

// adopt keeps the longest start of the new order that the old one holds in that order.
// Any other key has to be added at the end, and so removed first.
func (m *Map[K, V]) adopt(f *FieldInfo, encoded []byte) error {
	var scratch Map[K, V]
	if err := fill(&scratch, f, encoded); err != nil {
		return err
	}
	now := scratch.items.live.first
	for old := m.items.live.first; old != nil; old = old.next {
		if now == nil || now.key != old.key {
			m.remove(old.key)
			continue
		}
		if m.hooked() && !alike(f.Value, &old.value, &now.value) {
			m.set(now.key, now.value)
		}
		old.value, now = now.value, now.next
	}
	for ; now != nil; now = now.next {
		m.set(now.key, now.value)
	}
	return nil
}

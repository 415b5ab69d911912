package state

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/wire"
)

// A List is the state behind an identity.List.
type List[T any] struct {
	journal
	Items []T
}

func (l *List[T]) draftAt(op byte, i int) []byte { return binary.AppendUvarint(l.draft(op), uint64(i)) }

// Insert puts item before index i.
func (l *List[T]) Insert(i int, item T) {
	if i < 0 || i > len(l.Items) {
		panic(fmt.Sprintf("kagami: index %d is out of range for inserting into a list of %d", i, len(l.Items)))
	}
	checkRoom(len(l.Items))
	if l.recording() {
		l.record(appendItem(&l.journal, l.draftAt(wire.EditInsert, i), l.info().Value, &item), len(l.Items)+1)
	}
	l.insert(i, item)
}

// Update replaces item i with what change makes of a copy of it.
func (l *List[T]) Update(i int, change func(*T)) {
	item := l.Items[i]
	if !l.recording() {
		change(&item)
		l.Items[i] = item
		return
	}
	var room [64]byte
	before := appendItem(&l.journal, room[:0], l.info().Value, &item)
	change(&item)
	edit, differs := appendReplacement(&l.journal, l.draftAt(wire.EditSet, i), before, &item)
	if !differs {
		l.Items[i] = item
		return
	}
	l.record(edit, len(l.Items))
	l.set(i, item)
}

// Remove takes out item i.
func (l *List[T]) Remove(i int) {
	_ = l.Items[i]
	if l.recording() {
		l.record(l.draftAt(wire.EditRemove, i), len(l.Items)-1)
	}
	l.remove(i)
}

// Clear takes out every item.
func (l *List[T]) Clear() {
	if l.recording() && len(l.Items) > 0 {
		l.record(l.draft(wire.EditClear), 0)
	}
	l.Forget(nil)
}

func (l *List[T]) insert(i int, item T) {
	l.Items = slices.Insert(l.Items, i, item)
	announce(&l.journal, Edit[int, T]{Op: Added, Key: i, New: item})
}

func (l *List[T]) set(i int, item T) {
	old := l.Items[i]
	l.Items[i] = item
	announce(&l.journal, Edit[int, T]{Op: Replaced, Key: i, Old: old, New: item})
}

func (l *List[T]) remove(i int) {
	old := l.Items[i]
	l.Items = slices.Delete(l.Items, i, i+1)
	announce(&l.journal, Edit[int, T]{Op: Removed, Key: i, Old: old})
}

// Forget implements Field.
func (l *List[T]) Forget(*FieldInfo) {
	items := l.Items
	l.Items = nil
	for i, old := range slices.Backward(items) {
		announce(&l.journal, Edit[int, T]{Op: Removed, Key: i, Old: old})
	}
}

// Contents implements Field.
func (l *List[T]) Contents(int) any { return l.Items }

func (l *List[T]) appendItems(b []byte, f *FieldInfo) (_ []byte, err error) {
	for i := range l.Items {
		head := binary.AppendUvarint(append(b, wire.EditInsert), uint64(i))
		if head, err = appendValue(head, f.Value, &l.Items[i], 0); err != nil {
			return b, fmt.Errorf("item %d: %w", i, err)
		}
		b = head
	}
	return b, nil
}

func (l *List[T]) rebase(_ *Entity, f *FieldInfo) (err error) {
	l.restart()
	if f.Value == wire.KindPacked {
		_, err = l.appendItems(nil, f)
	}
	return err
}

func (l *List[T]) commit(b []byte, f *FieldInfo) ([]byte, error) { return l.flush(b, f, l.appendItems) }

func (l *List[T]) appendSent(b []byte, f *FieldInfo) []byte { return appendWhole(b, f, l.appendItems) }

// Apply implements Field.
func (l *List[T]) Apply(f *FieldInfo, outer wire.Reader) wire.Reader {
	r := wire.NewReader(outer.Bytes())
	for r.More() {
		op := r.Byte()
		if op == wire.EditClear {
			l.Forget(f)
			continue
		}
		places := len(l.Items)
		if op == wire.EditInsert {
			places++
		}
		i := r.Below(places, "a list index")
		var item T
		if op != wire.EditRemove {
			item = readValue[T](&r, f.Value, 0, pack.FromServer)
		}
		switch {
		case r.Err() != nil:
		case places > wire.MaxItems:
			r.Fail(errTooManyItems)
		case op == wire.EditInsert:
			l.insert(i, item)
		case op == wire.EditSet:
			l.set(i, item)
		case op == wire.EditRemove:
			l.remove(i)
		default:
			r.Failf("a list has no edit %d", op)
		}
	}
	outer.Fail(r.Err())
	return outer
}

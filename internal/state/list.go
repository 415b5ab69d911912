package state

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/wire"
)

// A List is the state behind an identity.List.
type List[T any] struct {
	journal
	items     store[sequence[T]]
	encodings *sequence[string] // of each item as it was written, on a server that KeepsEncodings
}

// Len returns the number of items.
func (l *List[T]) Len() int { return l.items.read().size }

// At returns item i.
func (l *List[T]) At(i int) T { return *l.items.read().at(i) }

// Slice returns a copy of the items, which is never nil.
func (l *List[T]) Slice() []T { return l.items.read().slice() }

// Contents implements Field.
func (l *List[T]) Contents(int) any { return l.Slice() }

func (l *List[T]) draftAt(op byte, i int) []byte { return binary.AppendUvarint(l.draft(op), uint64(i)) }

// Append adds items at the end: all of them, even if a hook panics.
func (l *List[T]) Append(items []T) {
	checkRoom(l.Len() + len(items) - 1)
	if len(items) > 1 && l.hooked() {
		l.checkAuthority()
		panics.Each(l.entity.World.Logger, items, func(item T) { l.Insert(l.Len(), item) })
		return
	}
	for _, item := range items {
		l.Insert(l.Len(), item)
	}
}

// Insert puts item before index i.
func (l *List[T]) Insert(i int, item T) {
	if i < 0 || i > l.Len() {
		panic(fmt.Sprintf("kagami: index %d is out of range for inserting into a list of %d", i, l.Len()))
	}
	checkRoom(l.Len())
	if !l.recording() {
		l.items.edit(func(s *sequence[T]) { s.remove(i) }).insert(i, item)
		return
	}
	head := l.draftAt(wire.EditInsert, i)
	edit := appendItem(&l.journal, head, l.info().Value, &item)
	if l.record(edit, l.Len()+1); l.encodings != nil {
		l.encodings.insert(i, string(edit[len(head):]))
	}
	l.insert(i, item)
}

// Set replaces item i.
func (l *List[T]) Set(i int, item T) {
	if l.recording() {
		l.replace(i, l.At(i), item)
	} else {
		l.replaceUnspawned(i, l.At(i), item)
	}
}

// Update replaces item i with what change makes of a copy of it.
func (l *List[T]) Update(i int, change func(*T)) {
	recording := l.recording()
	if !recording {
		l.items.own()
	}
	item := l.At(i)
	old := item
	if !recording || l.hooked() {
		old = pack.Unshare(item)
	}
	if change(&item); recording {
		l.replace(i, old, item)
	} else {
		l.replaceUnspawned(i, old, item)
	}
}

func (l *List[T]) replaceUnspawned(i int, old, item T) {
	*l.items.edit(func(s *sequence[T]) { *s.at(i) = old }).at(i) = item
}

func (l *List[T]) replace(i int, old, item T) {
	head, was := l.draftAt(wire.EditSet, i), l.encoding(i)
	edit, differs := appendReplacement(&l.journal, head, was, &old, &item)
	if *l.items.live.at(i) = item; !differs {
		return
	}
	if l.record(edit, l.Len()); l.encodings != nil {
		*l.encodings.at(i) = string(edit[len(head):])
	}
	announce(&l.journal, Edit[int, T]{Op: Replaced, Key: i, Old: asWritten(&l.Slot, old, was), New: item})
}

// encoding returns the kept encoding of item i, or "".
func (l *List[T]) encoding(i int) string {
	if l.encodings == nil {
		return ""
	}
	return *l.encodings.at(i)
}

// Remove takes out item i.
func (l *List[T]) Remove(i int) {
	if l.items.read().check(i); !l.recording() {
		l.removeUnspawned(i, l.At(i))
		return
	}
	l.record(l.draftAt(wire.EditRemove, i), l.Len()-1)
	l.remove(i)
}

func (l *List[T]) removeUnspawned(i int, old T) {
	l.items.edit(func(s *sequence[T]) { s.insert(i, old) }).remove(i)
}

// Clear takes out every item.
func (l *List[T]) Clear() {
	if l.recording() && l.Len() > 0 {
		l.record(l.draft(wire.EditClear), 0)
	}
	l.Forget(nil)
}

func (l *List[T]) insert(i int, item T) {
	l.items.live.insert(i, item)
	announce(&l.journal, Edit[int, T]{Op: Added, Key: i, New: item})
}

func (l *List[T]) set(i int, item T) {
	old := l.At(i)
	*l.items.live.at(i) = item
	announce(&l.journal, Edit[int, T]{Op: Replaced, Key: i, Old: old, New: item})
}

func (l *List[T]) remove(i int) {
	var old T
	if l.hooked() {
		old = asWritten(&l.Slot, l.At(i), l.encoding(i))
	}
	if l.items.live.remove(i); l.encodings != nil {
		l.encodings.remove(i)
	}
	announce(&l.journal, Edit[int, T]{Op: Removed, Key: i, Old: old})
}

// Forget implements Field.
func (l *List[T]) Forget(*FieldInfo) {
	var edits []Edit[int, T]
	if l.hooked() {
		for i, old := range slices.Backward(l.Slice()) {
			edits = append(edits, Edit[int, T]{Op: Removed, Key: i, Old: asWritten(&l.Slot, old, l.encoding(i))})
		}
	}
	if l.items = (store[sequence[T]]{}); l.encodings != nil {
		l.encodings = new(sequence[string])
	}
	announceAll(&l.journal, edits)
}

func (l *List[T]) attach(s Slot) {
	l.journal = journal{Slot: s}
	l.items.attach()
}

func (l *List[T]) detach() {
	l.journal, l.encodings = journal{}, nil
	l.items.detach()
}

func (l *List[T]) rebase(_ *Entity, f *FieldInfo) error {
	if l.encodings = nil; !f.KeepsEncodings {
		return nil
	}
	var b []byte
	encodings := new(sequence[string])
	for i := range l.Len() {
		var err error
		if b, err = appendValue(b[:0], f.Value, l.items.read().at(i), 0); err != nil {
			return fmt.Errorf("item %d: %w", i, err)
		}
		encodings.insert(i, string(b))
	}
	l.encodings = encodings
	return nil
}

func (l *List[T]) appendItems(b []byte, f *FieldInfo) []byte {
	var i uint64
	head := func() []byte {
		i++
		return binary.AppendUvarint(append(b, wire.EditInsert), i-1)
	}
	if l.encodings != nil {
		l.encodings.each(func(encoding *string) { b = append(head(), *encoding...) })
	} else {
		l.items.live.each(func(item *T) { b = appendPlain(head(), f.Value, item) })
	}
	return b
}

func (l *List[T]) commit(b []byte, f *FieldInfo) ([]byte, error) {
	return l.flush(b, f, l.appendItems), nil
}

func (l *List[T]) appendSent(b []byte, f *FieldInfo) []byte { return appendWhole(b, f, l.appendItems) }

// Apply implements Field.
func (l *List[T]) Apply(f *FieldInfo, outer wire.Reader) wire.Reader {
	outer.Fail(l.readEdits(f, outer.Bytes(), listEditor[T]{func() { l.Forget(f) }, l.insert, l.set, l.remove}))
	return outer
}

// A listEditor makes the edits that readEdits has checked.
type listEditor[T any] struct {
	clear       func()
	insert, set func(i int, item T)
	remove      func(i int)
}

func (l *List[T]) readEdits(f *FieldInfo, edits []byte, to listEditor[T]) error {
	r := wire.NewReader(edits)
	for r.More() {
		op := r.Byte()
		if op == wire.EditClear {
			to.clear()
			continue
		}
		places := l.Len()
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
			to.insert(i, item)
		case op == wire.EditSet:
			to.set(i, item)
		case op == wire.EditRemove:
			to.remove(i)
		default:
			r.Failf("a list has no edit %d", op)
		}
	}
	return r.Err()
}

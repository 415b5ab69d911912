package state

import (
	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/wire"
)

// A ghost takes what a link says of its fields as a server's writes, so that the changes go on to
// this server's clients. Its values are always those of the link, and so serve as its baselines.

// MirrorField applies a field's part of a record, inside Mirror. A whole one counts from zero, and may be empty.
func (e *Entity) MirrorField(f *FieldInfo, encoded []byte, whole bool) error {
	return e.Field(f).mirror(f, encoded, whole)
}

func (v *Var[T]) mirror(f *FieldInfo, encoded []byte, whole bool) error {
	var now T
	var base int64
	if !whole && f.Kind.Integer() {
		base = integerOf(f.Kind, &v.Value)
	}
	if r := wire.NewReader(encoded); r.More() {
		if now = readValue[T](&r, f.Kind, base, pack.FromServer); r.Err() != nil {
			return r.Err()
		}
	}
	v.take(now)
	return nil
}

func (v *Var[T]) take(now T) {
	if v.Value = now; v.entity != nil {
		v.mark()
	}
}

func (v *Var[T]) assign(_ *FieldInfo, from Field) { v.take(pack.Unshare(from.(*Var[T]).Value)) }

func (v *Var[T]) inherit(f *FieldInfo, from Field) {
	old := from.(*Var[T])
	if v.sent = old.sent; f.Kind == wire.KindPacked {
		v.entity.extras.packed[f.Index] = old.entity.extras.packed[f.Index]
	}
}

func (j *journal) takeEdits(old *journal) { j.log, j.edits, j.resend = old.log, old.edits, old.resend }

func (l *List[T]) inherit(_ *FieldInfo, from Field) { l.takeEdits(&from.(*List[T]).journal) }

func (m *Map[K, V]) inherit(_ *FieldInfo, from Field) { m.takeEdits(&from.(*Map[K, V]).journal) }

func (l *List[T]) mirror(f *FieldInfo, encoded []byte, whole bool) error {
	if !whole {
		r := wire.NewReader(encoded)
		return l.readEdits(f, r.Bytes(), listEditor[T]{l.Clear, l.Insert, l.Set, l.Remove})
	}
	var scratch List[T]
	err := fill(&scratch, f, encoded)
	if err == nil {
		l.assign(f, &scratch)
	}
	return err
}

func (l *List[T]) assign(f *FieldInfo, from Field) {
	for _, edit := range listEdits(f.Value, l.Slice(), from.(*List[T]).Slice()) {
		switch edit.Op {
		case Added:
			l.Insert(edit.Key, pack.Unshare(edit.New))
		case Replaced:
			l.Set(edit.Key, pack.Unshare(edit.New))
		case Removed:
			l.Remove(edit.Key)
		}
	}
}

func (m *Map[K, V]) mirror(f *FieldInfo, encoded []byte, whole bool) error {
	if !whole {
		r := wire.NewReader(encoded)
		return m.readEdits(f, r.Bytes(), mapEditor[K, V]{m.Clear, m.Set, func(key K) { m.Delete(key) }})
	}
	var scratch Map[K, V]
	err := fill(&scratch, f, encoded)
	if err == nil {
		m.assign(f, &scratch)
	}
	return err
}

// assign keeps what adopt does.
func (m *Map[K, V]) assign(_ *FieldInfo, from Field) {
	now := from.(*Map[K, V]).items.read().first
	for _, old := range m.Pairs(m.Len()) {
		if now == nil || now.key != old.Key {
			m.Delete(old.Key)
			continue
		}
		m.Set(now.key, pack.Unshare(now.value))
		now = now.next
	}
	for ; now != nil; now = now.next {
		m.Set(now.key, pack.Unshare(now.value))
	}
}

package state

import (
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/kagami/kagami/internal/wire"
)

// A SavedField describes one field that a snapshot can hold: a Var, a collection or a plain field.
type SavedField struct {
	Name string
	wire.Layout
	Offset uintptr // of the value itself, or of the collection
	// GoKey and GoValue are the types of a collection's keys and values. Any other field has only a GoValue.
	GoKey, GoValue reflect.Type
	Access         func(unsafe.Pointer) Field // of a collection; it gives Items
	Plain          bool                       // nothing tells of a write to it
	Transient      bool                       // it is left out of saves, but moves with its object
}

// Items is the side of a collection that snapshots use. A list's keys are nil.
type Items interface {
	Len() int
	// EachItem visits the items in order. They must not be changed.
	EachItem(visit func(key, value unsafe.Pointer))
	// Fill replaces the items of an unspawned collection with those that read stores, for as long
	// as more says so. On an error it is empty.
	Fill(more func() bool, read func(key, value unsafe.Pointer) error) error
}

// EachItem implements Items.
func (l *List[T]) EachItem(visit func(key, value unsafe.Pointer)) {
	l.items.read().each(func(item *T) { visit(nil, unsafe.Pointer(item)) })
}

// Fill implements Items.
func (l *List[T]) Fill(more func() bool, read func(key, value unsafe.Pointer) error) error {
	var items sequence[T]
	var item, zero T
	for l.items.version = nil; more(); item = zero {
		if err := errors.Join(CheckLen(items.size+1), read(nil, unsafe.Pointer(&item))); err != nil {
			return err
		}
		items.insert(items.size, item)
	}
	l.items.live = items
	l.items.detach()
	return nil
}

// EachItem implements Items.
func (m *Map[K, V]) EachItem(visit func(key, value unsafe.Pointer)) {
	for e := m.items.read().first; e != nil; e = e.next {
		visit(unsafe.Pointer(&e.key), unsafe.Pointer(&e.value))
	}
}

// Fill implements Items.
func (m *Map[K, V]) Fill(more func() bool, read func(key, value unsafe.Pointer) error) error {
	var items table[K, V]
	var item Pair[K, V]
	for m.items.version = nil; more(); item = (Pair[K, V]{}) {
		if err := errors.Join(CheckLen(len(items.entries)+1), read(unsafe.Pointer(&item.Key), unsafe.Pointer(&item.Value))); err != nil {
			return err
		}
		if items.entries[item.Key] != nil {
			return errors.New("two entries have the same key")
		}
		items.insertAfter(items.last, item.Key, item.Value)
	}
	m.items.live = items
	m.items.detach()
	return nil
}

// CheckAttach returns the error that a server's Attach would. The entity is not spawned.
func (e *Entity) CheckAttach(t *Type) error {
	defer func(was *Type) { e.Type, e.extras = was, nil }(e.Type)
	e.Type = t
	for _, f := range t.Held {
		if !f.KeepsEncodings {
			continue
		}
		if err := e.Field(f).rebase(e, f); err != nil {
			return fmt.Errorf("field %s: %w", f.Name, err)
		}
	}
	return nil
}

// held returns the fields that are attached to an entity of w.
func (t *Type) held(w *World) []*FieldInfo {
	if w.Remote {
		return t.Fields
	}
	return t.Held
}

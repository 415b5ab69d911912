package identity

import (
	"errors"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// An Op is what an [Edit] did.
type Op uint8

// The operations. Clearing a collection shows as the removal of each item.
const (
	Added    = Op(state.Added)
	Replaced = Op(state.Replaced)
	Removed  = Op(state.Removed)
)

func (op Op) String() string {
	if op < Added || op > Removed {
		return fmt.Sprintf("op %d", uint8(op))
	}
	return [...]string{"added", "replaced", "removed"}[op-Added]
}

// An Edit is one change to a collection, as a hook hears of it.
type Edit[K, V any] struct {
	Op       Op
	Key      K // a List's index, a Map's key or a Set's member
	Old, New V // Old is zero for Added, and New for Removed
}

// A Collection is a pointer to a [List], a [Map] or a [Set].
//
// Collections send their edits, not their contents. Their zero values are empty, and they
// work before spawn too. Only the server edits them: on a client an edit panics. Each holds
// at most 4,194,304 items, and panics past that. Items are encoded as a [Var] is.
//
// An item that was changed in place, through a map, a slice or a pointer, is sent by the next
// Set or Update of it. A copy of an unspawned collection is independent of the original.
type Collection[K, V any] interface {
	edits(Edit[K, V])
}

// A List is a synced sequence. An index out of range panics, as with a slice.
// Reading, inserting or deleting an item takes logarithmic time, wherever it is.
type List[T any] struct {
	l state.List[T]
}

// Len returns the number of items.
func (l *List[T]) Len() int { return l.l.Len() }

// At returns item i.
func (l *List[T]) At(i int) T { return l.l.At(i) }

// All yields each index and item.
func (l *List[T]) All() iter.Seq2[int, T] {
	return func(yield func(int, T) bool) {
		for i := 0; i < l.Len(); i++ {
			if !yield(i, l.At(i)) {
				return
			}
		}
	}
}

// Values yields each item.
func (l *List[T]) Values() iter.Seq[T] {
	return func(yield func(T) bool) { l.All()(func(_ int, item T) bool { return yield(item) }) }
}

// Append adds items at the end.
func (l *List[T]) Append(items ...T) { l.l.Append(items) }

// Insert puts item at index i, which may be Len.
func (l *List[T]) Insert(i int, item T) { l.l.Insert(i, item) }

// Set replaces item i. An equal item sends nothing.
func (l *List[T]) Set(i int, item T) { l.l.Set(i, item) }

// Update lets change edit item i in place, and sends that item alone.
// change must do nothing else to the object.
func (l *List[T]) Update(i int, change func(item *T)) { l.l.Update(i, change) }

// Delete takes out item i. Those after it move up.
func (l *List[T]) Delete(i int) { l.l.Remove(i) }

// Clear takes out every item.
func (l *List[T]) Clear() { l.l.Clear() }

// String prints the items as %v prints a slice.
func (l List[T]) String() string { return fmt.Sprint(l.l.Slice()) }

func (*List[T]) edits(Edit[int, T]) {}

func (*List[T]) describe() (d description, err error) {
	d.access = func(p unsafe.Pointer) state.Field { return &(*List[T])(p).l }
	d.layout.Kind, d.plain, d.value = wire.KindList, plain[T](), reflect.TypeFor[T]()
	d.layout.Value, err = kindOf(reflect.TypeFor[T]())
	return d, err
}

// A Map is a synced dictionary. It iterates in the order in which its keys were added,
// on the server and on every client. A key is made of integers, booleans and strings.
type Map[K comparable, V any] struct {
	m state.Map[K, V]
}

// Len returns the number of entries.
func (m *Map[K, V]) Len() int { return m.m.Len() }

// Get returns the value of key, and whether it has one.
func (m *Map[K, V]) Get(key K) (V, bool) { return m.m.Get(key) }

// All yields each key and value. The map may be edited meanwhile.
func (m *Map[K, V]) All() iter.Seq2[K, V] { return m.m.All }

// Set adds or replaces the value of key. An equal value sends nothing.
func (m *Map[K, V]) Set(key K, value V) { m.m.Set(key, value) }

// Update lets change edit the value of key in place, and reports whether there is one.
// change must do nothing else to the object.
func (m *Map[K, V]) Update(key K, change func(value *V)) bool { return m.m.Update(key, change) }

// Delete takes out key, and reports whether it was there.
func (m *Map[K, V]) Delete(key K) bool { return m.m.Delete(key) }

// Clear takes out every entry.
func (m *Map[K, V]) Clear() { m.m.Clear() }

// String prints the entries as %v prints a map, but in order.
func (m Map[K, V]) String() string {
	entries := make([]string, 0, m.Len())
	for key, value := range m.All() {
		entries = append(entries, fmt.Sprintf("%v:%v", key, value))
	}
	return "map[" + strings.Join(entries, " ") + "]"
}

func (*Map[K, V]) edits(Edit[K, V]) {}

func (*Map[K, V]) describe() (description, error) {
	key, keyErr := keyKindOf(reflect.TypeFor[K]())
	value, valueErr := kindOf(reflect.TypeFor[V]())
	return description{
		layout: wire.Layout{Kind: wire.KindMap, Key: key, Value: value},
		key:    reflect.TypeFor[K](),
		value:  reflect.TypeFor[V](),
		plain:  plain[K]() && plain[V](),
		access: func(p unsafe.Pointer) state.Field { return &(*Map[K, V])(p).m },
	}, errors.Join(keyErr, valueErr)
}

// A Set is a synced set. It is ordered, and its members are restricted, as a [Map]'s keys are.
type Set[T comparable] struct {
	m state.Map[T, struct{}]
}

// Len returns the number of members.
func (s *Set[T]) Len() int { return s.m.Len() }

// Has reports whether member is in the set.
func (s *Set[T]) Has(member T) bool {
	_, ok := s.m.Get(member)
	return ok
}

// All yields each member. The set may be edited meanwhile.
func (s *Set[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) { s.m.All(func(member T, _ struct{}) bool { return yield(member) }) }
}

// Add puts member in the set, and reports whether it is new.
func (s *Set[T]) Add(member T) bool {
	had := s.Has(member)
	s.m.Set(member, struct{}{})
	return !had
}

// Delete takes out member, and reports whether it was there.
func (s *Set[T]) Delete(member T) bool { return s.m.Delete(member) }

// Clear takes out every member.
func (s *Set[T]) Clear() { s.m.Clear() }

// String prints the members as %v prints a slice.
func (s Set[T]) String() string { return fmt.Sprint(s.members()) }

func (s *Set[T]) members() []T { return slices.AppendSeq(make([]T, 0, s.Len()), s.All()) }

func (*Set[T]) edits(Edit[T, struct{}]) {}

func (*Set[T]) describe() (d description, err error) {
	d.access = func(p unsafe.Pointer) state.Field { return &(*Set[T])(p).m }
	d.layout.Kind, d.plain, d.key = wire.KindSet, plain[T](), reflect.TypeFor[T]()
	d.layout.Key, err = keyKindOf(reflect.TypeFor[T]())
	return d, err
}

package save

import (
	"bytes"
	"reflect"
	"slices"
	"unsafe"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/pack"
)

var netIDType = reflect.TypeFor[identity.NetID]()

// IsRef reports whether t is an identity.Ref or NetID, the only types of their kind in that package.
func IsRef(t reflect.Type) bool {
	return t.Kind() == reflect.Uint64 && t.PkgPath() == netIDType.PkgPath()
}

func holdsRef(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Struct:
		for f := range t.Fields() {
			if holdsRef(f.Type, seen) {
				return true
			}
		}
	case reflect.Map:
		return holdsRef(t.Key(), seen) || holdsRef(t.Elem(), seen)
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return holdsRef(t.Elem(), seen)
	}
	return IsRef(t)
}

// A rewriter replaces the references in decoded values. It goes by their Go types, because msgpack
// has only integers, and so it also finds those in a type that encodes itself.
type rewriter struct {
	replace func(id uint64) uint64 // nil if references stay as they are
	holds   map[reflect.Type]bool
	visited map[reflect.Value]bool // pointers, which such a type may share or loop through
}

func (w *rewriter) matters(t reflect.Type) bool {
	if w.replace == nil || t == nil {
		return false
	}
	holds, known := w.holds[t]
	if !known {
		holds = holdsRef(t, map[reflect.Type]bool{})
		w.holds[t] = holds
	}
	return holds
}

// rewrite takes the value of type t at p.
func (w *rewriter) rewrite(t reflect.Type, p unsafe.Pointer) {
	if !w.matters(t) {
		return
	}
	switch v := reflect.NewAt(t, p).Elem(); t.Kind() {
	case reflect.Uint64:
		if id := (*uint64)(p); *id != 0 {
			*id = w.replace(*id)
		}
	case reflect.Struct:
		for f := range t.Fields() {
			w.rewrite(f.Type, unsafe.Add(p, f.Offset))
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			w.rewrite(t.Elem(), v.Index(i).Addr().UnsafePointer())
		}
	case reflect.Pointer:
		if target := reflect.NewAt(t.Elem(), v.UnsafePointer()); !v.IsNil() && !w.visited[target] {
			w.visited[target] = true
			w.rewrite(t.Elem(), v.UnsafePointer())
		}
	case reflect.Map:
		if v.Len() > 0 {
			v.Set(w.rewrittenMap(v))
		}
	}
}

// rewrittenMap goes through the keys in order, so that the same input gets the same new ids.
func (w *rewriter) rewrittenMap(v reflect.Value) reflect.Value {
	type entry struct {
		order      []byte
		key, value reflect.Value // pointers
	}
	t, entries := v.Type(), make([]entry, 0, v.Len())
	for key, value := range v.Seq2() {
		e := entry{key: reflect.New(t.Key()), value: reflect.New(t.Elem())}
		e.key.Elem().Set(key)
		e.value.Elem().Set(value)
		e.order, _ = pack.Append(nil, e.key.Interface()) // a key with no encoding only loses its place
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b entry) int { return bytes.Compare(a.order, b.order) })
	rewritten := reflect.MakeMapWithSize(t, len(entries))
	for _, e := range entries {
		w.rewrite(t.Key(), e.key.UnsafePointer())
		w.rewrite(t.Elem(), e.value.UnsafePointer())
		rewritten.SetMapIndex(e.key.Elem(), e.value.Elem())
	}
	return rewritten
}

package save

import (
	"reflect"

	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/state"
)

// Unsaved lists the fields of types that no snapshot holds, and whose tags do not say so.
func Unsaved(types []*state.Type) (names []string) {
	for _, t := range types {
		if t.Transient {
			continue
		}
		for _, name := range t.Unsaved {
			names = append(names, t.Name+"."+name)
		}
		for _, f := range t.Saved {
			if f.GoValue != nil && !f.Transient {
				names = appendOmitted(names, t.Name+"."+f.Name, f.GoValue, map[reflect.Type]bool{})
			}
		}
	}
	return names
}

// appendOmitted appends the fields inside a saved value that msgpack is told to leave out.
func appendOmitted(names []string, path string, t reflect.Type, seen map[reflect.Type]bool) []string {
	if seen[t] || pack.EncodesItself(t) {
		return names
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return appendOmitted(names, path, t.Elem(), seen)
	case reflect.Struct:
		for f := range t.Fields() {
			if f.Tag.Get("msgpack") != "-" {
				names = appendOmitted(names, path+"."+f.Name, f.Type, seen)
			} else if f.Tag.Get("sync") != "nosave" {
				names = append(names, path+"."+f.Name)
			}
		}
	}
	return names
}

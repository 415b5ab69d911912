package pack

import "reflect"

// Replicated marks the state of a replicated object. A struct that has a field of such a
// type is refused, and so is any that embeds that struct.
type Replicated interface{ MarkReplicated() }

func isReplicated(t reflect.Type, seen map[reflect.Type]bool) bool {
	if t.Kind() != reflect.Struct || seen[t] {
		return false
	}
	seen[t] = true
	for f := range t.Fields() {
		inner := f.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		if implements[Replicated](f.Type) || f.Anonymous && isReplicated(inner, seen) {
			return true
		}
	}
	return false
}

package identity

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/kagami/kagami/internal/state"
)

// A Var is a synced value. Its zero value holds the zero T, and it works before spawn too.
//
// Booleans, numbers, strings, [Vec3], [Quat] and [Ref] have compact codecs and compare by
// their bits. Any other T travels as msgpack, and is sent when its encoding changes; its hooks
// compare with reflect.DeepEqual. If you change such a value in place, Set it again.
type Var[T any] struct {
	v state.Var[T]
}

// Get returns the value.
func (v *Var[T]) Get() T { return v.v.Value }

// Set writes the value. Observers get the last one of each tick, if it differs from the
// one they have. On a client it panics, unless the client owns the object and the field is
// tagged `sync:"client"`, or is tagged `sync:"predicted"` and this is the object's step.
func (v *Var[T]) Set(value T) { v.v.Set(value) }

// String prints the value as %v does.
func (v Var[T]) String() string { return fmt.Sprint(v.v.Value) }

func (v *Var[T]) describe() (d description, err error) {
	d.access = func(p unsafe.Pointer) state.Field { return &(*Var[T])(p).v }
	d.plain, d.value, d.valueAt = plain[T](), reflect.TypeFor[T](), unsafe.Offsetof(v.v.Value)
	d.layout.Kind, err = kindOf(reflect.TypeFor[T]())
	return d, err
}

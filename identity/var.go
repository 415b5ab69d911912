package identity

import (
	"reflect"
	"unsafe"

	"github.com/kagami/kagami/internal/state"
)

// A Var is a synced value. Its zero value holds the zero T, and it works before spawn too.
//
// Booleans, numbers, strings, [Vec3], [Quat] and [Ref] have compact codecs and compare by
// their bits. Any other T travels as msgpack, and is sent when its encoding changes; its hooks
// compare with reflect.DeepEqual. Do not mutate what such a value refers to after Set or Get.
type Var[T any] struct {
	v state.Var[T]
}

// Get returns the value.
func (v *Var[T]) Get() T { return v.v.Value }

// Set writes the value. Observers get the last one of each tick, if it differs from the
// one they have. On a client it panics, unless the client owns the object and the field is
// tagged `sync:"client"`.
func (v *Var[T]) Set(value T) { v.v.Set(value) }

func (*Var[T]) describe() (d description, err error) {
	d.access = func(p unsafe.Pointer) state.Field { return &(*Var[T])(p).v }
	d.plain = plain[T]()
	d.layout.Kind, err = kindOf(reflect.TypeFor[T]())
	return d, err
}

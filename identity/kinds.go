package identity

import (
	"fmt"
	"reflect"

	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/wire"
)

var directKinds = map[reflect.Kind]wire.Kind{
	reflect.Bool:    wire.KindBool,
	reflect.Int8:    wire.KindInt8,
	reflect.Int16:   wire.KindInt16,
	reflect.Int32:   wire.KindInt32,
	reflect.Int64:   wire.KindInt64,
	reflect.Int:     wire.KindInt64,
	reflect.Uint8:   wire.KindUint8,
	reflect.Uint16:  wire.KindUint16,
	reflect.Uint32:  wire.KindUint32,
	reflect.Uint64:  wire.KindUint64,
	reflect.Uint:    wire.KindUint64,
	reflect.Float32: wire.KindFloat32,
	reflect.Float64: wire.KindFloat64,
	reflect.String:  wire.KindString,
}

func kindOf(t reflect.Type) (wire.Kind, error) {
	switch kind, direct := directKinds[t.Kind()]; {
	case direct && t.Implements(reflect.TypeFor[interface{ isRef() }]()):
		return wire.KindRef, nil
	case direct:
		return kind, nil
	case t == reflect.TypeFor[Vec3]():
		return wire.KindVec3, nil
	case t == reflect.TypeFor[Quat]():
		return wire.KindQuat, nil
	}
	return wire.KindPacked, pack.Check(t)
}

// plain reports whether a value of T is sure to keep its encoding.
func plain[T any]() bool {
	kind, _ := kindOf(reflect.TypeFor[T]())
	return kind != wire.KindPacked || pack.Plain(reflect.TypeFor[T]())
}

func keyKindOf(t reflect.Type) (wire.Kind, error) {
	if !staysEqual(t) {
		return 0, fmt.Errorf("%v cannot be a key: a key is made of integers, booleans and strings", t)
	}
	return kindOf(t)
}

// staysEqual reports whether a value of t is sure to equal its decoded copy.
// Pointers and NaN do not.
func staysEqual(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return staysEqual(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if !staysEqual(f.Type) || f.Tag.Get("msgpack") == "-" {
				return false
			}
		}
		return true
	}
	kind := directKinds[t.Kind()]
	return kind.Integer() || kind == wire.KindString
}

package pack

import (
	"math"
	"reflect"
)

// usableKey reports whether a map can store key and find it again, which a NaN
// prevents, as does a slice or map inside an `any`.
func usableKey(key reflect.Value) bool {
	switch key.Kind() {
	case reflect.Slice, reflect.Map, reflect.Func:
		return false
	case reflect.Float32, reflect.Float64:
		return !math.IsNaN(key.Float())
	case reflect.Interface:
		return usableKey(key.Elem())
	case reflect.Array:
		for i := range key.Len() {
			if !usableKey(key.Index(i)) {
				return false
			}
		}
	case reflect.Struct:
		for i := range key.NumField() {
			if !usableKey(key.Field(i)) {
				return false
			}
		}
	}
	return true
}

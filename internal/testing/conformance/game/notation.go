package game

import (
	"bytes"
	"encoding/hex"
	"math"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/testing/conformance/script"
)

func isRef(t reflect.Type) bool {
	return t == reflect.TypeFor[AnyRef]() || t == reflect.TypeFor[identity.Ref[*Pilot]]()
}

// Notation returns a value of the schema as the suite's JSON has it.
func Notation(value any) any { return notation(reflect.ValueOf(value)) }

func notation(v reflect.Value) any {
	switch x := v.Interface().(type) {
	case identity.Vec3:
		return []any{floatNotation(x.X), floatNotation(x.Y), floatNotation(x.Z)}
	case identity.Quat:
		return []any{floatNotation(x.X), floatNotation(x.Y), floatNotation(x.Z), floatNotation(x.W)}
	case time.Time:
		return float64(x.UnixMilli())
	case Word:
		return x.text
	case Color:
		return float64(x.Gray)
	case [4]byte:
		return hex.EncodeToString(x[:])
	case []byte:
		return hex.EncodeToString(x)
	}
	switch k := v.Kind(); {
	case k == reflect.Int64:
		return strconv.FormatInt(v.Int(), 10)
	case k == reflect.Uint64 && !isRef(v.Type()):
		return strconv.FormatUint(v.Uint(), 10)
	case v.CanInt():
		return float64(v.Int())
	case v.CanUint():
		return float64(v.Uint())
	case v.CanFloat():
		return floatNotation(v.Float())
	case k == reflect.String:
		return v.String()
	case k == reflect.Bool:
		return v.Bool()
	case k == reflect.Pointer && v.IsNil():
		return nil
	case k == reflect.Pointer:
		return notation(v.Elem())
	case k == reflect.Slice, k == reflect.Array:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = notation(v.Index(i))
		}
		return items
	case k == reflect.Map:
		return mapNotation(v)
	case k == reflect.Struct:
		fields := map[string]any{}
		for _, key := range keysOf(v.Type()) {
			fields[key.Name] = notation(v.FieldByName(key.Field.Name))
		}
		return fields
	}
	// An any, whose integers JavaScript cannot tell from floats.
	return script.Item{v.Interface()}.Plain()[0]
}

func keysOf(t reflect.Type) []pack.Key {
	_, keys, _ := pack.Describe(t) // registration has checked t
	return keys
}

func floatNotation(x float64) any {
	switch {
	case math.IsNaN(x):
		return "NaN"
	case math.IsInf(x, 1):
		return "Infinity"
	case math.IsInf(x, -1):
		return "-Infinity"
	case x == 0 && math.Signbit(x):
		return "-0"
	}
	return x
}

// mapNotation lists the entries in the order in which Go sends them.
func mapNotation(v reflect.Value) []any {
	encode := func(key reflect.Value) []byte {
		b, _ := pack.Append(nil, key.Interface())
		return b
	}
	keys, entries := v.MapKeys(), []any{}
	slices.SortFunc(keys, func(a, b reflect.Value) int { return bytes.Compare(encode(a), encode(b)) })
	for _, key := range keys {
		entries = append(entries, []any{notation(key), notation(v.MapIndex(key))})
	}
	return entries
}

// Parse undoes Notation. It panics on what is no T.
func Parse[T any](noted any) T { return ParseAs(reflect.TypeFor[T](), noted).(T) }

// ParseAs is Parse for a value of type t.
func ParseAs(t reflect.Type, noted any) any {
	v := reflect.New(t).Elem()
	parse(v, noted)
	return v.Interface()
}

func parse(v reflect.Value, noted any) {
	switch p := v.Addr().Interface().(type) {
	case *identity.Vec3, *identity.Quat:
		for i, part := range noted.([]any) {
			parse(v.Field(i), part)
		}
	case *time.Time:
		*p = time.UnixMilli(int64(noted.(float64))).UTC()
	case *Word:
		p.text = noted.(string)
	case *Color:
		p.Gray = uint8(noted.(float64))
	case *[4]byte:
		*p = [4]byte(Parse[[]byte](noted))
	case *[]byte:
		*p = must(hex.DecodeString(noted.(string)))
	case *any:
		*p = noted
	default:
		parseByKind(v, noted)
	}
}

func parseByKind(v reflect.Value, noted any) {
	text, isText := noted.(string)
	switch k := v.Kind(); {
	case v.CanInt() && isText:
		v.SetInt(must(strconv.ParseInt(text, 10, 64)))
	case v.CanUint() && isText:
		v.SetUint(must(strconv.ParseUint(text, 10, 64)))
	case v.CanFloat() && isText:
		v.SetFloat(must(strconv.ParseFloat(text, 64)))
	case k == reflect.Pointer && noted == nil:
	case k == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		parse(v.Elem(), noted)
	case k == reflect.Slice, k == reflect.Array:
		items := noted.([]any)
		if k == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		}
		for i, item := range items {
			parse(v.Index(i), item)
		}
	case k == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for _, entry := range noted.([]any) {
			pair := entry.([]any)
			v.SetMapIndex(reflect.ValueOf(ParseAs(v.Type().Key(), pair[0])), reflect.ValueOf(ParseAs(v.Type().Elem(), pair[1])))
		}
	case k == reflect.Struct:
		for _, key := range keysOf(v.Type()) {
			parse(v.FieldByName(key.Field.Name), noted.(map[string]any)[key.Name])
		}
	default:
		v.Set(reflect.ValueOf(noted).Convert(v.Type()))
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

package game

import (
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"time"
)

// Pick returns one of the options.
func Pick[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

// Random returns a value of the schema, which is often at the edge of its range.
func Random[T any](r *rand.Rand) (value T) {
	randomize(r, reflect.ValueOf(&value).Elem(), 3)
	return value
}

var (
	// The edges of a float64's integers, and of each width of MessagePack, both ways.
	integers = []int64{
		0, 1, 2, -1, -32, -33, 127, 128, -128, -129, 255, 256, 32767, -32768, 65535, 65536,
		math.MaxInt32, math.MinInt32, math.MaxUint32, 1 << 32, 1<<53 + 1, -1<<53 - 1, math.MaxInt64, math.MinInt64,
	}
	floats = []float64{0, 1, -2.5, 0.1, 1e-40, 16777217, 1e30, math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1)}
	// The longest two take wider headers. A text decoder drops a leading byte order mark unless it is told not to.
	texts    = []string{"", "axe", "bow", "鏡", "🪞 \"a\"\n\x00", "__proto__", "\ufeffmark", strings.Repeat("é", 16), strings.Repeat("rope ", 52)}
	times    = []time.Time{{}, time.Unix(0, 0), time.Unix(1_700_000_000, 0), time.UnixMilli(1_700_000_000_123), time.UnixMilli(-1001), time.Unix(1<<34, 5e6)}
	unknowns = []any{nil, true, "text", -7.0, 0.5, []any{1.0, "a", nil}, map[string]any{"a": []any{}, "b": map[string]any{"c": false}}}
)

func randomize(r *rand.Rand, v reflect.Value, depth int) {
	switch p := v.Addr().Interface().(type) {
	case *time.Time:
		*p = Pick(r, times...).UTC()
		return
	case *Word:
		p.text = Pick(r, texts...)
		return
	case *any:
		*p = Pick(r, unknowns...)
		return
	}
	size := r.IntN(max(depth, 0) + 1)
	switch k := v.Kind(); {
	case isRef(v.Type()):
		// None is a netId that the target of a transfer has yet to give out, which it would rewrite.
		v.SetUint(Pick[uint64](r, 0, 1, 2, 3, 5000, 1<<53-1))
	case v.CanInt():
		v.SetInt(Pick(r, integers...))
	case v.CanUint():
		v.SetUint(uint64(Pick(r, integers...)))
	case v.CanFloat():
		v.SetFloat(Pick(r, floats...))
	case k == reflect.Bool:
		v.SetBool(r.IntN(2) == 0)
	case k == reflect.String:
		v.SetString(Pick(r, texts...))
	case k == reflect.Struct:
		for i := range v.NumField() {
			randomize(r, v.Field(i), depth)
		}
	case k == reflect.Array, k == reflect.Slice && size > 0:
		if k == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), size, size))
		}
		for i := range v.Len() {
			randomize(r, v.Index(i), depth-1)
		}
	case size == 0:
	case k == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		randomize(r, v.Elem(), depth-1)
	case k == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range size {
			key, elem := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			randomize(r, key, depth-1)
			randomize(r, elem, depth-1)
			v.SetMapIndex(key, elem)
		}
	}
}

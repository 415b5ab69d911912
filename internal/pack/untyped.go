package pack

import (
	"bytes"
	"math"
	"reflect"
)

const (
	anySize = 16 // an interface value
	boxSize = 24 // the most that an interface value points at here
)

// untyped decodes the next value for an `any`. The result is nil, or a bool,
// int64, uint64 (above the range of int64 only), float32, float64, string,
// []byte, time.Time, []any, map[string]any or, when some key is not a string,
// map[any]any.
func (d *decoder) untyped() (any, error) {
	t, err := d.next()
	if err != nil || t.kind == tokenNil {
		return nil, err
	}
	d.cost += costValue
	if err := d.spend(1, boxSize); err != nil {
		return nil, err
	}
	switch t.kind {
	case tokenBool:
		return t.n != 0, nil
	case tokenUint, tokenNegative:
		if t.kind == tokenUint && t.n > math.MaxInt64 {
			return t.n, nil
		}
		return int64(t.n), nil
	case tokenFloat32:
		return math.Float32frombits(uint32(t.n)), nil
	case tokenFloat64:
		return math.Float64frombits(t.n), nil
	case tokenString:
		return string(d.payload(t)), d.spend(t.n, 1)
	case tokenBinary:
		return bytes.Clone(d.payload(t)), d.spend(t.n, 1)
	case tokenTime:
		return d.instant(t), nil
	case tokenArray:
		return d.untypedList(t.n)
	default:
		return d.untypedMap(t.n)
	}
}

func (d *decoder) untypedList(n uint64) ([]any, error) {
	err := d.spend(n, anySize)
	if err != nil {
		return nil, err
	}
	list := make([]any, n)
	for i := range list {
		if list[i], err = d.untyped(); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (d *decoder) untypedMap(n uint64) (any, error) {
	pairs, err := d.untypedList(2 * n)
	if err != nil {
		return nil, err
	}
	if err := d.spendOnMap(n, 2*anySize); err != nil {
		return nil, err
	}
	allStrings := true
	for i := 0; i < len(pairs); i += 2 {
		if _, ok := pairs[i].(string); ok {
			continue
		}
		allStrings = false
		if !usableKey(reflect.ValueOf(pairs[i])) {
			return nil, errKey
		}
	}
	if allStrings {
		return mapOf[string](pairs)
	}
	return mapOf[any](pairs)
}

// mapOf makes a map from alternating keys and values.
func mapOf[K comparable](pairs []any) (map[K]any, error) {
	m := make(map[K]any, len(pairs)/2)
	for i := 0; i < len(pairs); i += 2 {
		key, _ := pairs[i].(K) // only a nil key fails, and stays nil
		m[key] = pairs[i+1]
	}
	if len(m) != len(pairs)/2 {
		return nil, errRepeated
	}
	return m, nil
}

package pack

import (
	"errors"
	"math"
	"reflect"
)

// ErrUnknownField reports a key that its struct does not have.
var ErrUnknownField = errors.New("unknown field")

// DecodeExact is [Decode] for stored values. It loses nothing: it also refuses an unknown struct
// key, one in another case, and a number that a float would round.
func DecodeExact(b []byte, into any) error {
	d := decoder{reader: reader{b: b}, budget: budget{memory: relayedMemory + memoryPerByte*uint64(len(b))}, exact: true}
	return d.decode(into, MaxDepth)
}

// checkFloat follows the storing of t, a number, in the float v.
func checkFloat(t token, v reflect.Value) error {
	f, _ := t.float()
	exact := v.Float() == f || math.IsNaN(f)
	switch t.kind {
	case tokenUint:
		exact = v.Float() < 1<<64 && uint64(v.Float()) == t.n
	case tokenNegative:
		exact = int64(v.Float()) == int64(t.n)
	}
	if !exact {
		return malformed("%s would round %v", v.Type(), f)
	}
	return nil
}

// EncodesItself reports whether a t travels by methods of its own, and not field by field.
func EncodesItself(t reflect.Type) bool {
	f, _ := methodsForm(t)
	return f != 0
}

package pack

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/vmihailenco/msgpack/v5"
)

// Append appends the encoding of v, normally a pointer to the value, to dst.
// On error it returns dst as it was, though its spare capacity may be written.
// It refuses a type that [Check] refuses, and with [ErrTooDeep] a value that is
// cyclic or nested beyond [MaxDepth]; [Scan] applies a lower limit. A panic in a
// type's own method is an error too.
//
// Equal values give equal bytes, and maps are sorted by their encoded keys. But
// floats go by their bits (0 and -0 differ), times by their instant, nil differs
// from empty, and a type that encodes itself answers for its own order and its
// own cycles.
func Append(dst []byte, v any) ([]byte, error) {
	e := encoders.Get().(*encoder)
	e.out = dst
	err := e.dynamic(reflect.ValueOf(v), 0, 0)
	out := e.out
	e.out = nil
	encoders.Put(e)
	if err != nil {
		return dst, err
	}
	return out, nil
}

var encoders = sync.Pool{New: func() any {
	e := &encoder{tokens: msgpack.NewEncoder(nil)}
	e.resetTokens()
	return e
}}

type encoder struct {
	out    output
	tokens *msgpack.Encoder // writes to out
}

func (e *encoder) resetTokens() {
	e.tokens.Reset(&e.out)
	e.tokens.UseCompactInts(true)
	e.tokens.SetSortMapKeys(true)
}

// output is a writer that appends to a slice.
type output []byte

func (o *output) Write(b []byte) (int, error) {
	*o = append(*o, b...)
	return len(b), nil
}

func (o *output) WriteByte(c byte) error {
	*o = append(*o, c)
	return nil
}

// dynamic encodes a value whose type was not known in advance.
func (e *encoder) dynamic(v reflect.Value, depth, hops int) error {
	if !v.IsValid() {
		return e.tokens.EncodeNil()
	}
	p, err := planFor(v.Type())
	if err != nil {
		return err
	}
	return e.value(p, v, depth, hops)
}

// value encodes v inside depth containers. hops counts the pointers followed
// since the last container, since an `any` can point at itself without one.
func (e *encoder) value(p *plan, v reflect.Value, depth, hops int) error {
	switch v.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		if v.IsNil() {
			return e.tokens.EncodeNil()
		}
	}
	switch p.form {
	case formBool:
		return e.tokens.EncodeBool(v.Bool())
	case formInt:
		return e.tokens.EncodeInt(v.Int())
	case formUint:
		return e.tokens.EncodeUint(v.Uint())
	case formFloat:
		if v.Kind() == reflect.Float32 {
			return e.tokens.EncodeFloat32(float32(v.Float()))
		}
		return e.tokens.EncodeFloat64(v.Float())
	case formString:
		return e.tokens.EncodeString(v.String())
	case formBytes:
		if v.Kind() == reflect.Array {
			v = addressable(v)
		}
		return e.binary(v.Bytes())
	case formTime:
		t, _ := reflect.TypeAssert[time.Time](v)
		return e.tokens.EncodeTime(t)
	case formAny:
		return e.dynamic(v.Elem(), depth, hops)
	case formPointer:
		if hops == MaxDepth {
			return ErrTooDeep
		}
		return e.value(p.elem, v.Elem(), depth, hops+1)
	case formMsgpack, formBinary, formText:
		return e.custom(p, v, depth)
	}
	if depth == MaxDepth {
		return ErrTooDeep
	}
	switch p.form {
	case formList:
		return e.list(p, v, depth+1)
	case formMap:
		return e.sortedMap(p, v, depth+1)
	default:
		return e.structure(p, v, depth+1)
	}
}

// binary writes b as a binary even when it is nil.
func (e *encoder) binary(b []byte) error {
	err := e.tokens.EncodeBytesLen(len(b))
	e.out = append(e.out, b...)
	return err
}

func (e *encoder) list(p *plan, v reflect.Value, depth int) error {
	if err := e.tokens.EncodeArrayLen(v.Len()); err != nil {
		return err
	}
	for i := range v.Len() {
		if err := e.value(p.elem, v.Index(i), depth, 0); err != nil {
			return err
		}
	}
	return nil
}

func (e *encoder) structure(p *plan, v reflect.Value, depth int) error {
	n := 0
	for i := range p.fields {
		if !p.fields[i].omitted(v) {
			n++
		}
	}
	if err := e.tokens.EncodeMapLen(n); err != nil {
		return err
	}
	for i := range p.fields {
		f := &p.fields[i]
		if f.omitted(v) {
			continue
		}
		if err := e.tokens.EncodeString(f.name); err != nil {
			return err
		}
		if err := e.value(f.plan, v.FieldByIndex(f.index), depth, 0); err != nil {
			return err
		}
	}
	return nil
}

// sortedMap writes the entries in Go's order and then moves them into place.
func (e *encoder) sortedMap(p *plan, v reflect.Value, depth int) error {
	if err := e.tokens.EncodeMapLen(v.Len()); err != nil || v.Len() == 0 {
		return err
	}
	type entry struct{ start, keyEnd, end int }
	entries := make([]entry, 0, v.Len())
	first := len(e.out)
	key, elem := reflect.New(p.key.typ).Elem(), reflect.New(p.elem.typ).Elem()
	for it := v.MapRange(); it.Next(); {
		key.SetIterKey(it)
		elem.SetIterValue(it)
		if !usableKey(key) {
			return fmt.Errorf("%s has a NaN key", p.typ)
		}
		start := len(e.out)
		if err := e.value(p.key, key, depth, 0); err != nil {
			return err
		}
		keyEnd := len(e.out)
		if err := e.value(p.elem, elem, depth, 0); err != nil {
			return err
		}
		entries = append(entries, entry{start, keyEnd, len(e.out)})
	}
	byKey := func(a, b entry) int {
		return bytes.Compare(e.out[a.start:a.keyEnd], e.out[b.start:b.keyEnd])
	}
	slices.SortFunc(entries, byKey)
	sorted := make([]byte, 0, len(e.out)-first)
	for i, en := range entries {
		if i > 0 && byKey(entries[i-1], en) == 0 {
			return fmt.Errorf("%s has two keys with the same encoding", p.typ)
		}
		sorted = append(sorted, e.out[en.start:en.end]...)
	}
	copy(e.out[first:], sorted)
	return nil
}

// addressable returns v, or a copy if v has no address.
func addressable(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v
	}
	c := reflect.New(v.Type()).Elem()
	c.Set(v)
	return c
}

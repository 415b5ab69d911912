package predict

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// A Codec writes and reads inputs of the type I: a mask of the fields that are not zero, and
// then their values. An input that is all zero takes no bytes.
type Codec[I any] struct{ fields []field }

type field struct {
	wire.InputField
	goType reflect.Type // nil if only the peer has the field
	offset uintptr
}

// NewCodec returns the Codec for the inputs of objects of type t, or says why there can be none.
func NewCodec[I any](t *state.Type) (Codec[I], error) {
	var c Codec[I]
	if t.OwnerMoves {
		return c, fmt.Errorf("kagami: a %s cannot be predicted, since its owner moves it: take `sync:\"client\"` off its Identity", t.Name)
	}
	if err := c.add(reflect.TypeFor[I](), "", 0); err != nil {
		return c, fmt.Errorf("kagami: %v cannot be an input: %w", reflect.TypeFor[I](), err)
	}
	return c, nil
}

func (c *Codec[I]) add(t reflect.Type, path string, offset uintptr) (err error) {
	f := field{wire.InputField{Name: strings.TrimPrefix(path, ".")}, t, offset}
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Struct:
		for i := 0; i < t.NumField() && err == nil; i++ {
			err = c.add(t.Field(i).Type, path+"."+t.Field(i).Name, offset+t.Field(i).Offset)
		}
		return err
	case t.Kind() == reflect.Array:
		for i := 0; i < t.Len() && err == nil; i++ {
			err = c.add(t.Elem(), path+"."+strconv.Itoa(i), offset+uintptr(i)*t.Elem().Size())
		}
		return err
	case len(c.fields) == wire.MaxInputFields:
		return fmt.Errorf("it has over %d values", wire.MaxInputFields)
	case t.Kind() == reflect.Bool:
		f.Kind = wire.KindBool
	case zero.CanInt():
		f.Kind = wire.KindInt64
	case zero.CanUint():
		f.Kind = wire.KindUint64
	case zero.CanFloat():
		f.Kind = wire.KindFloat32
	default:
		return fmt.Errorf("input%s is a %v: use booleans, numbers, and structs and arrays of them", path, t)
	}
	c.fields = append(c.fields, f)
	return nil
}

// Fields returns the layout that a client tells its server.
func (c Codec[I]) Fields() (fields []wire.InputField) {
	for _, f := range c.fields {
		fields = append(fields, f.InputField)
	}
	return fields
}

// Bind returns a Codec that reads the layout of a client. Fields are matched by name. Those that
// I lacks are skipped, and those that the client lacks stay zero.
func (c Codec[I]) Bind(theirs []wire.InputField) (Codec[I], error) {
	bound := Codec[I]{make([]field, len(theirs))}
	for i, their := range theirs {
		switch at := slices.IndexFunc(c.fields, func(f field) bool { return f.Name == their.Name }); {
		case at < 0:
			bound.fields[i].Kind = their.Kind
		case c.fields[at].Kind != their.Kind:
			return bound, fmt.Errorf("%v.%s is %v on the server but %v on the client", reflect.TypeFor[I](), their.Name, c.fields[at].Kind, their.Kind)
		default:
			bound.fields[i] = c.fields[at]
		}
	}
	return bound, nil
}

func (f *field) of(input unsafe.Pointer) reflect.Value {
	return reflect.NewAt(f.goType, unsafe.Add(input, f.offset)).Elem()
}

// Encode returns the bytes of in. It fails on a float that is not a finite float32.
func (c Codec[I]) Encode(in I) ([]byte, error) {
	var (
		mask   uint64
		values []byte
	)
	for i := range c.fields {
		f := &c.fields[i]
		switch v := f.of(unsafe.Pointer(&in)); {
		case v.IsZero():
			continue
		case f.Kind == wire.KindInt64:
			values = wire.AppendVarint(values, v.Int())
		case f.Kind == wire.KindUint64:
			values = binary.AppendUvarint(values, v.Uint())
		case f.Kind == wire.KindFloat32 && !finite(v.Float()):
			return nil, fmt.Errorf("kagami: %T.%s is %v: an input's floats must be finite, and fit a float32", in, f.Name, v.Float())
		case f.Kind == wire.KindFloat32:
			values = binary.LittleEndian.AppendUint32(values, math.Float32bits(float32(v.Float())))
		}
		mask |= 1 << i
	}
	if mask == 0 {
		return nil, nil
	}
	return append(binary.AppendUvarint(nil, mask), values...), nil
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat32 }

// Decode reads what Encode wrote into in. After an error in holds nothing of use.
func (c Codec[I]) Decode(encoded []byte, in *I) error {
	var zero I
	if *in = zero; len(encoded) == 0 {
		return nil
	}
	r := wire.NewReader(encoded)
	mask := r.Uvarint()
	if mask>>len(c.fields) != 0 {
		r.Failf("its mask names more than its %d fields", len(c.fields))
	}
	for i := range c.fields {
		if mask&(1<<i) != 0 {
			c.fields[i].read(&r, unsafe.Pointer(in))
		}
	}
	return r.End()
}

func (f *field) read(r *wire.Reader, input unsafe.Pointer) {
	switch {
	case f.goType == nil && f.Kind == wire.KindBool:
	case f.goType == nil:
		r.Skip(f.Kind)
	case f.Kind == wire.KindBool:
		f.of(input).SetBool(true)
	case f.Kind == wire.KindInt64:
		n := r.Varint()
		if f.of(input).SetInt(n); f.goType.OverflowInt(n) {
			r.Failf("%s is %d, which does not fit a %v", f.Name, n, f.goType)
		}
	case f.Kind == wire.KindUint64:
		n := r.Uvarint()
		if f.of(input).SetUint(n); f.goType.OverflowUint(n) {
			r.Failf("%s is %d, which does not fit a %v", f.Name, n, f.goType)
		}
	default:
		x := float64(math.Float32frombits(r.Uint32()))
		if f.of(input).SetFloat(x); !finite(x) {
			r.Failf("%s is %v", f.Name, x)
		}
	}
}

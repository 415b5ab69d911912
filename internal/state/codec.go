package state

import (
	"encoding/binary"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/wire"
)

// The direct codecs reach a value through its address: its kind was fixed at
// registration, and tells its layout in memory.

func loadInteger(k wire.Kind, p unsafe.Pointer) int64 {
	switch k {
	case wire.KindBool, wire.KindUint8:
		return int64(*(*uint8)(p))
	case wire.KindInt8:
		return int64(*(*int8)(p))
	case wire.KindInt16:
		return int64(*(*int16)(p))
	case wire.KindUint16:
		return int64(*(*uint16)(p))
	case wire.KindInt32:
		return int64(*(*int32)(p))
	case wire.KindUint32:
		return int64(*(*uint32)(p))
	}
	return *(*int64)(p)
}

// inMemory returns the kind that a value of size bytes is stored as: int and uint
// travel as 64 bits, but on some machines hold only 32.
func inMemory(k wire.Kind, size uintptr) wire.Kind {
	if size == 4 && (k == wire.KindInt64 || k == wire.KindUint64) {
		return k - 1
	}
	return k
}

func integerOf[T any](k wire.Kind, v *T) int64 {
	return loadInteger(inMemory(k, unsafe.Sizeof(*v)), unsafe.Pointer(v))
}

// setInteger stores n, and reports whether it fits.
func setInteger[T any](k wire.Kind, v *T, n int64) bool {
	return StoreInteger(k, unsafe.Sizeof(*v), unsafe.Pointer(v), n)
}

// LoadInteger returns the integer of size bytes at p.
func LoadInteger(k wire.Kind, size uintptr, p unsafe.Pointer) int64 {
	return loadInteger(inMemory(k, size), p)
}

// StoreInteger is setInteger for the integer of size bytes at p.
func StoreInteger(k wire.Kind, size uintptr, p unsafe.Pointer, n int64) bool {
	switch {
	case k == wire.KindBool:
		*(*bool)(p) = n != 0
	case size == 1:
		*(*int8)(p) = int8(n)
	case size == 2:
		*(*int16)(p) = int16(n)
	case size == 4:
		*(*int32)(p) = int32(n)
	default:
		*(*int64)(p) = n
	}
	return LoadInteger(k, size, p) == n
}

func floatsAt(k wire.Kind, p unsafe.Pointer) []float64 {
	return unsafe.Slice((*float64)(p), k.Float64s())
}

func isFinite[T any](k wire.Kind, v *T) bool {
	infinite := func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }
	if k == wire.KindFloat32 {
		return !infinite(float64(*(*float32)(unsafe.Pointer(v))))
	}
	return k.Float64s() == 0 || !slices.ContainsFunc(floatsAt(k, unsafe.Pointer(v)), infinite)
}

func bytesOf[T any](v *T) string { return unsafe.String((*byte)(unsafe.Pointer(v)), unsafe.Sizeof(*v)) }

// same reports whether two values are equal: direct kinds by their bits.
func same[T any](k wire.Kind, a, b *T) bool {
	switch k {
	case wire.KindString:
		return *(*string)(unsafe.Pointer(a)) == *(*string)(unsafe.Pointer(b))
	case wire.KindPacked:
		return reflect.DeepEqual(*a, *b)
	}
	return bytesOf(a) == bytesOf(b)
}

// appendValue appends v; an integer as its difference from base.
func appendValue[T any](b []byte, k wire.Kind, v *T, base int64) ([]byte, error) {
	switch {
	case k.Integer():
		return wire.AppendVarint(b, integerOf(k, v)-base), nil
	case k == wire.KindPacked:
		packed, err := pack.Append(b, new(*v))
		if err != nil {
			return b, err
		}
		return wire.PrefixLength(packed, len(b)), nil
	}
	return AppendVerbatim(b, k, unsafe.Pointer(v)), nil
}

// AppendVerbatim appends the value at p, of a kind that is neither an integer nor msgpack.
func AppendVerbatim(b []byte, k wire.Kind, p unsafe.Pointer) []byte {
	switch k {
	case wire.KindNone:
		return b
	case wire.KindString:
		return wire.AppendBytes(b, *(*string)(p))
	case wire.KindFloat32:
		return binary.LittleEndian.AppendUint32(b, *(*uint32)(p))
	}
	return wire.AppendFloat64(b, floatsAt(k, p)...)
}

// ReadVerbatim stores at p what AppendVerbatim wrote.
func ReadVerbatim(r *wire.Reader, k wire.Kind, p unsafe.Pointer) {
	switch k {
	case wire.KindNone:
	case wire.KindString:
		*(*string)(p) = r.Text()
	case wire.KindFloat32:
		*(*uint32)(p) = r.Uint32()
	default:
		floats := floatsAt(k, p)
		for i := range floats {
			floats[i] = r.Float64()
		}
	}
}

// appendPlain is appendValue for a type that cannot fail: one whose field does not keep encodings.
func appendPlain[T any](b []byte, k wire.Kind, v *T) []byte {
	b, _ = appendValue(b, k, v, 0)
	return b
}

// encodingOf returns the encoding of a value that travels as msgpack, or "" if it has none.
func encodingOf[T any](v *T) string {
	b, _ := appendValue(nil, wire.KindPacked, v, 0)
	return string(b)
}

// restore returns the value that encodingOf gave encoding for, in memory that v does not share.
// What does not travel is taken from v.
func restore[T any](v T, encoding string) T {
	r := wire.NewReader([]byte(encoding))
	return pack.Restore(v, r.Bytes())
}

// asWritten returns v, for the hooks of s, as it was when it had the kept encoding, if there is one.
// The game may have changed it in place since.
func asWritten[T any](s *Slot, v T, encoding string) T {
	if encoding == "" || !s.hooked() || encodingOf(&v) == encoding {
		return v
	}
	return restore(v, encoding)
}

// readValue reads what appendValue wrote. depth bounds the nesting of msgpack.
func readValue[T any](r *wire.Reader, k wire.Kind, base int64, depth int) (v T) {
	switch {
	case k.Integer():
		if n := base + r.Varint(); !setInteger(k, &v, n) {
			r.Failf("%d does not fit a %v", n, k)
		}
	case k == wire.KindPacked:
		decoded := new(T)
		r.Fail(pack.Decode(r.Bytes(), decoded, depth))
		return *decoded
	default:
		ReadVerbatim(r, k, unsafe.Pointer(&v))
	}
	return v
}

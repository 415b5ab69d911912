package save

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"unsafe"

	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// Values are encoded as on the wire, with a base of 0. They are reached by their addresses, so
// that a Var, an item and a plain field, exported or not, are all the same.

// appendField appends field f of the object at base.
func appendField(b []byte, f *state.SavedField, base unsafe.Pointer) ([]byte, error) {
	at := unsafe.Add(base, f.Offset)
	if f.Kind < wire.KindList {
		return appendValue(b, f.Kind, f.GoValue, at)
	}
	return appendItems(b, f, f.Access(at).(state.Items))
}

func appendItems(b []byte, f *state.SavedField, items state.Items) (longer []byte, err error) {
	if items.Len() == 0 {
		return append(b, 0), nil
	}
	longer = b
	items.EachItem(func(key, value unsafe.Pointer) {
		if err == nil {
			longer, err = appendValue(longer, f.Key, f.GoKey, key)
		}
		if err == nil {
			longer, err = appendValue(longer, f.Value, f.GoValue, value)
		}
	})
	return wire.PrefixLength(longer, len(b)), err
}

func appendValue(b []byte, k wire.Kind, t reflect.Type, p unsafe.Pointer) ([]byte, error) {
	switch {
	case k.Integer():
		return wire.AppendVarint(b, state.LoadInteger(k, t.Size(), p)), nil
	case k == wire.KindPacked:
		packed, err := pack.Append(b, reflect.NewAt(t, p).Interface())
		return wire.PrefixLength(packed, len(b)), err
	}
	return state.AppendVerbatim(b, k, p), nil
}

// readValue undoes appendValue, into a zero value.
func readValue(r *wire.Reader, k wire.Kind, t reflect.Type, p unsafe.Pointer) error {
	switch {
	case k.Integer():
		if n := r.Varint(); !state.StoreInteger(k, t.Size(), p, n) {
			return fmt.Errorf("%d does not fit a %v", n, t)
		}
	case k == wire.KindPacked:
		return pack.DecodeExact(r.Bytes(), reflect.NewAt(t, p).Interface())
	default:
		state.ReadVerbatim(r, k, p)
	}
	return nil
}

// The msgpack codes of an array and a map with a count of 32 bits.
const array32, map32 = 0xdd, 0xdf

// appendPacked consumes a checked value, and appends it as msgpack: the form in which it can be
// read as another type, or as none. A set is an array.
func appendPacked(b []byte, r *wire.Reader, l wire.Layout) []byte {
	switch k := l.Kind; {
	case k == wire.KindNone:
		return b
	case k == wire.KindBool:
		return mustPack(b, r.Varint() != 0)
	case k.Integer() && k >= wire.KindUint8:
		return mustPack(b, uint64(r.Varint()))
	case k.Integer():
		return mustPack(b, r.Varint())
	case k == wire.KindFloat32:
		return mustPack(b, math.Float32frombits(r.Uint32()))
	case k == wire.KindFloat64:
		return mustPack(b, r.Float64())
	case k == wire.KindVec3:
		return mustPack(b, state.Vec3{X: r.Float64(), Y: r.Float64(), Z: r.Float64()})
	case k == wire.KindQuat:
		return mustPack(b, state.Quat{X: r.Float64(), Y: r.Float64(), Z: r.Float64(), W: r.Float64()})
	case k == wire.KindString:
		return mustPack(b, r.Text())
	case k == wire.KindPacked:
		return append(b, r.Bytes()...)
	}
	start, count := len(b), uint32(0)
	if b = append(b, array32, 0, 0, 0, 0); l.Kind == wire.KindMap {
		b[start] = map32
	}
	for items := wire.NewReader(r.Bytes()); items.More(); count++ {
		b = appendPacked(appendPacked(b, &items, wire.Layout{Kind: l.Key}), &items, wire.Layout{Kind: l.Value})
	}
	binary.BigEndian.PutUint32(b[start+1:], count)
	return b
}

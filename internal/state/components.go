package state

import (
	"math"
	"slices"
	"unsafe"

	"github.com/kagami/kagami/internal/wire"
)

// Components are the numbers of a value that can be interpolated: a float, a vector or a quaternion.
type Components [4]float64

// CanInterpolate reports whether the values of a kind have Components.
func CanInterpolate(k wire.Kind) bool { return k == wire.KindFloat32 || k.Float64s() > 0 }

// Interpolates reports whether some field of the type is interpolated.
func (t *Type) Interpolates() bool {
	return slices.ContainsFunc(t.Fields, func(f *FieldInfo) bool { return f.Interpolated })
}

// ReadComponents reads a value whose length the Decoder has checked.
func ReadComponents(k wire.Kind, encoded []byte) (c Components) {
	r := wire.NewReader(encoded)
	if k == wire.KindFloat32 {
		c[0] = float64(math.Float32frombits(r.Uint32()))
	}
	for i := range k.Float64s() {
		c[i] = r.Float64()
	}
	return c
}

// FromComponents returns the value of a type of kind k.
func FromComponents[T any](k wire.Kind, c Components) (v T) {
	if k == wire.KindFloat32 {
		*(*float32)(unsafe.Pointer(&v)) = float32(c[0])
	} else {
		copy(floatsAt(k, unsafe.Pointer(&v)), c[:])
	}
	return v
}

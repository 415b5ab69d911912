package wire

import (
	"iter"
	"math/bits"
)

const (
	maskBits = 7
	maskMore = 1 << maskBits
)

// A Mask is a bit set of any length: seven bits a byte, the eighth set on all but the last.
// It is never empty.
type Mask []byte

// WithField returns m with the bit of field i set.
func (m Mask) WithField(i int) Mask {
	bit := FirstFieldBit + i
	for len(m) <= bit/maskBits {
		m[len(m)-1] |= maskMore
		m = append(m, 0)
	}
	m[bit/maskBits] |= 1 << (bit % maskBits)
	return m
}

// Fields yields the fields whose bits are set, in order.
func (m Mask) Fields() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, b := range m {
			for b &^= maskMore; b != 0; b &= b - 1 {
				field := i*maskBits + bits.TrailingZeros8(b) - FirstFieldBit
				if field >= 0 && !yield(field) {
					return
				}
			}
		}
	}
}

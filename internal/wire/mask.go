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

// Append appends m, which has only the bits of fields, with the bits of head set too.
func (m Mask) Append(b []byte, head byte) []byte {
	if b = append(b, m[0]|head); len(m) > 1 {
		b = append(b, m[1:]...)
	}
	return b
}

// fields yields the fields whose bits are set, in order. The first has the bit first.
func (m Mask) fields(first int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, b := range m {
			for b &^= maskMore; b != 0; b &= b - 1 {
				field := i*maskBits + bits.TrailingZeros8(b) - first
				if field >= 0 && !yield(field) {
					return
				}
			}
		}
	}
}

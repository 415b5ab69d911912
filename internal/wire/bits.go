package wire

import (
	"encoding/binary"
	"math/bits"
)

// Bits fill each byte from its lowest bit up, and a number's lowest bit comes first.

// wordBits is the most that one unaligned 64-bit load or store can move.
const wordBits = 56

// maxCodeBits bounds the number in an Exp-Golomb code, so that it fits an int32 in any language.
const maxCodeBits = 28

// expGolomb returns the Exp-Golomb code of v, and its length: as many zeros as v + 2^order has
// bits beyond order + 1, a one, and that sum without its top bit.
func expGolomb(v uint32, order uint) (code uint64, length uint) {
	sum := uint64(v) + 1<<(order&31)
	top := uint(bits.Len64(sum|1)-1) & 63
	zeros := (top - order) & 63
	return ((sum^1<<top)<<1 | 1) << zeros, zeros + 1 + top
}

// signed is expGolomb of 0, -1, 1, -2 as 0, 1, 2, 3.
func signed(v int32, order uint) (code uint64, length uint) {
	return expGolomb(uint32(v<<1^v>>31), order)
}

// putBits writes up to wordBits at bit position at, and returns the position after them.
// It zeroes the rest of the eight bytes that it touches.
func putBits(b []byte, at uint, v uint64, length uint) uint {
	word := b[at>>3:][:8]
	binary.LittleEndian.PutUint64(word, uint64(word[0])|v<<(at&7))
	return at + length
}

// A bitReader reads bits from the front of a Reader, and fails it.
type bitReader struct {
	r  *Reader
	at uint
}

// peek returns at least the next wordBits, with zeros past the end.
func (b *bitReader) peek() uint64 {
	rest := b.r.rest[min(b.at>>3, uint(len(b.r.rest))):]
	if len(rest) >= 8 {
		return binary.LittleEndian.Uint64(rest) >> (b.at & 7)
	}
	var word [8]byte
	copy(word[:], rest)
	return binary.LittleEndian.Uint64(word[:]) >> (b.at & 7)
}

// bits reads a number of up to 32 bits.
func (b *bitReader) bits(length uint) uint32 {
	v := b.peek() & (1<<length - 1)
	b.at += length
	return uint32(v)
}

// unary reads zeros up to a one, and returns how many there were. That must be at most limit.
func (b *bitReader) unary(limit uint) (zeros uint) {
	for {
		n := min(uint(bits.TrailingZeros64(b.peek())), wordBits)
		if zeros, b.at = zeros+n, b.at+n; zeros > limit || b.at>>3 >= uint(len(b.r.rest)) {
			b.r.Fail(errShort)
			return 0
		}
		if n < wordBits {
			b.at++
			return zeros
		}
	}
}

func (b *bitReader) expGolomb(order uint) uint32 {
	top := b.unary(maxCodeBits-order) + order
	return 1<<top + b.bits(top) - 1<<order
}

func (b *bitReader) signed(order uint) int32 {
	u := b.expGolomb(order)
	return int32(u>>1) ^ -int32(u&1)
}

// end moves the Reader to the next whole byte.
func (b *bitReader) end() { b.r.Take(uint64(b.at+7) >> 3) }

package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

// A parser wraps one of these when a peer's bytes are well formed, but not acceptable.
var (
	ErrVersion  = errors.New("wrong version")
	ErrTooLarge = errors.New("too large")
)

var errShort = errors.New("the input ends too soon or holds an overlong number")

// A Reader consumes a peer's bytes. After its first failure it is empty and yields
// zeros, so a parser checks Err once, at the end.
type Reader struct {
	rest []byte
	err  error
}

// NewReader returns a Reader of b.
func NewReader(b []byte) Reader { return Reader{rest: b} }

// Err returns the first failure.
func (r *Reader) Err() error { return r.err }

// More reports whether any input is left.
func (r *Reader) More() bool { return len(r.rest) > 0 }

// Fail records err, unless it is nil or an earlier failure stands.
func (r *Reader) Fail(err error) {
	if r.err == nil && err != nil {
		r.rest, r.err = nil, err
	}
}

// Failf is Fail with a formatted error.
func (r *Reader) Failf(format string, args ...any) { r.Fail(fmt.Errorf(format, args...)) }

// End fails if input is left over, and returns Err.
func (r *Reader) End() error {
	if r.More() {
		r.Failf("%d bytes are left over", len(r.rest))
	}
	return r.err
}

// Take returns the next n bytes, which alias the input.
func (r *Reader) Take(n uint64) []byte {
	if n > uint64(len(r.rest)) {
		r.Fail(errShort)
		return nil
	}
	b := r.rest[:n]
	r.rest = r.rest[n:]
	return b
}

// Rest consumes what is left.
func (r *Reader) Rest() []byte { return r.Take(uint64(len(r.rest))) }

// Byte reads one byte.
func (r *Reader) Byte() byte {
	if b := r.Take(1); len(b) == 1 {
		return b[0]
	}
	return 0
}

// Uvarint reads an unsigned varint.
func (r *Reader) Uvarint() uint64 {
	v, n := binary.Uvarint(r.rest)
	if n <= 0 {
		r.Fail(errShort)
		return 0
	}
	r.rest = r.rest[n:]
	return v
}

// Varint reads a zigzag varint.
func (r *Reader) Varint() int64 {
	u := r.Uvarint()
	return int64(u>>1) ^ -int64(u&1)
}

// Below reads an unsigned varint that must be less than limit. what names it in the error.
func (r *Reader) Below(limit int, what string) int {
	v := r.Uvarint()
	if v >= uint64(limit) {
		r.Failf("%s is %d, and must be below %d", what, v, limit)
		return 0
	}
	return int(v)
}

// Uint32 reads four little-endian bytes.
func (r *Reader) Uint32() uint32 {
	if b := r.Take(4); len(b) == 4 {
		return binary.LittleEndian.Uint32(b)
	}
	return 0
}

// Float64 reads eight little-endian bytes.
func (r *Reader) Float64() float64 {
	if b := r.Take(8); len(b) == 8 {
		return math.Float64frombits(binary.LittleEndian.Uint64(b))
	}
	return 0
}

// Bytes reads a length and that many bytes, which alias the input.
func (r *Reader) Bytes() []byte { return r.Take(r.Uvarint()) }

// Text reads a length and that many bytes, as a string.
func (r *Reader) Text() string { return string(r.Bytes()) }

// Mask reads a record's mask.
func (r *Reader) Mask() Mask {
	for i, b := range r.rest {
		if b < maskMore {
			return Mask(r.Take(uint64(i + 1)))
		}
	}
	r.Fail(errShort)
	return Mask{0}
}

// AppendBytes appends what Bytes and Text read.
func AppendBytes[S string | []byte](b []byte, s S) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

// AppendUvarint appends what Uvarint reads, for each value.
func AppendUvarint(b []byte, values ...uint64) []byte {
	for _, v := range values {
		b = binary.AppendUvarint(b, v)
	}
	return b
}

// AppendVarint appends what Varint reads. Unlike binary.AppendVarint it does not branch on
// the sign, which in a moving world is a coin toss.
func AppendVarint(b []byte, v int64) []byte { return binary.AppendUvarint(b, uint64(v<<1^v>>63)) }

// AppendFloat64 appends what Float64 reads, for each value.
func AppendFloat64(b []byte, values ...float64) []byte {
	for _, v := range values {
		b = binary.LittleEndian.AppendUint64(b, math.Float64bits(v))
	}
	return b
}

// PrefixLength puts the length of b[start:] in front of it, for Bytes to read.
func PrefixLength(b []byte, start int) []byte {
	var buf [binary.MaxVarintLen64]byte
	prefix := binary.AppendUvarint(buf[:0], uint64(len(b)-start))
	b = append(b, prefix...)
	copy(b[start+len(prefix):], b[start:])
	copy(b[start:], prefix)
	return b
}

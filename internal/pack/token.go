package pack

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

type tokenKind uint8

const (
	tokenNil tokenKind = iota
	tokenBool
	tokenUint     // any integer from zero up, however it was written
	tokenNegative // any integer below zero
	tokenFloat32
	tokenFloat64
	tokenString
	tokenBinary
	tokenTime
	tokenArray
	tokenMap
)

func (k tokenKind) String() string {
	return [...]string{
		"nil", "boolean", "integer", "negative integer", "float", "float",
		"string", "binary", "time", "array", "map",
	}[k]
}

// timeExt is MessagePack's timestamp extension, -1.
const timeExt = 0xff

// A token is a whole scalar, or the header of an array or map.
type token struct {
	kind tokenKind
	// n is a number's bits, a container's count, or the length of the payload
	// that the reader has just passed.
	n uint64
}

// children is the number of values that follow t and belong to it.
func (t token) children() uint64 {
	switch t.kind {
	case tokenArray:
		return t.n
	case tokenMap:
		return 2 * t.n
	}
	return 0
}

// float returns the value of a numeric token.
func (t token) float() (f float64, ok bool) {
	switch t.kind {
	case tokenUint:
		return float64(t.n), true
	case tokenNegative:
		return float64(int64(t.n)), true
	case tokenFloat32:
		return float64(math.Float32frombits(uint32(t.n))), true
	case tokenFloat64:
		return math.Float64frombits(t.n), true
	}
	return 0, false
}

// A reader splits bytes into tokens without allocating.
type reader struct {
	b   []byte
	pos int
}

func (r *reader) left() uint64 { return uint64(len(r.b) - r.pos) }

func (r *reader) next() (token, error) {
	if r.pos == len(r.b) {
		return token{}, errTruncated
	}
	c := r.b[r.pos]
	r.pos++
	switch {
	case c <= msgpcode.PosFixedNumHigh:
		return token{tokenUint, uint64(c)}, nil
	case c >= msgpcode.NegFixedNumLow:
		return token{tokenNegative, uint64(int8(c))}, nil
	case msgpcode.IsFixedString(c):
		return r.pass(token{tokenString, uint64(c & msgpcode.FixedStrMask)})
	case msgpcode.IsFixedMap(c):
		return token{tokenMap, uint64(c & msgpcode.FixedMapMask)}, nil
	case msgpcode.IsFixedArray(c):
		return token{tokenArray, uint64(c & msgpcode.FixedArrayMask)}, nil
	}
	switch c {
	case msgpcode.Nil:
		return token{}, nil
	case msgpcode.False, msgpcode.True:
		return token{tokenBool, uint64(c - msgpcode.False)}, nil
	case msgpcode.Uint8, msgpcode.Uint16, msgpcode.Uint32, msgpcode.Uint64:
		return r.number(tokenUint, 1<<(c-msgpcode.Uint8))
	case msgpcode.Int8, msgpcode.Int16, msgpcode.Int32, msgpcode.Int64:
		return r.signed(1 << (c - msgpcode.Int8))
	case msgpcode.Float:
		return r.number(tokenFloat32, 4)
	case msgpcode.Double:
		return r.number(tokenFloat64, 8)
	case msgpcode.Str8, msgpcode.Str16, msgpcode.Str32:
		return r.sized(tokenString, 1<<(c-msgpcode.Str8))
	case msgpcode.Bin8, msgpcode.Bin16, msgpcode.Bin32:
		return r.sized(tokenBinary, 1<<(c-msgpcode.Bin8))
	case msgpcode.Array16, msgpcode.Array32:
		return r.number(tokenArray, 2<<(c-msgpcode.Array16))
	case msgpcode.Map16, msgpcode.Map32:
		return r.number(tokenMap, 2<<(c-msgpcode.Map16))
	case msgpcode.FixExt4:
		return r.timestamp(4)
	case msgpcode.FixExt8:
		return r.timestamp(8)
	case msgpcode.Ext8:
		if size, err := r.number(tokenUint, 1); err == nil && size.n == 12 {
			return r.timestamp(12)
		}
	}
	return token{}, malformed("code %#x is not allowed", c)
}

// number reads a big-endian number of width bytes.
func (r *reader) number(kind tokenKind, width int) (token, error) {
	if uint64(width) > r.left() {
		return token{}, errTruncated
	}
	t := token{kind: kind}
	for _, c := range r.b[r.pos : r.pos+width] {
		t.n = t.n<<8 | uint64(c)
	}
	r.pos += width
	return t, nil
}

func (r *reader) signed(width int) (token, error) {
	t, err := r.number(tokenUint, width)
	spare := 64 - 8*width
	if n := int64(t.n<<spare) >> spare; n < 0 {
		t = token{tokenNegative, uint64(n)}
	}
	return t, err
}

// sized reads a length of width bytes and passes a payload of that length.
func (r *reader) sized(kind tokenKind, width int) (token, error) {
	t, err := r.number(kind, width)
	if err != nil {
		return t, err
	}
	return r.pass(t)
}

func (r *reader) pass(t token) (token, error) {
	if t.n > r.left() {
		return token{}, errTruncated
	}
	r.pos += int(t.n)
	return t, nil
}

func (r *reader) timestamp(size uint64) (token, error) {
	ext, err := r.number(tokenUint, 1)
	if err != nil {
		return token{}, err
	}
	if ext.n != timeExt {
		return token{}, malformed("extension %d is not allowed", int8(ext.n))
	}
	t, err := r.pass(token{tokenTime, size})
	if err != nil {
		return token{}, err
	}
	if _, nsec := splitTime(r.payload(t)); nsec >= 1e9 {
		return token{}, malformed("time has %d nanoseconds", nsec)
	}
	return t, nil
}

// payload returns the bytes of t, the string, binary or time just read. They
// alias the input.
func (r *reader) payload(t token) []byte { return r.b[r.pos-int(t.n) : r.pos] }

// instant returns the value of t, the time just read.
func (r *reader) instant(t token) time.Time {
	sec, nsec := splitTime(r.payload(t))
	return time.Unix(sec, int64(nsec)).UTC()
}

// splitTime reads a timestamp's payload of 4, 8 or 12 bytes.
func splitTime(b []byte) (sec int64, nsec uint32) {
	switch len(b) {
	case 4:
		return int64(binary.BigEndian.Uint32(b)), 0
	case 8:
		both := binary.BigEndian.Uint64(b)
		return int64(both & (1<<34 - 1)), uint32(both >> 34)
	}
	return int64(binary.BigEndian.Uint64(b[4:])), binary.BigEndian.Uint32(b)
}

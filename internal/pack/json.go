package pack

import (
	"encoding/json"
	"math"
	"strconv"
	"time"
)

// AppendJSON appends the value in b as JSON, for people to read. Binary is base64, a time is
// RFC 3339, and NaN and the infinities are strings. A key that is no string is given as one.
// If a key is an array or a map, its map is an array of [key, value] pairs.
// b must be made of values that have passed [Scan].
func AppendJSON(dst, b []byte) []byte {
	d := decoder{reader: reader{b: b}}
	return d.json(dst)
}

// json can ignore errors: the bytes have passed the scan.
func (d *decoder) json(dst []byte) []byte {
	switch t, _ := d.next(); t.kind {
	case tokenNil:
		return append(dst, "null"...)
	case tokenBool:
		return strconv.AppendBool(dst, t.n != 0)
	case tokenUint:
		return strconv.AppendUint(dst, t.n, 10)
	case tokenNegative:
		return strconv.AppendInt(dst, int64(t.n), 10)
	case tokenFloat32, tokenFloat64:
		f, _ := t.float()
		if math.IsNaN(f) || math.IsInf(f, 0) {
			return appendMarshalled(dst, strconv.FormatFloat(f, 'g', -1, 64))
		} else if t.kind == tokenFloat32 {
			return appendMarshalled(dst, float32(f))
		}
		return appendMarshalled(dst, f)
	case tokenString:
		return appendMarshalled(dst, string(d.payload(t)))
	case tokenBinary:
		return appendMarshalled(dst, d.payload(t))
	case tokenTime:
		return appendMarshalled(dst, d.instant(t).Format(time.RFC3339Nano))
	case tokenArray:
		dst = append(dst, '[')
		for i := range t.n {
			dst = d.json(separated(dst, i))
		}
		return append(dst, ']')
	default:
		return d.jsonMap(dst, t.n)
	}
}

func (d *decoder) jsonMap(dst []byte, n uint64) []byte {
	if d.hasCompoundKey(n) {
		dst = append(dst, '[')
		for i := range n {
			dst = d.json(append(separated(dst, i), '['))
			dst = append(d.json(append(dst, ',')), ']')
		}
		return append(dst, ']')
	}
	dst = append(dst, '{')
	for i := range n {
		dst = separated(dst, i)
		start := len(dst)
		if dst = d.json(dst); dst[start] != '"' {
			dst = appendMarshalled(dst[:start], string(dst[start:]))
		}
		dst = d.json(append(dst, ':'))
	}
	return append(dst, '}')
}

// hasCompoundKey looks ahead, through the n entries of a map.
func (d decoder) hasCompoundKey(n uint64) bool {
	for range n {
		if key, _ := d.next(); key.kind == tokenArray || key.kind == tokenMap {
			return true
		}
		_, _ = d.skipValue()
	}
	return false
}

func separated(dst []byte, i uint64) []byte {
	if i > 0 {
		return append(dst, ',')
	}
	return dst
}

func appendMarshalled[T string | []byte | float32 | float64](dst []byte, v T) []byte {
	b, _ := json.Marshal(v) // only a float that is not finite fails
	return append(dst, b...)
}

package pack_test

import (
	"encoding/json"
	"math"
	"math/big"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/pack"
)

// A suiteCase is one value of the public test suite, under the name of its kind, with its encodings.
type suiteCase map[string]json.RawMessage

func part[T any](t *testing.T, c suiteCase, key string) (value T) {
	require.NoError(t, json.Unmarshal(c[key], &value))
	return value
}

func TestThePublicSuite(t *testing.T) {
	text, err := os.ReadFile("testdata/msgpack-test-suite/msgpack-test-suite.json")
	require.NoError(t, err)
	var groups map[string][]suiteCase
	require.NoError(t, json.Unmarshal(text, &groups))
	var encodings, wholeFloats int
	for _, cases := range groups {
		for _, c := range cases {
			for _, dashed := range part[[]string](t, c, "msgpack") {
				b := unhex(t, strings.ReplaceAll(dashed, "-", ""))
				t.Run(dashed[:min(len(dashed), 40)], func(t *testing.T) {
					if whole := c.check(t, b); whole && (b[0] == 0xca || b[0] == 0xcb) {
						wholeFloats++
					}
				})
				encodings++
			}
		}
	}
	assert.Equal(t, 233, encodings)
	assert.Equal(t, 19, wholeFloats)
}

// check reports whether the value is a whole number.
func (c suiteCase) check(t *testing.T, b []byte) (whole bool) {
	switch {
	case c["bignum"] != nil:
		return checkNumber(t, part[string](t, c, "bignum"), b)
	case c["number"] != nil:
		return checkNumber(t, string(c["number"]), b)
	case c["ext"] != nil:
		assert.ErrorIs(t, pack.Decode(b, new(any), 0), pack.ErrMalformed)
	case c["timestamp"] != nil:
		parts := part[[2]int64](t, c, "timestamp")
		assert.Equal(t, time.Unix(parts[0], parts[1]).UTC(), decoded[time.Time](t, b))
	case c["binary"] != nil:
		assert.Equal(t, string(unhex(t, strings.ReplaceAll(part[string](t, c, "binary"), "-", ""))), string(decoded[[]byte](t, b)))
	default:
		got, err := json.Marshal(decoded[any](t, b))
		require.NoError(t, err)
		assert.JSONEq(t, string(c["nil"])+string(c["bool"])+string(c["string"])+string(c["array"])+string(c["map"]), string(got))
	}
	return false
}

// checkNumber expects each type of integer to take the number if it can hold it, and else to refuse.
func checkNumber(t *testing.T, decimal string, b []byte) (whole bool) {
	exact, ok := new(big.Rat).SetString(decimal)
	require.True(t, ok)
	nearest, _ := exact.Float64()
	assert.Equal(t, nearest, decoded[float64](t, b))
	for _, zero := range []any{int8(0), int16(0), int32(0), int64(0), uint8(0), uint16(0), uint32(0), uint64(0)} {
		into, n := reflect.New(reflect.TypeOf(zero)), exact.Num()
		err, got := pack.Decode(b, into.Interface(), 0), into.Elem()
		switch {
		case exact.IsInt() && got.CanInt() && n.IsInt64() && !got.OverflowInt(n.Int64()):
			assert.NoError(t, err)
			assert.Equal(t, n.Int64(), got.Int())
		case exact.IsInt() && got.CanUint() && n.IsUint64() && !got.OverflowUint(n.Uint64()):
			assert.NoError(t, err)
			assert.Equal(t, n.Uint64(), got.Uint())
		default:
			assert.ErrorIs(t, err, pack.ErrMalformed, "into a %T", zero)
		}
	}
	return exact.IsInt()
}

func TestFloatsAtTheEdgesOfIntegers(t *testing.T) {
	for _, f := range []float64{0, math.Copysign(0, -1), -1 << 63, 1<<63 - 1024, 1 << 63, 1<<64 - 2048, 1 << 64, -1<<63 - 2048, 1e-300, 1<<52 - 0.5} {
		checkNumber(t, new(big.Rat).SetFloat64(f).String(), encode(t, f))
	}
	for _, f := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		assert.ErrorIs(t, pack.Decode(encode(t, f), new(int64), 0), pack.ErrMalformed)
		assert.ErrorIs(t, pack.Decode(encode(t, f), new(uint64), 0), pack.ErrMalformed)
	}
	assert.ErrorContains(t, pack.Decode(unhex(t, "82 01 c3 ca3f800000 c3"), new(map[int]bool), 0), "repeated")
}

// object encodes keys and values in the order given.
func object(t *testing.T, pairs ...any) []byte {
	b := []byte{0x80 | byte(len(pairs)/2)}
	for _, item := range pairs {
		b = append(b, encode(t, item)...)
	}
	return b
}

func TestKeysInAnotherCase(t *testing.T) {
	type point struct{ X, Y, Z float64 }
	type mixed struct {
		ID, Id int //nolint:staticcheck // they differ only in case
		Größe  int
		Name   string `msgpack:"name,alias:title"`
		Path   []point
	}
	assert.Equal(t, point{1, 2, 3}, decoded[point](t, object(t, "z", 3, "X", 1, "y", 2)))
	for name, c := range map[string]struct {
		b    []byte
		want mixed
	}{
		"each exact key has its field":  {object(t, "Id", 2, "ID", 1), mixed{ID: 1, Id: 2}},
		"an exact key has only its own": {object(t, "Id", 2, "NAME", "a"), mixed{Id: 2, Name: "a"}},
		"the first field":               {object(t, "id", 1), mixed{ID: 1}},
		"the exact key comes later":     {object(t, "NAME", 5, "Name", true, "name", "a"), mixed{Name: "a"}},
		"the exact key comes earlier":   {object(t, "name", nil, "NAME", "b"), mixed{}},
		"an alias":                      {object(t, "Title", "a"), mixed{Name: "a"}},
		"only A to Z":                   {object(t, "GRößE", 1, "GRÖßE", 2), mixed{Größe: 1}},
		"nested":                        {object(t, "path", []map[string]int{{"x": 1}}, "other", 1, "ID", 4), mixed{ID: 4, Path: []point{{X: 1}}}},
	} {
		assert.Equal(t, c.want, decoded[mixed](t, c.b), name)
	}
	assert.ErrorContains(t, pack.Decode(object(t, "NAME", "a", "Name", "b"), new(mixed), 0), "name: malformed value: repeated key")
	assert.ErrorContains(t, pack.Decode(object(t, "x", "a"), new(point), 0), "X: malformed value: string where")
	assert.ErrorIs(t, pack.DecodeExact(object(t, "x", 1), new(point)), pack.ErrUnknownField)
	assert.Equal(t, map[string]int{"a": 1, "A": 2}, decoded[map[string]int](t, object(t, "a", 1, "A", 2)))
}

func TestKeysInAnotherCaseAreReadOnceForEachLevel(t *testing.T) {
	type chain struct{ N *chain }
	cost := func(depth int) pack.Cost {
		c, err := pack.DecodeMetered(append([]byte(strings.Repeat("\x81\xa1n", depth)), 0xc0), new(chain), pack.MaxDepth)
		require.NoError(t, err)
		return c
	}
	assert.Less(t, cost(20), 4*cost(10))
}

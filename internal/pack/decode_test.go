package pack_test

import (
	"bytes"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/pack"
)

func TestRoundTripDoesNotAliasTheInput(t *testing.T) {
	b := encode(t, sample())
	var got everything
	require.NoError(t, pack.Decode(b, &got, 0))
	clear(b)
	assert.Equal(t, sample(), &got)
}

func TestEveryPrefixIsMalformed(t *testing.T) {
	b := encode(t, sample())
	for n := range b {
		assert.ErrorIs(t, pack.Decode(b[:n], new(everything), 0), pack.ErrMalformed, "%d bytes", n)
	}
}

func TestDecodeRefuses(t *testing.T) {
	type holder struct{ A any }
	for _, c := range []struct {
		name, hex string
		into      any
		want      string
	}{
		{"huge array", "dd ffffffff", new([]int), "truncated"},
		{"huge map", "df ffffffff", new(any), "truncated"},
		{"huge binary", "c6 ffffffff", new([]byte), "truncated"},
		{"huge string", "db ffffffff", new(string), "truncated"},
		{"trailing bytes", "01 01", new(int), "trailing"},
		{"unused code", "c1", new(any), "not allowed"},
		{"interned string", "d4 80 00", new(any), "not allowed"},
		{"other extension", "d6 0d 00000000", new(time.Time), "extension 13"},
		{"time of odd size", "c7 05 ff dfffffffff", new(any), "not allowed"},
		{"time beyond its second", "d7 ff ffffffff00000000", new(time.Time), "nanoseconds"},
		{"map header inside a time", "d7 ff dfffffffff000000", new(map[string]any), "time where"},
		{"the same for a custom decoder", "d7 ff dfffffffff000000", new(bag), "map length"},
		{"300 into uint8", "cd 012c", new(uint8), "overflows"},
		{"128 into int8", "cc 80", new(int8), "overflows"},
		{"-129 into int8", "d1 ff7f", new(int8), "overflows"},
		{"2^63 into int64", "cf 8000000000000000", new(int64), "overflows"},
		{"-1 into uint64", "ff", new(uint64), "negative"},
		{"1e300 into float32", "cb 7e37e43c8800759c", new(float32), "overflows"},
		{"float into int", "ca 3fc00000", new(int), "float 1.5 where"},
		{"string into int", "a1 31", new(int), "string where"},
		{"overflow in a field", "81 a24944 ce00010000", new(base), "ID: "},
		{"long array", "93 010203", new([2]int), "overflow"},
		{"long byte array", "c403 010203", new([2]byte), "overflow"},
		{"array into struct", "91 01", new(base), "array where"},
		{"number as field name", "81 01 01", new(base), "field name"},
		{"repeated field", "82 a141 01 a141 02", new(holder), "repeated"},
		{"repeated key", "82 0101 0102", new(map[int]int), "repeated"},
		{"repeated untyped key", "82 a141 01 a141 02", new(any), "repeated"},
		{"array as key", "81 90 01", new(map[any]int), "cannot index"},
		{"map as untyped key", "81 80 01", new(any), "cannot index"},
		{"NaN inside a key", "81 91 ca7fc00000 01", new(map[[1]float32]int), "cannot index"},
		{"custom refusal", "a5 616e677279", new(mood), "angry"},
		{"custom panic", "a5 70616e6963", new(mood), "panicked"},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := unhex(t, c.hex)
			var err error
			assert.Less(t, allocatedBy(func() { err = pack.Decode(b, c.into, 0) }), uint64(64<<10))
			assert.ErrorIs(t, err, pack.ErrMalformed)
			assert.ErrorContains(t, err, c.want)
		})
	}
}

func decoded[T any](t *testing.T, b []byte) T {
	t.Helper()
	var v T
	require.NoError(t, pack.Decode(b, &v, 0))
	return v
}

func TestDecodeAccepts(t *testing.T) {
	assert.Equal(t, uint8(255), decoded[uint8](t, unhex(t, "d3 00000000000000ff")))
	assert.Equal(t, int64(math.MinInt64), decoded[int64](t, unhex(t, "d3 8000000000000000")))
	assert.Equal(t, float32(-2), decoded[float32](t, unhex(t, "fe")))
	assert.Equal(t, float32(1.5), decoded[float32](t, unhex(t, "cb 3ff8000000000000")))
	assert.True(t, math.IsNaN(decoded[float64](t, unhex(t, "ca 7fc00000"))))
	assert.Equal(t, map[any]any{nil: int64(1), int64(-1): uint64(math.MaxUint64)},
		decoded[any](t, unhex(t, "82 c0 01 ff cfffffffffffffffff")))
	for _, when := range []time.Time{{}, time.Unix(1, 0), time.Unix(1<<33, 999_999_999), time.Unix(-1, 7)} {
		assert.Equal(t, when.UTC(), decoded[time.Time](t, encode(t, when)))
	}
}

func TestFieldsBindByName(t *testing.T) {
	b := encode(t, map[string]any{
		"Future": []any{map[int]string{1: "x"}, time.Unix(1, 0)},
		"name":   "by alias",
		"When":   nil,
		"Small":  3,
	})
	assert.Equal(t, everything{Name: "by alias", Small: 3}, decoded[everything](t, b))
}

func TestDepthLimit(t *testing.T) {
	for asked, limit := range map[int]int{1: 1, 5: 5, 0: pack.DefaultDepth, 1 << 20: pack.MaxDepth} {
		assert.NoError(t, pack.Decode(nested(limit), new(any), asked))
		assert.ErrorIs(t, pack.Decode(nested(limit+1), new(any), asked), pack.ErrTooDeep)
	}
	unknownField := append(unhex(t, "81 a158"), nested(2<<20)...)
	assert.ErrorIs(t, pack.Decode(unknownField, new(shot), 0), pack.ErrTooDeep)
}

func TestMemoryIsBoundedByTheInput(t *testing.T) {
	type large struct{ Cells [4096]byte }
	for name, c := range map[string]struct {
		b    []byte
		into any
	}{
		"slice":    {repeated(10000, 0xc0), new([]large)},
		"pointers": {repeated(10000, 0x80), new([]*large)},
		"maps":     {repeated(10000, 0x81, 0, 0xc0), new([]map[int]large)},
		"slices":   {repeated(10000, 0x91, 0xc0), new([][]large)},
		"untyped":  {repeated(10000, 0x81, 0xa0, 0xc0), new(any)},
	} {
		var err error
		used := allocatedBy(func() { err = pack.Decode(c.b, c.into, 0) })
		assert.ErrorIs(t, err, pack.ErrMalformed, name)
		assert.ErrorContains(t, err, "memory", name)
		assert.Less(t, used, uint64(256<<10+64*len(c.b))*5/4, name)
	}
}

func TestLargeHonestValuesFitTheMemoryBound(t *testing.T) {
	assert.Len(t, decoded[[]everything](t, encode(t, make([]everything, 5000))), 5000)
	assert.Len(t, decoded[[][]int](t, repeated(60000, 0xc0)), 60000)
	assert.Len(t, decoded[any](t, repeated(60000, 1)), 60000)
	assert.Len(t, decoded[[]byte](t, encode(t, bytes.Repeat([]byte{1}, 4<<20))), 4<<20)
}

func TestABadTargetIsNotThePeersFault(t *testing.T) {
	for _, into := range []any{nil, 1, (*int)(nil), new(struct{ Err error })} {
		err := pack.Decode(unhex(t, "81 a3457272 01"), into, 0)
		assert.Error(t, err)
		assert.NotErrorIs(t, err, pack.ErrMalformed)
	}
}

func BenchmarkDecode(b *testing.B) {
	in, v := encode(b, &shot{Angle: 1, Damage: 300, Target: 70000}), new(shot)
	b.ReportAllocs()
	for b.Loop() {
		*v = shot{}
		if err := pack.Decode(in, v, 0); err != nil {
			b.Fatal(err)
		}
	}
}

package pack_test

import (
	"math"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/vmihailenco/msgpack/v5"

	"github.com/kagami/kagami/internal/pack"
)

func TestAppendWritesCompactMapsAfterDst(t *testing.T) {
	v := struct {
		A int64
		B uint32    `msgpack:"b"`
		C []int     `msgpack:",omitempty"`
		D int       `msgpack:"-"`
		E time.Time `msgpack:",omitempty"`
	}{A: -1, B: 300, C: []int{}, D: 4}
	b, err := pack.Append([]byte{0xee}, &v)
	require.NoError(t, err)
	assert.Equal(t, unhex(t, "ee 82 a141 ff a162 cd012c"), b)
}

func TestValueAndPointerEncodeAlike(t *testing.T) {
	assert.Equal(t, encode(t, sample()), encode(t, *sample()))
}

func TestTheMsgpackModuleAgrees(t *testing.T) {
	want := sample()
	want.Next = nil // the module cannot write a nil verbatim
	var theirs, ours everything
	require.NoError(t, msgpack.Unmarshal(encode(t, want), &theirs))
	assert.Equal(t, encode(t, want), encode(t, &theirs))

	b, err := msgpack.Marshal(want)
	require.NoError(t, err)
	require.NoError(t, pack.Decode(b, &ours, 0))
	assert.Equal(t, want, &ours)
}

func TestEqualMapsGiveEqualBytes(t *testing.T) {
	build := func() any {
		m := map[[2]int]map[int]bool{}
		for i := range 40 {
			m[[2]int{i, -i}] = map[int]bool{i: true, i + 1: false, 1000: true}
		}
		return m
	}
	assert.Equal(t, encode(t, build()), encode(t, build()))
	assert.Equal(t, unhex(t, "83 0100 0200 0300"), encode(t, map[int]int{3: 0, 1: 0, 2: 0}))
}

func TestAppendRefusesAndLeavesDst(t *testing.T) {
	for want, v := range map[string]any{
		"chan":          []any{1, make(chan int)},
		"unexported":    []any{struct{ hidden int }{1}},
		"NaN key":       map[float64]int{math.NaN(): 1},
		"same encoding": map[any]int{int8(1): 1, int64(1): 2},
		"angry":         []mood{{"angry"}},
		"trailing":      verbatim{1, 2},
	} {
		b, err := pack.Append([]byte("kept"), v)
		assert.ErrorContains(t, err, want)
		assert.Equal(t, "kept", string(b))
	}
}

func TestAppendAndDecodeShareTheDepthLimit(t *testing.T) {
	var deepest any
	require.NoError(t, pack.Decode(nested(pack.MaxDepth), &deepest, pack.MaxDepth))
	assert.Equal(t, nested(pack.MaxDepth), encode(t, deepest))
	for _, v := range []any{deepest, verbatim(nested(pack.MaxDepth))} {
		_, err := pack.Append(nil, []any{v})
		assert.ErrorIs(t, err, pack.ErrTooDeep)
	}
}

func TestAppendRefusesCycles(t *testing.T) {
	node := &everything{}
	node.Next = node
	list := []any{nil}
	list[0] = list
	table := map[string]any{}
	table["self"] = table
	var box any
	box = &box
	for _, v := range []any{node, list, table, box} {
		_, err := pack.Append(nil, v)
		assert.ErrorIs(t, err, pack.ErrTooDeep)
	}
}

func TestConcurrentUse(t *testing.T) {
	var wg sync.WaitGroup
	for i := range int32(8) {
		wg.Go(func() {
			for range 200 {
				b, err := pack.Append(nil, &shot{Damage: i})
				assert.NoError(t, err)
				var got shot
				assert.NoError(t, pack.Decode(b, &got, 0))
				assert.Equal(t, i, got.Damage)
			}
		})
	}
	wg.Wait()
}

func TestPlainStructsAllocateNothing(t *testing.T) {
	v, buf := &shot{Angle: 1, Damage: 300}, make([]byte, 0, 64)
	var appendErr, decodeErr error
	// Under the race detector a pool drops a quarter of what it is given, so
	// the best single run is what counts.
	best := math.Inf(1)
	for range 20 {
		best = min(best, testing.AllocsPerRun(1, func() {
			buf, appendErr = pack.Append(buf[:0], v)
			decodeErr = pack.Decode(buf, v, 0)
		}))
	}
	require.NoError(t, appendErr)
	require.NoError(t, decodeErr)
	assert.Zero(t, best)
}

func BenchmarkAppend(b *testing.B) {
	v, buf := &shot{Angle: 1, Damage: 300, Target: 70000}, make([]byte, 0, 64)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := pack.Append(buf, v); err != nil {
			b.Fatal(err)
		}
	}
}

package pack_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net/netip"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/pack"
)

// A load is a body that is costly for its size, and the type that it is decoded into.
type load struct {
	name  string
	into  reflect.Type
	body  []byte
	fails bool
}

func (l load) decode() (pack.Cost, error) {
	return pack.DecodeMetered(l.body, reflect.New(l.into).Interface(), pack.MaxDepth)
}

func arrayOf(n int, item string) []byte {
	return append(binary.BigEndian.AppendUint32([]byte{0xdd}, uint32(n)), bytes.Repeat([]byte(item), n)...)
}

// mapOf has n distinct keys of two bytes, which are integers or binaries as their head says.
func mapOf(n int, keyHead, value string) []byte {
	b := binary.BigEndian.AppendUint32([]byte{0xdf}, uint32(n))
	for i := range n {
		b = append(binary.BigEndian.AppendUint16(append(b, keyHead...), uint16(i)), value...)
	}
	return b
}

func loadOf[T any](name string, body []byte) load {
	return load{name: name, into: reflect.TypeFor[T](), body: body}
}

func loads(n int) []load {
	type pair struct{ A, B int }
	return []load{
		loadOf[[]struct{}]("empty structs", arrayOf(n, "\x80")),
		loadOf[[][7]int64]("big values from nils", arrayOf(n, "\xc0")),
		loadOf[[]*[6]*int]("pointers", arrayOf(n, "\x90")),
		loadOf[[]int]("integers", arrayOf(n, "\x01")),
		loadOf[[]float64]("floats", arrayOf(n, "\xcb\x01\x02\x03\x04\x05\x06\x07\x08")),
		loadOf[[]string]("strings", arrayOf(n, "\xa2ab")),
		loadOf[[]time.Time]("times", arrayOf(n, "\xd6\xff\x00\x00\x00\x01")),
		loadOf[[]pair]("fields out of order", arrayOf(n, "\x82\xa1B\x01\xa1A\x01")),
		loadOf[[]pair]("fields in lower case", arrayOf(n, "\x82\xa1a\x01\xa1b\x01")),
		loadOf[[]pair]("unknown fields", arrayOf(n, "\x81\xa0\x91\xcc\x01")),
		loadOf[[][]int]("empty slices", arrayOf(n, "\x90")),
		loadOf[[][]int]("short slices", arrayOf(n, "\x91\x01")),
		loadOf[[]map[int]int]("empty maps", arrayOf(n, "\x80")),
		loadOf[[]map[int]int]("short maps", arrayOf(n, "\x81\xcd\x01\x01\x01")),
		loadOf[map[int]int]("one map", mapOf(n, "\xcd", "\x01")),
		loadOf[map[[128]byte]bool]("big keys", mapOf(n, "\xc4\x02", "\xc3")),
		loadOf[any]("any: nils", arrayOf(n, "\xc0")),
		loadOf[any]("any: arrays", arrayOf(n, "\x90")),
		loadOf[any]("any: maps", arrayOf(n, "\x81\xa4name\xa2ab")),
		loadOf[any]("any: one map", mapOf(n, "\xcd", "\x01")),
		loadOf[[]netip.Addr]("binary methods", arrayOf(n, "\xc4\x04\x01\x02\x03\x04")),
		loadOf[[]bag]("msgpack methods", arrayOf(n, "\x80")),
		loadOf[[]byte]("one binary", append(binary.BigEndian.AppendUint32([]byte{0xc6}, uint32(n)), make([]byte, n)...)),
		{"truncated", reflect.TypeFor[[]int](), arrayOf(n, "\xcc\x01")[:2*n], true},
		{"wrong at the end", reflect.TypeFor[[]int](), append(arrayOf(n, "\x01")[:n+4], 0xc3), true},
	}
}

func TestCostFollowsTheWork(t *testing.T) {
	const few, many = 1000, 20000
	small := loads(few)
	for i, l := range loads(many) {
		t.Run(l.name, func(t *testing.T) {
			less, _ := small[i].decode()
			var cost pack.Cost
			var err error
			allocated := allocatedBy(func() { cost, err = l.decode() })
			require.Equal(t, l.fails, err != nil, "%v", err)
			again, _ := l.decode()
			assert.Equal(t, cost, again)
			assert.GreaterOrEqual(t, cost-less, pack.Cost(many-few), "each item costs something")
			assert.Less(t, cost, less*many/few+1, "and no more in a longer body")
			assert.Greater(t, cost*3/2, pack.Cost(allocated), "memory is paid for, but for the allocator's rounding")
		})
	}
}

func TestCostCountsTheTargetAndTheFailure(t *testing.T) {
	small, _ := loadOf[int]("", []byte{0xc0}).decode()
	big, _ := loadOf[[1 << 20]byte]("", []byte{0xc0}).decode()
	failed, err := loadOf[int]("", nil).decode()
	require.Error(t, err)
	assert.Less(t, small, pack.Cost(1000))
	assert.Greater(t, big, pack.Cost(1<<20))
	assert.Greater(t, failed, small)
}

// BenchmarkCost reports the time for each unit of cost, which should stay below 1 ns.
func BenchmarkCost(b *testing.B) {
	type chain struct{ N *chain }
	deep := load{"deep error", reflect.TypeFor[chain](), append(bytes.Repeat([]byte("\x81\xa1N"), 127), 1), true}
	for _, n := range []int{1, 60000} {
		for _, l := range append(loads(n), deep) {
			b.Run(fmt.Sprint(n, " ", l.name), func(b *testing.B) {
				var total pack.Cost
				for b.Loop() {
					cost, _ := l.decode()
					total += cost
				}
				b.ReportMetric(float64(b.Elapsed())/float64(total), "ns/cost")
			})
		}
	}
}

package identity_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netserver/servertest"
)

// patterns say where the n-th edit of a run falls in a list that has so many places.
var patterns = []struct {
	name  string
	place func(rng *rand.Rand, n, places int) int
}{
	{"front", func(_ *rand.Rand, _, _ int) int { return 0 }},
	{"back", func(_ *rand.Rand, _, places int) int { return places - 1 }},
	{"sweep", func(_ *rand.Rand, n, places int) int { return n % places }},
	{"random", func(rng *rand.Rand, _, places int) int { return rng.IntN(places) }},
}

func TestALongListTakesEditsAnywhere(t *testing.T) {
	const length = 20000
	for _, p := range patterns {
		t.Run(p.name, func(t *testing.T) {
			o, rng := &Holder[identity.List[int32]]{}, rand.New(rand.NewPCG(1, 2))
			s := newStage(t, o)
			c := s.Join()
			var want []int32
			compare := func(n int) {
				if n%(length/4) == 0 {
					s.Step(1)
					require.True(t, slices.Equal(want, slices.Collect(o.Field.Values())), "on the server after %d", n)
					require.True(t, slices.Equal(want, slices.Collect(servertest.Copy(c, o).Field.Values())), "on the client after %d", n)
				}
			}
			for n := range length {
				i := p.place(rng, n, len(want)+1)
				o.Field.Insert(i, int32(n))
				want = slices.Insert(want, i, int32(n))
				compare(n + 1)
			}
			require.PanicsWithError(t, "runtime error: index out of range [20000] with length 20000", func() { o.Field.At(length) })
			for n := range length {
				i := p.place(rng, n, len(want))
				o.Field.Delete(i)
				want = slices.Delete(want, i, i+1)
				compare(n + 1)
			}
		})
	}
}

// BenchmarkDeleteHalf covers the server and one client. Its time for each edit should not grow with the length.
func BenchmarkDeleteHalf(b *testing.B) {
	run := func(name string, length int, fill func(*chest, int), remove func(o *chest, n int)) {
		b.Run(fmt.Sprint(name, "/", length), func(b *testing.B) {
			o := &chest{}
			s := newStage(b, o)
			s.Join()
			for b.Loop() {
				b.StopTimer()
				o.List.Clear()
				o.Map.Clear()
				for n := range length {
					fill(o, n)
				}
				s.Step(2)
				b.StartTimer()
				for n := range length / 2 {
					remove(o, n)
				}
				s.Step(2)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*length/2), "ns/edit")
		})
	}
	for _, length := range []int{10000, 100000} {
		for _, p := range patterns {
			rng := rand.New(rand.NewPCG(1, 2))
			run(p.name, length, func(o *chest, n int) { o.List.Append(n) }, func(o *chest, n int) { o.List.Delete(p.place(rng, n, o.List.Len())) })
		}
		run("map", length, func(o *chest, n int) { o.Map.Set(n, n) }, func(o *chest, _ int) {
			for key := range o.Map.All() {
				o.Map.Delete(key)
				break
			}
		})
	}
}

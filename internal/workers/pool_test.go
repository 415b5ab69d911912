package workers

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSharesJoinUpInTheWorkersOrder(t *testing.T) {
	p := New(3)
	defer p.Stop()
	for _, n := range []int{0, 1, 2*minShare - 1, 2 * minShare, 1000} {
		shares := make([][]int, p.Size())
		p.Run(n, true, func(worker, first, end int) {
			for i := first; i < end; i++ {
				shares[worker] = append(shares[worker], i)
			}
		})
		all := slices.Concat(shares...)
		assert.Len(t, all, n)
		assert.True(t, slices.IsSorted(all))
		assert.Len(t, slices.Compact(all), n)
		assert.Equal(t, n >= 2*minShare, len(shares[1]) > 0, "a helper takes part in %d items", n)
	}
}

func TestAHelpersPanicReachesTheCaller(t *testing.T) {
	p := New(2)
	defer p.Stop()
	assert.PanicsWithValue(t, "boom", func() {
		p.Run(1000, true, func(worker, _, _ int) {
			if worker == 1 {
				panic("boom")
			}
		})
	})
	assert.NotPanics(t, func() { p.Run(1000, true, func(_, _, _ int) {}) })
}

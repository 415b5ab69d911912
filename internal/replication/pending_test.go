package replication

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kagami/kagami/internal/testing/seeded"
)

func TestLeastFindsTheLeast(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfDistinct(rapid.Uint64(), rapid.ID).Draw(t, "values")
		n, sorted := rapid.IntRange(0, len(values)).Draw(t, "n"), slices.Sorted(slices.Values(values))
		require.ElementsMatch(t, sorted[:n], least(values, n))
		require.ElementsMatch(t, sorted, values)
	})
}

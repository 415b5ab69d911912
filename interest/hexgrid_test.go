package interest_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
)

// Two places see each other when their nearest centres of hexagons are at most one step apart.
func TestHexGridAgreesWithTheNearestCentres(t *testing.T) {
	const side = 10
	step, grid, random := side*math.Sqrt(3), interest.HexGrid(side), rand.New(rand.NewPCG(1, 2))
	place := func() (o *identity.Identity, nearest vec) {
		o, nearest = &identity.Identity{}, vec{X: math.Inf(1)}
		at := vec{X: random.Float64()*80 - 40, Z: random.Float64()*80 - 40}
		require.NoError(t, o.SetPosition(at))
		for row := -6.0; row <= 6; row++ {
			for column := -6.0; column <= 6; column++ {
				if centre := (vec{X: step * (column + row/2), Z: 1.5 * side * row}); centre.Sub(at).Len() < nearest.Sub(at).Len() {
					nearest = centre
				}
			}
		}
		return o, nearest
	}
	for range 5000 {
		viewer, from := place()
		object, to := place()
		seen, apart := grid.Sees(viewer, object), viewer.Position().Sub(object.Position()).Len()
		require.Equal(t, from.Sub(to).Len() < 1.01*step, seen, "%v and %v", viewer.Position(), object.Position())
		require.True(t, seen || apart > side)
		require.True(t, !seen || apart < 3.61*side)
	}
}

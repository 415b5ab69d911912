package playout_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/playout"
	"github.com/kagami/kagami/internal/state"
)

const tickRate = 30

// The object goes one unit along X in each tick, so how far it is drawn behind is its delay.
func TestNoTimesThatAnOwnerClaimsDelayItsObjectPastTheLimitOrTurnItBack(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var path playout.Path
		var actual, drawn state.Pose
		var stamp uint16
		clocks := []*playout.Clock{playout.NewClock(tickRate), playout.NewClock(tickRate)}
		stride, moves := 1<<random.IntN(16), 1+random.IntN(20)
		advance := func(tick float64) {
			before := drawn
			if drawn = actual; !path.Done() {
				drawn = path.Advance(actual, tick, tickRate, state.XZ)
			}
			require.GreaterOrEqual(t, drawn.Position.X, before.Position.X-1e-9, "seed %d", seed)
			require.LessOrEqual(t, drawn.Position.X, actual.Position.X+1e-9, "seed %d", seed)
			require.LessOrEqual(t, actual.Position.X-drawn.Position.X, tickRate/2+1e-9, "seed %d", seed)
		}
		for tick := 1.0; tick <= 300; tick++ {
			for range moves {
				stamp += uint16(random.IntN(stride) - stride/4*int(seed%3))
				path.Move(actual, clocks[random.IntN(50)/49], stamp, tick-1+random.Float64(), tickRate)
				actual.Position.X += 1 / float64(moves)
			}
			advance(tick)
		}
		for tick := 301.0; tick <= 301+tickRate/2; tick++ {
			advance(tick)
		}
		require.True(t, path.Done(), "seed %d", seed)
	}
}

package workload_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/examples/internal/workload"
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
)

// A step is what one player did in one tick.
type step struct {
	to           identity.Vec3
	length, turn float64
}

// play returns 300 ticks of the steps of two players, who are far from any edge.
func play(t *testing.T, world string) (steps [2][]step) {
	spec, err := workload.Named(world)
	require.NoError(t, err)
	spec.Players, spec.Others = len(steps), 0
	schema := message.NewSchema()
	require.NoError(t, workload.Register(schema))
	server, err := netserver.New(schema, netserver.Config{})
	require.NoError(t, err)
	defer server.Close()
	w, err := workload.New(server, spec)
	require.NoError(t, err)
	for range 300 {
		for i, e := range w.Avatars {
			steps[i] = append(steps[i], step{to: e.Position(), turn: e.Yaw()})
		}
		require.NoError(t, w.Step())
		for i, e := range w.Avatars {
			was, to := &steps[i][len(steps[i])-1], e.Position()
			*was = step{to, math.Hypot(to.X-was.to.X, to.Z-was.to.Z), math.Abs(e.Yaw() - was.turn)}
		}
	}
	return steps
}

func TestHillsIsFieldWithAHeight(t *testing.T) {
	field := play(t, "field")[0]
	for i, s := range play(t, "hills")[0] {
		want := field[i].to
		want.Y = 2 * math.Sin(want.X/10) * math.Cos(want.Z/10)
		require.Equal(t, want, s.to)
	}
}

func TestUnevenGivesAllMoversOneStride(t *testing.T) {
	steps := play(t, "uneven")
	var factors []float64
	for i, s := range steps[0] {
		require.InDelta(t, s.length, steps[1][i].length, 1e-9)
		factors = append(factors, s.length*workload.TickRate/5)
	}
	assert.InDelta(t, 0.95, slices.Min(factors), 0.002)
	assert.InDelta(t, 1.05, slices.Max(factors), 0.002)
}

func TestSteerTurnsAtABoundedRateAndHoldsItsGoal(t *testing.T) {
	var sharpest float64
	straight := 0
	for _, s := range play(t, "steer")[0] {
		if sharpest = max(sharpest, s.turn); s.turn == 0 {
			straight++
		}
	}
	assert.InDelta(t, 2*math.Pi/workload.TickRate, sharpest, 1e-9)
	assert.InDelta(t, 230, straight, 30) // a mean hold of 18 ticks, of which about 4 turn
}

package history_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport/linksim"
)

type input struct {
	Way vec
	// Aim is where its sender drew the other player.
	Aim vec
}

func walk(p *player, in input, dt time.Duration) {
	_ = p.SetPosition(p.Position().Add(in.Way.Scale(dt.Seconds())))
}

func TestAPredictedStepSeesWhatItsInputSaw(t *testing.T) {
	g := newGame(t, netserver.Config{})
	steps, worst, own := 0, 0.0, 0.0
	netserver.Predict(g.Server, func(p *player, in input, dt time.Duration) {
		walk(p, in, dt)
		for _, r := range everything(g.Owner(p).Rewind()) {
			if r.Object == identity.Object(p) {
				own = max(own, r.Position.Sub(p.Position()).Len())
			} else if in.Aim != (vec{}) {
				steps, worst = steps+1, max(worst, r.Position.Sub(in.Aim).Len())
			}
		}
	})
	aiming := false
	for seed := range uint64(2) {
		_, err := g.JoinWith(servertest.Options{Link: &linksim.Config{Latency: 40 * ms, Jitter: 40 * ms, Seed: seed}, Setup: func(cl *netclient.Client) {
			netclient.Predict(cl, walk, func(me *player) input {
				sin, cos := math.Sincos(float64(cl.TickNumber()) / 10)
				in := input{Way: vec{X: 6 * sin, Z: 6 * cos}}
				for other := range netclient.Objects[*player](cl) {
					if other != me && aiming {
						in.Aim, _ = cl.Interpolated(other)
					}
				}
				return in
			})
		}})
		require.NoError(t, err)
	}
	g.Step(60)
	aiming = true
	g.Step(300)
	assert.Greater(t, steps, 550)
	assert.Less(t, worst, exact)
	assert.Zero(t, own, "its own player is not delayed")
}

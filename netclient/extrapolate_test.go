package netclient_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
)

var extrapolating = netclient.Interpolation{Extrapolation: 250 * ms}

func TestExtrapolationHidesAStallInSteadyMotion(t *testing.T) {
	atEachRate(t, extrapolating, func(t *testing.T, r *replay) {
		r.stall(200 * ms)
		got := r.review(2 * time.Second)
		require.Zero(t, got.stalled)
		require.Less(t, got.widestStep, 1.26)
		r.requireFresh()
	})
}

func TestExtrapolationStopsAtItsLimit(t *testing.T) {
	atEachRate(t, extrapolating, func(t *testing.T, r *replay) {
		r.stall(5 * time.Second)
		film := r.watch(3 * time.Second)
		newest := time.Duration(r.client.TickNumber()) * r.dt
		require.InDelta(t, runSpeed*(newest+extrapolating.Extrapolation).Seconds(), film[len(film)-1].position.X, 1e-4)
		r.review(2500 * ms)
		r.requireFresh()
	})
}

func TestAWrongGuessIsBlendedAway(t *testing.T) {
	r := newReplay(t, replayConfig{Interpolation: extrapolating})
	r.watch(5 * time.Second)
	r.stall(200 * ms)
	r.step, r.turn = 0, 32
	film := r.watch(100 * ms)
	r.turn = 0
	film = append(film, r.watch(500*ms)...)

	step, last := runSpeed*frameLength.Seconds(), film[len(film)-1]
	var overshoot float64
	for i, f := range film[1:] {
		overshoot = max(overshoot, f.position.X-last.position.X)
		require.Less(t, math.Abs(f.position.X-film[i].position.X), 2.1*step)
		require.InDelta(t, identity.XZ.Yaw(film[i].rotation), identity.XZ.Yaw(f.rotation), 0.03)
	}
	require.InDelta(t, runSpeed*0.2, overshoot, 0.1)
	at, facing := r.client.Interpolated(r.runner)
	require.Equal(t, identity.Of(r.runner).Position(), at)
	require.InDelta(t, identity.Of(r.runner).Yaw(), identity.XZ.Yaw(facing), 1e-6)
}

func TestGuessesThatOverlapNeverJump(t *testing.T) {
	r := newReplay(t, replayConfig{Interpolation: netclient.Interpolation{Extrapolation: 250 * ms, MaxDelay: 100 * ms}})
	r.watch(5 * time.Second)
	r.lose(0.3, 10*ms)
	last, fastest := r.watch(1)[0], r.step
	for i := range 5000 {
		if i%40 == 0 {
			r.stall(time.Duration(r.random.Int64N(int64(200 * ms))))
		}
		if i%15 == 0 {
			r.step = r.random.Int64N(2*fastest) - fastest
		}
		f := r.watch(1)[0]
		require.Less(t, math.Abs(f.position.X-last.position.X), 6.5*runSpeed*frameLength.Seconds(), "a guess dropped at once would be 50 steps")
		last = f
	}
}

func TestATeleportIsNeitherExtrapolatedNorBlended(t *testing.T) {
	for name, stallFirst := range map[string]bool{"during the stall": true, "just before it": false} {
		t.Run(name, func(t *testing.T) {
			r := newReplay(t, replayConfig{Interpolation: extrapolating})
			r.step = 0
			from := r.watch(5 * time.Second)[0].position.X
			if stallFirst {
				r.stall(200 * ms)
			}
			for r.unsent, r.teleport = 10_000, true; r.teleport; {
				r.watch(1)
			}
			r.stall(200 * ms)
			film := r.watch(time.Second)
			to := film[len(film)-1].position.X
			require.Greater(t, to, from)
			for _, f := range film {
				require.Contains(t, []float64{from, to}, f.position.X)
			}
		})
	}
}

func TestNoVelocityIsTakenFromFramesThatWereLeftOut(t *testing.T) {
	r := newReplay(t, replayConfig{Interpolation: extrapolating})
	r.watch(5 * time.Second)
	r.absent = true
	r.watch(time.Minute)
	for r.absent = false; len(r.queue) == 0; {
		r.watch(1)
	}
	r.absent = true
	r.watch(time.Second)
	at, _ := r.client.Interpolated(r.runner)
	require.Equal(t, identity.Of(r.runner).Position(), at)
}

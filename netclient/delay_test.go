package netclient_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/netclient"
)

// atEachRate runs a test on a client that has settled, at a range of tick rates and frame rates.
func atEachRate(t *testing.T, settings netclient.Interpolation, test func(*testing.T, *replay)) {
	for _, rates := range [][2]int{{5, 60}, {20, 30}, {30, 144}, {60, 24}, {128, 240}} {
		t.Run(fmt.Sprintf("%d ticks, %d frames", rates[0], rates[1]), func(t *testing.T) {
			r := newReplay(t, replayConfig{Interpolation: settings, tickRate: rates[0], frameRate: rates[1]})
			r.watch(5 * time.Second)
			test(t, r)
		})
	}
}

// requireFresh requires a second of smooth motion, with no more delay than a link without jitter needs.
func (r *replay) requireFresh() {
	r.t.Helper()
	got := r.review(time.Second)
	require.Zero(r.t, got.stalled)
	require.InDelta(r.t, r.leastAge(), got.oldest, float64(10*ms))
}

func (r *replay) requireTrueTime() {
	r.t.Helper()
	f := r.watch(1)[0]
	require.InDelta(r.t, f.now, f.estimate, float64(ms))
}

func TestLossCostsWhatItsRepairTakes(t *testing.T) {
	for _, c := range []struct {
		loss      float64
		cost, age time.Duration
		stalled   float64
	}{
		{0, 0, 115 * ms, 0},
		{0.02, tickLength, 145 * ms, 0.003}, // repeated with the next frame
		{0.05, tickLength, 160 * ms, 0.003},
		{0.1, tickLength, 180 * ms, 0.005},
		{0.02, 200 * ms, 330 * ms, 0.01}, // resent after a time-out, as on TCP
	} {
		t.Run(fmt.Sprint(c.loss, " at ", c.cost), func(t *testing.T) {
			r := newReplay(t, replayConfig{frameRate: 60})
			r.lose(c.loss, c.cost)
			r.watch(10 * time.Second)
			got := r.review(10 * time.Minute)
			t.Logf("mean age %v; still in %.2f%% of frames", got.meanAge.Round(ms), 100*got.stalled)
			require.LessOrEqual(t, got.meanAge, c.age)
			require.LessOrEqual(t, got.stalled, c.stalled)
		})
	}
}

func TestJitterIsHiddenFromTheFirstSecond(t *testing.T) {
	r := newReplay(t, replayConfig{})
	r.delay = func() time.Duration { return time.Duration(r.tick%6/5) * 100 * ms }
	require.LessOrEqual(t, r.review(3*time.Second).hitches, 2)
}

func TestOneStallCostsOneHitch(t *testing.T) {
	atEachRate(t, netclient.Interpolation{}, func(t *testing.T, r *replay) {
		for _, length := range []time.Duration{100 * ms, 240 * ms, 400 * ms, 900 * ms, 1500 * ms} {
			r.stall(length)
			require.LessOrEqual(t, r.review(length+1600*ms).hitches, 1)
			r.requireFresh()
			r.watch(12*time.Second + length/3)
		}
	})
}

func TestAShortStallIsMadeUpForWithoutAJump(t *testing.T) {
	r := newReplay(t, replayConfig{})
	r.watch(5 * time.Second)
	r.stall(200 * ms)
	require.InDelta(t, 1.25, r.review(2*time.Second).widestStep, 0.01)
}

func TestAStallCountsOnceThoughItsFramesComeInSeveralBursts(t *testing.T) {
	for phase := time.Duration(0); phase < time.Second; phase += 100 * ms {
		r := newReplay(t, replayConfig{})
		r.watch(5*time.Second + phase)
		r.stallAndDrain(400*ms, 8)
		r.watch(2500 * ms)
		r.requireFresh()
	}
}

// stallAndDrain is stall, after which the link carries so many frames in each round trip until it has caught up.
func (r *replay) stallAndDrain(d time.Duration, burst int) {
	usual, sent, reopens := r.delay, 0, r.nextTick.Add(d)
	r.delay = func() time.Duration {
		wait := reopens.Add(time.Duration(sent/burst) * 2 * oneWay).Sub(r.nextTick)
		if sent++; wait <= 0 {
			r.delay = usual
		}
		return max(wait, 0)
	}
}

func TestTheClockIsRightSoonAfterAnOutage(t *testing.T) {
	atEachRate(t, netclient.Interpolation{}, func(t *testing.T, r *replay) {
		for _, burst := range []time.Duration{time.Hour, 2 * time.Second, 500 * ms, 500 * ms} {
			r.stallAndDrain(5*time.Second, int(burst/r.dt)+1)
			var last still
			for _, f := range r.watch(7 * time.Second) {
				require.LessOrEqual(t, f.estimate, f.now+ms)
				require.GreaterOrEqual(t, f.estimate, last.estimate)
				require.GreaterOrEqual(t, f.position.X, last.position.X)
				last = f
			}
			r.requireTrueTime()
			r.requireFresh()
		}
	})
}

func TestTheClockFollowsAServerThatStaysLate(t *testing.T) {
	atEachRate(t, netclient.Interpolation{}, func(t *testing.T, r *replay) {
		for _, length := range []time.Duration{100 * ms, 700 * ms, 3 * time.Second} {
			r.nextTick = r.nextTick.Add(length)
			require.LessOrEqual(t, r.review(length+time.Second).hitches, 2)
			r.requireFresh()
			r.requireTrueTime()
			r.watch(12 * time.Second)
		}
	})
}

func TestAServerThatRunsSlowIsDrawnSlowly(t *testing.T) {
	r := newReplay(t, replayConfig{})
	r.dt = r.dt * 11 / 10
	r.watch(5 * time.Second)
	require.Zero(t, r.review(20*time.Second).stalled)
	require.Less(t, r.watch(1)[0].delay, 300*ms)
}

func TestTheDelayFollowsAChangeOfRoute(t *testing.T) {
	r := newReplay(t, replayConfig{})
	r.delay = func() time.Duration { return 200 * ms }
	r.watch(15 * time.Second)
	r.delay = func() time.Duration { return 0 }
	require.Zero(t, r.review(2*time.Second).stalled)
	r.requireFresh()
}

func TestNothingSlidesAcrossFramesThatWereLeftOut(t *testing.T) {
	for _, extrapolation := range []time.Duration{0, 200 * ms} {
		atEachRate(t, netclient.Interpolation{Extrapolation: extrapolation}, func(t *testing.T, r *replay) {
			for _, gap := range []time.Duration{250 * ms, time.Second, time.Minute} {
				r.absent = true
				r.watch(gap)
				r.absent, r.unsent = false, r.unsent+100_000
				for left := r.client.TickNumber(); r.client.TickNumber() == left; {
					r.watch(1)
				}
				// Counted from where the runner has got to, a slide would show as a great age.
				r.origin -= time.Duration(math.Round(1000 / replaySpeed * float64(time.Second)))
				require.Less(t, r.review(2*r.leastAge()+r.frame).oldest, r.leastAge()+ms)
				r.requireTrueTime()
				r.requireFresh()
			}
		})
	}
}

func TestInterpolationDelayIsThatOfThePictureAfterAJump(t *testing.T) {
	for _, minDelay := range []time.Duration{0, 600 * ms} {
		atEachRate(t, netclient.Interpolation{MinDelay: minDelay}, func(t *testing.T, r *replay) {
			r.absent = true
			r.watch(2 * time.Second)
			r.absent = false
			for _, f := range r.watch(2 * time.Second) {
				require.InDelta(t, f.position.X/runSpeed, (f.estimate - f.delay).Seconds(), 0.001)
			}
		})
	}
}

func TestSmoothnessTradesDelayForHitches(t *testing.T) {
	var last review
	for i, smoothness := range []float64{0.2, 0.6, 0, 1} {
		r := newReplay(t, replayConfig{Interpolation: netclient.Interpolation{Smoothness: smoothness}, frameRate: 60})
		r.lose(0.05, tickLength)
		got := r.review(5 * time.Minute)
		t.Logf("smoothness %v: mean age %v; still in %.2f%% of frames", smoothness, got.meanAge.Round(ms), 100*got.stalled)
		if i > 0 {
			require.Greater(t, got.meanAge, last.meanAge)
			require.Less(t, got.stalled, last.stalled)
		}
		last = got
	}
}

func TestMinDelayHidesAStallThatNothingForetold(t *testing.T) {
	for _, delay := range []time.Duration{600 * ms, 3 * time.Second} {
		atEachRate(t, netclient.Interpolation{MinDelay: delay}, func(t *testing.T, r *replay) {
			r.stall(300 * ms)
			got := r.review(5 * time.Second)
			require.Zero(t, got.stalled)
			require.InDelta(t, delay, got.meanAge, float64(ms))
			require.InDelta(t, delay, r.client.InterpolationDelay(), float64(ms))
		})
	}
}

func TestMaxDelayHoldsWheneverThereAreFramesToDraw(t *testing.T) {
	const bound = 150 * ms
	r := newReplay(t, replayConfig{Interpolation: netclient.Interpolation{MaxDelay: bound}})
	r.lose(0.02, 200*ms)
	r.watch(5 * time.Second)
	var atBound int
	for range 10_000 {
		f := r.watch(1)[0]
		if newest := time.Duration(r.client.TickNumber()) * r.dt; f.estimate-newest < bound-r.dt {
			require.LessOrEqual(t, f.delay, bound+time.Microsecond)
		}
		if (f.delay - bound).Abs() < 5*ms {
			atBound++
		}
	}
	require.Greater(t, atBound, 5000)
}

func TestAMaxDelayThatTheLinkCannotMeetGivesTheLeastDelay(t *testing.T) {
	atEachRate(t, netclient.Interpolation{MaxDelay: 20 * ms}, func(_ *testing.T, r *replay) { r.requireFresh() })
}

func TestBadInterpolationSettingsAreRefused(t *testing.T) {
	for cause, settings := range map[string]netclient.Interpolation{
		"Smoothness is 90":                  {Smoothness: 90},
		"Smoothness is -0.1":                {Smoothness: -0.1},
		"Smoothness is NaN":                 {Smoothness: math.NaN()},
		"MinDelay is -1ms":                  {MinDelay: -ms},
		"MinDelay is 1m0s":                  {MinDelay: time.Minute},
		"MaxDelay is -1ms":                  {MaxDelay: -ms},
		"MaxDelay is 1s, below MinDelay 2s": {MinDelay: 2 * time.Second, MaxDelay: time.Second},
		"Extrapolation is -1ms":             {Extrapolation: -ms},
		"Extrapolation is 2s":               {Extrapolation: 2 * time.Second},
	} {
		_, err := netclient.New(newSchema(t), netclient.Config{Interpolation: settings})
		require.ErrorContains(t, err, "Config.Interpolation."+cause)
	}
}

func TestTheBufferOutlastsALoadingScreen(t *testing.T) {
	r := newReplay(t, replayConfig{})
	r.delay = func() time.Duration { return time.Duration(r.tick%3/2) * 80 * ms }
	r.watch(15 * time.Second)
	for range 15 {
		r.absent = true
		r.watch(time.Second)
		r.absent = false
		for sent := len(r.queue); len(r.queue) == sent; {
			r.watch(1)
		}
	}
	r.watch(300 * ms)
	require.Zero(t, r.review(2*time.Second).stalled)
}

func TestAWrongRoundTripLeavesThePictureAloneAndServerTimeRight(t *testing.T) {
	r := newReplay(t, replayConfig{})
	r.watch(5 * time.Second)
	r.rtt = time.Second
	r.requireFresh()
	r.rtt = 2 * oneWay
	r.requireFresh()
	r.requireTrueTime()
}

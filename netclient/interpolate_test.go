package netclient_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/transport/linksim"
)

// requireSmooth watches for d, and returns its review of the steady runner.
func (s *screening) requireSmooth(d time.Duration) review {
	s.t.Helper()
	r := reviewOf(s.watch(d))
	s.t.Logf("delay: mean %v, most %v; still in %.2f%% of frames; widest step %.2f",
		r.meanAge.Round(time.Millisecond), r.oldest.Round(time.Millisecond), 100*r.stalled, r.widestStep)
	require.Zero(s.t, r.backwards)
	require.Less(s.t, r.stalled, 0.01)
	require.Less(s.t, r.widestStep, 1.5)
	return r
}

func TestSteadyMotionIsSmoothOnABadLink(t *testing.T) {
	for seed := range uint64(5) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			link := badLink
			link.Seed = seed
			screen(t, &link, func(t *testing.T, s *screening) {
				require.Zero(t, reviewOf(s.watch(5*time.Second)).backwards)
				require.Less(t, s.requireSmooth(2*time.Minute).meanAge, 165*time.Millisecond)
			})
		})
	}
}

func TestSteadyMotionCostsLittleMoreThanATickOnAGoodLink(t *testing.T) {
	jittery := badLink
	jittery.Loss = 0
	for name, c := range map[string]struct {
		link   *linksim.Config
		travel time.Duration
	}{"host": {}, "clean": {&cleanLink, cleanLink.Latency}, "jitter alone": {&jittery, jittery.Latency + jittery.Jitter}} {
		t.Run(name, func(t *testing.T) {
			screen(t, c.link, func(t *testing.T, s *screening) {
				s.watch(5 * time.Second)
				r := s.requireSmooth(20 * time.Second)
				require.Zero(t, r.stalled)
				require.Less(t, r.oldest, c.travel+tickLength*3/2)
				last := s.watch(tickLength)[0]
				require.InDelta(t, last.age(), last.delay, float64(15*time.Millisecond))
			})
		})
	}
}

func TestTheBufferGrowsWithTroubleAndShrinksAfterIt(t *testing.T) {
	screen(t, &cleanLink, func(t *testing.T, s *screening) {
		calm := s.requireSmoothAfter(3 * time.Second)
		var film []still
		for range 5 {
			s.cut.Store(true)
			film = append(film, s.watch(100*time.Millisecond)...)
			s.cut.Store(false)
			film = append(film, s.watch(900*time.Millisecond)...)
		}
		require.Zero(t, reviewOf(film).backwards)
		require.Greater(t, film[len(film)-1].age(), calm+100*time.Millisecond)

		s.requireSmooth(15 * time.Second)
		require.InDelta(t, calm, s.requireSmooth(time.Second).meanAge, float64(5*time.Millisecond))
	})
}

// requireSmoothAfter lets d pass, and returns the delay in the second that follows.
func (s *screening) requireSmoothAfter(d time.Duration) time.Duration {
	s.t.Helper()
	s.watch(d)
	return s.requireSmooth(time.Second).meanAge
}

func TestDrawingRecoversFromAStall(t *testing.T) {
	for name, stall := range map[string]func(*screening){
		"of the client": func(s *screening) { s.nextFrame = s.nextFrame.Add(3 * time.Second) },
		"of the server": func(s *screening) { s.nextTick = s.nextTick.Add(3 * time.Second) },
	} {
		t.Run(name, func(t *testing.T) {
			screenBothWays(t, func(t *testing.T, s *screening) {
				calm := s.requireSmoothAfter(3 * time.Second)
				stall(s)
				require.Zero(t, reviewOf(s.watch(3500*time.Millisecond)).backwards)
				require.InDelta(t, calm, s.requireSmooth(time.Second).meanAge, float64(tickLength))
			})
		})
	}
}

func TestDrawingIsPromptAfterALoadingScreen(t *testing.T) {
	screenBothWays(t, func(t *testing.T, s *screening) {
		calm := s.requireSmoothAfter(3 * time.Second)
		s.ok(s.SetClientNotReady(s.conn))
		s.watch(2900 * time.Millisecond)
		s.ok(s.client.Ready())
		require.InDelta(t, calm, s.requireSmoothAfter(300*time.Millisecond), float64(10*time.Millisecond))
	})
}

func TestATeleportJumpsWhereAMoveSlides(t *testing.T) {
	screenBothWays(t, func(t *testing.T, s *screening) {
		framesBetween := func(move func(identity.Vec3) error) (between int) {
			s.script = func() { s.ok(s.runner.Teleport(identity.Vec3{})) }
			s.watch(time.Second)
			s.script = func() {
				s.ok(move(identity.Vec3{X: 10}))
				s.script = func() {}
			}
			film := s.watch(time.Second)
			require.Zero(t, film[0].position)
			require.Equal(t, identity.Vec3{X: 10}, film[len(film)-1].position)
			return len(slices.DeleteFunc(film, func(f still) bool { return f.position.X == 0 || f.position.X == 10 }))
		}
		require.Zero(t, framesBetween(s.runner.Teleport))
		require.InDelta(t, 144.0/30, framesBetween(s.runner.SetPosition), 1)
	})
}

func TestAnObjectThatStopsIsNotDrawnPastItsStop(t *testing.T) {
	screen(t, &badLink, func(t *testing.T, s *screening) {
		s.watch(2 * time.Second)
		s.script = func() {}
		film := s.watch(2 * time.Second)
		require.Zero(t, reviewOf(film).backwards)
		require.InDelta(t, s.runner.Position().X, film[len(film)-1].position.X, 0.01)
	})
}

func TestACurveIsDrawnOnTheCurve(t *testing.T) {
	screenBothWays(t, func(t *testing.T, s *screening) {
		circle := func(at time.Duration) identity.Vec3 {
			sin, cos := math.Sincos(at.Seconds())
			return identity.Vec3{X: 5 * cos, Z: 5 * sin}
		}
		s.script = func() { s.ok(s.runner.SetPosition(circle(s.Time()))) }
		s.watch(time.Second)
		for _, f := range s.watch(3 * time.Second) {
			require.Less(t, f.position.Sub(circle(f.estimate-f.delay)).Len(), 0.02)
		}
	})
}

func TestRotationTurnsSteadilyAndTheShortWay(t *testing.T) {
	const radiansASecond = 6 // so that it passes a full turn several times
	for name, turn := range map[string]func(*chest, float64) error{
		"yaw": (*chest).SetYaw,
		"roll": func(c *chest, angle float64) error {
			sin, cos := math.Sincos(angle / 2)
			return c.SetRotation(identity.Quat{X: 0.6 * sin, Z: 0.8 * sin, W: cos})
		},
	} {
		t.Run(name, func(t *testing.T) {
			screenBothWays(t, func(t *testing.T, s *screening) {
				s.script = func() { s.ok(turn(s.runner, radiansASecond*s.Time().Seconds())) }
				s.watch(time.Second)
				film := s.watch(3 * time.Second)
				for i, f := range film[1:] {
					a, b := film[i].rotation, f.rotation
					angle := 2 * math.Acos(math.Abs(a.X*b.X+a.Y*b.Y+a.Z*b.Z+a.W*b.W))
					require.InEpsilon(t, radiansASecond*frameLength.Seconds(), angle, 0.1)
				}
			})
		})
	}
}

func TestWhatTheClientMovesOrHasLostIsDrawnWhereItIs(t *testing.T) {
	screenBothWays(t, func(t *testing.T, s *screening) {
		mine := s.client.LocalPlayer().(*hero)
		s.ok(mine.SetPosition(identity.Vec3{X: 1.234}))
		drawn, _ := s.client.Interpolated(mine)
		require.Equal(t, identity.Vec3{X: 1.234}, drawn)

		s.watch(time.Second)
		runner, _ := s.client.Spawned(s.runner.NetID())
		s.ok(s.Destroy(s.runner))
		s.watch(time.Second)
		drawn, _ = s.client.Interpolated(runner)
		require.Equal(t, identity.Of(runner).Position(), drawn)
	})
}

func TestMotionOfUnderAQuantumATickIsStillSmooth(t *testing.T) {
	const quantaATick = 0.75
	screenBothWays(t, func(t *testing.T, s *screening) {
		s.script = func() { s.ok(s.runner.SetPosition(identity.Vec3{X: 0.01 * quantaATick * float64(s.TickNumber())})) }
		s.watch(time.Second)
		film := s.watch(3 * time.Second)
		for i, f := range film[1:] {
			require.InEpsilon(t, 0.01*quantaATick*30/144, f.position.X-film[i].position.X, 0.05)
		}
	})
}

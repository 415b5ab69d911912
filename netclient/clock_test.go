package netclient_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAClientCountsTheServersTicks(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		g.Step(100)
		var played uint64
		g.Update = func(time.Duration) { played = g.TickNumber() }
		m := g.join()
		for range 3 {
			g.Step(1)
			require.Equal(t, played, m.TickNumber())
			require.GreaterOrEqual(t, m.ServerTime(), time.Duration(played)*tickLength)
		}
		g.ok(g.SetClientNotReady(m.Conn))
		g.Step(100)
		require.InDelta(t, played, m.TickNumber(), 30, "out of the world, a frame comes once a second")
	})
}

func TestBothSidesMeasureTheRoundTripAndNotTheirOwnLoops(t *testing.T) {
	screenBothWays(t, func(t *testing.T, s *screening) {
		want := 2 * cleanLink.Latency
		if s.host {
			want = 0
		}
		s.watch(3 * time.Second)
		require.InDelta(t, want, s.conn.RTT(), float64(time.Millisecond))
		require.InDelta(t, want, s.client.RTT(), float64(time.Millisecond))

		s.nextFrame = s.nextFrame.Add(2 * time.Second)
		s.nextTick = s.nextTick.Add(time.Second)
		s.watch(3 * time.Second)
		require.InDelta(t, want, s.conn.RTT(), float64(time.Millisecond))
	})
}

func TestServerTimeRunsSmoothlyAndTrue(t *testing.T) {
	screenBothWays(t, func(t *testing.T, s *screening) {
		s.watch(time.Second)
		for _, f := range s.watch(3 * time.Second) {
			require.InDelta(t, f.now, f.estimate, float64(time.Millisecond))
		}
	})
}

func TestServerTimeStaysCloseAndNeverRunsBackwardsOnABadLink(t *testing.T) {
	for seed := range uint64(3) {
		link := badLink
		link.Seed = seed
		screen(t, &link, func(t *testing.T, s *screening) {
			film := s.watch(30 * time.Second)
			var worst time.Duration
			for i, f := range film[1:] {
				require.GreaterOrEqual(t, f.estimate, film[i].estimate)
				if f.now > 5*time.Second {
					worst = max(worst, (f.estimate - f.now).Abs())
				}
			}
			t.Logf("server time is at most %v out; round trip %v", worst.Round(time.Millisecond), s.client.RTT().Round(time.Millisecond))
			require.Less(t, worst, 50*time.Millisecond)
		})
	}
}

func TestServerTimeWaitsForAServerThatHasStalled(t *testing.T) {
	screenBothWays(t, func(t *testing.T, s *screening) {
		s.watch(time.Second)
		s.nextTick = s.nextTick.Add(5 * time.Second)
		film := s.watch(8 * time.Second)
		for i, f := range film[1:] {
			require.GreaterOrEqual(t, f.estimate, film[i].estimate)
		}
		last := film[len(film)-1]
		require.InDelta(t, last.now, last.estimate, float64(time.Millisecond))
	})
}

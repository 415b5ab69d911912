package netserver_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/linksim"
)

const ticksPerSecond = 30

func TestBothSidesAndTheStatsShowALinksQuality(t *testing.T) {
	g := gridGame(t)
	good, bad := g.joinPair()
	good.SetLink(linksim.Config{Latency: 10 * time.Millisecond})
	bad.SetLink(linksim.Config{Latency: 100 * time.Millisecond})
	g.Step(10 * ticksPerSecond)
	for _, q := range []transport.Quality{bad.Quality(), bad.Conn.Quality(), g.Stats().WorstQuality} {
		assert.InDelta(t, 0.2, q.RTT.Seconds(), 0.01)
		assert.Less(t, q.Silence, 500*time.Millisecond)
	}
	assert.InDelta(t, 0.11, g.Stats().MeanQuality.RTT.Seconds(), 0.01)

	bad.CutLink()
	g.Step(ticksPerSecond)
	for _, q := range []transport.Quality{bad.Quality(), bad.Conn.Quality(), g.Stats().WorstQuality} {
		assert.Greater(t, q.Silence, 500*time.Millisecond)
	}
	assert.Greater(t, bad.Conn.Quality().Backlog, 500*time.Millisecond)
}

func TestRTTIgnoresAnOutageButFollowsALastingChange(t *testing.T) {
	for outage := 5; outage < 8*ticksPerSecond; outage += 17 {
		g := gridGame(t)
		alice := g.join("alice", 0)
		alice.SetLink(linksim.Config{Latency: 50 * time.Millisecond})
		g.Step(15 * ticksPerSecond)
		alice.CutLink()
		g.Step(outage)
		alice.RestoreLink()
		for range 3 * ticksPerSecond {
			g.Step(1)
			require.InDelta(t, 0.1, alice.RTT().Seconds(), 0.055, "after %d ticks of outage", outage)
		}

		alice.SetLink(linksim.Config{Latency: 300 * time.Millisecond})
		g.Step(15 * ticksPerSecond)
		assert.InDelta(t, 0.6, alice.RTT().Seconds(), 0.05)
	}
}

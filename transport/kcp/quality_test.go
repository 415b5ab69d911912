package kcp

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/await"
)

// reporters returns the ends that measure: a released client does not.
func (w *world) reporters(client, server transport.Conn) []transport.QualityReporter {
	require.Implements(w.t, (*transport.QualityReporter)(nil), server)
	if w.released {
		return []transport.QualityReporter{server.(transport.QualityReporter)}
	}
	return []transport.QualityReporter{server.(transport.QualityReporter), client.(transport.QualityReporter)}
}

func TestQualityDescribesTheLink(t *testing.T) {
	simulateClients(t, func(t *testing.T, w *world) {
		link := w.degrade(typicalLink)
		ln, d := w.start()
		a, b := await.Pair(t, ln, d)
		client, server := &counter{Conn: a}, &counter{Conn: b}
		play(t, client, server, 3*time.Second)
		// A released client does not say how long it held an acknowledgement.
		slack := map[bool]time.Duration{false: 10 * time.Millisecond, true: 10*time.Millisecond + tick}[w.released]
		for _, end := range w.reporters(a, b) {
			q := end.Quality()
			assert.InDelta(t, 120*time.Millisecond, q.RTT, float64(slack))
			assert.InDelta(t, 10*time.Millisecond, q.Jitter, float64(9*time.Millisecond))
			assert.Zero(t, q.Loss)
			assert.Zero(t, q.Backlog)
			assert.InDelta(t, 750, q.BacklogBytes, 700, "a round trip's worth")
			assert.Less(t, q.Silence, 2*tick)
		}

		lossy := typicalLink
		lossy.Loss = 0.1
		require.NoError(t, link.Set(lossy))
		play(t, client, server, 30*time.Second)
		for _, end := range w.reporters(a, b) {
			assert.InDelta(t, 0.1, end.Quality().Loss, 0.05)
		}
	})
}

func TestSilenceShowsAnInterruptionOfAnIdleLink(t *testing.T) {
	simulateClients(t, func(t *testing.T, w *world) {
		link := w.degrade(typicalLink)
		ln, d := w.start()
		ends := w.reporters(await.Pair(t, ln, d))
		most := map[bool]time.Duration{false: 300 * time.Millisecond, true: 750 * time.Millisecond}[w.released]
		for range 1000 {
			time.Sleep(10 * time.Millisecond)
			for _, end := range ends {
				require.Less(t, end.Quality().Silence, most)
			}
		}
		link.Cut()
		time.Sleep(time.Second)
		for _, end := range ends {
			assert.GreaterOrEqual(t, end.Quality().Silence, time.Second)
		}
		link.Restore()
		time.Sleep(500 * time.Millisecond)
		for _, end := range ends {
			assert.Less(t, end.Quality().Silence, 500*time.Millisecond)
		}
	})
}

func TestBacklogRisesWithANarrowLinkAndNotWithASlowGame(t *testing.T) {
	simulateClients(t, func(t *testing.T, w *world) {
		link := w.degrade(typicalLink)
		ln, d := w.start()
		_, b := await.Pair(t, ln, d) // the client never calls Receive or Flush again
		server := w.reporters(b, b)[0]
		send := func(d time.Duration) (most time.Duration) {
			for range d / tick {
				await.Send(t, server, transport.Reliable, make([]byte, 530)) // 16 kB a second
				time.Sleep(tick)
				most = max(most, server.Quality().Backlog)
			}
			return most
		}
		assert.Zero(t, send(10*time.Second))

		narrow := typicalLink
		narrow.BitsPerSecond = 64_000
		require.NoError(t, link.Set(narrow))
		send(10 * time.Second)
		q := server.Quality()
		assert.InDelta(t, 6*time.Second, q.Backlog, float64(time.Second), "under half gets through")
		assert.InEpsilon(t, 16_000*q.Backlog.Seconds(), q.BacklogBytes, 0.15)

		require.NoError(t, link.Set(typicalLink))
		send(10 * time.Second)
		assert.Zero(t, send(time.Second))
	})
}

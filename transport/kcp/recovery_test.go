package kcp

import (
	"net/netip"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/await"
	"github.com/kagami/kagami/transport/linksim"
)

// When the gap closes, kcp-go has a whole window to hand over, and advertises none.
func TestOneLossDoesNotStallALargeTransfer(t *testing.T) {
	for name, upload := range map[string]bool{"down": false, "up": true} {
		t.Run(name, func(t *testing.T) {
			simulateClients(t, func(t *testing.T, w *world) {
				var large atomic.Int64
				w.Filter = func(_, _ netip.AddrPort, datagram []byte) bool { return len(datagram) < 1000 || large.Add(1) != 1300 }
				w.degrade(linksim.Config{Latency: 10 * time.Millisecond})
				ln, d := w.start()
				to, from := await.Pair(t, ln, d)
				if upload {
					to, from = from, to
				}
				start := time.Now()
				for range 3 {
					await.Send(t, from, transport.Reliable, make([]byte, transport.MaxPayload))
				}
				for range 3 {
					await.Packet(t, to)
				}
				assert.Less(t, time.Since(start), 450*time.Millisecond)
			})
		})
	}
}

func TestRepeatsReachEveryClient(t *testing.T) {
	for name, commands := range map[string]bool{"playing": true, "watching": false} {
		t.Run(name, func(t *testing.T) {
			simulateClients(t, func(t *testing.T, w *world) {
				lossy := typicalLink
				lossy.Loss = 0.05
				w.degrade(lossy)
				ln, d := w.start()
				client, server := await.Pair(t, ln, d)
				// With resends alone, a fifth would take longer.
				assert.Less(t, delays(t, client, server, 2000, commands)[2000*98/100], 110*time.Millisecond)
			})
		})
	}
}

func TestStreamIsFreshSoonAfterAnOutage(t *testing.T) {
	simulateClients(t, func(t *testing.T, w *world) {
		link := w.degrade(typicalLink)
		ln, d := w.start()
		a, b := await.Pair(t, ln, d)
		client, server := &counter{Conn: a}, &counter{Conn: b}
		play(t, client, server, 4*time.Second) // a new link repeats
		link.Cut()
		before := ln.Stats().BytesSent
		play(t, client, server, 5*time.Second)
		require.Less(t, ln.Stats().BytesSent-before, uint64(150*300), "the server resends into the outage")
		link.Restore()
		play(t, client, server, 500*time.Millisecond)
		assert.InDelta(t, server.sent, client.received, 2)
		if !w.released { // whose own timers have backed off
			assertKeepingUp(t, client, server)
		}
		for _, end := range w.reporters(a, b) {
			assert.Less(t, end.Quality().RTT, 170*time.Millisecond)
		}
	})
}

// A released client that sends nothing shows a loss only when the repeats fail to hide it.
func TestRepeatsThatWorkAreKeptUpForAReleasedClient(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.released = true
		lossy := typicalLink
		lossy.Loss = 0.02
		w.degrade(lossy)
		ln, d := w.start()
		client, server := await.Pair(t, ln, d)
		assert.Less(t, delays(t, client, server, 6000, false)[6000*995/1000], 110*time.Millisecond)
	})
}

// delays sends a payload down in each tick, and returns how long they took, the shortest first.
func delays(t *testing.T, client, server transport.Conn, ticks int, commands bool) (took []time.Duration) {
	start := time.Now()
	for range ticks {
		await.Send(t, server, transport.Reliable, make([]byte, 60))
		if commands {
			await.Send(t, client, transport.Reliable, nil)
		}
		time.Sleep(tick)
	}
	for i := range time.Duration(ticks) {
		took = append(took, await.Packet(t, client).Arrived.Sub(start)-i*tick)
	}
	slices.Sort(took)
	return took
}

package linksim_test

import (
	"net"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/memnet"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/await"
	"github.com/kagami/kagami/transport/internal/setup"
	"github.com/kagami/kagami/transport/linksim"
	"github.com/kagami/kagami/transport/memory"
)

func TestBandwidthCapDropsDatagramsAndDelaysReliablePayloads(t *testing.T) {
	const each = 4 * time.Millisecond // 30 bytes with the headers
	c := linksim.Config{BitsPerSecond: 60_000, QueueDelay: 100 * time.Millisecond}
	for _, outward := range []bool{true, false} {
		for _, got := range []arrivals{datagrams(t, c, outward), payloads(t, c, transport.Unreliable, outward)} {
			assert.InDelta(t, int((time.Second+c.QueueDelay)/each), len(got.order), 1)
			assert.Equal(t, c.QueueDelay+each, slices.Max(got.delays))
		}
		got := payloads(t, c, transport.Reliable, outward)
		require.Len(t, got.order, count)
		assert.Equal(t, count*each-(count-1)*time.Millisecond, got.delays[count-1])
	}
}

func TestOpenSocketFollowsCutRestoreAndSet(t *testing.T) {
	for _, outward := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			var network memnet.Network
			var ends [2]net.PacketConn
			for i := range ends {
				var err error
				ends[i], err = network.ListenPacket("udp", ":0")
				require.NoError(t, err)
			}
			link := newLink(t, linksim.Config{Latency: latency})
			from, to := link.PacketConn(ends[0]), ends[1]
			if !outward {
				from, to = to, from
			}
			defer from.Close()
			defer to.Close()
			send := func(text string) {
				_, err := from.WriteTo([]byte(text), to.LocalAddr())
				require.NoError(t, err)
				synctest.Wait()
			}
			send("in flight")
			link.Cut()
			send("during")
			link.Restore()
			require.NoError(t, link.Set(linksim.Config{Latency: 3 * latency}))
			start := time.Now()
			send("after")
			buf := make([]byte, 20)
			n, _, err := to.ReadFrom(buf)
			require.NoError(t, err)
			assert.Equal(t, "after", string(buf[:n]))
			assert.Equal(t, 3*latency, time.Since(start))
		})
	}
}

func TestDialledConnectionResumesAfterACut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		link, ln := newLink(t, linksim.Config{Latency: latency}), memory.Listen()
		client, server := await.Pair(t, ln, link.Dialer(ln.Dialer()))
		link.Cut()
		for _, c := range []transport.Conn{client, server} {
			await.Send(t, c, transport.Unreliable, []byte("lost"))
			await.Send(t, c, transport.Reliable, []byte("kept"))
		}
		time.Sleep(5 * time.Second)
		assert.Equal(t, transport.Quality{RTT: 2 * latency, BacklogBytes: 4, Backlog: 5*time.Second - 2*latency, Silence: 5 * time.Second},
			client.(transport.QualityReporter).Quality())

		link.Restore()
		due := time.Now().Add(latency)
		for _, c := range []transport.Conn{server, client} {
			assert.Equal(t, transport.Packet{Payload: []byte("kept"), Arrived: due}, await.Packet(t, c))
		}
		time.Sleep(latency)
		assert.Equal(t, transport.Quality{RTT: 2 * latency}, client.(transport.QualityReporter).Quality())
	})
}

func TestCutEndsADialledConnectionAtTheDefaultIdleTimeout(t *testing.T) {
	limits, err := setup.DialerLimits(transport.Limits{})
	require.NoError(t, err)
	for _, closes := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			link, ln := newLink(t, linksim.Config{}), memory.Listen()
			client, server := await.Pair(t, ln, link.Dialer(ln.Dialer()))
			link.Cut()
			start := time.Now()
			if closes {
				client.Close(nil)
			} else {
				assert.ErrorIs(t, await.End(t, client), transport.ErrTimeout)
			}
			assert.ErrorIs(t, await.End(t, server), transport.ErrTimeout)
			assert.InDelta(t, limits.IdleTimeout, time.Since(start), float64(2*time.Millisecond))
		})
	}
}

package stream_test

import (
	"encoding/binary"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/await"
	"github.com/kagami/kagami/transport/internal/frame"
	"github.com/kagami/kagami/transport/linksim"
	"github.com/kagami/kagami/transport/memory"
)

const (
	ms   = time.Millisecond
	tick = time.Second / 30
)

// overLink returns a wrapper that puts a simulated link under a carrier.
// Like a system's socket buffer, the link takes whatever is written at once.
func overLink(t *testing.T, config linksim.Config) (*linksim.Link, func(net.Conn) io.ReadWriteCloser) {
	link, err := linksim.New(config)
	require.NoError(t, err)
	return link, func(far net.Conn) io.ReadWriteCloser {
		ln := memory.Listen()
		client, err := link.Dialer(ln.Dialer()).Dial()
		require.NoError(t, err)
		near, inner := net.Pipe()
		join(inner, client)
		join(far, await.Accept(t, ln))
		return near
	}
}

// join copies between a byte stream and a connection's payloads until one ends.
func join(bytes net.Conn, payloads transport.Conn) {
	go func() {
		defer payloads.Close(nil)
		buf := make([]byte, 1400)
		for n, err := bytes.Read(buf); err == nil; n, err = bytes.Read(buf) {
			_ = payloads.Send(transport.Reliable, buf[:n])
		}
	}()
	go func() {
		defer bytes.Close()
		for p, ok, err := payloads.Receive(); err == nil; p, ok, err = payloads.Receive() {
			if ok {
				_, _ = bytes.Write(p.Payload)
			} else {
				time.Sleep(2 * ms)
			}
		}
	}()
}

func quality(c transport.Conn) transport.Quality { return c.(transport.QualityReporter).Quality() }

// play sends size bytes a tick, if any, and returns the worst Backlog and Silence. Nobody calls Receive.
func play(t *testing.T, c transport.Conn, size int, length time.Duration) (worst transport.Quality) {
	for range length / tick {
		if size > 0 {
			await.Send(t, c, transport.Reliable, make([]byte, size))
		}
		time.Sleep(tick)
		q := quality(c)
		worst.Backlog, worst.Silence = max(worst.Backlog, q.Backlog), max(worst.Silence, q.Silence)
	}
	return worst
}

func TestHealthyLinkHasItsRoundTripAndNoBacklog(t *testing.T) {
	for _, size := range []int{0, 600} {
		synctest.Test(t, func(t *testing.T) {
			_, wrap := overLink(t, linksim.Config{Latency: 50 * ms, Jitter: 20 * ms})
			client, server := pair(t, wrap)
			for _, c := range []transport.Conn{server, client} {
				worst := play(t, c, size, 10*time.Second)
				assert.Zero(t, worst.Backlog)
				assert.Less(t, worst.Silence, 300*ms)
				assert.InDelta(t, 122*ms, quality(c).RTT, float64(12*ms))
				assert.InDelta(t, 9*ms, quality(c).Jitter, float64(8*ms))
			}
		})
	}
}

func TestOutageShowsOnAnIdleLinkAndLeavesNoTrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		link, wrap := overLink(t, linksim.Config{Latency: 50 * ms})
		client, server := pair(t, wrap)
		time.Sleep(5 * time.Second)
		link.Cut()
		time.Sleep(760 * ms)
		for _, c := range []transport.Conn{server, client} {
			assert.Greater(t, quality(c).Silence, 750*ms)
		}
		time.Sleep(4 * time.Second)
		assert.Greater(t, quality(server).Backlog, 4*time.Second)
		link.Restore()
		time.Sleep(500 * ms)
		for _, c := range []transport.Conn{server, client} {
			assert.Less(t, quality(c).Silence, 300*ms)
			assert.Zero(t, quality(c).Backlog)
			assert.InDelta(t, 100*ms, quality(c).RTT, float64(5*ms))
		}
	})
}

func TestBacklogCountsWhatTheCarrierHasTaken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 1000
		narrow := linksim.Config{Latency: 20 * ms, BitsPerSecond: (size + 30) * 30 * 8 / 2}
		_, wrap := overLink(t, narrow)
		_, server := pair(t, wrap)
		play(t, server, size, 4*time.Second)
		assert.Zero(t, server.Queued())
		assert.InDelta(t, 1800*ms, quality(server).Backlog, float64(200*ms))
		assert.InEpsilon(t, 2*30*size, quality(server).BacklogBytes, 0.1)

		play(t, server, size/2-15, time.Minute)
		assert.Greater(t, quality(server).Backlog, 3*time.Second, "a standing queue is not distance")
		play(t, server, 0, 10*time.Second)
		assert.Zero(t, quality(server).Backlog)
		assert.Less(t, quality(server).BacklogBytes, 50)
	})
}

func TestLongerRouteStopsCountingAsBacklog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		link, wrap := overLink(t, linksim.Config{Latency: 10 * ms})
		_, server := pair(t, wrap)
		play(t, server, 100, 2*time.Second)
		require.NoError(t, link.Set(linksim.Config{Latency: 150 * ms}))
		assert.Positive(t, play(t, server, 100, 31*time.Second).Backlog)
		assert.Zero(t, play(t, server, 100, 5*time.Second).Backlog)
	})
}

// plainPeer sends a receipt at long intervals, as framing 1 allows, and answers no ping.
func plainPeer(c net.Conn, interval time.Duration) {
	var read atomic.Int64
	go func() {
		_, _ = io.ReadFull(c, make([]byte, 5))
		buf := make([]byte, 4096)
		for n, err := c.Read(buf); err == nil; n, err = c.Read(buf) {
			read.Add(int64(n))
		}
	}()
	for _, err := io.WriteString(c, "KGMI\x01"); err == nil; {
		time.Sleep(interval)
		_, err = c.Write(receipt(uint64(read.Load())))
	}
}

func receipt(count uint64) []byte {
	return frame.Append(nil, frame.Receipt, binary.LittleEndian.AppendUint64(nil, count))
}

func TestPeerThatAnswersNoPingIsMeasuredToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		link, wrap := overLink(t, linksim.Config{Latency: 50 * ms})
		near, far := net.Pipe()
		go plainPeer(far, 1710*ms)
		c := dial(t, wrap(near))
		assert.Zero(t, play(t, c, 600, 20*time.Second).Backlog)
		assert.InDelta(t, 100*ms+tick/2, quality(c).RTT, float64(tick/2))
		link.Cut()
		assert.Greater(t, play(t, c, 600, 4*time.Second).Backlog, 2*time.Second)
	})
}

// A measuredCarrier counts its bytes, and has figures of its own as KCP has.
type measuredCarrier struct {
	net.Conn
	written *atomic.Int64
}

func (measuredCarrier) Quality() transport.Quality {
	return transport.Quality{RTT: time.Hour, Loss: 0.5}
}

func (m measuredCarrier) Write(p []byte) (int, error) {
	m.written.Add(int64(len(p)))
	return m.Conn.Write(p)
}

func TestCarrierThatMeasuresItsLinkGetsOnlyKeepAlives(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var written atomic.Int64
		client, _ := pair(t, func(c net.Conn) io.ReadWriteCloser { return measuredCarrier{c, &written} })
		written.Store(0)
		time.Sleep(10*time.Second + tick)
		assert.Equal(t, 10*len(receipt(0)), int(written.Load()))
		assert.Equal(t, transport.Quality{RTT: time.Hour, Loss: 0.5}, quality(client))
	})
}

// Each three bytes are a pause, a payload's size, and how far a receipt moves, forwards or back.
func FuzzReceipts(f *testing.F) {
	f.Add([]byte{10, 200, 5, 0, 0, 0x80, 255, 1, 127, 3, 3, 0xff})
	f.Fuzz(func(t *testing.T, script []byte) {
		synctest.Test(t, func(t *testing.T) {
			near, far := net.Pipe()
			var reading sync.WaitGroup
			defer reading.Wait()
			defer far.Close()
			reading.Go(func() { _, _ = io.Copy(io.Discard, far) })
			c, start, count := dial(t, near), time.Now(), 0
			_, _ = io.WriteString(far, "KGMI\x01")
			for ; len(script) >= 3; script = script[3:] {
				time.Sleep(time.Duration(script[0]) * 4 * ms)
				if c.Send(transport.Reliable, make([]byte, script[1])) == nil && script[1]%2 == 0 {
					c.Flush()
				}
				count = max(0, count+int(int8(script[2])))
				_, _ = far.Write(receipt(uint64(count)))
				synctest.Wait()
				q := quality(c)
				require.GreaterOrEqual(t, q.BacklogBytes, 0)
				for _, d := range []time.Duration{q.RTT, q.Jitter, q.Backlog, q.Silence} {
					require.True(t, d >= 0 && d <= time.Since(start), "%+v", q)
				}
			}
		})
	})
}

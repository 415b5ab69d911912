package linksim_test

import (
	"encoding/binary"
	"math"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/memnet"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/await"
	"github.com/kagami/kagami/transport/linksim"
	"github.com/kagami/kagami/transport/memory"
	"github.com/kagami/kagami/transport/transporttest"
)

const (
	count   = 1000
	latency = 50 * time.Millisecond
)

func newLink(t *testing.T, c linksim.Config) *linksim.Link {
	link, err := linksim.New(c)
	require.NoError(t, err)
	return link
}

// arrivals lists what came out, when packet i went in at millisecond i.
type arrivals struct {
	order  []int
	delays []time.Duration
}

func (a *arrivals) note(payload []byte, sinceStart time.Duration) {
	i := int(binary.LittleEndian.Uint16(payload))
	a.order = append(a.order, i)
	a.delays = append(a.delays, sinceStart-time.Duration(i)*time.Millisecond)
}

func sendAll(send func(payload []byte)) {
	for i := range uint16(count) {
		send(binary.LittleEndian.AppendUint16(nil, i))
		time.Sleep(time.Millisecond)
	}
	time.Sleep(time.Minute)
}

func datagrams(t *testing.T, c linksim.Config, outward bool) (got arrivals) {
	synctest.Test(t, func(t *testing.T) {
		var network memnet.Network
		from, err := network.ListenPacket("udp", ":0")
		require.NoError(t, err)
		to, err := network.ListenPacket("udp", ":0")
		require.NoError(t, err)
		if from = newLink(t, c).PacketConn(from); !outward {
			from, to = to, from
		}
		start := time.Now()
		go func() {
			sendAll(func(payload []byte) { _, _ = from.WriteTo(payload, to.LocalAddr()) })
			_, _ = from.Close(), to.Close()
		}()
		for buf := make([]byte, 2); ; {
			if _, _, err := to.ReadFrom(buf); err != nil {
				return
			}
			got.note(buf, time.Since(start))
		}
	})
	return got
}

func payloads(t *testing.T, c linksim.Config, ch transport.Channel, outward bool) (got arrivals) {
	synctest.Test(t, func(t *testing.T) {
		ln := memory.Listen()
		from, to := await.Dial(t, newLink(t, c).Dialer(ln.Dialer())), await.Accept(t, ln)
		if !outward {
			from, to = to, from
		}
		start := time.Now()
		sendAll(func(payload []byte) { await.Send(t, from, ch, payload) })
		for p, ok, _ := to.Receive(); ok; p, ok, _ = to.Receive() {
			got.note(p.Payload, p.Arrived.Sub(start))
		}
	})
	return got
}

func TestEachFaultShowsInBothDirections(t *testing.T) {
	for _, outward := range []bool{true, false} {
		for _, run := range []func(linksim.Config) arrivals{
			func(c linksim.Config) arrivals { return datagrams(t, c, outward) },
			func(c linksim.Config) arrivals { return payloads(t, c, transport.Unreliable, outward) },
		} {
			got := run(linksim.Config{Latency: latency})
			assert.Equal(t, slices.Repeat([]time.Duration{latency}, count), got.delays)

			got = run(linksim.Config{Latency: latency, Jitter: latency})
			assert.IsIncreasing(t, got.order)
			assert.GreaterOrEqual(t, slices.Min(got.delays), latency)
			assert.InDelta(t, 2*latency, slices.Max(got.delays), float64(time.Millisecond))

			assert.InDelta(t, 0.8*count, len(run(linksim.Config{Loss: 0.2}).order), 50)

			got = run(linksim.Config{Reorder: 0.2})
			assert.Len(t, got.order, count)
			assert.False(t, slices.IsSorted(got.order))
		}
		assert.InDelta(t, 1.2*count, len(datagrams(t, linksim.Config{Duplicate: 0.2}, outward).order), 50)

		got := payloads(t, linksim.Config{Latency: latency, Loss: 0.1, Reorder: 0.1, Duplicate: 0.1}, transport.Reliable, outward)
		assert.Len(t, got.order, count)
		assert.IsIncreasing(t, got.order)
		assert.Greater(t, slices.Max(got.delays), 4*latency)
	}
}

func TestSeedFixesTheFaults(t *testing.T) {
	c := linksim.Config{Jitter: latency, Loss: 0.1, Duplicate: 0.1, Reorder: 0.1, Seed: 1}
	first := datagrams(t, c, true)
	assert.Equal(t, first, datagrams(t, c, true))
	c.Seed++
	assert.NotEqual(t, first, datagrams(t, c, true))
}

func TestBadConfigIsNamed(t *testing.T) {
	for want, c := range map[string]linksim.Config{
		"Loss is 10":          {Loss: 10},
		"Reorder is NaN":      {Reorder: math.NaN()},
		"BitsPerSecond is -1": {BitsPerSecond: -1},
		"Latency is -1s":      {Latency: -time.Second},
	} {
		_, err := linksim.New(c)
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, newLink(t, linksim.Config{}).Set(c), want)
	}
}

func TestConformance(t *testing.T) {
	transporttest.Run(t, func(t *testing.T) (transport.Listener, transport.Dialer) {
		ln := memory.Listen()
		return ln, newLink(t, linksim.Config{Latency: time.Millisecond, Jitter: time.Millisecond}).Dialer(ln.Dialer())
	})
}

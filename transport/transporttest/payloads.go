package transporttest

import (
	"bytes"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/await"
)

func reliableOrder(t *testing.T, from, to transport.Conn) {
	sizes := []int{0, 1, 31, 32, 4095, 4096, transport.MaxPayload, 0, 65535, 65536}
	for size := 1150; size <= 1210; size++ {
		sizes = append(sizes, size)
	}
	start := time.Now()
	for _, size := range sizes {
		require.NoError(t, from.Send(transport.Reliable, noise(size)))
	}
	from.Flush()
	for _, size := range sizes {
		p := await.Packet(t, to)
		require.Equal(t, transport.Reliable, p.Channel)
		require.True(t, bytes.Equal(noise(size), p.Payload), "want the payload of %d bytes, got %d", size, len(p.Payload))
		require.WithinRange(t, p.Arrived, start, time.Now())
	}
}

func unreliableWhole(t *testing.T, from, to transport.Conn) {
	for _, size := range []int{0, 1, 1183, 1184, transport.MaxPayload} {
		want := noise(size)
		var sent time.Time
		await.Until(t, "an unreliable payload", func() bool {
			if time.Since(sent) > time.Second {
				await.Send(t, from, transport.Unreliable, want)
				sent = time.Now()
			}
			p, ok, err := to.Receive()
			require.NoError(t, err)
			if ok {
				require.Equal(t, transport.Unreliable, p.Channel)
				require.True(t, bytes.Equal(noise(len(p.Payload)), p.Payload), "a payload of %d bytes was never sent", len(p.Payload))
			}
			return ok && len(p.Payload) == size
		})
	}
}

func oversized(t *testing.T, from, to transport.Conn) {
	payload := make([]byte, transport.MaxPayload+1)
	require.ErrorIs(t, from.Send(transport.Reliable, payload), transport.ErrTooLarge)
	require.ErrorIs(t, from.Send(transport.Unreliable, payload), transport.ErrTooLarge)
	await.Exchange(t, from, to)
}

func notShared(t *testing.T, from, to transport.Conn) {
	buf := []byte("first")
	require.NoError(t, from.Send(transport.Reliable, buf))
	copy(buf, "later")
	from.Flush()
	var held transport.Packet
	await.Until(t, "a packet", func() (ok bool) {
		held, ok, _ = to.Receive()
		return ok
	})
	await.Send(t, from, transport.Reliable, buf)
	await.Send(t, from, transport.Reliable, buf)
	await.Send(t, to, transport.Reliable, nil) // a trip's time for those to arrive
	await.Packet(t, from)
	require.Equal(t, "first", string(held.Payload))
}

func queued(t *testing.T, from, to transport.Conn) {
	payload := noise(transport.MaxPayload)
	// A transport may start on a payload at once, so only some send has to show.
	sent := 0
	for ; sent == 0 || from.Queued() < len(payload)/2; sent++ {
		require.Less(t, sent, 3, "Queued does not count what Send has queued")
		require.NoError(t, from.Send(transport.Reliable, payload))
	}
	from.Flush()
	for range sent {
		await.Packet(t, to)
	}
	await.Until(t, "Queued to reach 0", func() bool { return from.Queued() == 0 })
}

func concurrentSenders(t *testing.T, from, to transport.Conn) {
	const senders, each = 4, 200
	var running sync.WaitGroup
	defer running.Wait()
	for sender := range byte(senders) {
		running.Go(func() {
			for i := range byte(each) {
				assert.NoError(t, from.Send(transport.Reliable, []byte{sender, i}))
				from.Flush()
				assert.GreaterOrEqual(t, from.Queued(), 0)
			}
		})
	}
	var next [senders]byte
	for range senders * each {
		p := await.Packet(t, to).Payload
		require.Equal(t, []byte{p[0], next[p[0]]}, p)
		next[p[0]]++
	}
}

func separate(t *testing.T, ln transport.Listener, d transport.Dialer) {
	clients := make([]transport.Conn, 20)
	for i := range clients {
		clients[i] = await.Dial(t, d)
		await.Send(t, clients[i], transport.Reliable, []byte{byte(i)})
	}
	for range clients {
		server := await.Accept(t, ln)
		require.NotEmpty(t, server.RemoteAddr().String())
		await.Send(t, server, transport.Reliable, await.Packet(t, server).Payload)
	}
	for i, client := range clients {
		require.Equal(t, []byte{byte(i)}, await.Packet(t, client).Payload)
		require.NotEmpty(t, client.RemoteAddr().String())
	}
}

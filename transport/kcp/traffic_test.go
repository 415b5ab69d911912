package kcp

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/await"
	"github.com/kagami/kagami/transport/internal/testcert"
	"github.com/kagami/kagami/transport/linksim"
)

// A counter sends numbered payloads, and checks that its peer's arrive in order.
type counter struct {
	transport.Conn
	sent, received uint32
}

func (c *counter) send(t *testing.T, size int) {
	payload := make([]byte, size)
	binary.LittleEndian.PutUint32(payload, c.sent)
	c.sent++
	await.Send(t, c, transport.Reliable, payload)
}

func (c *counter) receive(t *testing.T) {
	for {
		p, ok, err := c.Receive()
		require.NoError(t, err)
		if !ok {
			return
		}
		if p.Channel == transport.Reliable {
			require.Equal(t, c.received, binary.LittleEndian.Uint32(p.Payload))
			c.received++
		}
	}
}

func TestOneDatagramEachWayForATick(t *testing.T) {
	for _, phase := range []time.Duration{0, tick / 2, tick - time.Millisecond} {
		simulateBoth(t, func(t *testing.T, w *world) {
			w.degrade(linksim.Config{Latency: 20 * time.Millisecond})
			ln, d := w.start()
			a, b := await.Pair(t, ln, d)
			client, server := &counter{Conn: a}, &counter{Conn: b}
			play := func(ticks int) {
				for range ticks {
					if w.server.TLS == nil {
						require.NoError(t, server.Send(transport.Unreliable, make([]byte, 50)))
					}
					server.send(t, 600)
					time.Sleep(phase)
					client.send(t, 20)
					time.Sleep(tick - phase)
					client.receive(t)
					server.receive(t)
				}
			}
			play(30)
			before := ln.Stats()
			play(300)
			after := ln.Stats()
			assert.InDelta(t, 300, after.DatagramsSent-before.DatagramsSent, 2)
			assert.InDelta(t, 300, after.DatagramsReceived-before.DatagramsReceived, 2)
			assert.Less(t, after.BytesSent-before.BytesSent, uint64(300*720), "segments were resent")
		})
	}
}

func TestNothingIsResentToAClientThatHoldsItsAcknowledgements(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.degrade(linksim.Config{Latency: 20 * time.Millisecond})
		ln, d := w.start()
		client, server := await.Pair(t, ln, d)
		for i := range 300 {
			await.Send(t, server, transport.Reliable, make([]byte, 1000))
			time.Sleep(tick)
			// Spells of prompt acknowledgements bring the round-trip estimate down.
			if i/30%2 == 0 {
				await.Send(t, client, transport.Reliable, nil)
			}
		}
		assert.Less(t, ln.Stats().BytesSent, uint64(300*1055))
	})
}

func TestTwoHundredClientsKeepUpOnABadLink(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.degrade(linksim.Config{Latency: 100 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.1, Duplicate: 0.02, Reorder: 0.02})
		ln, d := w.start()
		var peers []*counter
		for range 200 {
			peers = append(peers, &counter{Conn: await.Dial(t, d)})
		}
		for range 200 {
			server := &counter{Conn: await.Accept(t, ln)}
			server.send(t, 20_000)
			peers = append(peers, server)
		}
		for range 90 {
			for _, p := range peers {
				p.receive(t)
				p.send(t, 100)
			}
			time.Sleep(tick)
		}
		time.Sleep(4 * time.Second)
		for _, p := range peers {
			p.receive(t)
			require.GreaterOrEqual(t, p.received, uint32(90))
		}
	})
}

func TestLargeTransferCrossesABadLinkInSmallDatagrams(t *testing.T) {
	simulateClients(t, func(t *testing.T, w *world) {
		w.Filter = func(_, _ netip.AddrPort, datagram []byte) bool {
			return assert.LessOrEqual(t, len(datagram), 1200)
		}
		w.degrade(linksim.Config{Latency: 100 * time.Millisecond, Loss: 0.1, Duplicate: 0.1, Reorder: 0.1})
		w.server.Limits.StallTimeout = 3 * time.Second
		ln, d := w.start()
		client, server := await.Pair(t, ln, d)
		payload := bytes.Repeat([]byte("0123456789abcde"), transport.MaxPayload/15)
		start := time.Now()
		for range 2 {
			await.Send(t, server, transport.Reliable, payload)
		}
		for range 2 {
			require.True(t, bytes.Equal(payload, await.Packet(t, client).Payload))
		}
		require.Greater(t, time.Since(start), w.server.Limits.StallTimeout, "too quick to show that slow progress counts")
	})
}

func TestSenderBacksOffOnANarrowLink(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		narrow := rate.NewLimiter(500_000, 30_000)
		w.Filter = func(from, _ netip.AddrPort, datagram []byte) bool {
			return from != serverAddr || narrow.AllowN(time.Now(), len(datagram))
		}
		w.degrade(linksim.Config{Latency: 40 * time.Millisecond})
		ln, d := w.start()
		client, server := await.Pair(t, ln, d)
		for range 3 {
			await.Send(t, server, transport.Reliable, make([]byte, transport.MaxPayload))
		}
		for range 3 {
			await.Packet(t, client)
		}
		assert.Less(t, ln.Stats().BytesSent, uint64(4*transport.MaxPayload))
	})
}

func TestLinkSurvivesAStalledGameLoop(t *testing.T) {
	simulateBoth(t, func(t *testing.T, w *world) {
		ln, d := w.start()
		client, server := await.Pair(t, ln, d)
		start := time.Now()
		for range 15 * 60 {
			await.Send(t, client, transport.Reliable, nil)
			time.Sleep(time.Second / 60)
		}
		for i := range time.Duration(15 * 60) {
			require.WithinDuration(t, start.Add(i*(time.Second/60)), await.Packet(t, server).Arrived, 2*flushGap)
		}
		time.Sleep(2 * time.Minute) // neither side sends
		await.Exchange(t, server, client)
	})
}

func TestUnreliablePayloadsAreNeitherResentNorDuplicated(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.Filter = func(_, _ netip.AddrPort, datagram []byte) bool {
			return assert.LessOrEqual(t, len(datagram), 1200)
		}
		w.degrade(linksim.Config{Loss: 0.25, Duplicate: 0.5, Reorder: 0.5})
		ln, d := w.start()
		client, server := await.Pair(t, ln, d)
		for i := range byte(100) {
			require.NoError(t, client.Send(transport.Unreliable, bytes.Repeat([]byte{i}, maxUnreliable)))
			await.Send(t, client, transport.Unreliable, bytes.Repeat([]byte{i}, maxUnreliable+1))
			time.Sleep(tick)
		}
		time.Sleep(10 * time.Second)
		arrived := map[int][]byte{}
		for p, ok, _ := server.Receive(); ok; p, ok, _ = server.Receive() {
			require.NotContains(t, arrived[len(p.Payload)], p.Payload[0])
			arrived[len(p.Payload)] = append(arrived[len(p.Payload)], p.Payload[0])
		}
		assert.InDelta(t, 75, len(arrived[maxUnreliable]), 20)
		assert.Len(t, arrived[maxUnreliable+1], 100)
	})
}

func TestGoodbyeHasLeftWhenCloseReturns(t *testing.T) {
	simulateBoth(t, func(t *testing.T, w *world) {
		var exited atomic.Bool
		w.Filter = func(_, _ netip.AddrPort, _ []byte) bool { return !exited.Load() }
		ln, d := w.start()
		client, server := await.Pair(t, ln, d)
		time.Sleep(tick)
		await.Send(t, client, transport.Reliable, []byte("last"))
		client.Close(&transport.CloseError{Reason: transport.ErrClosed, Text: "bye"})
		exited.Store(true)
		await.Packet(t, server)
		assert.Equal(t, "bye", await.End(t, server).Text)
	})
}

func TestListenerCloseGivesUpOnADeadPeer(t *testing.T) {
	simulateBoth(t, func(t *testing.T, w *world) {
		var dead atomic.Bool
		w.Filter = func(_, _ netip.AddrPort, _ []byte) bool { return !dead.Load() }
		ln, d := w.start()
		await.Pair(t, ln, d)
		dead.Store(true)
		start := time.Now()
		require.NoError(t, ln.Close())
		assert.WithinDuration(t, start.Add(5*time.Second), time.Now(), 100*time.Millisecond)
	})
}

func TestNothingOfTheGameTravelsInClearUnderTLS(t *testing.T) {
	simulateBoth(t, func(t *testing.T, w *world) {
		var mu sync.Mutex
		var wire []byte
		w.Filter = func(_, _ netip.AddrPort, datagram []byte) bool {
			mu.Lock()
			defer mu.Unlock()
			wire = append(wire, datagram...)
			return true
		}
		ln, d := w.start()
		client, server := await.Pair(t, ln, d)
		await.Send(t, client, transport.Reliable, []byte("password"))
		await.Send(t, client, transport.Unreliable, []byte("position"))
		await.Packet(t, server)
		await.Packet(t, server)
		server.Close(&transport.CloseError{Reason: transport.ErrKicked, Text: "cheating"})
		assert.ErrorIs(t, await.End(t, client), transport.ErrKicked)
		mu.Lock()
		defer mu.Unlock()
		for _, secret := range []string{"password", "position", "cheating"} {
			assert.Equal(t, w.server.TLS == nil, bytes.Contains(wire, []byte(secret)), secret)
		}
	})
}

func TestKickFromBelowTLSIsNotBelieved(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.server.TLS, w.client.TLS = testcert.New(t)
		ln, d := w.start()
		client, server := await.Pair(t, ln, d)
		below := ln.memberAt(netip.MustParseAddrPort(server.RemoteAddr().String()))
		require.NoError(t, below.Send(transport.Unreliable, []byte("injected")))
		below.Flush()
		time.Sleep(tick)
		await.Exchange(t, client, server)
		below.abort(&transport.CloseError{Reason: transport.ErrKicked, Code: 7})
		reason := await.End(t, client)
		assert.ErrorIs(t, reason, transport.ErrNetwork)
		assert.Zero(t, reason.Code)
	})
}

package kcp

import (
	"math/rand/v2"
	"net"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/await"
	"github.com/kagami/kagami/transport/internal/frame"
)

func TestAnswersToUnprovedAddressesAreNoBiggerThanTheRequest(t *testing.T) {
	simulateBoth(t, func(t *testing.T, w *world) {
		ln, _ := w.start()
		p := w.rawPeer()
		requests := [][]byte{p.data(nil)}
		for _, h := range []hello{{version: frame.Version}, {version: frame.Version, tls: true}, {version: 99}} {
			requests = append(requests, h.append(appendEnvelope(nil, kindHello, p.nonce, nil)))
		}
		for _, request := range requests {
			before := ln.Stats().BytesSent
			assert.NotZero(t, p.ask(request).kind)
			assert.LessOrEqual(t, int(ln.Stats().BytesSent-before), len(request))
			assert.Zero(t, p.ask(request[:len(request)-1]).kind)
		}
		assert.ErrorIs(t, parseReset(p.ask(requests[3]).body), transport.ErrVersion)
		assert.Zero(t, p.ask(appendEnvelope(nil, kindReset, p.nonce, nil)).kind, "two listeners could echo for ever")
	})
}

func TestCookieHoldsForOneAddressAndNonceAndNotForLong(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start()
		p := w.rawPeer()
		proved := p.provedHello()
		assert.Equal(t, kindCookie, w.rawPeer().ask(proved).kind)
		for _, i := range []int{1, len(proved) - cookieSize, len(proved) - 1} {
			proved[i]++
			assert.Equal(t, kindCookie, p.ask(proved).kind)
			proved[i]--
		}
		assert.Equal(t, kindWelcome, p.ask(proved).kind)
		time.Sleep(cookieLifetime)
		assert.Equal(t, kindCookie, p.ask(proved).kind)
	})
}

func TestSilentPeerHoldsItsPlaceOnlyUntilTheTimeOut(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.server.Limits.Handshakes = 1
		ln, d := w.start()
		w.rawPeer().provedHello() // takes no place
		silent := w.rawPeer()
		require.Equal(t, kindWelcome, silent.ask(silent.provedHello()).kind)
		time.Sleep(9 * time.Second)
		assert.ErrorIs(t, await.End(t, await.Dial(t, d)), transport.ErrFull)
		time.Sleep(2 * time.Second)
		await.Pair(t, ln, d)
	})
}

func TestStaleDatagramsLeaveTheNewConnectionAlone(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		ln, _ := w.start()
		p := w.rawPeer()
		staleHello := p.provedHello()
		p.connect()
		await.Accept(t, ln)
		stale := [][]byte{staleHello, p.data(push(0, []byte{4, 'o'})), appendEnvelope(nil, kindReset, p.token, nil)}

		p.nonce = randomID()
		p.connect()
		server := await.Accept(t, ln)
		for _, datagram := range stale {
			p.ask(datagram)
		}
		p.ask(p.data(push(0, []byte{4, 'n'})))
		assert.Equal(t, "n", string(await.Packet(t, server).Payload))
	})
}

func TestClientLearnsThatTheServerRestarted(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		ln, d := w.start()
		client, server := await.Pair(t, ln, d)
		require.NoError(t, ln.socket.Close())
		assert.ErrorIs(t, await.End(t, server), transport.ErrNetwork)
		_, err := ln.Accept()
		assert.ErrorIs(t, err, net.ErrClosed)
		w.start()
		assert.ErrorIs(t, await.End(t, client), transport.ErrNetwork)
	})
}

func TestMalformedDataClosesWithAReason(t *testing.T) {
	altered := func(i int, b byte) []byte {
		body := push(0, []byte{0})
		body[2+i] = b
		return body
	}
	for name, tc := range map[string]struct {
		body []byte
		want transport.Reason
	}{
		"no length":           {nil, transport.ErrProtocol},
		"length past the end": {[]byte{9, 0, 1}, transport.ErrProtocol},
		"another conv":        {altered(0, 1), transport.ErrProtocol},
		"unknown command":     {altered(4, 99), transport.ErrProtocol},
		"fragment":            {altered(5, 1), transport.ErrProtocol},
		"huge segment":        {altered(23, 0xff), transport.ErrProtocol},
		"cut unreliable":      {data{serial: 1, frames: []byte{9, 1}}.append(nil), transport.ErrProtocol},
		"huge frame":          {push(0, []byte{0x84, 0x80, 0x80, 0x02}), transport.ErrTooLarge},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				ln, _ := w.start()
				p := w.rawPeer()
				p.connect()
				assert.ErrorIs(t, parseReset(p.ask(p.data(tc.body)).body), tc.want)
				assert.ErrorIs(t, await.End(t, await.Accept(t, ln)), tc.want)
			})
		})
	}
}

func TestJunkLeavesTheHeapFlatAndAPeerUnaffected(t *testing.T) {
	liveHeap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	simulate(t, func(t *testing.T, w *world) {
		ln, d := w.start()
		client, server := await.Pair(t, ln, d)
		random := rand.NewChaCha8([32]byte{})
		buf := make([]byte, maxDatagram+100)
		before := liveHeap()
		for i := range 100_000 {
			p := w.rawPeer()
			junk := buf[:1+random.Uint64()%uint64(len(buf)-1)]
			_, _ = random.Read(junk[:min(len(junk), 64)])
			if junk[0] %= 8; junk[0] == 7 {
				junk = p.hello(cookie(buf))
			}
			_, err := p.WriteTo(junk, ln.Addr())
			require.NoError(t, err)
			require.NoError(t, p.Close())
			if i%5000 == 0 {
				await.Exchange(t, client, server)
			}
		}
		synctest.Wait()
		await.Exchange(t, client, server)
		assert.Greater(t, ln.Stats().DatagramsReceived, uint64(100_000))
		assert.Less(t, liveHeap()-before, 1<<20)
	})
}

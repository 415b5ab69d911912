package transport_test

import (
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/internal/testing/ports"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/await"
	"github.com/kagami/kagami/transport/internal/testcert"
)

func TestKilledClientRedialsFromTheSamePort(t *testing.T) {
	eachNetwork(t, func(t *testing.T, n network) {
		ln, _ := n.start(t)
		first := n.dialVictim(t, ln, ports.Loopback(t))
		old := await.Accept(t, ln)
		await.Exchange(t, first, old)
		first.kill()

		second := n.dialVictim(t, ln, first.local)
		fresh := await.Accept(t, ln)
		await.Exchange(t, second, fresh)
		assert.Equal(t, old.RemoteAddr().String(), fresh.RemoteAddr().String())
		assert.ErrorIs(t, await.End(t, old), transport.ErrNetwork)
		fresh.Close(nil)
		assert.ErrorIs(t, await.End(t, second), transport.ErrClosed)
		second.kill()
	})
}

func TestVanishedClientTimesOut(t *testing.T) {
	eachNetworkAtOnce(t, func(t *testing.T, n network) {
		n.serverLimits.IdleTimeout = 1500 * time.Millisecond
		ln, _ := n.start(t)
		v := n.dialVictim(t, ln, "127.0.0.1:0")
		server := await.Accept(t, ln)
		v.mute.Store(true)
		assert.ErrorIs(t, await.End(t, server), transport.ErrTimeout)
	})
}

func TestClientThatNeverReadsIsDroppedAndDelaysNobody(t *testing.T) {
	eachNetworkAtOnce(t, func(t *testing.T, n network) {
		n.serverLimits = transport.Limits{StallTimeout: 2 * time.Second, CloseTimeout: 100 * time.Millisecond}
		n.clientLimits.StallTimeout = 2 * time.Second
		ln, d := n.start(t)
		v := n.dialVictim(t, ln, "127.0.0.1:0")
		stuck := await.Accept(t, ln)
		await.Exchange(t, v, stuck)
		client, server := await.Pair(t, ln, d)

		v.deaf.Store(true)
		for range 8 {
			await.Send(t, stuck, transport.Reliable, make([]byte, transport.MaxPayload))
		}
		await.Exchange(t, client, server)
		assert.ErrorIs(t, await.End(t, stuck), transport.ErrTooSlow)
		await.Until(t, "the queue to be let go", func() bool { return stuck.Queued() == 0 })
		await.Exchange(t, client, server)
	})
}

// KCP's counterpart is in its own package, since a silent UDP peer has to get through the cookie first.
func TestSilentConnectionHoldsItsPlaceOnlyUntilTheTimeOut(t *testing.T) {
	eachNetworkAtOnce(t, func(t *testing.T, n network) {
		if n.kind == "kcp" {
			t.Skip("not a stream")
		}
		occupied := func(timeout time.Duration) (transport.Listener, transport.Dialer, net.Conn) {
			n.serverLimits = transport.Limits{HandshakeTimeout: timeout, Handshakes: 1}
			ln, d := n.start(t)
			silent, err := net.Dial("tcp", ln.Addr().String())
			require.NoError(t, err)
			t.Cleanup(func() { _ = silent.Close() })
			return ln, d, silent
		}
		_, d, _ := occupied(time.Hour)
		assert.ErrorIs(t, await.End(t, await.Dial(t, d)), transport.ErrNetwork)

		ln, d, silent := occupied(1500 * time.Millisecond)
		require.NoError(t, silent.SetReadDeadline(time.Now().Add(time.Minute)))
		_, err := io.ReadAll(silent)
		require.NoError(t, err)
		go func() {
			if server, err := ln.Accept(); err == nil {
				server.Close(&transport.CloseError{Reason: transport.ErrKicked})
			}
		}()
		await.Until(t, "room", func() bool { return await.End(t, await.Dial(t, d)).Reason == transport.ErrKicked })
	})
}

func TestDiallingAFreedPortFails(t *testing.T) {
	eachNetwork(t, func(t *testing.T, n network) {
		n.clientLimits.DialTimeout = 100 * time.Millisecond
		ln, err := n.listen(ports.Loopback(t))
		require.NoError(t, err)
		require.NoError(t, ln.Close())
		reason := await.End(t, await.Dial(t, n.dialer(ln.Addr().String())))
		assert.Contains(t, []transport.Reason{transport.ErrNetwork, transport.ErrTimeout}, reason.Reason)
		assert.Contains(t, reason.Text, ln.Addr().String())
	})
}

func TestTLSMismatchIsNamed(t *testing.T) {
	eachNetwork(t, func(t *testing.T, n network) {
		other := n
		if n.clientTLS == nil {
			_, other.clientTLS = testcert.New(t)
		} else {
			other.clientTLS = nil
		}
		ln, _ := n.start(t)
		text := await.End(t, await.Dial(t, other.dialer(ln.Addr().String()))).Text
		assert.Regexp(t, "tls|https|got 400|eof|reset", strings.ToLower(text))
	})
}

func TestUntrustedCertificateIsRefused(t *testing.T) {
	eachNetwork(t, func(t *testing.T, n network) {
		n.serverTLS, _ = testcert.New(t)
		_, n.clientTLS = testcert.New(t)
		_, d := n.start(t)
		reason := await.End(t, await.Dial(t, d))
		assert.ErrorIs(t, reason, transport.ErrNetwork)
		assert.Contains(t, reason.Text, "certificate")
	})
}

func TestChurnLeavesNothingBehind(t *testing.T) {
	eachNetwork(t, func(t *testing.T, n network) {
		const together = 100
		total := fixture.FewerIfShort(10_000)
		if n.serverTLS != nil {
			total = 300 // each handshake costs a millisecond or more
		}
		before := goleak.IgnoreCurrent()
		ln, d := n.start(t)
		listening := goleak.IgnoreCurrent()
		wave := func() {
			var clients, servers [together]transport.Conn
			for i := range clients {
				var err error
				clients[i], err = d.Dial()
				require.NoError(t, err)
			}
			for i := range servers {
				servers[i] = await.Accept(t, ln)
			}
			for _, c := range clients {
				c.Close(nil)
			}
			for _, c := range servers {
				require.ErrorIs(t, await.End(t, c), transport.ErrClosed)
			}
		}
		settledHeap := func() int {
			await.Until(t, "goroutines to end", func() bool { return goleak.Find(listening) == nil })
			return liveHeap()
		}
		wave()
		heap := settledHeap()
		for range total/together - 1 {
			wave()
		}
		assert.Less(t, settledHeap()-heap, 1<<20)
		require.NoError(t, ln.Close())
		goleak.VerifyNone(t, before)
	})
}

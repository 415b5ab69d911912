package transport_test

import (
	"crypto/tls"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/await"
)

func TestReceiveQueueLimit(t *testing.T) {
	const limit, overhead = 10_000, 32
	eachNetwork(t, func(t *testing.T, n network) {
		n.serverLimits.ReceiveQueueBytes, n.clientLimits.ReceiveQueueBytes = limit, limit
		ln, d := n.start(t)

		client, server := await.Pair(t, ln, d)
		for range 2 {
			await.Send(t, client, transport.Reliable, make([]byte, limit-overhead))
			assert.Len(t, await.Packet(t, server).Payload, limit-overhead)
		}
		await.Send(t, client, transport.Reliable, make([]byte, limit-overhead+1))
		assert.ErrorIs(t, await.End(t, client), transport.ErrTooSlow)
		assert.ErrorIs(t, await.End(t, server), transport.ErrTooSlow)

		stalled, server := await.Pair(t, ln, d)
		for range limit/overhead + 1 {
			require.NoError(t, server.Send(transport.Reliable, nil))
		}
		server.Flush()
		assert.ErrorIs(t, await.End(t, server), transport.ErrTooSlow)
		assert.ErrorIs(t, await.End(t, stalled), transport.ErrTooSlow)
	})
}

func TestUnacceptedConnectionsCountAsPending(t *testing.T) {
	eachNetwork(t, func(t *testing.T, n network) {
		n.serverLimits.Handshakes = 2
		ln, d := n.start(t)
		for range 2 {
			c := await.Dial(t, d)
			await.Send(t, c, transport.Reliable, []byte("waiting"))
			await.Until(t, "the handshake", func() bool { return c.Queued() == 0 })
		}
		want := transport.ErrFull
		if n.kind == "tcp" {
			want = transport.ErrNetwork
		}
		assert.ErrorIs(t, await.End(t, await.Dial(t, d)), want)

		for range 2 {
			assert.Equal(t, "waiting", string(await.Packet(t, await.Accept(t, ln)).Payload))
		}
		await.Pair(t, ln, d)
	})
}

func TestAThousandClientsDialAtOnceAndGetAJoinInOneTick(t *testing.T) {
	eachNetwork(t, func(t *testing.T, n network) {
		count := 1000
		if n.serverTLS != nil {
			count = 100
		}
		ln, d := n.start(t)
		clients, servers := make([]transport.Conn, count), make([]transport.Conn, count)
		for i := range clients {
			clients[i] = await.Dial(t, d)
		}
		for i := range servers {
			servers[i] = await.Accept(t, ln)
		}
		join := make([]byte, 20_000)
		for _, c := range servers {
			await.Send(t, c, transport.Reliable, join)
		}
		for _, c := range clients {
			require.Len(t, await.Packet(t, c).Payload, len(join))
		}
		require.NoError(t, ln.Close())
	})
}

func TestAddressSpellings(t *testing.T) {
	eachNetwork(t, func(t *testing.T, n network) {
		dialledAs := map[string][]string{
			"localhost": {"localhost", ""},
			"127.0.0.1": {"127.0.0.1", "localhost", "", "0.0.0.0"},
		}
		if probe, err := net.Listen("tcp", "[::1]:0"); err == nil {
			require.NoError(t, probe.Close())
			dialledAs["::1"] = []string{"::1"}
		}
		for bound, hosts := range dialledAs {
			ln, err := n.listen(net.JoinHostPort(bound, "0"))
			require.NoError(t, err)
			_, port, err := net.SplitHostPort(ln.Addr().String())
			require.NoError(t, err)
			for _, host := range hosts {
				await.Pair(t, ln, n.dialer(net.JoinHostPort(host, port)))
			}
			if bound != "::1" {
				await.Pair(t, ln, n.dialer(port))
			}
			require.NoError(t, ln.Close())
		}
		ln, err := n.listen(" 127.0.0.1:0\n")
		require.NoError(t, err)
		require.NoError(t, ln.Close())
	})
}

func TestBadSettingsAreNamed(t *testing.T) {
	eachNetwork(t, func(t *testing.T, n network) {
		for addr, want := range map[string]string{
			"127.0.0.1:0":        "port",
			"127.0.0.1:65536":    "port",
			"ftp://localhost:77": "ftp://localhost:77",
		} {
			_, err := n.dialer(addr).Dial()
			assert.ErrorContains(t, err, want)
		}
		_, err := n.listen("127.0.0.1")
		assert.ErrorContains(t, err, "missing port")

		n.serverTLS = new(tls.Config)
		_, err = n.listen("127.0.0.1:0")
		assert.ErrorContains(t, err, "no certificate")

		n.serverLimits.Handshakes, n.clientLimits.IdleTimeout = -1, -time.Second
		_, err = n.listen("127.0.0.1:0")
		assert.ErrorContains(t, err, "Handshakes")
		_, err = n.dialer("127.0.0.1:77").Dial()
		assert.ErrorContains(t, err, "IdleTimeout")
	})
}

func TestTickAllocatesNothingOnTheGamesGoroutine(t *testing.T) {
	eachNetwork(t, func(t *testing.T, n network) {
		ln, d := n.start(t)
		_, server := await.Pair(t, ln, d)
		payload := make([]byte, 10)
		assert.Zero(t, testing.AllocsPerRun(1000, func() {
			_, _, _ = server.Receive()
			_ = server.Send(transport.Unreliable, payload)
			_ = server.Send(transport.Reliable, payload)
			server.Flush()
			server.Queued()
		}))
	})
}

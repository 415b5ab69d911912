package transport_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/await"
	"github.com/kagami/kagami/transport/memory"
)

func TestShutdownDropsADeadLinkWhenItsContextEnds(t *testing.T) {
	eachStream(t, func(t *testing.T, n network) {
		n.serverLimits = transport.Limits{CloseTimeout: time.Hour, IdleTimeout: time.Minute}
		before := goleak.IgnoreCurrent()
		ln, d := n.start(t)
		v := n.dialVictim(t, ln, "127.0.0.1:0")
		dead := await.Accept(t, ln)
		await.Exchange(t, v, dead)
		healthy, _ := await.Pair(t, ln, d)
		v.deaf.Store(true)
		v.mute.Store(true)
		for range 8 {
			await.Send(t, dead, transport.Reliable, make([]byte, transport.MaxPayload))
		}

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		result := make(chan error, 1)
		go func() { result <- ln.(transport.Shutdowner).Shutdown(ctx) }()
		assert.ErrorIs(t, await.End(t, healthy), transport.ErrShutdown)
		require.Empty(t, result)
		cancel()
		select {
		case err := <-result:
			assert.ErrorIs(t, err, context.Canceled)
		case <-time.After(4 * time.Second): // under TLS's own wait for a closing alert
			require.FailNow(t, "Shutdown still waits")
		}
		assert.Zero(t, dead.Queued())
		v.kill()
		goleak.VerifyNone(t, before)
	})
}

func TestShutdownOfHealthyLinksSucceeds(t *testing.T) {
	test := func(t *testing.T, ln transport.Listener, d transport.Dialer) {
		client, server := await.Pair(t, ln, d)
		require.NoError(t, server.Send(transport.Reliable, []byte("last")))
		require.NoError(t, ln.(transport.Shutdowner).Shutdown(t.Context()))
		assert.Equal(t, "last", string(await.Packet(t, client).Payload))
		assert.ErrorIs(t, await.End(t, client), transport.ErrShutdown)
	}
	ln := memory.Listen()
	test(t, ln, ln.Dialer())
	eachStream(t, func(t *testing.T, n network) {
		ln, d := n.start(t)
		test(t, ln, d)
	})
}

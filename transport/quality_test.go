package transport_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/await"
)

func TestBacklogSeesThroughTheSystemsBuffers(t *testing.T) {
	t.Parallel()
	eachStream(t, func(t *testing.T, n network) {
		t.Parallel()
		const size = 20_000
		ln, _ := n.start(t)
		client := n.dialVictim(t, ln, "127.0.0.1:0")
		server := await.Accept(t, ln).(transport.QualityReporter)
		await.Until(t, "a round trip", func() bool { return server.Quality().RTT > 0 })

		client.deaf.Store(true)
		await.Send(t, server, transport.Reliable, make([]byte, size))
		await.Until(t, "a backlog", func() bool { return server.Queued() == 0 && server.Quality().Backlog > 200*time.Millisecond })
		assert.GreaterOrEqual(t, server.Quality().BacklogBytes, size)
		await.Until(t, "silence", func() bool { return client.Conn.(transport.QualityReporter).Quality().Silence > 750*time.Millisecond })
	})
}

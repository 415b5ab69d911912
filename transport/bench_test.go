package transport_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/await"
)

// BenchmarkJoin times 3 MiB down a new connection.
func BenchmarkJoin(b *testing.B) {
	payload := make([]byte, transport.MaxPayload)
	for _, n := range networks(b) {
		b.Run(n.name(), func(b *testing.B) {
			ln, d := n.start(b)
			defer func() { require.NoError(b, ln.Close()) }()
			b.SetBytes(3 * transport.MaxPayload)
			for b.Loop() {
				client, server := await.Dial(b, d), await.Accept(b, ln)
				for range 3 {
					await.Send(b, server, transport.Reliable, payload)
				}
				for range 3 {
					await.Packet(b, client)
				}
				server.Close(nil)
			}
		})
	}
}

package transport_test

import (
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/tcp"
	"github.com/kagami/kagami/transport/ws"
)

func TestSocketGivenWithABadConfigIsClosed(t *testing.T) {
	bad := transport.Limits{Handshakes: -1}
	for name, listenOn := range map[string]func(net.Listener) error{
		"tcp": func(socket net.Listener) error { _, err := tcp.Config{Limits: bad}.ListenOn(socket); return err },
		"ws":  func(socket net.Listener) error { _, err := ws.Config{Limits: bad}.ListenOn(socket); return err },
	} {
		socket, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		assert.ErrorContains(t, listenOn(socket), "Handshakes", name)
		assert.ErrorIs(t, socket.Close(), net.ErrClosed, name)
	}
}

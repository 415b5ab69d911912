package ws

import (
	"context"
	"io"
	"net"

	"github.com/coder/websocket"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/frame"
)

var (
	errText     = frame.Errorf(transport.ErrProtocol, "a WebSocket text message")
	errPageLeft = frame.Errorf(transport.ErrClosed, "the page was closed")
)

// A carrier joins binary messages into one byte stream. Unlike websocket.NetConn
// it closes without waiting for the peer, and sets up no context for each call.
type carrier struct {
	socket   *websocket.Conn
	raw      net.Conn // under socket, where it is known
	accepted bool
	message  io.Reader
}

func newCarrier(socket *websocket.Conn) *carrier {
	socket.SetReadLimit(-1) // a message is never held whole; the frames inside have their own limit
	return &carrier{socket: socket}
}

func (c *carrier) Read(p []byte) (int, error) {
	if c.message == nil {
		kind, message, err := c.socket.Reader(context.Background())
		// Only this status is the player's own wish. A page also closes a link that has failed it.
		if c.accepted && websocket.CloseStatus(err) == websocket.StatusGoingAway {
			return 0, errPageLeft
		}
		if err != nil {
			return 0, err
		}
		if kind != websocket.MessageBinary {
			return 0, errText
		}
		c.message = message
	}
	n, err := c.message.Read(p)
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is the socket's end, not the message's
		c.message, err = nil, nil
	}
	return n, err
}

func (c *carrier) Write(p []byte) (int, error) {
	if err := c.socket.Write(context.Background(), websocket.MessageBinary, p); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (c *carrier) Close() error {
	if c.raw != nil {
		drop(c.raw)
	}
	return c.socket.CloseNow()
}

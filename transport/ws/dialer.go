package ws

import (
	"context"
	"io"
	"net/http"

	"github.com/coder/websocket"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/frame"
	"github.com/kagami/kagami/transport/internal/setup"
	"github.com/kagami/kagami/transport/internal/stream"
)

// Dialer returns a dialler for a ws, wss, http or https URL, or for "host:port" with an optional path.
func (c Config) Dialer(addr string) transport.Dialer { return c.options().Dialer(addr, c.dial) }

func (c Config) dial(target setup.Target, limits setup.Limits) (transport.Conn, error) {
	u := target.URL
	return stream.Dial(address(u.Host), limits, func(ctx context.Context) (io.ReadWriteCloser, error) {
		//nolint:bodyclose // the body belongs to the websocket package
		socket, response, err := websocket.Dial(ctx, u.String(), dialOptions(c.TLS))
		if err == nil {
			return newCarrier(socket), nil
		}
		if response != nil && response.StatusCode == http.StatusTooManyRequests {
			return nil, frame.Errorf(transport.ErrFull, "%v", err)
		}
		return nil, err
	}), nil
}

// An address is a net.Addr known only as text.
type address string

func (a address) Network() string { return "ws" }
func (a address) String() string  { return string(a) }

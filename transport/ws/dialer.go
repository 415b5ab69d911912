package ws

import (
	"context"
	"io"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/setup"
	"github.com/kagami/kagami/transport/internal/stream"
)

// Dialer returns a dialler for a ws, wss, http or https URL, or for "host:port" with an
// optional path. A port alone means this machine.
func (c Config) Dialer(addr string) transport.Dialer { return c.options().Dialer(addr, c.dial) }

func (c Config) dial(target setup.Target, limits setup.Limits) (transport.Conn, error) {
	return stream.Dial(address(target.URL.Host), limits, func(ctx context.Context) (io.ReadWriteCloser, error) {
		return c.open(ctx, target.URL.String())
	}), nil
}

// An address is a net.Addr known only as text.
type address string

func (a address) Network() string { return "ws" }
func (a address) String() string  { return string(a) }

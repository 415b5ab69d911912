package tcp

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/hub"
	"github.com/kagami/kagami/transport/internal/setup"
	"github.com/kagami/kagami/transport/internal/stream"
)

// acceptPause follows a failed accept, which mostly means that file descriptors have run out.
const acceptPause = 50 * time.Millisecond

// A Config holds the options of a listener or a dialler. The zero Config works.
type Config struct {
	// TLS switches encryption on; both sides must agree. A dialler verifies the host
	// that it dials, unless ServerName is set. Default: no encryption.
	TLS *tls.Config

	// Limits bound what a peer may cost.
	Limits transport.Limits
}

func (c Config) options() setup.Options {
	return setup.Options{Kind: setup.TCP, TLS: c.TLS, Limits: c.Limits}
}

// Listen listens on a TCP address such as ":7777", with the zero Config.
func Listen(addr string) (*Listener, error) { return Config{}.Listen(addr) }

// Dialer returns a dialler for a "host:port" address, with the zero Config.
func Dialer(addr string) transport.Dialer { return Config{}.Dialer(addr) }

// A Listener accepts TCP connections. It implements transport.Listener.
type Listener struct {
	socket net.Listener
	hub    *hub.Hub
	stop   func() error // closes the socket
}

// Listen listens on a TCP address such as ":7777".
func (c Config) Listen(addr string) (*Listener, error) {
	return setup.ListenTCP(c.options(), addr, c.ListenOn)
}

// ListenOn is Listen for a socket that is already open, such as an inherited one or one
// that meters its traffic. It takes the socket over, and closes it on failure too.
func (c Config) ListenOn(socket net.Listener) (*Listener, error) {
	limits, err := c.options().Server()
	if err != nil {
		_ = socket.Close()
		return nil, err
	}
	l := &Listener{socket: socket, hub: hub.New(limits.Handshakes)}
	var loop sync.WaitGroup
	l.stop = sync.OnceValue(func() error {
		defer loop.Wait()
		return socket.Close()
	})
	loop.Go(func() { l.acceptLoop(c.TLS, limits) })
	return l, nil
}

// Accept implements transport.Listener.
func (l *Listener) Accept() (transport.Conn, error) { return l.hub.Accept() }

// Addr implements transport.Listener.
func (l *Listener) Addr() net.Addr { return l.socket.Addr() }

// Close implements transport.Listener.
func (l *Listener) Close() error { return l.Shutdown(context.Background()) }

// Shutdown implements transport.Shutdowner.
func (l *Listener) Shutdown(ctx context.Context) error {
	err := l.stop()
	return cmp.Or(l.hub.Shutdown(ctx), err)
}

func (l *Listener) acceptLoop(config *tls.Config, limits setup.Limits) {
	for {
		raw, err := l.socket.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(acceptPause)
			continue
		}
		seat, refusal := l.hub.AdmitFrom(raw.RemoteAddr())
		if refusal != nil {
			_ = raw.Close()
			continue
		}
		go stream.Serve(seat, raw.RemoteAddr(), limits, func(ctx context.Context) (io.ReadWriteCloser, error) {
			if config == nil {
				return raw, nil
			}
			return secure(ctx, tls.Server(raw, config))
		})
	}
}

// Dialer returns a dialler for a "host:port" address. A port alone means this machine.
func (c Config) Dialer(addr string) transport.Dialer { return c.options().Dialer(addr, c.dial) }

func (c Config) dial(target setup.Target, limits setup.Limits) (transport.Conn, error) {
	return stream.Dial(target, limits, func(ctx context.Context) (io.ReadWriteCloser, error) {
		raw, err := new(net.Dialer).DialContext(ctx, "tcp", target.String())
		if err != nil || c.TLS == nil {
			return raw, err
		}
		return secure(ctx, tls.Client(raw, target.ClientTLS(c.TLS)))
	}), nil
}

func secure(ctx context.Context, c *tls.Conn) (io.ReadWriteCloser, error) {
	carrier, err := stream.Secure(ctx, c)
	if err != nil {
		_ = c.NetConn().Close()
	}
	return carrier, err
}

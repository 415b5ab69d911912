package kcp

import (
	"context"
	"crypto/tls"
	"io"
	"net/netip"
	"time"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/frame"
	"github.com/kagami/kagami/transport/internal/setup"
	"github.com/kagami/kagami/transport/internal/stream"
)

// Dialer returns a dialler for a "host:port" address. When the host has several
// addresses it greets them together, and takes the first that answers.
func (c Config) Dialer(addr string) transport.Dialer { return c.options().Dialer(addr, c.dial) }

func (c Config) dial(target setup.Target, limits setup.Limits) (transport.Conn, error) {
	sock, err := c.openSocket(":0", dialerBuffer)
	if err != nil {
		return nil, err
	}
	cl := &client{socket: sock}
	cl.conn = newConn(cl, &limits, target)
	cl.nonce = randomID()
	if c.TLS == nil {
		go cl.run(target)
		return cl, nil
	}
	t := newTunnel(cl.conn)
	go cl.run(target)
	return stream.Dial(target, limits, func(ctx context.Context) (io.ReadWriteCloser, error) {
		carrier, err := stream.Secure(ctx, tls.Client(t, target.ClientTLS(c.TLS)))
		if err != nil {
			_ = t.Close()
		}
		return carrier, err
	}), nil
}

// A client is a dialled conn and its host: a socket, a goroutine that reads it, and a timer.
type client struct {
	*conn
	socket socket
	server netip.AddrPort // set by the handshake

	// Under the link's lock.
	timer     *time.Timer
	timerAt   time.Time
	responded time.Time // to a challenge
}

func (cl *client) Close(reason *transport.CloseError) {
	cl.conn.Close(reason)
	cl.drain()
}

func (cl *client) serviceSoon(c *conn)             { c.service() }
func (cl *client) write(datagram []byte, to route) { cl.socket.write(datagram, to) }

func (cl *client) serviceAt(c *conn, t time.Time) {
	switch {
	case cl.timer == nil:
		cl.timer = time.AfterFunc(time.Until(t), c.service)
	case !t.Equal(cl.timerAt) || !t.After(time.Now()):
		cl.timer.Reset(time.Until(t))
	}
	cl.timerAt = t
}

func (cl *client) release(*conn) {
	if cl.timer != nil {
		cl.timer.Stop()
	}
	go cl.socket.Close() //nolint:errcheck // nobody is left to tell; a simulated socket may take a while
}

func (cl *client) run(target setup.Target) {
	buf := make([]byte, readBuffer)
	if reason := cl.connect(target, buf); reason != nil {
		cl.abort(reason)
		return
	}
	cl.open(route{peer: cl.server}, time.Now())
	cl.service()
	for {
		datagram, _, err := cl.socket.read(buf)
		if err != nil {
			cl.abort(frame.Errorf(transport.ErrNetwork, "%v", err))
			return
		}
		// The token vouches for the sender: a server with several addresses may answer from any.
		switch e, ok := parseEnvelope(datagram); {
		case !ok || e.id != cl.token:
		case e.kind == kindChallenge:
			cl.answerChallenge(e.body)
		default:
			cl.input(e)
		}
	}
}

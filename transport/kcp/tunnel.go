package kcp

import (
	"errors"
	"net"
	"time"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/frame"
)

// tunnelBuffer is how much a tunnel queues before Write waits: more than two full windows.
const tunnelBuffer = 768 << 10

// A tunnel is a conn's reliable channel as a net.Conn, for crypto/tls to run on.
type tunnel struct {
	conn     *conn
	unread   []byte
	readable chan struct{}
	writable chan struct{}
	ended    chan struct{}
}

func newTunnel(c *conn) *tunnel {
	// The user's limit applies to the decrypted packets; this queue is drained at once.
	c.in.Limit = max(c.in.Limit, 4<<20)
	c.tunnel = &tunnel{
		conn:     c,
		readable: make(chan struct{}, 1),
		writable: make(chan struct{}, 1),
		ended:    make(chan struct{}),
	}
	return c.tunnel
}

// wake makes Read and Write look again. Like finish, it does nothing on a nil tunnel.
func (t *tunnel) wake() {
	if t != nil {
		signal(t.readable)
		signal(t.writable)
	}
}

func (t *tunnel) finish() {
	if t != nil {
		close(t.ended)
	}
}

func signal(ch chan<- struct{}) {
	select {
	case ch <- struct{}{}:
	default:
	}
}

func (t *tunnel) Read(p []byte) (int, error) {
	for len(t.unread) == 0 {
		packet, ok, err := t.conn.Receive()
		switch {
		case err != nil:
			return 0, distrust(t.conn.in.Reason())
		case !ok:
			select {
			case <-t.readable:
			case <-t.ended:
			}
		case packet.Channel == transport.Reliable:
			t.unread = packet.Payload
		}
	}
	n := copy(p, t.unread)
	t.unread = t.unread[n:]
	return n, nil
}

func (t *tunnel) Write(p []byte) (int, error) {
	for t.conn.Queued() > tunnelBuffer {
		select {
		case <-t.writable:
		case <-t.ended:
		}
	}
	if err := t.conn.Send(transport.Reliable, p); err != nil {
		return 0, distrust(t.conn.in.Reason())
	}
	t.conn.Flush()
	return len(p), nil
}

// distrust keeps a reason from below TLS, where anybody on the path can forge one,
// from passing for the game's word.
func distrust(reason *transport.CloseError) *transport.CloseError {
	switch reason.Reason {
	case transport.ErrNetwork, transport.ErrTimeout, transport.ErrTooSlow,
		transport.ErrProtocol, transport.ErrVersion, transport.ErrFull:
		return &transport.CloseError{Reason: reason.Reason, Text: reason.Text}
	default:
		return frame.Errorf(transport.ErrNetwork, "the link under TLS ended: %v", reason.Reason)
	}
}

// Close does not linger: the layer above has had its goodbye answered, or has given up.
func (t *tunnel) Close() error {
	t.conn.abort(&transport.CloseError{Reason: transport.ErrClosed})
	return nil
}

func (t *tunnel) Drain()                           { t.conn.drain() }
func (t *tunnel) LocalAddr() net.Addr              { return &net.UDPAddr{} }
func (t *tunnel) RemoteAddr() net.Addr             { return t.conn.RemoteAddr() }
func (t *tunnel) Quality() transport.Quality       { return t.conn.Quality() }
func (t *tunnel) SetDeadline(time.Time) error      { return errors.ErrUnsupported }
func (t *tunnel) SetReadDeadline(time.Time) error  { return errors.ErrUnsupported }
func (t *tunnel) SetWriteDeadline(time.Time) error { return errors.ErrUnsupported }

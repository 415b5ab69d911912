package linksim

import (
	"bytes"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/inbox"
)

// maxHeld is how many bytes are taken from the inner connection ahead of their time,
// so that its receive limit still holds.
const maxHeld = 4 << 20

// Dialer returns d with the link's faults on its connections' payloads. An unreliable payload
// may be lost or reordered. A reliable one is only ever late, by a round trip and 100 ms
// for each loss, and holds up those behind it.
func (l *Link) Dialer(d transport.Dialer) transport.Dialer { return dialer{l, d} }

type dialer struct {
	link  *Link
	inner transport.Dialer
}

func (d dialer) Encrypted() bool {
	inner, ok := d.inner.(transport.EncryptionReporter)
	return ok && inner.Encrypted()
}

func (d dialer) Dial() (transport.Conn, error) {
	inner, err := d.inner.Dial()
	if err != nil {
		return nil, err
	}
	c := &conn{inner: inner}
	c.out.path, c.in = d.link.newPaths()
	return c, nil
}

type conn struct {
	inner   transport.Conn
	state   inbox.Queue // holds no packets, only the reason
	closed  atomic.Bool // on this side
	out     delayLine
	sending atomic.Int64

	// For Receive.
	in       *path
	arriving timeline[transport.Packet]
	held     int
	end      *transport.CloseError
	endAt    time.Time
}

func (p *path) fate(ch transport.Channel, sent time.Time) (time.Time, bool) {
	if ch == transport.Reliable {
		return p.reliable(sent), true
	}
	return p.unreliable(sent)
}

func (c *conn) RemoteAddr() net.Addr { return c.inner.RemoteAddr() }
func (c *conn) Queued() int          { return int(c.sending.Load()) + c.inner.Queued() }

// Flush has nothing to do: each payload is flushed when its delay is over.
func (c *conn) Flush() {}

func (c *conn) Send(ch transport.Channel, payload []byte) error {
	c.out.Lock()
	defer c.out.Unlock()
	if err := c.state.CheckSend(ch, payload); err != nil {
		return err
	}
	at, arrives := c.out.fate(ch, time.Now())
	if !arrives {
		return nil
	}
	payload = bytes.Clone(payload)
	c.sending.Add(int64(len(payload)))
	c.out.at(at, func() {
		_ = c.inner.Send(ch, payload) // Receive reports a close
		c.inner.Flush()
		c.sending.Add(-int64(len(payload)))
	})
	return nil
}

func (c *conn) Close(reason *transport.CloseError) {
	c.out.Lock()
	defer c.out.Unlock()
	c.state.Discard(reason)
	if !c.closed.Swap(true) {
		// A dialled connection's Close may wait a moment, which must not happen under the lock.
		c.out.at(c.out.reliable(time.Now()), func() { go c.inner.Close(reason) })
	}
}

func (c *conn) Receive() (transport.Packet, bool, error) {
	if c.closed.Load() {
		c.arriving = nil
		return c.state.Receive()
	}
	now := time.Now()
	c.pull(now)
	if e, ok := c.arriving.pop(now); ok {
		c.held -= len(e.value.Payload) + inbox.Overhead
		return e.value, true, nil
	}
	if c.end != nil && len(c.arriving) == 0 && !now.Before(c.endAt) {
		c.state.End(c.end)
	}
	return c.state.Receive()
}

func (c *conn) pull(now time.Time) {
	for c.end == nil && c.held < maxHeld {
		p, ok, err := c.inner.Receive()
		if err != nil {
			if c.end, ok = errors.AsType[*transport.CloseError](err); !ok {
				c.end = &transport.CloseError{Reason: transport.ErrNetwork, Text: err.Error()}
			}
			c.endAt = now.Add(c.in.Latency)
			return
		}
		if !ok {
			return
		}
		if p.Arrived, ok = c.in.fate(p.Channel, p.Arrived); ok {
			p.Payload = bytes.Clone(p.Payload)
			c.arriving.add(p.Arrived, p)
			c.held += len(p.Payload) + inbox.Overhead
		}
	}
}

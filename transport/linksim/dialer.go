package linksim

import (
	"bytes"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kagami/kagami/internal/dialing"
	"github.com/kagami/kagami/internal/linkmodel"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/inbox"
)

// maxHeld is how many bytes are taken from the inner connection ahead of their time,
// so that its receive limit still holds.
const maxHeld = 4 << 20

// Dialer returns d with the link's faults on its connections' payloads. An unreliable payload
// may be lost or reordered. A reliable one is only ever late, by a round trip and 100 ms
// for each loss, and holds up those behind it.
//
// Each connection is a transport.QualityReporter, and adds the link's figures to its own. After 20 s
// of a Cut they end with ErrTimeout. The link is above d's keep-alives and acknowledgements,
// so the server's side measures none of it.
func (l *Link) Dialer(d transport.Dialer) transport.Dialer { return dialer{l, d} }

type dialer struct {
	link  *Link
	inner transport.Dialer
}

func (d dialer) Encrypted() bool { return !dialing.IsPlain(d.inner) }

func (d dialer) Dial() (transport.Conn, error) {
	inner, err := d.inner.Dial()
	if err != nil {
		return nil, err
	}
	c := &conn{inner: inner}
	c.out.link, c.out.idle = d.link, c.checkTimeout
	c.out.path, c.in = linkmodel.NewPaths[func(), arrival](d.link.model, linkmodel.IdleTimeout)
	return c, nil
}

type conn struct {
	inner  transport.Conn
	state  inbox.Queue // holds no packets, only the reason
	closed atomic.Bool // on this side
	hungUp sync.Once
	out    delayLine

	// For Receive.
	in      *linkmodel.Path[arrival]
	drained bool // inner has ended
}

// An arrival is a packet, or the end of the connection.
type arrival struct {
	transport.Packet
	end *transport.CloseError
}

func (c *conn) RemoteAddr() net.Addr { return c.inner.RemoteAddr() }

// Flush has nothing to do: each payload is flushed when its delay is over.
func (c *conn) Flush() {}

func (c *conn) Queued() int {
	c.out.Lock()
	defer c.out.Unlock()
	size, _ := c.out.path.Unreceived()
	return size + c.inner.Queued()
}

func (c *conn) Quality() transport.Quality {
	c.out.Lock()
	q := c.out.path.Quality(time.Now())
	c.out.Unlock()
	if reporter, ok := c.inner.(transport.QualityReporter); ok {
		inner := reporter.Quality()
		q.RTT += inner.RTT
		q.Jitter += inner.Jitter
		q.Loss += (1 - q.Loss) * inner.Loss
		q.BacklogBytes += inner.BacklogBytes
		q.Backlog += inner.Backlog
		q.Silence = max(q.Silence, inner.Silence)
	}
	return q
}

func (c *conn) Send(ch transport.Channel, payload []byte) error {
	c.out.Lock()
	defer c.out.Unlock()
	if err := c.state.CheckSend(ch, payload); err != nil {
		return err
	}
	payload = bytes.Clone(payload)
	c.out.send(linkmodel.KindOf(ch), len(payload), func() {
		_ = c.inner.Send(ch, payload) // Receive reports a close
		c.inner.Flush()
	})
	return nil
}

func (c *conn) Close(reason *transport.CloseError) {
	c.out.Lock()
	defer c.out.Unlock()
	c.state.Discard(reason)
	if !c.closed.Swap(true) {
		c.out.send(linkmodel.Reliable, 0, func() { c.hangUp(reason) })
	}
}

// hangUp does not wait, as a dialled connection's Close may, since it runs under a lock.
func (c *conn) hangUp(reason *transport.CloseError) {
	c.hungUp.Do(func() { go c.inner.Close(reason) })
}

// checkTimeout tells the server of a cut that has lasted too long. It is called with out's lock held.
func (c *conn) checkTimeout() {
	if reason := c.out.path.TimedOut(time.Now()); reason != nil {
		c.hangUp(reason)
	}
}

func (c *conn) Receive() (transport.Packet, bool, error) {
	if c.closed.Load() {
		c.in = nil
	}
	if c.in == nil {
		return c.state.Receive()
	}
	now := time.Now()
	c.pull(now)
	a, at, ok := c.in.Receive(now)
	if !ok {
		if a.end = c.in.TimedOut(now); a.end != nil {
			c.hangUp(a.end)
		}
	}
	if a.end != nil {
		c.state.End(a.end)
		c.in = nil
		return c.state.Receive()
	}
	a.Arrived = at
	return a.Packet, ok, nil
}

// pull moves packets from the inner connection to the path, as of when they came.
func (c *conn) pull(now time.Time) {
	for !c.drained {
		if size, packets := c.in.Unreceived(); size+packets*inbox.Overhead >= maxHeld {
			break
		}
		p, ok, err := c.inner.Receive()
		if err != nil {
			end, ok := errors.AsType[*transport.CloseError](err)
			if !ok {
				end = &transport.CloseError{Reason: transport.ErrNetwork, Text: err.Error()}
			}
			c.in.Send(arrival{end: end}, linkmodel.Reliable, 0, now)
			c.drained = true
		}
		if !ok {
			break
		}
		p.Payload = bytes.Clone(p.Payload)
		c.in.Send(arrival{Packet: p}, linkmodel.KindOf(p.Channel), len(p.Payload), p.Arrived)
	}
}

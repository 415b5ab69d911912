// Package stream makes a transport.Conn of any reliable byte stream: TCP, a WebSocket,
// or TLS over KCP. Each connection has a goroutine that reads and one that writes.
package stream

import (
	"io"
	"net"
	"sync"
	"time"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/frame"
	"github.com/kagami/kagami/transport/internal/inbox"
	"github.com/kagami/kagami/transport/internal/setup"
)

const (
	readSize    = 4 << 10
	writeSize   = 64 << 10 // Queued falls in steps of this
	goodbyeWait = 50 * time.Millisecond
)

type conn struct {
	in      inbox.Queue
	limits  setup.Limits
	remote  net.Addr
	dialled bool
	queued  frame.Backlog
	wake    chan struct{} // there is something to write
	written chan struct{} // closed when the writer has returned
	ended   chan struct{} // closed when the carrier is to be dropped
	end     func()        // closes ended

	mu        sync.Mutex
	out       []byte
	running   bool // the handshake is over
	closing   bool // out ends with the close frame
	deadline  *time.Timer
	health    health
	meter     meter
	receipts  receipts
	keepAlive *time.Timer // wakes the writer when a receipt is overdue
	below     monitor     // the carrier's, if it measures the link itself
}

func newConn(remote net.Addr, limits setup.Limits) *conn {
	now := time.Now()
	c := &conn{
		limits:  limits,
		remote:  remote,
		wake:    make(chan struct{}, 1),
		written: make(chan struct{}),
		ended:   make(chan struct{}),
	}
	c.health, c.meter.start = newHealth(now), now
	c.in.Limit = limits.ReceiveQueueBytes
	c.end = sync.OnceFunc(func() { close(c.ended) })
	return c
}

func (c *conn) Receive() (transport.Packet, bool, error) { return c.in.Receive() }
func (c *conn) Queued() int                              { return int(c.queued.Load()) }

// RemoteAddr follows a carrier that follows its peer, as KCP does.
func (c *conn) RemoteAddr() net.Addr {
	c.mu.Lock()
	below := c.below
	c.mu.Unlock()
	if carrier, ok := below.(net.Conn); ok {
		return carrier.RemoteAddr()
	}
	return c.remote
}

func (c *conn) Send(ch transport.Channel, payload []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.in.CheckSend(ch, payload); err != nil {
		return err
	}
	c.out = c.queued.Append(c.out, frame.Kind(ch), payload)
	return nil
}

func (c *conn) Flush() {
	if c.queued.Load() == 0 {
		return
	}
	c.mu.Lock()
	if c.running {
		c.meter.noteSent(c.sent(), time.Now())
	}
	c.mu.Unlock()
	c.wakeWriter()
}

// sent returns how many bytes of frames there have been for the peer.
func (c *conn) sent() uint64 { return c.health.taken + uint64(len(c.out)) }

// A monitor is a carrier that measures its link.
type monitor interface{ Quality() transport.Quality }

func (c *conn) Quality() transport.Quality {
	c.mu.Lock()
	if below := c.below; below != nil {
		c.mu.Unlock()
		q := below.Quality()
		q.BacklogBytes += c.Queued()
		return q
	}
	defer c.mu.Unlock()
	now := time.Now()
	q := c.meter.quality(now)
	q.BacklogBytes, q.Silence = int(c.sent()-c.health.confirmed), now.Sub(c.health.heard)
	return q
}

func (c *conn) wakeWriter() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func (c *conn) Close(reason *transport.CloseError) {
	if !c.sayGoodbye(reason) || !c.dialled {
		return
	}
	select {
	case <-c.written:
	case <-time.After(goodbyeWait):
	}
}

// sayGoodbye queues the close frame, and reports whether a writer is there to send it.
// The connection then lasts until the peer hangs up, since closing a socket that has
// unread input resets it and can lose the goodbye.
func (c *conn) sayGoodbye(reason *transport.CloseError) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.in.Discard(reason) {
		return false
	}
	c.out = c.queued.AppendClose(c.out, c.in.Reason())
	c.closing = true
	c.deadline = time.AfterFunc(c.limits.CloseTimeout, c.end)
	c.wakeWriter()
	return c.running
}

// fail ends the connection with no goodbye. What has arrived can still be received.
func (c *conn) fail(reason *transport.CloseError) {
	c.in.End(reason)
	c.end()
}

// run serves the connection until it ends, and closes the carrier.
func (c *conn) run(carrier io.ReadWriteCloser) {
	c.mu.Lock()
	c.running = true
	now := time.Now()
	c.health, c.below = newHealth(now), monitorOf(carrier)
	c.receipts = newReceipts(c.limits.KeepAlive, c.below == nil, now)
	c.keepAlive = time.AfterFunc(c.receipts.interval, c.wakeWriter)
	defer c.keepAlive.Stop()
	c.mu.Unlock()

	var reader sync.WaitGroup
	reader.Go(func() { c.read(carrier) })
	go c.write(carrier)
	c.watch()
	_ = carrier.Close() // the reason is settled by now
	reader.Wait()
	<-c.written
	c.release()
}

func (c *conn) release() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.deadline != nil {
		c.deadline.Stop()
	}
	c.out = nil
	c.queued.Store(0)
}

// watch enforces the time-outs until the connection ends.
func (c *conn) watch() {
	ticker := time.NewTicker(c.limits.KeepAlive)
	defer ticker.Stop()
	for {
		select {
		case <-c.ended:
			return
		case <-ticker.C:
		}
		now := time.Now()
		c.mu.Lock()
		verdict := c.health.verdict(now, c.limits)
		c.mu.Unlock()
		switch {
		case verdict == nil:
		case verdict.Reason == transport.ErrTimeout:
			c.fail(verdict)
		default:
			c.sayGoodbye(verdict)
		}
	}
}

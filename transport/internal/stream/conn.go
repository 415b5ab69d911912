// Package stream makes a transport.Conn of any reliable byte stream: TCP, a WebSocket,
// or TLS over KCP. Each connection has a goroutine that reads and one that writes.
package stream

import (
	"encoding/binary"
	"errors"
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

func (c *conn) read(carrier io.Reader) {
	var (
		decoder frame.Decoder
		now     time.Time
		broken  bool // the stream cannot be parsed any further
	)
	handle := func(kind frame.Kind, body []byte) *transport.CloseError { return c.handle(kind, body, now) }
	buf := make([]byte, readSize)
	for {
		n, err := carrier.Read(buf)
		now = time.Now()
		if n > 0 && !broken {
			if fault := decoder.Feed(buf[:n], handle); fault != nil {
				broken = true
				c.sayGoodbye(fault)
			}
			c.mu.Lock()
			c.health.noteRead(n, decoder.MidFrame(), now)
			due := c.receipts.noteRead(now)
			c.mu.Unlock()
			if due {
				c.wakeWriter()
			}
		}
		if err != nil {
			c.readFailed(err)
			return
		}
	}
}

// ErrLeaving is what a carrier's Read returns when this side is about to vanish, and should say goodbye first.
var ErrLeaving = errors.New("stream: this side is leaving")

func (c *conn) readFailed(err error) {
	if errors.Is(err, ErrLeaving) {
		c.sayGoodbye(nil)
		<-c.written
	}
	reason, ok := errors.AsType[*transport.CloseError](err)
	if !ok {
		reason = frame.Errorf(transport.ErrNetwork, "the link ended with no goodbye: %v", err)
	}
	c.fail(reason)
}

func (c *conn) handle(kind frame.Kind, body []byte, now time.Time) *transport.CloseError {
	switch kind {
	case frame.Close:
		c.fail(frame.ParseReason(body))
	case frame.Receipt:
		if len(body) != frame.ReceiptSize {
			return frame.Errorf(transport.ErrProtocol, "a receipt of %d bytes", len(body))
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.noteReceipt(binary.LittleEndian.Uint64(body), now)
	default:
		if overflow := c.in.Push(transport.Channel(kind), body, now); overflow != nil {
			c.sayGoodbye(overflow)
		}
	}
	return nil
}

func (c *conn) noteReceipt(count uint64, now time.Time) *transport.CloseError {
	if fault := c.health.noteReceipt(count, now); fault != nil {
		return fault
	}
	if count == ping {
		c.receipts.notePing()
	}
	c.meter.noteReceipt(count, now)
	return nil
}

// A drainer is a carrier whose writes can linger in this process until Drain.
type drainer interface{ Drain() }

// write stops at an error and leaves the verdict to the reader, which may yet find the peer's reason.
func (c *conn) write(carrier io.Writer) {
	defer close(c.written)
	var batch []byte
	for last := false; !last; {
		select {
		case <-c.ended:
			return
		case <-c.wake:
		}
		batch, last = c.take(batch)
		for rest := batch; len(rest) > 0; {
			n, err := carrier.Write(rest[:min(len(rest), writeSize)])
			if err != nil {
				return
			}
			rest = rest[n:]
			c.queued.Add(-int64(n))
			c.mu.Lock()
			c.health.noteWrite(n, time.Now())
			c.mu.Unlock()
		}
		batch = frame.Reuse(batch)
	}
	if d, ok := carrier.(drainer); ok {
		d.Drain()
	}
}

// take swaps the queue for spare, adding a receipt when one is due.
func (c *conn) take(spare []byte) (batch []byte, last bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	batch, c.out = c.out, spare
	now := time.Now()
	if !c.closing && c.receipts.takeReceipt(now) {
		c.keepAlive.Reset(c.receipts.interval)
		batch = c.appendReceipt(batch, c.health.read)
		if c.receipts.takePing(now) {
			batch = c.appendReceipt(batch, ping)
			c.meter.notePing(c.health.taken+uint64(len(batch)), now)
		}
	}
	c.health.noteBatch(len(batch), now)
	c.meter.noteSent(c.health.taken, now)
	return batch, c.closing
}

func (c *conn) appendReceipt(batch []byte, count uint64) []byte {
	var body [frame.ReceiptSize]byte
	binary.LittleEndian.PutUint64(body[:], count)
	return c.queued.Append(batch, frame.Receipt, body[:])
}

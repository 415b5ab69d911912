package kcp

import (
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/internal/frame"
	"github.com/kagami/kagami/transport/internal/inbox"
	"github.com/kagami/kagami/transport/internal/setup"
)

// A host gives a conn its socket and its clock: a Listener for many, or a client for one.
type host interface {
	// serviceSoon has service called, now or shortly. No lock is held.
	serviceSoon(c *conn)
	// serviceAt has service called at about t, in place of any earlier such request.
	serviceAt(c *conn, t time.Time)
	write(datagram []byte, to route)
	// release is the last call for c.
	release(c *conn)
}

// A conn is a transport.Conn. This file has the game's side of it, which never
// waits for the socket; link.go has the network's.
type conn struct {
	in      inbox.Queue
	queued  frame.Backlog
	flushed atomic.Bool  // Flush or Close has asked for a send that has not happened yet
	due     atomic.Int64 // when a Listener should next call service, by its clock

	host   host
	limits *setup.Limits
	// Set before the link opens.
	nonce, token id
	tunnel       *tunnel // nil without TLS

	mu      sync.Mutex
	out     outbox
	closeBy time.Time // set once the close frame is queued
	remote  net.Addr
	gauge   gauge

	link link // its lock comes before mu
}

// An outbox holds the frames that wait for a flush.
type outbox struct{ reliable, unreliable []byte }

func newConn(h host, limits *setup.Limits, remote net.Addr) *conn {
	c := &conn{host: h, limits: limits, remote: remote}
	c.in.Limit = limits.ReceiveQueueBytes
	return c
}

func (c *conn) Receive() (transport.Packet, bool, error) { return c.in.Receive() }
func (c *conn) Queued() int                              { return int(c.queued.Load()) }

func (c *conn) RemoteAddr() net.Addr {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.remote
}

func (c *conn) Send(ch transport.Channel, payload []byte) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.in.CheckSend(ch, payload); err != nil {
		return err
	}
	if ch == transport.Unreliable && len(payload) <= maxUnreliable {
		c.out.unreliable = c.queued.Append(c.out.unreliable, frame.Unreliable, payload)
	} else {
		c.out.reliable = c.queued.Append(c.out.reliable, frame.Kind(ch), payload)
	}
	return nil
}

func (c *conn) Flush() {
	if c.queued.Load() > 0 && !c.flushed.Swap(true) {
		c.host.serviceSoon(c)
	}
}

func (c *conn) Close(reason *transport.CloseError) {
	if c.queueGoodbye(reason) {
		c.host.serviceSoon(c)
	}
}

// queueGoodbye reports whether the connection was open.
func (c *conn) queueGoodbye(reason *transport.CloseError) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.in.Discard(reason) {
		return false
	}
	c.out.reliable = c.queued.AppendClose(c.out.reliable, c.in.Reason())
	c.closeBy = time.Now().Add(c.limits.CloseTimeout)
	c.flushed.Store(true)
	return true
}

// closeDeadline returns when a closed connection gives up, or the zero time for an open one.
func (c *conn) closeDeadline() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.closeBy
}

// drain sends now what a Flush has left for later, waiting out the rest of flushGap if it must.
func (c *conn) drain() {
	c.link.Lock()
	wait := time.Until(c.link.flushed.Add(flushGap))
	c.link.Unlock()
	if c.flushed.Load() {
		time.Sleep(wait)
		c.service()
	}
}

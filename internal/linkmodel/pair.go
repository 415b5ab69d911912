package linkmodel

import (
	"bytes"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/kagami/kagami/transport"
)

// Pair returns the two ends of a new connection in memory. After IdleTimeout of a cut,
// both end with ErrTimeout. They are safe for concurrent use if the Link's clock is.
func (l *Link) Pair() (client, server transport.QualityReporter) {
	up, down := NewPaths[message, message](l, IdleTimeout)
	mu := new(sync.Mutex)
	a, b := &end{mu: mu, now: l.now, out: up, in: down}, &end{mu: mu, now: l.now, out: down, in: up}
	a.peer, b.peer = b, a
	return a, b
}

// KindOf returns the Kind of a channel's payloads.
func KindOf(ch transport.Channel) Kind {
	if ch == transport.Reliable {
		return Reliable
	}
	return Unreliable
}

// A message is a payload, or the goodbye.
type message struct {
	payload []byte
	channel transport.Channel
	goodbye *transport.CloseError
}

type end struct {
	mu          *sync.Mutex
	now         func() time.Time
	in, out     *Path[message]
	peer        *end
	unread      []transport.Packet
	unreadBytes int
	reason      *transport.CloseError
}

// catchUp takes in what has arrived, and returns the time.
func (e *end) catchUp() time.Time {
	now := e.now()
	for m, at, ok := e.in.Receive(now); ok; m, at, ok = e.in.Receive(now) {
		switch {
		case e.reason != nil:
		case m.goodbye != nil:
			e.reason = m.goodbye
		default:
			e.unread = append(e.unread, transport.Packet{Payload: m.payload, Channel: m.channel, Arrived: at})
			e.unreadBytes += len(m.payload)
		}
	}
	if e.reason == nil {
		e.reason = e.in.TimedOut(now)
	}
	return now
}

func (e *end) Send(ch transport.Channel, payload []byte) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	now := e.catchUp()
	switch {
	case e.reason != nil:
		return e.reason
	case len(payload) > transport.MaxPayload:
		return fmt.Errorf("%w: a payload of %d bytes", transport.ErrTooLarge, len(payload))
	case ch > transport.Unreliable:
		return fmt.Errorf("linkmodel: there is no channel %d", ch)
	}
	e.out.Send(message{payload: bytes.Clone(payload), channel: ch}, KindOf(ch), len(payload), now)
	return nil
}

func (e *end) Receive() (transport.Packet, bool, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch e.catchUp(); {
	case len(e.unread) > 0:
		e.unreadBytes -= len(e.unread[0].Payload)
		return shift(&e.unread), true, nil
	case e.reason != nil:
		return transport.Packet{}, false, e.reason
	}
	return transport.Packet{}, false, nil
}

func (e *end) Close(reason *transport.CloseError) {
	e.mu.Lock()
	defer e.mu.Unlock()
	now := e.catchUp()
	if e.unread, e.unreadBytes = nil, 0; e.reason != nil {
		return
	}
	if e.reason = reason; reason == nil {
		e.reason = &transport.CloseError{Reason: transport.ErrClosed}
	}
	carried := *e.reason
	if len(carried.Text) > transport.MaxCloseText {
		carried.Text = strings.ToValidUTF8(carried.Text[:transport.MaxCloseText], "")
	}
	e.out.Send(message{goodbye: &carried}, Reliable, 0, now)
}

// Queued counts what the peer has yet to receive, since nothing else bounds that.
func (e *end) Queued() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.out.Held(e.peer.catchUp()) + e.peer.unreadBytes
}

func (e *end) Quality() transport.Quality {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.out.Quality(e.now())
}

func (e *end) Flush()               {}
func (e *end) RemoteAddr() net.Addr { return addr{} }

type addr struct{}

func (addr) Network() string { return "memory" }
func (addr) String() string  { return "memory" }

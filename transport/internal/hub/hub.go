// Package hub is the part of a listener that every transport shares:
// the accept queue, the cap on pending connections and the orderly shutdown.
package hub

import (
	"context"
	"net"
	"sync"

	"github.com/kagami/kagami/transport"
)

var (
	errFull     = &transport.CloseError{Reason: transport.ErrFull, Text: "too many handshakes"}
	errShutdown = &transport.CloseError{Reason: transport.ErrShutdown}
)

// A Hub tracks one listener's connections. It starts no goroutine.
type Hub struct {
	ctx    context.Context
	cancel context.CancelFunc
	seated sync.WaitGroup

	mu      sync.Mutex
	arrival sync.Cond
	room    int // how many more connections may be pending
	queue   []transport.Conn
	open    map[*Seat]transport.Conn
}

// New returns a hub on which at most maxPending connections are between Admit and Accept.
func New(maxPending int) *Hub {
	h := &Hub{room: maxPending, open: map[*Seat]transport.Conn{}}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	h.arrival.L = &h.mu
	return h
}

// Context ends when Close begins, which is when handshakes should give up.
func (h *Hub) Context() context.Context { return h.ctx }

// Admit gives a new connection a seat, or the reason to turn it away.
func (h *Hub) Admit() (*Seat, *transport.CloseError) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.ctx.Err() != nil:
		return nil, errShutdown
	case h.room == 0:
		return nil, errFull
	}
	h.room--
	h.seated.Add(1)
	return &Seat{h}, nil
}

// Accept implements transport.Listener.
func (h *Hub) Accept() (transport.Conn, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for len(h.queue) == 0 {
		if h.ctx.Err() != nil {
			return nil, net.ErrClosed
		}
		h.arrival.Wait()
	}
	c := h.queue[0]
	h.queue[0] = nil
	h.queue = h.queue[1:]
	h.room++
	return c, nil
}

// Close closes the open connections with ErrShutdown and waits until every seat is left.
func (h *Hub) Close() {
	h.mu.Lock()
	h.cancel()
	h.queue = nil
	conns := make([]transport.Conn, 0, len(h.open))
	for _, c := range h.open {
		conns = append(conns, c)
	}
	h.arrival.Broadcast()
	h.mu.Unlock()
	for _, c := range conns {
		c.Close(errShutdown)
	}
	h.seated.Wait()
}

// A Seat is held by one connection from the start of its handshake until it has let go of everything.
type Seat struct{ hub *Hub }

// Context returns the hub's Context.
func (s *Seat) Context() context.Context { return s.hub.ctx }

// Offer hands c to Accept, or closes it if the hub is closed. Call it at most once, before Leave.
func (s *Seat) Offer(c transport.Conn) {
	h := s.hub
	h.mu.Lock()
	h.open[s] = c
	closed := h.ctx.Err() != nil
	if !closed {
		h.queue = append(h.queue, c)
		h.arrival.Signal()
	}
	h.mu.Unlock()
	if closed {
		c.Close(errShutdown)
	}
}

// Leave gives the seat up. Call it exactly once.
func (s *Seat) Leave() {
	h := s.hub
	h.mu.Lock()
	if _, offered := h.open[s]; !offered {
		h.room++
	}
	delete(h.open, s)
	h.mu.Unlock()
	h.seated.Done()
}

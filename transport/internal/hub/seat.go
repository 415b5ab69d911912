package hub

import (
	"container/list"
	"context"

	"github.com/kagami/kagami/transport"
)

// A Seat is held by one connection from the start of its handshake until it has let go of everything.
type Seat struct {
	hub    *Hub
	ctx    context.Context
	cancel context.CancelFunc

	// Under the hub's lock, and set by Offer.
	conn   transport.Conn
	queued *list.Element
}

// Context ends when the handshake should give up: the hub is closing, or the seat was displaced.
func (s *Seat) Context() context.Context { return s.ctx }

// OnDrop has drop called, on a goroutine of its own, when a Shutdown stops waiting.
// It must lead to Leave promptly. Call stop before leaving.
func (s *Seat) OnDrop(drop func()) (stop func() bool) { return context.AfterFunc(s.hub.linger, drop) }

// Offer hands c to Accept, or closes it if the seat's Context has ended. Call it at most once, before Leave.
func (s *Seat) Offer(c transport.Conn) {
	if refusal := s.enqueue(c); refusal != nil {
		c.Close(refusal)
	}
}

func (s *Seat) enqueue(c transport.Conn) *transport.CloseError {
	h := s.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.ctx.Err() != nil:
		return errShutdown
	case s.ctx.Err() != nil:
		return errFull
	}
	s.conn, s.queued = c, h.queue.PushBack(s)
	h.changed.Signal()
	return nil
}

// Leave gives the seat up. Call it exactly once. An offered connection keeps its place until Accept.
func (s *Seat) Leave() {
	h := s.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	s.cancel()
	if s.conn == nil {
		h.pending.Remove(s)
	}
	delete(h.seats, s)
	if len(h.seats) == 0 && h.ctx.Err() != nil {
		h.changed.Broadcast()
	}
}

// Package hub is the part of a listener that every transport shares:
// the accept queue, the places for pending connections and the orderly shutdown.
package hub

import (
	"container/list"
	"context"
	"net"
	"sync"

	"github.com/kagami/kagami/internal/places"
	"github.com/kagami/kagami/transport"
)

var (
	errFull     = &transport.CloseError{Reason: transport.ErrFull, Text: "too many handshakes"}
	errShutdown = &transport.CloseError{Reason: transport.ErrShutdown}
)

// A Hub tracks one listener's connections. It keeps no goroutine.
type Hub struct {
	ctx    context.Context
	cancel context.CancelFunc
	linger context.Context // ends when a Shutdown stops waiting
	drop   context.CancelFunc

	mu      sync.Mutex
	changed sync.Cond // the queue has grown, or a closed hub has emptied
	seats   map[*Seat]struct{}
	pending *places.Table[*Seat]
	queue   list.List // of *Seat
}

// New returns a hub on which at most maxPending connections are between Admit and Accept.
func New(maxPending int) *Hub {
	h := &Hub{seats: map[*Seat]struct{}{}, pending: places.New[*Seat](maxPending)}
	h.ctx, h.cancel = context.WithCancel(context.Background())
	h.linger, h.drop = context.WithCancel(context.Background())
	h.changed.L = &h.mu
	return h
}

// Context ends when Close begins, which is when handshakes should give up.
func (h *Hub) Context() context.Context { return h.ctx }

// Admit is AdmitFrom for a peer with no IP address. It displaces no other such peer.
func (h *Hub) Admit() (*Seat, *transport.CloseError) { return h.AdmitFrom(nil) }

// AdmitFrom gives a new connection a seat, or the reason to turn it away. When the places are
// full, the address that holds the most loses its oldest: that seat's Context ends, and a
// connection that it has offered is closed with ErrFull during this call.
func (h *Hub) AdmitFrom(peer net.Addr) (*Seat, *transport.CloseError) {
	s := &Seat{hub: h}
	h.mu.Lock()
	if h.ctx.Err() != nil {
		h.mu.Unlock()
		return nil, errShutdown
	}
	loser, outcome := h.pending.Add(places.KeyOf(peer), s)
	if outcome == places.Refused {
		h.mu.Unlock()
		return nil, errFull
	}
	s.ctx, s.cancel = context.WithCancel(h.ctx)
	h.seats[s] = struct{}{}
	var unaccepted transport.Conn
	if outcome == places.Displaced {
		loser.cancel()
		if unaccepted = loser.conn; unaccepted != nil {
			h.queue.Remove(loser.queued)
		}
	}
	h.mu.Unlock()
	if unaccepted != nil {
		unaccepted.Close(errFull)
	}
	return s, nil
}

// Accept implements transport.Listener.
func (h *Hub) Accept() (transport.Conn, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for h.ctx.Err() == nil {
		if first := h.queue.Front(); first != nil {
			s := h.queue.Remove(first).(*Seat)
			h.pending.Remove(s)
			return s.conn, nil
		}
		h.changed.Wait()
	}
	return nil, net.ErrClosed
}

// Close closes the open connections with ErrShutdown and waits until every seat is left.
func (h *Hub) Close() { _ = h.Shutdown(context.Background()) }

// Shutdown is Close, except that when ctx ends it runs the seats' OnDrop functions.
// It still waits until every seat is left, and then returns ctx's error.
func (h *Hub) Shutdown(ctx context.Context) error {
	for _, c := range h.stop() {
		c.Close(errShutdown)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.seats) == 0 {
		return nil
	}
	inTime := context.AfterFunc(ctx, h.drop)
	for len(h.seats) > 0 {
		h.changed.Wait()
	}
	if inTime() {
		return nil
	}
	return ctx.Err()
}

// stop ends admission and Accept, and returns the open connections.
func (h *Hub) stop() (open []transport.Conn) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.cancel()
	h.changed.Broadcast()
	for h.queue.Len() > 0 {
		h.pending.Remove(h.queue.Remove(h.queue.Front()).(*Seat))
	}
	for s := range h.seats {
		if s.conn != nil {
			open = append(open, s.conn)
		}
	}
	return open
}

// Package router owns the listeners that several servers share, for rooms and for a cluster's node.
package router

import (
	"errors"
	"log/slog"
	"net"
	"sync"

	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// A Router runs [netserver.Route] for each of its listeners. It is safe for concurrent use.
type Router struct {
	limits netserver.Limits
	logger *slog.Logger
	find   func(route string) *netserver.Server

	mu        sync.Mutex
	listeners []transport.Listener
	closed    bool
	running   sync.WaitGroup
}

// New returns a Router with no listeners. Each listener calls find on a goroutine of its own.
func New(limits netserver.Limits, logger *slog.Logger, find func(route string) *netserver.Server) *Router {
	return &Router{limits: limits, logger: logger, find: find}
}

// Accept takes a listener's connections from now on. After Close, it closes the listener instead.
func (r *Router) Accept(listener transport.Listener) {
	r.mu.Lock()
	closed := r.closed
	if !closed {
		r.listeners = append(r.listeners, listener)
		r.running.Go(func() {
			if err := netserver.Route(listener, r.limits, r.find); err != nil {
				r.logger.Error("kagami: a listener failed", "addr", listener.Addr(), "err", err)
			}
		})
	}
	r.mu.Unlock()
	if closed {
		r.closeListener(listener)
	}
}

// Close returns once every listener is closed. Close the servers first, so that their clients hear why.
func (r *Router) Close() {
	r.mu.Lock()
	listeners := r.listeners
	r.listeners, r.closed = nil, true
	r.mu.Unlock()
	for _, listener := range listeners {
		r.running.Go(func() { r.closeListener(listener) })
	}
	r.running.Wait()
}

func (r *Router) closeListener(listener transport.Listener) {
	if err := listener.Close(); err != nil && !errors.Is(err, net.ErrClosed) {
		r.logger.Warn("kagami: closing a listener", "addr", listener.Addr(), "err", err)
	}
}

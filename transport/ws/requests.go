package ws

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"

	"github.com/kagami/kagami/internal/places"
)

// capRequests returns a ConnState hook that shares limit places among the connections that have yet to upgrade.
// Trusted proxies have as many again: they speak for many clients, whose addresses are not known yet.
func capRequests(limit int, trusted proxies) func(net.Conn, http.ConnState) {
	var mu sync.Mutex
	direct, proxied := places.New[net.Conn](limit), places.New[net.Conn](limit)
	return func(c net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			key := places.KeyOf(c.RemoteAddr())
			waiting := direct
			if trusted.include(c.LocalAddr(), c.RemoteAddr()) {
				waiting = proxied
			}
			mu.Lock()
			loser, outcome := waiting.Add(key, c)
			mu.Unlock()
			switch outcome {
			case places.Refused:
				drop(c)
			case places.Displaced:
				drop(loser)
			case places.Added:
			}
		case http.StateHijacked, http.StateClosed:
			mu.Lock()
			defer mu.Unlock()
			direct.Remove(c)
			proxied.Remove(c)
		case http.StateIdle:
			_ = c.Close() // its request was not an upgrade
		case http.StateActive:
		}
	}
}

// drop closes c without TLS's closing alert, which can block for 5 s.
func drop(c net.Conn) {
	if secured, ok := c.(*tls.Conn); ok {
		c = secured.NetConn()
	}
	_ = c.Close()
}

// socketKey finds a request's net.Conn in its context, on a Listener with a port of its own.
type socketKey struct{}

func withSocket(ctx context.Context, c net.Conn) context.Context {
	return context.WithValue(ctx, socketKey{}, c)
}

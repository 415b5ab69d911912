package stream

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
)

// Secure runs the TLS handshake and returns the connection as a carrier.
// After an error the connection underneath is the caller's to close.
func Secure(ctx context.Context, c *tls.Conn) (io.ReadWriteCloser, error) {
	if err := c.HandshakeContext(ctx); err != nil {
		return nil, fmt.Errorf("TLS handshake: %w", err)
	}
	return secured{c}, nil
}

type secured struct{ *tls.Conn }

// Close skips TLS's closing alert, which can block for 5 s. The close frame does its job.
func (s secured) Close() error { return s.NetConn().Close() }

// monitorOf returns the carrier, or what is under its TLS, if that measures the link.
func monitorOf(carrier io.ReadWriteCloser) monitor {
	if s, ok := carrier.(secured); ok {
		carrier = s.NetConn()
	}
	m, _ := carrier.(monitor)
	return m
}

func (s secured) Drain() {
	if d, ok := s.NetConn().(drainer); ok {
		d.Drain()
	}
}

package kcp

import (
	"time"

	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/kcp/internal/arq"
)

// A gauge is a copy of the link's figures, which the game can read without waiting for the socket.
type gauge struct {
	rtt, jitter time.Duration
	loss        float64
	heard       time.Time // zero until the handshake is over
	overdue     time.Time // zero while nothing is unconfirmed
}

// publish is called with the link's lock held.
func (c *conn) publish() {
	l := &c.link
	f := l.stream.Figures()
	g := gauge{rtt: f.RTT, jitter: f.Jitter, loss: f.Loss, heard: l.heard}
	if f.Overdue != arq.Never {
		g.overdue = l.opened.Add(f.Overdue)
	}
	c.mu.Lock()
	c.gauge = g
	c.mu.Unlock()
}

// Quality implements transport.QualityReporter.
func (c *conn) Quality() transport.Quality {
	c.mu.Lock()
	g := c.gauge
	c.mu.Unlock()
	q := transport.Quality{RTT: g.rtt, Jitter: g.jitter, Loss: g.loss, BacklogBytes: c.Queued()}
	now := time.Now()
	if !g.heard.IsZero() {
		q.Silence = now.Sub(g.heard)
	}
	if !g.overdue.IsZero() {
		q.Backlog = max(0, now.Sub(g.overdue))
	}
	return q
}

// Package handshake takes a new connection from its hello to its admission or its refusal.
//
// A connection waits for its hello, then for a turn at the game's authentication, then for the
// verdict. A [Queue] moves each one along once a tick, on the server's goroutine.
package handshake

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kagami/kagami/internal/closure"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// Limits are those of netserver.Limits with the same names.
type Limits struct {
	Handshakes, Logins             int
	HandshakeTimeout, LoginTimeout time.Duration
}

// Config is what a Queue needs of its server.
type Config struct {
	Limits
	// Version is the game's own, or "" to take any.
	Version string
	// Authenticate runs on a goroutine of its own. It may be nil.
	Authenticate func(ctx context.Context, c *Client) (session any, err error)
	// Full reports whether the server has no room for another client.
	Full func() bool
	// Admit takes over a client that has passed.
	Admit  func(c *Client)
	Logger *slog.Logger
}

// A Client is a connection on its way in.
type Client struct {
	ID      uint64
	Link    transport.Conn
	Hello   *wire.Hello // nil until it has come
	Session any         // what Authenticate returned

	deadline time.Time
	login    *login // nil until Authenticate has started
}

// A Queue holds the clients that are not yet admitted.
type Queue struct {
	config  Config
	waiting []*Client
	lastID  uint64
	refused uint64

	logins     atomic.Int64 // that are running
	loginsDone sync.WaitGroup
	panics     atomic.Uint64
}

var (
	errFull    = &transport.CloseError{Reason: transport.ErrFull}
	errCrowded = &transport.CloseError{Reason: transport.ErrFull, Text: "too many clients are connecting"}
	errNoHello = &transport.CloseError{Reason: transport.ErrTimeout, Text: "no hello came"}
)

// NewQueue returns an empty Queue.
func NewQueue(config Config) *Queue { return &Queue{config: config} }

// Len returns how many clients are waiting.
func (q *Queue) Len() int { return len(q.waiting) }

// Refused returns how many connections have ended before their admission.
func (q *Queue) Refused() uint64 { return q.refused }

// Advance moves each waiting client along, oldest first, and then the new connections.
func (q *Queue) Advance(now time.Time, arrivals []transport.Conn) {
	q.waiting = slices.DeleteFunc(q.waiting, func(c *Client) bool { return q.advance(c, now) })
	for _, link := range arrivals {
		q.lastID++
		c := &Client{ID: q.lastID, Link: link, deadline: now.Add(q.config.HandshakeTimeout)}
		switch {
		case q.advance(c, now):
		case len(q.waiting) < q.config.Handshakes:
			q.waiting = append(q.waiting, c)
		default:
			q.refuse(c, errCrowded)
		}
	}
}

// RefuseAll ends every handshake.
func (q *Queue) RefuseAll(reason *transport.CloseError) {
	for _, c := range q.waiting {
		q.refuse(c, reason)
	}
	q.waiting = nil
}

// advance reports whether the handshake is over, one way or the other.
func (q *Queue) advance(c *Client, now time.Time) bool {
	passed, err := q.step(c, now)
	if err == nil && passed && q.config.Full() {
		err = errFull
	}
	switch {
	case err != nil:
		q.refuse(c, closure.Of(err))
	case passed:
		c.endLogin()
		q.config.Admit(c)
	}
	return err != nil || passed
}

func (q *Queue) step(c *Client, now time.Time) (passed bool, err error) {
	packet, ok, err := c.Link.Receive()
	switch {
	case err != nil:
		return false, err
	case ok && c.Hello != nil:
		return false, errors.New("input came before the welcome")
	case ok:
		if c.Hello, err = q.readHello(packet.Payload); err != nil || q.config.Authenticate == nil {
			return true, err
		}
		c.deadline = now.Add(q.config.LoginTimeout)
	case c.Hello == nil && !now.Before(c.deadline):
		return false, errNoHello
	case c.Hello == nil:
		return false, nil
	}
	return q.stepLogin(c, now)
}

func (q *Queue) readHello(payload []byte) (*wire.Hello, error) {
	hello, err := wire.ParseHello(bytes.Clone(payload))
	switch version := q.config.Version; {
	case err != nil:
		return nil, err
	case version != "" && hello.GameVersion != version:
		return nil, fmt.Errorf("%w: the server is %q, the client %.64q", transport.ErrVersion, version, hello.GameVersion)
	case q.config.Full():
		return nil, errFull
	}
	return &hello, nil
}

func (q *Queue) refuse(c *Client, reason *transport.CloseError) {
	c.endLogin()
	c.Link.Close(reason)
	q.refused++
	q.config.Logger.Debug("kagami: a handshake failed", "conn", c.ID, "addr", c.Link.RemoteAddr(), "reason", reason)
}

// Refusal returns what a client is told of the game's reason for turning it away: nothing,
// unless that is a *transport.CloseError.
func Refusal(logger *slog.Logger, id uint64, link transport.Conn, err error) *transport.CloseError {
	if refusal, ok := errors.AsType[*transport.CloseError](err); ok {
		return refusal
	}
	logger.Info("kagami: refused a client", "conn", id, "addr", link.RemoteAddr(), "err", err)
	return &transport.CloseError{Reason: transport.ErrRefused}
}

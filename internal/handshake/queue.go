// Package handshake takes a new connection from its hello to its admission or its refusal.
//
// A connection waits for its hello, then for a turn at the game's authentication, then for the
// verdict. One whose hello has a ticket goes straight to its old session. A [Queue] moves each one along once a tick, on the server's goroutine.
package handshake

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/kagami/kagami/internal/closure"
	"github.com/kagami/kagami/internal/places"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// Limits are those of netserver.Limits with the same names.
type Limits struct {
	Handshakes, Logins, ConnectionsPerAddress int
	HandshakeTimeout, LoginTimeout            time.Duration
}

// Config is what a Queue needs of its server.
type Config struct {
	Limits
	// Version is the game's own, or "" to take any.
	Version string
	// Authenticate runs on a goroutine of its own. It may be nil.
	Authenticate func(ctx context.Context, c *Client) (session any, err error)
	// Room says why the server has no room for a client, or returns nil.
	Room func(c *Client) error
	// Admit takes over a client that has passed.
	Admit func(c *Client)
	// Resume takes over a client that has a ticket, unless it returns an error.
	Resume func(c *Client) error
	Logger *slog.Logger
}

// A Client is a connection on its way in.
type Client struct {
	ID      uint64
	Link    transport.Conn
	Hello   *wire.Hello // nil until it has come
	Session any         // what Authenticate returned

	deadline time.Time
	done     bool
	login    *login // nil until Authenticate has started
}

// A Queue holds the clients that are not yet admitted.
type Queue struct {
	config  Config
	waiting []*Client // oldest first, with some that are done
	places  *places.Table[*Client]
	lastID  uint64
	refused uint64

	running counter
	panics  atomic.Uint64
}

var errNoHello = &transport.CloseError{Reason: transport.ErrTimeout, Text: "no hello came"}

// NewQueue returns an empty Queue.
func NewQueue(config Config) *Queue {
	return &Queue{config: config, places: places.New[*Client](config.Handshakes)}
}

// Len returns how many clients are waiting.
func (q *Queue) Len() int { return q.places.Len() }

// Refused returns how many connections have ended before their admission.
func (q *Queue) Refused() uint64 { return q.refused }

// Advance moves each waiting client along, oldest first, and then the new connections.
func (q *Queue) Advance(now time.Time, arrivals []transport.Conn) {
	for _, c := range q.waiting {
		q.advance(c, now)
	}
	for _, link := range arrivals {
		q.lastID++
		c := &Client{ID: q.lastID, Link: link, deadline: now.Add(q.config.HandshakeTimeout)}
		if q.advance(c, now); !c.done {
			q.waiting = append(q.waiting, c)
			takePlace(q.places, q.config.Limits, c, link, q.refuse)
		}
	}
	q.waiting = slices.DeleteFunc(q.waiting, func(c *Client) bool { return c.done })
}

// RefuseAll ends every handshake.
func (q *Queue) RefuseAll(reason *transport.CloseError) {
	for _, c := range q.waiting {
		q.refuse(c, reason)
	}
	q.waiting = nil
}

func (q *Queue) advance(c *Client, now time.Time) {
	passed, err := q.step(c, now)
	switch {
	case err != nil || !passed:
	case c.Hello.Ticket.Valid():
		q.finish(c)
		err = q.config.Resume(c)
	default:
		if err = q.config.Room(c); err == nil {
			q.finish(c)
			q.config.Admit(c)
		}
	}
	if err != nil {
		q.refuse(c, closure.Of(err))
	}
}

func (q *Queue) step(c *Client, now time.Time) (passed bool, err error) {
	packet, ok, err := c.Link.Receive()
	switch {
	case err != nil:
		return false, err
	case ok && c.Hello != nil:
		if err := c.login.readAnswer(packet.Payload); err != nil {
			return false, err
		}
	case ok:
		if err := q.readHello(c, packet.Payload); err != nil || q.config.Authenticate == nil || c.Hello.Ticket.Valid() {
			return true, err
		}
		if err := q.config.Room(c); err != nil {
			return false, err
		}
		c.deadline = now.Add(q.config.LoginTimeout)
	case c.Hello == nil && !now.Before(c.deadline):
		return false, errNoHello
	case c.Hello == nil:
		return false, nil
	}
	return q.stepLogin(c, now)
}

func (q *Queue) readHello(c *Client, payload []byte) error {
	hello, err := wire.ParseHello(bytes.Clone(payload))
	if err != nil {
		return err
	}
	if version := q.config.Version; version != "" && hello.GameVersion != version {
		return fmt.Errorf("%w: the server is %q, the client %.64q", transport.ErrVersion, version, hello.GameVersion)
	}
	if r, ok := c.Link.(*routed); ok {
		c.Link = r.Conn // which may have more methods than a transport.Conn
	}
	c.Hello = &hello
	return nil
}

func (q *Queue) finish(c *Client) {
	c.done = true
	c.endLogin()
	q.places.Remove(c)
}

func (q *Queue) refuse(c *Client, reason *transport.CloseError) {
	q.finish(c)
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

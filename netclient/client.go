package netclient

import (
	"errors"

	"github.com/kagami/kagami/internal/closure"
	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/transport"
)

// The errors that a game may want to tell apart. Test for them with errors.Is.
var (
	ErrNotConnected   = errors.New("kagami: the client is not connected")
	ErrNotSpawned     = errors.New("kagami: the client does not have the object")
	ErrUnknownMessage = errors.New("kagami: the server does not know the message")
	ErrRequestTimeout = errors.New("kagami: the request timed out")
)

// A Client holds what one server lets it see. It may connect again after a connection ends.
type Client struct {
	config  Config
	catalog *registry.Catalog
	hello   wire.Hello
	callbacks
	byMessage  []messageHandlers
	predictors []*predictor

	session *session // nil between connections
	err     error    // why the last one ended
	busy    bool     // callbacks may be running
}

// New returns a client that is not yet connected, and freezes the schema.
func New(schema *message.Schema, config Config) (*Client, error) {
	if err := config.settle(); err != nil {
		return nil, err
	}
	c := &Client{config: config}
	err := c.SetLogin(config.Route, config.Credentials)
	if err != nil {
		return nil, err
	}
	if c.catalog, err = (*registry.Registry)(schema).Freeze(); err != nil {
		return nil, err
	}
	c.byMessage = make([]messageHandlers, len(c.catalog.Messages))
	return c, nil
}

// Tick applies what has arrived, runs the callbacks, and sends what the game has written.
// Once the connection has ended it returns the reason, a *transport.CloseError, until the
// next Connect. Before the first Connect it does nothing.
//
// If a callback panics, Tick does all the rest of its work, and then lets the panic go on.
func (c *Client) Tick() error {
	if c.busy {
		return errors.New("kagami: Tick was called from a callback")
	}
	if s := c.session; s != nil {
		c.busy = true
		defer func() { c.busy = false }()
		steps(s.advance, c.finish)
	}
	return c.err
}

// Close ends the connection, if there is one, with transport.ErrClosed. What was sent before
// is still delivered, unless the client is interrupted. Every object despawns, and the disconnect
// callbacks run: at once or, if Close is called from a callback, after that frame's other callbacks.
// If one of them panics, the rest run before the panic goes on.
func (c *Client) Close() {
	s := c.session
	if s == nil {
		return
	}
	steps(s.sendRest, func() {
		if s.end(&transport.CloseError{Reason: transport.ErrClosed}); !c.busy {
			c.busy = true
			defer func() { c.busy = false }()
			c.finish()
		}
	})
}

// finish winds up a session that has ended. A disconnect callback may start and end another.
func (c *Client) finish() {
	panics.Drain(nil, func() bool {
		s := c.session
		if s == nil || s.reason == nil {
			return false
		}
		steps(func() { s.link.Close(s.reason) }, s.windUp, func() {
			if c.session, c.err = nil, s.reason; s.admitted {
				each(c.onDisconnect, func(callback func(error)) { callback(s.reason) })
			}
		})
		return true
	})
}

// IsConnected reports whether the server has admitted the client, and the connection is open
// or may yet resume.
func (c *Client) IsConnected() bool {
	return c.session != nil && c.session.admitted && c.session.reason == nil
}

// Ready tells the server that the client can receive objects. It is needed with
// Config.ManualReady, and after the server's SetClientNotReady.
func (c *Client) Ready() error {
	if !c.IsConnected() {
		return ErrNotConnected
	}
	c.session.sendReady(c.session.readyCounter)
	return nil
}

// Scene returns the scene that the server last sent the client to.
func (c *Client) Scene() string {
	if c.session == nil {
		return ""
	}
	return c.session.scene
}

func (s *session) end(err error) {
	if s.reason == nil && err != nil {
		s.reason = closure.Of(err)
	}
}

// Package roomclient is the client of netserver/rooms. It logs in to a lobby, and from there lists,
// creates and joins rooms.
//
// A game does this:
//
//  1. It calls [New], and adds its callbacks to Client.Room as it would for a single server.
//  2. It calls [Client.Connect], and asks for a seat, as with [Client.JoinOrCreate].
//  3. It calls [Client.Tick] in each frame. [Client.OnEnter] tells it when it is in a room.
//
// A Client belongs to one goroutine. The manual is docs/rooms.md.
package roomclient

import (
	"errors"
	"maps"

	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/roomwire"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/transport"
)

// A Client has a connection to a lobby and, while it plays, another to a room.
// Do not tick or connect the two directly.
type Client struct {
	// Lobby is for the login, with SetLogin and HandleChallenge, and for the game's own messages there.
	Lobby *netclient.Client
	// Room plays in one room after another, and keeps its callbacks.
	Room *netclient.Client

	dialers    dialers
	dialersFor func(address string) ([]transport.Dialer, error)
	busy       bool
	lobbyErr   error    // why there is no connection to the lobby; nil while there is one, or one is being made
	unsent     []func() // requests that wait for the login
	outcomes   []func() // callbacks for the next Tick
	party      lobby.Party

	leaves   uint64         // counts the calls of Leave, each of which voids the earlier requests for seats
	next     *roomwire.Seat // to go to, once no callback is running
	entering *roomwire.Seat // whose room it dials, until that has answered
	info     lobby.Info     // of the room that it is in

	onEnter []func(lobby.Info, error)
	onInfo  []func(lobby.Info)
	onStart []func()
	onParty []func(lobby.Party)
}

// New returns a client that is not yet connected, and freezes the schema. The Credentials and the
// Route of config are for the lobby. Its ManualReady and Timeline are for rooms.
func New(schema *message.Schema, config netclient.Config) (*Client, error) {
	schema, err := roomwire.Extend(schema)
	if err != nil {
		return nil, err
	}
	c := &Client{lobbyErr: netclient.ErrNotConnected}
	if c.Room, err = netclient.New(schema, config); err != nil {
		return nil, err
	}
	config.ManualReady, config.Timeline = false, false
	if c.Lobby, err = netclient.New(schema, config); err != nil {
		return nil, err
	}
	c.Lobby.OnConnect(c.sendUnsent)
	c.Lobby.OnDisconnect(func(reason error) { c.lobbyErr = reason })
	c.handleSeats()
	c.handleParty()
	return c, nil
}

// Connect starts to log in, as netclient's ConnectWithFallback does. Rooms are reached through the
// same dialers. Requests may follow at once, and wait for the login.
func (c *Client) Connect(dialer transport.Dialer, fallbacks ...transport.Dialer) error {
	if c.lobbyErr == nil {
		return errors.New("kagami: the client has a connection to a lobby already: Close it first")
	}
	c.dialers = dialers{list: append([]transport.Dialer{dialer}, fallbacks...)}
	watched := c.dialers.watched()
	c.lobbyErr = c.Lobby.ConnectWithFallback(watched[0], watched[1:]...)
	return c.lobbyErr
}

// HandleTransfer sets the handler that says how to reach an address, as netclient's does, for the
// lobby and for rooms. A client of a cluster needs it: a room may be on another node than the lobby,
// and a node that drains sends its lobby's clients to another.
func (c *Client) HandleTransfer(handler func(address string) ([]transport.Dialer, error)) {
	c.dialersFor = handler
	c.Lobby.HandleTransfer(handler)
	c.Room.HandleTransfer(handler)
}

// Tick ticks both connections, and runs the callbacks. It returns nil while the client has either
// one. After that it returns why the one to the lobby ended, until the next Connect.
//
// If a callback panics, Tick does all the rest of its work, and then lets the panic go on.
func (c *Client) Tick() error {
	if c.busy {
		return errors.New("kagami: Tick was called from a callback")
	}
	c.busy = true
	defer func() { c.busy = false }()
	panics.Steps(nil, c.tickLobby, c.goToSeat, c.tickRoom, c.dispatch)
	if c.next != nil || c.entering != nil || c.Room.IsConnected() {
		return nil
	}
	return c.lobbyErr
}

func (c *Client) tickLobby() {
	if err := c.Lobby.Tick(); err != nil {
		c.lobbyErr = err
		c.sendUnsent()
	}
}

func (c *Client) dispatch() {
	due := c.outcomes
	c.outcomes = nil
	panics.Each(nil, due, func(outcome func()) { outcome() })
}

// Close leaves the room and the lobby. Requests that have had no outcome get theirs.
func (c *Client) Close() {
	panics.Steps(nil, c.Leave, func() {
		if c.lobbyErr == nil {
			c.lobbyErr = errLeft
		}
		c.sendUnsent()
	}, c.Lobby.Close, func() {
		if !c.busy {
			c.dispatch()
		}
	})
}

// List asks for a page of rooms. Here and below, done is called exactly once, inside a later Tick
// or Close. A refusal by the lobby is a lobby.Reason, or the game's own *message.Error.
func (c *Client) List(filter lobby.Filter, done func(lobby.Page, error)) {
	filter.Data = maps.Clone(filter.Data)
	request(c, roomwire.List(filter), func(page roomwire.Page, err error) { done(lobby.Page(page), err) })
}

func request[R any](c *Client, m any, done func(R, error)) {
	c.whenLoggedIn(func() {
		err := c.lobbyErr
		if err == nil {
			err = netclient.Request(c.Lobby, m, func(reply R, err error) { done(reply, roomwire.Received(err)) })
		}
		if err != nil {
			c.outcomes = append(c.outcomes, func() {
				var none R
				done(none, err)
			})
		}
	})
}

// whenLoggedIn calls send now, or else once the login has succeeded or failed.
func (c *Client) whenLoggedIn(send func()) {
	if c.lobbyErr == nil && !c.Lobby.IsConnected() {
		c.unsent = append(c.unsent, send)
	} else {
		send()
	}
}

func (c *Client) sendUnsent() {
	unsent := c.unsent
	c.unsent = nil
	for _, send := range unsent {
		send()
	}
}

// tell sends the lobby a message that means nothing once the connection has ended.
func (c *Client) tell(m any) {
	c.whenLoggedIn(func() { _ = c.Lobby.Send(m) })
}

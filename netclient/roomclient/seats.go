package roomclient

import (
	"cmp"
	"errors"
	"maps"

	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/roomwire"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/transport"
)

var errLeft = &transport.CloseError{Reason: transport.ErrClosed}

// Create asks for a new room, and a seat in it. Here and in the three ways to join, the outcome goes to
// [Client.OnEnter], and a party's leader asks for all of its members. A client that is in a room
// leaves that once it has the new seat.
func (c *Client) Create(options lobby.Options) {
	options.Data = maps.Clone(options.Data)
	c.askForSeat(roomwire.Create(options))
}

// JoinOrCreate asks for a seat in the oldest open public room that has the Data of options, and its
// Seats if those are set. If there is none, it is Create.
func (c *Client) JoinOrCreate(options lobby.Options) {
	options.Data = maps.Clone(options.Data)
	c.askForSeat(roomwire.JoinOrCreate(options))
}

// Join asks for a seat in a public room, or returns to a seat that the user has in any room.
func (c *Client) Join(id string) { c.askForSeat(roomwire.Join{ID: id}) }

// JoinByCode asks for a seat in a private room. Case, spaces and dashes in the code do not matter.
func (c *Client) JoinByCode(code string) { c.askForSeat(roomwire.JoinByCode{Code: code}) }

// Leave leaves the room, or gives up the seat that the client has asked for. It stays in the lobby.
func (c *Client) Leave() {
	c.leaves++
	c.abandonSeat()
	c.Room.Close()
}

// SetReady tells the room whether the player is ready for the start. It fails with
// netclient.ErrNotConnected outside a room.
func (c *Client) SetReady(ready bool) error { return c.Room.Send(roomwire.Ready{Ready: ready}) }

// Info describes the room that the client is in. Its ID is empty if there is none.
func (c *Client) Info() lobby.Info { return c.info }

// OnEnter adds a callback for when the client is in a room, or has failed to get there. It runs
// exactly once for each request for a seat, and for each seat that the party's leader or the
// server has reserved for this client. The end of a stay goes to Room's OnDisconnect.
func (c *Client) OnEnter(callback func(room lobby.Info, err error)) {
	c.onEnter = append(c.onEnter, callback)
}

// OnInfo adds a callback for each [Client.Info] that the room sends, from the first on.
func (c *Client) OnInfo(callback func(room lobby.Info)) { c.onInfo = append(c.onInfo, callback) }

// OnStart adds a callback for each start of a match, and for entering a room whose match has started.
func (c *Client) OnStart(callback func()) { c.onStart = append(c.onStart, callback) }

func (c *Client) handleSeats() {
	netclient.Handle(c.Lobby, func(seat roomwire.Seat) {
		if seat.Room == c.info.ID && c.next == nil {
			c.giveBack(&seat) // it has that seat, and needs no ticket
		} else {
			c.takeSeat(seat)
		}
	})
	netclient.Handle(c.Room, c.handleStatus)
	c.Room.OnDisconnect(func(error) { c.info = lobby.Info{} })
	c.Room.OnTransfer(func() { c.info = lobby.Info{} })
}

func (c *Client) askForSeat(m any) {
	leaves := c.leaves
	request(c, m, func(seat roomwire.Seat, err error) {
		switch {
		case err != nil:
			c.dispatchEnter(lobby.Info{}, err)
		case leaves != c.leaves:
			c.giveBack(&seat)
			c.dispatchEnter(lobby.Info{}, errLeft)
		default:
			c.takeSeat(seat)
		}
	})
}

func (c *Client) takeSeat(seat roomwire.Seat) {
	c.abandonSeat()
	c.next = &seat
}

// abandonSeat fails the way to a room, if the client is on one.
func (c *Client) abandonSeat() {
	if seat := cmp.Or(c.next, c.entering); seat != nil {
		c.next, c.entering = nil, nil
		c.giveBack(seat)
		c.outcomes = append(c.outcomes, func() { c.dispatchEnter(lobby.Info{}, errLeft) })
	}
}

func (c *Client) giveBack(seat *roomwire.Seat) { c.tell(roomwire.Cancel{Ticket: seat.Ticket}) }

func (c *Client) goToSeat() {
	if c.next == nil {
		return
	}
	panics.Steps(nil, c.Room.Close, func() {
		seat := c.next
		if c.next = nil; seat == nil { // a disconnect callback has called Leave
			return
		}
		c.entering = seat
		err := errors.New("kagami: the handler of HandleTransfer panicked")
		defer func() {
			if err != nil && c.entering == seat {
				c.failEntry(err)
			}
		}()
		err = c.dialRoom(seat)
	})
}

func (c *Client) dialRoom(seat *roomwire.Seat) error {
	dialers, err := c.dialersTo(seat.Address)
	if err != nil || c.entering != seat { // the handler may have called Leave
		return err
	}
	if err := c.Room.SetLogin(roomwire.RoutePrefix+seat.Room, []byte(seat.Ticket)); err != nil {
		return err
	}
	return c.Room.ConnectWithFallback(dialers[0], dialers[1:]...)
}

func (c *Client) tickRoom() {
	if err := c.Room.Tick(); err != nil && c.entering != nil {
		c.failEntry(err)
	}
}

func (c *Client) failEntry(err error) {
	if closed, ok := errors.AsType[*transport.CloseError](err); ok && closed.Reason == transport.ErrRefused && closed.Code == 0 {
		err = &transport.CloseError{Reason: transport.ErrRefused, Code: int32(lobby.ErrNoSeat), Text: closed.Text} // the room has gone
	}
	c.giveBack(c.entering)
	c.entering = nil
	c.dispatchEnter(lobby.Info{}, roomwire.Received(err))
}

func (c *Client) handleStatus(status roomwire.Status) {
	info, entered := lobby.Info(status), c.entering != nil
	started := info.Started && !c.info.Started
	c.info, c.entering = info, nil
	panics.Steps(nil, func() {
		if entered {
			c.dispatchEnter(info, nil)
		}
	}, func() {
		panics.Each(nil, c.onInfo, func(callback func(lobby.Info)) { callback(info) })
	}, func() {
		if started {
			panics.Each(nil, c.onStart, func(callback func()) { callback() })
		}
	})
}

func (c *Client) dispatchEnter(info lobby.Info, err error) {
	panics.Each(nil, c.onEnter, func(callback func(lobby.Info, error)) { callback(info, err) })
}

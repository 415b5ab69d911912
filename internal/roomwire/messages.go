// Package roomwire has the messages between a client and a lobby or its rooms. They are ordinary
// messages and requests, which docs/rooms.md describes.
package roomwire

import (
	"errors"

	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/message/lobby"
)

// RoutePrefix and then its id make a room's route. Any other route leads to the lobby.
const RoutePrefix = "room/"

// The requests to a lobby.
type (
	// List is answered by a Page.
	List lobby.Filter
	// Create is answered by a Seat.
	Create lobby.Options
	// JoinOrCreate is answered by a Seat.
	JoinOrCreate lobby.Options
	// Join is answered by a Seat.
	Join struct {
		ID string `msgpack:"id"`
	}
	// JoinByCode is answered by a Seat.
	JoinByCode struct {
		Code string `msgpack:"code"`
	}
	// CreateParty is answered by a Party.
	CreateParty struct{}
	// JoinParty is answered by a Party.
	JoinParty struct {
		Code string `msgpack:"code"`
	}
)

// The messages to a lobby.
type (
	// LeaveParty takes the client out of its party.
	LeaveParty struct{}
	// Cancel gives back the ticket of a Seat that the client will not take.
	Cancel struct {
		Ticket string `msgpack:"ticket"`
	}
)

// What a lobby sends.
type (
	// Page is a reply only.
	Page lobby.Page
	// Party is also a message, to each member when the party changes.
	Party lobby.Party
	// Seat is also a message, to a client for which somebody else has reserved it.
	Seat struct {
		Room   string `msgpack:"room"`
		Ticket string `msgpack:"ticket"`
		// Address is that of the room's node in a cluster. Without one, the client dials as it did for the lobby.
		Address string `msgpack:"address,omitempty"`
	}
)

// The messages inside a room.
type (
	// Ready is from a player.
	Ready struct {
		Ready bool `msgpack:"ready"`
	}
	// Status is to a player: first of all, and then after each change.
	Status lobby.Info
)

// Extend freezes a game's schema, and returns a copy that also has these messages.
func Extend(game *message.Schema) (*message.Schema, error) {
	extended, err := (*registry.Registry)(game).Extend()
	if err != nil {
		return nil, err
	}
	s := (*message.Schema)(extended)
	return s, errors.Join(
		message.Register[List](s, "kagami.rooms.list"),
		message.Register[Create](s, "kagami.rooms.create"),
		message.Register[JoinOrCreate](s, "kagami.rooms.joinOrCreate"),
		message.Register[Join](s, "kagami.rooms.join"),
		message.Register[JoinByCode](s, "kagami.rooms.joinByCode"),
		message.Register[CreateParty](s, "kagami.rooms.createParty"),
		message.Register[JoinParty](s, "kagami.rooms.joinParty"),
		message.Register[LeaveParty](s, "kagami.rooms.leaveParty"),
		message.Register[Cancel](s, "kagami.rooms.cancel"),
		message.Register[Page](s, "kagami.rooms.page"),
		message.Register[Party](s, "kagami.rooms.party"),
		message.Register[Seat](s, "kagami.rooms.seat"),
		message.Register[Ready](s, "kagami.rooms.ready"),
		message.Register[Status](s, "kagami.rooms.status"),
	)
}

package roomclient

import (
	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/roomwire"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netclient"
)

// CreateParty starts a party, which this client leads. It leaves any other.
func (c *Client) CreateParty(done func(lobby.Party, error)) {
	request(c, roomwire.CreateParty{}, func(party roomwire.Party, err error) { done(lobby.Party(party), err) })
}

// JoinParty joins the party with that code, and leaves any other. From then on the client follows
// the leader into each room.
func (c *Client) JoinParty(code string, done func(lobby.Party, error)) {
	request(c, roomwire.JoinParty{Code: code}, func(party roomwire.Party, err error) { done(lobby.Party(party), err) })
}

// LeaveParty leaves the party, but not the room. If the leader leaves, the oldest member leads.
func (c *Client) LeaveParty() { c.tell(roomwire.LeaveParty{}) }

// Party returns the client's party, or the zero value.
func (c *Client) Party() lobby.Party { return c.party }

// OnParty adds a callback for each change of [Client.Party].
func (c *Client) OnParty(callback func(party lobby.Party)) { c.onParty = append(c.onParty, callback) }

func (c *Client) handleParty() {
	netclient.Handle(c.Lobby, func(party roomwire.Party) { c.setParty(lobby.Party(party)) })
	c.Lobby.OnDisconnect(func(error) { c.setParty(lobby.Party{}) })
}

func (c *Client) setParty(party lobby.Party) {
	if party != c.party {
		c.party = party
		panics.Each(nil, c.onParty, func(callback func(lobby.Party)) { callback(party) })
	}
}

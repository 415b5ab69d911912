package rooms

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"

	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/places"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/internal/roomwire"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netserver"
)

// format numbers the messages between lobbies. A new key needs no new number, since unknown ones are skipped.
const format = 1

// maxSessionBytes bounds a session, since every node keeps a copy of that of each party's member.
const maxSessionBytes = 32 << 10

// An envelope is one message between lobbies, as JSON. It has one of the fields below Call.
type envelope struct {
	Format  int    `json:"format"`
	Version string `json:"version,omitempty"` // the game's
	From    string `json:"from"`
	Call    uint64 `json:"call,omitempty"` // pairs an Order or a Move with its answer

	Update   *update   `json:"update,omitempty"`
	WantAll  bool      `json:"wantAll,omitempty"` // the sender has missed an update
	Order    *request  `json:"order,omitempty"`
	Outcome  *outcome  `json:"outcome,omitempty"`
	Delivery *delivery `json:"delivery,omitempty"`
	Revoke   string    `json:"revoke,omitempty"` // a ticket
	Move     *move     `json:"move,omitempty"`
	Moved    []byte    `json:"moved,omitempty"` // the answer to a Move
	Goodbye  bool      `json:"goodbye,omitempty"`
}

// An update follows the one before it, or is a part of all that a node has. It is also the heartbeat.
type update struct {
	Number uint64 `json:"number"` // counts those that follow each other
	// Part counts from 1 to Parts in a copy of everything, which stands for the updates up to Number.
	Part   int    `json:"part,omitempty"`
	Parts  int    `json:"parts,omitempty"`
	Status status `json:"status"`
	// Changes are encoded one by one, so that they can be cut into messages by size.
	Changes []json.RawMessage `json:"changes,omitempty"`

	decoded []change
}

type status struct {
	Address  string `json:"address"`
	Load     int    `json:"load"`     // players in rooms and zones
	Visitors int    `json:"visitors"` // in the lobby
	Full     bool   `json:"full,omitempty"`
	Draining bool   `json:"draining,omitempty"`
}

// A change has one of its fields.
type change struct {
	Room   *listing `json:"room,omitempty"`
	Closed string   `json:"closed,omitempty"` // a room's id
	Claim  *claim   `json:"claim,omitempty"`
	Left   string   `json:"left,omitempty"` // the key of a visitor that has no claim now
}

type listing struct {
	Number uint64     `json:"number"`
	Info   lobby.Info `json:"info"`
	Users  []user     `json:"users"`
	Ending bool       `json:"ending,omitempty"`
}

// A claim is a visitor's to a place in a party.
type claim struct {
	Guest guest  `json:"guest"`
	Party string `json:"party"`
	Rank  uint64 `json:"rank"`
	Claim uint64 `json:"claim"`
}

// A guest is a visitor, as other nodes know it.
type guest struct {
	Node    string `json:"node"`
	Key     string `json:"key"`
	User    user   `json:"user"`
	Network string `json:"network"`
	Address string `json:"address"`
	Session []byte `json:"session"`
}

type request struct {
	order
	Guests []guest `json:"guests"`
}

type outcome struct {
	Placement placement      `json:"placement,omitzero"`
	Failure   *message.Error `json:"failure,omitempty"`
}

func outcomeOf(p placement, err error) *outcome {
	if err == nil {
		return &outcome{Placement: p}
	}
	failure, ok := errors.AsType[*message.Error](roomwire.AsReply(err))
	if !ok {
		failure = &message.Error{Text: err.Error()}
	}
	return &outcome{Failure: failure}
}

// A delivery is a seat on its way to a visitor that did not ask for it.
type delivery struct {
	Key   string `json:"key"`
	Grant grant  `json:"grant"`
	Hops  int    `json:"hops"`
}

// A move is a message of a visitor's transfer, with what the lobby knows of that visitor now.
type move struct {
	Message []byte `json:"message"`
	Key     string `json:"key"`
	User    user   `json:"user"`
	Held    grant  `json:"held,omitzero"`
	Party   string `json:"party,omitempty"`
	Rank    uint64 `json:"rank,omitempty"`
	Claim   uint64 `json:"claim,omitempty"`
}

func decodeEnvelope(data []byte) (*envelope, error) {
	e := new(envelope)
	err := json.Unmarshal(data, e)
	switch {
	case e.Format != format && (err == nil || e.Format != 0):
		return nil, fmt.Errorf("its format is %d, and this node knows %d", e.Format, format)
	case err != nil:
		return nil, err
	case e.From == "" || e.Order != nil && len(e.Order.Guests) == 0:
		return nil, errors.New("it has no sender, or orders no seat")
	case e.Update != nil:
		e.Update.decoded = make([]change, len(e.Update.Changes))
		for i, raw := range e.Update.Changes {
			err = errors.Join(err, json.Unmarshal(raw, &e.Update.decoded[i]))
		}
	}
	return e, err
}

func encode[T envelope | change](value T) []byte {
	data, _ := json.Marshal(value) // these types have nothing that can fail
	return data
}

// describe returns a visitor as another node is to know it.
func (n *node) describe(v *visitor) (guest, error) {
	if v.guest != nil {
		return *v.guest, nil
	}
	g := guest{Node: n.Node, Key: v.key, User: v.user}
	if addr := v.conn.RemoteAddr(); addr != nil {
		g.Network, g.Address = addr.Network(), addr.String()
	}
	err := errors.New("it panicked")
	panics.Contain(n.logger, func() { g.Session, err = n.server.config.Lobby.ExportSession(v.conn) })
	if err == nil && len(g.Session) > maxSessionBytes {
		err = fmt.Errorf("it gave %d bytes, past %d", len(g.Session), maxSessionBytes)
	}
	return g, n.sessionFault("ExportSession", err)
}

// standIn undoes describe.
func (n *node) standIn(g guest) *visitor {
	v := &visitor{key: g.Key, user: g.User, node: g.Node, guest: &g}
	err := errors.New("it panicked")
	panics.Contain(n.logger, func() { v.session, err = n.server.config.Lobby.ImportSession(g.Session) })
	var addr net.Addr = guestAddr{g.Network, g.Address}
	v.conn, v.address = probe.Of(n.server.Lobby).ConnElsewhere(v.session, addr).(*netserver.Conn), places.KeyOf(addr)
	v.fault = n.sessionFault("ImportSession", err)
	return v
}

// sessionFault logs a fault of the game's, which the client is not told.
func (n *node) sessionFault(hook string, err error) error {
	if err == nil {
		return nil
	}
	n.logger.Error("kagami: a session cannot go to another node", "hook", "Config.Lobby."+hook, "err", err)
	return roomwire.Failf(lobby.ErrInternal, "the session cannot go to another node")
}

type guestAddr struct{ network, address string }

func (a guestAddr) Network() string { return a.network }
func (a guestAddr) String() string  { return a.address }

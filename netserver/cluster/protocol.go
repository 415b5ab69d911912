package cluster

import (
	"github.com/kagami/kagami/netserver/cluster/internal/bus"
	"github.com/kagami/kagami/netserver/cluster/internal/store"
)

// What nodes say to each other. Nodes of different releases meet during an upgrade, so kinds and
// keys may be added, but not changed. A body is from store.Encode unless its kind says otherwise.
const (
	// To a zone.
	kindGhosts   bus.Kind = iota + 1 // a payload of internal/ghost
	kindTransfer                     // a message of internal/transfer, and its answer
	kindOffer                        // an offer, and its verdicts
	kindDelivery                     // a delivery, and its receipt
	kindLogin                        // a loginRequest, and its loginAnswer
	kindToZone                       // a letter
	kindToPlayer                     // a letter, and its outcome
	kindToAll                        // a letter
	kindDismiss                      // nothing: a standby is not needed
	// To a node.
	kindStandBy // a zone's name, and its standby
	kindMoved   // nothing: a zone is free for its standby
)

// everyZone is the address that all running zones listen to.
const everyZone = "zones"

// zoneAddress reaches whichever instance runs a zone.
func zoneAddress(name string) string { return "zone." + store.Token(name) }

func nodeAddress(id string) string { return "node." + id }

// routePrefix starts the route on which clients reach a zone.
const routePrefix = "zone/"

// An offer asks whether a zone could take each of some snapshots.
type offer struct {
	Snapshots [][]byte `msgpack:"snapshots"`
}

// verdicts has "" for each snapshot that fits, and else the reason.
type verdicts struct {
	Refusals []string `msgpack:"refusals"`
}

// A delivery has committed handovers, in order.
type delivery struct {
	From      string           `msgpack:"from"`
	Handovers []store.Handover `msgpack:"handovers"`
}

// A receipt counts the sender's handovers that a zone has taken, and those that it has saved.
type receipt struct {
	Received uint64 `msgpack:"received"`
	Durable  uint64 `msgpack:"durable"`
}

type loginRequest struct {
	User    string `msgpack:"user"`
	Session []byte `msgpack:"session"`
	Start   string `msgpack:"start"` // the zone where it joins, if it has no player
}

// A loginAnswer has a ticket or a refusal. With neither, the player is elsewhere or on its way.
type loginAnswer struct {
	Ticket  string `msgpack:"ticket"`
	Node    string `msgpack:"node"`
	Address string `msgpack:"address"`
	Refusal string `msgpack:"refusal"`
	Full    bool   `msgpack:"full"`
}

// A letter is one of the game's messages.
type letter struct {
	Name string `msgpack:"name"`
	Body []byte `msgpack:"body"`
	User string `msgpack:"user,omitempty"` // if it is to a player
	ID   uint64 `msgpack:"id,omitempty"`   // if it is to all
}

// An outcome is what became of a letter to a player. If all is zero, the zone does not have the user.
type outcome struct {
	Sent    bool   `msgpack:"sent"`
	Moving  bool   `msgpack:"moving"`
	Offline bool   `msgpack:"offline"`
	Refusal string `msgpack:"refusal"`
}

// A standby is an instance of a zone that waits to take over from the running one.
type standby struct {
	Instance string `msgpack:"instance"` // its address on the bus
	Refusal  string `msgpack:"refusal"`
	NoRoom   bool   `msgpack:"noRoom,omitempty"` // is the reason for the refusal, so Drain keeps looking
}

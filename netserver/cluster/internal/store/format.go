package store

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/kagami/kagami/internal/pack"
)

// format is the first byte of every record. MessagePack follows.
const format = 1

// ErrUnreadable says that a record is damaged, or of a later version.
var ErrUnreadable = errors.New("it cannot be read")

// Encode returns the bytes of a record, or of a message between nodes.
func Encode[T any](record T) []byte {
	b, err := pack.Append([]byte{format}, &record)
	if err != nil { // the types are the cluster's own
		panic(err)
	}
	return b
}

// Decode undoes Encode. It skips the keys that it does not know.
func Decode[T any](b []byte) (record T, err error) {
	switch {
	case len(b) == 0:
		err = errors.New("it is empty")
	case b[0] != format:
		err = fmt.Errorf("it has format %d, and this version of Kagami reads format %d", b[0], format)
	default:
		err = pack.Decode(b[1:], &record, pack.DefaultDepth)
	}
	if err != nil {
		return record, fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	return record, nil
}

// Token returns any text as one token of a key or a subject.
func Token(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }

// userToken has one length, however long the name is.
func userToken(user string) string {
	sum := sha256.Sum256([]byte(user))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// A Node is what a lease tells of its holder.
type Node struct {
	ID       string   `msgpack:"id"`
	Address  string   `msgpack:"address,omitempty"`
	Zones    []string `msgpack:"zones,omitempty"`
	Standby  []string `msgpack:"standby,omitempty"` // the zones that are being moved to it
	MaxZones int      `msgpack:"maxZones,omitempty"`
	Players  int      `msgpack:"players,omitempty"`
	Draining bool     `msgpack:"draining,omitempty"`
	Ended    bool     `msgpack:"ended,omitempty"` // the lease is over for good
}

type leaseRecord struct {
	Node  Node   `msgpack:"node"`
	Nonce uint64 `msgpack:"nonce"`
}

type idsRecord struct {
	Next  uint64 `msgpack:"next"`
	Nonce uint64 `msgpack:"nonce"`
}

type zoneRecord struct {
	Holder string `msgpack:"holder"` // a node's ID, or ""
	Epoch  uint64 `msgpack:"epoch"`  // counts the holders
	Cuts   []blob `msgpack:"cuts"`   // a whole one, and then changes
	Nonce  uint64 `msgpack:"nonce"`
}

type playerRecord struct {
	Generation uint64 `msgpack:"generation"`
	Zone       string `msgpack:"zone"`
	// Stored says that the player was logged out in that generation, and that Save has it.
	Stored bool   `msgpack:"stored"`
	Scene  string `msgpack:"scene"`
	Save   blob   `msgpack:"save"`
	Nonce  uint64 `msgpack:"nonce"`
}

// A blob is bytes of any length: inline, or under the keys Key.0, Key.1 and so on.
type blob struct {
	Inline []byte `msgpack:"inline,omitempty"`
	Key    string `msgpack:"key,omitempty"`
	Chunks int    `msgpack:"chunks,omitempty"`
}

// A Cut is one zone at one moment.
type Cut struct {
	Ledger Ledger `msgpack:"ledger"`
	// Objects is a snapshot: whole, or the changes since the cut before.
	Objects []byte `msgpack:"objects"`
}

// A Ledger is all that a zone answers for, besides its spawned objects.
type Ledger struct {
	Players []Player `msgpack:"players,omitempty"`
	// Held are objects that are the zone's but are not spawned: frozen ones, and any that did not fit its schema.
	Held []Handover `msgpack:"held,omitempty"`
	// Outbox has what has left the zone, until that is durable where it went.
	Outbox []Handover `msgpack:"outbox,omitempty"`
	// Sent and Received count the handovers to and from each zone.
	Sent     map[string]uint64 `msgpack:"sent,omitempty"`
	Received map[string]uint64 `msgpack:"received,omitempty"`
}

// A Player is a user who is in a zone, or is leaving it.
type Player struct {
	User string `msgpack:"user"` // "" for a guest
	// Generation counts the user's handovers and logouts.
	Generation uint64 `msgpack:"generation"`
	Scene      string `msgpack:"scene,omitempty"` // the client's
	// Spawned lists the netIds that go with the connection. Save is a snapshot of them, while they are not spawned.
	Spawned []uint64 `msgpack:"spawned,omitempty"`
	Save    []byte   `msgpack:"save,omitempty"`
}

// A Handover is objects on their way to another zone, or a player on its way to storage.
type Handover struct {
	To       string  `msgpack:"to,omitempty"`       // "" for a logout
	Sequence uint64  `msgpack:"sequence,omitempty"` // from 1, for each pair of zones
	Player   *Player `msgpack:"player,omitempty"`
	Objects  []byte  `msgpack:"objects,omitempty"` // a snapshot
	Commit   []byte  `msgpack:"commit,omitempty"`  // the message that ends the client's transfer
	// Heard lists the broadcasts that the client got from the source during its transfer.
	Heard []uint64 `msgpack:"heard,omitempty"`
}

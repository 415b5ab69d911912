// Package roomlink is what a cluster and its rooms know of each other, so that netserver/rooms
// links no NATS.
package roomlink

// LobbyRoute leads to the lobby of a node, whether or not that also has zones.
const LobbyRoute = "lobby"

// Everybody is the addressee of a message for all nodes.
const Everybody = ""

// DefaultUserID names a user alike in a lobby and in a zone: a session that is a string is the name.
func DefaultUserID(session any) string {
	name, _ := session.(string)
	return name
}

// Config is how a lobby reaches those of the other nodes.
type Config struct {
	// Node names this one. No other has had the name, nor has this one before its last start.
	Node string
	// Address is where clients reach it.
	Address string
	// Send hands a message to the Receive of one node, or of Everybody, and does not wait. Messages
	// may be lost, but those of one sender keep their order.
	Send func(node string, message []byte) error
	// OtherLoad counts the node's players who are not in rooms. It runs on the lobby's goroutine.
	OtherLoad func() int
}

// A Lobby is a rooms.Server that has joined a cluster.
type Lobby interface {
	// Receive takes a message from a Config.Send, on one goroutine, and does not wait.
	Receive(message []byte)
	// SetDraining stops new rooms and moves the lobby's clients to other nodes, or ends that. It
	// reports whether that is a change. Any goroutine may call it, and IsDrained.
	SetDraining(draining bool) (changed bool)
	// IsDrained reports whether it is draining, and had no room and no client in its last ticks.
	IsDrained() bool
}

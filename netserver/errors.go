package netserver

import (
	"errors"

	"github.com/kagami/kagami/transport"
)

// The errors that a game may want to tell apart. Test for them with errors.Is.
var (
	ErrClosed         = errors.New("kagami: the server is closed")
	ErrDisconnected   = errors.New("kagami: the connection is closed")
	ErrNotSpawned     = errors.New("kagami: the object is not spawned on this server")
	ErrAlreadySpawned = errors.New("kagami: the object is already spawned")
	ErrOwned          = errors.New("kagami: the object belongs to another connection")
	ErrHasPlayer      = errors.New("kagami: the connection already has a player")
	ErrNoPlayer       = errors.New("kagami: the connection has no player")
)

var errFrozen = errors.New("kagami: an interest manager must not change the world")

// Refuse returns the error with which Config.Authenticate or a [Server.OnJoin] callback
// turns a client away, and tells it the game's own code and text.
func Refuse(code int32, text string) error {
	return &transport.CloseError{Reason: transport.ErrRefused, Code: code, Text: text}
}

// Package probe lets the sub-packages of netserver reach what it does not export.
package probe

import (
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/transport"
)

// Open returns the inside of a *netserver.Server. Package netserver sets it, once.
var Open func(server any) Server

// A Server is the inside of a server. Its methods must be called on that server's goroutine.
type Server interface {
	// AwaitLogins waits until no authentication is running.
	AwaitLogins()
	// ConnOf returns the *netserver.Conn that has link as its own end, or as its host's, or nil.
	ConnOf(link transport.Conn) any
	// Manager returns the interest manager; with none configured, an empty All.
	Manager() interest.Manager
	// Plane returns the ground plane.
	Plane() identity.Plane
	// Pinned reports whether o is pinned to the connection with that ID.
	Pinned(conn uint64, o identity.Object) bool
	// Traffic returns what has been metered, and keeps the meter running for a few seconds more.
	Traffic() Traffic
}

// Traffic is the payload sent while the meter ran. All its counts only grow.
type Traffic struct {
	Ticks           uint64
	Types, Messages map[string]uint64 // bytes to all connections, by name
}

// Package probe gives the sub-packages of netserver the parts of a server that it does not export.
package probe

import (
	"net"
	"reflect"
	"time"
	"unsafe"

	"github.com/kagami/kagami/internal/aoi"
	"github.com/kagami/kagami/internal/ghost"
	"github.com/kagami/kagami/internal/handshake"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/replication"
	"github.com/kagami/kagami/internal/roomlink"
	"github.com/kagami/kagami/internal/save"
)

// Parts is the first field of a netserver.Server. The parts belong to that server's goroutine.
type Parts struct {
	Objects    *objects.Table
	Interest   *aoi.World
	Replicator *replication.Replicator
	Handshakes *handshake.Queue
	Saves      *save.World
	Border     *ghost.Border // nil unless the server is a zone
	Started    time.Time
	// Now is the clock of all the server's time-outs and round trips. A test kit may replace it.
	Now func() time.Time
	// Break leaves the server fit only to be closed, which tells its clients transport.ErrInternal.
	Break func()
	// StartGhosts makes the server a zone. It is called once, before the game adds its callbacks.
	StartGhosts func(ghost.Config) *ghost.Border
	// NoArrivals, if set, is why the server refuses every transfer to it.
	NoArrivals error
	Host       ZoneHost
	Hooks      ZoneHooks
	// ConnElsewhere returns a *netserver.Conn that has ended, for a client of another server.
	ConnElsewhere func(session any, addr net.Addr) any
	// LinkRooms is set on a lobby. It makes that one of a cluster's, and is called before the first tick.
	LinkRooms func(roomlink.Config) roomlink.Lobby
}

// Of returns the Parts of a *netserver.Server, which this package cannot name.
func Of[Server any](server *Server) *Parts {
	if reflect.TypeFor[Server]().Field(0).Type != reflect.TypeFor[Parts]() {
		panic("probe: the server does not start with its Parts")
	}
	return (*Parts)(unsafe.Pointer(server))
}

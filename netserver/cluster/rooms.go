package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/internal/roomlink"
	"github.com/kagami/kagami/internal/roomwire"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/cluster/internal/bus"
	"github.com/kagami/kagami/netserver/rooms"
)

// LobbyRoute is the route on which a room client reaches the lobby of a cluster that also has zones.
const LobbyRoute = roomlink.LobbyRoute

const (
	everyLobby = "lobbies"
	// kindLobby is the only kind at the lobbies' addresses. Its body is netserver/rooms' own.
	kindLobby bus.Kind = 1
)

func lobbyAddress(name string) string { return "lobby." + name }

// A lobby is a node's rooms. They are not stored, and need no lease: they play on while NATS is away.
type lobby struct {
	server *rooms.Server
	link   roomlink.Lobby
	name   string
	bus    atomic.Pointer[bus.Bus] // set while it runs
}

// Rooms returns the node's lobby and its rooms, or nil without Config.Rooms. The node runs them, so
// do not call its Accept, Run, Tick or Close.
func (n *Node) Rooms() *rooms.Server {
	if n.lobby == nil {
		return nil
	}
	return n.lobby.server
}

func (n *Node) newLobby() (*lobby, error) {
	config, err := n.config.ofRooms()
	if err != nil {
		return nil, err
	}
	l := &lobby{name: rand.Text()[:16]}
	if l.server, err = rooms.New(n.schema, config); err != nil {
		return nil, err
	}
	l.link = probe.Of(l.server.Lobby).LinkRooms(roomlink.Config{
		Node: l.name, Address: n.config.Address, Send: l.send,
		OtherLoad: func() int { return n.term.Load().players() },
	})
	return l, nil
}

// ofRooms fills in what the lobby leaves unset, so that it is not left open beside zones that have a login.
func (c *Config) ofRooms() (rooms.Config, error) {
	config := *c.Rooms
	own, zones := &config.Lobby, &c.Server
	switch {
	case own.IDs != netserver.IDRange{}:
		return config, errors.New("kagami: cluster: Config.Rooms.Lobby.IDs is set, but the cluster gives each lobby its netIds")
	case (own.ExportSession == nil) != (own.ImportSession == nil):
		return config, errors.New("kagami: cluster: Config.Rooms.Lobby needs both ExportSession and ImportSession, or neither")
	case own.ExportSession == nil:
		own.ExportSession, own.ImportSession = zones.ExportSession, zones.ImportSession
	}
	if own.Authenticate == nil {
		own.Authenticate = zones.Authenticate
	}
	if config.UserID == nil {
		config.UserID = c.UserID
	}
	own.Version, own.Logger, own.IDs = cmp.Or(own.Version, zones.Version), cmp.Or(own.Logger, zones.Logger), lobbyIDs()
	return config, nil
}

// lobbyIDs draws a range from the upper half of the netIds, since a cluster of rooms has no storage to
// count in. Two lobbies draw the same once in 16 million, and then cannot take each other's clients.
func lobbyIDs() netserver.IDRange {
	const size, half = 1 << 28, 1 << 52
	first := half + mathrand.N[identity.NetID](half/size)*size
	return netserver.IDRange{First: first, Last: first + size - 1}
}

func (l *lobby) send(node string, message []byte) error {
	address := lobbyAddress(node)
	if node == roomlink.Everybody {
		address = everyLobby
	}
	if b := l.bus.Load(); b != nil {
		return b.Send(address, kindLobby, message)
	}
	return errNotJoined
}

// lobbyTakes reports whether a route is for the lobby or a room, rather than for a zone.
func (n *Node) lobbyTakes(route string) bool {
	return n.lobby != nil && (len(n.layout) == 0 || route == LobbyRoute || strings.HasPrefix(route, roomwire.RoutePrefix))
}

func (l *lobby) route(route string) *netserver.Server {
	id, ok := strings.CutPrefix(route, roomwire.RoutePrefix)
	if !ok {
		return l.server.Lobby
	}
	if r := l.server.Room(id); r != nil {
		return r.Server
	}
	return nil
}

// runWithLobby is Run for a node that has rooms. If they or the zones end, so does the other.
func (n *Node) runWithLobby(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	zones := make(chan error, 1)
	go func() {
		defer stop()
		if len(n.layout) > 0 {
			zones <- n.runZones(ctx)
		} else {
			zones <- awaitClose(ctx, n.config.NATS)
		}
	}()
	err := n.runLobby(ctx)
	stop()
	return errors.Join(err, <-zones)
}

func (n *Node) runLobby(ctx context.Context) error {
	l := n.lobby
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	b, err := bus.New(life, n.config.NATS, n.config.Name, n.logger) // its queue is not the zones'
	if err == nil {
		err = b.ListenInOrder(life, []string{everyLobby, lobbyAddress(l.name)}, func(m bus.Message) { l.link.Receive(m.Body) })
	}
	if err != nil {
		l.server.Close()
		return fmt.Errorf("kagami: cluster: %w", err)
	}
	l.bus.Store(b)
	defer l.bus.Store(nil)
	err = l.server.Run(ctx, n.config.UpdateLobby)
	last, cancel := context.WithTimeout(life, time.Second)
	defer cancel()
	b.Flush(last) // its goodbye takes its rooms off the lists at once
	return err
}

// awaitClose returns nil when ctx ends, and an error if the connection is closed for good before that.
func awaitClose(ctx context.Context, conn *nats.Conn) error {
	_ = keepTrying(ctx, func() (bool, error) { return conn.IsClosed(), nil })
	if ctx.Err() != nil {
		return nil
	}
	return fmt.Errorf("kagami: cluster: %w", errors.Join(nats.ErrConnectionClosed, conn.LastError()))
}

// drainWithLobby is Drain for a node that has rooms. The zones move while the matches play on.
func (n *Node) drainWithLobby(ctx context.Context) (err error) {
	l := n.lobby
	if l.bus.Load() == nil {
		return errNotJoined
	}
	if !l.link.SetDraining(true) && !l.link.IsDrained() {
		return errDraining
	}
	defer func() { l.link.SetDraining(err == nil) }()
	if len(n.layout) > 0 {
		if err := n.drainZones(ctx); err != nil {
			return err
		}
	}
	err = keepTrying(ctx, func() (bool, error) {
		if l.bus.Load() == nil {
			return true, errNotJoined
		}
		return l.link.IsDrained(), nil
	})
	if err != nil {
		n.draining.Store(false)
		return fmt.Errorf("kagami: cluster: draining the lobby, which still has %d rooms and %d clients: %w",
			len(l.server.Rooms()), l.server.Lobby.Stats().Connections, err)
	}
	return nil
}

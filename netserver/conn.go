package netserver

import (
	"errors"
	"fmt"
	"net"
	"time"

	"golang.org/x/time/rate"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/places"
	"github.com/kagami/kagami/internal/replication"
	"github.com/kagami/kagami/transport"
)

// A Conn is one client, as its server sees it. It belongs to the server's goroutine.
type Conn struct {
	// What every tick reads comes first, to share cache lines.
	link         transport.Conn
	reason       *transport.CloseError // set once it is closing
	resume       *resumeState          // nil unless it can resume
	largestFrame int                   // of those that may still be queued
	peer         replication.Peer      // what it was sent

	server    *Server
	id        uint64
	at        int // in the server's connList
	session   any
	isHost    bool
	address   places.Key
	admitted  time.Time
	lag       lagWatch
	finalTick uint64 // once it is closing, the tick of its last frame

	player       int32
	viewpoints   []int32
	scene        string
	ready        bool
	readyPending bool // OnReady has yet to hear that it is ready
	joined       bool
	loading      bool   // it was sent to a scene, and has not been ready since
	readyFrom    uint64 // the oldest epoch whose ready counts

	standIn       *standIn   // nil unless it stands for a client of another zone
	leaving       *outgoing  // its transfer to another server, until that commits or fails
	arrival       *arrival   // nil unless a transfer is bringing its client
	predictor     *predictor // nil unless it predicts
	input         input
	rewinding     *rewinding // nil unless the server has a history
	logLimit      *rate.Limiter
	lastMulticast uint64
}

// ID returns a number that no other connection of this server has had.
func (c *Conn) ID() uint64 { return c.id }

// RemoteAddr returns the client's address, which may change while it is connected.
func (c *Conn) RemoteAddr() net.Addr { return c.link.RemoteAddr() }

// Session returns what Config.Authenticate returned for this client, or nil.
func (c *Conn) Session() any { return c.session }

// IsHost reports whether the client came through [Server.Host].
func (c *Conn) IsHost() bool { return c.isHost }

// IsReady reports whether the client is ready to receive objects.
func (c *Conn) IsReady() bool { return c.ready }

// Scene returns the scene that the client was last sent to.
func (c *Conn) Scene() string { return c.scene }

// Player returns the connection's player, or nil.
func (c *Conn) Player() identity.Object {
	if c.standIn != nil {
		player, _ := c.server.Spawned(identity.NetID(c.standIn.Player))
		return player
	}
	if c.player == objects.None {
		return nil
	}
	return c.server.objects.Entries[c.player].Object
}

// Err returns nil while the connection is open, and then a *transport.CloseError.
func (c *Conn) Err() error {
	if c.reason == nil {
		return nil
	}
	return c.reason
}

// Kick closes the connection with transport.ErrKicked and the game's own code and text.
// Nothing more from the client is handled. At the end of the tick it gets its last frame,
// with all that was sent before, and then the disconnect callbacks run.
func (c *Conn) Kick(code int32, text string) {
	if c.standIn != nil {
		c.kickStandIn(code, text)
		return
	}
	c.end(&transport.CloseError{Reason: transport.ErrKicked, Code: code, Text: text}, false)
}

// checkOurs checks a connection that the game has passed in.
func (s *Server) checkOurs(c *Conn) error {
	switch {
	case s.frozen:
		return errFrozen
	case c == nil:
		return errors.New("kagami: the connection is nil")
	case c.server != s:
		return errors.New("kagami: the connection belongs to another server")
	case c.standIn != nil:
		return fmt.Errorf("%w: the connection stands in for a client there, and can only be sent to or kicked", ErrGhost)
	}
	return nil
}

// checkOpen checks a connection that is about to be acted on.
func (s *Server) checkOpen(c *Conn) error {
	if err := s.checkOurs(c); err != nil {
		return err
	}
	if c.reason != nil {
		return fmt.Errorf("%w: %w", ErrDisconnected, c.reason)
	}
	return nil
}

// A connList holds the admitted connections, until each is torn down.
type connList struct {
	list    []*Conn
	byID    map[uint64]*Conn
	closing []*Conn
	// byAddress counts them by the IP addresses that they were admitted from. If the count
	// followed a move, two addresses would be enough to fill the server.
	byAddress map[places.Key]int
	// newPlayers were given a player in this tick.
	newPlayers []*Conn
	// multicasts counts the calls of SendToOwnersInSight, each of which reaches a connection once.
	multicasts uint64
}

func (l *connList) add(c *Conn) {
	c.at, l.list, l.byID[c.id] = len(l.list), append(l.list, c), c
	if c.address = places.KeyOf(c.link.RemoteAddr()); c.address.IsIP() {
		l.byAddress[c.address]++
	}
}

// unlist leaves c in byID, where the objects that it still owns find it.
func (l *connList) unlist(c *Conn) {
	if l.byAddress[c.address]--; l.byAddress[c.address] <= 0 {
		delete(l.byAddress, c.address)
	}
	last := len(l.list) - 1
	l.list[c.at], l.list[last].at = l.list[last], c.at
	l.list[last], l.list = nil, l.list[:last]
}

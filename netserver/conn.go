package netserver

import (
	"errors"
	"fmt"
	"net"
	"runtime/debug"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/aoi"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/closure"
	"github.com/kagami/kagami/transport"
)

// A Conn is one client, as its server sees it. It belongs to the server's goroutine.
type Conn struct {
	// What every tick reads comes first, to share cache lines.
	link      transport.Conn
	reason    *transport.CloseError // set once it is closing
	lastFrame uint64
	largest   int  // of the frames that may still be queued
	news      bool // its next frame has a section that the observer index knows nothing of
	ready     bool
	reset     bool // its next frame starts by despawning everything
	isHost    bool
	sight     aoi.Observer

	server      *Server
	id          uint64
	at          int // in server.conns
	session     any
	host        *cast.HostConn
	readyUntold bool // OnReady has yet to hear that it is ready
	joined      bool
	finalTick   uint64 // once it is closing, the tick of its last frame

	player         int32
	sentPlayer     uint64
	team, sentTeam int32
	owned          []int32
	viewpoints     []int32
	scene          string
	sceneChanged   bool
	epoch          uint64 // counts the not-readies

	notices []int32
	mailbox
	input
	handshake *handshake // nil once admitted
}

// ID returns a number that no other connection of this server has had.
func (c *Conn) ID() uint64 { return c.id }

// RemoteAddr returns the client's address.
func (c *Conn) RemoteAddr() net.Addr { return c.link.RemoteAddr() }

// Session returns what Config.Authenticate returned for this client, or nil.
func (c *Conn) Session() any { return c.session }

// IsHost reports whether the client came through [Server.Host].
func (c *Conn) IsHost() bool { return c.isHost }

// IsReady reports whether the client is ready to receive objects.
func (c *Conn) IsReady() bool { return c.ready }

// Scene returns the scene that the client was last sent to.
func (c *Conn) Scene() string { return c.scene }

// RTT returns the smoothed round-trip time, which is 0 until it is first measured.
func (c *Conn) RTT() time.Duration { return c.rtt }

// Player returns the connection's player, or nil.
func (c *Conn) Player() identity.Object {
	if c.player == noPlayer {
		return nil
	}
	return c.server.nodes[c.player].object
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
	c.end(&transport.CloseError{Reason: transport.ErrKicked, Code: code, Text: text}, false)
}

// end marks the connection for reap; unless abrupt, after one more frame. The first reason stands.
func (c *Conn) end(reason *transport.CloseError, abrupt bool) {
	if s := c.server; c.reason == nil {
		if !s.standing {
			s.takeReplies() // those given before a kick still arrive
		}
		if c.reason, c.endCall = reason, s.callCount; !abrupt {
			c.finalTick = s.tick
		}
		s.closing = append(s.closing, c)
	}
}

// fault closes a connection for something that its peer did.
func (c *Conn) fault(err error) {
	c.server.config.Logger.Warn("kagami: closing a connection", "conn", c.id, "addr", c.RemoteAddr(), "err", err)
	c.end(closure.Of(err), true)
}

// contain, when deferred, turns a panic in game code that c set off into the end of c.
func (c *Conn) contain() {
	if value := recover(); value != nil {
		c.server.stats.Panics++
		c.server.logPanic(c, value)
		c.end(&transport.CloseError{Reason: transport.ErrInternal}, false)
	}
}

func (s *Server) logPanic(c *Conn, value any) {
	s.config.Logger.Error("kagami: a handler panicked", "conn", c.id, "panic", value, "stack", string(debug.Stack()))
}

func (s *Server) ours(c *Conn) error {
	switch {
	case s.standing:
		return errStandingStill
	case c == nil:
		return errors.New("kagami: the connection is nil")
	case c.server != s:
		return errors.New("kagami: the connection belongs to another server")
	}
	return nil
}

// open checks a connection that is about to be acted on.
func (s *Server) open(c *Conn) error {
	if err := s.ours(c); err != nil {
		return err
	}
	if c.reason != nil {
		return fmt.Errorf("%w: %w", ErrDisconnected, c.reason)
	}
	return nil
}

// reap tears down the connections that are closing, and have had their last frame or get none.
func (s *Server) reap() {
	var later []*Conn
	for i := 0; i < len(s.closing); i++ { // callbacks may add to it
		if c := s.closing[i]; c.finalTick < s.tick || s.closed {
			s.tearDown(c)
		} else {
			later = append(later, c)
		}
	}
	clear(s.closing)
	s.closing = append(s.closing[:0], later...)
}

func (s *Server) tearDown(c *Conn) {
	c.link.Close(c.reason)
	last := s.conns[len(s.conns)-1]
	s.conns[c.at], last.at = last, c.at
	s.conns[len(s.conns)-1] = nil
	s.conns = s.conns[:len(s.conns)-1]
	s.stats.Disconnects++
	s.config.Logger.Debug("kagami: disconnected", "conn", c.id, "reason", c.reason)

	for _, callback := range s.onDisconnect {
		c.run(func() { callback(c, c.reason) })
	}
	s.loseSightOfAll(c)
	for len(c.viewpoints) > 0 {
		s.dropViewpoint(c, c.viewpoints[len(c.viewpoints)-1])
	}
	s.setPlayer(c, noPlayer)
	c.ready = false
	for len(c.owned) > 0 {
		h, how := c.owned[len(c.owned)-1], DestroyPlayer
		if s.entities[h].Stays {
			how = KeepUnowned
		}
		c.run(func() { s.dispose(h, how) })
	}
	s.sight.RemoveObserver(&c.sight)
	c.mailbox, c.requests = mailbox{}, nil
}

func (c *Conn) run(gameCode func()) {
	defer c.contain()
	gameCode()
}

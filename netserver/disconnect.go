package netserver

import (
	"github.com/kagami/kagami/internal/closure"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/transport"
)

// end marks the connection for removeClosed; unless abrupt, after one more frame. The first
// reason stands.
func (c *Conn) end(reason *transport.CloseError, abrupt bool) {
	if s := c.server; c.reason == nil && c.standIn == nil {
		if !s.frozen {
			s.queueReplies() // those given before a kick still arrive
		}
		if c.reason = reason; !abrupt {
			c.finalTick = s.TickNumber()
		}
		s.replicator.ClosePeer(&c.peer)
		s.conns.closing = append(s.conns.closing, c)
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
		panics.Log(c.server.config.Logger, value, "conn", c.id)
		c.end(&transport.CloseError{Reason: transport.ErrInternal}, false)
	}
}

func (c *Conn) run(gameCode func()) {
	defer c.contain()
	gameCode()
}

// removeClosed tears down the connections that are closing, and have had their last frame or get none.
func (s *Server) removeClosed() {
	var later []*Conn
	for i := 0; i < len(s.conns.closing); i++ { // callbacks may add to it
		if c := s.conns.closing[i]; c.finalTick < s.TickNumber() || s.closed {
			c.tearDown()
		} else {
			later = append(later, c)
		}
	}
	clear(s.conns.closing)
	s.conns.closing = append(s.conns.closing[:0], later...)
}

func (c *Conn) tearDown() {
	s := c.server
	if c.leaving != nil {
		c.run(c.leaving.leave)
	}
	c.run(func() { c.link.Close(c.reason) })
	s.conns.unlist(c)
	s.endResume(c)
	s.predictions.forget(c)
	s.stats.Disconnects++
	s.config.Logger.Debug("kagami: disconnected", "conn", c.id, "reason", c.reason)

	for _, callback := range s.callbacks.onDisconnect {
		c.run(func() { callback(c, c.reason) })
	}
	c.run(func() { s.sightings.leaveAll(c) })
	if leaving := s.probe.Hooks.Leaving; leaving != nil {
		leaving(c.id)
	}
	for len(c.viewpoints) > 0 {
		c.dropViewpoint(c.viewpoints[len(c.viewpoints)-1])
	}
	c.setPlayer(objects.None)
	c.ready = false
	for owned := s.objects.Owned(c.id); len(owned) > 0; owned = s.objects.Owned(c.id) {
		h, how := owned[len(owned)-1], DestroyPlayer
		if s.objects.Entities[h].Stays {
			how = KeepUnowned
		}
		c.run(func() { s.dispose(h, how) })
	}
	s.replicator.RemovePeer(&c.peer)
	delete(s.conns.byID, c.id)
	c.input.requests = nil
}

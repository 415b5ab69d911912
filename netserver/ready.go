package netserver

import (
	"errors"

	"github.com/kagami/kagami/transport"
)

// SetClientReady lets c receive objects, without waiting for it to say that it is ready.
func (s *Server) SetClientReady(c *Conn) error {
	err := s.open(c)
	if err == nil && s.setReady(c, true) {
		s.tellReady(c)
	}
	return err
}

// SetClientNotReady despawns everything on the client, which keeps what it owns. It gets the
// world afresh after [Server.SetClientReady], or once it calls Ready.
func (s *Server) SetClientNotReady(c *Conn) error {
	err := s.open(c)
	if err == nil {
		s.setReady(c, false)
		c.epoch++
		c.reset, c.news = true, true
	}
	return err
}

// ChangeScene sets c not ready, tells the client the scene, and puts its player there.
// The client says when it is ready: at once, unless it is configured to wait.
func (s *Server) ChangeScene(c *Conn, scene string) error {
	if err := s.SetClientNotReady(c); err != nil {
		return err
	}
	c.scene, c.sceneChanged = scene, true
	if c.player != noPlayer {
		s.identity(c.player).SetScene(scene)
	}
	return nil
}

// ChangeSceneForAll is [Server.ChangeScene] for every connection, and for those to come.
func (s *Server) ChangeSceneForAll(scene string) error {
	if err := s.changeable(); err != nil {
		return err
	}
	s.scene = scene
	for _, c := range s.conns {
		_ = s.ChangeScene(c, scene) // fails only for one that is being kicked
	}
	return nil
}

// setReady reports whether it changed anything. The index knows a connection's viewpoints
// only while it is ready.
func (s *Server) setReady(c *Conn, ready bool) bool {
	if c.ready == ready {
		return false
	}
	c.ready, c.readyUntold, c.news = ready, ready, true
	change := s.sight.RemoveViewpoint
	if ready {
		change = s.sight.AddViewpoint
	}
	if c.player != noPlayer {
		change(&c.sight, c.player)
	}
	for _, h := range c.viewpoints {
		change(&c.sight, h)
	}
	return true
}

func (s *Server) tellReady(c *Conn) {
	if c.readyUntold && !c.joined {
		c.joined = true
		for _, callback := range s.onJoin {
			if c.reason != nil {
				return
			}
			if err := callback(c); err != nil {
				c.end(s.refusal(c, err), false)
			}
		}
	}
	if !c.readyUntold { // a callback has set c not ready since
		return
	}
	c.readyUntold = false
	for _, callback := range s.onReady {
		if c.reason == nil {
			callback(c)
		}
	}
}

// refusal returns what a client is told of the game's reason for turning it away.
func (s *Server) refusal(c *Conn, err error) *transport.CloseError {
	if refusal, ok := errors.AsType[*transport.CloseError](err); ok {
		return refusal
	}
	s.config.Logger.Info("kagami: refused a client", "conn", c.id, "addr", c.RemoteAddr(), "err", err)
	return &transport.CloseError{Reason: transport.ErrRefused}
}

package netserver

import (
	"github.com/kagami/kagami/internal/handshake"
	"github.com/kagami/kagami/internal/objects"
)

// SetClientReady lets c receive objects, without waiting for it to say that it is ready.
func (s *Server) SetClientReady(c *Conn) error {
	err := s.checkOpen(c)
	if err == nil && c.setReady(true) {
		c.dispatchReady()
	}
	return err
}

// SetClientNotReady despawns everything on the client, which keeps what it owns. It gets the
// world afresh after [Server.SetClientReady], or once it calls Ready.
func (s *Server) SetClientNotReady(c *Conn) error {
	err := s.checkOpen(c)
	if err == nil {
		c.setReady(false)
		c.peer.Reset()
	}
	return err
}

// ChangeScene sets c not ready, tells the client the scene, and puts its player there.
// The client says when it is ready: at once, unless it is configured to wait.
func (s *Server) ChangeScene(c *Conn, scene string) error {
	if err := s.SetClientNotReady(c); err != nil {
		return err
	}
	c.scene = scene
	c.peer.SendScene(scene)
	if c.player != objects.None {
		s.objects.Identity(c.player).SetScene(scene)
	}
	return nil
}

// ChangeSceneForAll is [Server.ChangeScene] for every connection, and for those to come.
func (s *Server) ChangeSceneForAll(scene string) error {
	if err := s.changeable(); err != nil {
		return err
	}
	s.scene = scene
	for _, c := range s.conns.list {
		_ = s.ChangeScene(c, scene) // fails only for one that is being kicked
	}
	return nil
}

// setReady reports whether it changed anything. The index knows a connection's viewpoints
// only while it is ready.
func (c *Conn) setReady(ready bool) bool {
	s := c.server
	if c.ready == ready {
		return false
	}
	c.ready, c.readyPending = ready, ready
	c.peer.SetPlayer(c.player, ready)
	change := s.interest.RemoveViewpoint
	if ready {
		change = s.interest.AddViewpoint
	}
	if c.player != objects.None {
		change(&c.peer.Observer, c.player)
	}
	for _, h := range c.viewpoints {
		change(&c.peer.Observer, h)
	}
	return true
}

func (c *Conn) dispatchReady() {
	s := c.server
	if c.readyPending && !c.joined {
		c.joined = true
		for _, callback := range s.callbacks.onJoin {
			if c.reason != nil {
				return
			}
			if err := callback(c); err != nil {
				c.end(handshake.Refusal(s.config.Logger, c.id, c.link, err), false)
			}
		}
	}
	if !c.readyPending { // a callback has set c not ready since
		return
	}
	c.readyPending = false
	for _, callback := range s.callbacks.onReady {
		if c.reason == nil {
			callback(c)
		}
	}
}

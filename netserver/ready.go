package netserver

import (
	"github.com/kagami/kagami/internal/handshake"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/panics"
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
	if err != nil {
		return err
	}
	if c.setReady(false); !c.peer.Resetting() {
		s.sightings.resets = append(s.sightings.resets, c)
	}
	c.peer.Reset()
	c.readyFrom = c.peer.Epoch()
	return nil
}

// handleReady takes a client's word that it is ready, as of the not-ready that it quotes.
func (c *Conn) handleReady(epoch uint64) {
	if epoch > c.peer.Epoch() {
		return
	}
	c.loading = c.loading && epoch < c.peer.SceneEpoch()
	if epoch >= c.readyFrom && c.setReady(true) {
		c.dispatchReady()
	}
}

// readyPerTick is how many clients may become ready in a tick, under Config.SpawnsPerTick. Each
// costs the index a whole view, and the game its callbacks.
const readyPerTick = 128

// waitsToJoin reports whether c's inputs wait for a later tick, since one might make it ready.
func (c *Conn) waitsToJoin() bool {
	s := c.server
	return s.readied >= readyPerTick && s.config.SpawnsPerTick > 0 && !c.ready
}

// readyOnceLoaded sets c ready, and reports whether that changed anything. If c is loading a
// scene, the ready that answers the scene will do it.
func (c *Conn) readyOnceLoaded() bool {
	if c.loading {
		c.readyFrom = c.peer.SceneEpoch()
		return false
	}
	return c.setReady(true)
}

// setReady reports whether it changed anything. The index knows a connection's viewpoints
// only while it is ready.
func (c *Conn) setReady(ready bool) bool {
	s := c.server
	if c.ready == ready {
		return false
	}
	c.ready, c.readyPending, c.loading = ready, ready, false
	c.peer.SetPlayer(c.player, ready)
	change := s.interest.RemoveViewpoint
	if ready {
		change = s.interest.AddViewpoint
		s.readied++
	}
	if c.player != objects.None {
		change(&c.peer.Observer, c.player)
	}
	for _, h := range c.viewpoints {
		change(&c.peer.Observer, h)
	}
	return true
}

func (c *Conn) dispatchReady() { c.server.steps(c.dispatchJoin, c.dispatchPendingReady) }

func (c *Conn) dispatchJoin() {
	if !c.readyPending || c.joined {
		return
	}
	c.joined = true
	if joining := c.server.probe.Hooks.Joining; joining != nil && joining(c.id) {
		return
	}
	logger := c.server.config.Logger
	panics.Each(logger, c.server.callbacks.onJoin, func(callback func(*Conn) error) {
		if c.reason != nil {
			return
		}
		if err := callback(c); err != nil {
			c.end(handshake.Refusal(logger, c.id, c.link, err), false)
		}
	})
}

func (c *Conn) dispatchPendingReady() {
	if !c.readyPending { // a callback has set c not ready since
		return
	}
	c.readyPending = false
	panics.Each(c.server.config.Logger, c.server.callbacks.onReady, func(callback func(*Conn)) {
		if c.reason == nil {
			callback(c)
		}
	})
}

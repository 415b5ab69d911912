package netserver

import (
	"fmt"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/wire"
)

// A Disposal is what becomes of an object that stops being a connection's player.
type Disposal uint8

// The disposals.
const (
	KeepOwned Disposal = iota + 1 // for ReplacePlayerForConnection only
	KeepUnowned
	UnspawnPlayer
	DestroyPlayer
)

// AddPlayerForConnection makes o the player of c: it spawns o if need be, makes c its owner,
// and sets c ready; or, if c is loading a scene, leaves that to the client. If c has been sent
// to a scene and o is in none, o goes there too.
func (s *Server) AddPlayerForConnection(c *Conn, o identity.Object) error {
	if err := s.checkOpen(c); err != nil {
		return err
	}
	if c.player != objects.None {
		return fmt.Errorf("%w: use ReplacePlayerForConnection", ErrHasPlayer)
	}
	h, err := c.assignPlayer(o)
	if err == nil {
		c.welcomePlayer(h)
	}
	return err
}

// welcomePlayer sets c ready for its new player, and runs the callbacks for the objects that it has gained.
func (c *Conn) welcomePlayer(gained ...int32) {
	s, becameReady := c.server, c.readyOnceLoaded()
	s.steps(func() { panics.Each(s.config.Logger, gained, s.dispatchOwner) }, func() {
		if becameReady {
			c.dispatchReady()
		}
	})
}

// ReplacePlayerForConnection makes o the player of c in place of the one it has.
func (s *Server) ReplacePlayerForConnection(c *Conn, o identity.Object, old Disposal) error {
	if err := s.checkOpen(c); err != nil {
		return err
	}
	if err := c.checkDisposal(old, KeepOwned); err != nil {
		return err
	}
	previous := c.player
	h, err := c.assignPlayer(o)
	if err == nil && h != previous {
		s.steps(func() { s.dispose(previous, old) }, func() { s.dispatchOwner(h) })
	}
	return err
}

// RemovePlayerForConnection leaves c without a player. With no other viewpoint, c leaves
// the world. It works on a connection that was kicked, and in its disconnect callback.
func (s *Server) RemovePlayerForConnection(c *Conn, old Disposal) error {
	if err := s.checkOurs(c); err != nil {
		return err
	}
	if err := c.checkDisposal(old, KeepUnowned); err != nil {
		return err
	}
	previous := c.player
	c.setPlayer(objects.None)
	s.dispose(previous, old)
	return nil
}

func (c *Conn) checkDisposal(how, first Disposal) error {
	switch {
	case how < first || how > DestroyPlayer:
		return fmt.Errorf("kagami: disposal %d does not apply here: use KeepUnowned, UnspawnPlayer, DestroyPlayer or, to replace a player, KeepOwned", how)
	case c.player == objects.None:
		return ErrNoPlayer
	}
	return nil
}

// assignPlayer makes o the player of c, and leaves the callbacks to the caller.
func (c *Conn) assignPlayer(o identity.Object) (h int32, err error) {
	s := c.server
	h, spawned := s.objects.Find(o)
	if spawned {
		err = s.checkOwnable(h, c)
	} else {
		h, err = s.insert(o)
	}
	if err != nil {
		return 0, err
	}
	if id := identity.Of(o); id.Scene() == "" && c.scene != "" {
		id.SetScene(c.scene)
	}
	s.setOwner(h, c)
	c.setPlayer(h)
	s.conns.newPlayers = append(s.conns.newPlayers, c)
	return h, nil
}

func (c *Conn) setPlayer(h int32) {
	s := c.server
	if c.ready && h != objects.None {
		s.interest.AddViewpoint(&c.peer.Observer, h)
	}
	if c.ready && c.player != objects.None {
		s.interest.RemoveViewpoint(&c.peer.Observer, c.player)
	}
	if c.player, c.peer.Observer.Member = h, nil; h != objects.None {
		c.peer.Observer.Member = s.objects.Identity(h)
	}
	s.objects.Note(s.objects.Owned(c.id)...)
	c.peer.SetPlayer(h, c.ready)
}

func (s *Server) dispose(h int32, how Disposal) {
	switch how {
	case KeepOwned:
	case KeepUnowned:
		s.setOwner(h, nil)
		s.dispatchOwner(h)
	case UnspawnPlayer:
		s.despawn(h, wire.Unspawned)
	case DestroyPlayer:
		s.despawn(h, wire.Destroyed)
	}
}

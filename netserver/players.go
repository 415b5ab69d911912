package netserver

import (
	"fmt"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/wire"
)

const noPlayer = -1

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
// and sets c ready. If c has been sent to a scene and o is in none, o goes there too.
func (s *Server) AddPlayerForConnection(c *Conn, o identity.Object) error {
	if err := s.open(c); err != nil {
		return err
	}
	if c.player != noPlayer {
		return fmt.Errorf("%w: use ReplacePlayerForConnection", ErrHasPlayer)
	}
	h, err := s.crown(c, o)
	if err != nil {
		return err
	}
	becameReady := s.setReady(c, true)
	s.tellOwner(h)
	if becameReady {
		s.tellReady(c)
	}
	return nil
}

// ReplacePlayerForConnection makes o the player of c in place of the one it has.
func (s *Server) ReplacePlayerForConnection(c *Conn, o identity.Object, old Disposal) error {
	if err := s.open(c); err != nil {
		return err
	}
	if err := c.disposable(old, KeepOwned); err != nil {
		return err
	}
	previous := c.player
	h, err := s.crown(c, o)
	if err == nil && h != previous {
		s.dispose(previous, old)
		s.tellOwner(h)
	}
	return err
}

// RemovePlayerForConnection leaves c without a player. With no other viewpoint, c leaves
// the world. It works on a connection that was kicked, and in its disconnect callback.
func (s *Server) RemovePlayerForConnection(c *Conn, old Disposal) error {
	if err := s.ours(c); err != nil {
		return err
	}
	if err := c.disposable(old, KeepUnowned); err != nil {
		return err
	}
	previous := c.player
	s.setPlayer(c, noPlayer)
	s.dispose(previous, old)
	return nil
}

func (c *Conn) disposable(how, first Disposal) error {
	switch {
	case how < first || how > DestroyPlayer:
		return fmt.Errorf("kagami: disposal %d does not apply here: use KeepUnowned, UnspawnPlayer, DestroyPlayer or, to replace a player, KeepOwned", how)
	case c.player == noPlayer:
		return ErrNoPlayer
	}
	return nil
}

// crown makes o the player of c, and leaves the callbacks to the caller.
func (s *Server) crown(c *Conn, o identity.Object) (h int32, err error) {
	h, spawned := s.lookUp(o)
	if spawned {
		err = s.ownable(h, c)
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
	s.setPlayer(c, h)
	return h, nil
}

func (s *Server) setPlayer(c *Conn, h int32) {
	if c.ready && h != noPlayer {
		s.sight.AddViewpoint(&c.sight, h)
	}
	if c.ready && c.player != noPlayer {
		s.sight.RemoveViewpoint(&c.sight, c.player)
	}
	c.player, c.news = h, true
}

func (s *Server) dispose(h int32, how Disposal) {
	switch how {
	case KeepOwned:
	case KeepUnowned:
		s.setOwner(h, nil)
		s.tellOwner(h)
	case UnspawnPlayer:
		s.despawn(h, wire.Unspawned)
	case DestroyPlayer:
		s.despawn(h, wire.Destroyed)
	}
}

// AddViewpoint lets c see through o as it does through its player: a pet, or a spectator's
// camera. That grants sight and nothing else, and lasts until [Server.RemoveViewpoint] or
// the despawn of o.
func (s *Server) AddViewpoint(c *Conn, o identity.Object) error {
	h, err := s.pair(o, c)
	if err != nil || slices.Contains(c.viewpoints, h) {
		return err
	}
	t := s.tiesOf(h)
	c.viewpoints, t.viewers = append(c.viewpoints, h), append(t.viewers, c)
	if c.ready {
		s.sight.AddViewpoint(&c.sight, h)
	}
	return nil
}

// RemoveViewpoint undoes [Server.AddViewpoint].
func (s *Server) RemoveViewpoint(c *Conn, o identity.Object) error {
	h, err := s.pair(o, c)
	if err == nil && slices.Contains(c.viewpoints, h) {
		s.dropViewpoint(c, h)
	}
	return err
}

func (s *Server) dropViewpoint(c *Conn, h int32) {
	t := s.nodes[h].ties
	c.viewpoints, t.viewers = without(c.viewpoints, h), without(t.viewers, c)
	if c.ready {
		s.sight.RemoveViewpoint(&c.sight, h)
	}
}

// without removes an element that list is known to have.
func without[T comparable](list []T, element T) []T {
	i := slices.Index(list, element)
	return slices.Delete(list, i, i+1)
}

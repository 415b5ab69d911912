package netserver

import (
	"fmt"

	"github.com/kagami/kagami/identity"
)

// Owner returns the connection that owns o, or nil.
func (s *Server) Owner(o identity.Object) *Conn {
	if h, ok := s.lookUp(o); ok {
		return s.ownerOf(h)
	}
	return nil
}

func (s *Server) ownerOf(h int32) *Conn {
	if t := s.nodes[h].ties; t != nil {
		return t.owner
	}
	return nil
}

// pair checks an object and a connection that are about to be acted on together.
func (s *Server) pair(o identity.Object, c *Conn) (int32, error) {
	if err := s.open(c); err != nil {
		return 0, err
	}
	return s.handleOf(o)
}

func (s *Server) ownable(h int32, c *Conn) error {
	if owner := s.ownerOf(h); owner != nil && owner != c {
		return fmt.Errorf("%w: %s %d is owned by connection %d", ErrOwned, s.nodes[h].typ.Name, s.nodes[h].id, owner.id)
	}
	return nil
}

// AssignClientAuthority makes c the owner of o. An owner always sees its objects, gets their
// private fields, may send commands to them and may write what is tagged `sync:"client"`.
// To hand an object over, first call [Server.RemoveClientAuthority].
func (s *Server) AssignClientAuthority(o identity.Object, c *Conn) error {
	h, err := s.pair(o, c)
	if err == nil {
		err = s.ownable(h, c)
	}
	if err == nil {
		s.setOwner(h, c)
		s.tellOwner(h)
	}
	return err
}

// RemoveClientAuthority leaves o without an owner. It refuses a connection's player.
func (s *Server) RemoveClientAuthority(o identity.Object) error {
	h, err := s.handleOf(o)
	if err != nil {
		return err
	}
	if c := s.ownerOf(h); c != nil && c.player == h {
		return fmt.Errorf("kagami: this %T is a player: use RemovePlayerForConnection", o)
	}
	s.setOwner(h, nil)
	s.tellOwner(h)
	return nil
}

func (s *Server) setOwner(h int32, c *Conn) {
	if s.ownerOf(h) == c {
		return
	}
	t := s.tiesOf(h)
	if t.owner != nil {
		s.sight.SetOwned(&t.owner.sight, h, false)
		s.unlist(t.owner, t)
	}
	if t.owner = c; c != nil {
		s.sight.SetOwned(&c.sight, h, true)
		t.ownedAt, c.owned = len(c.owned), append(c.owned, h)
		t.renewClaims(s.nodes[h].typ)
	}
	s.notice(h)
}

// unlist takes an object off its owner's list.
func (s *Server) unlist(c *Conn, t *ties) {
	last := c.owned[len(c.owned)-1]
	c.owned[t.ownedAt], s.nodes[last].ties.ownedAt = last, t.ownedAt
	c.owned = c.owned[:len(c.owned)-1]
}

// AddObserver pins o to c, which then sees it wherever it is, unless it is ForceHidden.
// The pin lasts until [Server.RemoveObserver], the despawn of o or the end of c.
func (s *Server) AddObserver(o identity.Object, c *Conn) error { return s.pin(o, c, true) }

// RemoveObserver undoes [Server.AddObserver]. c may go on seeing o for another reason.
func (s *Server) RemoveObserver(o identity.Object, c *Conn) error { return s.pin(o, c, false) }

func (s *Server) pin(o identity.Object, c *Conn, pinned bool) error {
	h, err := s.pair(o, c)
	if err == nil {
		s.sight.SetPinned(&c.sight, h, pinned)
	}
	return err
}

package netserver

import (
	"fmt"

	"github.com/kagami/kagami/identity"
)

// Owner returns the connection that owns o, or nil.
func (s *Server) Owner(o identity.Object) *Conn {
	if h, ok := s.objects.Find(o); ok {
		return s.ownerOf(h)
	}
	return nil
}

func (s *Server) ownerOf(h int32) *Conn {
	if id := s.objects.Entries[h].Owner; id != 0 {
		return s.conns.byID[id]
	}
	return nil
}

// checkPair checks an object and a connection that are about to be acted on together. The object may be a ghost.
func (s *Server) checkPair(o identity.Object, c *Conn) (int32, error) {
	if err := s.checkOpen(c); err != nil {
		return 0, err
	}
	return s.handleOfAny(o)
}

func (s *Server) checkOwnable(h int32, c *Conn) error {
	if err := s.checkRuns(h); err != nil {
		return err
	}
	if owner := s.ownerOf(h); owner != nil && owner != c {
		if owner.player == h {
			return fmt.Errorf("%w: %s %d is the player of connection %d: use TakeOverPlayer", ErrOwned, s.objects.Entries[h].Type.Name, s.objects.Entries[h].ID, owner.id)
		}
		return fmt.Errorf("%w: %s %d is owned by connection %d", ErrOwned, s.objects.Entries[h].Type.Name, s.objects.Entries[h].ID, owner.id)
	}
	return nil
}

// AssignClientAuthority makes c the owner of o. An owner always sees its objects, gets their
// private fields, may send commands to them and may write what is tagged `sync:"client"`.
// To hand an object over, first call [Server.RemoveClientAuthority].
func (s *Server) AssignClientAuthority(o identity.Object, c *Conn) error {
	h, err := s.checkPair(o, c)
	if err == nil {
		err = s.checkOwnable(h, c)
	}
	if err == nil {
		s.setOwner(h, c)
		s.dispatchOwner(h)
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
	s.dispatchOwner(h)
	return nil
}

// setOwner leaves the callbacks to the caller. c may be nil.
func (s *Server) setOwner(h int32, c *Conn) {
	old := s.ownerOf(h)
	if old == c {
		return
	}
	if old != nil {
		s.interest.SetOwned(&old.peer.Observer, h, false)
	}
	var id uint64
	if c != nil {
		id = c.id
		c.gained(s.objects.Entries[h].Type)
		s.interest.SetOwned(&c.peer.Observer, h, true)
	}
	s.objects.SetOwner(h, id)
	s.replicator.OwnerChanged(h)
}

// AddObserver pins o to c, which then sees it wherever it is, unless it is ForceHidden.
// The pin lasts until [Server.RemoveObserver], the despawn of o or the end of c.
func (s *Server) AddObserver(o identity.Object, c *Conn) error { return s.pin(o, c, true) }

// RemoveObserver undoes [Server.AddObserver]. c may go on seeing o for another reason.
func (s *Server) RemoveObserver(o identity.Object, c *Conn) error { return s.pin(o, c, false) }

func (s *Server) pin(o identity.Object, c *Conn, pinned bool) error {
	h, err := s.checkPair(o, c)
	if err == nil {
		s.interest.SetPinned(&c.peer.Observer, h, pinned)
	}
	return err
}

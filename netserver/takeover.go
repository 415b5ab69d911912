package netserver

import (
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/transport"
)

// TakeOverPlayer is [Server.AddPlayerForConnection] for a user who logs in again. If o is the
// player of another connection, c also gets all else that the other owns, its viewpoints and
// its scene. The other ends with transport.ErrTakenOver, unless it was kicked already, and has
// no player by the time of its disconnect callbacks.
func (s *Server) TakeOverPlayer(c *Conn, o identity.Object) error {
	old := s.Owner(o)
	if s.checkOpen(c) != nil || c.player != objects.None || old == nil || old.Player() != o {
		return s.AddPlayerForConnection(c, o)
	}
	player, owned := old.player, slices.Clone(s.objects.Owned(old.id))
	old.end(&transport.CloseError{Reason: transport.ErrTakenOver}, false)
	old.setPlayer(objects.None)
	if old.scene != c.scene {
		_ = s.ChangeScene(c, old.scene) // c is open
	}
	for _, h := range slices.Clone(old.viewpoints) {
		old.dropViewpoint(h)
		c.addViewpoint(h)
	}
	for _, h := range owned {
		s.setOwner(h, c)
	}
	c.setPlayer(player)
	c.welcomePlayer(owned...)
	return nil
}

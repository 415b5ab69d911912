package netserver

import (
	"fmt"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/save"
)

// saveHost is the server as snapshots need it: see save.Host.
type saveHost struct{ s *Server }

func (host saveHost) Changeable() error { return host.s.changeable() }

func (host saveHost) Intact() error {
	if host.s.closed {
		return fmt.Errorf("%w, and its objects are going or gone: save the world first", ErrClosed)
	}
	return nil
}

func (host saveHost) IDOf(conn save.Conn) (uint64, error) {
	c, _ := conn.(*Conn)
	if err := host.s.checkOurs(c); err != nil {
		return 0, err
	}
	return c.id, nil
}

func (host saveHost) PlayerOf(conn uint64) (int32, error) {
	if c := host.s.conns.byID[conn]; c != nil && c.player != objects.None {
		return c.player, nil
	}
	return objects.None, ErrNoPlayer
}

func (host saveHost) IsViewpoint(h int32) bool {
	return slices.Contains(host.s.viewers[h], host.s.ownerOf(h))
}

func (host saveHost) CheckSeat(conn uint64) error {
	c := host.s.conns.byID[conn]
	switch {
	case c == nil:
		return ErrDisconnected
	case c.player != objects.None:
		return ErrHasPlayer
	}
	return host.s.checkOpen(c)
}

func (host saveHost) Insert(o identity.Object, id uint64) int32 {
	if h, isGhost := host.s.objects.ByID(id); isGhost {
		host.s.promote(h, o)
		return h
	}
	h, err := host.s.objects.AddAs(o, id)
	if err != nil { // a type's own marshalling method has worked once, and failed now
		panic(err)
	}
	if host.s.enrol(h); host.s.border != nil {
		host.s.replicator.Promote(h) // other zones may have a ghost of it, though this one had none
	}
	return h
}

func (host saveHost) Announce(spawned []int32, seat save.Seat) {
	s := host.s
	c := s.conns.byID[seat.Conn]
	if c != nil {
		_, _ = c.assignPlayer(s.objects.Entries[seat.Player].Object) // it is spawned, and ownable
		for _, h := range seat.Owned {
			s.setOwner(h, c)
		}
		for _, h := range seat.Viewpoints {
			c.addViewpoint(h)
		}
	}
	s.steps(func() { panics.Each(s.config.Logger, spawned, s.events.spawned) }, func() {
		if c != nil {
			c.welcomePlayer(seat.Owned...)
		}
	})
}

package netserver

import (
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/replication"
	"github.com/kagami/kagami/internal/wire"
)

// Send sends a message to one connection, ready or not.
// Here and below, m is a value of a registered type, or a pointer to one.
func (s *Server) Send(c *Conn, m any) error {
	if s.isStandIn(c) {
		return s.sendToOwnerOf(c.standIn.Player, nil, m)
	}
	if err := s.checkOpen(c); err != nil {
		return err
	}
	return s.post(replication.Call{Audience: replication.ToPeer, Peer: &c.peer}, wire.FormMessage, m)
}

// Broadcast sends a message to every connection, ready or not.
func (s *Server) Broadcast(m any) error {
	if err := s.changeable(); err != nil {
		return err
	}
	return s.post(replication.Call{Audience: replication.ToAll}, wire.FormMessage, m)
}

// SendToReady sends a message to every connection that is ready now.
func (s *Server) SendToReady(m any) error {
	if err := s.changeable(); err != nil {
		return err
	}
	call, err := s.compose(replication.Call{Audience: replication.ToPeer}, wire.FormMessage, m)
	if err != nil {
		return err
	}
	for _, c := range s.conns.list {
		if c.ready {
			call.Peer = &c.peer
			s.replicator.Queue(call)
		}
	}
	return nil
}

// SendToObservers sends a message to those who would get an RPC on o.
func (s *Server) SendToObservers(o identity.Object, m any) error {
	return s.postAbout(o, replication.Call{Audience: replication.ToObservers}, wire.FormMessage, m)
}

// SendToOwnersInSight sends a message, once each, to the owners of the objects that o sees
// now, as [Server.SeenBy] gives them: a monster's roar, or a shout to those nearby.
func (s *Server) SendToOwnersInSight(o identity.Object, m any) error {
	h, err := s.handleOf(o)
	if err != nil {
		return err
	}
	call, err := s.compose(replication.Call{Audience: replication.ToPeer}, wire.FormMessage, m)
	if err != nil {
		return err
	}
	seen := s.queries.appendSeen(s.queries.handles.get(), h)
	defer s.queries.handles.put(seen)
	s.conns.multicasts++
	for _, h := range seen {
		if c := s.ownerOf(h); c != nil && c.lastMulticast != s.conns.multicasts {
			c.lastMulticast, call.Peer = s.conns.multicasts, &c.peer
			s.replicator.Queue(call)
		}
	}
	if s.border != nil {
		return s.sendToOwnersOfGhosts(seen, m)
	}
	return nil
}

// RPC calls the handler of m on o in each client that sees o at the end of the tick. If o is
// despawned first, it goes to those who held it. The handler sees all of this tick's writes.
func (s *Server) RPC(o identity.Object, m any) error {
	return s.postAbout(o, replication.Call{Audience: replication.ToObservers}, wire.FormObject, m)
}

// RPCExceptOwner is [Server.RPC] for all observers but the owner of o.
func (s *Server) RPCExceptOwner(o identity.Object, m any) error {
	return s.postAbout(o, replication.Call{Audience: replication.ToOthers}, wire.FormObject, m)
}

// TargetRPC is [Server.RPC] for c alone, if it sees o.
func (s *Server) TargetRPC(c *Conn, o identity.Object, m any) error {
	if s.isStandIn(c) && o != nil {
		return s.sendToOwnerOf(c.standIn.Player, o, m)
	}
	h, err := s.checkPair(o, c)
	if err != nil {
		return err
	}
	return s.post(replication.Call{Audience: replication.ToObserver, Object: h, Peer: &c.peer}, wire.FormObject, m)
}

func (s *Server) postAbout(o identity.Object, c replication.Call, form wire.Form, m any) (err error) {
	if c.Object, err = s.handleOf(o); err != nil {
		return err
	}
	return s.post(c, form, m)
}

func (s *Server) post(c replication.Call, form wire.Form, m any) error {
	c, err := s.compose(c, form, m)
	if err == nil {
		s.replicator.Queue(c)
	}
	return err
}

// compose encodes m as the body of c, after the replies that were given before it.
func (s *Server) compose(c replication.Call, form wire.Form, m any) (replication.Call, error) {
	s.queueReplies()
	return s.replicator.Compose(c, form, m)
}

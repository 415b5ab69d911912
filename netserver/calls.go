package netserver

import (
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/aoi"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/wire"
)

// An outbox holds the tick's calls, each encoded once, in the order sent.
type outbox struct {
	calls     []call
	callBytes []byte
	callCount uint64 // ever queued
}

type audience uint8

const (
	toConn audience = iota
	toAll
	toObservers
	toOthers // the observers but for the owner
	toObserver
)

type call struct {
	audience   audience
	unreliable bool
	object     int32
	conn       *Conn
	message    *registry.Message
	start, end int // in callBytes
}

// A mailbox holds the calls for one connection's next frame.
type mailbox struct {
	reliable           []byte
	unreliable         []byte // each with its length before it
	addressed          uint64 // keeps one multicast from reaching it twice
	firstCall, endCall uint64 // the calls made while it was open
}

// Send sends a message to one connection, ready or not.
// Here and below, m is a value of a registered type, or a pointer to one.
func (s *Server) Send(c *Conn, m any) error {
	if err := s.open(c); err != nil {
		return err
	}
	return s.post(call{audience: toConn, conn: c}, wire.FormMessage, m)
}

// Broadcast sends a message to every connection, ready or not.
func (s *Server) Broadcast(m any) error {
	if err := s.changeable(); err != nil {
		return err
	}
	return s.post(call{audience: toAll}, wire.FormMessage, m)
}

// SendToObservers sends a message to those who would get an RPC on o.
func (s *Server) SendToObservers(o identity.Object, m any) error {
	return s.postAbout(o, call{audience: toObservers}, wire.FormMessage, m)
}

// SendToOwnersInSight sends a message, once each, to the owners of the objects that o sees
// now, as [Server.SeenBy] gives them: a monster's roar, or a shout to those nearby.
func (s *Server) SendToOwnersInSight(o identity.Object, m any) error {
	h, err := s.handleOf(o)
	if err != nil {
		return err
	}
	seen := s.appendSeen(s.spareHandles.get(), h)
	defer s.spareHandles.put(seen)
	c, err := s.compose(call{audience: toConn}, wire.FormMessage, m)
	if err != nil {
		return err
	}
	first := s.callCount + 1
	for _, h := range seen {
		if c.conn = s.ownerOf(h); c.conn != nil && c.conn.addressed != first {
			c.conn.addressed = first
			s.queue(c)
		}
	}
	return nil
}

// RPC calls the handler of m on o in each client that sees o at the end of the tick. If o is
// despawned first, it goes to those who held it. The handler sees all of this tick's writes.
func (s *Server) RPC(o identity.Object, m any) error {
	return s.postAbout(o, call{audience: toObservers}, wire.FormObject, m)
}

// RPCExceptOwner is [Server.RPC] for all observers but the owner of o.
func (s *Server) RPCExceptOwner(o identity.Object, m any) error {
	return s.postAbout(o, call{audience: toOthers}, wire.FormObject, m)
}

// TargetRPC is [Server.RPC] for c alone, if it sees o.
func (s *Server) TargetRPC(c *Conn, o identity.Object, m any) error {
	if err := s.open(c); err != nil {
		return err
	}
	return s.postAbout(o, call{audience: toObserver, conn: c}, wire.FormObject, m)
}

func (s *Server) postAbout(o identity.Object, c call, form wire.Form, m any) (err error) {
	if c.object, err = s.handleOf(o); err != nil {
		return err
	}
	return s.post(c, form, m)
}

func (s *Server) post(c call, form wire.Form, m any) error {
	c, err := s.compose(c, form, m)
	if err == nil {
		s.queue(c)
	}
	return err
}

// compose encodes m as the body of c.
func (s *Server) compose(c call, form wire.Form, m any) (_ call, err error) {
	if c.message, err = s.catalog.MessageOf(m); err != nil {
		return c, err
	}
	head := wire.Call{Form: form, Message: uint64(c.message.Index)}
	if form == wire.FormObject {
		head.Target = s.nodes[c.object].id
	}
	s.takeReplies()
	c.start, c.unreliable = len(s.callBytes), c.message.Unreliable
	s.callBytes, err = c.message.AppendCall(s.callBytes, head, m)
	c.end = len(s.callBytes)
	return c, err
}

func (s *Server) queue(c call) {
	s.calls = append(s.calls, c)
	s.callCount++
}

// findMourners notes who held each despawned object that has calls, while the index still knows.
func (s *Server) findMourners() {
	for _, c := range s.calls {
		if c.audience < toObservers || !s.nodes[c.object].gone {
			continue
		}
		if t := s.tiesOf(c.object); t.mourners == nil {
			s.eachObserver(c.object, func(holder *Conn) {
				if !holder.reset && t.mayMourn(holder) {
					t.mourners = append(t.mourners, holder)
				}
			})
		}
	}
}

// mayMourn reports whether c, if it held a despawned object, gets its last changes and calls.
func (t *ties) mayMourn(c *Conn) bool { return !t.hidden || t.owner == c }

func (s *Server) eachObserver(h int32, visit func(*Conn)) {
	s.sight.Observers(h, func(o *aoi.Observer) {
		if c, ok := o.Owner.(*Conn); ok {
			visit(c)
		}
	})
}

// routeCalls puts each call in the mailboxes of its audience.
func (s *Server) routeCalls() {
	number := s.callCount - uint64(len(s.calls))
	for i := range s.calls {
		c := &s.calls[i]
		switch c.audience {
		case toConn:
			s.deliver(c, number, c.conn)
		case toAll:
			for _, conn := range s.conns {
				s.deliver(c, number, conn)
			}
		default:
			s.routeToObservers(c, number)
		}
		number++
	}
	clear(s.calls)
	s.calls, s.callBytes = s.calls[:0], trimmed(s.callBytes)
}

func (s *Server) routeToObservers(c *call, number uint64) {
	n, owner := &s.nodes[c.object], s.ownerOf(c.object)
	deliver := func(conn *Conn) {
		if c.audience == toObservers || c.audience == toOthers && conn != owner || conn == c.conn {
			s.deliver(c, number, conn)
		}
	}
	switch {
	case n.gone:
		for _, conn := range n.ties.mourners {
			deliver(conn)
		}
	case c.audience != toObserver:
		s.eachObserver(c.object, deliver)
	case s.sight.Holds(&c.conn.sight, c.object):
		deliver(c.conn)
	}
}

func (s *Server) deliver(c *call, number uint64, to *Conn) {
	if number < to.firstCall || number >= to.endCall {
		return
	}
	encoded := s.callBytes[c.start:c.end]
	if c.unreliable && len(encoded) < wire.FragmentBytes {
		to.unreliable = wire.AppendBytes(to.unreliable, encoded)
	} else {
		to.reliable = append(to.reliable, encoded...)
	}
	to.news = true
	s.meterCall(c.message, len(encoded))
}

// trimmed empties a buffer, and lets go of the room that one huge tick took.
func trimmed(b []byte) []byte {
	if cap(b) > wire.FragmentBytes {
		return nil
	}
	return b[:0]
}

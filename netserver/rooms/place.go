package rooms

import (
	"cmp"
	"errors"
	"maps"

	"github.com/kagami/kagami/internal/roomwire"
	"github.com/kagami/kagami/message/lobby"
)

// An order asks for a seat for each visitor of a group, all in one room.
type order struct {
	Kind    orderKind     `json:"kind"`
	Options lobby.Options `json:"options,omitzero"`
	// One of these names the room to join.
	ID   string `json:"id,omitempty"`
	Code string `json:"code,omitempty"`
}

type orderKind string

const (
	createRoom   orderKind = "create"
	joinRoom     orderKind = "join"
	findMatch    orderKind = "match"        // JoinOrCreate, on any node
	joinOrCreate orderKind = "joinOrCreate" // on the node that gets the order
)

// A placement is a room, and a ticket for each of the visitors that it was found for.
type placement struct {
	Room    lobby.Info `json:"room"`
	Tickets []string   `json:"tickets"`
	// These are empty outside a cluster.
	Node    string `json:"node"`
	Address string `json:"address"`
}

// A grant is one visitor's share of a placement.
type grant struct {
	Room    string `json:"room"`
	Ticket  string `json:"ticket"`
	Node    string `json:"node"`
	Address string `json:"address"`
}

func (p *placement) grant(i int) grant { return grant{p.Room.ID, p.Tickets[i], p.Node, p.Address} }

func (s *Server) placementIn(r *Room, tickets []string) placement {
	p := placement{Room: r.Info(), Tickets: tickets}
	if n := s.node; n != nil {
		p.Node, p.Address = n.Node, n.Address
	}
	return p
}

// place calls done once: outside a cluster, before it returns.
func (s *Server) place(o order, group []*visitor, done func(placement, error)) {
	switch err := s.checkOptions(o.Options); {
	case err != nil:
		done(placement{}, err)
	case s.node != nil:
		s.node.place(o, group, done)
	default:
		done(s.serve(o, group))
	}
}

// serve fills an order with a room of this node.
func (s *Server) serve(o order, group []*visitor) (placement, error) {
	switch o.Kind {
	case createRoom:
		return s.create(o.Options, group)
	case findMatch, joinOrCreate:
		return s.joinOrCreate(o.Options, group)
	case joinRoom:
		found := s.find(o, group)
		if found == nil || found.room == nil {
			return placement{}, o.notFound()
		}
		if err := s.admit(found, group); err != nil {
			return placement{}, err
		}
		tickets, err := s.directory.reserve(found.room, group)
		return s.placementIn(found.room, tickets), err
	}
	return placement{}, roomwire.Failf(lobby.ErrUnavailable, "the node does not know the order %q", o.Kind)
}

func (s *Server) find(o order, group []*visitor) *candidate {
	if o.Code != "" {
		return s.directory.findByCode(o.Code)
	}
	return s.directory.findByID(o.ID, group[0].user)
}

func (o *order) notFound() error {
	if o.Code != "" {
		return roomwire.Failf(lobby.ErrNotFound, "the room has closed")
	}
	return roomwire.Failf(lobby.ErrNotFound, "no room has the id %.32q", o.ID)
}

func (s *Server) admit(room *candidate, group []*visitor) error {
	if s.config.Admit == nil {
		return nil
	}
	info := room.info
	info.Data = maps.Clone(info.Data)
	for _, v := range group {
		if err := s.config.Admit(v.conn, info); err != nil {
			return err
		}
	}
	return nil
}

// joinOrCreate runs on the lobby's goroutine, so those who ask at the same moment share a new room.
func (s *Server) joinOrCreate(o lobby.Options, group []*visitor) (placement, error) {
	for found := range s.directory.matches(o, group, nil) {
		if found.room == nil || s.admit(found, group) != nil {
			continue
		}
		// The room may have locked itself or closed since it matched.
		if tickets, err := s.directory.reserve(found.room, group); err == nil || errors.Is(err, lobby.ErrTooManySeats) {
			return s.placementIn(found.room, tickets), err
		}
	}
	return s.create(o, group)
}

func (s *Server) checkOptions(o lobby.Options) error {
	room := &s.config.Room
	if least := cmp.Or(room.MinPlayers, 1); o.Seats != 0 && (o.Seats < least || o.Seats > room.Seats) {
		return roomwire.Failf(lobby.ErrInvalid, "a room has from %d to %d seats, not %d", least, room.Seats, o.Seats)
	}
	return s.config.Limits.checkData(o.Data)
}

// sendSeats tells the visitors of a group, from that one on, of the seats that they did not ask for.
func (s *Server) sendSeats(p placement, group []*visitor, from int) {
	for i := from; i < len(group); i++ {
		if s.node != nil {
			s.node.deliver(delivery{Key: group[i].key, Grant: p.grant(i)}, group[i].node)
		} else {
			s.sendSeat(group[i], p.grant(i))
		}
	}
}

func (s *Server) sendSeat(v *visitor, g grant) {
	_ = s.Lobby.Send(v.conn, s.hold(v, g)) // one that is closing gives its ticket back
}

// hold makes g the one ticket that v holds, and returns what its client is to be told.
func (s *Server) hold(v *visitor, g grant) roomwire.Seat {
	seat := roomwire.Seat{Room: g.Room, Ticket: g.Ticket}
	if n := s.node; n != nil {
		n.revoke(v.held)
		if v.held = g; v.isGone() {
			s.giveBack(v, "")
		}
		if g.Node != n.Node || v.moved || v.moving {
			seat.Address = g.Address
		}
	}
	return seat
}

// giveBack voids a ticket, if the visitor still holds it. "" stands for any.
func (s *Server) giveBack(v *visitor, ticket string) {
	s.directory.giveBack(v, ticket)
	if s.node != nil && (ticket == "" || ticket == v.held.Ticket) {
		s.node.revoke(v.held)
		v.held = grant{}
	}
}

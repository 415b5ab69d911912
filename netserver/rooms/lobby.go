package rooms

import (
	"cmp"
	"errors"
	"slices"

	"github.com/kagami/kagami/internal/places"
	"github.com/kagami/kagami/internal/roomwire"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netserver"
)

// A user has a name, or else is one connection to the lobby.
type user struct {
	name string
	conn uint64
}

// A visitor is a connection to the lobby.
type visitor struct {
	conn    *netserver.Conn
	session any
	user    user
	address places.Key
	party   *party
	// reserved is the seat whose ticket it holds. The directory's lock guards it.
	reserved *seat
}

// A placement is a room, and a ticket for each of the visitors that it was found for.
type placement struct {
	room    *Room
	tickets []string
}

func (s *Server) handleRequests() {
	s.Lobby.OnConnect(func(c *netserver.Conn) {
		v := &visitor{conn: c, session: c.Session(), user: user{name: s.config.UserID(c.Session())}, address: places.KeyOf(c.RemoteAddr())}
		if v.user.name == "" {
			v.user.conn = c.ID()
		}
		s.visitors[c] = v
	})
	s.Lobby.OnDisconnect(func(c *netserver.Conn, _ error) {
		if v := s.visitors[c]; v != nil {
			s.leaveParty(v)
			s.directory.giveBack(v, "")
			delete(s.visitors, c)
		}
	})
	handle(s, func(v *visitor, m roomwire.List) (roomwire.Page, error) {
		if err := s.config.Limits.checkData(m.Data); err != nil {
			return roomwire.Page{}, err
		}
		return roomwire.Page(s.directory.page(lobby.Filter(m), v.group())), nil
	})
	handleSeating(s, func(group []*visitor, m roomwire.Create) (placement, error) {
		return s.create(lobby.Options(m), group)
	})
	handleSeating(s, func(group []*visitor, m roomwire.JoinOrCreate) (placement, error) {
		return s.joinOrCreate(lobby.Options(m), group)
	})
	handleSeating(s, func(group []*visitor, m roomwire.Join) (placement, error) {
		if r := s.directory.findByID(normalize(m.ID), group[0].user); r != nil {
			return s.join(r, group)
		}
		return placement{}, roomwire.Failf(lobby.ErrNotFound, "no room has the id %.32q", m.ID)
	})
	handleSeating(s, func(group []*visitor, m roomwire.JoinByCode) (placement, error) {
		r, err := guess(s, group[0], m.Code, s.directory.findByCode)
		if err != nil {
			return placement{}, err
		}
		return s.join(r, group)
	})
	netserver.Handle(s.Lobby, func(c *netserver.Conn, m roomwire.Cancel) error {
		s.directory.giveBack(s.visitors[c], m.Ticket)
		return nil
	})
	s.handleParties()
}

// handle sets the handler of a request that counts against Limits.RequestRate.
func handle[M, R any](s *Server, handler func(v *visitor, m M) (R, error)) {
	netserver.HandleRequest(s.Lobby, func(c *netserver.Conn, m M, reply func(R, error)) {
		var result R
		var err error
		if v := s.visitors[c]; s.requests.spend(v.user, s.now()) {
			result, err = handler(v, m)
		} else {
			err = roomwire.Failf(lobby.ErrTooFrequent, "a user may make %d requests a second", s.config.Limits.RequestRate)
		}
		reply(result, roomwire.AsReply(err))
	})
}

// handleSeating sets the handler of a request for seats, for a visitor and the party that it leads.
func handleSeating[M any](s *Server, place func(group []*visitor, m M) (placement, error)) {
	handle(s, func(v *visitor, m M) (roomwire.Seat, error) {
		group := v.group()
		p, err := place(group, m)
		if err != nil {
			return roomwire.Seat{}, err
		}
		s.sendSeats(p.room, group[1:], p.tickets[1:])
		return roomwire.Seat{Room: p.room.id, Ticket: p.tickets[0]}, nil
	})
}

func (s *Server) sendSeats(r *Room, visitors []*visitor, tickets []string) {
	for i, v := range visitors {
		_ = s.Lobby.Send(v.conn, roomwire.Seat{Room: r.id, Ticket: tickets[i]}) // one that is closing gives its ticket back
	}
}

// guess looks a code up for a visitor, within the limits on wrong ones.
func guess[T any](s *Server, v *visitor, code string, find func(code string) *T) (*T, error) {
	g, now := &s.guesses, s.now()
	if !g.codesByUser.has(v.user, now) || !g.codesByAddress.has(v.address, now) {
		return nil, roomwire.Failf(lobby.ErrTooFrequent, "too many wrong codes: wait a few seconds")
	}
	if found := find(normalize(code)); found != nil {
		return found, nil
	}
	g.codesByUser.spend(v.user, now)
	g.codesByAddress.spend(v.address, now)
	return nil, roomwire.Failf(lobby.ErrNotFound, "the code %.32q is wrong, or no longer in use", code)
}

func (s *Server) join(r *Room, group []*visitor) (placement, error) {
	if err := s.admit(r, group); err != nil {
		return placement{}, err
	}
	tickets, err := s.directory.reserve(r, group)
	return placement{r, tickets}, err
}

func (s *Server) admit(r *Room, group []*visitor) error {
	if s.config.Admit == nil {
		return nil
	}
	info := r.Info()
	for _, v := range group {
		if err := s.config.Admit(v.conn, info); err != nil {
			return err
		}
	}
	return nil
}

// joinOrCreate runs on the lobby's goroutine, so those who ask at the same moment share a new room.
func (s *Server) joinOrCreate(o lobby.Options, group []*visitor) (placement, error) {
	if o.Private {
		return placement{}, roomwire.Failf(lobby.ErrInvalid, "JoinOrCreate is for public rooms: Create a private one")
	}
	if err := s.checkOptions(o); err != nil {
		return placement{}, err
	}
	for r, number := s.directory.match(o, group, 0); r != nil; r, number = s.directory.match(o, group, number) {
		if s.admit(r, group) != nil {
			continue
		}
		// The room may have locked itself or closed since it matched.
		if tickets, err := s.directory.reserve(r, group); err == nil || errors.Is(err, lobby.ErrTooManySeats) {
			return placement{r, tickets}, err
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

// group returns v, and after it the other members of the party that it leads.
func (v *visitor) group() []*visitor {
	if v.party == nil || v.party.members[0] != v {
		return []*visitor{v}
	}
	return slices.DeleteFunc(slices.Clone(v.party.members), func(member *visitor) bool { return member.conn.Err() != nil })
}

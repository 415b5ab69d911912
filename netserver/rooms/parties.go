package rooms

import (
	"slices"

	"github.com/kagami/kagami/internal/roomwire"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netserver"
)

// A party belongs to the lobby's goroutine. No user is in it twice.
type party struct {
	code    string
	members []*visitor // oldest first, which is the leader
}

// Party returns the members of the party that a connection to the lobby is in, the leader first;
// or nil. Call it on the lobby's goroutine.
func (s *Server) Party(c *netserver.Conn) (members []*netserver.Conn) {
	if v := s.visitors[c]; v != nil && v.party != nil {
		for _, member := range v.party.members {
			members = append(members, member.conn)
		}
	}
	return members
}

func (s *Server) handleParties() {
	handle(s, func(v *visitor, _ roomwire.CreateParty) (roomwire.Party, error) {
		p := &party{code: unusedCode(s.parties, codeLength)}
		s.parties[p.code] = p
		return s.joinParty(v, p)
	})
	handle(s, func(v *visitor, m roomwire.JoinParty) (roomwire.Party, error) {
		p, err := guess(s, v, m.Code, func(code string) *party { return s.parties[code] })
		if err != nil {
			return roomwire.Party{}, err
		}
		return s.joinParty(v, p)
	})
	netserver.Handle(s.Lobby, func(c *netserver.Conn, _ roomwire.LeaveParty) error {
		if v := s.visitors[c]; v.party != nil {
			s.leaveParty(v)
			s.announce(v)
		}
		return nil
	})
}

// joinParty moves v to p. If its user is there on an older connection, v takes that one's place.
func (s *Server) joinParty(v *visitor, p *party) (roomwire.Party, error) {
	at := slices.IndexFunc(p.members, func(member *visitor) bool { return member.user == v.user })
	switch {
	case v.party == p:
		return v.partyStatus(), nil
	case at >= 0:
		s.leaveParty(v)
		old := p.members[at]
		p.members[at], old.party = v, nil
		s.announce(old)
	case len(p.members) >= s.config.Limits.PartySize:
		return roomwire.Party{}, roomwire.Failf(lobby.ErrFull, "a party has at most %d members", s.config.Limits.PartySize)
	default:
		s.leaveParty(v)
		p.members = append(p.members, v)
	}
	v.party = p
	s.announce(p.members...)
	return v.partyStatus(), nil
}

func (s *Server) leaveParty(v *visitor) {
	p := v.party
	if p == nil {
		return
	}
	v.party, p.members = nil, slices.DeleteFunc(p.members, func(member *visitor) bool { return member == v })
	if s.announce(p.members...); len(p.members) == 0 {
		delete(s.parties, p.code)
	}
}

func (s *Server) announce(visitors ...*visitor) {
	for _, v := range visitors {
		_ = s.Lobby.Send(v.conn, v.partyStatus()) // one that is closing need not know
	}
}

func (v *visitor) partyStatus() roomwire.Party {
	if v.party == nil {
		return roomwire.Party{}
	}
	return roomwire.Party{Code: v.party.code, Members: len(v.party.members), Leader: v.party.members[0] == v}
}

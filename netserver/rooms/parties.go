package rooms

import (
	"cmp"
	"slices"

	"github.com/kagami/kagami/internal/roomwire"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netserver"
)

// A party belongs to the lobby's goroutine. In a cluster no node owns it: each tells the others
// which of its visitors claim a place, and all work out the same members from those claims.
type party struct {
	code      string
	claimants []*visitor
	members   []*visitor // oldest first, which is the leader. No user is in it twice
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
		return s.joinParty(v, &party{code: unusedCode(s.parties, codeLength)})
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
	if v.party == p {
		return v.partyStatus(), nil
	}
	var rank, claim uint64
	switch at := slices.IndexFunc(p.members, func(member *visitor) bool { return member.user == v.user }); {
	case at >= 0:
		rank, claim = p.members[at].rank, p.members[at].claim+1
	case len(p.members) >= s.config.Limits.PartySize:
		return roomwire.Party{}, roomwire.Failf(lobby.ErrFull, "a party has at most %d members", s.config.Limits.PartySize)
	case len(p.members) > 0:
		rank = p.members[len(p.members)-1].rank + 1
	}
	s.leaveParty(v)
	v.rank, v.claim = rank, claim
	if err := s.claimPlace(v, p.code); err != nil {
		return roomwire.Party{}, err
	}
	return v.partyStatus(), nil
}

// claimPlace adds a visitor that is in no party, with its rank and its claim, to the one with that code.
func (s *Server) claimPlace(v *visitor, code string) error {
	if s.node != nil && v.node == "" {
		if err := s.node.shareClaim(v, code); err != nil {
			return err
		}
	}
	if s.parties[code] == nil {
		s.parties[code] = &party{code: code}
	}
	v.party = s.parties[code]
	v.party.claimants = append(v.party.claimants, v)
	s.settleParty(v.party)
	return nil
}

func (s *Server) leaveParty(v *visitor) {
	if p := v.party; p != nil {
		s.dropClaim(v)
		s.settleParty(p)
	}
}

func (s *Server) dropClaim(v *visitor) {
	v.party.claimants = slices.DeleteFunc(v.party.claimants, func(other *visitor) bool { return other == v })
	if v.party = nil; s.node != nil && v.node == "" {
		s.node.shareNoClaim(v)
	}
}

// settleParty works out the members, and tells this node's. Those of its claimants that have lost
// are out: to a later connection of their user, or to others who took the last places meanwhile.
func (s *Server) settleParty(p *party) {
	slices.SortFunc(p.claimants, func(a, b *visitor) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.user, b.user), cmp.Compare(b.claim, a.claim), cmp.Compare(a.key, b.key))
	})
	p.members = nil
	seen := map[user]bool{}
	for _, v := range slices.Clone(p.claimants) {
		if !seen[v.user] && len(p.members) < s.config.Limits.PartySize {
			p.members, seen[v.user] = append(p.members, v), true
		} else if v.node == "" {
			s.dropClaim(v)
			s.announce(v)
		}
	}
	if s.announce(p.members...); len(p.claimants) == 0 {
		delete(s.parties, p.code)
	}
}

func (s *Server) announce(visitors ...*visitor) {
	for _, v := range visitors {
		if v.conn.Err() == nil { // one that is closing need not know, and another node tells its own
			_ = s.Lobby.Send(v.conn, v.partyStatus())
		}
	}
}

func (v *visitor) partyStatus() roomwire.Party {
	if v.party == nil {
		return roomwire.Party{}
	}
	return roomwire.Party{Code: v.party.code, Members: len(v.party.members), Leader: v.party.members[0] == v}
}

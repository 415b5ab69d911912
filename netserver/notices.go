package netserver

import (
	"encoding/binary"

	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// A notice tells a connection's assembler that an object which it holds may have news for it
// beside the shared record: a change of access, private records, or corrections.

func (s *Server) notice(h int32) {
	if t := s.tiesOf(h); !t.noticed {
		t.noticed, s.noticed = true, append(s.noticed, h)
	}
}

func (s *Server) routeNotices() {
	for _, h := range s.noticed {
		n := &s.nodes[h]
		t := n.ties
		tell := func(c *Conn) { c.notices, c.news = append(c.notices, h), true }
		switch {
		case n.gone:
		case n.team != n.sentTeam || len(t.records.Team) > 0:
			s.eachObserver(h, tell)
		default:
			if t.owner != nil && s.sight.Holds(&t.owner.sight, h) {
				tell(t.owner)
			}
			if t.sentOwner != nil && t.sentOwner != t.owner && s.sight.Holds(&t.sentOwner.sight, h) {
				tell(t.sentOwner)
			}
		}
	}
}

func (s *Server) forgetNotices() {
	for _, h := range s.noticed {
		n := &s.nodes[h]
		t := n.ties
		n.sentTeam, t.sentOwner, t.records, t.noticed = n.team, t.owner, state.Private{}, false
	}
	s.noticed = s.noticed[:0]
}

// access returns the private audiences of n that c was in as of the last frame, and is in now.
func (n *node) access(c *Conn) (before, now wire.Access) {
	const all = wire.AccessOwner | wire.AccessTeam
	if n.typ.Audiences&wire.AccessTeam != 0 {
		if n.sentTeam != 0 && n.sentTeam == c.sentTeam {
			before = wire.AccessTeam
		}
		if n.team != 0 && n.team == c.team {
			now = wire.AccessTeam
		}
	}
	if n.ties != nil && n.ties.sentOwner == c {
		before = all
	}
	if n.ties != nil && n.ties.owner == c {
		now = all
	}
	return before, now
}

// appendPrivate adds the private side of one object to c's frame.
// entered says that the frame spawns the object.
func (w *worker) appendPrivate(c *Conn, h int32, entered bool) {
	n, sections := &w.server.nodes[h], &w.sections
	before, now := n.access(c)
	if entered {
		before = 0
	}
	if before != now && !n.gone {
		sections[wire.SectionAccess] = append(binary.AppendUvarint(sections[wire.SectionAccess], n.id), byte(now))
	}
	for _, audience := range [...]wire.Access{wire.AccessOwner, wire.AccessTeam} {
		private := &sections[wire.SectionPrivate]
		switch {
		case now&audience&n.typ.Audiences == 0:
		case before&audience == 0 && !n.gone:
			*private = w.AppendPrivate(*private, w.server.entities[h], audience)
		case before&audience == 0 || n.ties == nil:
		case audience == wire.AccessOwner:
			*private = append(*private, n.ties.records.Owner...)
		default:
			*private = append(*private, n.ties.records.Team...)
		}
	}
	if now&wire.AccessOwner != 0 && !n.gone {
		w.appendCorrections(n, entered)
	}
}

// appendCorrections writes to the object's claims, which only its owner's worker touches.
func (w *worker) appendCorrections(n *node, entered bool) {
	if entered {
		n.ties.renewClaims(n.typ)
	}
	b := w.sections[wire.SectionCorrections]
	for slot := range n.ties.claims {
		if claim := &n.ties.claims[slot]; claim.unsent {
			b = binary.AppendUvarint(binary.AppendUvarint(binary.AppendUvarint(b, n.id), uint64(slot)), claim.counter)
			claim.unsent = false
		}
	}
	w.sections[wire.SectionCorrections] = b
}

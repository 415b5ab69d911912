package rooms

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"slices"

	"github.com/kagami/kagami/internal/places"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// A user is the digest of a name, so that nodes can share it at a fixed size; or else the key of
// one visitor.
type user string

func userNamed(name string) user {
	digest := sha256.Sum256([]byte(name))
	return user(base64.RawStdEncoding.EncodeToString(digest[:16]))
}

// A visitor is a connection to the lobby, or a stand-in for one to another node's.
type visitor struct {
	conn    *netserver.Conn
	session any
	key     string // stays the same when it moves to another node
	user    user
	address places.Key
	node    string // empty if it is on this one

	party *party
	// rank orders the members of a party. Of two visitors of one user, the higher claim is the member.
	rank, claim uint64

	// reserved is the seat on this node whose ticket it holds. The directory's lock guards it.
	reserved *seat
	held     grant // its latest ticket, on whichever node
	// turns are its requests for seats, of which the first is being served.
	turns []func(next func())

	guest  *guest // how its own node has described it, if that is another
	fault  error  // why its session cannot be read here, which fails its orders
	moving bool   // this node is sending it to another
	moved  bool   // it has come from another, so this node is not the one that it dialled
}

// maxWaitingRequests bounds a visitor's requests for seats that wait for other nodes.
const maxWaitingRequests = 8

func (s *Server) handleVisitors() {
	s.Lobby.OnConnect(func(c *netserver.Conn) {
		v := &visitor{conn: c, session: c.Session(), key: rand.Text(), address: places.KeyOf(c.RemoteAddr())}
		v.user = user(v.key)
		if name := s.config.UserID(c.Session()); name != "" {
			v.user = userNamed(name)
		}
		if s.visitors[c] = v; s.node != nil {
			s.node.visitors[v.key] = v
		}
	})
	s.Lobby.OnDisconnect(func(c *netserver.Conn, _ error) {
		if v := s.visitors[c]; v != nil && v.isGone() {
			s.giveBack(v, "")
			s.forget(v)
		}
	})
}

func (s *Server) forget(v *visitor) {
	s.leaveParty(v)
	delete(s.visitors, v.conn)
	if s.node != nil && s.node.visitors[v.key] == v {
		delete(s.node.visitors, v.key)
	}
}

// isGone reports whether its client has left. One that is on its way to another node has not.
func (v *visitor) isGone() bool {
	err := v.conn.Err()
	return v.node == "" && err != nil && (!v.moving || !errors.Is(err, transport.ErrTransferred))
}

// group returns v, and after it the other members of the party that it leads.
func (v *visitor) group() []*visitor {
	if v.party == nil || v.party.members[0] != v {
		return []*visitor{v}
	}
	return slices.DeleteFunc(slices.Clone(v.party.members), func(member *visitor) bool { return member != v && member.isGone() })
}

// inTurn serves a request once the earlier ones have called next, so that the seat which the
// client asked for last is the one that it keeps. It reports false if too many wait.
func (v *visitor) inTurn(serve func(next func())) bool {
	if len(v.turns) >= maxWaitingRequests {
		return false
	}
	if v.turns = append(v.turns, serve); len(v.turns) == 1 {
		serve(v.nextTurn)
	}
	return true
}

func (v *visitor) nextTurn() {
	if v.turns = v.turns[1:]; v.isGone() {
		v.turns = nil
	} else if len(v.turns) > 0 {
		v.turns[0](v.nextTurn)
	}
}

package rooms

import (
	"github.com/kagami/kagami/internal/roomwire"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netserver"
)

func (s *Server) handleRequests() {
	s.handleVisitors()
	handle(s, func(v *visitor, m roomwire.List) (roomwire.Page, error) {
		if err := s.config.Limits.checkData(m.Data); err != nil {
			return roomwire.Page{}, err
		}
		return roomwire.Page(s.directory.page(lobby.Filter(m), v.group())), nil
	})
	handleSeating(s, func(_ *visitor, m roomwire.Create) (order, error) {
		return order{Kind: createRoom, Options: lobby.Options(m)}, nil
	})
	handleSeating(s, func(_ *visitor, m roomwire.JoinOrCreate) (order, error) {
		if m.Private {
			return order{}, roomwire.Failf(lobby.ErrInvalid, "JoinOrCreate is for public rooms: Create a private one")
		}
		return order{Kind: findMatch, Options: lobby.Options(m)}, nil
	})
	handleSeating(s, func(_ *visitor, m roomwire.Join) (order, error) {
		return order{Kind: joinRoom, ID: normalize(m.ID)}, nil
	})
	handleSeating(s, func(v *visitor, m roomwire.JoinByCode) (order, error) {
		found, err := guess(s, v, m.Code, s.directory.findByCode)
		if err != nil {
			return order{}, err
		}
		return order{Kind: joinRoom, Code: found.info.Code}, nil
	})
	netserver.Handle(s.Lobby, func(c *netserver.Conn, m roomwire.Cancel) error {
		s.giveBack(s.visitors[c], m.Ticket)
		return nil
	})
	s.handleParties()
}

// handle sets the handler of a request that is answered at once.
func handle[M, R any](s *Server, handler func(v *visitor, m M) (R, error)) {
	handleLater(s, func(v *visitor, m M, reply func(R, error)) { reply(handler(v, m)) })
}

// handleLater sets the handler of a request that counts against Limits.RequestRate.
func handleLater[M, R any](s *Server, handler func(v *visitor, m M, reply func(R, error))) {
	netserver.HandleRequest(s.Lobby, func(c *netserver.Conn, m M, send func(R, error)) {
		reply := func(result R, err error) { send(result, roomwire.AsReply(err)) }
		if v := s.visitors[c]; s.requests.spend(v.user, s.now()) {
			handler(v, m, reply)
		} else {
			var none R
			reply(none, roomwire.Failf(lobby.ErrTooFrequent, "a user may make %d requests a second", s.config.Limits.RequestRate))
		}
	})
}

// handleSeating sets the handler of a request for seats, for a visitor and the party that it leads.
func handleSeating[M any](s *Server, read func(v *visitor, m M) (order, error)) {
	handleLater(s, func(v *visitor, m M, reply func(roomwire.Seat, error)) {
		queued := v.inTurn(func(next func()) {
			group := v.group()
			done := func(p placement, err error) {
				defer next()
				if err != nil {
					reply(roomwire.Seat{}, err)
					return
				}
				s.sendSeats(p, group, 1)
				reply(s.hold(v, p.grant(0)), nil)
			}
			if o, err := read(v, m); err != nil {
				done(placement{}, err)
			} else {
				s.place(o, group, done)
			}
		})
		if !queued {
			reply(roomwire.Seat{}, roomwire.Failf(lobby.ErrTooFrequent, "%d requests for seats are waiting", maxWaitingRequests))
		}
	})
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

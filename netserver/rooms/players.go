package rooms

import (
	"errors"
	"slices"
	"time"

	"github.com/kagami/kagami/internal/handshake"
	"github.com/kagami/kagami/internal/places"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/internal/roomwire"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// A player is an occupied seat, as its room's goroutine sees it.
type player struct {
	seat *seat
	conn *netserver.Conn
	// old is the user's earlier connection. It stays until conn has joined, so that the game can
	// hand its objects over with TakeOverPlayer.
	old          *netserver.Conn
	ready        bool
	waitingSince time.Duration // on the room's clock, while it is not ready
}

var (
	errNotFromLobby  = errors.New("a room takes players from its lobby only")
	errNoSeat        = netserver.Refuse(int32(lobby.ErrNoSeat), "the ticket is wrong, used or expired")
	errTicketGuesses = netserver.Refuse(int32(lobby.ErrTooFrequent), "too many wrong tickets from this address")
)

// handlePlayers adds its callbacks before the game's.
func (r *Room) handlePlayers(guesses *buckets[ticketGuesser]) {
	probe.Of(r.Server).Handshakes.Guard(func(c *handshake.Client) error {
		guesser, now := ticketGuesser{r.id, places.KeyOf(c.Link.RemoteAddr())}, r.directory.now()
		if !guesses.has(guesser, now) {
			return errTicketGuesses
		}
		if r.arriving, c.Session = r.directory.take(r, string(c.Hello.Credentials)); r.arriving == nil {
			guesses.spend(guesser, now)
			return errNoSeat
		}
		return nil
	})
	probe.Of(r.Server).NoArrivals = errNotFromLobby
	r.OnConnect(r.seatPlayer)
	r.OnReady(func(c *netserver.Conn) {
		if p := r.playerOf(c); p != nil && p.old != nil {
			replace(p.old)
		}
	})
	r.OnDisconnect(r.unseatPlayer)
	netserver.Handle(r.Server, func(c *netserver.Conn, m roomwire.Ready) error {
		if p := r.playerOf(c); p != nil && !r.started {
			r.setReady(p, m.Ready)
		}
		return nil
	})
}

func (r *Room) seatPlayer(c *netserver.Conn) {
	st := r.arriving
	r.arriving = nil
	switch at := slices.IndexFunc(r.players, func(p *player) bool { return p.seat == st }); {
	case st == nil:
		c.Kick(int32(lobby.ErrNoSeat), errNotFromLobby.Error())
		return
	case at < 0:
		r.players = append(r.players, &player{seat: st, conn: c, waitingSince: r.Time()})
	default:
		r.players[at].returnOn(c)
	}
	_ = r.Send(c, roomwire.Status(r.Info())) // c is open
}

// returnOn keeps the oldest connection that is still open, which is the one with the user's objects.
func (p *player) returnOn(c *netserver.Conn) {
	if p.old == nil || p.old.Err() != nil {
		p.old = p.conn
	} else {
		replace(p.conn)
	}
	p.conn = c
}

func replace(old *netserver.Conn) {
	old.Kick(int32(lobby.ErrReplaced), "the user has come back on another connection")
}

func (r *Room) unseatPlayer(c *netserver.Conn, reason error) {
	at := slices.IndexFunc(r.players, func(p *player) bool { return p.conn == c || p.old == c })
	if at < 0 {
		return
	}
	p := r.players[at]
	if p.conn == c {
		p.conn = p.old
	}
	if p.old = nil; p.conn != nil {
		return
	}
	r.players = slices.Delete(r.players, at, at+1)
	r.directory.vacate(p.seat, errors.Is(reason, transport.ErrKicked))
	if p.ready {
		r.edit(func(info *lobby.Info) { info.Ready-- })
	}
}

func (r *Room) playerOf(c *netserver.Conn) *player {
	if at := slices.IndexFunc(r.players, func(p *player) bool { return p.conn == c }); at >= 0 {
		return r.players[at]
	}
	return nil
}

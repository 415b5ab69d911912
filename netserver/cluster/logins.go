package cluster

import (
	"crypto/rand"
	"errors"
	"maps"
	"time"

	"github.com/kagami/kagami/internal/handshake"
	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/netserver/cluster/internal/bus"
	"github.com/kagami/kagami/netserver/cluster/internal/store"
	"github.com/kagami/kagami/transport"
)

const (
	// ticketTime is how long a redirected client may take to say hello. It covers a dialer that
	// times out, and its fallback.
	ticketTime = 20 * time.Second
	// maxTickets bounds the logins that a zone expects, with those that it is fetching players for
	// and the users whose records it has yet to write.
	maxTickets = 1 << 14
)

// A ticket admits one client that a gateway has authenticated. A user has one at a time.
type ticket struct {
	member  *member
	session any
	until   time.Time
}

var errNoTicket = &transport.CloseError{Reason: transport.ErrRefused, Text: "the login's ticket has expired, or a later login has replaced it"}

func (z *Zone) receiveLogin(m bus.Message, login loginRequest) {
	ps := &z.players
	switch member := ps.byUser[login.User]; {
	case z.phase != running || member != nil && member.crossing != nil || ps.fetching[login.User] || z.outbox.has(login.User):
		m.Answer(store.Encode(loginAnswer{}))
	case len(ps.tickets)+len(ps.fetching)+len(z.outbox.users) >= maxTickets:
		m.Answer(store.Encode(loginAnswer{Full: true}))
	case member != nil || login.User == "":
		m.Answer(store.Encode(z.issueTicket(member, login)))
	default:
		ps.fetching[login.User] = true
		go func() {
			p, err := z.term.store.Fetch(z.ctx, login.User, z.area.Name)
			z.post(func() { m.Answer(store.Encode(z.fetched(login, p, err))) })
		}()
	}
}

func (z *Zone) fetched(login loginRequest, p store.Player, err error) loginAnswer {
	delete(z.players.fetching, login.User)
	switch {
	case errors.Is(err, store.ErrElsewhere) || z.phase != running:
		return loginAnswer{}
	case err != nil:
		z.logger.Error("kagami: cluster: loading a player", "user", login.User, "err", err)
		return loginAnswer{Refusal: err.Error()}
	case len(p.Save) == 0 && login.Start != z.area.Name && z.term.node.layout.index(login.Start) >= 0:
		// Only a handover may change the zone of a user's record. The next attempt finds it there.
		nothing, _ := z.captureMoving(nil) // only an object can fail
		z.send(store.Handover{To: login.Start, Player: &store.Player{User: p.User, Generation: p.Generation + 1}, Objects: nothing})
		return loginAnswer{}
	}
	return z.issueTicket(z.players.add(p), login)
}

// issueTicket takes a nil member for a guest.
func (z *Zone) issueTicket(m *member, login loginRequest) loginAnswer {
	t, err := &ticket{member: m, until: time.Now().Add(ticketTime)}, errors.New("ImportSession panicked")
	if _ = panics.Contain(z.logger, func() { t.session, err = z.settings.ImportSession(login.Session) }); err != nil {
		return loginAnswer{Refusal: err.Error()}
	}
	ps, text := &z.players, rand.Text()
	if m == nil {
		t.member = ps.add(store.Player{})
	}
	delete(ps.tickets, t.member.ticket)
	ps.tickets[text], t.member.ticket = t, text
	return loginAnswer{Ticket: text, Node: z.term.id, Address: z.config.Address}
}

// checkTicket is the last step before a client is admitted.
func (z *Zone) checkTicket(client *handshake.Client) error {
	ps, text := &z.players, string(client.Hello.Credentials)
	t := ps.tickets[text]
	if t == nil {
		return errNoTicket
	}
	delete(ps.tickets, text)
	client.Session, ps.connecting, t.member.ticket = t.session, t.member, ""
	return nil
}

func (ps *players) expireTickets(now time.Time) {
	maps.DeleteFunc(ps.tickets, func(_ string, t *ticket) bool {
		if now.After(t.until) {
			t.member.ticket = ""
		}
		return t.member.ticket == ""
	})
}

package netserver

import (
	"crypto/rand"
	"time"

	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// tickets finds the connection that a ticket resumes, or else why that has ended.
type tickets struct {
	live   map[wire.Ticket]*Conn
	voided map[wire.Ticket]*transport.CloseError
	expiry []voidedTicket // oldest first
}

type voidedTicket struct {
	ticket wire.Ticket
	until  time.Time
}

// maxVoided bounds the reasons that are kept. Without one, a client hears only that its session is over.
const maxVoided = 1 << 15

var errNoSession = &transport.CloseError{Reason: transport.ErrTimeout, Text: "the server no longer has the session"}

func newTickets() tickets {
	return tickets{live: map[wire.Ticket]*Conn{}, voided: map[wire.Ticket]*transport.CloseError{}}
}

// issue returns c's next ticket, which stays the same until the client is known to have it.
func (ts *tickets) issue(c *Conn) wire.Ticket {
	next := &c.resume.nextTicket
	if !next.Valid() {
		rand.Read(next[:])
		ts.live[*next] = c
	}
	return *next
}

// adopt gives c the ticket of the transfer that has brought it, and the next one that it was promised.
func (ts *tickets) adopt(c *Conn, ticket wire.Ticket) {
	if c.resume.ticket, ts.live[ticket] = ticket, c; c.resume.nextTicket.Valid() {
		ts.live[c.resume.nextTicket] = c
	}
}

// confirm voids c's ticket, now that the client has the next.
func (ts *tickets) confirm(c *Conn) {
	r := c.resume
	delete(ts.live, r.ticket)
	r.ticket, r.nextTicket = r.nextTicket, wire.Ticket{}
}

// void ends the tickets of c, and keeps its reason for a client that may not have heard it.
func (ts *tickets) void(c *Conn, until time.Time) {
	for _, ticket := range [...]wire.Ticket{c.resume.ticket, c.resume.nextTicket} {
		if delete(ts.live, ticket); ticket.Valid() && c.reason.Reason != transport.ErrClosed {
			ts.voided[ticket], ts.expiry = c.reason, append(ts.expiry, voidedTicket{ticket, until})
		}
	}
}

func (ts *tickets) expire(now time.Time) {
	for len(ts.expiry) > maxVoided || len(ts.expiry) > 0 && now.After(ts.expiry[0].until) {
		delete(ts.voided, ts.expiry[0].ticket)
		ts.expiry = ts.expiry[1:]
	}
}

func (ts *tickets) find(ticket wire.Ticket) (*Conn, error) {
	switch c := ts.live[ticket]; {
	case c != nil:
		return c, c.Err()
	case ts.voided[ticket] != nil:
		return nil, ts.voided[ticket]
	}
	return nil, errNoSession
}

package netserver

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/kagami/kagami/internal/handshake"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/transfer"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

const (
	// maxQueuedBytes bounds the messages that wait for a tick, each counted with queueEntryBytes more.
	maxQueuedBytes  = 2 * transfer.MaxBytes
	queueEntryBytes = 256
	// A target outlasts its source's patience, both with a player that it has checked and with the
	// outcome afterwards. To forget either is safe: a commit needs a reservation.
	targetPatience = commitPatience + 2*wire.MaxTransferTimeout
	maxOutcomes    = 1 << 18
)

// ReceiveTransfer takes a message from another server's Destination.Send, and calls reply with the
// answer, on the server's goroutine in its next tick. It has the signature of Send. Any goroutine
// may call it. The error is for bytes that are damaged or of another version, and for a server that
// is closed or far behind; there is then no answer.
//
// The server takes a message's word for who the player is and what it has. Carry messages where
// only your servers can write or read them.
func (s *Server) ReceiveTransfer(message []byte, reply func(answer []byte)) error {
	m, err := transfer.Parse(message)
	switch {
	case err != nil:
		return fmt.Errorf("kagami: receiving a transfer: %w", err)
	case m.Answer:
		return errors.New("kagami: ReceiveTransfer was given an answer, which belongs to the reply function of Destination.Send")
	case reply == nil:
		return errors.New("kagami: ReceiveTransfer needs a reply function")
	}
	queued, size := &s.transfers.queuedBytes, int64(len(message)+queueEntryBytes)
	if queued.Add(size) > maxQueuedBytes {
		queued.Add(-size)
		return fmt.Errorf("%w: over %d bytes of transfers wait for the next tick", transport.ErrFull, maxQueuedBytes)
	}
	return s.Do(func() {
		queued.Add(-size)
		reply(s.answer(m).Bytes())
	})
}

// OnArrive adds a callback for each connection that a transfer brings, after OnConnect's and the
// callbacks of its objects. It is the place to move the player, or to change its scene.
func (s *Server) OnArrive(callback func(c *Conn)) {
	s.transfers.onArrive = append(s.transfers.onArrive, callback)
}

// arrivals is what a server keeps as the target of transfers.
type arrivals struct {
	reserved map[transfer.ID]*reservation
	byTicket map[wire.Ticket]*reservation
	outcomes map[transfer.ID]outcome
	expiry   []transfer.ID // of the outcomes, oldest first
	arrived  []*Conn       // in this tick
	onArrive []func(*Conn)

	queuedBytes atomic.Int64
}

// An outcome is how a transfer ended on its target.
type outcome struct {
	ticket  wire.Ticket // zero unless the player arrived
	refusal error
	until   time.Time
}

// A reservation is a place that is kept for a transfer, from its offer to its commit.
type reservation struct {
	id       transfer.ID
	terms    transfer.Terms
	ticket   wire.Ticket
	deadline time.Time
	resume   *resumeState      // with the ticket that the welcome names, if the server has a window
	client   *handshake.Client // the latest to dial
	player   *checkedPlayer    // once it is prepared
}

var (
	errNoReservation = errors.New("it does not know the transfer: that has expired, or the server has restarted")
	errCancelled     = errors.New("the source has cancelled the transfer")
)

// answer does what a message asks, unless it has done that before.
func (s *Server) answer(m transfer.Message) transfer.Message {
	a := &s.transfers.arrivals
	r := a.reserved[m.ID]
	ended, hasEnded := a.outcomes[m.ID]
	ticket, err := ended.ticket, ended.refusal
	switch {
	case hasEnded:
	case m.Step == transfer.Offer:
		ticket, err = s.reserve(m)
	case r == nil || r.ticket != m.Ticket:
		err = errNoReservation
	default:
		ticket, err = r.ticket, s.takeStep(r, m)
	}
	if err != nil {
		return transfer.Message{Step: m.Step, Answer: true, ID: m.ID, Body: []byte(err.Error())}
	}
	return transfer.Message{Step: m.Step, Answer: true, ID: m.ID, Ticket: ticket}
}

func (s *Server) reserve(m transfer.Message) (wire.Ticket, error) {
	a := &s.transfers.arrivals
	if r := a.reserved[m.ID]; r != nil {
		return r.ticket, nil
	}
	terms, err := transfer.ParseTerms(m.Body)
	if err == nil {
		err = s.checkTerms(terms)
	}
	if err != nil {
		return wire.Ticket{}, err
	}
	r := &reservation{id: m.ID, terms: terms, deadline: s.probe.Now().Add(terms.Timeout), resume: newResumeState()}
	if rand.Read(r.ticket[:]); s.config.ResumeWindow > 0 {
		rand.Read(r.resume.nextTicket[:])
	}
	if a.reserved == nil {
		a.reserved, a.byTicket, a.outcomes = map[transfer.ID]*reservation{}, map[wire.Ticket]*reservation{}, map[transfer.ID]outcome{}
	}
	a.reserved[r.id], a.byTicket[r.ticket] = r, r
	return r.ticket, nil
}

func (s *Server) checkTerms(theirs transfer.Terms) error {
	switch w, v := theirs.Welcome, &s.welcome; {
	case s.inbox.isShut():
		return transport.ErrShutdown
	case s.probe.NoArrivals != nil:
		return s.probe.NoArrivals
	case !s.objects.IDs.Ranged():
		return errors.New("it has no range of netIds: set its Config.IDs")
	case !s.objects.IDs.Apart(objects.Span{First: theirs.FirstID, Last: theirs.LastID}):
		return fmt.Errorf("its netIds overlap the source's, which are %d to %d", theirs.FirstID, theirs.LastID)
	case w.TickRate != v.TickRate || w.Quantum != v.Quantum || w.Plane != v.Plane:
		return fmt.Errorf("its TickRate, Quantum and Plane are %d, %v and %d, and the source's %d, %v and %d", v.TickRate, v.Quantum, v.Plane, w.TickRate, w.Quantum, w.Plane)
	case s.placesTaken() >= s.config.Limits.Connections:
		return transport.ErrFull
	}
	return nil
}

// placesTaken counts the connections, and those that transfers will bring.
func (s *Server) placesTaken() int { return len(s.conns.list) + len(s.transfers.reserved) }

func (s *Server) takeStep(r *reservation, m transfer.Message) (err error) {
	switch {
	case m.Step == transfer.Cancel:
		err = errCancelled
	case m.Step == transfer.Prepare && r.player != nil:
	case m.Step == transfer.Prepare && s.inbox.isShut():
		err = transport.ErrShutdown
	case m.Step == transfer.Prepare:
		r.player, err = s.checkPlayer(r, m.Body)
		r.deadline = s.probe.Now().Add(targetPatience)
	case r.player == nil:
		err = errors.New("the transfer was not prepared")
	default:
		err = s.arrive(r, m.Body)
	}
	if err != nil {
		s.transfers.release(s, r, err)
	}
	return err
}

// release ends a reservation. Without a refusal, its player has arrived.
func (a *arrivals) release(s *Server, r *reservation, refusal error) {
	delete(a.reserved, r.id)
	delete(a.byTicket, r.ticket)
	ended := outcome{ticket: r.ticket, until: s.probe.Now().Add(targetPatience)}
	if refusal != nil {
		ended.ticket, ended.refusal = wire.Ticket{}, refusal
	}
	if refusal != nil && r.client != nil {
		r.client.Link.Close(&transport.CloseError{Reason: transport.ErrRefused, Text: "the target has given up the transfer"})
	}
	a.outcomes[r.id], a.expiry = ended, append(a.expiry, r.id)
}

// expire runs in every tick, and looks at the reservations a few times a second.
func (a *arrivals) expire(s *Server, now time.Time) {
	for len(a.expiry) > maxOutcomes || len(a.expiry) > 0 && now.After(a.outcomes[a.expiry[0]].until) {
		delete(a.outcomes, a.expiry[0])
		a.expiry = a.expiry[1:]
	}
	if len(a.reserved) > 0 && s.TickNumber()%uint64(max(1, s.config.TickRate/surveysPerSecond)) == 0 {
		a.releaseWhere(s, errNoReservation, func(r *reservation) bool { return !now.Before(r.deadline) })
	}
}

func (a *arrivals) refuseAll(s *Server) {
	a.releaseWhere(s, transport.ErrShutdown, func(*reservation) bool { return true })
}

func (a *arrivals) releaseWhere(s *Server, refusal error, matches func(*reservation) bool) {
	ended := slices.DeleteFunc(slices.Collect(maps.Values(a.reserved)), func(r *reservation) bool { return !matches(r) })
	slices.SortFunc(ended, func(x, y *reservation) int { return cmp.Compare(x.deadline.UnixNano(), y.deadline.UnixNano()) })
	for _, r := range ended {
		a.release(s, r, refusal)
	}
}

// dialAhead keeps the link of a client whose player has yet to come, and welcomes it.
func (s *Server) dialAhead(r *reservation, client *handshake.Client) error {
	if !r.resume.resumes.AllowN(s.limitTime(s.probe.Now()), 1) {
		return errResumesTooOften
	}
	if host, ok := client.Link.(hostLink); ok {
		client.Link = host.Conn
	}
	if r.client != nil {
		r.client.Link.Close(errReplaced)
	}
	r.client = client
	s.greet(client.Link, r.resume.nextTicket)
	client.Link.Flush()
	return nil
}

// greet sends the welcome of a transfer, whose scene and tick say nothing.
func (s *Server) greet(link transport.Conn, ticket wire.Ticket) {
	welcome := *s.terms().Welcome
	welcome.Ticket, welcome.Tick, welcome.Scene = ticket, 0, ""
	s.output.senders[0].sendReliable(&Conn{link: link}, welcome.Append(nil))
}

package netserver

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/transfer"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// The errors of a transfer that a game may want to tell apart. Test for them with errors.Is.
var (
	ErrCannotFollow = errors.New("kagami: the client cannot follow a transfer")
	ErrTransferring = errors.New("kagami: a transfer is under way")
	// ErrUnconfirmed is the only outcome, but for nil, after which the player is not on the source.
	ErrUnconfirmed = errors.New("kagami: the player has left, but the target has not confirmed that it has it")
)

// A Destination is the server that a player is sent to, as its client and its present server reach it.
type Destination struct {
	// Address goes to the client's HandleTransfer, which makes dialers of it. If it is empty,
	// the client dials as it did for this server.
	Address string
	// Route picks the target among the servers behind a [Route].
	Route string
	// Send carries a message to the target's [Server.ReceiveTransfer], and the answer to reply,
	// which any goroutine may call. Send runs on the server's goroutine and must not wait.
	// Messages and answers may be lost, repeated or late. An error fails the transfer, unless
	// that is committed. Neither side changes the bytes once it has handed them over.
	Send func(message []byte, reply func(answer []byte)) error
}

// TransferTo is [Server.Transfer] to a server in this process, which clients reach at the same
// address as s by another route. The two may run on different goroutines.
func (s *Server) TransferTo(c *Conn, target *Server, route string, done func(error)) error {
	if target == nil {
		return errors.New("kagami: the target of a transfer is nil")
	}
	return s.Transfer(c, Destination{Route: route, Send: target.ReceiveTransfer}, done)
}

// Transfer starts to send c, with its player and all that it owns, to another server. The client
// dials there while it plays on. Then its objects are frozen: despawned, until the target has
// checked them. At that point the transfer commits, and c ends with transport.ErrTransferred.
//
// Unless Transfer returns an error, done is called once, in a later tick or at shutdown. It gets
// nil once the target runs the player, or [ErrUnconfirmed]. After any other error the player is
// back on s as it was, with the same structs. done may be nil.
//
// Both servers need ranges of netIds that do not overlap, and the same tick rate, quantum and
// plane. A host and a client of the first release get [ErrCannotFollow].
func (s *Server) Transfer(c *Conn, to Destination, done func(error)) error {
	all := &s.transfers
	switch err := s.checkOpen(c); {
	case err != nil:
		return err
	case c.isHost:
		return fmt.Errorf("%w: it is a host, which shares this server's objects", ErrCannotFollow)
	case !c.peer.Current():
		return fmt.Errorf("%w: it is of the first release, which has no transfers", ErrCannotFollow)
	case c.leaving != nil:
		return fmt.Errorf("%w for connection %d", ErrTransferring, c.id)
	case !s.objects.IDs.Ranged():
		return errors.New("kagami: a transfer keeps its netIds, so each server needs a range of its own: set Config.IDs")
	case to.Send == nil:
		return errors.New("kagami: Destination.Send is nil")
	case max(len(to.Address), len(to.Route)) > wire.MaxPlaceBytes:
		return fmt.Errorf("kagami: a Destination's Address and Route may take %d bytes each", wire.MaxPlaceBytes)
	case len(all.outgoing) >= s.config.Limits.Connections:
		return fmt.Errorf("%w: %d transfers wait for their targets", transport.ErrFull, len(all.outgoing))
	}
	all.count++
	t := &outgoing{server: s, conn: c, to: to, done: done, number: all.count, deadline: s.probe.Now().Add(s.config.Limits.TransferTimeout)}
	rand.Read(t.id[:])
	c.leaving, all.outgoing = t, append(all.outgoing, t)
	t.ask(offering, transfer.Offer, s.terms().Append(nil))
	return nil
}

func (s *Server) terms() transfer.Terms {
	welcome, ids := s.welcome, s.objects.IDs.Range
	welcome.Current, welcome.Ticket = true, wire.Ticket{}
	return transfer.Terms{Timeout: s.config.Limits.TransferTimeout, FirstID: ids.First, LastID: ids.Last, Welcome: &welcome}
}

// transfers is what a server keeps as a source and as a target.
type transfers struct {
	outgoing []*outgoing
	count    uint64 // of those that were ever started
	// frozen holds the objects that may yet be thawed.
	frozen map[*state.Entity]bool
	arrivals
}

// eachTransfer visits the outgoing transfers, and drops those that have finished.
func (s *Server) eachTransfer(visit func(*outgoing)) {
	if all := &s.transfers; len(all.outgoing) > 0 {
		all.outgoing = slices.DeleteFunc(all.outgoing, func(t *outgoing) bool { return t.stage == finished })
		panics.Each(s.config.Logger, all.outgoing, visit)
	}
}

// advanceTransfers is the transfers' share of the start of a tick.
func (s *Server) advanceTransfers(now time.Time) {
	s.transfers.expire(s, now)
	s.eachTransfer(func(t *outgoing) { t.advance(now) })
}

// prepareTransferFrames precedes the tick's frames.
func (s *Server) prepareTransferFrames() {
	for _, c := range s.transfers.arrived {
		s.replicator.NoteTeleports(&c.peer)
	}
	s.transfers.arrived = nil
	s.eachTransfer(func(t *outgoing) {
		// A catch-up frame acknowledges no inputs, so it cannot be the last.
		if t.check(); t.stage == following && t.failure == nil && !t.conn.peer.Absent() && !s.probe.Hooks.HoldFreezes {
			t.stage, t.inWorld, t.epoch = suspended, t.conn.peer.Observer.Active(), t.conn.peer.Epoch()
			t.conn.peer.Suspend()
		}
	})
}

// freezeTransfers follows the tick's frames.
func (s *Server) freezeTransfers() {
	s.eachTransfer(func(t *outgoing) {
		if t.check(); t.stage == suspended && t.failure == nil {
			t.freeze()
		}
		t.sendIfDue(s.probe.Now())
	})
}

// abortTransfers thaws the frozen players at shutdown, while objects can still be spawned.
func (s *Server) abortTransfers() {
	s.eachTransfer(func(t *outgoing) {
		if t.stage < committed {
			t.leave()
		}
	})
}

// endTransfers follows the end of every connection, at shutdown.
func (s *Server) endTransfers() {
	s.transfers.refuseAll(s)
	s.eachTransfer(func(t *outgoing) {
		if t.stage == delivering {
			t.finish(fmt.Errorf("%w: %w", ErrUnconfirmed, ErrClosed))
		} else {
			s.steps(func() { t.sendIfDue(s.probe.Now()) }, func() { t.finish(nil) })
		}
	})
}

package cluster

import (
	"maps"
	"slices"
	"time"

	"github.com/kagami/kagami/internal/save"
	"github.com/kagami/kagami/internal/transfer"
	"github.com/kagami/kagami/netserver/cluster/internal/bus"
	"github.com/kagami/kagami/netserver/cluster/internal/store"
)

// arrivals is what a zone keeps as the target of handovers.
type arrivals struct {
	// received counts each zone's handovers, so that none is taken twice. durable is that of the last commit.
	received, durable map[string]uint64
	// held are objects that were handed over, and did not fit the schema after all.
	held     []store.Handover
	expected map[transfer.ID]*expectation
}

// An expectation is a player that this zone has checked, and whose commit is yet to come.
type expectation struct {
	cancel     transfer.Message
	since      time.Time
	broadcasts []letter // since then
}

// receiveTransfer takes any step but the commit, which comes only in a delivery.
func (z *Zone) receiveTransfer(m bus.Message) {
	a := &z.arrivals
	request, err := transfer.Parse(m.Body)
	if err != nil || request.Answer || request.Step == transfer.Commit {
		z.warn("dropping a message of a transfer", "step", request.Step, "err", err)
		return
	}
	if z.phase > running && request.Step != transfer.Cancel && a.expected[request.ID] == nil {
		z.parts.Host.Answer(transfer.Message{Step: transfer.Cancel, ID: request.ID, Ticket: request.Ticket})
		m.Answer(transfer.Message{Step: request.Step, Answer: true, ID: request.ID, Body: []byte("the zone is leaving its node")}.Bytes())
		return
	}
	answer := z.parts.Host.Answer(request)
	switch {
	case !answer.Ticket.Valid():
		delete(a.expected, request.ID)
	case request.Step == transfer.Prepare && a.expected[request.ID] == nil:
		if a.expected == nil {
			a.expected = map[transfer.ID]*expectation{}
		}
		a.expected[request.ID] = &expectation{cancel: transfer.Message{Step: transfer.Cancel, ID: request.ID, Ticket: request.Ticket}, since: time.Now()}
	}
	m.Answer(answer.Bytes())
}

// expireArrivals turns away the clients of a source that has died before its commit. It waits long
// enough for another node to take that zone, and to deliver what was committed.
func (z *Zone) expireArrivals(now time.Time) {
	maps.DeleteFunc(z.arrivals.expected, func(_ transfer.ID, e *expectation) bool {
		expired := now.Sub(e.since) > z.config.Lease*3/2
		if expired {
			z.parts.Host.Answer(e.cancel)
		}
		return expired
	})
}

func (z *Zone) receiveDelivery(m bus.Message, d delivery) {
	a := &z.arrivals
	for _, h := range d.Handovers {
		if h.Sequence != a.received[d.From]+1 {
			continue
		}
		snap, err := save.Parse(h.Objects)
		if err != nil { // it stays in the sender's outbox
			z.warn("a handover cannot be read", "from", d.From, "err", err)
			break
		}
		if z.parts.Saves.MustWait(snap) {
			break
		}
		a.received[d.From]++
		z.checkpoints.bringForward(receiptPause) // until then the handover is in each of its sender's cuts
		z.land(h, snap)
		z.term.node.stats.add(func(s *Stats) { s.Deliveries++ })
	}
	m.Answer(store.Encode(receipt{Received: a.received[d.From], Durable: a.durable[d.From]}))
}

// land takes a handover, whose objects are snap. A player whose client is not waiting here is logged out.
func (z *Zone) land(h store.Handover, snap *save.Snapshot) {
	if h.Player != nil {
		m := z.players.add(*h.Player)
		if z.arrive(m, h) {
			return
		}
		parts := snap.Partition(2, func(o save.Summary) int {
			if o.Player && m.User != "" || o.Owned && !o.OutlivesOwner {
				return 1
			}
			return 0
		})
		snap = parts[0]
		m.keep(parts[1])
	}
	if err := z.spawn(snap); err != nil {
		z.logger.Error("kagami: cluster: objects were handed over but cannot be spawned, and are kept for the zone's next start", "err", err)
		z.arrivals.held = append(z.arrivals.held, store.Handover{Objects: snap.Bytes()})
	}
}

// arrive commits a member's transfer, if this instance has prepared it.
func (z *Zone) arrive(m *member, h store.Handover) bool {
	commit, err := transfer.Parse(h.Commit)
	e := z.arrivals.expected[commit.ID]
	if err != nil || e == nil {
		return false
	}
	delete(z.arrivals.expected, commit.ID)
	z.players.connecting = m
	answer := z.parts.Host.Answer(commit)
	if z.players.connecting = nil; !answer.Ticket.Valid() {
		z.warn("a player has arrived without its client, and is logged out", "user", m.User, "err", string(answer.Body))
		return false
	}
	m.heard = slices.Clip(h.Heard)
	for _, l := range e.broadcasts {
		z.broadcast(l, []*member{m})
	}
	return true
}

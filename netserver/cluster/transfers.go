package cluster

import (
	"errors"
	"fmt"
	"time"

	"github.com/kagami/kagami/internal/transfer"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/cluster/internal/store"
)

// After each failed crossing a player waits twice as long for the next, within these.
const (
	firstCrossingPause = 250 * time.Millisecond
	crossingDoublings  = 5
)

// A crossing is a member's transfer. Its offer and its preparation go straight to the target. Its
// commit goes through the outbox, so the target runs the player only once this zone has saved that it left.
type crossing struct {
	zone    *Zone
	member  *member
	address string // of the target, on the bus
	// to and holder are the zone, and the node whose address the client gets. A move has neither.
	to, holder string
	objects    []byte // as they were frozen
	heard      []uint64
	commit     func(store.Handover)
}

func (m *member) mayCross(now time.Time) bool {
	return !m.gone && m.crossing == nil && m.next == nil && m.ticket == "" && m.conn.Err() == nil && !m.conn.IsInterrupted() && now.After(m.retry)
}

func (z *Zone) cross(m *member, to string) {
	node, known := z.term.view.holder(to)
	if !known {
		return
	}
	target := netserver.Destination{Address: z.term.addressFor(node.ID, node.Address), Route: routePrefix + to}
	z.transfer(m, target, zoneAddress(to), func(h store.Handover) {
		h.To = to
		z.send(h)
		z.term.node.stats.add(func(s *Stats) { s.PlayerHandovers++ })
	})
	if c := m.crossing; c != nil {
		c.to, c.holder = to, node.ID
	}
}

// transfer starts to send a member to a target. commit takes it once it has left.
func (z *Zone) transfer(m *member, target netserver.Destination, address string, commit func(store.Handover)) {
	c := &crossing{zone: z, member: m, address: address, commit: commit}
	m.crossing, target.Send = c, c.send
	if err := z.Transfer(m.conn, target, c.done); err != nil {
		c.done(err)
	}
}

func (c *crossing) done(err error) {
	z, m := c.zone, c.member
	if m.crossing, m.heard = nil, nil; err == nil || z.phase == closing {
		return
	}
	m.retry = time.Now().Add(firstCrossingPause << min(m.failures, crossingDoublings))
	m.failures++
	z.term.node.stats.add(func(s *Stats) { s.HandoversFailed++ })
	if z.move != nil {
		z.move.lastErr = err
	}
	if !errors.Is(err, netserver.ErrDisconnected) {
		z.warn("a player cannot cross yet, and plays on here", "user", m.User, "err", err)
	}
}

func (c *crossing) send(message []byte, reply func([]byte)) error {
	z, m := c.zone, c.member
	request, err := transfer.Parse(message)
	switch {
	case err != nil:
		return err
	case z.phase == closing && request.Step != transfer.Cancel:
		return errStopped
	case request.Step == transfer.Offer && c.to != "":
		// Its successor would answer a repeated offer, and the client would then dial the dead node.
		if node, _ := z.term.view.holder(c.to); node.ID != c.holder {
			return fmt.Errorf("the zone %q has lost its node", c.to)
		}
	case request.Step == transfer.Prepare:
		c.objects = z.parts.Host.Frozen(m.conn.ID())
	case request.Step == transfer.Commit:
		if !m.gone {
			if len(m.Save) == 0 {
				m.Scene = m.conn.Scene()
			}
			c.commit(store.Handover{Player: z.players.remove(m), Objects: c.objects, Commit: message, Heard: c.heard})
		}
		reply(transfer.Message{Step: request.Step, Answer: true, ID: request.ID, Ticket: request.Ticket}.Bytes())
		return nil
	}
	z.term.bus.Ask(c.address, kindTransfer, message, transferAskTime, func(answer []byte, err error) {
		if err == nil { // or else the server asks again
			z.post(func() {
				if reply(answer); z.phase != closing {
					z.parts.Host.RunJobs()
				}
			})
		}
	})
	return nil
}

// transferAskTime outlasts the server's own pauses between attempts, so a slow answer still counts.
const transferAskTime = 5 * time.Second

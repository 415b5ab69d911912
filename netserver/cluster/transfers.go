package cluster

import (
	"cmp"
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
	target  crossingTarget
	objects []byte // as they were frozen
	heard   []uint64
	commit  func(store.Handover)
}

// A crossingTarget is the instance of a zone that a member is sent to.
type crossingTarget struct {
	zone    string
	node    store.Node // which the client dials
	standby string     // its address on the bus, in a move; "" for the instance that runs the zone
}

func (t *crossingTarget) busAddress() string { return cmp.Or(t.standby, zoneAddress(t.zone)) }

func (m *member) mayCross(now time.Time) bool {
	return !m.gone && m.crossing == nil && m.next == nil && m.ticket == "" && m.conn.Err() == nil && !m.conn.IsInterrupted() && now.After(m.retry)
}

func (z *Zone) cross(m *member, to string) {
	node, known := z.term.view.holder(to)
	if !known {
		return
	}
	z.transfer(m, crossingTarget{zone: to, node: node}, func(h store.Handover) {
		h.To = to
		z.send(h)
		z.term.node.stats.add(func(s *Stats) { s.PlayerHandovers++ })
	})
}

// transfer starts to send a member to a target. commit takes it once it has left.
func (z *Zone) transfer(m *member, target crossingTarget, commit func(store.Handover)) {
	c := &crossing{zone: z, member: m, target: target, commit: commit}
	m.crossing = c
	to := netserver.Destination{Address: z.term.addressFor(target.node.ID, target.node.Address), Route: routePrefix + target.zone, Send: c.send}
	if err := z.Transfer(m.conn, to, c.done); err != nil {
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
	case request.Step == transfer.Offer && c.target.standby == "":
		// Its successor would answer a repeated offer, and the client would then dial the dead node.
		if node, _ := z.term.view.holder(c.target.zone); node.ID != c.target.node.ID {
			return fmt.Errorf("the zone %q has lost its node", c.target.zone)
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
	z.term.bus.Ask(c.target.busAddress(), kindTransfer, message, transferAskTime, func(answer []byte, err error) {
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

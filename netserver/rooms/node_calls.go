package rooms

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/roomwire"
	"github.com/kagami/kagami/message/lobby"
)

const (
	// An order fails after orderTimeout, in case it or its outcome was lost. A matchmaker has
	// longer, as it makes orders of its own.
	orderTimeout = 3 * time.Second
	matchTimeout = 10 * time.Second
	// A seat follows a visitor that is changing nodes for deliveryTimeout on each, and over maxHops.
	deliveryTimeout = 3 * time.Second
	maxHops         = 4
)

// A call is an order that another node has yet to answer.
type call struct {
	to       string
	seats    int
	deadline time.Duration
	done     func(placement, error)
}

type heldDelivery struct {
	delivery
	deadline time.Duration
}

var errNoAnswer = roomwire.Failf(lobby.ErrUnavailable, "another node does not answer")

// order has a node, which may be this one, fill an order. It calls done once.
func (n *node) order(to string, o order, group []*visitor, done func(placement, error)) {
	if to == n.Node {
		n.fill(o, group, done)
		return
	}
	if !n.isAlive(to) {
		done(placement{}, errNoAnswer)
		return
	}
	r := &request{order: o}
	for _, v := range group {
		g, err := n.describe(v)
		if err != nil {
			done(placement{}, err)
			return
		}
		r.Guests = append(r.Guests, g)
	}
	timeout := orderTimeout
	if o.Kind == findMatch {
		timeout = matchTimeout
	}
	n.lastCall++
	number := n.lastCall
	n.placing.calls[number] = &call{to, len(group), n.clock + timeout, done}
	n.placing.expected[to] += len(group)
	n.outbox = append(n.outbox, letter{to, n.seal(envelope{Call: number, Order: r}), func(err error) {
		n.logger.Warn("kagami: an order for seats cannot be sent", "peer", to, "err", err)
		n.finishCall(number, placement{}, errNoAnswer)
	}})
}

// fill serves an order here. A panic in the game's hooks fails only that order, whose client may be elsewhere.
func (n *node) fill(o order, group []*visitor, done func(placement, error)) {
	if at := slices.IndexFunc(group, func(v *visitor) bool { return v.fault != nil }); at >= 0 {
		done(placement{}, group[at].fault)
		return
	}
	if o.Kind == findMatch {
		n.match(&search{options: o.Options, group: group, done: done})
		return
	}
	p, err := placement{}, roomwire.Failf(lobby.ErrInternal, "the game has failed")
	panics.Contain(n.logger, func() { p, err = n.server.serve(o, group) })
	done(p, err)
}

func (n *node) takeOrder(e *envelope) {
	var group []*visitor
	for _, g := range e.Order.Guests {
		v := n.visitors[g.Key]
		if p := n.peers[g.Node]; v == nil && p != nil {
			v = p.guests[g.Key] // so that the game's hooks find its party
		}
		if v == nil {
			v = n.standIn(g)
		}
		group = append(group, v)
	}
	n.fill(e.Order.order, group, func(p placement, err error) { n.post(e.From, envelope{Call: e.Call, Outcome: outcomeOf(p, err)}) })
}

func (n *node) takeOutcome(number uint64, o *outcome) {
	switch c := n.placing.calls[number]; {
	case o.Failure != nil:
		n.finishCall(number, placement{}, roomwire.Received(o.Failure))
	case c != nil && len(o.Placement.Tickets) == c.seats:
		n.finishCall(number, o.Placement, nil)
	default: // it has come too late, and nobody will take these seats
		for i := range o.Placement.Tickets {
			n.revoke(o.Placement.grant(i))
		}
	}
}

func (n *node) finishCall(number uint64, p placement, err error) {
	if c := n.placing.calls[number]; c != nil {
		delete(n.placing.calls, number)
		addTo(n.placing.expected, c.to, -c.seats)
		panics.Contain(n.logger, func() { c.done(p, err) })
	}
}

func (n *node) expireCalls() {
	n.failCalls(func(c *call) bool { return n.clock >= c.deadline || !n.isAlive(c.to) })
}

func (n *node) failCalls(due func(*call) bool) {
	err := errNoAnswer
	if n.server.isClosed() {
		err = errClosing
	}
	for _, number := range slices.Sorted(maps.Keys(n.placing.calls)) {
		if c := n.placing.calls[number]; c != nil && due(c) {
			n.finishCall(number, placement{}, err)
		}
	}
}

var errClosing = roomwire.Failf(lobby.ErrUnavailable, "the node is closing")

// worthRetrying reports whether another node might succeed where one has failed.
func (n *node) worthRetrying(err error) bool {
	return !n.server.isClosed() && (errors.Is(err, lobby.ErrUnavailable) || errors.Is(err, lobby.ErrTooManyRooms))
}

// revoke voids a ticket. If word of that is lost, the ticket expires.
func (n *node) revoke(g grant) {
	switch {
	case g.Ticket == "":
	case g.Node == n.Node:
		n.server.directory.revoke(g.Ticket)
	default:
		n.post(g.Node, envelope{Revoke: g.Ticket})
	}
}

// deliver takes a seat to a visitor. last is the node on which that was seen, if it is another.
func (n *node) deliver(d delivery, last string) {
	if !n.tryDelivery(d, last) {
		n.placing.deliveries = append(n.placing.deliveries, heldDelivery{d, n.clock + deliveryTimeout})
	}
}

// tryDelivery reports false while the visitor is between two nodes, or nowhere.
func (n *node) tryDelivery(d delivery, last string) bool {
	if v := n.visitors[d.Key]; v != nil {
		here := v.conn.Err() == nil || v.isGone()
		if here {
			n.server.sendSeat(v, d.Grant)
		}
		return here
	}
	if went, ok := n.moving.went[d.Key]; ok {
		last = went.node
	}
	if d.Hops++; last == "" || d.Hops > maxHops {
		return false
	}
	n.post(last, envelope{Delivery: &d})
	return true
}

func (n *node) retryDeliveries() {
	n.placing.deliveries = slices.DeleteFunc(n.placing.deliveries, func(d heldDelivery) bool {
		if n.clock >= d.deadline {
			n.revoke(d.Grant)
			return true
		}
		return n.tryDelivery(d.delivery, "")
	})
}

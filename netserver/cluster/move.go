package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/netserver/cluster/internal/store"
	"github.com/kagami/kagami/transport"
)

// gatherTime is how long the clients that have reached the standby hold their inputs for the others.
const gatherTime = 3 * time.Second

// A move takes a whole zone to its standby on another node. Every client dials the standby first.
// Then all players are frozen in one tick, and go with the zone's last cut.
type move struct {
	ctx      context.Context
	node     store.Node
	instance string
	failed   chan error

	accepted bool // the standby has tried the zone's objects
	deadline time.Time
	lastErr  error // of a transfer
	left     []movedPlayer
}

type movedPlayer struct {
	store.Handover
	depth int // how many ancestors its player had
}

// handovers returns the players that have left, each after those that it may be riding on.
func (mv *move) handovers() (list []store.Handover) {
	slices.SortStableFunc(mv.left, func(a, b movedPlayer) int { return cmp.Compare(a.depth, b.depth) })
	for _, p := range mv.left {
		list = append(list, p.Handover)
	}
	return list
}

func (z *Zone) startMove(mv *move) {
	if z.phase != running {
		mv.failed <- errors.New("it is starting or stopping")
		return
	}
	z.move, z.phase, mv.deadline = mv, settling, time.Now().Add(ticketTime)
	snap, err := z.captureLast()
	if err != nil {
		z.abortMove(err)
		return
	}
	ask(z, mv.instance, kindOffer, store.Encode(offer{[][]byte{snap.Bytes()}}), setupTime, func(answer verdicts, err error) {
		switch {
		case z.move != mv:
		case err != nil || len(answer.Refusals) != 1:
			z.abortMove(fmt.Errorf("the node at %s: %w", mv.node.Address, err))
		case answer.Refusals[0] != "":
			z.abortMove(fmt.Errorf("the node at %s cannot load it: %s", mv.node.Address, answer.Refusals[0]))
		default:
			mv.accepted = true
		}
	})
}

// abortMove lets the zone run on here. No player is frozen yet.
func (z *Zone) abortMove(cause error) {
	mv := z.move
	if z.phase == gathering {
		z.eachConnected(func(m *member) { z.parts.Host.FailTransfer(m.conn.ID(), cause) })
	}
	z.move, z.phase, z.parts.Hooks.HoldFreezes = nil, running, false
	_ = z.term.bus.Send(mv.instance, kindDismiss, nil) // or else it ends by itself
	mv.failed <- cause
}

func (z *Zone) eachConnected(visit func(*member)) {
	for _, m := range z.players.list {
		if !m.gone && m.conn != nil {
			visit(m)
		}
	}
}

// advanceMove follows each tick of a zone that is moving or stopping.
func (z *Zone) advanceMove(now time.Time) {
	switch mv := z.move; {
	case z.phase == emptying:
	case mv.ctx.Err() != nil:
		z.abortMove(context.Cause(mv.ctx))
	case z.phase == gathering:
		z.checkGathered(now)
	case mv.accepted && z.checkpoints.canCommit(now) && (z.isSettled() || now.After(mv.deadline)):
		z.gather(now)
	}
	if z.phase == emptying {
		z.endConnections()
	}
}

// isSettled reports whether no client is on its way in or out.
func (z *Zone) isSettled() bool {
	return len(z.arrivals.expected)+len(z.players.tickets) == 0 &&
		!slices.ContainsFunc(z.players.list, func(m *member) bool { return !m.gone && (m.crossing != nil || m.next != nil) })
}

func (z *Zone) gather(now time.Time) {
	mv := z.move
	z.phase, z.parts.Hooks.HoldFreezes, mv.deadline, mv.lastErr = gathering, true, now.Add(gatherTime), nil
	z.players.expireTickets(now.Add(ticketTime))
	z.eachConnected(func(m *member) {
		if m.crossing != nil || m.next != nil || m.conn.Err() != nil || m.conn.IsInterrupted() {
			return
		}
		depth := 0
		for e := cast.EntityOf(m.conn.Player()); e != nil && e.Parent() != nil; e = e.Parent() {
			depth++
		}
		z.transfer(m, crossingTarget{zone: z.area.Name, node: mv.node, standby: mv.instance}, func(h store.Handover) {
			mv.left = append(mv.left, movedPlayer{h, depth})
		})
	})
}

// checkGathered goes on without a few clients that cannot follow, but not without most.
func (z *Zone) checkGathered(now time.Time) {
	var following, dialling, staying int
	z.eachConnected(func(m *member) {
		switch {
		case z.parts.Host.IsFollowing(m.conn.ID()):
			following++
		case m.conn.Err() != nil || m.conn.IsInterrupted():
		case m.crossing != nil:
			dialling++
		default:
			staying++
		}
	})
	switch mv := z.move; {
	case dialling > 0 && now.Before(mv.deadline):
	case dialling+staying > following:
		cause := cmp.Or(mv.lastErr, error(transport.ErrTimeout))
		z.abortMove(fmt.Errorf("%d of its %d clients cannot reach the node at %s: %w", dialling+staying, dialling+staying+following, mv.node.Address, cause))
	default:
		z.phase, z.parts.Hooks.HoldFreezes = emptying, false
	}
}

// endConnections logs out all who are not going with a move.
func (z *Zone) endConnections() {
	z.players.expireTickets(time.Now().Add(ticketTime))
	for c := range z.Conns() {
		if z.move == nil || !z.parts.Host.IsFollowing(c.ID()) {
			z.parts.Host.End(c.ID(), transport.ErrShutdown)
		}
	}
}

func (z *Zone) isEmpty() bool { return len(z.players.byConn) == 0 }

// announceMove follows the last commit.
func (z *Zone) announceMove() {
	if mv := z.move; mv != nil {
		_ = z.term.bus.Send(nodeAddress(mv.node.ID), kindMoved, nil) // or else it finds out a little later
		z.term.node.stats.add(func(s *Stats) { s.ZonesMoved++ })
		z.logger.Info("kagami: cluster: a zone has moved", "to", mv.node.Address, "players", len(mv.left))
	}
}

// stop ends the zone on this node, with a last save.
func (z *Zone) stop() {
	switch z.phase {
	case standingBy:
		z.cancel(errStopped)
	case settling, gathering:
		z.abortMove(errStopped)
		fallthrough
	case running:
		z.phase = emptying
		z.endConnections()
	case emptying, closing:
	}
}

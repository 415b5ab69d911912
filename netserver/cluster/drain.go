package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kagami/kagami/netserver/cluster/internal/bus"
	"github.com/kagami/kagami/netserver/cluster/internal/store"
)

const (
	// standbyTime is how long a standby waits for its zone. It outlasts every step of a move.
	standbyTime = time.Minute
	// setupTime is how long another node may take to set a standby up, and to try a whole zone on it.
	setupTime = 10 * time.Second
	// lastCutTime is how long Drain outlasts its context, for a move that is too far on to be called off.
	lastCutTime = 2 * time.Second
)

// Drain moves the node's zones to other nodes, one by one, with their players connected. From then
// on the node takes no zones, but still takes logins. Once Drain returns nil, end [Node.Run].
//
// Drain waits while no other node has room. If it gives up, because ctx ends or another node cannot
// take a zone, the zones that are left run on here, and the node takes zones again. A zone whose
// players are frozen already still moves, once NATS has stored it.
//
// A node that has rooms takes no new ones. Drain sends its lobby's clients to other nodes, and
// waits for its rooms to end.
func (n *Node) Drain(ctx context.Context) error {
	if n.lobby != nil {
		return n.drainWithLobby(ctx)
	}
	return n.drainZones(ctx)
}

var errDraining = errors.New("kagami: cluster: the node is draining already")

func (n *Node) drainZones(ctx context.Context) (err error) {
	t := n.term.Load()
	if t == nil {
		return errNotJoined
	}
	if !n.draining.CompareAndSwap(false, true) && len(t.allZones()) > 0 {
		return errDraining
	}
	defer func() {
		n.draining.Store(err == nil)
		t.changed.raise()
	}()
	t.changed.raise()
	t.logger.Info("kagami: cluster: draining")
	t.starting.Lock() // a zone that is being made is then in the list
	zones := t.allZones()
	t.starting.Unlock()
	for _, z := range zones {
		if err := t.moveAway(ctx, z); err != nil {
			return fmt.Errorf("kagami: cluster: moving the zone %q: %w", z.area.Name, err)
		}
	}
	return nil
}

func (t *term) moveAway(ctx context.Context, z *Zone) error {
	mv := &move{ctx: ctx, failed: make(chan error, 1)}
	err := keepTrying(ctx, func() (done bool, err error) {
		if z.ctx.Err() != nil || !z.started.Load() {
			return z.ctx.Err() != nil, errors.New("it is on its way here")
		}
		node := leastLoaded(slices.DeleteFunc(t.view.live(), func(node store.Node) bool { return node.ID == t.id }))
		if node == nil {
			return false, errors.New("no other node has room for it")
		}
		answer, err := request[standby](ctx, t, nodeAddress(node.ID), kindStandBy, []byte(z.area.Name), setupTime)
		if answer.Refusal != "" {
			return !answer.NoRoom, fmt.Errorf("the node at %s refuses: %s", node.Address, answer.Refusal)
		}
		mv.node, mv.instance = *node, answer.Instance
		return err == nil, err
	})
	if err == nil {
		z.post(func() { z.startMove(mv) })
		err = mv.wait(z)
	}
	if cause := context.Cause(z.ctx); errors.Is(cause, errStopped) {
		<-z.ended
		return nil
	} else if cause != nil {
		return cause
	}
	return err
}

// wait gives a move a moment to finish or to be called off, once its context has ended.
func (mv *move) wait(z *Zone) error {
	var late <-chan time.Time
	for ended := mv.ctx.Done(); ; {
		select {
		case err := <-mv.failed:
			return err
		case <-z.ctx.Done():
			return nil
		case <-ended:
			ended, late = nil, time.After(lastCutTime)
		case <-late:
			return fmt.Errorf("it has stopped playing here, and is not saved yet: %w", context.Cause(mv.ctx))
		}
	}
}

// standBy answers the node that wants to move a zone here.
func (z *Zone) standBy(m bus.Message) {
	if z.phase != standingBy || !z.alive() {
		refuseStandby(m, errNoRoom)
		return
	}
	z.standsUntil = time.Now().Add(standbyTime)
	m.Answer(store.Encode(standby{Instance: z.instance}))
}

func refuseStandby(m bus.Message, why error) {
	m.Answer(store.Encode(standby{Refusal: why.Error(), NoRoom: errors.Is(why, errNoRoom)}))
}

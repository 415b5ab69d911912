package rooms

import (
	"errors"
	"maps"
	"time"

	"github.com/kagami/kagami/internal/roomlink"
	"github.com/kagami/kagami/internal/transfer"
	"github.com/kagami/kagami/netserver"
)

const (
	// maxMoves bounds the transfers at once, so that a target's handshakes do not fill up.
	maxMoves = 512
	// A visitor whose transfer has failed is tried again after movePause. Where it went is
	// remembered for wentMemory, for the seats that are still sent here.
	movePause  = 2 * time.Second
	wentMemory = matchTimeout + 2*orderTimeout
	// A drained node lingers, for the messages that were sent before the others knew.
	linger = heartbeat
)

// moving is what a node keeps to send its visitors to other nodes, and to take theirs.
type moving struct {
	replies map[uint64]func(answer []byte) // of the transfers under way
	bound   map[string]int                 // how many of those go to each node
	retryAt map[string]time.Duration       // by key
	went    map[string]departure           // by key
	arrived *visitor                       // by the message that is being answered
	busyAt  time.Duration
}

type departure struct {
	node  string
	until time.Duration
}

func newMoving() moving {
	return moving{
		replies: map[uint64]func([]byte){}, bound: map[string]int{}, retryAt: map[string]time.Duration{}, went: map[string]departure{},
	}
}

func (n *node) SetDraining(draining bool) (changed bool) {
	d := n.server.directory
	d.mu.Lock()
	defer d.mu.Unlock()
	changed, d.draining = d.draining != draining, draining
	for _, e := range d.rooms {
		if e.room != nil && e.played {
			d.touch(e)
		}
	}
	return changed
}

func (n *node) IsDrained() bool { return n.drained.Load() && n.server.IsDraining() }

// drain is a draining node's share of a tick.
func (n *node) drain() {
	m, d := &n.moving, n.server.directory
	d.mu.Lock()
	draining, rooms := d.draining, d.alive
	d.mu.Unlock()
	if !draining || rooms+len(n.visitors)+len(n.placing.calls)+len(n.placing.deliveries) > 0 {
		m.busyAt = n.clock
	}
	n.drained.Store(n.clock-m.busyAt >= linger)
	maps.DeleteFunc(m.went, func(_ string, went departure) bool { return n.clock >= went.until })
	maps.DeleteFunc(m.retryAt, func(_ string, at time.Duration) bool { return n.clock >= at })
	if !draining {
		return
	}
	for _, v := range n.visitors {
		if _, waits := m.retryAt[v.key]; waits || v.moving || len(v.turns) > 0 || v.conn.IsInterrupted() {
			continue
		}
		to := n.emptiestLobby()
		if to == nil || len(m.replies) >= maxMoves {
			return
		}
		n.move(v, to)
	}
}

func (n *node) emptiestLobby() (best *peer) {
	visitors := func(p *peer) int { return p.status.Visitors + n.moving.bound[p.name] }
	for _, p := range n.peers {
		if !p.status.Draining && n.isAlive(p.name) && (best == nil || visitors(p) < visitors(best)) {
			best = p
		}
	}
	return best
}

var errAwaitsSeat = errors.New("the client has asked for a seat meanwhile")

// move transfers a visitor. This node keeps its place in a party until the target has claimed that.
func (n *node) move(v *visitor, to *peer) {
	n.lastCall++
	m, number := &n.moving, n.lastCall
	send := func(message []byte, reply func([]byte)) error {
		// The commit would fail a request that is still open. None comes after the freeze.
		if parsed, _ := transfer.Parse(message); parsed.Step == transfer.Prepare && len(v.turns) > 0 {
			return errAwaitsSeat
		}
		mv := &move{Message: message, Key: v.key, User: v.user, Held: v.held, Rank: v.rank, Claim: v.claim}
		if v.party != nil {
			mv.Party = v.party.code
		}
		if _, open := m.replies[number]; open { // a cancel follows the outcome
			m.replies[number] = reply
		}
		return n.Send(to.name, n.seal(envelope{Call: number, Move: mv}))
	}
	done := func(err error) {
		delete(m.replies, number)
		addTo(m.bound, to.name, -1)
		if v.moving = false; err == nil || errors.Is(err, netserver.ErrUnconfirmed) {
			m.went[v.key] = departure{to.name, n.clock + wentMemory}
			n.server.forget(v)
		} else if m.retryAt[v.key] = n.clock + movePause; v.conn.Err() == nil && !errors.Is(err, errAwaitsSeat) {
			n.complain.Do(func() {
				n.logger.Warn("kagami: a client of a draining lobby cannot move", "conn", v.conn.ID(), "err", err)
			})
		}
	}
	v.moving, m.replies[number] = true, nil
	addTo(m.bound, to.name, 1)
	if err := n.server.Lobby.Transfer(v.conn, netserver.Destination{Address: to.status.Address, Route: roomlink.LobbyRoute, Send: send}, done); err != nil {
		done(err)
	}
}

// receiveMove runs on the link's goroutine. A message that the lobby cannot take is sent again.
func (n *node) receiveMove(e *envelope) {
	_ = n.server.Lobby.ReceiveTransfer(e.Move.Message, func(answer []byte) {
		v := n.moving.arrived
		n.moving.arrived = nil
		if parsed, _ := transfer.Parse(answer); v != nil && parsed.Step == transfer.Commit {
			n.adopt(v, e.Move)
		}
		n.post(e.From, envelope{Call: e.Call, Moved: answer})
	})
}

// adopt makes a visitor that has just arrived the one that it was.
func (n *node) adopt(v *visitor, mv *move) {
	delete(n.visitors, v.key)
	v.key, v.user, v.held, v.moved = mv.Key, mv.User, mv.Held, true
	n.visitors[v.key] = v
	if v.rank, v.claim = mv.Rank, mv.Claim+1; mv.Party == "" || n.server.claimPlace(v, mv.Party) != nil {
		n.server.announce(v)
	}
}

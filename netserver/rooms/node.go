package rooms

import (
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/kagami/kagami/internal/roomlink"
	"github.com/kagami/kagami/netserver"
)

const (
	heartbeat = 500 * time.Millisecond
	// A node that has been silent for suspectAfter gets no orders, and its open ones fail. After
	// forgetAfter its rooms leave the lists, and its visitors their parties.
	suspectAfter = 2500 * time.Millisecond
	forgetAfter  = 5 * time.Second
	// maxInboxBytes bounds the messages that wait for the lobby's next tick. Later ones count as lost.
	maxInboxBytes = 64 << 20
)

// A node is a lobby's part in a cluster. Each node keeps a copy of the others' rooms and parties,
// from which it answers lists and chooses rooms. Only a room's own node gives out its seats.
// It belongs to the lobby's goroutine, but for the methods of roomlink.Lobby.
type node struct {
	roomlink.Config
	server *Server
	logger *slog.Logger

	// clock leaves out most of a pause of this process, which is no sign that the others have died.
	clock    time.Duration
	lastTick time.Time
	peers    map[string]*peer
	visitors map[string]*visitor // this node's, by key
	// outbox follows the tick's update, so that an answer never comes before the change that it made.
	outbox   []letter
	lastCall uint64

	sharing  sharing
	placing  placing
	moving   moving
	inbox    atomic.Int64 // bytes
	drained  atomic.Bool
	complain rate.Sometimes
}

type letter struct {
	to   string
	data []byte
	// failed, if set, hears that it cannot be sent.
	failed func(error)
}

// link makes the server a node. Its lobby has an ExportSession, an ImportSession and a range of netIds.
func (s *Server) link(config roomlink.Config) roomlink.Lobby {
	n := &node{
		Config: config, server: s, logger: s.config.Lobby.Logger,
		peers: map[string]*peer{}, visitors: map[string]*visitor{},
		sharing: newSharing(), placing: newPlacing(), moving: newMoving(),
		complain: rate.Sometimes{Interval: time.Minute},
	}
	s.node, s.directory.unshared = n, map[*entry]bool{}
	s.Lobby.OnArrive(func(c *netserver.Conn) { n.moving.arrived = s.visitors[c] })
	return n
}

func (n *node) Receive(message []byte) {
	e, err := decodeEnvelope(message)
	switch {
	case err != nil:
		n.complain.Do(func() { n.logger.Warn("kagami: a lobby cannot read another's message", "err", err) })
		return
	case e.From == n.Node || e.Version != n.server.config.Lobby.Version: // its clients could not play here
		return
	case e.Move != nil:
		n.receiveMove(e)
		return
	}
	size := int64(len(message))
	if n.inbox.Add(size) > maxInboxBytes {
		n.inbox.Add(-size)
		n.complain.Do(func() { n.logger.Warn("kagami: a lobby is too far behind the other nodes, and drops their messages") })
		return
	}
	_ = n.server.Lobby.Do(func() { // one that has closed needs no news
		if n.inbox.Add(-size); !n.server.isClosed() {
			n.handle(e)
		}
	})
}

func (n *node) handle(e *envelope) {
	switch {
	case e.Update != nil:
		n.applyUpdate(e.From, e.Update)
	case e.WantAll:
		n.sharing.askers[e.From] = true
	case e.Order != nil:
		n.takeOrder(e)
	case e.Outcome != nil:
		n.takeOutcome(e.Call, e.Outcome)
	case e.Delivery != nil:
		n.deliver(*e.Delivery, "")
	case e.Revoke != "":
		n.server.directory.revoke(e.Revoke)
	case e.Moved != nil:
		if reply := n.moving.replies[e.Call]; reply != nil {
			reply(e.Moved)
		}
	case e.Goodbye && n.peers[e.From] != nil:
		n.forgetPeer(n.peers[e.From], "it has closed")
	}
}

// update ends each of the lobby's ticks.
func (n *node) update() {
	now := n.server.now()
	if !n.lastTick.IsZero() {
		n.clock += min(now.Sub(n.lastTick), time.Second)
	}
	n.lastTick = now
	n.expirePeers()
	n.expireCalls()
	n.retryDeliveries()
	n.drain()
	n.share()
	outbox := n.outbox
	n.outbox = nil
	for _, l := range outbox {
		if err := n.Send(l.to, l.data); err != nil && l.failed != nil {
			l.failed(err)
		}
	}
}

func (n *node) seal(e envelope) []byte {
	e.Format, e.Version, e.From = format, n.server.config.Lobby.Version, n.Node
	return encode(e)
}

func (n *node) post(to string, e envelope) {
	n.outbox = append(n.outbox, letter{to: to, data: n.seal(e)})
}

// leave follows the end of the lobby and of its rooms.
func (n *node) leave() {
	n.failCalls(func(*call) bool { return true })
	for _, l := range n.outbox { // the tickets that its visitors have given back
		_ = n.Send(l.to, l.data) // or else they expire
	}
	n.outbox = nil
	_ = n.Send(roomlink.Everybody, n.seal(envelope{Goodbye: true})) // or else its silence tells
}

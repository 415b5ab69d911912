package rooms

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/roomwire"
	"github.com/kagami/kagami/message/lobby"
)

// maxAttempts bounds the nodes that are asked for one new room, and the rooms of other nodes that
// one JoinOrCreate tries before it makes its own.
const maxAttempts = 3

// placing is what a node keeps while others fill its orders.
type placing struct {
	calls      map[uint64]*call
	expected   map[string]int // seats that are on order, by node
	promised   map[string]int // and by room
	forming    map[string]*forming
	deliveries []heldDelivery
}

func newPlacing() placing {
	return placing{calls: map[uint64]*call{}, expected: map[string]int{}, promised: map[string]int{}, forming: map[string]*forming{}}
}

// A forming room has been ordered for some options, but is not in the copy yet. Those who ask for
// the same meanwhile go to the same node, which seats them together.
type forming struct {
	node         string
	free, orders int
}

// A search is a JoinOrCreate, on its matchmaker.
type search struct {
	options lobby.Options
	group   []*visitor
	done    func(placement, error)
	rooms   []string // that have refused it
	nodes   []string // that have failed it
}

func (n *node) place(o order, group []*visitor, done func(placement, error)) {
	switch o.Kind {
	case createRoom:
		n.create(o, group, nil, done)
	case findMatch:
		matchmaker := n.matchmakerFor(o.Options)
		n.order(matchmaker, o, group, func(p placement, err error) {
			if errors.Is(err, errNoAnswer) && matchmaker != n.Node {
				n.fill(o, group, done)
			} else {
				done(p, err)
			}
		})
	default:
		if found := n.server.find(o, group); found != nil {
			n.order(cmp.Or(found.node, n.Node), o, group, done)
		} else {
			done(placement{}, o.notFound())
		}
	}
}

func (n *node) create(o order, group []*visitor, failed []string, done func(placement, error)) {
	to, err := n.leastLoaded(failed)
	if err != nil {
		done(placement{}, err)
		return
	}
	n.order(to, o, group, func(p placement, err error) {
		if n.worthRetrying(err) && len(failed)+1 < maxAttempts {
			n.create(o, group, append(failed, to), done)
		} else {
			done(p, err)
		}
	})
}

// leastLoaded returns the node with the fewest players among those that take new rooms. This one wins a tie.
func (n *node) leastLoaded(failed []string) (best string, err error) {
	least := 0
	err = roomwire.Failf(lobby.ErrUnavailable, "no node takes new rooms now")
	consider := func(name string, st status) {
		switch load := st.Load + n.placing.expected[name]; {
		case st.Draining || !n.isAlive(name):
		case st.Full:
			err = roomwire.Failf(lobby.ErrTooManyRooms, "every node has all the rooms that it may")
		case slices.Contains(failed, name):
		case best == "" || load < least || load == least && best != n.Node && name < best:
			best, least = name, load
		}
	}
	consider(n.Node, n.status())
	for _, p := range n.peers {
		consider(p.name, p.status)
	}
	if best == "" {
		return "", err
	}
	return best, nil
}

func keyOf(o lobby.Options) string { return fmt.Sprintf("%d %q", o.Seats, o.Data) } // fmt sorts a map

// matchmakerFor returns the node that serves every JoinOrCreate with these options, so that those
// who ask on different nodes at the same moment share a room. It is a rendezvous hash: a node that
// comes or goes changes only its own share.
func (n *node) matchmakerFor(o lobby.Options) string {
	key, best, highest := keyOf(o), n.Node, [sha256.Size]byte{}
	consider := func(name string, draining bool) {
		if weight := sha256.Sum256([]byte(name + " " + key)); !draining && n.isAlive(name) && bytes.Compare(weight[:], highest[:]) > 0 {
			best, highest = name, weight
		}
	}
	consider(n.Node, n.server.IsDraining())
	for _, p := range n.peers {
		consider(p.name, p.status.Draining)
	}
	return best
}

// match tries the oldest room that fits, on any node, and then the next.
func (n *node) match(s *search) {
	found, seats := n.nextRoom(s), len(s.group)
	if found == nil {
		n.form(s)
		return
	}
	id := found.info.ID
	addTo(n.placing.promised, id, seats)
	n.order(cmp.Or(found.node, n.Node), order{Kind: joinRoom, ID: id}, s.group, func(p placement, err error) {
		addTo(n.placing.promised, id, -seats)
		if err == nil || errors.Is(err, lobby.ErrTooManySeats) || n.server.isClosed() {
			s.done(p, err)
			return
		}
		if s.rooms = append(s.rooms, id); errors.Is(err, errNoAnswer) {
			s.nodes = append(s.nodes, found.node)
		}
		n.match(s)
	})
}

func (n *node) nextRoom(s *search) (next *candidate) {
	if len(s.rooms) >= maxAttempts {
		return nil
	}
	panics.Contain(n.logger, func() {
		for found := range n.server.directory.matches(s.options, s.group, n.placing.promised) {
			usable := n.isAlive(cmp.Or(found.node, n.Node)) && !slices.Contains(s.nodes, found.node) && !slices.Contains(s.rooms, found.info.ID)
			if usable && n.server.admit(found, s.group) == nil {
				next = found
				return
			}
		}
	})
	return next
}

// form orders a new room, or seats in one that is on order.
func (n *node) form(s *search) {
	key := keyOf(s.options)
	f := n.placing.forming[key]
	if f == nil || f.free < len(s.group) || slices.Contains(s.nodes, f.node) {
		to, err := n.leastLoaded(s.nodes)
		if err != nil {
			s.done(placement{}, err)
			return
		}
		f = &forming{node: to, free: cmp.Or(s.options.Seats, n.server.config.Room.Seats)}
		n.placing.forming[key] = f
	}
	f.free, f.orders = f.free-len(s.group), f.orders+1
	n.order(f.node, order{Kind: joinOrCreate, Options: s.options}, s.group, func(p placement, err error) {
		if f.orders--; f.orders == 0 && n.placing.forming[key] == f {
			delete(n.placing.forming, key)
		}
		if s.nodes = append(s.nodes, f.node); n.worthRetrying(err) && len(s.nodes) < maxAttempts {
			n.match(s)
		} else {
			s.done(p, err)
		}
	})
}

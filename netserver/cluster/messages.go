package cluster

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/netserver/cluster/internal/bus"
	"github.com/kagami/kagami/netserver/cluster/internal/store"
	"github.com/kagami/kagami/transport"
)

// maxHeard bounds the broadcasts that are remembered for one crossing player.
const maxHeard = 4096

// Handle sets a zone's handler of the messages of type M from [Node.SendToZone]. No client can
// reach it. It panics if M is not registered, or has a handler already.
func Handle[M any](z *Zone, handler func(m M)) {
	kind := registry.Handled[M](z.term.node.catalog)
	if z.handlers[kind.Name] != nil {
		panic(fmt.Sprintf("kagami: cluster: %s has a handler already", kind.Name))
	}
	if z.handlers == nil {
		z.handlers = map[string]func(letter) error{}
	}
	z.handlers[kind.Name] = func(l letter) error {
		m, err := registry.Decode[M](kind, l.Body, pack.MaxDepth)
		if err == nil {
			handler(m)
		}
		return err
	}
}

// SendToZone sends a message of a registered type to a zone's [Handle]. It does not wait. One node's
// messages to a zone arrive in order, and at most once: they are lost while the zone or NATS is down,
// and while the zone changes nodes.
func (n *Node) SendToZone(zone string, m any) error {
	if n.layout.index(zone) < 0 {
		return fmt.Errorf("kagami: cluster: there is no zone %q", zone)
	}
	return n.sendLetter(zoneAddress(zone), kindToZone, m, 0)
}

// Broadcast sends a message to every client in every zone, at most once, also to one that is
// crossing a border. It does not wait.
func (n *Node) Broadcast(m any) error { return n.sendLetter(everyZone, kindToAll, m, rand.Uint64()) }

func (n *Node) sendLetter(address string, kind bus.Kind, m any, id uint64) error {
	l, err := n.compose(m)
	if err != nil {
		return err
	}
	t := n.term.Load()
	if l.ID = id; t == nil {
		return errNotJoined
	}
	return t.bus.Send(address, kind, store.Encode(l))
}

func (n *Node) compose(m any) (l letter, err error) {
	kind, err := n.catalog.MessageOf(m)
	if err != nil {
		return l, err
	}
	if l.Body, err = pack.Append(nil, m); err == nil && len(l.Body) > transport.MaxPayload {
		err = fmt.Errorf("%w: it takes %d bytes, past %d", transport.ErrTooLarge, len(l.Body), transport.MaxPayload)
	}
	if l.Name = kind.Name; err != nil {
		return l, fmt.Errorf("kagami: cluster: message %s: %w", kind.Name, err)
	}
	return l, nil
}

// open returns a pointer to a letter's message.
func (n *Node) open(l letter) (any, error) {
	kind := n.catalog.MessageNamed(l.Name)
	if kind == nil {
		return nil, fmt.Errorf("the schema has no message %q", l.Name)
	}
	m := reflect.New(kind.Go).Interface()
	return m, pack.Decode(l.Body, m, pack.MaxDepth)
}

func (z *Zone) receiveLetter(m bus.Message, l letter) {
	switch handler := z.handlers[l.Name]; {
	case m.Kind == kindToPlayer:
		m.Answer(store.Encode(z.sendToPlayer(l)))
	case m.Kind == kindToAll:
		z.broadcast(l, z.players.list)
		for _, e := range z.arrivals.expected {
			if len(e.broadcasts) < maxHeard {
				e.broadcasts = append(e.broadcasts, l)
			}
		}
	case handler == nil:
		z.warn("a message to the zone has no handler", "message", l.Name)
	default:
		if err := handler(l); err != nil {
			z.warn("dropping a message to the zone", "err", err)
		}
	}
}

// broadcast sends a letter to the members that have not had it from the zone that they came from.
func (z *Zone) broadcast(l letter, members []*member) {
	message, err := z.term.node.open(l)
	if err != nil {
		z.warn("dropping a broadcast", "err", err)
		return
	}
	for _, m := range members {
		if m.gone || m.conn == nil || slices.Contains(m.heard, l.ID) {
			continue
		}
		if c := m.crossing; z.Send(m.conn, message) == nil && c != nil && len(c.heard) < maxHeard {
			c.heard = append(c.heard, l.ID)
		}
	}
}

func (z *Zone) sendToPlayer(l letter) outcome {
	message, err := z.term.node.open(l)
	switch m := z.players.byUser[l.User]; {
	case err != nil:
		return outcome{Refusal: err.Error()}
	case m == nil:
		return outcome{Moving: z.outbox.has(l.User) || z.phase != running}
	case m.conn == nil:
		return outcome{Offline: true}
	default:
		sent := z.Send(m.conn, message) == nil
		return outcome{Sent: sent, Moving: !sent}
	}
}

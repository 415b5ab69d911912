package ghost

import (
	"errors"
	"fmt"
	"maps"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// A Kind says what becomes of a Call in the zone that runs its target.
type Kind uint8

// The kinds of call.
const (
	ServerCall Kind = iota // for the handler that HandleCall has set
	Command                // from a client
	ToOwner                // a message to the target's owner or, if it is About an object, an RPC
	Kick                   // of the target's owner. The body is as in a request's failure

	kinds
)

// A Call is on its way to the zone that runs its Target.
type Call struct {
	Kind          Kind
	Target, About uint64 // netIds
	Message       string // by name
	Body          []byte
	Sender        Sender // of a Command

	hops uint8
	// ahead says that it has followed its target out of range, and may be there first.
	ahead bool
	since uint64 // the tick at which it came to this zone
}

// A Sender is what the zone that runs a command learns of the client.
type Sender struct {
	Player     uint64
	Viewpoints []uint64 // its others
	Pinned     bool     // the target is, to the client
	HasSession bool
	Session    []byte
	Address    string
}

// MaxViewpoints is how many of a Sender's viewpoints travel.
const MaxViewpoints = 64

// maxCallSize bounds a call, so that with a full batch before it, it fits NATS's default payload of 1 MiB.
const maxCallSize = 512 << 10

func (c *Call) size() int {
	const overhead = 64
	return overhead + len(c.Message) + len(c.Body) + len(c.Sender.Session) + len(c.Sender.Address) + 8*len(c.Sender.Viewpoints)
}

// A callQueue holds the calls that have yet to be run or sent on, in order.
type callQueue struct {
	list, spare []*Call
	count       int // in list, and in the list that is being routed
	bytes       int
	byTarget    map[uint64]int
	// departed are the objects that have lately gone out of range in a handover.
	departed map[uint64]departure
	batches  []batch
}

type departure struct {
	to *Zone
	at uint64
}

// A batch is a payload of calls that is being filled.
type batch struct {
	address string
	payload []byte
}

func newCallQueue() callQueue {
	return callQueue{byTarget: map[uint64]int{}, departed: map[uint64]departure{}}
}

// ErrUnknown is the error of a Call that has nowhere to go.
var ErrUnknown = errors.New("kagami: the object is neither in this zone nor a ghost here")

// Forward queues a call for its target, which may be a ghost. It keeps the call and its bytes.
func (b *Border) Forward(c *Call) error {
	q := &b.calls
	if c.size() > maxCallSize {
		b.stats.CallsDropped++
		return fmt.Errorf("%w: a call to another zone takes %d bytes, past %d", transport.ErrTooLarge, c.size(), maxCallSize)
	}
	if q.count == maxCalls || q.bytes+c.size() > maxCallBytes {
		b.stats.CallsDropped++
		return fmt.Errorf("%w: %d calls, of %d bytes, are waiting for other zones", transport.ErrFull, q.count, q.bytes)
	}
	c.since, q.list = b.now(), append(q.list, c)
	q.count, q.bytes = q.count+1, q.bytes+c.size()
	q.byTarget[c.Target]++
	return nil
}

func (b *Border) receiveCalls(calls []*Call) {
	for _, c := range calls {
		_ = b.Forward(c) // which counts one that it drops
	}
}

func (b *Border) depart(id uint64, to *Zone) { b.calls.departed[id] = departure{to, b.now()} }

// A Handler runs a ServerCall.
type Handler func(o identity.Object, body []byte) error

// HandleCall sets the handler of a message for the objects that a matcher names.
func (b *Border) HandleCall(matcher registry.Matcher, m *registry.Message, handler Handler) {
	b.handlers[m.Index].Add(b.server.Catalog, matcher, m, handler)
}

// Call sends a ServerCall to the object with that netId. If this server runs the object, and no
// earlier call waits for it, the handler runs at once.
func (b *Border) Call(id uint64, value any) error {
	m, err := b.server.Catalog.MessageOf(value)
	if err != nil {
		return err
	}
	c := &Call{Kind: ServerCall, Target: id, Message: m.Name}
	if c.Body, err = pack.Append(nil, value); err != nil {
		return fmt.Errorf("kagami: message %s: %w", m.Name, err)
	}
	h, spawned := b.server.Objects.ByID(id)
	if !spawned {
		if b.calls.departed[id].to == nil {
			return fmt.Errorf("%w: netId %d", ErrUnknown, id)
		}
		return b.Forward(c)
	}
	entry := &b.server.Objects.Entries[h]
	if _, handled := b.handlers[m.Index].For(entry.Type); !handled {
		return fmt.Errorf("kagami: %s has no handler for a %s: call HandleCall in every zone", m.Name, entry.Type.Name)
	}
	if entry.Ghost || b.calls.byTarget[id] > 0 {
		return b.Forward(c)
	}
	b.run(h, c)
	return nil
}

func (b *Border) run(h int32, c *Call) (ran bool) {
	if c.Kind != ServerCall {
		return b.server.Host.Deliver(h, c)
	}
	m, entry := b.server.Catalog.MessageNamed(c.Message), b.server.Objects.Entries[h]
	if m == nil {
		return false
	}
	handler, ok := b.handlers[m.Index].For(entry.Type)
	if ok {
		b.server.Host.RunHandler(m, func() error { return handler(entry.Object, c.Body) })
	}
	return ok
}

// routeCalls runs, sends on or drops each call that need not wait. Those that handlers make wait for the next round.
func (b *Border) routeCalls() {
	q := &b.calls
	if len(q.departed) > 0 && b.now()%b.ticks(retryTime) == 0 {
		maps.DeleteFunc(q.departed, func(_ uint64, d departure) bool { return b.passed(callTime, d.at) })
	}
	if len(q.list) == 0 {
		return
	}
	list, waiting := q.list, q.list[:0]
	q.list = q.spare[:0]
	for _, c := range list {
		if b.route(c) {
			q.remove(c)
		} else {
			waiting = append(waiting, c)
		}
	}
	clear(list[len(waiting):])
	q.list, q.spare = append(waiting, q.list...), q.list
	clear(q.spare)
	for _, batch := range q.batches {
		b.send(batch.address, batch.payload)
	}
	clear(q.batches)
	q.batches = q.batches[:0]
}

func (q *callQueue) remove(c *Call) {
	q.count, q.bytes = q.count-1, q.bytes-c.size()
	if q.byTarget[c.Target]--; q.byTarget[c.Target] == 0 {
		delete(q.byTarget, c.Target)
	}
}

// route reports whether it is done with a call.
func (b *Border) route(c *Call) (done bool) {
	h, spawned := b.server.Objects.ByID(c.Target)
	g, away := b.ghosts[c.Target], b.calls.departed[c.Target]
	switch {
	case spawned && g == nil && (b.running || c.hops == 0 || c.Kind >= ToOwner):
		if !b.run(h, c) {
			b.stats.CallsDropped++
		}
	case c.hops >= maxHops || b.passed(callTime, c.since) || !spawned && away.to == nil && !c.ahead:
		b.stats.CallsDropped++
	case g != nil && g.source != nil && b.isLive(g.source):
		b.sendCall(g.source.address, *c, false)
	case !spawned && away.to != nil && away.to != b.self() && b.passed(stallTime, away.at): // by then it is unlikely to be thawed
		b.sendCall(away.to.Address, *c, true)
	default:
		return false
	}
	return true
}

func (b *Border) sendCall(address string, c Call, ahead bool) {
	q, at := &b.calls, len(b.calls.batches)-1
	for at >= 0 && q.batches[at].address != address {
		at--
	}
	if at < 0 || len(q.batches[at].payload) > wire.FragmentBytes {
		at, q.batches = len(q.batches), append(q.batches, batch{address, appendHead(nil, kindCalls, b.self().Name)})
	}
	c.hops, c.ahead = c.hops+1, ahead
	q.batches[at].payload = c.append(q.batches[at].payload)
	b.stats.CallsForwarded++
}

package replication

import (
	"encoding/binary"

	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/wire"
)

// An Audience says who gets a call.
type Audience uint8

// The audiences. Those from ToObservers on go by who holds the call's Object at the end of the tick.
const (
	ToPeer Audience = iota
	ToAll
	ToObservers
	ToOthers   // the observers but for the owner
	ToObserver // the call's Peer, if it is among them
)

// A Call is a message, an RPC or a reply on its way to its audience.
type Call struct {
	Audience Audience
	Object   int32
	Peer     *Peer

	message    *registry.Message
	unreliable bool
	rpc        bool
	relayed    bool // from another zone
	start, end int  // in callQueue.bytes
}

// A callQueue holds the tick's calls, each encoded once, in the order sent.
type callQueue struct {
	calls []Call
	bytes []byte
	count uint64 // ever queued
	// called are the objects of the reliable RPCs, if some peer's spawns can wait.
	called map[int32]bool
}

// peerCalls holds the calls for one peer's next frame.
type peerCalls struct {
	reliable   []byte
	unreliable []byte  // each after a uvar, its object's handle plus 1 or else 0, and its length
	objects    []int32 // that the reliable RPCs are on, if the client may lack them
	first, end uint64  // the numbers of the calls made while it was open
}

// unreliableBatch is how many bytes of unreliable calls share a payload, to fit one datagram.
const unreliableBatch = 1000

// Compose encodes value, of a registered type, as the body of c. Queue may then be called any
// number of times in this tick, for any peers.
func (r *Replicator) Compose(c Call, form wire.Form, value any) (_ Call, err error) {
	if c.message, err = r.catalog.MessageOf(value); err != nil {
		return c, err
	}
	head := wire.Call{Form: form, Message: uint64(c.message.Index)}
	if c.rpc = form == wire.FormObject; c.rpc {
		head.Target = r.objects.Entries[c.Object].ID
	}
	q := &r.calls
	c.start, c.unreliable = len(q.bytes), c.message.Unreliable
	q.bytes, err = c.message.AppendCall(q.bytes, head, value)
	c.end = len(q.bytes)
	return c, err
}

// Queue sends a call that Compose has returned.
func (r *Replicator) Queue(c Call) {
	if r.limited > 0 && c.rpc && !c.unreliable {
		r.calls.called[c.Object] = true
	}
	r.calls.calls = append(r.calls.calls, c)
	r.calls.count++
}

// QueueReply sends p an encoded call, reliably. m, if any, is the type that its bytes count towards.
func (r *Replicator) QueueReply(p *Peer, m *registry.Message, encoded []byte) {
	start := len(r.calls.bytes)
	r.calls.bytes = append(r.calls.bytes, encoded...)
	r.Queue(Call{Audience: ToPeer, Peer: p, message: m, start: start, end: len(r.calls.bytes)})
}

// findLastObservers notes who held each despawned object that has calls, while the index still knows.
func (r *Replicator) findLastObservers() {
	for _, c := range r.calls.calls {
		if c.Audience < ToObservers || !r.objects.Entries[c.Object].Gone {
			continue
		}
		if private := r.privateOf(c.Object); private.lastObservers == nil {
			r.EachObserver(c.Object, func(p *Peer) {
				if !p.reset && r.getsFinalDelta(p, c.Object) {
					private.lastObservers = append(private.lastObservers, p)
				}
			})
		}
	}
}

// routeCalls gives each call to the peers of its audience.
func (r *Replicator) routeCalls() {
	q := &r.calls
	number := q.count - uint64(len(q.calls))
	for i := range q.calls {
		switch c := &q.calls[i]; c.Audience {
		case ToPeer:
			r.deliver(c, number, c.Peer)
		case ToAll:
			for _, p := range r.peers {
				r.deliver(c, number, p)
			}
		default:
			r.routeToObservers(c, number)
		}
		number++
	}
	if clear(q.calls); len(q.called) > 0 {
		clear(q.called)
	}
	q.calls, q.bytes = q.calls[:0], trimmed(q.bytes)
}

func (r *Replicator) routeToObservers(c *Call, number uint64) {
	entry := &r.objects.Entries[c.Object]
	deliver := func(p *Peer) {
		if c.Audience == ToObservers || c.Audience == ToOthers && p.id != entry.Owner || p == c.Peer {
			r.deliver(c, number, p)
		}
	}
	switch {
	case entry.Gone:
		for _, p := range r.private[c.Object].lastObservers {
			deliver(p)
		}
	case c.Audience != ToObserver:
		r.EachObserver(c.Object, deliver)
	case r.interest.Holds(&c.Peer.Observer, c.Object):
		deliver(c.Peer)
	}
}

func (r *Replicator) deliver(c *Call, number uint64, to *Peer) {
	queue := &to.calls
	if number < queue.first || number >= queue.end || c.unreliable && to.absence != nil {
		return
	}
	encoded := r.calls.bytes[c.start:c.end]
	if c.unreliable && len(encoded) < wire.FragmentBytes {
		var about uint64
		if c.Audience >= ToObservers {
			about = uint64(c.Object) + 1
		}
		queue.unreliable = wire.AppendBytes(binary.AppendUvarint(queue.unreliable, about), encoded)
	} else {
		queue.reliable = append(queue.reliable, encoded...)
	}
	if to.dirty = true; c.rpc && !c.unreliable && (to.absence != nil || to.limited) {
		queue.objects = append(queue.objects, c.Object)
	}
	r.meterCall(to, c.message, len(encoded))
}

// batchUnreliable packs p's unreliable calls into payloads. A call that could find the client
// without its object, or not yet welcomed, if it overtook or trailed the frame goes in the frame.
func (a *Assembler) batchUnreliable(p *Peer) {
	if len(p.calls.unreliable) == 0 {
		return
	}
	crossed := p.Observer.Changed()
	if crossed {
		a.markEntered(p)
		for _, h := range p.Observer.Left() {
			a.entered.Add(h)
		}
	}
	b, start := a.batchBytes[:0], 0
	b = append(b, wire.OutCalls)
	for r := wire.NewReader(p.calls.unreliable); r.More(); {
		about, call := r.Uvarint(), r.Bytes()
		if p.lastFrame == 0 || about != 0 && (p.reset || crossed && a.entered.Has(int32(about-1))) {
			a.sections.Calls(call)
			continue
		}
		if size := len(b) - start; size > 1 && size+len(call) > unreliableBatch {
			a.batches, start = append(a.batches, b[start:]), len(b)
			b = append(b, wire.OutCalls)
		}
		b = append(b, call...)
	}
	if len(b)-start > 1 {
		a.batches = append(a.batches, b[start:])
	}
	a.batchBytes, p.calls.unreliable = b, trimmed(p.calls.unreliable)
}

// trimmed empties a buffer, and lets go of the room that one huge tick took.
func trimmed(b []byte) []byte {
	if cap(b) > wire.FragmentBytes {
		return nil
	}
	return b[:0]
}

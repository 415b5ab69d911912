package replication

import (
	"github.com/kagami/kagami/internal/aoi"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// links is what a server's links have in common. It is nil unless the server is a zone.
type links struct {
	assembler linkAssembler
	news      linkNews
}

// linkNews is what links must look at in one tick. It is gathered once for all of them.
type linkNews struct {
	tick              uint64
	promoted, retired []int32
	// changed may have something to send. quiet have at most moved as their baselines foresaw.
	changed []int32
	quiet   []groundPlace

	restated, listed aoi.Marks
}

type groundPlace struct {
	x, y   float64
	handle int32
}

// StartLinks makes the Replicator keep what links need.
func (r *Replicator) StartLinks() {
	r.links = &links{assembler: linkAssembler{encoder: state.NewEncoder(r.objects.World.Quantum)}}
	r.objects.World.Linked = true
}

func (r *Replicator) linkNews() *linkNews {
	n, count := &r.links.news, len(r.objects.Entries)
	if n.tick == r.tick {
		return n
	}
	n.tick, n.changed, n.quiet = r.tick, n.changed[:0], n.quiet[:0]
	n.listed.Reset(count)
	n.restated.Reset(count)
	n.restated.AddAll(r.objects.World.Reconfigured)
	for _, handles := range [...][]int32{n.retired, r.objects.World.Reconfigured, r.families.settled} {
		for _, h := range handles {
			n.addChanged(r.objects.Entities[h])
		}
	}
	for _, h := range r.changes.due {
		switch e := r.objects.Entities[h]; {
		case e == nil:
		case e.Related():
			n.addChanged(e)
		case e.IsGhost() || n.listed.Has(h):
		case r.shared.updates[0].byHandle[h].Len() > 0 || r.shared.records.size(h) > 0 || e.HasPrivate() && r.private[h] != nil:
			n.addChanged(e)
		default:
			x, y := e.Plane.Ground(e.Position)
			n.quiet = append(n.quiet, groundPlace{x, y, h})
		}
	}
	return n
}

// addChanged adds an object, which may be nil, and its ancestors, since they are in an area if it is.
func (n *linkNews) addChanged(e *state.Entity) {
	for ; e != nil && n.listed.Add(e.Handle); e = e.Parent() {
		n.changed = append(n.changed, e.Handle)
	}
}

func (r *Replicator) endLinks() {
	if r.links != nil {
		w, n := &r.objects.World, &r.links.news
		w.Reconfigured, n.promoted, n.retired = w.Reconfigured[:0], n.promoted[:0], n.retired[:0]
	}
}

// Retire precedes the table's Retire.
func (r *Replicator) Retire(h int32) {
	r.endPlayout(h)
	r.links.news.retired = append(r.links.news.retired, h)
}

// Promote follows the table's Promote, or the spawn of an object that may have come from another zone.
func (r *Replicator) Promote(h int32) {
	r.ResetRate(h)
	r.links.news.promoted = append(r.links.news.promoted, h)
}

// Relay queues a call that another zone has encoded the body of. It is not passed on to links.
func (r *Replicator) Relay(c Call, m *registry.Message, form wire.Form, body []byte) {
	encoded, q := wire.Call{Form: form, Message: uint64(m.Index), Body: body}, &r.calls
	if c.rpc = form == wire.FormObject; c.rpc {
		encoded.Target = r.objects.Entries[c.Object].ID
	}
	c.message, c.unreliable, c.relayed, c.start = m, m.Unreliable, true, len(q.bytes)
	q.bytes = encoded.Append(q.bytes)
	c.end = len(q.bytes)
	r.Queue(c)
}

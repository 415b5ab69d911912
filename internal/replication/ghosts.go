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

// linkNews is what links must look at in one tick, beside the objects that were encoded.
type linkNews struct {
	tick     uint64
	promoted []int32
	// others are the restated objects and the ancestors of those that were encoded, unless they were too.
	others           []int32
	restated, listed aoi.Marks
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
	n.tick, n.others = r.tick, n.others[:0]
	restated := r.objects.World.Reconfigured
	n.restated.Reset(count)
	if n.restated.AddAll(restated); len(restated) == 0 && !r.families.used() {
		return n
	}
	n.listed.Reset(count)
	n.listed.AddAll(r.changes.due)
	for _, handles := range [...][]int32{restated, r.families.settled, r.changes.due} {
		for _, h := range handles {
			for e := r.objects.Entities[h]; e != nil; e = e.Parent() {
				if n.listed.Add(e.Handle) {
					n.others = append(n.others, e.Handle)
				}
			}
		}
	}
	return n
}

func (r *Replicator) endLinks() {
	if r.links != nil {
		w, n := &r.objects.World, &r.links.news
		w.Reconfigured, n.promoted = w.Reconfigured[:0], n.promoted[:0]
	}
}

// Retire precedes the table's Retire.
func (r *Replicator) Retire(h int32) { r.endPlayout(h) }

// Promote follows the table's Promote.
func (r *Replicator) Promote(h int32) {
	r.ResetRate(h)
	r.links.news.promoted = append(r.links.news.promoted, h)
}

// ResetRate gives a spawned object the rate of its type.
func (r *Replicator) ResetRate(h int32) {
	if _, own := r.OwnRate(h); own {
		r.SetRate(h, defaultRate)
		r.spawnRate(h)
	}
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

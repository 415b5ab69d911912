package replication

import (
	"slices"

	"github.com/kagami/kagami/internal/history"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// SetHistory makes every tick and every peer report to h. It precedes the first peer.
func (r *Replicator) SetHistory(h *history.History) { r.history = h }

// Viewer returns what the peer was sent of the objects that have a history. It is nil if none has.
func (p *Peer) Viewer() *history.Viewer { return p.viewer }

// beginHistory precedes the encoding of a tick's objects, and prepareFamilies.
func (r *Replicator) beginHistory() {
	for _, h := range r.history.BeginTick(r.tick) {
		r.keepAncestor(r.objects.Entities[h].Parent())
	}
}

// keepAncestor gives an object, which may be nil, and its ancestors a history from the last frame on.
func (r *Replicator) keepAncestor(e *state.Entity) {
	if e == nil || !r.history.AddAncestor(e.Handle, r.baselinesOf) {
		return
	}
	r.keepAncestor(e.Parent())
	r.EachObserver(e.Handle, func(p *Peer) {
		if !p.current || p.absence != nil {
			return
		}
		switch i := slices.IndexFunc(p.family.children, func(c child) bool { return c.handle == e.Handle }); {
		case i < 0:
			p.viewer.Hold(e.Handle, objects.None, p.rates.levelOf(e.Handle))
		case !p.family.children[i].linked:
			p.viewer.Hold(e.Handle, objects.None, p.family.children[i].level)
		case e.Parent() != nil && e.Parent().Handle == p.family.children[i].parent:
			p.viewer.Hold(e.Handle, e.Parent().Handle, p.family.children[i].level)
		default: // the parent that it has just left has no history
			p.viewer.Hold(e.Handle, objects.None, 0)
		}
	})
}

// baselinesOf is a history.BaselinesOf, as of the last frame.
func (r *Replicator) baselinesOf(h int32) (world, local history.Baselines) {
	e, n := r.objects.Entities[h], r.families.node(h)
	if n != nil && n.parent != objects.None {
		return n.world.history(e), n.local.history(e.LocalStream())
	}
	if world = (history.Baselines{Full: &e.Baseline, Spin: r.families.worldSpin(h)}); r.rates.slowNow(h) {
		world.Levels, world.Slow = r.rates.objects[h].levels, r.rates.objects[h].slow
	}
	return world, local
}

func (s *stream) history(e *state.Entity) history.Baselines {
	return history.Baselines{Full: &e.Baseline, Slow: s.slow, Levels: s.levels, Spin: s.keptSpin}
}

// worldSpin returns the spin for the history of an object in the world, or nil.
func (fs *families) worldSpin(h int32) *wire.Motion {
	if n := fs.node(h); n != nil {
		return n.world.keptSpin
	}
	return nil
}

// levelOf returns the level of an object that the peer holds. pr may be nil.
func (pr *peerRates) levelOf(h int32) uint8 {
	if pr == nil || pr.slow == 0 {
		return 0
	}
	for _, pairs := range [...][]pair{pr.fast, pr.buckets[h%reviewTicks].slow} {
		if i := slices.IndexFunc(pairs, func(p pair) bool { return p.handle() == h }); i >= 0 {
			return pairs[i].level()
		}
	}
	return 0
}

// noteLosses tells p's viewer of the objects that the frame at hand takes away.
func (p *Peer) noteLosses() {
	switch {
	case p.viewer == nil:
	case p.reset:
		p.viewer.DespawnAll()
	default:
		for _, h := range p.Observer.Left() {
			p.viewer.Despawn(h)
		}
	}
}

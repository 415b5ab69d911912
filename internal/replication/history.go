package replication

import (
	"github.com/kagami/kagami/internal/history"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// SetHistory makes every tick and every peer report to h. It precedes the first peer.
func (r *Replicator) SetHistory(h *history.History) { r.history = h }

// Viewer returns what the peer was sent of the objects that have a history. It is nil if none has.
func (p *Peer) Viewer() *history.Viewer { return p.viewer }

func (rs *rates) slowBaselines(h int32) (levels uint8, baselines *[wire.MaxLevel]state.Baseline) {
	if !rs.slowNow(h) {
		return 0, nil
	}
	return rs.objects[h].levels, rs.objects[h].slow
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

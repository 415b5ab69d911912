package inspector

import (
	"math/bits"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/netserver"
)

const maxViewpoints = 16

// A view is what the picked connection sees, and how that reaches it.
type view struct {
	conn *netserver.Conn
	seen map[int32]delivery // by handle
}

// A delivery is how an object reaches a connection that sees it.
type delivery struct {
	Every   int  `json:",omitzero"` // ticks between the updates of its transform; 0 if it is not seen
	Pending bool `json:",omitzero"` // its spawn waits
}

// viewOf returns nil unless a connection with that id is open.
func (w world) viewOf(id uint64) *view {
	peer := w.Replicator.Peer(id)
	if peer == nil {
		return nil
	}
	for c := range w.Conns() {
		if c.ID() != id {
			continue
		}
		v := &view{conn: c, seen: map[int32]delivery{}}
		for o := range c.Observing() {
			v.seen[cast.EntityOf(o).Handle] = delivery{Every: 1}
		}
		for h, level := range w.Replicator.SlowObjects(peer) {
			v.note(h, delivery{Every: 1 << level})
		}
		for _, h := range peer.Pending() {
			v.note(h, delivery{Every: 1, Pending: true})
		}
		return v
	}
	return nil
}

// note passes over an object that has been despawned since the last tick.
func (v *view) note(h int32, d delivery) {
	if _, seen := v.seen[h]; seen {
		v.seen[h] = d
	}
}

type connDetail struct {
	connRow
	Scene          string
	Seen           int
	ByRate         [wire.MaxLevel + 1]int // how many it gets in every tick, every 2nd, every 4th and so on
	Viewpoints     []place                `json:",omitempty"` // the first few
	ViewpointCount int
}

func (w world) describeConn(v *view) *connDetail {
	detail := &connDetail{connRow: w.rowOf(v.conn), Scene: label(v.conn.Scene()), Seen: len(v.seen)}
	for _, d := range v.seen {
		if !d.Pending {
			detail.ByRate[bits.TrailingZeros(uint(d.Every))]++
		}
	}
	for o := range v.conn.Viewpoints() {
		if detail.ViewpointCount++; detail.ViewpointCount <= maxViewpoints {
			detail.Viewpoints = append(detail.Viewpoints, placeOf(identity.Of(o)))
		}
	}
	return detail
}

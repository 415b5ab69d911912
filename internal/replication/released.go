package replication

import (
	"slices"

	"github.com/kagami/kagami/internal/state"
)

// released is the shared part of a tick in the released profile. It is kept up only while a
// client of that profile is connected. Such a client gets everything at the full rate.
type released struct {
	peers     int
	active    bool             // there were such peers when the objects were last encoded
	baselines []state.Baseline // by handle
	records   records
	blocks    blocks
}

// prepareReleased precedes the encoding of a tick's objects.
func (r *Replicator) prepareReleased() {
	if rel := &r.released; rel.peers == 0 && rel.active {
		*rel = released{}
	} else if rel.active {
		rel.grow(len(r.objects.Entries))
	}
}

func (rel *released) grow(count int) {
	rel.baselines, rel.records.byHandle = grown(rel.baselines, count), grown(rel.records.byHandle, count)
}

// startReleased follows the encoding. The first such peer holds nothing yet, so all that this tick
// needs is a baseline for each spawn.
func (r *Replicator) startReleased() {
	rel := &r.released
	if rel.peers == 0 || rel.active {
		return
	}
	rel.active, rel.records.workers = true, make([]recordWorker, r.pool.Size())
	rel.grow(len(r.objects.Entries))
	for h, e := range r.objects.Entities {
		if e != nil {
			rel.baselines[h] = e.ReleasedBaseline(r.tick)
		}
	}
}

// encodeReleased follows an object's Commit, and reports whether its baseline has a velocity.
func (r *Replicator) encodeReleased(worker int, enc *encoder, e *state.Entity) (moving bool) {
	base := &r.released.baselines[e.Handle]
	if enc.released = enc.AppendReleased(enc.released[:0], e, base); len(enc.released) > 0 {
		enc.released = slices.Grow(enc.released, recordRoom) // or set would, each time
		r.released.records.set(worker, e.Handle, enc.released)
	}
	return base.Motion.Moving()
}

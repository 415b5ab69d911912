package aoi

import (
	"math"
	"sync/atomic"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/state"
)

// safeDistanceMargin is taken off an object's safe distance, for the rounding of the largest coordinates.
const safeDistanceMargin = 1e-5

// read reads a share of the touched objects again, and notes those that need refiling.
func (ix *Index) read(workerIndex, first, end int) {
	w := &ix.workers[workerIndex]
	touched := ix.touched[first:end]
	for i, h := range touched {
		if ix.outgrowsCache() {
			ix.prefetchForRead(touched, i)
		}
		it := &ix.items[h]
		if it.id == nil {
			continue
		}
		leaves, moved := ix.uncached, false
		if e := cast.Entity(it.id); !ix.usesSafeDistance || !e.HasSafeDistance() {
			leaves, moved = ix.keyed, it.group == nil || it.group.audience != ix.audienceOf(it.id)
			if ix.usesSafeDistance {
				e.SetSafeDistance(ix.safeDistance(it.id))
			}
		}
		if moved || len(leaves) > 0 && it.group.managed() && !it.group.signature.hasKeys(leaves, it.id, &w.signature) {
			w.moved = append(w.moved, h)
		} else if ix.tests {
			ix.mark(it, w)
		}
		if v := it.viewer; v != nil && !v.fresh {
			if ix.readSpheres(v); !v.watched.hasWatched(leaves, v.id, &w.signature) {
				w.rekeyed = append(w.rekeyed, v)
			}
		}
	}
}

// safeDistance returns how far an object may move before a steady leaf must be asked again.
func (ix *Index) safeDistance(o *identity.Identity) float64 {
	safeDistance := math.Inf(1)
	for _, s := range ix.steady {
		safeDistance = min(safeDistance, s.Slack(o))
	}
	return safeDistance - safeDistanceMargin
}

// Renew measures the safe distance of an entity again while it still has some, which spares reading its
// keys. Workers may call it at once, each for its own entities.
func (w *World) Renew(e *state.Entity) {
	if len(w.stateful) == 0 && (w.spreadKeys || len(w.workers) == 1) { // a stateful manager has yet to hear of the move
		e.SetSafeDistance(w.safeDistance(cast.Identity(e)))
	}
}

func (ix *Index) readSpheres(v *viewer) {
	v.touchedAt = ix.tick
	for i, l := range ix.spheres {
		centre, radius, exact := l.sphere.Sphere(v.id)
		v.spheres[i] = sphere{state.Vec3(centre), radius, exact}
	}
}

// mark has the page masks on an item's page test it again. Workers may share the page.
func (ix *Index) mark(it *item, w *worker) {
	p, bit := it.page, uint64(1)<<it.slot
	var before uint64
	if len(ix.workers) > 1 {
		before = atomic.OrUint64(&p.touched, bit)
	} else { // an atomic write would also hold up the prefetches
		before, p.touched = p.touched, p.touched|bit
	}
	if before == 0 {
		w.touchedPages = append(w.touchedPages, p)
	}
	for i, l := range ix.spheres {
		points := &p.spheres[i]
		at, ok := l.sphere.Point(it.id)
		points.at[it.slot] = state.Vec3(at)
		if special := points.special.Load()&bit != 0; ok && special {
			points.special.And(^bit)
		} else if !ok && !special {
			points.special.Or(bit)
		}
	}
}

func (ix *Index) refile() {
	s := &ix.workers[0].signature
	for i := range ix.workers {
		w := &ix.workers[i]
		for _, h := range w.moved {
			it := &ix.items[h]
			a := ix.audienceOf(it.id)
			if s.clear(); a.managed() {
				s.readKeys(ix.keyed, it.id)
			}
			ix.displace(h)
			ix.place(h, ix.groupFor(a, s))
			if ix.tests {
				ix.mark(it, w)
			}
		}
		w.moved = w.moved[:0]
	}
}

func (ix *Index) settleViewers() {
	for i := range ix.workers {
		w := &ix.workers[i]
		for _, v := range w.rekeyed {
			ix.rewatch(v)
		}
		w.rekeyed = w.rekeyed[:0]
	}
	for _, v := range ix.freshViewers {
		if v.fresh = false; len(v.views) > 0 {
			ix.readSpheres(v)
			ix.rewatch(v)
			ix.track(v)
		}
	}
	clear(ix.freshViewers)
	ix.freshViewers = ix.freshViewers[:0]
}

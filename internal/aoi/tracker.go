package aoi

import (
	"math/bits"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/shape"
)

// A tracker's link is one bit in a candidate set, and nothing else, since a crowd has millions.
// When an object changes its page, its links stay behind until the trackers have reported.
// Only those that last are then moved, and an object that has jumped has few of those.

// A location is a slot of a page.
type location struct {
	page *page
	slot uint8
}

// track has the trackers report all of a viewer's links afresh, which a new view of it needs.
func (ix *Index) track(v *viewer) {
	if v.tracked {
		for _, l := range ix.trackers {
			l.tracker.RemoveViewer(v.id)
		}
		for _, view := range v.views {
			ix.dropTrackedLinks(view)
		}
	}
	v.tracked = true
	for _, l := range ix.trackers {
		l.tracker.AddViewer(v.id)
	}
}

func (ix *Index) untrack(v *viewer) {
	if v.tracked {
		v.tracked = false
		for _, l := range ix.trackers {
			ix.guard.notify(l.tracker, func() { l.tracker.RemoveViewer(v.id) })
		}
	}
}

func (ix *Index) dropTrackedLinks(v *view) {
	if len(ix.trackers) == 0 {
		return
	}
	for _, m := range v.observer.masks {
		for i := range m.sets {
			if set := &m.sets[i]; set.query.viewer == v.viewer {
				m.unlink(set, set.links)
			}
		}
	}
}

// unlink clears some of the links in one of m's sets.
func (m *pageMask) unlink(set *candidateSet, slots uint64) {
	if set.links&slots != 0 {
		set.links &^= slots
		m.stale, m.observer.needsScan = true, true
	}
}

func (ix *Index) settleTrackers() {
	if len(ix.trackers) == 0 {
		return
	}
	for _, ix.tracking = range ix.trackers {
		if t, ok := ix.tracking.tracker.(shape.BatchTracker[*identity.Identity]); ok {
			t.TrackBatches(ix.linkMany)
		} else {
			ix.tracking.tracker.Track(ix.linkOne)
		}
	}
	for _, g := range ix.busyGroups {
		for p := g.busyPages; p != nil; p = p.nextBusy {
			if vacated := p.before &^ p.now; vacated != 0 {
				ix.forwardLinks(p, vacated)
			}
		}
	}
}

func (ix *Index) takeLink(viewer, object *identity.Identity, linked bool) {
	ix.takeLinks(viewer, []*identity.Identity{object}, linked)
}

// takeLinks takes links of one viewer from ix.tracking, a page at a time. It ignores objects
// that are not in the index.
func (ix *Index) takeLinks(viewer *identity.Identity, objects []*identity.Identity, linked bool) {
	from := ix.itemOf(viewer)
	if from == nil || from.viewer == nil {
		return
	}
	pages := ix.linkedPages[:0]
	for _, o := range objects {
		if it := ix.itemOf(o); it != nil {
			pages = location{it.page, it.slot}.gather(pages)
			if !linked && it.arrived {
				if origin := ix.origins[cast.Entity(o).Handle]; origin.page != nil {
					pages = origin.gather(pages)
				}
			}
		}
	}
	for _, p := range pages {
		for _, view := range from.viewer.views {
			for _, c := range ix.tracking.tracks {
				if q := &view.queries[c]; linked {
					ix.candidatesOn(p, q).links |= p.gathered
				} else {
					q.unlink(p, p.gathered)
				}
			}
		}
		p.gathered = 0
	}
	ix.linkedPages = pages
}

// gather adds a slot to its page's gathered ones, and the page to pages if that is its first.
func (at location) gather(pages []*page) []*page {
	if at.page.gathered == 0 {
		pages = append(pages, at.page)
	}
	at.page.gathered |= 1 << (at.slot % 64)
	return pages
}

func (q *interestQuery) unlink(p *page, slots uint64) {
	if m := q.observer.maskOf.get(p.id); m != nil {
		for i := range m.sets {
			if m.sets[i].query == q {
				m.unlink(&m.sets[i], slots)
			}
		}
	}
}

// forwardLinks moves the links in the vacated slots of p to where their objects are, or drops
// them if those are gone. Owners' and pins' links have moved already.
func (ix *Index) forwardLinks(p *page, vacated uint64) {
	for _, m := range p.masks {
		for i := range m.sets {
			set := &m.sets[i]
			for rest := set.links & vacated; rest != 0; rest &= rest - 1 {
				if it := &ix.items[p.members[bits.TrailingZeros64(rest)]]; it.page != nil {
					ix.candidatesOn(it.page, set.query).links |= 1 << it.slot
				}
			}
			m.unlink(set, vacated)
		}
	}
}

func (ix *Index) itemOf(o *identity.Identity) *item {
	if h := int(cast.Entity(o).Handle); h < len(ix.items) && ix.items[h].id == o {
		return &ix.items[h]
	}
	return nil
}

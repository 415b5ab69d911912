package aoi

import (
	"math/bits"
	"slices"

	"github.com/kagami/kagami/identity"
)

func (ix *Index) scanMasks(o *Observer, w *worker) {
	o.needsScan = false
	for _, p := range o.masks {
		if p.stale {
			p.sets = slices.DeleteFunc(p.sets, func(e candidateSet) bool { return e.covers == 0 && e.links == 0 })
			if len(p.sets) == 0 {
				w.unused = append(w.unused, p)
			}
		}
		var now uint64
		if !p.covered && o.Active() {
			now, o.needsScan = ix.look(p), true
		}
		if now != p.bits {
			w.entered = p.page.appendMembers(w.entered, now&^p.bits)
			w.left = p.page.appendMembers(w.left, p.bits&^now)
		}
		if kept := now & p.bits; kept != 0 && ix.marksChanged() {
			w.kept = p.page.appendMembers(w.kept, kept&p.page.changed)
		} else if kept != 0 {
			w.kept = p.page.appendMembers(w.kept, kept)
		}
		p.bits, p.stale = now, false
	}
}

// look returns what a page mask sees now. It tests only the members whose answer may have changed.
func (ix *Index) look(p *pageMask) uint64 {
	pg := p.page
	doubtful := pg.now
	if !p.stale && !ix.due(p) {
		doubtful &= pg.touched
	}
	seen := p.bits & pg.now &^ doubtful
	for i := 0; i < len(p.sets) && doubtful != 0; i++ {
		e, candidates := &p.sets[i], doubtful
		if e.covers == 0 {
			if candidates &= e.links; pg.group.visibility == identity.ForceHidden && e.query != &p.observer.own {
				continue
			}
		}
		if e.query.viewer != nil {
			candidates = ix.pass(e.query.test, e.query.viewer, pg, candidates)
		}
		seen, doubtful = seen|candidates, doubtful&^candidates
	}
	return seen
}

// due reports whether a viewer of the page mask has changed, or it is a predicate's turn to be polled.
func (ix *Index) due(p *pageMask) bool {
	for i := range p.sets {
		w := p.sets[i].query
		if v := w.viewer; v != nil && (v.touchedAt == ix.tick || w.test.interval != 0 && (ix.tick+uint64(v.handle))%w.test.interval == 0) {
			return true
		}
	}
	return false
}

// pass returns the candidates on a page that pass a test for v.
func (ix *Index) pass(t *test, v *viewer, pg *page, candidates uint64) uint64 {
	for _, l := range t.spheres {
		s, points := &v.spheres[l.sphereIndex], &pg.spheres[l.sphereIndex]
		unsure := candidates & points.special.Load()
		if candidates = points.within(s, candidates&^unsure); !s.exact {
			unsure, candidates = unsure|candidates, 0
		}
		if unsure != 0 {
			candidates |= ix.ask(l, v, pg, unsure)
		}
	}
	for _, l := range t.asked {
		candidates = ix.ask(l, v, pg, candidates)
	}
	return candidates
}

func (ix *Index) ask(l *leaf, v *viewer, pg *page, candidates uint64) uint64 {
	var seen uint64
	manager, viewer, items, members := l.Manager, v.id, ix.items, pg.members
	for ; candidates != 0; candidates &= candidates - 1 {
		var answer uint64 // set without a branch, since it cannot be predicted
		if manager.Sees(viewer, items[members[bits.TrailingZeros64(candidates)]].id) {
			answer = 1
		}
		seen |= candidates & -candidates * answer
	}
	return seen
}

// within returns the candidates that are inside s. This is the hottest loop of distance
// interest: it tests empty slots too, and shifts each answer in, so as not to branch.
func (p *points) within(s *sphere, candidates uint64) uint64 {
	centre, radius, at := s.centre, s.radius, p.at[:bits.Len64(candidates)]
	var inside uint64
	for i := len(at) - 1; i >= 0; i-- {
		var bit uint64
		if at[i].Within(centre, radius) {
			bit = 1
		}
		inside = inside<<1 + bit
	}
	return inside & candidates
}

package aoi

import (
	"math/bits"
	"slices"
)

func (ix *Index) scanMasks(o *Observer, w *worker) {
	o.needsScan = false
	for _, m := range o.masks {
		if m.stale {
			m.sets = slices.DeleteFunc(m.sets, func(set candidateSet) bool { return set.covers == 0 && set.links == 0 })
			if len(m.sets) == 0 {
				w.unused = append(w.unused, m)
			}
		}
		var now uint64
		if !m.covered && o.Active() {
			now, o.needsScan = ix.look(m), true
		}
		if now != m.bits {
			w.entered = m.page.appendMembers(w.entered, now&^m.bits)
			w.left = m.page.appendMembers(w.left, m.bits&^now)
		}
		if kept := now & m.bits; kept != 0 && ix.marksChanged() {
			w.kept = m.page.appendMembers(w.kept, kept&m.page.changed)
		} else if kept != 0 {
			w.kept = m.page.appendMembers(w.kept, kept)
		}
		m.bits, m.stale = now, false
	}
}

// look returns what a page mask sees now. It tests only the members whose answer may have changed.
func (ix *Index) look(m *pageMask) uint64 {
	pg := m.page
	doubtful := pg.now
	if !m.stale && !ix.due(m) {
		doubtful &= pg.touched
	}
	seen := m.bits & pg.now &^ doubtful
	for i := 0; i < len(m.sets) && doubtful != 0; i++ {
		set, candidates := &m.sets[i], doubtful
		if set.covers == 0 {
			if candidates &= set.links; !pg.group.admits(set.query) {
				continue
			}
		}
		if set.query.viewer != nil {
			candidates = ix.pass(set.query.test, set.query.viewer, pg, candidates)
		}
		seen, doubtful = seen|candidates, doubtful&^candidates
	}
	return seen
}

// due reports whether a viewer of the page mask has changed, or it is a predicate's turn to be polled.
func (ix *Index) due(m *pageMask) bool {
	for i := range m.sets {
		q := m.sets[i].query
		if v := q.viewer; v != nil && (v.touchedAt == ix.tick || q.test.interval != 0 && (ix.tick+uint64(v.handle))%q.test.interval == 0) {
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

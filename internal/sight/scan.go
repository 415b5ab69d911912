package sight

import (
	"math/bits"
	"slices"

	"github.com/kagami/kagami/identity"
)

// settleSubscriptions tells observers what they gain and lose through whole groups.
func (ix *Index) settleSubscriptions() {
	for _, g := range ix.busyGroups {
		for _, sub := range g.subs {
			if o := sub.observer; sub.held && sub.count > 0 {
				o.Left, o.Entered = append(o.Left, g.left...), append(o.Entered, g.arrived...)
			}
		}
	}
	for _, sub := range ix.changedSubs {
		if o, g := sub.observer, sub.group; g != nil && sub.count == 0 {
			for _, p := range g.pages {
				if sub.held {
					o.Left = p.appendMembers(o.Left, p.before)
					o.cover(p, false)
				}
			}
			ix.dropSubscription(sub)
		}
	}
	for _, sub := range ix.changedSubs { // after all the drops, so that new groups come last
		o, g := sub.observer, sub.group
		if sub.changed = false; g == nil {
			ix.subPool.put(sub)
		} else if !sub.held {
			sub.held, sub.heldAt = true, len(o.groups)
			o.groups, o.subs = append(o.groups, g), append(o.subs, sub)
			for _, p := range g.pages {
				o.Entered = p.appendMembers(o.Entered, p.now)
				o.cover(p, true)
			}
		}
	}
	ix.changedSubs = ix.changedSubs[:0]
}

func (o *Observer) cover(pg *page, covered bool) {
	if p := o.partOf[pg]; p != nil {
		p.covered, p.stale, o.awake = covered, true, true
	}
}

// scan finishes the gains and losses of a share of the observers.
func (ix *Index) scan(workerIndex, first, end int) {
	w := &ix.workers[workerIndex]
	for _, o := range ix.observers[first:end] {
		if o.awake {
			ix.scanParts(o, w)
		}
		if len(o.Left) > 0 && len(o.Entered) > 0 {
			w.marks.Reset(len(ix.items))
			o.net(&w.marks)
		}
		if len(o.Left)+len(o.Entered)+len(o.kept) > 0 || o.steady != len(o.groups) {
			w.eventful = append(w.eventful, o)
		}
	}
}

// net moves what is both lost and gained to kept.
func (o *Observer) net(lost *Marks) {
	for _, h := range o.Left {
		lost.Add(h)
	}
	o.Entered = slices.DeleteFunc(o.Entered, func(h int32) bool {
		both := lost.Has(h)
		if both {
			lost.remove(h)
			o.kept = append(o.kept, h)
		}
		return both
	})
	o.Left = slices.DeleteFunc(o.Left, func(h int32) bool { return !lost.Has(h) })
}

func (ix *Index) scanParts(o *Observer, w *worker) {
	o.awake = false
	for _, p := range o.parts {
		if p.stale {
			p.eyes = slices.DeleteFunc(p.eyes, func(e eye) bool { return e.covers == 0 && e.links == 0 })
			if len(p.eyes) == 0 {
				w.blind = append(w.blind, p)
			}
		}
		var now uint64
		if !p.covered && o.Active() {
			now, o.awake = ix.look(p), true
		}
		if now != p.mask {
			o.Entered = p.page.appendMembers(o.Entered, now&^p.mask)
			o.Left = p.page.appendMembers(o.Left, p.mask&^now)
		}
		p.mask, p.kept, p.stale = now, now&p.mask, false
	}
}

// look returns what a part sees now. It tests only the members whose answer may have changed.
func (ix *Index) look(p *part) uint64 {
	pg := p.page
	doubtful := pg.now
	if !p.stale && !ix.due(p) {
		doubtful &= pg.touched.Load()
	}
	seen := p.mask & pg.now &^ doubtful
	for i := 0; i < len(p.eyes) && doubtful != 0; i++ {
		e, candidates := &p.eyes[i], doubtful
		if e.covers == 0 {
			if candidates &= e.links; pg.group.visibility == identity.ForceHidden && e.watch != &p.observer.own {
				continue
			}
		}
		if e.watch.viewer != nil {
			candidates = ix.pass(e.watch.test, e.watch.viewer, pg, candidates)
		}
		seen, doubtful = seen|candidates, doubtful&^candidates
	}
	return seen
}

// due reports whether a viewer of the part has changed, or it is a predicate's turn to be polled.
func (ix *Index) due(p *part) bool {
	for i := range p.eyes {
		w := p.eyes[i].watch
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
	for rest := candidates; rest != 0; rest &= rest - 1 {
		slot := bits.TrailingZeros64(rest)
		if !l.Sees(v.id, ix.items[pg.members[slot]].id) {
			candidates &^= 1 << slot
		}
	}
	return candidates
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

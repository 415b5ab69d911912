package aoi

import (
	"fmt"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/shape"
	"github.com/kagami/kagami/internal/workers"
)

// A World is a server's main Index, with the manager's upkeep and what answers queries.
type World struct {
	*Index
	manager  interest.Manager
	stateful []interest.Stateful
	updated  []int32 // by handle: how many of the stateful managers, from the first, know it
	claimed  []shape.Claimable
	// unread are the trackers whose links no index takes.
	unread []interest.Tracker

	queryIndex  *Index
	grids       []*grid
	queryViewer viewer // the viewer of the query at hand
}

// NewWorld returns an empty world. A nil manager sees everything.
func NewWorld(m interest.Manager, pool *workers.Pool) (*World, error) {
	if m == nil {
		m = interest.All()
	}
	w := &World{manager: m}
	err := walk(m, w.adopt)
	if err == nil {
		w.Index, err = w.build(m, pool, &guard{})
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	w.usesSafeDistance = true
	return w, nil
}

// ReadsEveryChange reports whether Settle needs every changed object. Otherwise it needs only
// those that have no safe distance left.
func (w *World) ReadsEveryChange() bool { return w.tests || len(w.uncached)+len(w.stateful) > 0 }

func (w *World) adopt(m interest.Manager) error {
	if v, ok := m.(interest.Validated); ok {
		if err := v.Validate(); err != nil {
			return err
		}
	}
	if interval := traitsOf(m).Interval; interval < 0 {
		return fmt.Errorf("the interval of %T is %d, and must not be negative", m, interval)
	}
	s, ok := m.(interest.Stateful)
	if !ok || slices.ContainsFunc(w.stateful, func(known interest.Stateful) bool { return identical(known, m) }) {
		return nil
	}
	if !identical(m, m) {
		return fmt.Errorf("a %T keeps state: pass a pointer to it", m)
	}
	if c, ok := m.(shape.Claimable); ok {
		if c.Claim().Swap(true) {
			return fmt.Errorf("%v keeps state and another server is using it: make one for each server", m)
		}
		w.claimed = append(w.claimed, c)
	}
	if t, ok := m.(interest.Tracker); ok {
		w.unread = append(w.unread, t)
	}
	w.stateful = append(w.stateful, s)
	return nil
}

func (w *World) build(m interest.Manager, pool *workers.Pool, g *guard) (ix *Index, err error) {
	ix = newIndex(pool, g)
	ix.plan, err = (&compiler{
		standIn: func(_, sight interest.Manager) (interest.Manager, error) {
			inner, err := w.build(interest.All(interest.Scene(), sight), pool, g)
			inner.ignoresTeams = true
			v := &vision{inner: inner, teams: map[identity.Team]*Observer{}}
			ix.visions = append(ix.visions, v)
			return v, err
		},
		mayTrack: func(t interest.Tracker) bool {
			before := len(w.unread)
			w.unread = slices.DeleteFunc(w.unread, func(u interest.Tracker) bool { return identical(u, t) })
			return len(w.unread) < before
		},
	}).compile(m)
	return ix, err
}

// Close lets another server use the manager. Every object must have been removed.
func (w *World) Close() {
	for _, c := range w.claimed {
		c.Claim().Store(false)
	}
}

// Manager returns the manager.
func (w *World) Manager() interest.Manager { return w.manager }

// Add introduces an object, which must be among the touched ones of the next Settle.
func (w *World) Add(h int32, id *identity.Identity) {
	w.updated = grown(w.updated, h)
	w.add(h, id)
	if w.queryIndex != nil {
		w.queryIndex.add(h, id)
	}
}

// Remove takes out an object that is no viewpoint. Observers lose it in the next Settle,
// and its handle may be used again after the Commit and the Refresh that follow.
func (w *World) Remove(h int32) {
	id := w.items[h].id
	w.remove(h)
	if w.queryIndex != nil {
		w.queryIndex.remove(h)
	}
	for _, g := range w.grids {
		g.remove(h)
	}
	w.forget(h, id)
}

// forget tells the stateful managers that id, which had the handle h, is gone.
func (w *World) forget(h int32, id *identity.Identity) {
	for _, s := range w.stateful[:w.updated[h]] {
		w.guard.notify(s, func() { s.Remove(id) })
	}
	w.updated[h] = 0
}

func (w *World) update(touched []int32) {
	for i, s := range w.stateful {
		for _, h := range touched {
			if id := w.items[h].id; id != nil {
				w.updated[h] = max(w.updated[h], int32(i+1))
				s.Update(id)
			}
		}
	}
}

// Settle works out each observer's gains and losses. touched lists each new or changed object once.
// changed lists those that Kept must not leave out.
//
// It abandons the world and panics if a manager does, or has done in a removal since the last Settle.
func (w *World) Settle(touched []int32, changed [][]int32) {
	settled := false
	defer func() {
		if !settled {
			w.Abandon()
		}
	}()
	w.guard.raise()
	w.update(touched)
	for _, t := range w.unread {
		t.Track(func(_, _ *identity.Identity, _ bool) {})
	}
	w.settle(touched, changed)
	w.guard.raise() // a shared vision removes viewers as it settles
	settled = true
}

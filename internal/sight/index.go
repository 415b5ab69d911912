package sight

import (
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/crew"
	"github.com/kagami/kagami/internal/state"
)

// An Index files objects by one plan, and follows what its observers hold.
type Index struct {
	plan
	ignoreVisibility bool // it files ForceShown and ForceHidden objects by their keys too
	tick             uint64
	items            []item
	records          [][]byte   // this tick's, by handle
	links            [][]*watch // by handle

	groups            map[string]*group
	buckets           map[string]*bucket
	everything, shown bucket
	observers         []*Observer
	visions           []*vision

	// What is waiting for Settle, or for Commit.
	removed, recorded, touched []int32
	freshViewers               []*viewer
	changedSubs                []*subscription
	busyGroups                 []*group
	busyPages                  []*page

	crew             *crew.Crew
	workers          []worker
	readJob, scanJob crew.Job
	link             func(viewer, object *identity.Identity, linked bool)
	tracking         *leaf

	groupPool  pool[group]
	pagePool   pool[page]
	bucketPool pool[bucket]
	subPool    pool[subscription]
	partPool   pool[part]

	// Scratch space.
	name   []byte
	wanted []*bucket
	stamp  uint64
}

type item struct {
	id      *identity.Identity // nil once removed
	group   *group
	page    *page
	viewer  *viewer
	slot    uint8
	arrived bool // in its group, in this tick
	linked  bool // it may have links
}

// A worker is what one goroutine gathers for the serial steps that follow.
type worker struct {
	signature    signature
	marks        Marks
	moved        []int32
	turned       []*viewer
	eventful     []*Observer
	blind        []*part
	touchedPages []*page
	_            [64]byte // keeps workers off each other's cache lines
}

func newIndex(c *crew.Crew) *Index {
	ix := &Index{groups: map[string]*group{}, buckets: map[string]*bucket{}, crew: c, workers: make([]worker, c.Size())}
	ix.readJob, ix.scanJob, ix.link = ix.read, ix.scan, ix.linkTracked
	return ix
}

func (ix *Index) add(h int32, id *identity.Identity) {
	ix.items, ix.records = grown(ix.items, h), grown(ix.records, h)
	ix.items[h] = item{id: id}
	for _, v := range ix.visions {
		v.add(h, id)
	}
}

// remove takes effect at the next settle. The handle must stay unused until the Commit after that.
func (ix *Index) remove(h int32) {
	for _, v := range ix.visions {
		v.remove(h)
	}
	ix.items[h].id, ix.removed = nil, append(ix.removed, h)
}

// settle brings the index up to date. touched lists each new or changed object once.
func (ix *Index) settle(touched []int32) {
	ix.tick++
	for _, v := range ix.visions {
		touched = v.settle(touched)
	}
	for _, h := range ix.removed {
		if ix.displace(h); ix.items[h].linked {
			ix.links[h] = nil
		}
	}
	ix.removed, ix.touched = ix.removed[:0], touched
	ix.crew.Run(len(touched), ix.spreadKeys, ix.readJob)
	ix.refile()
	ix.settleViewers()
	for _, ix.tracking = range ix.trackers {
		ix.tracking.tracker.Track(ix.link)
	}
	ix.settleSubscriptions()
	ix.crew.Run(len(ix.observers), ix.spreadTests, ix.scanJob)
	for i := range ix.workers {
		w := &ix.workers[i]
		for _, p := range w.blind {
			ix.dropPart(p)
		}
		for _, p := range w.touchedPages {
			p.touched.Store(0)
		}
		w.blind, w.touchedPages = w.blind[:0], w.touchedPages[:0]
	}
}

// read reads a share of the touched objects again, and notes those that need refiling.
func (ix *Index) read(workerIndex, first, end int) {
	w := &ix.workers[workerIndex]
	for _, h := range ix.touched[first:end] {
		it := &ix.items[h]
		if it.id == nil {
			continue
		}
		visibility := ix.readSignature(&w.signature, it.id)
		if g := it.group; g == nil || g.visibility != visibility || !w.signature.equal(&g.signature) {
			w.moved = append(w.moved, h)
		} else if ix.tests {
			ix.mark(it, w)
		}
		if it.viewer != nil && ix.readViewer(it.viewer, &w.signature) {
			w.turned = append(w.turned, it.viewer)
		}
	}
}

func (ix *Index) readSignature(s *signature, id *identity.Identity) identity.Visibility {
	if id.Visibility() != identity.Default && !ix.ignoreVisibility {
		s.clear()
		return id.Visibility()
	}
	s.readKeys(ix.keyed, id)
	return identity.Default
}

// mark has the parts on an item's page test it again. Workers may share the page.
func (ix *Index) mark(it *item, w *worker) {
	p, bit := it.page, uint64(1)<<it.slot
	if p.touched.Or(bit) == 0 {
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
			ix.displace(h)
			ix.place(h, ix.groupFor(ix.readSignature(s, it.id), s))
			ix.mark(it, w)
		}
		w.moved = w.moved[:0]
	}
}

func (ix *Index) settleViewers() {
	for i := range ix.workers {
		w := &ix.workers[i]
		for _, v := range w.turned {
			if !v.fresh {
				ix.rewatch(v)
			}
		}
		w.turned = w.turned[:0]
	}
	for _, v := range ix.freshViewers {
		if v.fresh = false; len(v.views) > 0 {
			ix.readViewer(v, &ix.workers[0].signature)
			ix.rewatch(v)
			ix.track(v)
		}
	}
	clear(ix.freshViewers)
	ix.freshViewers = ix.freshViewers[:0]
}

// SetRecord gives this tick's changes of a settled object, for AppendRecords to hand out.
// record must stay as it is until Commit.
func (ix *Index) SetRecord(h int32, record []byte) {
	it := &ix.items[h]
	ix.records[h], ix.recorded = record, append(ix.recorded, h)
	if it.arrived {
		return
	}
	if g := it.group; len(g.subs) > 0 {
		if cap(g.block) == 0 {
			g.block = make([]byte, 0, 128)
		}
		g.block = append(g.block, record...)
		ix.occupyGroup(g)
	}
	if p := it.page; len(p.parts) > 0 {
		p.recorded |= 1 << it.slot
		ix.occupy(p)
	}
}

// Eventful yields, in a repeatable order, the observers that may have gained or lost something.
func (ix *Index) Eventful(yield func(*Observer) bool) {
	for i := range ix.workers {
		for _, o := range ix.workers[i].eventful {
			if !yield(o) {
				return
			}
		}
	}
}

// Commit ends the tick.
func (ix *Index) Commit() {
	for i := range ix.workers {
		w := &ix.workers[i]
		for _, o := range w.eventful {
			o.Entered, o.Left, o.kept, o.steady = shrunk(o.Entered), shrunk(o.Left), shrunk(o.kept), len(o.groups)
		}
		clear(w.eventful)
		w.eventful = w.eventful[:0]
	}
	for _, h := range ix.recorded {
		ix.records[h] = nil
	}
	for _, p := range ix.busyPages {
		p.before, p.recorded, p.busy = p.now, 0, false
		if g := p.group; p.now == 0 {
			ix.dropPage(p)
		} else if p.roomyAt < 0 && ^p.now != 0 {
			p.roomyAt, g.roomy = len(g.roomy), append(g.roomy, p)
		}
	}
	for _, g := range ix.busyGroups {
		for _, h := range g.arrived {
			ix.items[h].arrived = false
		}
		g.block, g.left, g.arrived, g.busy = g.block[:0], shrunk(g.left), shrunk(g.arrived), false
		if len(g.pages) == 0 {
			ix.dropGroup(g)
		}
	}
	ix.recorded, ix.busyPages, ix.busyGroups = ix.recorded[:0], ix.busyPages[:0], ix.busyGroups[:0]
}

// shrunk empties a list, and lets go of the room that a join to a huge world took.
func shrunk(handles []int32) []int32 {
	if cap(handles) > 1<<12 {
		return nil
	}
	return handles[:0]
}

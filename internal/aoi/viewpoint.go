package aoi

import (
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/state"
)

// A viewer is an object that at least one observer looks through.
type viewer struct {
	id        *identity.Identity
	touchedAt uint64
	fresh     bool // it is in Index.freshViewers
	watched   signature
	spheres   []sphere  // for each spherical leaf
	oneSphere [1]sphere // where spheres usually are

	handle  int32
	views   []*view
	tracked bool // the trackers know it
}

type sphere struct {
	centre state.Vec3
	radius float64
	exact  bool
}

// A view is one observer looking through one viewer.
type view struct {
	observer *Observer
	viewer   *viewer
	count    int
	queries  []interestQuery // for each clause
}

// An interestQuery is one reason for an observer to hold objects.
type interestQuery struct {
	observer *Observer
	viewer   *viewer // nil for the observer's own three queries
	test     *test   // nil if its buckets are held whole
	buckets  []filing
}

// AddViewpoint makes o look through h. Calls are counted.
func (ix *Index) AddViewpoint(o *Observer, h int32) {
	it := &ix.items[h]
	if it.viewer == nil {
		it.viewer = &viewer{id: it.id, handle: h}
		it.viewer.spheres = grown(it.viewer.oneSphere[:0], int32(len(ix.spheres)-1))
	}
	v := it.viewer
	if existing := v.viewOf(o); existing != nil {
		existing.count++
		return
	}
	added := &view{observer: o, viewer: v, count: 1, queries: make([]interestQuery, len(ix.clauses))}
	for i := range added.queries {
		added.queries[i] = interestQuery{observer: o, viewer: v}
	}
	v.views, o.views = append(v.views, added), append(o.views, added)
	if !v.fresh {
		v.fresh, ix.freshViewers = true, append(ix.freshViewers, v)
	}
	if o.lead = o.views[0].viewer; len(o.views) == 1 {
		ix.watchBucket(&o.free, &ix.shown)
		o.restart()
	}
}

// RemoveViewpoint undoes one AddViewpoint. An object's viewpoints go before the object does.
func (ix *Index) RemoveViewpoint(o *Observer, h int32) {
	view := ix.items[h].viewer.viewOf(o)
	if view.count--; view.count == 0 {
		ix.dropView(view)
	}
}

// AppendViewpoints appends the positions of the objects that o looks through.
func (o *Observer) AppendViewpoints(positions []state.Vec3) []state.Vec3 {
	if len(o.views) == 1 { // without the way through the view
		return append(positions, state.Vec3(o.lead.id.Position()))
	}
	for _, view := range o.views {
		positions = append(positions, state.Vec3(view.viewer.id.Position()))
	}
	return positions
}

func (v *viewer) viewOf(o *Observer) *view {
	shorter := v.views
	if len(o.views) < len(shorter) {
		shorter = o.views
	}
	for _, view := range shorter {
		if view.observer == o && view.viewer == v {
			return view
		}
	}
	return nil
}

// restart follows the first viewpoint, and the loss of the last.
func (o *Observer) restart() {
	o.active = len(o.views) > 0
	for _, m := range o.masks {
		m.stale, o.needsScan = true, true
	}
}

func (ix *Index) dropView(gone *view) {
	o, v := gone.observer, gone.viewer
	for i := range gone.queries {
		ix.unwatchAll(&gone.queries[i])
	}
	ix.dropTrackedLinks(gone)
	cut(&v.views, slices.Index(v.views, gone))
	cut(&o.views, slices.Index(o.views, gone))
	if len(v.views) == 0 {
		ix.untrack(v)
		ix.items[v.handle].viewer = nil
	}
	if len(o.views) > 0 {
		o.lead = o.views[0].viewer
		return
	}
	o.lead = nil
	ix.unwatchAll(&o.free)
	o.restart()
}

// rewatch brings the queries through v in line with the keys that it watches.
func (ix *Index) rewatch(v *viewer) {
	v.watched.readWatched(ix.keyed, v.id)
	for _, c := range ix.clauses {
		test, wanted := &c.rest, ix.wanted[:0]
		switch {
		case c.tracker != nil:
		case v.watched.narrows(c):
			ix.name = v.watched.tuples(ix.name, c, func(name []byte) { wanted = append(wanted, ix.bucketNamed(name)) })
		default:
			test, wanted = &c.whole, append(wanted, &ix.everything)
			for _, l := range c.keyed { // these are now asked too
				ix.tests, ix.spreadTests = true, ix.spreadTests && l.Concurrent
			}
		}
		if c.tracker == nil && test.empty() {
			test = nil
		}
		for _, view := range v.views {
			ix.retarget(&view.queries[c.index], test, wanted)
		}
		ix.wanted = wanted
	}
}

// retarget makes q watch the wanted buckets and no others. A change of test always
// comes with a move to or from the bucket of everything, so no bucket is kept across one.
func (ix *Index) retarget(q *interestQuery, test *test, wanted []*bucket) {
	ix.stamp += 2
	isWanted, isWatched := ix.stamp-1, ix.stamp
	for _, b := range wanted {
		b.stamp = isWanted
	}
	for i := len(q.buckets) - 1; i >= 0; i-- {
		if b := q.buckets[i].bucket; b.stamp == isWanted {
			b.stamp = isWatched
		} else {
			ix.unwatch(q, i)
		}
	}
	q.test = test
	for _, b := range wanted {
		if b.stamp == isWanted {
			b.stamp = isWatched
			ix.watchBucket(q, b)
		}
	}
}

func (ix *Index) watchBucket(q *interestQuery, b *bucket) {
	q.buckets = append(q.buckets, filing{b, len(b.queries)})
	b.queries = ix.queryArena.push(b.queries, q)
	for _, g := range b.groups {
		ix.follow(q, g, 1)
	}
}

func (ix *Index) unwatch(q *interestQuery, i int) {
	b, at := q.buckets[i].bucket, q.buckets[i].at
	cut(&q.buckets, i)
	if cut(&b.queries, at) {
		refile(b.queries[at].buckets, b, at)
	}
	for _, g := range b.groups {
		ix.follow(q, g, -1)
	}
	ix.releaseBucket(b)
}

func (ix *Index) unwatchAll(q *interestQuery) {
	for len(q.buckets) > 0 {
		ix.unwatch(q, len(q.buckets)-1)
	}
}

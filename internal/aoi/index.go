package aoi

import (
	"math/bits"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/workers"
)

// An Index files objects by one plan, and follows what its observers hold.
type Index struct {
	plan
	guard            *guard
	usesSafeDistance bool // it is the one index that may use the entities' safe distance
	ignoresTeams     bool // it is a vision's, and leaves TeamOnly to the index outside
	teamGroups       int  // those that are TeamOnly
	scanned          bool // this tick's scan has begun
	tick             uint64
	items            []item
	links            [][]*interestQuery // by handle: who owns or pins it
	origins          []location         // by handle, if there are trackers: where it was before it arrived

	// By group id, and dense, since every observer reads them in every tick.
	crossings []crossing
	crossers  []int32

	groups            map[string]*group
	buckets           map[string]*bucket
	everything, shown bucket
	observers         []*Observer
	visions           []*vision

	// What is waiting for Settle, or for Commit.
	removed, touched []int32
	lingering        []lingerer
	freshViewers     []*viewer
	changedSubs      []*subscription
	busyGroups       []*group

	pool             *workers.Pool
	workers          []worker
	readJob, scanJob workers.Job
	linkOne          func(viewer, object *identity.Identity, linked bool)
	linkMany         func(viewer *identity.Identity, objects []*identity.Identity, linked bool)
	tracking         *leaf

	groupPool  pool[group]
	pagePool   pool[page]
	bucketPool pool[bucket]
	subPool    pool[subscription]
	maskPool   pool[pageMask]

	memberArena arena[int32]
	pointArena  arena[state.Vec3]
	maskArena   arena[*pageMask]
	subArena    arena[*subscription]
	queryArena  arena[*interestQuery]
	pageCount   int32

	sortedAt    uint64
	sortedCount int

	// Scratch space.
	sortKeys    []sortKey
	linkedPages []*page
	name        []byte
	wanted      []*bucket
	stamp       uint64
}

type item struct {
	id      *identity.Identity // nil once removed
	group   *group
	page    *page
	viewer  *viewer
	groupID int32
	slot    uint8
	arrived bool // in its group, in this tick
	linked  bool // it may be owned or pinned
}

// A worker is what one goroutine gathers for the serial steps that follow.
type worker struct {
	signature           signature
	marks               Marks
	moved               []int32
	rekeyed             []*viewer
	kept, entered, left []int32 // of the observer at hand
	events              []int32
	eventCount          int // gains and losses
	eventful            []*Observer
	unscanned           []*Observer // from the one at hand on, in case the manager panics
	unused              []*pageMask
	scans               uint32   // observers so far, for prefetchCandidates
	scannedAt           []uint32 // by page id
	touchedPages        []*page
	_                   [64]byte // keeps workers off each other's cache lines
}

func newIndex(pool *workers.Pool, g *guard) *Index {
	ix := &Index{guard: g, groups: map[string]*group{}, buckets: map[string]*bucket{}, pool: pool, workers: make([]worker, pool.Size())}
	ix.readJob, ix.scanJob, ix.linkOne, ix.linkMany = ix.read, ix.scan, ix.takeLink, ix.takeLinks
	return ix
}

func (ix *Index) add(h int32, id *identity.Identity) {
	ix.items = grown(ix.items, h)
	ix.items[h] = item{id: id}
	if len(ix.trackers) > 0 {
		ix.origins = grown(ix.origins, h)
		ix.origins[h] = location{}
	}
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
func (ix *Index) settle(touched []int32, changed [][]int32) {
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
	ix.pool.Run(len(touched), ix.spreadKeys, ix.readJob)
	ix.refile()
	ix.settleTeams()
	ix.settleViewers()
	ix.settleTrackers()
	ix.settleSubscriptions()
	ix.layCrossings()
	ix.markChanged(changed)
	ix.sortByPlace()
	ix.scanned = true
	ix.pool.Run(len(ix.observers), ix.spreadTests, ix.scanJob)
	ix.recycleSubscriptions()
	for i := range ix.workers {
		w := &ix.workers[i]
		for _, m := range w.unused {
			ix.dropMask(m)
		}
		for _, p := range w.touchedPages {
			p.touched = 0
		}
		w.unused, w.touchedPages = w.unused[:0], w.touchedPages[:0]
	}
}

// Commit ends the tick.
func (ix *Index) Commit() {
	ix.scanned = false
	ix.forgetEvents()
	for _, g := range ix.busyGroups {
		for p := g.busyPages; p != nil; {
			next := p.nextBusy
			ix.commitPage(p)
			p = next
		}
		g.busyPages, ix.crossings[g.id] = nil, crossing{}
		if len(g.pages) == 0 {
			ix.retire(g)
		}
	}
	ix.busyGroups = ix.busyGroups[:0]
	ix.dropLingering()
}

func (ix *Index) commitPage(p *page) {
	for arrived := p.now &^ p.before; arrived != 0; arrived &= arrived - 1 {
		ix.items[p.members[bits.TrailingZeros64(arrived)]].arrived = false
	}
	p.before, p.changed, p.busy, p.nextBusy = p.now, 0, false, nil
	if g := p.group; p.now == 0 {
		ix.dropPage(p)
	} else if p.roomyAt < 0 && ^p.now != 0 {
		p.roomyAt, g.roomy = len(g.roomy), append(g.roomy, p)
	}
}

package aoi

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/state"
)

// A group is the objects that share an audience and a signature.
type group struct {
	audience
	id        int32 // dense, and kept when the struct is recycled
	signature signature
	fewKeys   [2]interest.Key // where the signature usually is
	fewEnds   [2]int32

	pages              []*page
	fewPages, fewRoomy [2]*page
	roomy              []*page // those with a free slot
	busyPages          *page   // chained; if there are any, the group is in Index.busyGroups
	subs               []*subscription
	fewSubs            [fewNeighbours]*subscription
	buckets            []filing
	name               string
	emptySince         uint64 // the tick, if it lingers
}

// fewNeighbours is how many watchers a place in a sparse world rarely exceeds.
const fewNeighbours = 8

// An empty group that many subscribe to, such as a cell at the edge of a crowd, is costly to
// make again, so it lingers for a while.
const lingerSubs, lingerTicks = 100, 300

type lingerer struct {
	group *group
	since uint64
}

// A filing is a place in a bucket's list of groups, or of queries.
type filing struct {
	bucket *bucket
	at     int
}

// A page holds up to 64 members of a group. Each mask has a bit for each slot.
// A slot that is vacated stays unused until the tick ends.
type page struct {
	_           [0]atomic.Uint64 // aligns touched
	touched     uint64           // must be tested again in this tick
	before, now uint64           // occupied as of the last tick, and now
	changed     uint64           // Settle was told that it has changed
	members     []int32
	spheres     []points  // for each spherical leaf
	oneSphere   [1]points // where spheres usually are

	id          int32  // from 1, and kept when the struct is recycled
	gathered    uint64 // scratch space of takeLinks
	group       *group
	at, roomyAt int // in group.pages, and in group.roomy or -1
	masks       []*pageMask
	busy        bool // it is among group.busyPages
	nextBusy    *page
}

type points struct {
	at      []state.Vec3
	special atomic.Uint64 // members that no sphere applies to
}

// A bucket is the groups that a clause files under one tuple of keys, and who watches them.
type bucket struct {
	groups     []*group
	queries    []*interestQuery
	fewQueries [fewNeighbours]*interestQuery
	name       string // empty if it is permanent
	stamp      uint64
}

// appendMembers appends the members whose bits are set in mask.
func (p *page) appendMembers(handles []int32, mask uint64) []int32 {
	for ; mask != 0; mask &= mask - 1 {
		handles = append(handles, p.members[bits.TrailingZeros64(mask)])
	}
	return handles
}

// appendMost is appendMembers for a mask with few gaps. It copies each run of bits whole.
func (p *page) appendMost(handles []int32, mask uint64) []int32 {
	for mask != 0 {
		next := mask + mask&-mask // the lowest run carries into the gap above it
		handles = append(handles, p.members[bits.TrailingZeros64(mask):bits.TrailingZeros64(next)]...)
		mask &= next
	}
	return handles
}

func (ix *Index) bucketNamed(name []byte) *bucket {
	b := ix.buckets[string(name)]
	if b == nil {
		b = ix.bucketPool.get()
		if b.name = string(name); b.queries == nil {
			b.queries = b.fewQueries[:0]
		}
		ix.buckets[b.name] = b
	}
	return b
}

func (ix *Index) releaseBucket(b *bucket) {
	if b.name != "" && len(b.groups)+len(b.queries) == 0 {
		delete(ix.buckets, b.name)
		ix.bucketPool.put(b)
	}
}

// groupFor returns the group of an object with that audience and, if it is managed, signature.
func (ix *Index) groupFor(a audience, s *signature) *group {
	ix.name = s.appendName(binary.AppendVarint(append(ix.name[:0], byte(a.visibility)), int64(a.team)))
	if g := ix.groups[string(ix.name)]; g != nil {
		return g
	}
	g := ix.groupPool.get()
	if g.subs == nil {
		g.id, g.subs, g.signature = int32(len(ix.crossings)), g.fewSubs[:0], signature{g.fewKeys[:0], g.fewEnds[:0]}
		g.pages, g.roomy = g.fewPages[:0], g.fewRoomy[:0]
		ix.crossings = append(ix.crossings, crossing{})
	}
	g.audience, g.name = a, string(ix.name)
	g.signature.copy(s)
	ix.groups[g.name] = g
	if a.visibility == identity.TeamOnly {
		ix.teamGroups++
	}
	switch {
	case a.visibility == identity.ForceShown:
		ix.file(g, &ix.shown)
	case a.managed():
		ix.file(g, &ix.everything)
		for _, c := range ix.clauses {
			if len(c.keyed) > 0 {
				ix.name = s.tuples(ix.name, c, func(name []byte) { ix.file(g, ix.bucketNamed(name)) })
			}
		}
	}
	return g
}

// file puts a new, empty group in a bucket.
func (ix *Index) file(g *group, b *bucket) {
	if n := len(b.groups); n > 0 && b.groups[n-1] == g {
		return // the manager gave a key twice
	}
	g.buckets = append(g.buckets, filing{b, len(b.groups)})
	b.groups = append(b.groups, g)
	for _, q := range b.queries {
		ix.follow(q, g, 1)
	}
}

func refile(filings []filing, b *bucket, at int) {
	filings[slices.IndexFunc(filings, func(f filing) bool { return f.bucket == b })].at = at
}

// retire deals with a group that has lost its last member.
func (ix *Index) retire(g *group) {
	if len(g.subs) < lingerSubs {
		ix.dropGroup(g)
		return
	}
	g.emptySince, ix.lingering = ix.tick, append(ix.lingering, lingerer{g, ix.tick})
}

func (ix *Index) dropLingering() {
	expired := 0
	for _, l := range ix.lingering {
		if ix.tick-l.since < lingerTicks {
			break
		}
		if expired++; l.group.emptySince == l.since {
			ix.dropGroup(l.group)
		}
	}
	ix.lingering = slices.Delete(ix.lingering, 0, expired)
}

func (ix *Index) dropGroup(g *group) {
	for _, f := range g.buckets {
		if cut(&f.bucket.groups, f.at) {
			refile(f.bucket.groups[f.at].buckets, f.bucket, f.at)
		}
		ix.releaseBucket(f.bucket)
	}
	for len(g.subs) > 0 {
		ix.dropSubscription(g.subs[len(g.subs)-1])
	}
	if g.visibility == identity.TeamOnly {
		ix.teamGroups--
	}
	g.buckets, g.emptySince = g.buckets[:0], 0
	delete(ix.groups, g.name)
	ix.groupPool.put(g)
}

func (ix *Index) addPage(g *group) {
	p := ix.pagePool.get()
	if p.id == 0 {
		ix.pageCount++
		p.id, p.spheres = ix.pageCount, grown(p.oneSphere[:0], int32(len(ix.spheres)-1))
	}
	p.group, p.at, p.roomyAt = g, len(g.pages), len(g.roomy)
	g.pages, g.roomy = append(g.pages, p), append(g.roomy, p)
	for _, f := range g.buckets {
		for _, q := range f.bucket.queries {
			if q.test != nil && !g.shutsOut(q.observer.team) {
				ix.candidatesOn(p, q).covers++
			}
		}
	}
}

func (p *page) leaveRoomy() {
	if g := p.group; p.roomyAt >= 0 && cut(&g.roomy, p.roomyAt) {
		g.roomy[p.roomyAt].roomyAt = p.roomyAt
	}
	p.roomyAt = -1
}

func (ix *Index) dropPage(p *page) {
	for len(p.masks) > 0 {
		ix.dropMask(p.masks[len(p.masks)-1])
	}
	p.leaveRoomy()
	if g := p.group; cut(&g.pages, p.at) {
		g.pages[p.at].at = p.at
	}
	p.members = p.members[:0]
	ix.pagePool.put(p)
}

// place puts an item that has no place into g.
func (ix *Index) place(h int32, g *group) {
	if len(g.roomy) == 0 {
		ix.addPage(g)
	}
	p, it := g.roomy[len(g.roomy)-1], &ix.items[h]
	slot := bits.TrailingZeros64(^(p.before | p.now))
	if p.now |= 1 << slot; ^(p.before | p.now) == 0 {
		p.leaveRoomy()
	}
	if slot == len(p.members) {
		p.members = ix.memberArena.push(p.members, h)
		for i := range p.spheres {
			p.spheres[i].at = ix.pointArena.push(p.spheres[i].at[:slot], state.Vec3{})
		}
	}
	p.members[slot] = h
	it.group, it.groupID, it.page, it.slot, it.arrived = g, g.id, p, uint8(slot), true
	g.emptySince = 0
	ix.occupy(p)
	ix.moveLinks(h, true)
}

// displace takes an item out of its group, if it has one.
func (ix *Index) displace(h int32) {
	it := &ix.items[h]
	if it.page == nil {
		return
	}
	if ix.moveLinks(h, false); len(ix.trackers) > 0 {
		ix.origins[h] = location{it.page, it.slot}
	}
	it.page.now &^= 1 << it.slot
	ix.occupy(it.page)
	it.group, it.page = nil, nil
}

// occupy puts a page and its group on the lists that Commit goes through.
func (ix *Index) occupy(p *page) {
	if p.busy {
		return
	}
	g := p.group
	if g.busyPages == nil {
		ix.busyGroups = append(ix.busyGroups, g)
	}
	p.busy, p.nextBusy, g.busyPages = true, g.busyPages, p
}

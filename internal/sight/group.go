package sight

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/state"
)

const pageSize = 64

// A group is the objects that share a visibility and a signature.
type group struct {
	block      []byte // this tick's records of the members that stayed
	signature  signature
	visibility identity.Visibility
	busy       bool // it is in Index.busyGroups

	left, arrived []int32 // in this tick
	pages         []*page
	roomy         []*page // those with a free slot
	subs          []*subscription
	buckets       []filing
	name          string
}

// A filing is a place in a bucket's list of groups, or of watches.
type filing struct {
	bucket *bucket
	at     int
}

// A page holds up to 64 members of a group. Each mask has a bit for each slot.
// A slot that is vacated stays unused until the tick ends.
type page struct {
	before, now uint64 // occupied as of the last tick, and now
	recorded    uint64 // has a record in this tick
	members     []int32
	spheres     []points      // for each spherical leaf
	touched     atomic.Uint64 // has changed in this tick

	group       *group
	at, roomyAt int // in group.pages, and in group.roomy or -1
	parts       []*part
	busy        bool // it is in Index.busyPages
}

type points struct {
	at      []state.Vec3
	special atomic.Uint64 // members that no sphere applies to
}

// A bucket is the groups that a clause files under one tuple of keys, and who watches them.
type bucket struct {
	groups  []*group
	watches []*watch
	name    string // empty if it is permanent
	stamp   uint64
}

// appendMembers appends the members whose bits are set in mask.
func (p *page) appendMembers(handles []int32, mask uint64) []int32 {
	for ; mask != 0; mask &= mask - 1 {
		handles = append(handles, p.members[bits.TrailingZeros64(mask)])
	}
	return handles
}

func (ix *Index) bucketNamed(name []byte) *bucket {
	b := ix.buckets[string(name)]
	if b == nil {
		b = ix.bucketPool.get()
		b.name = string(name)
		ix.buckets[b.name] = b
	}
	return b
}

func (ix *Index) releaseBucket(b *bucket) {
	if b.name != "" && len(b.groups)+len(b.watches) == 0 {
		delete(ix.buckets, b.name)
		ix.bucketPool.put(b)
	}
}

// groupFor returns the group of an object with that visibility and, by default, signature.
func (ix *Index) groupFor(visibility identity.Visibility, s *signature) *group {
	ix.name = s.appendName(append(ix.name[:0], byte(visibility)))
	if g := ix.groups[string(ix.name)]; g != nil {
		return g
	}
	g := ix.groupPool.get()
	g.visibility, g.name = visibility, string(ix.name)
	g.signature.copy(s)
	ix.groups[g.name] = g
	switch visibility {
	case identity.ForceShown:
		ix.file(g, &ix.shown)
	case identity.Default:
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
	for _, w := range b.watches {
		ix.follow(w, g, 1)
	}
}

func refile(filings []filing, b *bucket, at int) {
	filings[slices.IndexFunc(filings, func(f filing) bool { return f.bucket == b })].at = at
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
	g.buckets = g.buckets[:0]
	delete(ix.groups, g.name)
	ix.groupPool.put(g)
}

func (ix *Index) addPage(g *group) {
	p := ix.pagePool.get()
	p.group, p.at, p.roomyAt = g, len(g.pages), len(g.roomy)
	p.spheres = grown(p.spheres, int32(len(ix.spheres)-1))
	g.pages, g.roomy = append(g.pages, p), append(g.roomy, p)
	for _, f := range g.buckets {
		for _, w := range f.bucket.watches {
			if w.test != nil {
				ix.eyeOn(p, w).covers++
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
	for len(p.parts) > 0 {
		ix.dropPart(p.parts[len(p.parts)-1])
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
		p.members = push(p.members, h)
		for i := range p.spheres {
			p.spheres[i].at = push(p.spheres[i].at[:slot], state.Vec3{})
		}
	}
	p.members[slot] = h
	it.group, it.page, it.slot, it.arrived = g, p, uint8(slot), true
	g.arrived = push(g.arrived, h)
	ix.occupy(p)
	ix.moveLinks(h, true)
}

// displace takes an item out of its group, if it has one.
func (ix *Index) displace(h int32) {
	it := &ix.items[h]
	if it.page == nil {
		return
	}
	ix.moveLinks(h, false)
	it.page.now &^= 1 << it.slot
	it.group.left = push(it.group.left, h)
	ix.occupy(it.page)
	it.group, it.page = nil, nil
}

// occupy puts a page and its group on the lists that Commit goes through.
func (ix *Index) occupy(p *page) {
	if !p.busy {
		p.busy, ix.busyPages = true, append(ix.busyPages, p)
	}
	ix.occupyGroup(p.group)
}

func (ix *Index) occupyGroup(g *group) {
	if !g.busy {
		g.busy, ix.busyGroups = true, append(ix.busyGroups, g)
	}
}

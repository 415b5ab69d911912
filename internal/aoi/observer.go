package aoi

import (
	"slices"

	"github.com/kagami/kagami/identity"
)

// An Observer holds objects: a connection, a watcher, or a team's shared vision.
// It holds nothing while it has no viewpoint.
type Observer struct {
	groups       []int32 // held whole; the first steady of them since before this tick
	steady       int32
	active       bool
	needsScan    bool // some page mask of it needs a scan
	eventful     bool // events is set
	flipped      bool // flips is set
	keepsEntered bool
	fewGroups    [12]int32 // where groups usually are

	// Between Settle and Commit, events is what it keeps other than through a steady group,
	// then from entered on what it has gained, and from left on what it has lost.
	events        []int32
	entered, left int32
	masks         []*pageMask
	lead          *viewer // its first viewpoint

	flips *subscription // chained: those that Settle has started or ended

	// Owner is whatever the observer stands for.
	Owner any
	// Member is the object whose team it is on, or nil.
	Member *identity.Identity
	team   identity.Team // as of the last settleTeams

	subs           []*subscription // beside groups
	subOf          table[subscription]
	maskOf         table[pageMask]
	views          []*view
	own, pin, free interestQuery // owned objects; pinned ones; ForceShown ones
	at             int           // in Index.observers
	closed         bool
	lastHeld       []int32 // nil unless the world is abandoned
}

// A subscription is an observer's claim to a whole group.
type subscription struct {
	observer *Observer
	group    *group
	count    int    // the queries that cover the group
	held     bool   // as of the last Settle
	changed  bool   // it is in Index.changedSubs
	at       int    // in group.subs
	heldAt   int    // in observer.groups
	flipped  *group // while it is among observer.flips
	nextFlip *subscription
}

// A pageMask is what an observer sees of one page, other than through a subscription.
type pageMask struct {
	page    *page
	bits    uint64 // as of the last Settle
	covered bool   // a subscription has the page, so bits is empty
	stale   bool   // every member must be tested again
	sets    []candidateSet
	fewSets [2]candidateSet // where sets usually are

	observer   *Observer
	at, pageAt int // in observer.masks, and in page.masks
}

// A candidateSet is one interest query's candidates on a page: all of them, or the linked ones.
type candidateSet struct {
	query  *interestQuery
	links  uint64
	covers int
}

// AddObserver starts to use o, whose zero value is ready for that.
func (ix *Index) AddObserver(o *Observer) {
	o.groups, o.masks = o.fewGroups[:0], make([]*pageMask, 0, smallList)
	o.own.observer, o.pin.observer, o.free.observer = o, o, o
	o.at, ix.observers = len(ix.observers), append(ix.observers, o)
}

// RemoveObserver forgets o at once. It must not be called between Settle and Commit.
func (ix *Index) RemoveObserver(o *Observer) {
	for len(o.views) > 0 {
		ix.dropView(o.views[len(o.views)-1])
	}
	ix.dropLinks(&o.own)
	ix.dropLinks(&o.pin)
	for len(o.masks) > 0 {
		ix.dropMask(o.masks[len(o.masks)-1])
	}
	for len(o.subs) > 0 {
		ix.dropSubscription(o.subs[len(o.subs)-1])
	}
	if o.closed, o.lastHeld = true, nil; cut(&ix.observers, o.at) {
		ix.observers[o.at].at = o.at
	}
}

// Entered returns what o has gained in this tick, between Settle and Commit.
func (o *Observer) Entered() []int32 { return o.events[o.entered:o.left] }

// Left returns what o has lost in this tick, between Settle and Commit.
func (o *Observer) Left() []int32 { return o.events[o.left:] }

// Active reports whether o has a viewpoint.
func (o *Observer) Active() bool { return o.active }

// AppendHeld appends all that o holds.
func (o *Observer) AppendHeld(handles []int32) []int32 {
	if o.lastHeld != nil {
		return append(handles, o.lastHeld...)
	}
	for _, sub := range o.subs {
		for _, p := range sub.group.pages {
			handles = p.appendMembers(handles, p.now)
		}
	}
	return o.appendMasked(handles)
}

func (o *Observer) appendMasked(handles []int32) []int32 {
	for _, m := range o.masks {
		handles = m.page.appendMembers(handles, m.bits)
	}
	return handles
}

// Holds reports whether o holds h.
func (ix *Index) Holds(o *Observer, h int32) bool {
	it := &ix.items[h]
	if it.page == nil {
		return false
	}
	if sub := o.subOf.get(it.groupID); sub != nil && sub.held {
		return true
	}
	m := o.maskOf.get(it.page.id)
	return m != nil && m.bits>>it.slot&1 != 0
}

// Observers yields those who hold h. The index must not change meanwhile.
func (ix *Index) Observers(h int32, yield func(*Observer)) {
	it := &ix.items[h]
	if it.page == nil {
		return
	}
	for _, sub := range it.group.subs {
		if sub.held {
			yield(sub.observer)
		}
	}
	for _, m := range it.page.masks {
		if m.bits>>it.slot&1 != 0 {
			yield(m.observer)
		}
	}
}

// follow adds (by 1) or takes away (by -1) a query's claim to a group.
func (ix *Index) follow(q *interestQuery, g *group, by int) {
	if g.shutsOut(q.observer.team) {
		return
	}
	if q.test != nil {
		for _, p := range g.pages {
			ix.candidatesOn(p, q).covers += by
		}
		return
	}
	o := q.observer
	sub := o.subOf.get(g.id)
	if sub == nil {
		sub = ix.subPool.get()
		*sub = subscription{observer: o, group: g, at: len(g.subs)}
		o.subOf.add(g.id, sub)
		g.subs = ix.subArena.push(g.subs, sub)
	}
	if sub.count += by; !sub.changed {
		sub.changed, ix.changedSubs = true, append(ix.changedSubs, sub)
	}
}

// dropSubscription ends a subscription without a word to its observer.
func (ix *Index) dropSubscription(sub *subscription) {
	o, g := sub.observer, sub.group
	if sub.held {
		cut(&o.groups, sub.heldAt)
		if cut(&o.subs, sub.heldAt) {
			o.subs[sub.heldAt].heldAt = sub.heldAt
		}
		o.steady = int32(len(o.groups))
	}
	if cut(&g.subs, sub.at) {
		g.subs[sub.at].at = sub.at
	}
	o.subOf.remove(g.id)
	if sub.held, sub.group, sub.observer = false, nil, nil; !sub.changed { // else recycleSubscriptions does
		ix.subPool.put(sub)
	}
}

// candidatesOn returns q's candidate set on a page, for the caller to change.
func (ix *Index) candidatesOn(pg *page, q *interestQuery) *candidateSet {
	o := q.observer
	m := o.maskOf.get(pg.id)
	if m == nil {
		m = ix.maskPool.get()
		sub := o.subOf.get(pg.group.id)
		*m = pageMask{page: pg, covered: sub != nil && sub.held, observer: o, at: len(o.masks), pageAt: len(pg.masks)}
		m.sets = m.fewSets[:0]
		o.maskOf.add(pg.id, m)
		if cap(o.masks) == smallList && len(o.masks) == smallList {
			o.masks = slices.Grow(o.masks, 32)
		}
		o.masks, pg.masks = append(o.masks, m), ix.maskArena.push(pg.masks, m)
	}
	m.stale, o.needsScan = true, true
	i := slices.IndexFunc(m.sets, func(set candidateSet) bool { return set.query == q })
	if i < 0 {
		i, m.sets = len(m.sets), append(m.sets, candidateSet{query: q})
	}
	return &m.sets[i]
}

func (ix *Index) dropMask(m *pageMask) {
	if o := m.observer; cut(&o.masks, m.at) {
		o.masks[m.at].at = m.at
	}
	if cut(&m.page.masks, m.pageAt) {
		m.page.masks[m.pageAt].pageAt = m.pageAt
	}
	m.observer.maskOf.remove(m.page.id)
	*m = pageMask{}
	ix.maskPool.put(m)
}

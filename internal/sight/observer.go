package sight

import (
	"slices"
	"unsafe"

	"github.com/kagami/kagami/internal/prefetch"
)

// An Observer holds objects: a connection, a watcher, or a team's shared vision.
// It holds nothing while it has no viewpoint.
type Observer struct {
	groups    []int32 // held whole; the first steady of them since before this tick
	steady    int32
	active    bool
	awake     bool      // some part of it needs a scan
	eventful  bool      // events is set
	flipped   bool      // flips is set
	fewGroups [12]int32 // where groups usually are

	// Between Settle and Commit, events is what it keeps other than through a steady group,
	// then from entered on what it has gained, and from left on what it has lost.
	events        []int32
	entered, left int32
	parts         []*part
	lead          *viewer // its first viewpoint

	flips *subscription // chained: those that Settle has started or ended

	// Owner is whatever the observer stands for.
	Owner any

	subs           []*subscription // beside groups
	subOf          table[subscription]
	partOf         table[part]
	views          []*view
	own, pin, free watch // owned objects; pinned ones; ForceShown ones
	at             int   // in Index.observers
	closed         bool
}

// A subscription is an observer's claim to a whole group.
type subscription struct {
	observer *Observer
	group    *group
	count    int    // the watches that cover the group
	held     bool   // as of the last Settle
	changed  bool   // it is in Index.changedSubs
	at       int    // in group.subs
	heldAt   int    // in observer.groups
	flipped  *group // while it is among observer.flips
	nextFlip *subscription
}

// A part is what an observer sees of one page, other than through a subscription.
type part struct {
	page    *page
	mask    uint64 // as of the last Settle
	covered bool   // a subscription has the page, so mask is empty
	stale   bool   // every member must be tested again
	eyes    []eye
	fewEyes [2]eye // where eyes usually are

	observer   *Observer
	at, pageAt int // in observer.parts, and in page.parts
}

// An eye is one watch's candidates on a page: all of them, or the linked ones.
type eye struct {
	watch  *watch
	links  uint64
	covers int
}

// AddObserver starts to use o, whose zero value is ready for that.
func (ix *Index) AddObserver(o *Observer) {
	o.groups, o.parts = o.fewGroups[:0], make([]*part, 0, smallList)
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
	for len(o.parts) > 0 {
		ix.dropPart(o.parts[len(o.parts)-1])
	}
	for len(o.subs) > 0 {
		ix.dropSubscription(o.subs[len(o.subs)-1])
	}
	if o.closed = true; cut(&ix.observers, o.at) {
		ix.observers[o.at].at = o.at
	}
}

// HotBytes is how much of an Observer, from its start, an ordinary tick reads.
const HotBytes = unsafe.Offsetof(Observer{}.flips)

// PrefetchGroups asks for a list of groups that has outgrown the HotBytes, once those have come.
func (o *Observer) PrefetchGroups() {
	if cap(o.groups) > len(o.fewGroups) {
		prefetch.Bytes(unsafe.SliceData(o.groups), 4*uintptr(len(o.groups)))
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
	for _, sub := range o.subs {
		for _, p := range sub.group.pages {
			handles = p.appendMembers(handles, p.now)
		}
	}
	for _, p := range o.parts {
		handles = p.page.appendMembers(handles, p.mask)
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
	p := o.partOf.get(it.page.id)
	return p != nil && p.mask>>it.slot&1 != 0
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
	for _, p := range it.page.parts {
		if p.mask>>it.slot&1 != 0 {
			yield(p.observer)
		}
	}
}

// follow adds (by 1) or takes away (by -1) a watch's claim to a group.
func (ix *Index) follow(w *watch, g *group, by int) {
	if w.test != nil {
		for _, p := range g.pages {
			ix.eyeOn(p, w).covers += by
		}
		return
	}
	o := w.observer
	sub := o.subOf.get(g.id)
	if sub == nil {
		sub = ix.subPool.get()
		*sub = subscription{observer: o, group: g, at: len(g.subs)}
		o.subOf.add(g.id, sub)
		g.subs = ix.subShelf.push(g.subs, sub)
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

// eyeOn returns w's eye on a page, for the caller to change.
func (ix *Index) eyeOn(pg *page, w *watch) *eye {
	o := w.observer
	p := o.partOf.get(pg.id)
	if p == nil {
		p = ix.partPool.get()
		sub := o.subOf.get(pg.group.id)
		*p = part{page: pg, covered: sub != nil && sub.held, observer: o, at: len(o.parts), pageAt: len(pg.parts)}
		p.eyes = p.fewEyes[:0]
		o.partOf.add(pg.id, p)
		if cap(o.parts) == smallList && len(o.parts) == smallList {
			o.parts = slices.Grow(o.parts, 32)
		}
		o.parts, pg.parts = append(o.parts, p), ix.partShelf.push(pg.parts, p)
	}
	p.stale, o.awake = true, true
	i := slices.IndexFunc(p.eyes, func(e eye) bool { return e.watch == w })
	if i < 0 {
		i, p.eyes = len(p.eyes), append(p.eyes, eye{watch: w})
	}
	return &p.eyes[i]
}

func (ix *Index) dropPart(p *part) {
	if o := p.observer; cut(&o.parts, p.at) {
		o.parts[p.at].at = p.at
	}
	if cut(&p.page.parts, p.pageAt) {
		p.page.parts[p.pageAt].pageAt = p.pageAt
	}
	p.observer.partOf.remove(p.page.id)
	*p = part{}
	ix.partPool.put(p)
}

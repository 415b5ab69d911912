package aoi

import "slices"

// A crossing is who left a group in this tick, and who arrived: Index.crossers from start to
// middle, and from there to end.
type crossing struct{ start, middle, end uint32 }

func (ix *Index) layCrossings() {
	for _, g := range ix.busyGroups {
		c := crossing{start: uint32(len(ix.crossers))}
		for p := g.busyPages; p != nil; p = p.nextBusy {
			ix.crossers = p.appendMembers(ix.crossers, p.before&^p.now)
		}
		c.middle = uint32(len(ix.crossers))
		for p := g.busyPages; p != nil; p = p.nextBusy {
			ix.crossers = p.appendMembers(ix.crossers, p.now&^p.before)
		}
		c.end = uint32(len(ix.crossers))
		ix.crossings[g.id] = c
	}
}

// settleSubscriptions starts and ends the subscriptions whose counts have changed, and leaves
// each on its observer's list of flips.
func (ix *Index) settleSubscriptions() {
	for _, sub := range ix.changedSubs {
		if sub.group != nil && sub.count == 0 {
			if sub.held {
				sub.flip()
			}
			ix.dropSubscription(sub)
		}
	}
	for _, sub := range ix.changedSubs { // after all the drops, so that new groups come last
		if o, g := sub.observer, sub.group; g != nil && !sub.held {
			sub.held, sub.heldAt = true, len(o.groups)
			o.groups, o.subs = append(o.groups, g.id), append(o.subs, sub)
			sub.flip()
		}
	}
}

func (sub *subscription) flip() {
	sub.flipped, sub.nextFlip, sub.observer.flips = sub.group, sub.observer.flips, sub
	sub.observer.flipped = true
}

func (ix *Index) recycleSubscriptions() {
	for _, sub := range ix.changedSubs {
		if sub.changed, sub.flipped, sub.nextFlip = false, nil, nil; sub.group == nil {
			ix.subPool.put(sub)
		}
	}
	ix.changedSubs = ix.changedSubs[:0]
}

// scan works out the gains and losses of a share of the observers.
func (ix *Index) scan(workerIndex, first, end int) {
	ix.scanObservers(&ix.workers[workerIndex], ix.observers[first:end])
}

func (ix *Index) scanObservers(w *worker, observers []*Observer) {
	crossings, crossers := ix.crossings, ix.crossers
	for i, o := range observers {
		ix.prefetchForScan(w, observers, i)
		if len(crossers) > 0 {
			for _, id := range o.groups[:o.steady] {
				if c := crossings[id]; c.end != 0 {
					for i, h := range crossers[c.start:c.end] { // seldom more than one
						if uint32(i) < c.middle-c.start {
							w.left = append(w.left, h)
						} else {
							w.entered = append(w.entered, h)
						}
					}
				}
			}
		}
		flipped := o.flipped
		if flipped {
			w.takeFlips(o)
		}
		if o.needsScan {
			w.unscanned = observers[i:]
			ix.scanMasks(o, w)
		}
		if flipped || len(w.left)+len(w.entered)+len(w.kept) > 0 {
			w.report(o, len(ix.items))
		}
	}
	w.unscanned = nil
}

func (w *worker) takeFlips(o *Observer) {
	for sub := o.flips; sub != nil; sub = sub.nextFlip {
		for _, pg := range sub.flipped.pages {
			if sub.held {
				w.entered = pg.appendMost(w.entered, pg.now)
			} else {
				w.left = pg.appendMost(w.left, pg.before)
			}
			if m := o.maskOf.get(pg.id); m != nil {
				m.covered, m.stale, o.needsScan = sub.held, true, true
			}
		}
	}
	o.flips, o.flipped = nil, false
}

// report gives o what the worker has gathered for it. What it both lost and gained, it keeps.
func (w *worker) report(o *Observer, handles int) {
	entered, left := w.entered, w.left
	if len(left) > 0 && len(entered) > 0 {
		lost := &w.marks
		lost.Reset(handles)
		lost.AddAll(left)
		stayed := len(w.kept)
		if entered, w.kept = lost.sift(entered, w.kept); len(w.kept) > stayed {
			lost.Reset(handles)
			lost.AddAll(w.kept[stayed:])
			left = lost.AppendOthers(left[:0], left)
		}
	}
	size := len(w.kept) + len(entered) + len(left)
	if o.keepsEntered && len(entered) >= longList {
		w.entered = append(w.entered[:len(entered)], left...)
		o.events = append(slices.Clip(w.kept), w.entered...) // unlike Concat, it zeroes nothing first
	} else {
		if size > cap(w.events)-len(w.events) {
			w.events = make([]int32, 0, max(size, min(2*cap(w.events), maxEvents), minEvents))
		}
		w.events = append(append(append(w.events, w.kept...), entered...), left...)
		o.events = w.events[len(w.events)-size:]
	}
	o.entered, o.left = int32(len(w.kept)), int32(size-len(left))
	w.eventCount += len(entered) + len(left)
	o.eventful, w.eventful = true, append(w.eventful, o)
	w.kept, w.entered, w.left = w.kept[:0], w.entered[:0], w.left[:0]
}

// A worker's arena of events grows between these sizes. A tick that needs more takes further
// arenas, which are let go afterwards.
const minEvents, maxEvents = 1 << 10, 1 << 20

// longList is how many gains are worth an allocation, to an observer that would copy them.
const longList = 128

// KeepEntered says that o's owner keeps lists of what o gains. See [Observer.GivesEntered].
func (o *Observer) KeepEntered() { o.keepsEntered = true }

// GivesEntered reports whether the list that Entered returns is the caller's from Commit on.
func (o *Observer) GivesEntered() bool { return o.keepsEntered && len(o.Entered()) >= longList }

// Events returns how many gains and losses all observers have, between Settle and Commit.
func (ix *Index) Events() (count int) {
	for i := range ix.workers {
		count += ix.workers[i].eventCount
	}
	return count
}

// WithEvents yields, in a repeatable order, the observers that may have gained or lost something.
func (ix *Index) WithEvents(yield func(*Observer) bool) {
	for i := range ix.workers {
		for _, o := range ix.workers[i].eventful {
			if !yield(o) {
				return
			}
		}
	}
}

// Changed reports whether o has gained or lost anything in this tick.
func (o *Observer) Changed() bool { return o.eventful && int(o.entered) < len(o.events) }

func (ix *Index) forgetEvents() {
	for i := range ix.workers {
		w := &ix.workers[i]
		for _, o := range w.eventful {
			o.events, o.entered, o.left, o.eventful, o.steady = nil, 0, 0, false, int32(len(o.groups))
		}
		clear(w.eventful)
		w.eventful, w.events, w.eventCount = w.eventful[:0], w.events[:0], 0
	}
	ix.crossers = ix.crossers[:0]
}

package aoi

import (
	"log/slog"

	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/shape"
)

// A manager is game code, and may panic:
//   - In Settle, the panic goes on to the caller, and the world is abandoned.
//   - In a removal, the removal is finished, and the next Settle raises the panic.
//   - In a query, the panic goes on to the caller, and the next query builds its index again.
//
// Wherever a manager is called, the index is whole enough for objects and observers to be removed.

// A guard is shared by a world's indexes, and tells managers of removals.
type guard struct {
	logger    *slog.Logger
	panicked  any // the first panic in a removal
	abandoned bool
}

// SetLogger says where to log a panic in a removal, whose stack is gone by the next Settle.
// The default is slog.Default().
func (w *World) SetLogger(logger *slog.Logger) { w.guard.logger = logger }

// notify calls removal, which calls m. An abandoned world still calls the built-in strategies,
// since another server may use those after Close.
func (g *guard) notify(m interest.Manager, removal func()) {
	if _, builtIn := m.(shape.Claimable); g.abandoned && !builtIn {
		return
	}
	defer func() {
		if value := recover(); value != nil && g.panicked == nil {
			g.panicked = value
			panics.Log(g.logger, value)
		}
	}()
	removal()
}

func (g *guard) raise() {
	if g.panicked != nil {
		panic(g.panicked)
	}
}

// Abandon gives up a world whose tick cannot be finished. There must be no further Settle or Commit.
// Objects and observers can still be removed, and no manager of the game's is called again.
// AppendHeld gives what was held at the last Commit, and AppendSeen nothing.
func (w *World) Abandon() {
	if w.guard.abandoned {
		return
	}
	w.guard.abandoned, w.queryIndex = true, nil
	for i := range w.workers {
		w.finishScan(&w.workers[i])
	}
	for _, o := range w.observers {
		o.lastHeld = w.heldAtLastCommit(o)
	}
}

// finishScan does the rest of a worker's share without any page masks, and so without the
// manager. Each observer's events then say how what it holds has changed.
func (ix *Index) finishScan(w *worker) {
	if len(w.unscanned) == 0 {
		return
	}
	w.report(w.unscanned[0], len(ix.items))
	for _, o := range w.unscanned {
		o.needsScan = false
	}
	ix.scanObservers(w, w.unscanned[1:])
}

// heldAtLastCommit never returns nil.
func (ix *Index) heldAtLastCommit(o *Observer) []int32 {
	held := []int32{}
	if !ix.scanned {
		for _, sub := range o.subs {
			for _, p := range sub.group.pages {
				held = p.appendMembers(held, p.before)
			}
		}
		return o.appendMasked(held)
	}
	// An object is held twice if it has entered one place, and its old one was not scanned.
	entered := &ix.workers[0].marks
	entered.Reset(len(ix.items))
	for _, h := range o.Entered() {
		entered.Add(h)
	}
	for _, h := range o.AppendHeld(nil) {
		if entered.Has(h) {
			entered.remove(h)
		} else {
			held = append(held, h)
		}
	}
	return append(held, o.Left()...)
}

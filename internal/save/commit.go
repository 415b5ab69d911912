package save

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/state"
)

// checkIDs says why the batch cannot have its netIds now.
func (w *World) checkIDs(b *Batch) error {
	table := w.Objects
	switch ids := &table.IDs; {
	case b.next != b.base && ids.Next != b.base:
		return errors.New("kagami: the server has spawned an object in the middle of loading a snapshot")
	case b.next != b.base && b.next > ids.Range.Last+1:
		return objects.ErrNoIDs
	case b.newIDs:
		return nil
	}
	// A frame cannot tell of one netId twice.
	for _, h := range table.Gone() {
		if _, ok := b.find(table.Entries[h].ID); ok {
			return fmt.Errorf("%w: %d was despawned in this tick, and is not free before the next", ErrCollision, table.Entries[h].ID)
		}
	}
	for i, id := range b.ids {
		if h, spawned := table.ByID(id); spawned && w.canPromote(b, i, h) {
			continue
		} else if spawned {
			return fmt.Errorf("%w: %d is a spawned %s", ErrCollision, id, table.Entries[h].Type.Name)
		}
		if !b.sharesIDs && table.IDs.Used(id) {
			return fmt.Errorf("%w: this server has used %d: restore before any spawn, give each server its own Config.IDs, or load under new netIds", ErrCollision, id)
		}
	}
	return nil
}

// MustWait reports whether a netId of s was despawned in this tick, and so is not free before the next.
func (w *World) MustWait(s *Snapshot) bool {
	gone := w.Objects.Gone()
	if len(gone) == 0 {
		return false
	}
	ids := s.IDs()
	slices.Sort(ids)
	return slices.ContainsFunc(gone, func(h int32) bool {
		_, found := slices.BinarySearch(ids, w.Objects.Entries[h].ID)
		return found
	})
}

// check returns the error that Commit would.
func (w *World) check(b *Batch, conn uint64) error {
	if b.committed || slices.ContainsFunc(b.entities, func(e *state.Entity) bool { return e.World != nil || e.Destroyed }) {
		return errors.New("kagami: objects of the snapshot have been spawned already")
	}
	if err := cmp.Or(w.Host.Changeable(), w.checkIDs(b)); err != nil || conn == 0 {
		return err
	}
	if b.Player == nil {
		return fmt.Errorf("kagami: a connection needs a snapshot of one player, and this has %d", b.players)
	}
	return w.Host.CheckSeat(conn)
}

// Commit spawns all of a batch, or on an error none. Unless conn is 0, that connection gets the
// player and what it owned. The game's callbacks run once everything is in place.
func (w *World) Commit(b *Batch, conn uint64) error {
	handles, seat, err := w.Insert(b, conn)
	if err == nil {
		w.Host.Announce(handles, seat)
	}
	return err
}

// TakeIDs keeps the server from giving out the netIds that a batch needs. Call it right after
// Prepare for a batch that is to be committed in a later tick.
func (w *World) TakeIDs(b *Batch) {
	if ids := &w.Objects.IDs; b.next != b.base {
		ids.SkipTo(b.first)
		ids.Next, b.base = b.next, b.next
	}
}

// Insert is the first half of Commit, and runs no callback. It returns the arguments of Host.Announce.
func (w *World) Insert(b *Batch, conn uint64) ([]int32, Seat, error) {
	if err := w.check(b, conn); err != nil {
		return nil, Seat{}, err
	}
	b.committed = true
	if w.TakeIDs(b); !b.newIDs && !b.sharesIDs {
		w.Objects.IDs.Use(slices.DeleteFunc(slices.Clone(b.ids), w.Objects.IDs.Used)) // a ghost's may be
	}
	w.Objects.Grow(len(b.ids))
	handles, unmoved, promoted := make([]int32, len(b.ids)), b.unmovedChildren(), w.promotions(b)
	for i, o := range b.Objects {
		handles[i] = w.Host.Insert(o, b.ids[i])
		b.settings[i].applySpawned(w, handles[i])
	}
	w.placePromoted(b, promoted, unmoved)
	w.attachChildren(b, unmoved)
	return handles, w.seat(b, conn), nil
}

func (w *World) seat(b *Batch, conn uint64) (seat Seat) {
	if conn == 0 {
		return seat
	}
	seat.Conn, seat.Player = conn, cast.EntityOf(b.Player).Handle
	for _, o := range b.owned {
		h := b.entities[o.index].Handle
		if seat.Owned = append(seat.Owned, h); o.viewpoint {
			seat.Viewpoints = append(seat.Viewpoints, h)
		}
	}
	return seat
}

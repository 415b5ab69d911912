package save

import (
	"errors"
	"hash/maphash"
	"math/rand/v2"
	"slices"

	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/state"
)

// A Tracker captures a world, and from then on what changes in it.
type Tracker struct {
	world     *World
	selection Selection
	noted     *objects.Changes
	seed      maphash.Seed

	chain, sequence uint64     // of the last capture; the chain is 0 if no changes can follow
	captured        []captured // by handle
	// polled are the types with plain saved fields. Nothing tells of a write to those.
	polled  []*state.Type
	scratch []byte
}

// captured is what the chain holds for a handle.
type captured struct {
	id            uint64 // 0 for nothing
	record, plain uint64 // hashes of all of it, and of its plain fields
}

// NewTracker returns a Tracker, which lasts as long as the server.
func (w *World) NewTracker(sel Selection) *Tracker {
	t := &Tracker{world: w, selection: sel, noted: w.Objects.Track(), seed: maphash.MakeSeed()}
	for _, typ := range w.Catalog.Types {
		if hasPlain(typ) && (!typ.Transient || sel.Transient) {
			t.polled = append(t.polled, typ)
		}
	}
	return t
}

func hasPlain(t *state.Type) bool {
	return slices.ContainsFunc(t.Saved, func(f state.SavedField) bool { return f.Plain })
}

// World captures every object, and starts a new chain.
func (t *Tracker) World() (*Snapshot, error) {
	t.noted.Take()
	clear(t.captured)
	return t.capture(t.world.Handles(), rand.Uint64()|1, 0)
}

// Changes captures what differs from the last capture. After an error the next must be World.
func (t *Tracker) Changes() (*Snapshot, error) {
	if t.chain == 0 {
		return nil, errors.New("kagami: changes need a capture of the world to follow: call World first, and again after an error")
	}
	table := t.world.Objects
	table.NoteTouched()
	for _, typ := range t.polled {
		for _, h := range table.OfType(typ) {
			if table.Entries[h].Ghost {
				continue
			}
			// A value that cannot be encoded is noted, so that the capture reports it.
			if hash, ok := t.hashPlain(table.Entities[h]); !ok || int(h) >= len(t.captured) || t.captured[h].plain != hash {
				table.Note(h)
			}
		}
	}
	return t.capture(t.noted.Take(), t.chain, t.sequence+1)
}

func (t *Tracker) hashPlain(e *state.Entity) (hash uint64, ok bool) {
	b := t.scratch[:0]
	for i := range e.Type.Saved {
		if f := &e.Type.Saved[i]; f.Plain {
			var err error
			if b, err = appendField(b, f, e.Base()); err != nil {
				return 0, false
			}
		}
	}
	if t.scratch = b; len(b) == 0 {
		return 0, true
	}
	return maphash.Bytes(t.seed, b), true
}

func (t *Tracker) capture(handles []int32, chain, sequence uint64) (*Snapshot, error) {
	t.chain = 0
	c := t.world.newCapture(t.selection)
	c.chain, c.sequence, c.changes = chain, sequence, sequence > 0
	t.captured = append(t.captured, make([]captured, len(t.world.Objects.Entities)-len(t.captured))...)
	if err := c.each(handles, func(h int32) error { return t.update(c, h) }); err != nil {
		return nil, err
	}
	t.chain, t.sequence = chain, sequence
	return c.Snapshot, nil
}

// update adds the object at h, unless the chain has it as it is.
func (t *Tracker) update(c *capture, h int32) error {
	was, e := t.captured[h], c.selected(h)
	if was.id != 0 && (e == nil || e.ID != was.id) {
		c.removed = append(c.removed, was.id)
	}
	if e == nil {
		t.captured[h] = captured{}
		return nil
	}
	start, s := len(c.records), t.world.settingsOf(e)
	content, err := c.add(e, s)
	if err != nil {
		return err
	}
	now := captured{id: e.ID, record: maphash.Bytes(t.seed, content)}
	if s != (settings{}) {
		now.record ^= maphash.Comparable(t.seed, s)
	}
	if len(t.polled) > 0 {
		now.plain, _ = t.hashPlain(e) // add has just encoded them
	}
	if t.captured[h] = now; now == was {
		c.records, c.count = c.records[:start], c.count-1
	}
	return nil
}

package save

import (
	"fmt"
	"slices"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/prefetch"
	"github.com/kagami/kagami/internal/state"
)

// A Selection says what a capture takes of the objects that it is given.
type Selection struct {
	// Transient also takes the types and fields that are never saved, for objects that move.
	Transient bool
	// Skip, if set, leaves out objects.
	Skip func(identity.Object) bool
}

// A builder fills a Snapshot.
type builder struct {
	*Snapshot
	settingsAt   map[settings]int
	lastSettings int
}

// intern returns the index of s in the table.
func (b *builder) intern(s settings) int {
	if b.settingsAt == nil {
		b.settingsAt = map[settings]int{}
	} else if b.settings[b.lastSettings] == s {
		return b.lastSettings
	}
	at, known := b.settingsAt[s]
	if !known {
		at = len(b.settings)
		b.settingsAt[s], b.settings = at, append(b.settings, s)
	}
	b.lastSettings = at
	return at
}

// A capture writes the records of one Snapshot.
type capture struct {
	builder
	Selection
	world  *World
	typeAt []int32 // by Type.Index: one more than its index in the table, or 0
	rec    record
}

func (w *World) newCapture(sel Selection) *capture {
	ids := &w.Objects.IDs
	s := &Snapshot{origin: origin{
		run: w.run, ranged: ids.Ranged(), idRange: ids.Range, nextID: ids.Next, plane: w.Objects.World.Plane,
		time: time.Duration(w.Replicator.Tick()) * w.Tick, version: w.Version,
	}}
	return &capture{builder: builder{Snapshot: s}, Selection: sel, world: w, typeAt: make([]int32, len(w.Catalog.Types))}
}

// selected returns the entity at h if it is to be captured, or nil.
func (c *capture) selected(h int32) *state.Entity {
	table := c.world.Objects
	e := table.Entities[h]
	if e == nil || e.IsGhost() || e.Type.Transient && !c.Transient || c.Skip != nil && c.Skip(table.Entries[h].Object) {
		return nil
	}
	return table.Entities[h] // Skip is the game's code
}

func (c *capture) typeIndex(t *state.Type) int {
	if c.typeAt[t.Index] == 0 {
		saved := savedType{name: t.Name}
		for _, f := range t.Saved {
			if !f.Transient || c.Transient {
				saved.fields = append(saved.fields, savedField{f.Name, f.Layout})
			}
		}
		c.types = append(c.types, saved)
		c.typeAt[t.Index] = int32(len(c.types))
	}
	return int(c.typeAt[t.Index]) - 1
}

// add appends the record of e, and returns its bytes after the indexes.
func (c *capture) add(e *state.Entity, s settings) (content []byte, err error) {
	w, rec := c.world, &c.rec
	rec.id, rec.typ, rec.settings, rec.owner = e.ID, c.typeIndex(e.Type), c.intern(s), 0
	rec.pose = state.Pose{Position: e.Position, Rotation: e.Rotation}
	rec.noteParent(e)
	if conn := w.Objects.Entries[e.Handle].Owner; conn != 0 {
		if player, err := w.Host.PlayerOf(conn); err == nil {
			rec.owner, rec.viewpoint = w.Objects.Entries[player].ID, w.Host.IsViewpoint(e.Handle)
		}
	}
	b := rec.appendIndexes(c.records)
	start, base := len(b), e.Base()
	b = rec.appendHead(b)
	for i := range e.Type.Saved {
		if f := &e.Type.Saved[i]; !f.Transient || c.Transient {
			if b, err = appendField(b, f, base); err != nil {
				return nil, fieldError(e, f, err)
			}
		}
	}
	c.records = b
	c.count++
	return b[start:], nil
}

func fieldError(e *state.Entity, f *state.SavedField, err error) error {
	return fmt.Errorf("kagami: saving field %s of %s %d: %w", f.Name, e.Type.Name, e.ID, err)
}

// each visits handles, with their entities on the way from memory and room for their records.
func (c *capture) each(handles []int32, visit func(h int32) error) error {
	// Doubling would copy the records, and touch twice the memory.
	const usualRecordBytes = 64
	c.records = make([]byte, 0, len(handles)*usualRecordBytes)
	entities := c.world.Objects.Entities
	for i, h := range handles {
		if ahead := i + prefetch.Ahead; ahead < len(handles) {
			entities[handles[ahead]].PrefetchAll()
		}
		if cap(c.records)-len(c.records) < 2*usualRecordBytes {
			c.records = slices.Grow(c.records, max(len(c.records), 2*usualRecordBytes))
		}
		if err := visit(h); err != nil {
			return err
		}
	}
	return nil
}

// Capture returns a Snapshot of the objects at handles, each of which is listed once.
func (w *World) Capture(handles []int32, sel Selection) (*Snapshot, error) {
	c := w.newCapture(sel)
	err := c.each(handles, func(h int32) (err error) {
		if e := c.selected(h); e != nil {
			_, err = c.add(e, w.settingsOf(e))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return c.Snapshot, nil
}

// Handles returns every handle, in use or not.
func (w *World) Handles() []int32 {
	handles := make([]int32, len(w.Objects.Entities))
	for h := range handles {
		handles[h] = int32(h)
	}
	return handles
}

// OwnedHandles returns a connection's player and then all else that it owns, or nil if it has no player.
func (w *World) OwnedHandles(conn uint64) []int32 {
	player, err := w.Host.PlayerOf(conn)
	if err != nil {
		return nil
	}
	handles := slices.Clone(w.Objects.Owned(conn))
	handles[slices.Index(handles, player)], handles[0] = handles[0], player
	return handles
}

package objects

import (
	"fmt"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
)

// Ghosts returns how many of the spawned objects are ghosts.
func (t *Table) Ghosts() int { return t.ghosts }

// AddGhost is AddAs for a ghost. born says that its zone has only just spawned it.
func (t *Table) AddGhost(o identity.Object, id uint64, born bool) (int32, error) {
	h, err := t.AddAs(o, id)
	if err == nil {
		t.Entries[h].Older = !born
		t.makeGhost(h)
	}
	return h, err
}

func (t *Table) makeGhost(h int32) {
	t.Entities[h].MakeGhost()
	t.Entries[h].Ghost = true
	t.ghosts++
	t.IDs.avoid(t.Entries[h].ID)
}

// avoid keeps a ghost's id from being given out. It may come from an earlier run with the same range.
func (ids *IDs) avoid(id uint64) {
	if ids.Range.Has(id) && id >= ids.Next {
		ids.SkipTo(id + 1)
	}
}

// Retire puts a ghost in the place of an object that has no owner. The object becomes a plain struct again.
func (t *Table) Retire(h int32) {
	double, _ := t.Entities[h].Double()
	t.replace(h, double.(identity.Object))
	t.makeGhost(h)
}

// Promote puts an unspawned object of the same type in the place of a ghost, whose pose and family it takes.
func (t *Table) Promote(h int32, o identity.Object) {
	ghost := t.Entities[h]
	ghost.Approach(cast.EntityOf(o))
	t.replace(h, o)
	t.Entries[h].Ghost, ghost.Destroyed = false, true
	t.ghosts--
}

func (t *Table) replace(h int32, o identity.Object) {
	e := cast.EntityOf(o)
	if err := e.Succeed(t.Entities[h], o); err != nil { // a type's own marshalling method has worked once, and failed now
		panic(fmt.Errorf("kagami: handing over a %T: %w", o, err))
	}
	t.Entities[h], t.Entries[h].Object = e, o
	t.Note(h)
}

// Package objects holds a server's spawned objects by netId, type and scene, and who owns them.
//
// Each object has a handle: a dense number that indexes the slices here, in the observer index
// and in replication. A handle is reused after the tick in which its object is despawned.
package objects

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// None is the handle of no object.
const None int32 = -1

// A Table is the spawned objects of one server. Others only read its slices.
type Table struct {
	// World is what the objects' setters report to.
	World state.World
	// Entities and Entries go by handle. An entity is nil once it is despawned.
	Entities []*state.Entity
	Entries  []Entry
	IDs      IDs

	catalog *registry.Catalog
	byID    map[uint64]int32
	byType  [][]int32
	byOwner lists[uint64]
	byScene lists[string]
	spawns  uint64
	ghosts  int
	tracked []*Changes

	free, born, gone []int32
}

// An Entry is one spawn of an object. It lasts to the end of the tick that despawns it,
// by when the game may have reset the object or spawned it again.
type Entry struct {
	Object identity.Object
	Type   *state.Type
	ID     uint64
	Serial uint64 // counts the table's spawns, whose ids need not rise
	// Owner is a connection's ID, or 0. A despawned object keeps its last one.
	Owner      uint64
	Born, Gone bool // in this tick
	Departure  byte // why it is gone
	Ghost      bool // another zone runs it
	Older      bool // another zone had it before it was Born here

	typeAt, ownerAt, sceneAt int32 // its places in byType, byOwner and byScene
}

// IsNew reports whether the object came into being in this tick.
func (e *Entry) IsNew() bool { return e.Born && !e.Older }

// NewTable returns an empty table.
func NewTable(catalog *registry.Catalog, world state.World) *Table {
	t := &Table{
		World: world, catalog: catalog, IDs: IDs{Range: Span{1, MaxID}, Next: 1, from: 1},
		byID: map[uint64]int32{}, byType: make([][]int32, len(catalog.Types)),
		byOwner: newLists[uint64](func(e *Entry) *int32 { return &e.ownerAt }),
		byScene: newLists[string](func(e *Entry) *int32 { return &e.sceneAt }),
	}
	t.World.SceneChanging = t.changeScene
	return t
}

// Len returns the number of spawned objects that are not ghosts.
func (t *Table) Len() int { return len(t.byID) - t.ghosts }

// LastSerial returns the Serial of the latest spawn.
func (t *Table) LastSerial() uint64 { return t.spawns }

// ByID returns the handle of the spawned object with that netId.
func (t *Table) ByID(id uint64) (h int32, ok bool) {
	h, ok = t.byID[id]
	return h, ok
}

// OfType returns the handles of a type's objects, in a list that the next change reuses.
func (t *Table) OfType(typ *state.Type) []int32 { return t.byType[typ.Index] }

// Find returns the handle of o, if o is spawned here. o may be nil.
func (t *Table) Find(o identity.Object) (h int32, ok bool) {
	e := cast.EntityOf(o)
	if e == nil || e.World != &t.World || t.Entities[e.Handle] != e {
		return 0, false
	}
	return e.Handle, true
}

// Identity returns the Identity of a spawned object.
func (t *Table) Identity(h int32) *identity.Identity { return cast.Identity(t.Entities[h]) }

// Grow makes room for n more objects.
func (t *Table) Grow(n int) {
	n = max(0, n-len(t.free))
	t.Entries, t.Entities = slices.Grow(t.Entries, n), slices.Grow(t.Entities, n)
	if len(t.byID) == 0 {
		t.byID = make(map[uint64]int32, n)
	}
}

// Add gives a netId and a handle to an object that is not spawned. On an error nothing has changed.
func (t *Table) Add(o identity.Object) (int32, error) {
	if t.IDs.Left() == 0 {
		return 0, ErrNoIDs
	}
	h, err := t.AddAs(o, t.IDs.Next)
	if err == nil {
		t.IDs.Next++
	}
	return h, err
}

// AddAs is Add under a netId that the caller answers for.
func (t *Table) AddAs(o identity.Object, id uint64) (int32, error) {
	typ, err := t.catalog.Type(reflect.TypeOf(o))
	if err != nil {
		return 0, err
	}
	if len(t.free) == 0 {
		t.free = append(t.free, int32(len(t.Entries)))
		t.Entries, t.Entities = append(t.Entries, Entry{}), append(t.Entities, nil)
	}
	h, e := t.free[len(t.free)-1], cast.EntityOf(o)
	if err := e.Attach(&t.World, typ, o, id, h); err != nil {
		return 0, fmt.Errorf("kagami: spawning a %T: %w", o, err)
	}
	t.spawns++
	t.free, t.born = t.free[:len(t.free)-1], append(t.born, h)
	t.Entities[h], t.Entries[h] = e, Entry{Object: o, Type: typ, ID: e.ID, Serial: t.spawns, Born: true, typeAt: int32(len(t.byType[typ.Index]))}
	t.byID[e.ID], t.byType[typ.Index] = h, append(t.byType[typ.Index], h)
	t.byScene.add(t.Entries, e.Scene, h)
	return h, nil
}

// Remove despawns an object, which becomes a plain struct again.
func (t *Table) Remove(h int32, departure byte) {
	e, entry := t.Entities[h], &t.Entries[h]
	t.byOwner.remove(t.Entries, entry.Owner, h)
	t.byScene.remove(t.Entries, e.Scene, h)
	list := t.byType[entry.Type.Index]
	last := list[len(list)-1]
	list[entry.typeAt], t.Entries[last].typeAt, t.byType[entry.Type.Index] = last, entry.typeAt, list[:len(list)-1]
	if delete(t.byID, entry.ID); entry.Ghost {
		t.ghosts--
	}
	entry.Gone, entry.Departure, t.Entities[h], t.gone = true, departure, nil, append(t.gone, h)
	e.Detach()
	e.Destroyed = departure == wire.Destroyed || entry.Ghost
}

// Gone returns the handles despawned in this tick.
func (t *Table) Gone() []int32 { return t.gone }

// EndTick frees the handles of the despawned objects.
func (t *Table) EndTick() {
	for _, h := range t.born {
		t.Entries[h].Born = false
	}
	for _, h := range t.gone {
		t.Entries[h] = Entry{}
	}
	t.free = append(t.free, t.gone...)
	t.born, t.gone = t.born[:0], t.gone[:0]
}

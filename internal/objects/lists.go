package objects

import "github.com/kagami/kagami/internal/state"

// lists holds handles by a key. Each entry knows its place in its list, so that removing it takes no search.
type lists[K comparable] struct {
	byKey map[K][]int32
	place func(*Entry) *int32
}

func newLists[K comparable](place func(*Entry) *int32) lists[K] {
	return lists[K]{map[K][]int32{}, place}
}

func (l *lists[K]) add(entries []Entry, key K, h int32) {
	list := l.byKey[key]
	*l.place(&entries[h]), l.byKey[key] = int32(len(list)), append(list, h)
}

func (l *lists[K]) remove(entries []Entry, key K, h int32) {
	list := l.byKey[key]
	if len(list) <= 1 {
		delete(l.byKey, key)
		return
	}
	last, at := list[len(list)-1], *l.place(&entries[h])
	list[at], *l.place(&entries[last]), l.byKey[key] = last, at, list[:len(list)-1]
}

// Owned returns the handles of an owner's objects, in a list that the next change reuses.
func (t *Table) Owned(owner uint64) []int32 { return t.byOwner.byKey[owner] }

// SetOwner gives a spawned object to a connection's ID, or with 0 to nobody.
func (t *Table) SetOwner(h int32, owner uint64) {
	t.Note(h)
	entry := &t.Entries[h]
	t.byOwner.remove(t.Entries, entry.Owner, h)
	if entry.Owner = owner; owner != 0 {
		t.byOwner.add(t.Entries, owner, h)
	}
}

// InScene returns the handles of a scene's objects, in a list that the next change reuses.
func (t *Table) InScene(scene string) []int32 { return t.byScene.byKey[scene] }

func (t *Table) changeScene(e *state.Entity, scene string) {
	t.byScene.remove(t.Entries, e.Scene, e.Handle)
	t.byScene.add(t.Entries, scene, e.Handle)
}

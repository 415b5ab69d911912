package save

import "slices"

// ConnHandles returns all that a connection owns, with or without a player, and then the
// descendants of those that have no owner, and are not ghosts.
func (w *World) ConnHandles(conn uint64) []int32 {
	handles := slices.Clone(w.Objects.Owned(conn))
	for i := 0; i < len(handles); i++ {
		for _, child := range w.Objects.Entities[handles[i]].Children() {
			if w.Objects.Entries[child.Handle].Owner == 0 && !child.IsGhost() {
				handles = append(handles, child.Handle)
			}
		}
	}
	return handles
}

// BatchOf returns a Batch of spawned objects themselves. Once they are unspawned, Insert puts
// those same structs back under their netIds, with their settings and parents.
func (w *World) BatchOf(handles []int32) *Batch {
	b := &Batch{sharesIDs: true}
	for i, h := range handles {
		e := w.Objects.Entities[h]
		b.Objects, b.entities, b.ids = append(b.Objects, w.Objects.Entries[h].Object), append(b.entities, e), append(b.ids, e.ID)
		b.settings = append(b.settings, new(w.settingsOf(e)))
		if parent := e.Parent(); parent != nil {
			b.children = append(b.children, child{index: i, savedParent: parent.ID, local: e.Local(), saved: e.Pose()})
		}
	}
	b.savedIDs = b.ids
	return b
}

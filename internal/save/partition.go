package save

import "slices"

// A Summary is what Partition tells of a saved object.
type Summary struct {
	ID                           uint64
	Player, Owned, OutlivesOwner bool
}

// Partition deals a whole snapshot's objects out to count snapshots, by the index that part returns.
func (s *Snapshot) Partition(count int, part func(Summary) int) []*Snapshot {
	builders, parts := make([]builder, count), make([]*Snapshot, count)
	for i := range parts {
		parts[i] = &Snapshot{origin: s.origin, types: s.types}
		builders[i].Snapshot = parts[i]
	}
	for rec := range s.all {
		settings := s.settings[rec.settings]
		b := &builders[part(Summary{ID: rec.id, Player: rec.owner == rec.id, Owned: rec.owner != 0, OutlivesOwner: settings.OutlivesOwner})]
		rec.settings = b.intern(settings)
		b.records = append(rec.appendHead(rec.appendIndexes(b.records)), rec.fields...)
		b.count++
	}
	return parts
}

// HasPlayer reports whether a player is among the objects.
func (s *Snapshot) HasPlayer() bool {
	for rec := range s.all {
		if rec.owner == rec.id {
			return true
		}
	}
	return false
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

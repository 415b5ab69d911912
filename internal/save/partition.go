package save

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

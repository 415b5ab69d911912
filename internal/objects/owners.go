package objects

// Owned returns the handles of an owner's objects, in a list that the next change reuses.
func (t *Table) Owned(owner uint64) []int32 { return t.byOwner[owner] }

// SetOwner gives a spawned object to a connection's ID, or with 0 to nobody.
func (t *Table) SetOwner(h int32, owner uint64) {
	entry := &t.Entries[h]
	t.unlistOwned(entry)
	if entry.Owner = owner; owner != 0 {
		list := t.byOwner[owner]
		entry.ownerAt, t.byOwner[owner] = int32(len(list)), append(list, h)
	}
}

func (t *Table) unlistOwned(entry *Entry) {
	switch list := t.byOwner[entry.Owner]; len(list) {
	case 0:
	case 1:
		delete(t.byOwner, entry.Owner)
	default:
		last := list[len(list)-1]
		list[entry.ownerAt], t.Entries[last].ownerAt = last, entry.ownerAt
		t.byOwner[entry.Owner] = list[:len(list)-1]
	}
}

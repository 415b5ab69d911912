package save

import (
	"errors"
	"fmt"
	"slices"
)

var errOnlyChanges = errors.New("kagami: the snapshot holds only changes: merge them into the world that they follow")

func (s *Snapshot) follows(chain, sequence uint64) error {
	switch {
	case !s.changes:
		return fmt.Errorf("%w: they are a whole snapshot", ErrSequence)
	case s.chain != chain || chain == 0:
		return fmt.Errorf("%w: they were taken after another capture of the world", ErrSequence)
	case s.sequence != sequence+1:
		return fmt.Errorf("%w: they are number %d, and %d is due", ErrSequence, s.sequence, sequence+1)
	}
	return nil
}

// Merge returns base as it is after the changes, which follow it and each other without a gap.
func Merge(base *Snapshot, changes []*Snapshot) (*Snapshot, error) {
	if base.changes {
		return nil, errOnlyChanges
	}
	parts := slices.Concat([]*Snapshot{base}, changes)
	latest := make(map[uint64]int) // the last part that has or removes each changed object
	for i, part := range changes {
		if err := part.follows(parts[i].chain, parts[i].sequence); err != nil {
			return nil, err
		}
		for _, id := range slices.Concat(part.removed, part.IDs()) {
			latest[id] = i + 1
		}
	}
	last := parts[len(parts)-1]
	out := builder{Snapshot: &Snapshot{origin: last.origin, chain: last.chain, sequence: last.sequence, records: make([]byte, 0, len(base.records))}}
	typeAt := map[string]int{}
	for i, part := range parts {
		types, err := out.mergeTypes(part.types, typeAt)
		if err != nil {
			return nil, err
		}
		for rec := range part.all {
			if latest[rec.id] == i {
				rec.typ, rec.settings = types[rec.typ], out.intern(part.settings[rec.settings])
				out.records = append(rec.appendHead(rec.appendIndexes(out.records)), rec.fields...)
				out.count++
			}
		}
	}
	return out.Snapshot, nil
}

// mergeTypes returns where each of types is in the builder's table.
func (b *builder) mergeTypes(types []savedType, byName map[string]int) ([]int, error) {
	indexes := make([]int, len(types))
	for i, t := range types {
		at, known := byName[t.name]
		if !known {
			at = len(b.types)
			byName[t.name], b.types = at, append(b.types, t)
		}
		if indexes[i] = at; !slices.Equal(b.types[at].fields, t.fields) {
			return nil, fmt.Errorf("%w: the type %q has other fields", ErrSequence, t.name)
		}
	}
	return indexes, nil
}

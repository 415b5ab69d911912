package registry

import (
	"maps"
	"slices"
)

// Extend freezes r, and returns a copy that is open for more messages.
func (r *Registry) Extend() (*Registry, error) {
	frozen, err := r.Freeze()
	if err != nil {
		return nil, err
	}
	c := *frozen
	c.Types, c.types = slices.Clip(c.Types), c.types.clone()
	c.Messages, c.messages = slices.Clip(c.Messages), c.messages.clone()
	return &Registry{catalog: c}, nil
}

func (t table[T]) clone() table[T] {
	return table[T]{byName: maps.Clone(t.byName), byType: maps.Clone(t.byType), refused: maps.Clone(t.refused)}
}

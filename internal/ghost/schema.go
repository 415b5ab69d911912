package ghost

import (
	"fmt"
	"slices"

	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// A schema matches a source's types, fields and messages to this server's, by name. What has no
// match is left out, so that zones of two versions of a game can be neighbours.
type schema struct {
	types    []boundType
	messages []*registry.Message // by the source's number, or nil
	quantum  float64
	// problem is a mismatch that has yet to be reported.
	problem error
}

type boundType struct {
	local  *state.Type        // or nil
	fields []*state.FieldInfo // by the source's index, or nil
}

func bind(catalog *registry.Catalog, welcome *wire.Welcome) *schema {
	s := &schema{quantum: welcome.Quantum}
	for _, spec := range welcome.Types {
		t := boundType{catalog.TypeNamed(spec.Name), make([]*state.FieldInfo, len(spec.Fields))}
		if s.types = append(s.types, t); t.local == nil {
			continue
		}
		for _, f := range t.local.Fields {
			if i := slices.IndexFunc(spec.Fields, func(theirs wire.FieldSpec) bool { return theirs.Name == f.Name }); i >= 0 {
				if t.fields[i] = f; spec.Fields[i].Layout != f.Layout {
					s.unbind(&t, i, fmt.Errorf("it is %v there but %v here", spec.Fields[i].Layout, f.Layout))
				}
			}
		}
	}
	for _, name := range welcome.Messages {
		s.messages = append(s.messages, catalog.MessageNamed(name))
	}
	return s
}

// unbind leaves out a field for the rest of the stream.
func (s *schema) unbind(t *boundType, i int, cause error) {
	s.problem, t.fields[i] = fmt.Errorf("ghosts do without %s.%s: %w", t.local.Name, t.fields[i].Name, cause), nil
}

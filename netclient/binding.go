package netclient

import (
	"fmt"
	"slices"

	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// A binding matches the server's schema to the client's, by name.
type binding struct {
	types      []boundType
	messages   []*registry.Message // by the server's number; nil if the client lacks it
	numbers    []int               // the server's number of each of the client's messages, or -1
	inputBytes int
}

type boundType struct {
	wire.TypeSpec
	local  *state.Type        // nil if the client lacks it
	fields []*state.FieldInfo // by the server's index; nil if the client lacks it
	slots  []int              // the server's slot for each of the client's, or -1
}

func bind(catalog *registry.Catalog, welcome *wire.Welcome) (b binding, err error) {
	b.inputBytes, b.types = welcome.InputBytes, make([]boundType, len(welcome.Types))
	for i, spec := range welcome.Types {
		if b.types[i], err = bindType(spec, catalog.TypeNamed(spec.Name)); err != nil {
			return b, fmt.Errorf("%w: %w", transport.ErrSchema, err)
		}
	}
	b.numbers = slices.Repeat([]int{-1}, len(catalog.Messages))
	for number, name := range welcome.Messages {
		m := catalog.MessageNamed(name)
		if b.messages = append(b.messages, m); m != nil {
			b.numbers[m.Index] = number
		}
	}
	return b, nil
}

func bindType(spec wire.TypeSpec, local *state.Type) (boundType, error) {
	t := boundType{TypeSpec: spec, local: local, fields: make([]*state.FieldInfo, len(spec.Fields))}
	if local == nil {
		return t, nil
	}
	if local.OwnerMoves && !spec.OwnerMoves {
		return t, fmt.Errorf("the client moves a %s that it owns, but the server does not let it", spec.Name)
	}
	t.slots = slices.Repeat([]int{-1}, local.Slots())
	t.slots[wire.TransformSlot] = wire.TransformSlot
	for _, f := range local.Fields {
		i := slices.IndexFunc(spec.Fields, func(theirs wire.FieldSpec) bool { return theirs.Name == f.Name })
		switch {
		case i < 0:
		case spec.Fields[i].Layout != f.Layout:
			return t, fmt.Errorf("%s.%s is %v on the server but %v on the client", spec.Name, f.Name, spec.Fields[i].Layout, f.Layout)
		case f.OwnerWrites && !spec.Fields[i].OwnerWrites:
			return t, fmt.Errorf("the client writes %s.%s, but the server does not let it", spec.Name, f.Name)
		default:
			t.fields[i], t.slots[wire.FirstFieldSlot+f.Index] = f, wire.FirstFieldSlot+i
		}
	}
	return t, nil
}

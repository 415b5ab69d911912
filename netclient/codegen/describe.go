package codegen

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/roomwire"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/message"
)

// A describer builds a model. It names things last, when it knows all that needs a name.
type describer struct {
	options
	model        *model
	declarations []*declaration
	objects      map[reflect.Type]*declaration // by pointer type
	structs      map[reflect.Type]*declaration
	refused      map[reflect.Type]bool
	errs         []error
}

// describe freezes s, and returns its model.
func describe(s *message.Schema, opts []Option) (_ *model, err error) {
	d := describer{
		options: options{standIns: map[reflect.Type]reflect.Type{}},
		objects: map[reflect.Type]*declaration{}, structs: map[reflect.Type]*declaration{}, refused: map[reflect.Type]bool{},
	}
	for _, apply := range opts {
		apply(&d.options)
	}
	if d.rooms {
		if s, err = roomwire.Extend(s); err != nil {
			return nil, err
		}
	}
	catalog, err := (*registry.Registry)(s).Freeze()
	if err != nil {
		return nil, err
	}
	d.model = &model{
		Version: formatVersion, Namespace: d.namespace,
		Types: []*objectType{}, Messages: []*messageType{}, Structs: []*structType{},
	}
	d.addTypes(catalog)
	for _, m := range sortedBy(catalog.Messages, func(m *registry.Message) string { return m.Name }) {
		d.addMessage(m)
	}
	if len(d.errs) > 0 {
		return nil, errors.Join(d.errs...)
	}
	nameAll(d.declarations)
	d.model.Structs = sortedBy(d.model.Structs, func(s *structType) string { return s.Ident })
	return d.model, nil
}

func sortedBy[T any](items []T, key func(T) string) []T {
	sorted := slices.Clone(items)
	slices.SortFunc(sorted, func(a, b T) int { return cmp.Compare(key(a), key(b)) })
	return sorted
}

func (d *describer) declare(wish string, goType reflect.Type, use *string) *declaration {
	declared := &declaration{wish: wish, goType: goType, uses: []*string{use}}
	d.declarations = append(d.declarations, declared)
	return declared
}

func (d *describer) addTypes(catalog *registry.Catalog) {
	types := sortedBy(catalog.Types, func(t *state.Type) string { return t.Name })
	for _, t := range types { // first, since a field may refer to any of them
		described := &objectType{Name: t.Name, OwnerMoves: t.OwnerMoves, Fields: []objectField{}}
		d.model.Types = append(d.model.Types, described)
		d.objects[reflect.PointerTo(t.Go)] = d.declare(typeIdent(t.Go, identOf(t.Name, "Type")), t.Go, &described.Ident)
	}
	inputs := map[*state.Type][]inputField{}
	for _, in := range d.inputs {
		t, err := catalog.Type(in.object)
		switch {
		case err != nil:
		case inputs[t] != nil:
			err = fmt.Errorf("kagami: %s is given two inputs, and can have one", t.Name)
		default:
			inputs[t], err = in.fields(t)
		}
		if err != nil {
			d.errs = append(d.errs, err)
		}
	}
	for i, t := range types {
		described, idents, wish := d.model.Types[i], newScope(), d.objects[reflect.PointerTo(t.Go)].wish
		for _, f := range t.Fields {
			described.Fields = append(described.Fields, d.field(t, f, wish, idents))
		}
		if fields := inputs[t]; fields != nil {
			described.Input = &inputType{Fields: fields}
			d.declare(wish+"Input", nil, &described.Input.Ident)
		}
	}
}

var audiences = map[wire.Access]audience{0: audienceAll, wire.AccessTeam: audienceTeam, wire.AccessOwner: audienceOwner}

func (d *describer) field(t *state.Type, f *state.FieldInfo, typeWish string, idents scope) objectField {
	described := objectField{
		Name: f.Name, Ident: idents.claim(identOf(f.Name, "Field")), Audience: audiences[f.Audience],
		OwnerWrites: f.OwnerWrites, Predicted: f.Predicted, Interpolated: f.Interpolated,
	}
	saved := t.Saved[slices.IndexFunc(t.Saved, func(s state.SavedField) bool { return s.Name == f.Name })]
	at := place{path: fmt.Sprintf("type %q, field %s", t.Name, f.Name), wish: typeWish + described.Ident}
	if saved.GoKey != nil {
		described.Key = d.held(saved.GoKey, f.Key, at.key())
	}
	if f.Kind < wire.KindList {
		described.Container, described.Value = containerVar, d.held(saved.GoValue, f.Kind, at)
		return described
	}
	if described.Container = container(f.Kind.String()); saved.GoValue != nil {
		described.Value = d.held(saved.GoValue, f.Value, at)
	}
	return described
}

// held describes what a field holds. A number or a string there ignores its own methods.
func (d *describer) held(t reflect.Type, k wire.Kind, at place) *shape {
	switch k {
	case wire.KindPacked:
		s := d.shapeOf(t, at)
		s.Packed = true
		return s
	case wire.KindRef:
		return d.ref(t)
	}
	return &shape{Kind: kind(k.String())}
}

func (d *describer) addMessage(m *registry.Message) {
	wish := identOf(m.Name, "Message")
	described := &messageType{Name: m.Name, Unreliable: m.Unreliable}
	described.Body = d.shapeOf(m.Go, place{path: fmt.Sprintf("message %q", m.Name), wish: wish})
	d.model.Messages = append(d.model.Messages, described)
	switch own := d.structs[m.Go]; {
	case own != nil && described.Body.Kind == kindStruct && d.standIns[m.Go] == nil:
		own.uses = append(own.uses, &described.Ident)
	case m.Go.PkgPath() == "" || builtIn[m.Go] != "" || isRef(m.Go):
		d.declare(wish, nil, &described.Ident)
	default:
		d.declare(typeIdent(m.Go, wish), m.Go, &described.Ident)
	}
}

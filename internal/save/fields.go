package save

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// A match pairs a saved type with today's, and their fields by name.
type match struct {
	saved   *savedType
	now     *state.Type         // nil if its objects are left out
	targets []*state.SavedField // by saved field; nil if there is none
	err     error               // for the first object of the type
}

func (w *World) match(saved *savedType, renamed map[string]string) match {
	m := match{saved: saved}
	name, given := renamed[saved.name]
	if given && name == "" {
		return m
	}
	if m.now = w.Catalog.TypeNamed(cmp.Or(name, saved.name)); m.now == nil {
		m.err = fmt.Errorf("%w: the type %q is not registered: rename it or leave it out with Config.Types", ErrSchema, cmp.Or(name, saved.name))
		return m
	}
	byName := make(map[string]*state.SavedField, len(m.now.Saved))
	for i := range m.now.Saved {
		byName[m.now.Saved[i].Name] = &m.now.Saved[i]
	}
	for _, f := range saved.fields {
		m.targets = append(m.targets, byName[f.name])
	}
	return m
}

// Old is the saved fields of the object that is being loaded.
type Old struct {
	Version string // of the game that saved it

	saved  *savedType
	values []oldValue // by saved field
	refs   *rewriter
}

type oldValue struct {
	encoded wire.Reader // at its start
	unused  error       // why it is not in the object, until the game takes or drops it
}

var errRemoved = errors.New("the type no longer has it")

// fill stores in the object at base each saved field that fits it.
func (o *Old) fill(m *match, fields []byte, base unsafe.Pointer) {
	o.saved, o.values = m.saved, o.values[:0]
	r := wire.NewReader(fields)
	for i, target := range m.targets {
		value, layout := oldValue{encoded: r, unused: errRemoved}, m.saved.fields[i].Layout
		if r.Skip(layout.Kind); target != nil {
			value.unused = o.store(value.encoded, layout, target, unsafe.Add(base, target.Offset))
		}
		o.values = append(o.values, value)
	}
}

// store leaves the field zero on an error.
func (o *Old) store(r wire.Reader, from wire.Layout, to *state.SavedField, p unsafe.Pointer) error {
	switch {
	case from.Kind < wire.KindList && to.Kind < wire.KindList:
		err := o.read(&r, from.Kind, to.Kind, to.GoValue, p)
		if err != nil {
			reflect.NewAt(to.GoValue, p).Elem().SetZero()
		}
		return err
	case from.Kind != to.Kind:
		return fmt.Errorf("it was a %v, and is now a %v", from, to.Layout)
	}
	return o.storeItems(r.Bytes(), from, to, to.Access(p).(state.Items))
}

func (o *Old) storeItems(encoded []byte, from wire.Layout, to *state.SavedField, items state.Items) error {
	if len(encoded) == 0 {
		return nil
	}
	r := wire.NewReader(encoded)
	return items.Fill(r.More, func(key, value unsafe.Pointer) error {
		if err := o.read(&r, from.Key, to.Key, to.GoKey, key); err != nil {
			return err
		}
		return o.read(&r, from.Value, to.Value, to.GoValue, value)
	})
}

// read stores a value that was saved with the kind from in a t, whose kind is to.
func (o *Old) read(r *wire.Reader, from, to wire.Kind, t reflect.Type, p unsafe.Pointer) (err error) {
	switch {
	case from == to:
		err = readValue(r, to, t, p)
	case (from == wire.KindRef) != IsRef(t): // a number must not turn into a reference unasked
		err = fmt.Errorf("it was a %v, and is now a %v", from, t)
	default:
		err = pack.DecodeExact(appendPacked(nil, r, wire.Layout{Kind: from}), reflect.NewAt(t, p).Interface())
	}
	if err == nil && (to == wire.KindRef || to == wire.KindUint64 || to == wire.KindPacked) {
		o.refs.rewrite(t, p)
	}
	return err
}

// leftOver returns an error for the first saved field that would be lost.
func (o *Old) leftOver() error {
	for i := range o.values {
		if err := o.values[i].unused; err != nil {
			return fmt.Errorf("field %s: %w: take it or drop it in Config.Migrate", o.saved.fields[i].name, err)
		}
	}
	return nil
}

func (o *Old) index(name string) int {
	return slices.IndexFunc(o.saved.fields, func(f savedField) bool { return f.name == name })
}

// Type returns the name that the object's type had.
func (o *Old) Type() string { return o.saved.name }

// Has reports whether the field was saved.
func (o *Old) Has(name string) bool { return o.index(name) >= 0 }

// Drop lets a saved field be lost.
func (o *Old) Drop(name string) {
	if i := o.index(name); i >= 0 {
		o.values[i].unused = nil
	}
}

// Take stores a saved field in what into points at, and drops it. On an error that is unchanged.
func (o *Old) Take(name string, into any) error {
	i, target := o.index(name), reflect.ValueOf(into)
	switch {
	case target.Kind() != reflect.Pointer || target.IsNil():
		return fmt.Errorf("field %s cannot be taken into a %T: pass a pointer to a variable", name, into)
	case i < 0:
		return fmt.Errorf("%w: no field %s was saved", ErrSchema, name)
	}
	r, value := o.values[i].encoded, reflect.New(target.Type().Elem())
	if err := pack.DecodeExact(appendPacked(nil, &r, o.saved.fields[i].Layout), value.Interface()); err != nil {
		return fmt.Errorf("%w: field %s: %w", ErrSchema, name, err)
	}
	o.refs.rewrite(value.Type().Elem(), value.UnsafePointer())
	target.Elem().Set(value.Elem())
	o.values[i].unused = nil
	return nil
}

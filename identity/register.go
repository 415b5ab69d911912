package identity

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unsafe"

	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/message"
)

// Register adds the object type T, a struct that embeds [Identity], to a schema:
//
//	err := identity.Register[Player](schema, "player")
//
// An error names the field or tag that is at fault, and leaves the schema as it was.
func Register[T any, _ interface {
	*T
	Object
}](s *message.Schema, name string) error {
	w := walker{Type: &state.Type{Name: name, Go: reflect.TypeFor[T]()}, names: map[string]bool{}}
	err := w.nested(w.Go, 0, tag{})
	if err == nil && w.identities != 1 {
		err = errEmbedding
	}
	w.holdUnsent()
	return (*registry.Registry)(s).AddType(w.Type, err)
}

var errEmbedding = errors.New("an object is a struct that embeds identity.Identity once, by value")

type description struct {
	layout wire.Layout
	plain  bool
	access func(unsafe.Pointer) state.Field

	key, value reflect.Type
	valueAt    uintptr // in a Var
}

// synced is a pointer to a Var or to a collection.
type synced interface {
	describe() (description, error)
}

// isSynced tells Var and the collections from structs that only embed one.
func isSynced(t reflect.Type) bool {
	return t.PkgPath() == reflect.TypeFor[Identity]().PkgPath() && reflect.PointerTo(t).Implements(reflect.TypeFor[synced]())
}

// A tag is what `sync` says of a field, together with the structs around it.
type tag struct {
	name         string
	audience     wire.Access
	ownerWrites  bool
	predicted    bool
	interpolated bool
	save, nosave bool
	path         string // of Go names
	named        bool   // it is not embedded all the way
}

func (outer tag) refine(f reflect.StructField) (tag, error) {
	t, name := outer, f.Name
	t.named = t.named || !f.Anonymous
	t.path = strings.TrimPrefix(t.path+"."+name, ".")
	if f.Anonymous && !isSynced(f.Type) {
		name = ""
	}
	for option := range strings.SplitSeq(f.Tag.Get("sync"), ",") {
		switch option = strings.TrimSpace(option); {
		case option == "":
		case option == "owner" && t.audience != wire.AccessTeam:
			t.audience = wire.AccessOwner
		case option == "team" && t.audience != wire.AccessOwner:
			t.audience = wire.AccessTeam
		case option == "owner" || option == "team":
			return t, errors.New(`the sync options "owner" and "team" exclude each other`)
		case option == "predicted":
			t.predicted = true
		case option == "client":
			t.ownerWrites = true
		case option == "interpolate":
			t.interpolated = true
		case option == "save":
			t.save = true
		case option == "nosave":
			t.nosave = true
		case strings.HasPrefix(option, "name=") && option != "name=":
			name = strings.TrimPrefix(option, "name=")
		default:
			return t, fmt.Errorf("unknown sync option %q: use owner, team, client, predicted, interpolate, save, nosave, name=... or -", option)
		}
	}
	if t.save && (t.nosave || t.sendsOtherThan(outer)) {
		return t, errors.New(`the sync option "save" is for a field that is never sent, and takes no other option but a name`)
	}
	if name == "" && t.save && !holdsSynced(f.Type, map[reflect.Type]bool{}) {
		name = f.Name // it is saved as one value
	}
	if t.name != "" && name != "" {
		t.name += "."
	}
	t.name += name
	return t, nil
}

// A walker collects the synced fields of a struct.
type walker struct {
	*state.Type
	names      map[string]bool
	identities int
	unsent     []*state.FieldInfo
	decided    int // the plain fields whose tags say whether to save them
}

func (w *walker) nested(t reflect.Type, offset uintptr, outer tag) error {
	for f := range t.Fields() {
		switch f.Tag.Get("sync") {
		case "-":
			w.leaveOut(f, outer)
			continue
		case "-,nosave":
			w.decided++
			continue
		}
		if err := w.field(f, offset+f.Offset, outer); err != nil {
			return fmt.Errorf("field %s: %w", f.Name, err)
		}
	}
	return nil
}

func (w *walker) field(f reflect.StructField, offset uintptr, outer tag) error {
	t, err := outer.refine(f)
	switch {
	case err != nil:
		return err
	case f.Anonymous && f.Type.Implements(reflect.TypeFor[Object]()) && !t.named, t.named && f.Type == reflect.TypeFor[Identity]():
		return errEmbedding
	case f.Type == reflect.TypeFor[Identity]():
		if t.audience != 0 || t.interpolated || t.save {
			return errors.New(`an Identity takes only the sync option "client", and "nosave"`)
		}
		w.Offset, w.OwnerMoves, w.Transient = offset, t.ownerWrites, t.nosave
		w.identities++
		return nil
	case isSynced(f.Type):
		return w.add(f.Type, offset, t)
	case !holdsSynced(f.Type, map[reflect.Type]bool{}):
		return w.plain(f, offset, t, outer)
	case f.Type.Kind() == reflect.Struct:
		return w.nested(f.Type, offset, t)
	}
	return fmt.Errorf("the synced fields in a %v cannot be reached: hold them in a struct by value, or tag the field `sync:\"-\"`", f.Type)
}

// holdsSynced reports whether t contains an Identity or a synced field. A pointer to another
// object, or to a server that has some, is the game's own business, and is not followed far.
func holdsSynced(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Struct:
		if isSynced(t) || t == reflect.TypeFor[Identity]() {
			return true
		}
		for f := range t.Fields() {
			if holdsSynced(f.Type, seen) {
				return true
			}
		}
	case reflect.Pointer:
		return !t.Implements(reflect.TypeFor[Object]()) && holdsByValue(t.Elem())
	case reflect.Array, reflect.Slice, reflect.Map:
		return holdsSynced(t.Elem(), seen)
	}
	return false
}

func holdsByValue(t reflect.Type) bool {
	if t.Kind() != reflect.Struct || reflect.PointerTo(t).Implements(reflect.TypeFor[Object]()) {
		return false
	}
	for f := range t.Fields() {
		if holdsByValue(f.Type) {
			return true
		}
	}
	return isSynced(t)
}

func (w *walker) add(goType reflect.Type, offset uintptr, t tag) error {
	d, err := reflect.New(goType).Interface().(synced).describe()
	switch {
	case err != nil:
		return err
	case t.ownerWrites && d.layout.Kind >= wire.KindList:
		return errors.New(`only a Var takes the sync option "client": edit a collection through a command`)
	case t.predicted && (t.ownerWrites || d.layout.Kind >= wire.KindList):
		return errors.New(`only a Var takes the sync option "predicted", and not together with "client"`)
	case t.interpolated && !state.CanInterpolate(d.layout.Kind):
		return errors.New(`only a Var of a float, a Vec3 or a Quat takes the sync option "interpolate"`)
	case !t.save && len(w.Fields) == wire.MaxFields:
		return fmt.Errorf("a type has at most %d synced fields", wire.MaxFields)
	}
	if err := w.addSaved(d, offset, t); err != nil {
		return err
	}
	if t.save {
		w.unsent = append(w.unsent, &state.FieldInfo{
			FieldSpec: wire.FieldSpec{Name: t.name, Layout: d.layout}, Offset: offset, Access: d.access, KeepsEncodings: !d.plain,
		})
		return nil
	}
	w.Audiences |= t.audience
	w.Fields = append(w.Fields, &state.FieldInfo{
		FieldSpec: wire.FieldSpec{Name: t.name, Layout: d.layout, Audience: t.audience, OwnerWrites: t.ownerWrites},
		Index:     len(w.Fields),
		Offset:    offset,
		Access:    d.access,

		Interpolated:   t.interpolated,
		KeepsEncodings: !d.plain,
		Predicted:      t.predicted,
	})
	return nil
}

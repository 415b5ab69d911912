package identity

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// sendsOtherThan reports whether a field's own tag says how to send it.
func (t tag) sendsOtherThan(outer tag) bool {
	return t.audience != outer.audience || t.ownerWrites != outer.ownerWrites ||
		t.predicted != outer.predicted || t.interpolated != outer.interpolated
}

// plain takes a field that holds nothing synced.
func (w *walker) plain(f reflect.StructField, offset uintptr, t, outer tag) error {
	switch own := f.Tag.Get("sync"); {
	case t.save && f.Name != "_":
		w.decided++
		kind, err := kindOf(f.Type)
		if err != nil {
			return err
		}
		return w.addSaved(description{layout: wire.Layout{Kind: kind}, value: f.Type}, offset, t)
	case strings.TrimSpace(own) == "nosave":
		w.decided++
	case own != "":
		return fmt.Errorf("this %v has a sync tag but is not synced: use identity.Var, List, Map or Set", f.Type)
	}
	listed, decided := len(w.Unsaved), w.decided
	if f.Type.Kind() == reflect.Struct {
		if err := w.nested(f.Type, offset, t); err != nil {
			return err
		}
	}
	if w.decided == decided && !t.nosave { // a struct with no tag inside is listed as one
		w.Unsaved = w.Unsaved[:listed]
		w.leaveOut(f, outer)
	}
	return nil
}

func (w *walker) leaveOut(f reflect.StructField, outer tag) {
	if !outer.nosave && f.Name != "_" && f.Type.Size() > 0 {
		w.Unsaved = append(w.Unsaved, strings.TrimPrefix(outer.path+"."+f.Name, "."))
	}
}

// addSaved takes the name of a synced or saved field.
func (w *walker) addSaved(d description, offset uintptr, t tag) error {
	switch {
	case w.names[t.name]:
		return fmt.Errorf("two fields are named %q", t.name)
	case len(t.name) > wire.MaxNameBytes:
		return fmt.Errorf("its name is longer than %d bytes", wire.MaxNameBytes)
	case t.save && len(w.Saved)-len(w.Fields) == wire.MaxFields:
		return fmt.Errorf(`a type has at most %d fields with the sync option "save"`, wire.MaxFields)
	}
	w.names[t.name] = true
	w.Saved = append(w.Saved, state.SavedField{
		Name: t.name, Layout: d.layout, Offset: offset + d.valueAt, GoKey: d.key, GoValue: d.value,
		Access: d.access, Plain: d.access == nil, Transient: t.nosave,
	})
	return nil
}

// holdUnsent numbers the fields that are never sent after those that are, so the wire is as without them.
func (w *walker) holdUnsent() {
	for i, f := range w.unsent {
		f.Index = len(w.Fields) + i
	}
	w.Held = slices.Concat(w.Fields, w.unsent)
}

package pack

import (
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"
)

// A form is the way in which a type travels.
type form uint8

const (
	formBool form = iota + 1
	formInt
	formUint
	formFloat
	formString
	formBytes // a slice or array of bytes
	formList  // any other slice or array
	formMap
	formStruct
	formPointer
	formAny
	formTime
	formMsgpack // the type's own msgpack methods
	formBinary  // its MarshalBinary and UnmarshalBinary
	formText    // its MarshalText and UnmarshalText
)

// A plan says how one type travels. It never changes once it is built.
type plan struct {
	typ       reflect.Type
	form      form
	plain     bool // see Plain
	key, elem *plan
	fields    []field
	byName    map[string]int // index into fields, aliases included
	byLower   map[string]int // the same in lower case; the first field to have a name keeps it
	longest   int            // of those names
}

var plans sync.Map // reflect.Type to *plan

// Check returns nil if values of type t can travel. Otherwise its error names
// the field at fault and the reason. What an `any` holds is checked by [Append].
func Check(t reflect.Type) error {
	if t == nil {
		return errors.New("a nil type cannot travel")
	}
	_, err := planFor(t)
	return err
}

func planFor(t reflect.Type) (*plan, error) {
	if p, ok := plans.Load(t); ok {
		return p.(*plan), nil
	}
	root := t
	if t.Kind() == reflect.Pointer {
		root = t.Elem()
	}
	p, err := planner{}.plan(t, root.String())
	if err != nil {
		return nil, err
	}
	plans.Store(t, p)
	return p, nil
}

// A planner holds the plans under construction, which recursive types refer to.
type planner map[reflect.Type]*plan

func (pl planner) plan(t reflect.Type, path string) (*plan, error) {
	if p, ok := pl[t]; ok {
		return p, nil
	}
	f, err := formOf(t)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	p := &plan{typ: t, form: f}
	pl[t] = p
	switch f {
	case formPointer:
		p.elem, err = pl.plan(t.Elem(), path)
	case formList:
		p.elem, err = pl.plan(t.Elem(), path+"[]")
		if err == nil && p.elem.form == formUint && t.Elem().Kind() == reflect.Uint8 {
			p.form = formBytes
		}
	case formMap:
		if p.key, err = pl.plan(t.Key(), path+"[key]"); err == nil {
			p.elem, err = pl.plan(t.Elem(), path+"[]")
		}
	case formStruct:
		p.byName, p.byLower = map[string]int{}, map[string]int{}
		err = pl.addFields(p, t, nil, path)
	}
	p.plain = err == nil && p.isPlain()
	return p, err
}

func formOf(t reflect.Type) (form, error) {
	if t == reflect.TypeFor[time.Time]() {
		return formTime, nil
	}
	if isReplicated(t, map[reflect.Type]bool{}) {
		return 0, fmt.Errorf("%s is a replicated object and cannot travel by value: use identity.Ref", t)
	}
	if f, err := customForm(t); f != 0 || err != nil {
		return f, err
	}
	switch t.Kind() {
	case reflect.Bool:
		return formBool, nil
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return formInt, nil
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return formUint, nil
	case reflect.Float32, reflect.Float64:
		return formFloat, nil
	case reflect.String:
		return formString, nil
	case reflect.Slice, reflect.Array:
		return formList, nil
	case reflect.Map:
		return formMap, nil
	case reflect.Struct:
		return formStruct, nil
	case reflect.Pointer:
		if pointsAtItself(t) {
			return 0, fmt.Errorf("%s points at nothing but pointers", t)
		}
		return formPointer, nil
	case reflect.Interface:
		if t.NumMethod() > 0 {
			return 0, fmt.Errorf("the interface %s cannot travel: a receiver cannot tell which type to make", t)
		}
		return formAny, nil
	}
	return 0, fmt.Errorf("%s values cannot travel", t.Kind())
}

func pointsAtItself(t reflect.Type) bool {
	for seen := map[reflect.Type]bool{}; t.Kind() == reflect.Pointer; t = t.Elem() {
		if seen[t] {
			return true
		}
		seen[t] = true
	}
	return false
}

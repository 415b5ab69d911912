package pack

import "reflect"

// Plain reports whether the encoding of a t follows from the value's own memory. It does not
// for a type that holds a map, a slice, a pointer or an interface, or that encodes itself.
func Plain(t reflect.Type) bool {
	p, err := planFor(t)
	return err == nil && p.plain
}

// isPlain may meet a plan that is under construction. That one is part of a cycle, and so not plain.
func (p *plan) isPlain() bool {
	switch p.form {
	case formBool, formInt, formUint, formFloat, formString, formTime:
		return true
	case formList, formBytes:
		return p.typ.Kind() == reflect.Array && p.elem.plain
	case formStruct:
		for _, f := range p.fields {
			if !f.plan.plain {
				return false
			}
		}
		return true
	}
	return false
}

// Unshare returns v with maps and slices of its own. Pointers, whose identity a game may rely
// on, stay as they are. So does whatever does not travel, or is inside a type that encodes itself.
func Unshare[T any](v T) T {
	t := reflect.TypeFor[T]()
	if k := t.Kind(); k <= reflect.Float64 || k == reflect.String {
		return v
	}
	p, err := planFor(t)
	if err != nil || p.plain {
		return v
	}
	own := v // only this copy escapes
	p.unshare(reflect.ValueOf(&own).Elem(), MaxDepth)
	return own
}

// unshare gives up, with false, on a value that is too deep to travel, such as a cycle.
func (p *plan) unshare(v reflect.Value, depth int) bool {
	if p == nil || p.plain {
		return true
	}
	if depth < 0 {
		return false
	}
	switch v.Kind() {
	case reflect.Slice:
		if v.IsNil() {
			return true
		}
		v.Set(reflect.AppendSlice(reflect.MakeSlice(p.typ, 0, v.Len()), v))
		fallthrough
	case reflect.Array:
		for i := 0; p.form == formList && !p.elem.plain && i < v.Len(); i++ {
			if !p.elem.unshare(v.Index(i), depth-1) {
				return false
			}
		}
	case reflect.Map:
		return v.IsNil() || p.unshareMap(v, depth)
	case reflect.Struct:
		for _, f := range p.fields {
			if !f.plan.unshare(v.FieldByIndex(f.index), depth-1) {
				return false
			}
		}
	case reflect.Interface:
		if v.IsNil() {
			return true
		}
		inner, _ := planFor(v.Elem().Type())
		own := addressable(v.Elem())
		defer v.Set(own)
		return inner.unshare(own, depth)
	}
	return true
}

func (p *plan) unshareMap(v reflect.Value, depth int) bool {
	own, elem := reflect.MakeMapWithSize(p.typ, v.Len()), reflect.New(p.typ.Elem()).Elem()
	for it := v.MapRange(); it.Next(); {
		if elem.SetIterValue(it); !p.elem.unshare(elem, depth-1) {
			return false
		}
		own.SetMapIndex(it.Key(), elem)
	}
	v.Set(own)
	return true
}

// Restore returns v with all that travels of it replaced by the value in b, which [Append] wrote.
// It changes nothing that v refers to. If b cannot be decoded, it returns v.
func Restore[T any](v T, b []byte) T {
	p, err := planFor(reflect.TypeFor[T]())
	if err != nil {
		return v
	}
	restored := v
	if p.clear(reflect.ValueOf(&restored).Elem()); Decode(b, &restored, FromServer) != nil {
		return v
	}
	return restored
}

func (p *plan) clear(v reflect.Value) {
	if p.form != formStruct {
		v.SetZero()
	}
	for _, f := range p.fields {
		f.plan.clear(v.FieldByIndex(f.index))
	}
}

package codegen

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/pack"
)

var scalarKinds = map[reflect.Kind]kind{
	reflect.Bool: kindBool, reflect.String: kindString, reflect.Interface: kindAny,
	reflect.Int8: kindInt8, reflect.Int16: kindInt16, reflect.Int32: kindInt32, reflect.Int64: kindInt64, reflect.Int: kindInt64,
	reflect.Uint8: kindUint8, reflect.Uint16: kindUint16, reflect.Uint32: kindUint32, reflect.Uint64: kindUint64, reflect.Uint: kindUint64,
	reflect.Float32: kindFloat32, reflect.Float64: kindFloat64,
}

var builtIn = map[reflect.Type]kind{
	reflect.TypeFor[identity.Vec3](): kindVec3,
	reflect.TypeFor[identity.Quat](): kindQuat,
	reflect.TypeFor[time.Time]():     kindTime,
}

// A place is where a value stands in the schema.
type place struct {
	path   string         // for errors
	wish   string         // the identifier of a struct here that has no name
	around []reflect.Type // since the nearest struct
}

func (p place) key() place { return place{p.path + "[key]", p.wish + "Key", p.around} }

func (p place) elem() place { return place{p.path + "[]", p.wish, p.around} }

// shapeOf describes t as MessagePack has it.
func (d *describer) shapeOf(t reflect.Type, at place) *shape {
	if slices.Contains(at.around, t) {
		return d.refuse(t, at, "it contains itself with no struct in between. Put the inner one in a struct, or leave it untyped with "+standIn(t, "any"))
	}
	at.around = append(slices.Clip(at.around), t)
	if other := d.standIns[t]; other != nil {
		return d.shapeOf(other, at)
	}
	by, keys, err := pack.Describe(t)
	switch {
	case err != nil: // registration has checked all but the stand-ins
		return d.refuse(t, at, err.Error())
	case by == pack.ByMsgpack:
		return d.refuse(t, at, "it has msgpack methods of its own. Name a type that has the same encoding, or any, with "+standIn(t, "Shape"))
	case by == pack.ByBinary:
		return &shape{Kind: kindBytes}
	case by == pack.ByText:
		return &shape{Kind: kindText}
	case builtIn[t] != "":
		return &shape{Kind: builtIn[t]}
	case isRef(t):
		return d.ref(t)
	}
	switch t.Kind() {
	case reflect.Struct:
		return d.structure(t, keys, at)
	case reflect.Slice, reflect.Array:
		return d.sequence(t, at)
	case reflect.Map:
		return &shape{Kind: kindMap, Key: d.shapeOf(t.Key(), at.key()), Elem: d.shapeOf(t.Elem(), at.elem())}
	case reflect.Pointer:
		elem := d.shapeOf(t.Elem(), at)
		if elem.Kind == kindOptional || elem.Kind == kindAny {
			return elem
		}
		return &shape{Kind: kindOptional, Elem: elem}
	}
	return &shape{Kind: scalarKinds[t.Kind()]}
}

func standIn(t reflect.Type, as string) string {
	return fmt.Sprintf("the flag -as %v=%s, or the option codegen.As[%v, %s]()", t, as, t, as)
}

// refuse reports t, once however often it is used.
func (d *describer) refuse(t reflect.Type, at place, why string) *shape {
	if !d.refused[t] {
		d.refused[t] = true
		d.errs = append(d.errs, fmt.Errorf("kagami: %s: %v cannot be described: %s", at.path, t, why))
	}
	return &shape{Kind: kindAny}
}

func isRef(t reflect.Type) bool {
	return t.PkgPath() == reflect.TypeFor[identity.NetID]().PkgPath() && strings.HasPrefix(t.Name(), "Ref[")
}

func (d *describer) ref(t reflect.Type) *shape {
	s := &shape{Kind: kindRef}
	get, _ := t.MethodByName("Get")
	if target := d.objects[get.Type.Out(0)]; target != nil {
		target.uses = append(target.uses, &s.Target)
	}
	return s
}

func (d *describer) sequence(t reflect.Type, at place) *shape {
	s := &shape{Kind: kindBytes}
	if t.Kind() == reflect.Array {
		s.Length = new(t.Len())
	}
	if t.Elem().Kind() != reflect.Uint8 || pack.EncodesItself(t.Elem()) {
		s.Kind, s.Elem = kindArray, d.shapeOf(t.Elem(), at.elem())
	}
	return s
}

func (d *describer) structure(t reflect.Type, keys []pack.Key, at place) *shape {
	s := &shape{Kind: kindStruct}
	if d.structs[t] == nil {
		described, idents, wish := &structType{Fields: []structField{}}, newScope(), typeIdent(t, at.wish)
		d.model.Structs = append(d.model.Structs, described)
		d.structs[t] = d.declare(wish, t, &described.Ident)
		for _, key := range keys {
			ident := idents.claim(identOf(key.Field.Name, "Field"))
			described.Fields = append(described.Fields, structField{
				Name: key.Name, Ident: ident, OmitEmpty: key.OmitEmpty, Aliases: key.Aliases,
				Value: d.shapeOf(key.Field.Type, place{path: at.path + "." + key.Field.Name, wish: wish + ident}),
			})
		}
	}
	d.structs[t].uses = append(d.structs[t].uses, &s.Struct)
	return s
}

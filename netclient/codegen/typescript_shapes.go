package codegen

import (
	"cmp"
	"fmt"
	"strings"
)

// tsScalars are the types of the kinds that are not numbers, and hold no other shape.
var tsScalars = map[kind]string{
	kindBool: "boolean", kindInt64: "bigint", kindUint64: "bigint", kindString: "string", kindText: "string",
	kindVec3: "kagami.Vec3", kindQuat: "kagami.Quat", kindBytes: "Uint8Array", kindTime: "Date", kindAny: "unknown",
}

// typeOf returns the type of a shape's values.
func (w *tsWriter) typeOf(s *shape) string {
	switch {
	case s.Kind == kindRef && s.Target != "":
		return "kagami.Ref<" + w.names[s.Target] + ">"
	case s.Kind == kindRef:
		return "kagami.Ref"
	case s.Kind == kindStruct:
		return w.names[s.Struct]
	case s.Kind == kindOptional:
		return w.typeOf(s.Elem) + " | null"
	case s.Kind == kindArray:
		return w.arrayOf(s.Elem)
	case s.Kind == kindMap && s.Key.Kind == kindString:
		return "Readonly<Record<string, " + w.typeOf(s.Elem) + ">>"
	case s.Kind == kindMap:
		return w.mapOf(s.Key, s.Elem)
	}
	return cmp.Or(tsScalars[s.Kind], "number")
}

func (w *tsWriter) arrayOf(item *shape) string {
	t := w.typeOf(item)
	if item.Kind == kindOptional || strings.HasPrefix(t, "readonly ") {
		t = "(" + t + ")"
	}
	return "readonly " + t + "[]"
}

func (w *tsWriter) mapOf(key, value *shape) string {
	return "ReadonlyMap<" + w.typeOf(key) + ", " + w.typeOf(value) + ">"
}

func (w *tsWriter) fieldType(f objectField) string {
	switch f.Container {
	case containerList:
		return w.arrayOf(f.Value)
	case containerMap:
		return w.mapOf(f.Key, f.Value)
	case containerSet:
		return "ReadonlySet<" + w.typeOf(f.Key) + ">"
	}
	return w.typeOf(f.Value)
}

// shapeOf returns the client's description of a shape.
func (w *tsWriter) shapeOf(s *shape) string {
	switch {
	case s.Kind == kindStruct:
		return "() => $" + w.names[s.Struct]
	case s.Kind == kindOptional:
		return "{ optional: " + w.shapeOf(s.Elem) + " }"
	case s.Kind == kindBytes && s.Length != nil:
		return fmt.Sprintf("{ fixedBytes: %d }", *s.Length)
	case s.Kind == kindArray && s.Length != nil:
		return fmt.Sprintf("{ array: %s, length: %d }", w.shapeOf(s.Elem), *s.Length)
	case s.Kind == kindArray:
		return "{ array: " + w.shapeOf(s.Elem) + " }"
	case s.Kind == kindMap && s.Key.Kind == kindString:
		return "{ record: " + w.shapeOf(s.Elem) + " }"
	case s.Kind == kindMap:
		return "{ key: " + w.shapeOf(s.Key) + ", value: " + w.shapeOf(s.Elem) + " }"
	}
	return tsString(string(s.Kind))
}

// fieldShape is shapeOf for the key or the value of an object's field, which may have none.
func (w *tsWriter) fieldShape(s *shape) string {
	switch {
	case s == nil:
		return ""
	case s.Packed && strings.HasPrefix(w.shapeOf(s), `"`):
		return "{ packed: " + w.shapeOf(s) + " }"
	}
	return w.shapeOf(s)
}

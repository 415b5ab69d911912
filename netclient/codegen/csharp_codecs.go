package codegen

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const csCodecs = "global::Kagami.Serialization.Codecs."

// csScalars are the kinds that need no more to name their type and their codec.
var csScalars = map[kind]struct {
	name, codec string
	isClass     bool
}{
	kindBool:    {"bool", "Boolean", false},
	kindInt8:    {"sbyte", "Int8", false},
	kindInt16:   {"short", "Int16", false},
	kindInt32:   {"int", "Int32", false},
	kindInt64:   {"long", "Int64", false},
	kindUint8:   {"byte", "UInt8", false},
	kindUint16:  {"ushort", "UInt16", false},
	kindUint32:  {"uint", "UInt32", false},
	kindUint64:  {"ulong", "UInt64", false},
	kindFloat32: {"float", "Float32", false},
	kindFloat64: {"double", "Float64", false},
	kindVec3:    {"global::Kagami.Vec3", "Vec3", false},
	kindQuat:    {"global::Kagami.Quat", "Quat", false},
	kindTime:    {"global::System.DateTimeOffset", "Time", false},
	kindString:  {"string", "String", true},
	kindText:    {"string", "Text", true},
	kindBytes:   {"byte[]", "Bytes", true},
	kindAny:     {"object?", "Any", true},
}

// A csComposite is a codec that is made once, and kept in a field.
type csComposite struct{ of, made string }

// isValueType stops at a collection or a pointer, which is the only way for a struct to contain itself.
func (w *csWriter) isValueType(s *shape) bool {
	if s.Kind == kindStruct {
		return !slices.ContainsFunc(w.structNamed(s.Struct).Fields, func(f structField) bool { return !w.isValueType(f.Value) })
	}
	scalar, ok := csScalars[s.Kind]
	return ok && !scalar.isClass || s.Kind == kindRef
}

func csTarget(ref *shape) string { return cmp.Or(ref.Target, "global::Kagami.NetworkIdentity") }

func (w *csWriter) typeOf(s *shape) string {
	switch s.Kind {
	case kindRef:
		return "global::Kagami.NetworkRef<" + csTarget(s) + ">"
	case kindStruct:
		return s.Struct
	case kindOptional:
		return strings.TrimSuffix(w.typeOf(s.Elem), "?") + "?"
	case kindMap:
		return fmt.Sprintf("global::System.Collections.Generic.Dictionary<%s, %s>", w.keyType(s.Key), w.typeOf(s.Elem))
	case kindArray:
		if s.Length != nil {
			return w.typeOf(s.Elem) + "[]"
		}
		return "global::System.Collections.Generic.List<" + w.typeOf(s.Elem) + ">"
	default:
		return csScalars[s.Kind].name
	}
}

func (w *csWriter) keyType(s *shape) string {
	if s.Kind == kindOptional {
		w.err = errors.New("kagami: a map or a set has pointers for keys, and in C# a key cannot be null: key it by the values")
	}
	return strings.TrimSuffix(w.typeOf(s), "?")
}

func (w *csWriter) keyCodec(s *shape) string {
	if s.Kind == kindAny {
		return csCodecs + "AnyKey"
	}
	return w.codecOf(s)
}

// codecOf returns an expression for the codec of a shape, which makes nothing new.
func (w *csWriter) codecOf(s *shape) string {
	made := func(format string, args ...any) string {
		return w.composite(w.typeOf(s), csCodecs+fmt.Sprintf(format, args...))
	}
	switch scalar := csScalars[s.Kind]; {
	case s.Kind == kindStruct:
		return w.codecsClass + "._" + s.Struct
	case s.Kind == kindMap:
		return made("Dictionary(%s, %s)", w.keyCodec(s.Key), w.codecOf(s.Elem))
	case s.Kind == kindArray && s.Length != nil:
		return made("FixedArray(%s, %d)", w.codecOf(s.Elem), *s.Length)
	case s.Kind == kindArray:
		return made("List(%s)", w.codecOf(s.Elem))
	case s.Kind == kindOptional && s.Elem.Kind == kindAny:
		return csCodecs + "Any"
	case s.Kind == kindOptional && s.Elem.Kind == kindText: // Text writes an empty string as nil
		return made("Optional(%sString)", csCodecs)
	case s.Kind == kindOptional && w.isValueType(s.Elem):
		return made("Nullable(%s)", w.codecOf(s.Elem))
	case s.Kind == kindOptional:
		return made("Optional(%s)", w.codecOf(s.Elem))
	case s.Kind == kindBytes && s.Length != nil:
		return made("FixedBytes(%d)", *s.Length)
	case s.Packed && s.Kind != kindBytes && s.Kind != kindTime && s.Kind != kindAny: // those are MessagePack anyway
		return made("Packed(%s)", w.codecOf(&shape{Kind: s.Kind, Target: s.Target}))
	case s.Kind == kindRef:
		return made("Ref<%s>()", csTarget(s))
	default:
		return csCodecs + scalar.codec
	}
}

func (w *csWriter) composite(of, made string) string {
	i := slices.Index(w.composites, csComposite{of, made})
	if i < 0 {
		i, w.composites = len(w.composites), append(w.composites, csComposite{of, made})
	}
	return fmt.Sprintf("%s._%d", w.codecsClass, i)
}

func (w *csWriter) messageCodec(m *messageType) string {
	if csIsOwnStruct(m) {
		return w.codecOf(m.Body)
	}
	return w.composite(m.Ident, fmt.Sprintf("%sConverted<%s, %s>(%s, v => new %[2]s(v), m => m.%[5]s)",
		csCodecs, m.Ident, w.typeOf(m.Body), w.codecOf(m.Body), csWrappedMember(m)))
}

// codecClass comes last, when all the composites are known. The structs' codecs get their fields
// after all are made, since they may refer to each other.
func (w *csWriter) codecClass() {
	var fields []string
	for _, s := range w.Structs {
		for i, name := range w.structMembers(s) {
			fields = append(fields, "_"+s.Ident+w.structField(s.Fields[i], name))
		}
	}
	w.gap()
	w.block("internal static class "+w.codecsClass, func() {
		for _, s := range w.Structs {
			w.linef("internal static readonly global::Kagami.Serialization.StructCodec<%s> _%[1]s = new(() => new %[1]s());", s.Ident)
		}
		for i, c := range w.composites {
			w.linef("internal static readonly global::Kagami.Serialization.Codec<%s> _%d = %s;", c.of, i, c.made)
		}
		w.gap()
		w.block(fmt.Sprintf("static %s()", w.codecsClass), func() {
			for _, field := range fields {
				w.line(field)
			}
		})
	})
}

func (w *csWriter) structField(f structField, name string) string {
	var aliases []string
	for _, alias := range f.Aliases {
		aliases = append(aliases, csQuote(alias))
	}
	return fmt.Sprintf(".Field(%s, %s, v => v.%s, (v, x) => { v.%[3]s = x; return v; }%s%s);", csQuote(f.Name), w.codecOf(f.Value), name,
		csIf(f.OmitEmpty, ", omitEmpty: true"), csIf(len(aliases) > 0, ", aliases: new[] { "+strings.Join(aliases, ", ")+" }"))
}

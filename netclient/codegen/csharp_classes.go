package codegen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// csIdentityMembers are the public members of NetworkIdentity. A test compares the two.
var csIdentityMembers = strings.Fields(`Children Client Command Facing Interpolated IsBorn IsLocalPlayer IsMovedLocally
	IsOwned IsReplaying IsSpawned Latest LocalPosition LocalRotation LocalYaw NetId Parent Position Rotation Scene Team
	Teleport TypeName Yaw`)

func (w *csWriter) object(t *objectType) {
	names, taken := csMembers(w, t.Ident, t.Fields, func(f objectField) string { return f.Ident }, csIdentityMembers...)
	w.gap()
	w.block(fmt.Sprintf("public sealed partial class %s : global::Kagami.NetworkIdentity", t.Ident), func() {
		for i, f := range t.Fields {
			if f.Container == containerVar {
				w.linef("private readonly %s _%s;", w.fieldType(f), names[i])
			}
		}
		w.gap()
		w.block(fmt.Sprintf("public %s()", t.Ident), func() {
			for i, f := range t.Fields {
				w.linef("%s = new(%s);", csIf(f.Container == containerVar, "_")+names[i], w.fieldArguments(f))
			}
		})
		for i, f := range t.Fields {
			if w.gap(); f.Container == containerVar {
				w.syncVar(f, names[i], taken)
			} else {
				w.linef("public %s %s { get; }", w.fieldType(f), names[i])
			}
		}
	})
	if t.Input != nil {
		w.input(t.Input)
	}
}

func (w *csWriter) fieldType(f objectField) string {
	switch f.Container {
	case containerList:
		return fmt.Sprintf("global::Kagami.SyncList<%s>", w.typeOf(f.Value))
	case containerMap:
		return fmt.Sprintf("global::Kagami.SyncDictionary<%s, %s>", w.keyType(f.Key), w.typeOf(f.Value))
	case containerSet:
		return fmt.Sprintf("global::Kagami.SyncHashSet<%s>", w.keyType(f.Key))
	default:
		return fmt.Sprintf("global::Kagami.SyncVar<%s>", w.typeOf(f.Value))
	}
}

func (w *csWriter) fieldArguments(f objectField) string {
	arguments := []string{"this", csQuote(f.Name)}
	if f.Key != nil {
		arguments = append(arguments, w.keyCodec(f.Key))
	}
	if f.Value != nil {
		arguments = append(arguments, w.codecOf(f.Value))
	}
	const options = "global::Kagami.SyncOptions."
	set := csIf(f.OwnerWrites, options+"OwnerWrites ") + csIf(f.Predicted, options+"Predicted ") + csIf(f.Interpolated, options+"Interpolated")
	if set != "" {
		arguments = append(arguments, strings.Join(strings.Fields(set), " | "))
	}
	return strings.Join(arguments, ", ")
}

func (w *csWriter) syncVar(f objectField, name string, taken scope) {
	value := w.typeOf(f.Value)
	if f.OwnerWrites || f.Predicted {
		w.linef("public %s %s { get => _%[2]s.Value; set => _%[2]s.Value = value; }", value, name)
	} else {
		w.linef("public %s %s => _%[2]s.Value;", value, name)
	}
	if f.Interpolated {
		w.linef("public %s %s => _%s.Interpolated;", value, taken.claim("Interpolated"+name), name)
	}
	w.linef("public event global::System.Action<%s, %[1]s> %s { add => _%s.Changed += value; remove => _%[3]s.Changed -= value; }",
		value, taken.claim(name+"Changed"), name)
}

func (w *csWriter) input(in *inputType) {
	names, _ := csMembers(w, in.Ident, in.Fields, func(f inputField) string { return f.Ident })
	w.gap()
	w.block(fmt.Sprintf("public partial struct %s : global::Kagami.Serialization.INetworkInput", in.Ident), func() {
		for i, f := range in.Fields {
			w.linef("public %s %s { get; set; }", csScalars[f.Kind].name, names[i])
		}
		w.gap()
		w.block("void global::Kagami.Serialization.INetworkInput.Serialize(global::Kagami.Serialization.InputSerializer serializer)", func() {
			for i, f := range in.Fields {
				var narrow, widen string
				if bits := strings.TrimPrefix(string(f.Kind), "u"); strings.HasPrefix(bits, "int") && bits != "int64" {
					narrow, widen = "("+csScalars[f.Kind].name+")", "("+csIf(bits != string(f.Kind), "u")+"long)"
				}
				w.linef("%s = %sserializer.Field(%s, %s%[1]s);", names[i], narrow, csQuote(f.Name), widen)
			}
		})
	})
}

func (w *csWriter) structMembers(s *structType) []string {
	names, _ := csMembers(w, s.Ident, s.Fields, func(f structField) string { return f.Ident })
	return names
}

func csIsOwnStruct(m *messageType) bool { return m.Body.Kind == kindStruct && m.Body.Struct == m.Ident }

// structure writes a struct if its zero value can be C#'s default, and else a class.
func (w *csWriter) structure(s *structType) {
	names, isValue := w.structMembers(s), w.isValueType(&shape{Kind: kindStruct, Struct: s.Ident})
	var interfaces []string
	if slices.ContainsFunc(w.Messages, func(m *messageType) bool { return csIsOwnStruct(m) && m.Ident == s.Ident }) {
		interfaces = append(interfaces, "global::Kagami.INetworkMessage")
	}
	head := "public sealed partial class " + s.Ident
	if isValue {
		head, interfaces = "public partial struct "+s.Ident, append(interfaces, "global::System.IEquatable<"+s.Ident+">")
	}
	w.gap()
	w.block(head+csIf(len(interfaces) > 0, " : ")+strings.Join(interfaces, ", "), func() {
		for i, f := range s.Fields {
			w.linef("public %s %s { get; set; }%s", w.typeOf(f.Value), names[i], w.initializer(f.Value))
		}
		if isValue {
			w.equality(s.Ident, names)
		}
	})
}

func (w *csWriter) initializer(s *shape) string {
	switch {
	case s.Kind == kindString || s.Kind == kindText:
		return ` = "";`
	case s.Kind == kindOptional || s.Kind == kindAny || w.isValueType(s):
		return ""
	}
	return " = " + w.codecOf(s) + ".Zero();"
}

func (w *csWriter) equality(ident string, names []string) {
	var equal []string
	for _, name := range names {
		equal = append(equal, fmt.Sprintf("%s.Equals(other.%[1]s)", name))
	}
	hash := "0"
	if hashed := names[:min(len(names), 8)]; len(hashed) > 0 { // Combine takes no more
		hash = "global::System.HashCode.Combine(" + strings.Join(hashed, ", ") + ")"
	}
	w.gap()
	w.linef("public bool Equals(%s other) => %s;", ident, cmp.Or(strings.Join(equal, " && "), "true"))
	w.linef("public override bool Equals(object? obj) => obj is %s other && Equals(other);", ident)
	w.linef("public override int GetHashCode() => %s;", hash)
}

func csWrappedMember(m *messageType) string { return newScope(m.Ident).claim("Value") }

// wrapper writes the type of a message whose body is no struct of its own.
func (w *csWriter) wrapper(m *messageType) {
	w.gap()
	w.block(fmt.Sprintf("public readonly partial struct %s : global::Kagami.INetworkMessage", m.Ident), func() {
		w.linef("public %s(%s value) => %s = value;", m.Ident, w.typeOf(m.Body), csWrappedMember(m))
		w.gap()
		w.linef("public %s %s { get; }", w.typeOf(m.Body), csWrappedMember(m))
	})
}

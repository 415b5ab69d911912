package codegen

import "slices"

// formatVersion rises when a reader of the JSON would misread it. New keys do not raise it.
const formatVersion = 1

// A model is a schema as the JSON has it, and as the writers of each language read it.
//
// A Name is what travels, and may be any text. An Ident is for generated code: letters and digits,
// starting with a capital letter or one that has no case. The Idents of types, inputs, structs and
// messages differ from one another even in lower case, except that a message shares its struct's.
// So do those of the fields of one type. A writer avoids its own reserved words with a [scope].
type model struct {
	Version  int            `json:"version"`
	Types    []*objectType  `json:"types"`    // by Name
	Messages []*messageType `json:"messages"` // by Name
	Structs  []*structType  `json:"structs"`  // by Ident

	// Namespace is the argument of [Namespace], or empty.
	Namespace string `json:"-"`
}

// structNamed returns the struct that a shape's Struct names.
func (m *model) structNamed(ident string) *structType {
	return m.Structs[slices.IndexFunc(m.Structs, func(s *structType) bool { return s.Ident == ident })]
}

// idents returns the Ident of each type, input, struct and message. One that is shared comes twice.
func (m *model) idents() (idents []string) {
	for _, t := range m.Types {
		if idents = append(idents, t.Ident); t.Input != nil {
			idents = append(idents, t.Input.Ident)
		}
	}
	for _, s := range m.Structs {
		idents = append(idents, s.Ident)
	}
	for _, message := range m.Messages {
		idents = append(idents, message.Ident)
	}
	return idents
}

type objectType struct {
	Name       string        `json:"name"`
	Ident      string        `json:"ident"`
	OwnerMoves bool          `json:"ownerMoves,omitempty"`
	Fields     []objectField `json:"fields"` // as declared, which is the order of their hooks
	Input      *inputType    `json:"input,omitempty"`
}

type container string

const (
	containerVar  container = "var"
	containerList container = "list"
	containerMap  container = "map"
	containerSet  container = "set"
)

type audience string

const (
	audienceAll   audience = "all"
	audienceTeam  audience = "team"
	audienceOwner audience = "owner"
)

type objectField struct {
	Name         string    `json:"name"`
	Ident        string    `json:"ident"`
	Container    container `json:"container"`
	Key          *shape    `json:"key,omitempty"`   // of a map or a set
	Value        *shape    `json:"value,omitempty"` // of all but a set
	Audience     audience  `json:"audience"`
	OwnerWrites  bool      `json:"ownerWrites,omitempty"`
	Predicted    bool      `json:"predicted,omitempty"`
	Interpolated bool      `json:"interpolated,omitempty"`
}

// An inputType is the input of a predicted type, flattened as it travels.
type inputType struct {
	Ident  string       `json:"ident"`
	Fields []inputField `json:"fields"`
}

type inputField struct {
	Name  string `json:"name"` // a path, such as Move.X; empty if the input is a single value
	Ident string `json:"ident"`
	Kind  kind   `json:"kind"` // bool, an integer, or float32
}

type messageType struct {
	Name       string `json:"name"`
	Ident      string `json:"ident"`
	Unreliable bool   `json:"unreliable,omitempty"`
	Body       *shape `json:"body"` // always MessagePack
}

// A structType travels as a MessagePack map. The fields of embedded structs are merged in.
type structType struct {
	Ident  string        `json:"ident"`
	Fields []structField `json:"fields"` // in the order in which Go writes them
}

type structField struct {
	Name      string   `json:"name"`
	Ident     string   `json:"ident"`
	Value     *shape   `json:"value"`
	OmitEmpty bool     `json:"omitEmpty,omitempty"`
	Aliases   []string `json:"aliases,omitempty"` // other keys to accept
}

type kind string

// The kinds that a field can hold without MessagePack. They are named as wire.Kind prints them.
const (
	kindBool    kind = "bool"
	kindInt8    kind = "int8"
	kindInt16   kind = "int16"
	kindInt32   kind = "int32"
	kindInt64   kind = "int64"
	kindUint8   kind = "uint8"
	kindUint16  kind = "uint16"
	kindUint32  kind = "uint32"
	kindUint64  kind = "uint64"
	kindRef     kind = "ref"
	kindFloat32 kind = "float32"
	kindFloat64 kind = "float64"
	kindVec3    kind = "vec3" // in MessagePack, a map of X, Y and Z
	kindQuat    kind = "quat" // in MessagePack, a map of X, Y, Z and W
	kindString  kind = "string"
)

// The kinds that are always MessagePack.
const (
	kindBytes    kind = "bytes"
	kindText     kind = "text" // a string that Go writes as a binary
	kindTime     kind = "time"
	kindAny      kind = "any"
	kindArray    kind = "array"
	kindMap      kind = "map"
	kindOptional kind = "optional" // nil, or Elem, which is never optional itself
	kindStruct   kind = "struct"
)

// A shape is the type of a value. Only a struct can contain itself.
type shape struct {
	Kind kind `json:"kind"`
	// Packed says that this key or value of an object's field travels as wire.KindPacked, and
	// not as Kind. It is not set on the shapes inside, nor in a message.
	Packed bool `json:"packed,omitempty"`
	// Target is the Ident of the type that a ref refers to, or empty if that may be any.
	Target string `json:"target,omitempty"`
	// Struct is the Ident of a struct.
	Struct string `json:"struct,omitempty"`
	// Length is that of bytes or an array, if it is fixed.
	Length *int   `json:"length,omitempty"`
	Key    *shape `json:"key,omitempty"`  // of a map
	Elem   *shape `json:"elem,omitempty"` // of an array, a map or an optional
}

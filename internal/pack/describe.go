package pack

import "reflect"

// A Marshalling says which of its own methods a type travels by.
type Marshalling uint8

// The zero Marshalling is for a type that travels by its structure. A time.Time counts as one.
const (
	ByMsgpack = Marshalling(formMsgpack)
	ByBinary  = Marshalling(formBinary)
	ByText    = Marshalling(formText)
)

// A Key is one key of a struct's map.
type Key struct {
	Name      string
	Field     reflect.StructField
	OmitEmpty bool
	Aliases   []string
}

// Describe returns how a t travels: by its own methods, or else with these keys if it is a struct.
func Describe(t reflect.Type) (Marshalling, []Key, error) {
	p, err := planFor(t)
	if err != nil {
		return 0, nil, err
	}
	if m := Marshalling(p.form); m == ByMsgpack || m == ByBinary || m == ByText {
		return m, nil, nil
	}
	keys := make([]Key, len(p.fields))
	for i, f := range p.fields {
		keys[i] = Key{Name: f.name, Field: t.FieldByIndex(f.index), OmitEmpty: f.omitEmpty, Aliases: f.aliases}
	}
	return 0, keys, nil
}

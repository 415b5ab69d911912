package predict

import "reflect"

// Types returns the Go type of each of [Codec.Fields].
func (c Codec[I]) Types() []reflect.Type {
	types := make([]reflect.Type, len(c.fields))
	for i, f := range c.fields {
		types[i] = f.goType
	}
	return types
}

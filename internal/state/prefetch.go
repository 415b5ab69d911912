package state

import (
	"unsafe"

	"github.com/kagami/kagami/internal/prefetch"
	"github.com/kagami/kagami/internal/wire"
)

// PrefetchMotion asks for what Commit reads of an entity that has only moved. e may be nil.
func (e *Entity) PrefetchMotion() { prefetch.Bytes(e, unsafe.Offsetof(e.ID)) }

// PrefetchAll asks for the entity, and for the first fields after it.
func (e *Entity) PrefetchAll() { prefetch.Bytes(e, unsafe.Sizeof(*e)+128) }

// PrefetchStrings asks for the text of the entity's string fields. It follows PrefetchAll.
func (e *Entity) PrefetchStrings() {
	for _, f := range e.Type.Fields {
		if f.Kind == wire.KindString {
			prefetch.Line(unsafe.StringData((*Var[string])(unsafe.Add(e.Base(), f.Offset)).sent))
		}
	}
}

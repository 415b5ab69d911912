package state

import (
	"unsafe"

	"github.com/kagami/kagami/internal/prefetch"
	"github.com/kagami/kagami/internal/wire"
)

// PrefetchMotion asks for what Commit reads of an entity that has only moved. e may be nil.
func (e *Entity) PrefetchMotion() {
	prefetch.Bytes(e, unsafe.Offsetof(e.Rotation)+unsafe.Offsetof(e.Rotation.Tilt))
}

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

// cachedEntities is about how many entities stay in the processor's caches from one tick to the next.
const cachedEntities = 1 << 14

// Expect names the entities that were touched in the last tick, by their handles and in order.
// A game tends to go through its objects in the same order again, so each setter can ask for one
// that is a few places on.
func (w *World) Expect(touched []int32, entities []*Entity) {
	if w.expected, w.entities = nil, nil; len(touched) > cachedEntities {
		w.expected, w.entities = touched, entities
	}
}

// upcoming returns the entity that is likely to be touched a few places on, or nil.
// It leaves the prefetch to its caller, because the two together are too big to be inlined.
func (w *World) upcoming() *Entity {
	if ahead := len(w.Touched) + prefetch.Ahead; ahead < len(w.expected) {
		return w.entities[w.expected[ahead]]
	}
	return nil
}

package identity

import "fmt"

// A Ref refers to an object of type T, such as *Player, by its netId. It can be stored in
// a [Var] or a collection, or sent in a message. The zero Ref refers to nothing.
type Ref[T Object] NetID

// RefTo returns a reference to the latest spawn of o.
// It panics if o is nil or was never spawned, because o then has no netId to refer to.
func RefTo[T Object](o T) Ref[T] {
	if isNil(o) {
		panic(fmt.Sprintf("kagami: RefTo was given a nil object (%T): the zero Ref refers to nothing", o))
	}
	id := o.identity().NetID()
	if id == 0 {
		panic(fmt.Sprintf("kagami: a reference to a %T that was never spawned: spawn it first", o))
	}
	return Ref[T](id)
}

// A World finds objects by netId. A *netserver.Server is one, and so is a *netclient.Client.
type World interface {
	Spawned(id NetID) (Object, bool)
}

// Get returns the object, if w has it now: a client has only what it sees.
func (r Ref[T]) Get(w World) (T, bool) {
	if w == nil {
		panic("kagami: Ref.Get was given a nil world: pass the server or the client")
	}
	o, _ := w.Spawned(NetID(r))
	typed, ok := o.(T)
	return typed, ok
}

func (Ref[T]) isRef() {}

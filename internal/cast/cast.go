// Package cast converts between identity's types and the state behind them. Each of
// those types is a struct whose only field is that state, so the two share an address.
package cast

import (
	"reflect"
	"unsafe"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/transport"
)

// Entity returns the state of i.
func Entity(i *identity.Identity) *state.Entity { return (*state.Entity)(unsafe.Pointer(i)) }

// Identity undoes Entity.
func Identity(e *state.Entity) *identity.Identity { return (*identity.Identity)(unsafe.Pointer(e)) }

// EntityOf returns the state of o, or nil if o is nil or a nil pointer.
func EntityOf(o identity.Object) *state.Entity {
	if v := reflect.ValueOf(o); v.Kind() != reflect.Pointer || v.IsNil() {
		return nil
	}
	return Entity(identity.Of(o))
}

// Var returns the state of v.
func Var[T any](v *identity.Var[T]) *state.Var[T] { return (*state.Var[T])(unsafe.Pointer(v)) }

// Slot returns the slot that the state of every collection begins with.
func Slot[K, V any](c identity.Collection[K, V]) *state.Slot {
	return (*state.Slot)(reflect.ValueOf(c).UnsafePointer())
}

// EditHook adapts a user's hook to what a collection calls.
func EditHook[K, V any](hook func(identity.Edit[K, V])) func(state.Edit[K, V]) {
	return func(e state.Edit[K, V]) {
		hook(identity.Edit[K, V]{Op: identity.Op(e.Op), Key: e.Key, Old: e.Old, New: e.New})
	}
}

// A HostConn is the client's end of a host connection.
type HostConn struct {
	transport.Conn
	// Objects holds the server's object for each spawn record that the client has yet to read.
	Objects []identity.Object
	// Shared says that the client takes objects from Objects. One that reaches this end through
	// a wrapper cannot, and makes copies like a remote client.
	Shared bool
}

// Share sets Shared. The client calls it before it sends its hello.
func (c *HostConn) Share() { c.Shared = true }

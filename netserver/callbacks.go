package netserver

import (
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/state"
)

// connCallbacks hear of connections. Here and elsewhere, callbacks run in the order added.
type connCallbacks struct {
	onConnect, onReady, onResume []func(*Conn)
	onJoin                       []func(*Conn) error
	onDisconnect, onInterrupt    []func(*Conn, error)
}

// OnConnect adds a callback for each client that is admitted. It may not be ready yet.
func (s *Server) OnConnect(callback func(c *Conn)) {
	s.callbacks.onConnect = append(s.callbacks.onConnect, callback)
}

// OnJoin adds a callback for the first time that a connection is ready: the place to give it
// a player. An error turns the client away; see [Refuse].
func (s *Server) OnJoin(callback func(c *Conn) error) {
	s.callbacks.onJoin = append(s.callbacks.onJoin, callback)
}

// OnReady adds a callback for each time that a connection becomes ready; the first time, after OnJoin's.
func (s *Server) OnReady(callback func(c *Conn)) {
	s.callbacks.onReady = append(s.callbacks.onReady, callback)
}

// OnDisconnect adds a callback for the end of each admitted connection, at shutdown too. reason
// is a *transport.CloseError. What c owns is intact, for the game to save; afterwards it is
// destroyed, or left unowned if it outlives its owner.
func (s *Server) OnDisconnect(callback func(c *Conn, reason error)) {
	s.callbacks.onDisconnect = append(s.callbacks.onDisconnect, callback)
}

// OnSpawn adds a callback for each later spawn of an object of type T, which here and in the
// other callbacks is a registered pointer type or an interface. It runs before Spawn returns.
func OnSpawn[T identity.Object](s *Server, callback func(o T)) {
	s.events.onSpawn.Add(s.catalog, registry.Match[T](s.catalog), func(o identity.Object) { callback(o.(T)) })
}

// OnDespawn adds a callback for each object that is unspawned or destroyed, at shutdown too.
// The object has left the world, and its fields are intact.
func OnDespawn[T identity.Object](s *Server, callback func(o T)) {
	s.events.onDespawn.Add(s.catalog, registry.Match[T](s.catalog), func(o identity.Object) { callback(o.(T)) })
}

// OnOwnerChange adds a callback for each change of owner, where nil is no owner. An object
// gets its first owner after its spawn callbacks, and loses its last before its despawn callbacks.
func OnOwnerChange[T identity.Object](s *Server, callback func(o T, old, now *Conn)) {
	s.events.onOwnerChange.Add(s.catalog, registry.Match[T](s.catalog), func(o identity.Object, old, now *Conn) { callback(o.(T), old, now) })
}

// OnChange adds a hook to a field of a spawned object, until that is despawned. It runs right
// after each write that changes the value, be it the game's or an owner's. What a hook
// writes to its own object is heard once that hook returns, unless the object is despawned by then.
// It panics if the object is not spawned on s: add hooks in [OnSpawn].
func OnChange[V any](s *Server, field *identity.Var[V], hook func(old, now V)) {
	s.hook(&cast.Var(field).Slot, hook)
}

// OnEdit is [OnChange] for a List, a Map or a Set. It runs right after each edit.
func OnEdit[K, V any](s *Server, field identity.Collection[K, V], hook func(identity.Edit[K, V])) {
	s.hook(cast.Slot(field), cast.EditHook(hook))
}

func (s *Server) hook(slot *state.Slot, hook any) {
	if e := slot.Entity(); e == nil || e.World != &s.objects.World || e.IsGhost() {
		panic("kagami: a hook needs a synced field of an object that is spawned on this server: add it in OnSpawn")
	}
	slot.AddHook(hook)
}

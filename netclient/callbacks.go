package netclient

import (
	"fmt"
	"unsafe"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/transport"
)

// A Departure is why an object left a client.
type Departure uint8

// The departures.
const (
	LeftView     Departure = iota + 1 // the client no longer sees it
	Unspawned                         // the server unspawned it
	Destroyed                         // the server destroyed it
	NotReady                          // the client was set not ready
	Disconnected                      // the connection ended
)

func (d Departure) String() string {
	if d < LeftView || d > Disconnected {
		return fmt.Sprintf("departure %d", uint8(d))
	}
	return [...]string{"left view", "unspawned", "destroyed", "not ready", "disconnected"}[d-LeftView]
}

// callbacks are the game's listeners. Each kind may have several, which run in the order added.
type callbacks struct {
	onConnect, onResume, onTransfer []func()
	onDisconnect, onInterrupt       []func(error)
	onChallenge                     func([]byte, func([]byte))
	dialersFor                      func(address string) ([]transport.Dialer, error)
	onScene                         []func(string, func())

	onSpawn                    registry.PerType[func(identity.Object)]
	onDespawn                  registry.PerType[func(identity.Object, Departure)]
	onCorrection               registry.PerType[func(identity.Object, Correction)]
	onAuthority, onLocalPlayer registry.PerType[func(identity.Object, bool)]
}

// OnConnect adds a callback for when the server has admitted the client.
func (c *Client) OnConnect(callback func()) { c.onConnect = append(c.onConnect, callback) }

// OnDisconnect adds a callback for the end of a connection that was admitted, after its objects
// have despawned. reason is a *transport.CloseError. The callback may Connect again.
func (c *Client) OnDisconnect(callback func(reason error)) {
	c.onDisconnect = append(c.onDisconnect, callback)
}

// OnScene adds a callback for when the server sends the client to a scene. With
// Config.ManualReady, call ready on the client's goroutine once the scene is loaded. Unlike
// [Client.Ready] it speaks of this scene alone, and is ignored if another has come since.
func (c *Client) OnScene(callback func(scene string, ready func())) {
	c.onScene = append(c.onScene, callback)
}

// OnSpawn adds a callback for each object of type T that arrives, with its state in place.
// Here and in the other callbacks T is a registered pointer type or an interface.
// A remote client gets a new struct each time that an object comes into view.
func OnSpawn[T identity.Object](c *Client, callback func(o T)) {
	c.onSpawn.Add(c.catalog, registry.Match[T](c.catalog), func(o identity.Object) { callback(o.(T)) })
}

// OnDespawn adds a callback for each object that leaves, whatever the reason.
func OnDespawn[T identity.Object](c *Client, callback func(o T, why Departure)) {
	c.onDespawn.Add(c.catalog, registry.Match[T](c.catalog), func(o identity.Object, why Departure) { callback(o.(T), why) })
}

// OnAuthority adds a callback for when the client comes to own an object, and ceases to.
func OnAuthority[T identity.Object](c *Client, callback func(o T, owned bool)) {
	c.onAuthority.Add(c.catalog, registry.Match[T](c.catalog), func(o identity.Object, owned bool) { callback(o.(T), owned) })
}

// OnLocalPlayer adds a callback for when an object becomes the client's player, and ceases to be.
// The old player is always reported before the new one.
func OnLocalPlayer[T identity.Object](c *Client, callback func(o T, local bool)) {
	c.onLocalPlayer.Add(c.catalog, registry.Match[T](c.catalog), func(o identity.Object, local bool) { callback(o.(T), local) })
}

// OnChange adds a hook to a field of one of the client's objects, until that despawns. It runs
// when a frame changes the server's value, and when the server sets back a write of the
// client's own. It panics if the client does not have the object: add hooks in [OnSpawn].
func OnChange[V any](c *Client, field *identity.Var[V], hook func(old, now V)) {
	if field == nil {
		panic("kagami: OnChange was given a nil field")
	}
	c.hook(&cast.Var(field).Slot, hook)
}

// OnEdit is [OnChange] for a List, a Map or a Set. It runs for each edit in turn, once all of
// the frame's edits are applied. A great many edits in one tick may arrive as the removal of
// every item, followed by the addition of those that remain.
func OnEdit[K, V any](c *Client, field identity.Collection[K, V], hook func(identity.Edit[K, V])) {
	if field == nil || cast.Slot(field) == nil {
		panic("kagami: OnEdit was given a nil field")
	}
	c.hook(cast.Slot(field), cast.EditHook(hook))
}

func (c *Client) hook(slot *state.Slot, hook any) {
	if s := c.session; s != nil {
		own := s.byEntity[slot.Entity()].slotLike(slot)
		if own == nil { // the server has despawned a host's object since the frame was made
			own = s.spawning.slotLike(slot)
		}
		for _, r := range s.byEntity {
			if own != nil {
				break
			}
			own = r.slotLike(slot)
		}
		if own != nil {
			own.AddHook(hook)
			return
		}
	}
	panic("kagami: a hook needs a synced field of an object that this client has: add it in OnSpawn")
}

// slotLike returns the slot of r's entity that matches a slot of the game's object, or nil.
func (r *replica) slotLike(slot *state.Slot) *state.Slot {
	if r == nil || r.entity.World == nil {
		return nil
	}
	if f := r.fieldAt(unsafe.Pointer(slot)); f != nil {
		return state.SlotOf(r.entity.Field(f))
	}
	return nil
}

package netclient

import (
	"cmp"
	"fmt"
	"iter"
	"reflect"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/track"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// A replica is one object as this client knows it.
type replica struct {
	id    uint64
	bound *boundType
	// entity is what frames are applied to. For a host it is a private shadow, which
	// supplies the hooks' arguments.
	entity *state.Entity
	// object is what the game gets: the entity's own struct, or for a host the server's.
	// It is nil for a type that the client lacks.
	object identity.Object

	access     wire.Access
	ownedSlots []ownedSlot // by the client's slot; made when first needed
	track      track.Track
	predicted  *predicted   // nil unless its steps move it
	fields     *fieldTracks // nil unless its type has interpolated fields
	fade       *fade        // nil until it changes hands
	lead       *lead        // nil until it has one
	delay      *delay       // nil without a timeline
	family     *family      // nil unless it has been a child
	born       bool
	moving     bool // it is in session.moving
	gone       bool
	departure  Departure

	// What the callbacks have last been told.
	dispatched struct{ spawn, owned, player bool }
}

func (r *replica) owned() bool { return r.access&wire.AccessOwner != 0 }

// newReplica makes the objects behind a spawn record. This is all that sets a host apart,
// but for its leaving the owner's writes to the server's own objects.
func (s *session) newReplica(id uint64, t *boundType) (*replica, error) {
	r := &replica{id: id, bound: t}
	var shared identity.Object
	if s.host != nil {
		shared, s.host.Objects[0], s.host.Objects = s.host.Objects[0], nil, s.host.Objects[1:]
	}
	if t.local == nil {
		r.entity = &state.Entity{Plane: s.world.Plane}
		return r, nil
	}
	own, entity := t.local.New()
	if r.object, r.entity = own.(identity.Object), entity; shared != nil {
		if reflect.TypeOf(shared) != reflect.TypeOf(own) {
			return nil, fmt.Errorf("%w: a host shares the server's objects, but %s is a %T there and a %T here", transport.ErrSchema, t.Name, shared, own)
		}
		r.object = shared
	}
	return r, entity.Attach(&s.world, t.local, own, id, 0)
}

// held returns the replica that the client has, or had until this frame, or nil.
func (s *session) held(id uint64) *replica {
	if r := s.replicas[id]; r != nil {
		return r
	}
	return s.events.left[id]
}

// find returns the replica of an object that the game has been given, or nil.
func (c *Client) find(o identity.Object) *replica {
	if c.session == nil {
		return nil
	}
	return c.session.byEntity[cast.EntityOf(o)]
}

// Spawned returns the object with that netId, if the client has it.
func (c *Client) Spawned(id identity.NetID) (identity.Object, bool) {
	if c.session != nil {
		if r := c.session.replicas[uint64(id)]; r != nil && r.object != nil {
			return r.object, true
		}
	}
	return nil, false
}

// LocalPlayer returns the client's player, or nil.
func (c *Client) LocalPlayer() identity.Object {
	if c.session == nil || c.session.player == nil {
		return nil
	}
	return c.session.player.object
}

// PendingSpawns returns how many objects the client is meant to see, and has yet to be sent, on a
// server that limits spawns or bytes. Once it has its player, 0 means that its view is complete.
func (c *Client) PendingSpawns() int {
	if c.session == nil {
		return 0
	}
	return c.session.pending
}

// Owns reports whether the client has authority over o.
func (c *Client) Owns(o identity.Object) bool {
	r := c.find(o)
	return r != nil && r.owned()
}

// Born reports whether o arrived in the tick in which the server spawned it, and did not
// just come into view.
func (c *Client) Born(o identity.Object) bool {
	r := c.find(o)
	return r != nil && r.born
}

// Objects yields the client's objects of type T, a registered pointer type or an interface,
// by netId; identity.Object gives them all.
func Objects[T identity.Object](c *Client) iter.Seq[T] {
	registry.Match[T](c.catalog)
	return func(yield func(T) bool) {
		if c.session == nil {
			return
		}
		for _, r := range c.session.inOrder() {
			if o, ok := r.object.(T); ok && !r.gone && !yield(o) {
				return
			}
		}
	}
}

func byNetID(a, b *replica) int { return cmp.Compare(a.id, b.id) }

// inOrder returns the replicas by netId, in a list that is never changed once it is made.
func (s *session) inOrder() []*replica {
	if s.sorted == nil {
		s.sorted = make([]*replica, 0, len(s.replicas))
		for _, r := range s.replicas {
			s.sorted = append(s.sorted, r)
		}
		slices.SortFunc(s.sorted, byNetID)
	}
	return s.sorted
}

package cluster

import (
	"errors"
	"fmt"
	"iter"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/ghost"
	"github.com/kagami/kagami/internal/pack"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/netserver"
)

// IsGhost reports whether o is this zone's read-only copy of an object that another zone runs.
// Writing to a ghost panics: use [Zone.Call].
func (z *Zone) IsGhost(o identity.Object) bool {
	h, spawned := z.parts.Objects.Find(o)
	return spawned && z.parts.Objects.Entries[h].Ghost
}

// ZoneOf returns the name of the zone that runs o, which may be this one. It returns "" for a ghost
// in the middle of a handover, and for an object that is not spawned here.
func (z *Zone) ZoneOf(o identity.Object) string {
	h, spawned := z.parts.Objects.Find(o)
	if !spawned {
		return ""
	}
	if zone, isGhost := z.border.ZoneOf(h); isGhost {
		return zone
	}
	return z.area.Name
}

// OwningPlayer returns the netId of the player whose connection owns o, or 0. Unlike Owner, it
// works for a ghost, whose owner is connected to another zone.
func (z *Zone) OwningPlayer(o identity.Object) identity.NetID {
	if h, spawned := z.parts.Objects.Find(o); spawned {
		return identity.NetID(z.border.OwningPlayer(h))
	}
	return 0
}

// Ghosts yields the zone's ghosts of type T, a registered pointer type or an interface.
// netserver.Objects yields the objects that the zone runs.
func Ghosts[T identity.Object](z *Zone) iter.Seq[T] {
	table, catalog := z.parts.Objects, z.term.node.catalog
	matcher := registry.Match[T](catalog)
	return func(yield func(T) bool) {
		var ghosts []T
		for _, t := range catalog.Types {
			if !matcher.Matches(t) {
				continue
			}
			for _, h := range table.OfType(t) {
				if entry := &table.Entries[h]; entry.Ghost {
					ghosts = append(ghosts, entry.Object.(T))
				}
			}
		}
		for _, o := range ghosts {
			if z.IsGhost(o) && !yield(o) {
				return
			}
		}
	}
}

// HandleCall sets the handler of the calls of type M that [Zone.Call] makes to objects of type T, a
// registered pointer type or an interface. Set it in every zone. No client can reach it. An error
// that it returns, or a panic, is logged and counted.
func HandleCall[T identity.Object, M any](z *Zone, handler func(o T, m M) error) {
	catalog := z.term.node.catalog
	kind := registry.Handled[M](catalog)
	z.border.HandleCall(registry.Match[T](catalog), kind, func(o identity.Object, body []byte) error {
		m, err := registry.Decode[M](kind, body, pack.MaxDepth)
		if err != nil {
			return err
		}
		return handler(o.(T), m)
	})
}

// Call runs the [HandleCall] of m, a value of a registered type, in the zone that runs o. If that is
// this zone, the handler runs before Call returns, unless earlier calls to o are still waiting.
// Otherwise the call is sent at the end of the tick, and follows o across borders. It runs at most
// once, and is lost if o is destroyed first, or if its zone or NATS is down for long.
//
// o may be a struct that a handover has just despawned: a call goes by the netId.
func (z *Zone) Call(o identity.Object, m any) error {
	var id uint64
	if e := cast.EntityOf(o); e != nil {
		id = e.ID
	}
	err := z.border.Call(id, m)
	if errors.Is(err, ghost.ErrUnknown) {
		return fmt.Errorf("%w, not even as a ghost: a %T", netserver.ErrNotSpawned, o)
	}
	return err
}

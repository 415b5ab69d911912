package inspector

import (
	"reflect"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/netserver"
)

const (
	maxItems    = 50 // of one collection
	maxChildren = 50
	// maxFieldText is for all of an object's fields together. Past it, collections show only their lengths.
	maxFieldText = 64 << 10
)

// A place is an object, and where to find it on the map.
type place struct {
	ID          identity.NetID
	Type, Scene string
	X, Y        float64
}

func placeOf(id *identity.Identity) place {
	x, y := id.Plane().Ground(id.Position())
	return place{ID: id.NetID(), Type: cast.Entity(id).Type.Name, Scene: label(id.Scene()), X: x, Y: y}
}

type objectDetail struct {
	place
	Position                             identity.Vec3
	Yaw, ViewRange, VisibleRange         float64
	Team                                 identity.Team
	Owner                                uint64
	Visibility                           string
	Lookout, OutlivesOwner, FollowsOwner bool
	Rate                                 netserver.Rate
	Ghost                                *ghostDetail `json:",omitempty"`
	Parent                               *place       `json:",omitempty"`
	LocalPosition                        identity.Vec3
	Children                             []place `json:",omitempty"` // the first few
	ChildCount                           int
	Fields                               []field  `json:",omitempty"`
	Observers                            []uint64 `json:",omitempty"` // the lowest few ids
	ObserverCount                        int
}

// A field has a Value or, if it is a collection, a Len and its first Items.
type field struct {
	Name, Kind, Audience string
	OwnerWrites          bool
	Value                text   `json:",omitempty"`
	Len                  int    `json:",omitzero"`
	Items                []text `json:",omitempty"`
}

var (
	visibilities = map[identity.Visibility]string{
		identity.ForceHidden: "ForceHidden", identity.ForceShown: "ForceShown", identity.TeamOnly: "TeamOnly", identity.PinnedOnly: "PinnedOnly",
	}
	audiences = map[wire.Access]string{wire.AccessOwner: "owner", wire.AccessTeam: "team"}
)

func (w world) describeObject(o identity.Object) *objectDetail {
	id, e := identity.Of(o), cast.EntityOf(o)
	rate := w.Replicator.RateOf(e.Handle)
	d := &objectDetail{
		place: placeOf(id), Position: id.Position(), Yaw: id.Yaw(), ViewRange: id.ViewRange(), VisibleRange: id.VisibleRange(),
		Team: id.Team(), Owner: w.Objects.Entries[e.Handle].Owner, Visibility: visibilities[id.Visibility()],
		Lookout: id.IsLookout(), OutlivesOwner: id.OutlivesOwner(), FollowsOwner: id.FollowsOwner(),
		Rate:  netserver.Rate{Exempt: rate.Exempt, Every: 1 << rate.Level, Priority: 1 / float64(rate.Scale)},
		Ghost: w.describeGhost(e.Handle), LocalPosition: id.LocalPosition(), Fields: w.describeFields(e),
	}
	if parent := id.Parent(); parent != nil {
		d.Parent = new(placeOf(identity.Of(parent)))
	}
	for child := range id.Children() {
		if d.ChildCount++; d.ChildCount <= maxChildren {
			d.Children = append(d.Children, placeOf(identity.Of(child)))
		}
	}
	for c := range w.Observers(o) {
		d.Observers = append(d.Observers, c.ID())
	}
	slices.Sort(d.Observers)
	d.ObserverCount, d.Observers = len(d.Observers), d.Observers[:min(len(d.Observers), maxConns)]
	return d
}

// describeFields prints the values here, on the server's goroutine, because the game may change them in place.
func (w world) describeFields(e *state.Entity) []field {
	fields, room := make([]field, len(e.Type.Fields)), maxFieldText
	for i, info := range e.Type.Fields {
		f := &fields[i]
		*f = field{Name: info.Name, Kind: info.String(), Audience: audiences[info.Audience], OwnerWrites: info.OwnerWrites}
		contents := reflect.ValueOf(e.Field(info).Contents(maxItems))
		switch info.Kind {
		case wire.KindList:
			f.Len = contents.Len()
		case wire.KindMap, wire.KindSet:
			f.Len = e.Field(info).(interface{ Len() int }).Len()
		default:
			f.Value = w.print(contents)
			continue
		}
		for n := 0; n < min(f.Len, maxItems) && room > 0; n++ {
			item := w.printItem(info.Kind, contents.Index(n))
			f.Items, room = append(f.Items, item), room-len(item.String())
		}
	}
	return fields
}

// printItem prints a list's item, or the state.Pair of a map or a set.
func (w world) printItem(collection wire.Kind, item reflect.Value) text {
	switch collection {
	case wire.KindMap:
		return w.print(item.Field(0), item.Field(1))
	case wire.KindSet:
		return w.print(item.Field(0))
	}
	return w.print(item)
}

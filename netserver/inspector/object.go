package inspector

import (
	"reflect"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/netserver"
)

const (
	maxItems = 50 // of one collection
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
	Fields                               []field
	Observers                            connList
}

// A field has a Value or, if it is a collection, a Len and its first Items.
type field struct {
	Name, Kind, Audience string
	OwnerWrites          bool
	Value                string   `json:",omitzero"`
	Len                  int      `json:",omitzero"`
	Items                []string `json:",omitzero"`
}

var (
	visibilities = map[identity.Visibility]string{
		identity.ForceHidden: "ForceHidden", identity.ForceShown: "ForceShown", identity.TeamOnly: "TeamOnly", identity.PinnedOnly: "PinnedOnly",
	}
	audiences = map[wire.Access]string{wire.AccessOwner: "owner", wire.AccessTeam: "team"}
)

func describeObject(srv *netserver.Server, o identity.Object) *objectDetail {
	id := identity.Of(o)
	return &objectDetail{
		place: placeOf(id), Position: id.Position(), Yaw: id.Yaw(), ViewRange: id.ViewRange(), VisibleRange: id.VisibleRange(),
		Team: id.Team(), Owner: ownerID(srv, o), Visibility: visibilities[id.Visibility()],
		Lookout: id.IsLookout(), OutlivesOwner: id.OutlivesOwner(), FollowsOwner: id.FollowsOwner(),
		Fields: describeFields(cast.Entity(id)), Observers: listConns(srv.Observers(o), 0),
	}
}

// describeFields prints the values here, on the server's goroutine, because the game may change them in place.
func describeFields(e *state.Entity) []field {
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
			f.Value = printValue(contents)
			continue
		}
		f.Items = []string{}
		for n := 0; n < min(f.Len, maxItems) && room > 0; n++ {
			item := printItem(info.Kind, contents.Index(n))
			f.Items, room = append(f.Items, item), room-len(item)
		}
	}
	return fields
}

// printItem prints a list's item, or the state.Pair of a map or a set.
func printItem(collection wire.Kind, item reflect.Value) string {
	switch collection {
	case wire.KindMap:
		return printValue(item.Field(0)) + ": " + printValue(item.Field(1))
	case wire.KindSet:
		return printValue(item.Field(0))
	}
	return printValue(item)
}

package game

import (
	"cmp"

	"github.com/kagami/kagami/identity"
)

// A Kind is the name of an object's type.
type Kind string

// The kinds.
const (
	KindTrader  Kind = "trader"
	KindCaravan Kind = "caravan"
	KindCrate   Kind = "crate"
)

// A Record is all that is replicated of an object, in a form that processes can compare.
type Record struct {
	ID     identity.NetID `json:"id"`
	Kind   Kind           `json:"kind"`
	X      float64        `json:"x"`
	Z      float64        `json:"z"`
	Parent identity.NetID `json:"parent,omitempty"`
	Name   string         `json:"name,omitempty"`
	Gold   int32          `json:"gold,omitempty"`
	Price  int32          `json:"price,omitempty"`
}

// RecordOf describes a server's object, or a client's copy.
func RecordOf(o identity.Object) Record {
	id := identity.Of(o)
	r := Record{ID: id.NetID(), X: id.Position().X, Z: id.Position().Z}
	if parent := id.Parent(); parent != nil {
		r.Parent = identity.Of(parent).NetID()
	}
	switch o := o.(type) {
	case *Trader:
		r.Kind, r.Name, r.Gold = KindTrader, o.Name.Get(), o.Gold.Get()
	case *Caravan:
		r.Kind, r.Gold = KindCaravan, o.Gold.Get()
	case *Crate:
		r.Kind, r.Price = KindCrate, o.Price.Get()
	}
	return r
}

// Position returns where the object is.
func (r Record) Position() identity.Vec3 { return identity.Vec3{X: r.X, Z: r.Z} }

// ByID orders records.
func ByID(a, b Record) int { return cmp.Compare(a.ID, b.ID) }

// Package game is the schema that the compatibility test's server and client share.
package game

import (
	"errors"
	"maps"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
)

// A Unit has a field of each family, and of each audience.
type Unit struct {
	identity.Identity `sync:"client"`

	Health identity.Var[int32]
	Aim    identity.Var[float32] `sync:"client"`
	Gear   identity.Var[Item]
	Target identity.Var[identity.Ref[*Unit]]
	Bag    identity.List[Item]         `sync:"owner"`
	Plans  identity.Map[string, int32] `sync:"team"`
	Tags   identity.Set[uint8]
}

// An Item travels as msgpack.
type Item struct {
	Name  string
	Count int
}

// The messages.
type (
	// Count is a command, a request and its reply. The server answers the command with an RPC.
	Count struct{ N int }
	// Done asks the client for its Report.
	Done struct{}
)

// Calls is how many commands the client sends, and how many requests.
const Calls = 20

// Schema returns the game's schema.
func Schema() (*message.Schema, error) {
	s := message.NewSchema()
	return s, errors.Join(identity.Register[Unit](s, "unit"), message.Register[Count](s, "count"), message.Register[Done](s, "done"))
}

// A Report is what the client prints at the end.
type Report struct {
	Scene         string
	Player        identity.NetID
	Units         map[identity.NetID]Values
	RPCs, Replies []int
}

// Values is a plain copy of a Unit.
type Values struct {
	Position identity.Vec3
	Yaw      float64
	Scene    string
	Team     identity.Team
	Health   int32
	Aim      float32
	Gear     Item
	Target   identity.NetID
	Bag      []Item
	Plans    map[string]int32
	Tags     []uint8
}

// Values copies u.
func (u *Unit) Values() Values {
	return Values{
		Position: u.Position(), Yaw: u.Yaw(), Scene: u.Scene(), Team: u.Team(),
		Health: u.Health.Get(), Aim: u.Aim.Get(), Gear: u.Gear.Get(), Target: identity.NetID(u.Target.Get()),
		Bag: slices.Collect(u.Bag.Values()), Plans: maps.Collect(u.Plans.All()), Tags: slices.Collect(u.Tags.All()),
	}
}

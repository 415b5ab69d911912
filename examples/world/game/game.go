// Package game is the world example's game: traders and caravans walk a map of several zones, and
// sell each other crates. Nothing is ever made or used up, so every netId and every coin must
// still be there at the end.
package game

import (
	"errors"
	"math"
	"math/rand/v2"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver/cluster"
)

const (
	// Sight is how far a trader sees.
	Sight = 25.0
	// Reach is how far it trades.
	Reach = 8.0
	// Margin is how far past a border an object goes before the next zone takes it.
	Margin = 2.0
)

// A Trader is a user's player. Its connection also owns the crates that it carries.
type Trader struct {
	identity.Identity
	Name identity.Var[string]
	Gold identity.Var[int32] `sync:"owner"`
	Goal identity.Vec3       `sync:"save"`
}

// A Caravan is the server's own trader.
type Caravan struct {
	identity.Identity
	Gold identity.Var[int32]
	Goal identity.Vec3 `sync:"save"`
}

// A Crate is a child of whoever carries it, and always for sale.
type Crate struct {
	identity.Identity
	Price identity.Var[int32]
}

// The commands to one's own Trader.
type (
	// Walk sets its goal.
	Walk struct{ X, Z float64 }
	// Trade buys a crate from a trader or a caravan within Reach, or sells it one.
	Trade struct {
		With identity.NetID
		Sell bool
	}
)

// Schema returns the types that both sides share.
func Schema() (*message.Schema, error) {
	s := message.NewSchema()
	return s, errors.Join(
		identity.Register[Trader](s, "trader"),
		identity.Register[Caravan](s, "caravan"),
		identity.Register[Crate](s, "crate"),
		message.Register[Walk](s, "walk"),
		message.Register[Trade](s, "trade"),
	)
}

// A Map is the shape of a world: square zones, in rows.
type Map struct {
	Columns  int     `json:"columns"`
	Rows     int     `json:"rows"`
	Side     float64 `json:"side"`     // of a zone
	Speed    float64 `json:"speed"`    // of a trader, in units a second. A caravan has half
	Caravans int     `json:"caravans"` // that each zone starts with
}

// NewMap returns the squarest map with that many zones. Lower its Side for more crossings.
func NewMap(zones int) Map {
	rows := int(math.Sqrt(float64(zones)))
	for zones%rows != 0 {
		rows--
	}
	return Map{Columns: zones / rows, Rows: rows, Side: 100, Speed: 8, Caravans: 4}
}

// Zones returns the map's areas.
func (m Map) Zones() []cluster.Area { return cluster.Grid("", m.Side, m.Columns, m.Rows) }

// Anywhere returns a random place on the map.
func (m Map) Anywhere() identity.Vec3 {
	return identity.Vec3{X: rand.Float64() * m.width(), Z: rand.Float64() * m.height()}
}

func (m Map) width() float64  { return float64(m.Columns) * m.Side }
func (m Map) height() float64 { return float64(m.Rows) * m.Side }

// somewhereIn returns a random place in a zone. The outer ones have no outer edges.
func (m Map) somewhereIn(a cluster.Area) identity.Vec3 {
	return identity.Vec3{X: max(a.Min[0], 0) + rand.Float64()*m.Side, Z: max(a.Min[1], 0) + rand.Float64()*m.Side}
}

// Distance is measured on the ground.
func Distance(a, b identity.Vec3) float64 { return math.Hypot(a.X-b.X, a.Z-b.Z) }

// Package game is what the arena's server and clients share: objects, messages and the map.
package game

import (
	"errors"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
)

// The teams.
const (
	Blue identity.Team = 1
	Red  identity.Team = 2
)

// The figures that clients need too.
const (
	MaxHealth   = 100
	CrownsToWin = 5
	MaxName     = 16  // characters
	MaxChat     = 120 // characters
)

// A Player is a person or a bot. Its team sees what it sees.
type Player struct {
	identity.Identity
	Name    identity.Var[string]
	Health  identity.Var[int]
	Rapid   identity.Var[int] `sync:"owner"` // rapid-fire shots left
	Respawn identity.Var[int] `sync:"owner"` // seconds until it is back

	// Plain fields are not sent. These are the server's.
	Input    Input
	Reloaded time.Duration
	Revived  time.Duration
}

// Alive reports whether the player is on the field.
func (p *Player) Alive() bool { return p.Health.Get() > 0 }

// A Shot flies the way it faces.
type Shot struct {
	identity.Identity

	Shooter string
	Expires time.Duration
}

// A Pickup heals or, if it does not, gives rapid fire.
type Pickup struct {
	identity.Identity
	Heals identity.Var[bool]

	Returns time.Duration
}

// The Crown is the objective. Everybody sees it, even when the fog hides its carrier.
type Crown struct {
	identity.Identity
	Carrier identity.Var[identity.Ref[*Player]]
}

// A Base is where a team starts and brings the crown. It is a look-out without an owner.
type Base struct {
	identity.Identity
	Score identity.Var[int]
}

// Input is the command that steers a player, until the next one.
type Input struct {
	X, Y float64 // where to walk, each from -1 to 1
	Aim  float64 // radians, from -2π to 2π
	Fire bool
}

// Burst is the RPC with which a shot ends.
type Burst struct{ Fatal bool }

// Say is a client's chat line.
type Say struct{ Text string }

// A Line is chat from a player or, with no name, news from the server.
type Line struct {
	Name, Text string
	Team       identity.Team
	Headline   bool
}

// Schema names all of the above. One schema serves any number of servers and clients.
var Schema = func() *message.Schema {
	s := message.NewSchema()
	if err := errors.Join(
		identity.Register[Player](s, "player"),
		identity.Register[Shot](s, "shot"),
		identity.Register[Pickup](s, "pickup"),
		identity.Register[Crown](s, "crown"),
		identity.Register[Base](s, "base"),
		message.Register[Input](s, "input"),
		message.Register[Burst](s, "burst"),
		message.Register[Say](s, "say"),
		message.Register[Line](s, "line"),
	); err != nil {
		panic(err)
	}
	return s
}()

// Package game is what the arena's server and clients share: objects, messages, the map
// and a player's step.
//
// A client's credentials are its name in UTF-8. A line feed and a secret key may follow: a later
// login with the same key takes over the player.
package game

//go:generate go run github.com/kagami/kagami/netclient/codegen/kagamigen -ts ../web/src/game.gen.ts -input Player=Input
//go:generate go run github.com/kagami/kagami/netclient/codegen/kagamigen -namespace Arena -input Player=Input -cs ../../../netclient/csharp/Samples~/ArenaBot/Game.g.cs
//go:generate go run ./figures ../web/src/figures.gen.json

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

	ShotSpeed = 28.0
	ShotLife  = 13 * time.Second / 30 // whole ticks
	ShotReach = PlayerRadius + 0.2    // how near a shot must pass to a player's centre
)

// A Player is a person or a bot. Its team sees what it sees.
type Player struct {
	identity.Identity
	Name    identity.Var[string]
	Health  identity.Var[int]
	Respawn identity.Var[int] `sync:"owner"` // seconds until it is back

	// All that Step reads and writes, beside the transform.
	Speed  identity.Var[float64] `sync:"owner,predicted"` // 0 while it is out
	Reload identity.Var[int32]   `sync:"owner,predicted"` // ticks until it can fire
	Rapid  identity.Var[int]     `sync:"owner,predicted"` // rapid-fire shots left
	Shots  identity.Var[int32]   `sync:"owner,predicted"` // how many it has fired

	// Plain fields are not sent. These are the server's.
	Predicts bool  // its client sends an input for each tick
	Input    Input // or else, its latest command
	Headless bool
	Squad    int
	Revived  time.Duration
}

// Alive reports whether the player is on the field.
func (p *Player) Alive() bool { return p.Health.Get() > 0 }

// A Shot flies the way it faces.
type Shot struct {
	identity.Identity
	Shooter identity.Var[identity.Ref[*Player]]

	Fired time.Duration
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
// Its score stays at CrownsToWin during the pause between rounds.
type Base struct {
	identity.Identity
	Score identity.Var[int]
}

// Input is the state of a player's controls. A client that predicts gives one to [Step] in each
// tick. Any other sends it as a command, which holds until the next one.
type Input struct {
	X, Y float64 // where to walk, each from -1 to 1
	Aim  float64 // radians, from -2π to 2π
	Fire bool
}

// Headless is the command with which a client that draws nothing asks to be sent less: no shots,
// no team-mates, and one squad of enemies. Its own shots get no lag compensation.
type Headless struct{}

// Burst is the RPC with which a shot ends.
type Burst struct{ Fatal bool }

// Say is a client's chat line. As a request it gets Said, or an error that is worded for the player.
type Say struct{ Text string }

// Said is the reply to a Say that was passed on.
type Said struct{}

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
		message.Register[Said](s, "said"),
		message.Register[Headless](s, "headless"),
	); err != nil {
		panic(err)
	}
	return s
}()

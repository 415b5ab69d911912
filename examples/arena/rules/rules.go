// Package rules is the arena's server: two teams race to carry a crown home through the fog.
package rules

import (
	"errors"
	"math"
	"math/rand/v2"
	"time"

	"github.com/kagami/kagami/examples/arena/game"
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/netserver"
)

// MaxPlayers is how many people and bots may be connected at once.
const MaxPlayers = 1128

const (
	walkSpeed   = 9.0
	carrySpeed  = 5.0
	rapidShots  = 24
	respawnTime = 3 * time.Second
	pickupTime  = 6 * time.Second
	reach       = 1.5 // from how far a player picks things up
)

// Config returns the server's settings.
func Config() netserver.Config {
	return netserver.Config{
		Interest:     interest.All(fog(), needed()),
		Plane:        identity.XY,
		TickRate:     30,
		FixedRates:   true, // the audit expects every transform in every tick, also of a bot that is behind
		Authenticate: checkName,
		ResumeWindow: 30 * time.Second,
		Limits: netserver.Limits{
			Connections:  MaxPlayers,
			MessageBytes: 1024,
			Rewind:       700 * time.Millisecond, // enough for the most lag that the page offers
		},
	}
}

// A Match is the game on one server.
type Match struct {
	srv       *netserver.Server
	crown     *game.Crown
	bases     map[identity.Team]*game.Base
	pickups   []*game.Pickup
	nextRound time.Duration

	names  map[string]bool // the players', as nameKey gives them
	byKey  map[string]*game.Player
	living []body // as of this tick's steps
}

// A body is a living player. Every shot looks through all of them, which is quick in one slice.
type body struct {
	at     identity.Vec3
	team   identity.Team
	player *game.Player
}

// Start sets up the field on a server that was made with [Config].
func Start(srv *netserver.Server) *Match {
	m := &Match{
		srv: srv, crown: &game.Crown{}, bases: map[identity.Team]*game.Base{},
		names: map[string]bool{}, byKey: map[string]*game.Player{},
	}
	m.crown.SetVisibility(identity.ForceShown)
	must(srv.Spawn(m.crown))
	for _, team := range []identity.Team{game.Blue, game.Red} {
		base := &game.Base{}
		base.SetTeam(team)
		base.SetLookout(true)
		base.SetVisibility(identity.ForceShown)
		must(base.SetPosition(game.Home(team)), srv.Spawn(base))
		m.bases[team] = base
	}
	for _, at := range []identity.Vec3{{X: -5, Y: -13}, {X: 5, Y: 13}, {X: -13, Y: 12}, {X: 13, Y: -12}} {
		pickup := &game.Pickup{}
		pickup.Heals.Set(math.Abs(at.X) > 10)
		must(pickup.SetPosition(at))
		m.pickups = append(m.pickups, pickup)
	}

	must(netserver.KeepHistory[*game.Player](srv))
	netserver.Predict(srv, func(p *game.Player, in game.Input, dt time.Duration) {
		p.Predicts = true
		m.step(p, in, dt)
	})
	netserver.HandleCommand(srv, steer)
	netserver.HandleCommand(srv, goHeadless)
	m.welcomeGuests()
	m.relayChat()
	return m
}

// steer needs no check of whose player p is: a command runs only for the owner.
func steer(c *netserver.Conn, p *game.Player, in game.Input) error {
	// Put this way round, the comparisons keep out NaN too.
	if math.Abs(in.X) <= 1 && math.Abs(in.Y) <= 1 && math.Abs(in.Aim) <= 2*math.Pi {
		p.Input = in
	} else {
		c.Kick(badInput, "Your input is out of range.")
	}
	return nil
}

// Update plays one tick. It only changes objects: the server works out who hears of what.
func (m *Match) Update(dt time.Duration) {
	m.living = m.living[:0]
	for p := range netserver.Objects[*game.Player](m.srv) {
		if !p.Predicts { // or else the server has run its step already
			m.step(p, p.Input, dt)
		}
		if p.Alive() {
			m.living = append(m.living, body{p.Position(), p.Team(), p})
		} else if wait := p.Revived - m.srv.Time(); wait > 0 {
			p.Respawn.Set(int(math.Ceil(wait.Seconds())))
		} else {
			revive(p)
		}
	}
	for shot := range netserver.Objects[*game.Shot](m.srv) {
		m.fly(shot, dt)
	}
	for _, pickup := range m.pickups {
		m.offer(pickup)
	}
	m.playRound()
}

// step adds to the shared step what only the server may do.
func (m *Match) step(p *game.Player, in game.Input, dt time.Duration) {
	before := p.Shots.Get()
	if game.Step(p, in, dt); p.Shots.Get() != before {
		m.fire(p)
	}
}

func revive(p *game.Player) {
	p.Health.Set(game.MaxHealth)
	p.Speed.Set(walkSpeed)
	p.Rapid.Set(0)
	p.Respawn.Set(0)
	p.SetLookout(true)
	p.SetVisibility(identity.DefaultVisibility)
	must(p.Teleport(game.Home(p.Team()).Add(identity.Vec3{X: rand.Float64()*4 - 2, Y: rand.Float64()*4 - 2})))
}

// offer gives a pick-up to a player who stands on it, and spawns the same struct again later.
func (m *Match) offer(pickup *game.Pickup) {
	if !pickup.IsSpawned() {
		if m.srv.Time() >= pickup.Returns {
			must(m.srv.Spawn(pickup))
		}
	} else if p := m.playerAt(pickup.Position()); p != nil {
		if pickup.Heals.Get() {
			p.Health.Set(game.MaxHealth)
		} else {
			p.Rapid.Set(rapidShots)
		}
		pickup.Returns = m.srv.Time() + pickupTime
		must(m.srv.Unspawn(pickup))
	}
}

// playerAt returns a living player who can reach a place, or nil.
func (m *Match) playerAt(at identity.Vec3) *game.Player {
	for _, b := range m.living {
		if b.at.Within(at, reach) && b.player.Alive() {
			return b.player
		}
	}
	return nil
}

// must is for calls that fail only on a bug in these rules, such as a position that is NaN.
func must(errs ...error) {
	if err := errors.Join(errs...); err != nil {
		panic(err)
	}
}

// Package rules is the arena's server: two teams race to carry a crown home through the fog.
package rules

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/kagami/kagami/examples/arena/game"
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/netserver"
)

const (
	maxPlayers  = 128
	walkSpeed   = 9.0
	carrySpeed  = 5.0
	shotSpeed   = 28.0
	shotDamage  = 25
	shotLife    = 450 * time.Millisecond
	reload      = 360 * time.Millisecond
	rapidShots  = 24
	respawnTime = 3 * time.Second
	pickupTime  = 6 * time.Second
	reach       = 1.5 // from how far a player picks things up
)

var teamNames = map[identity.Team]string{game.Blue: "Blue", game.Red: "Red"}

// Config returns the server's settings. Its Interest is all there is to the fog of war:
// a team sees whatever is near one of its look-outs and not behind a rock.
func Config() netserver.Config {
	return netserver.Config{
		Interest: interest.SharedVision(interest.All(
			interest.Distance(game.Sight),
			interest.FuncWith(interest.Traits{Pure: true}, func(viewer, object *identity.Identity) bool {
				return game.Clear(viewer.Position(), object.Position())
			}),
		)),
		Plane:        identity.XY,
		TickRate:     60,
		Authenticate: checkName,
		Limits:       netserver.Limits{Connections: maxPlayers, MessageBytes: 1024},
	}
}

// A Match is the game on one server.
type Match struct {
	srv     *netserver.Server
	crown   *game.Crown
	bases   map[identity.Team]*game.Base
	pickups []*game.Pickup
}

// Start sets up the field on a server that was made with [Config].
func Start(srv *netserver.Server) *Match {
	m := &Match{srv: srv, crown: &game.Crown{}, bases: map[identity.Team]*game.Base{}}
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
	srv.OnJoin(m.join)
	netserver.HandleCommand(srv, steer)
	netserver.Handle(srv, m.chat)
	return m
}

// join puts a new player on the smaller team.
func (m *Match) join(c *netserver.Conn) error {
	size := map[identity.Team]int{}
	for other := range netserver.Objects[*game.Player](m.srv) {
		size[other.Team()]++
	}
	p := &game.Player{}
	p.Name.Set(c.Session().(*guest).name)
	p.SetTeam(game.Blue)
	if size[game.Red] < size[game.Blue] {
		p.SetTeam(game.Red)
	}
	revive(p)
	return m.srv.AddPlayerForConnection(c, p)
}

// Update plays one tick. It only changes objects: the server works out who hears of what.
func (m *Match) Update(dt time.Duration) {
	for shot := range netserver.Objects[*game.Shot](m.srv) {
		m.fly(shot, dt)
	}
	for p := range netserver.Objects[*game.Player](m.srv) {
		if p.Alive() {
			m.walk(p, dt)
			m.fire(p)
		} else if wait := p.Revived - m.srv.Time(); wait > 0 {
			p.Respawn.Set(int(math.Ceil(wait.Seconds())))
		} else {
			revive(p)
		}
	}
	for _, pickup := range m.pickups {
		m.offer(pickup)
	}
	m.moveCrown()
}

func revive(p *game.Player) {
	p.Health.Set(game.MaxHealth)
	p.Rapid.Set(0)
	p.Respawn.Set(0)
	p.SetLookout(true)
	p.SetVisibility(identity.DefaultVisibility)
	must(p.Teleport(game.Home(p.Team()).Add(identity.Vec3{X: rand.Float64()*4 - 2, Y: rand.Float64()*4 - 2})))
}

func (m *Match) walk(p *game.Player, dt time.Duration) {
	speed := walkSpeed
	if m.crown.Carrier.Get() == identity.RefTo(p) {
		speed = carrySpeed
	}
	way := identity.Vec3{X: p.Input.X, Y: p.Input.Y}
	step := way.Scale(speed * dt.Seconds() / max(way.Len(), 1))
	must(p.SetPosition(game.Confine(p.Position().Add(step))), p.SetYaw(p.Input.Aim))
}

func (m *Match) fire(p *game.Player) {
	now := m.srv.Time()
	if !p.Input.Fire || now < p.Reloaded {
		return
	}
	p.Reloaded = now + reload
	if left := p.Rapid.Get(); left > 0 {
		p.Rapid.Set(left - 1)
		p.Reloaded = now + reload/3
	}
	shot := &game.Shot{Shooter: p.Name.Get(), Expires: now + shotLife}
	shot.SetTeam(p.Team())
	muzzle := p.Position().Add(p.Facing().Scale(game.PlayerRadius))
	must(shot.SetPosition(muzzle), shot.SetYaw(p.Yaw()), m.srv.Spawn(shot))
}

func (m *Match) fly(shot *game.Shot, dt time.Duration) {
	from := shot.Position()
	to := from.Add(shot.Facing().Scale(shotSpeed * dt.Seconds()))
	must(shot.SetPosition(to))
	switch victim := m.playerNear(to, game.PlayerRadius+0.2, shot.Team()); {
	case victim != nil:
		m.hurt(victim, shot)
		must(m.srv.RPC(shot, game.Burst{Fatal: !victim.Alive()}), m.srv.Destroy(shot))
	case !game.Clear(from, to) || math.Abs(to.X) > game.HalfWidth || math.Abs(to.Y) > game.HalfHeight:
		must(m.srv.RPC(shot, game.Burst{}), m.srv.Destroy(shot))
	case m.srv.Time() >= shot.Expires:
		must(m.srv.Destroy(shot))
	}
}

// hurt hides a player that has no health left from all but its owner, until it is revived.
func (m *Match) hurt(p *game.Player, shot *game.Shot) {
	if p.Health.Set(max(p.Health.Get()-shotDamage, 0)); p.Alive() {
		return
	}
	p.SetVisibility(identity.ForceHidden)
	p.SetLookout(false)
	p.Revived = m.srv.Time() + respawnTime
	must(m.srv.Broadcast(game.Line{Team: shot.Team(), Text: shot.Shooter + " took out " + p.Name.Get()}))
}

// offer gives a pick-up to a player who stands on it, and spawns the same struct again later.
func (m *Match) offer(pickup *game.Pickup) {
	if !pickup.IsSpawned() {
		if m.srv.Time() >= pickup.Returns {
			must(m.srv.Spawn(pickup))
		}
	} else if p := m.playerNear(pickup.Position(), reach, identity.NoTeam); p != nil {
		if pickup.Heals.Get() {
			p.Health.Set(game.MaxHealth)
		} else {
			p.Rapid.Set(rapidShots)
		}
		pickup.Returns = m.srv.Time() + pickupTime
		must(m.srv.Unspawn(pickup))
	}
}

func (m *Match) moveCrown() {
	carrier, ok := m.crown.Carrier.Get().Get(m.srv)
	switch {
	case !ok || !carrier.Alive():
		m.handCrown(m.playerNear(m.crown.Position(), reach, identity.NoTeam))
	case carrier.Position().Within(game.Home(carrier.Team()), game.BaseRadius):
		m.score(carrier)
		m.handCrown(nil)
		must(m.crown.Teleport(identity.Vec3{}))
	default:
		must(m.crown.SetPosition(carrier.Position()))
	}
}

// handCrown gives the crown to p, or leaves it lying if p is nil.
func (m *Match) handCrown(p *game.Player) {
	if p == nil {
		m.crown.Carrier.Set(0)
		m.crown.SetTeam(identity.NoTeam)
		return
	}
	m.crown.Carrier.Set(identity.RefTo(p))
	m.crown.SetTeam(p.Team())
}

func (m *Match) score(p *game.Player) {
	score, news := &m.bases[p.Team()].Score, p.Name.Get()+" brought the crown home"
	if score.Set(score.Get() + 1); score.Get() == game.CrownsToWin {
		news = fmt.Sprintf("%s wins the round!", teamNames[p.Team()])
		for _, base := range m.bases {
			base.Score.Set(0)
		}
	}
	must(m.srv.Broadcast(game.Line{Team: p.Team(), Text: news, Headline: true}))
}

// playerNear returns a living player within radius who is not on the team except, or nil.
func (m *Match) playerNear(at identity.Vec3, radius float64, except identity.Team) *game.Player {
	for o := range m.srv.Within("", at, radius) {
		if p, ok := o.(*game.Player); ok && p.Alive() && p.Team() != except {
			return p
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

package rules

import (
	"math"
	"time"

	"github.com/kagami/kagami/examples/arena/game"
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netserver"
)

const shotDamage = 25

func (m *Match) fire(p *game.Player) {
	shot := &game.Shot{Fired: m.srv.Time()}
	shot.Shooter.Set(identity.RefTo(p))
	shot.SetTeam(p.Team())
	muzzle := p.Position().Add(p.Facing().Scale(game.PlayerRadius))
	must(shot.SetPosition(muzzle), shot.SetYaw(p.Yaw()), m.srv.Spawn(shot))
}

func (m *Match) fly(shot *game.Shot, dt time.Duration) {
	age := m.srv.Time() - shot.Fired
	shooter, present := shot.Shooter.Get().Get(m.srv)
	if !present || age > game.ShotLife {
		must(m.srv.Destroy(shot))
		return
	}
	if age == 0 {
		return // clients first see it at the muzzle
	}
	from := shot.Position()
	to := from.Add(shot.Facing().Scale(game.ShotSpeed * dt.Seconds()))
	must(shot.SetPosition(to))
	if victim := m.victim(shooter, from, to); victim != nil {
		m.hurt(victim, shooter)
		must(m.srv.RPC(shot, game.Burst{Fatal: !victim.Alive()}), m.srv.Destroy(shot))
	} else if !game.Clear(from, to) || math.Abs(to.X) > game.HalfWidth || math.Abs(to.Y) > game.HalfHeight {
		must(m.srv.RPC(shot, game.Burst{}), m.srv.Destroy(shot))
	}
}

// victim returns the first enemy that a shot meets between two points, or nil. This is the lag
// compensation: the shooter's page draws its own shots at once and its enemies a little in the
// past, so each enemy counts as being where that page has it.
func (m *Match) victim(shooter *game.Player, from, to identity.Vec3) (victim *game.Player) {
	var past netserver.Past // stays empty for a client that draws nothing
	if !shooter.Headless {
		past = m.srv.Owner(shooter).Rewind()
	}
	// Only those who can have been near are rewound. One that catches up has twice the speed.
	near := to.Sub(from).Len() + game.ShotReach + 2*walkSpeed*past.Age().Seconds()
	team, nearest := shooter.Team(), math.Inf(1)
	for i := range m.living {
		b := &m.living[i]
		if b.team == team || !b.at.Within(from, near) || !b.player.Alive() {
			continue
		}
		at, _, drawn := past.Transform(b.player)
		if !drawn {
			at = b.at // the fog is no armour
		}
		if distance := at.Sub(from).Len(); distance < nearest && game.Passes(from, to, at, game.ShotReach) {
			victim, nearest = b.player, distance
		}
	}
	return victim
}

// hurt hides a player that has no health left from all but its owner, until it is revived.
func (m *Match) hurt(p, shooter *game.Player) {
	if p.Health.Set(max(p.Health.Get()-shotDamage, 0)); p.Alive() {
		return
	}
	p.Speed.Set(0)
	p.SetVisibility(identity.ForceHidden)
	p.SetLookout(false)
	p.Revived = m.srv.Time() + respawnTime
	must(m.srv.Broadcast(game.Line{Team: shooter.Team(), Text: shooter.Name.Get() + " took out " + p.Name.Get()}))
}

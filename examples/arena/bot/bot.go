// Package bot plays the arena as an ordinary client, knowing only what the server lets it see.
package bot

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/kagami/kagami/examples/arena/game"
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
)

const (
	// Frame is how often to call a bot's Tick. It draws nothing, and so can take three frames at a time.
	Frame = time.Second / 10
	// Full is how many bots of one process are sent all that a person is. Further ones should be
	// [game.Headless], since a copy of a crowd costs more to keep than to send.
	Full = 32
)

const reaction = 250 * time.Millisecond // slow enough for a person to win

var cries = []string{"Got the crown, cover me!", "Heading home!", "Mine now.", "A little help here?"}

type bot struct {
	cl       *netclient.Client
	waypoint identity.Vec3
	roaming  bool
	replan   time.Duration // in the server's time, as is the next
	react    time.Duration
	input    game.Input
}

// New returns a client that plays by itself once it is connected, as long as its Tick is called.
func New(name string) (*netclient.Client, error) {
	cl, err := netclient.New(game.Schema, netclient.Config{Credentials: []byte(name)})
	if err == nil {
		Drive(cl)
	}
	return cl, err
}

// Drive gives a client's controls to a bot. Call it before the client connects.
func Drive(cl *netclient.Client) {
	b := &bot{cl: cl}
	netclient.Predict(cl, game.Step, b.controls)
	netclient.OnSpawn(cl, func(crown *game.Crown) {
		netclient.OnChange(cl, &crown.Carrier, func(_, now identity.Ref[*game.Player]) {
			if carrier, ok := now.Get(cl); ok && cl.Owns(carrier) && rand.N(3) == 0 {
				_ = cl.Send(game.Say{Text: cries[rand.N(len(cries))]}) // Tick reports a lost connection
			}
		})
	})
}

// controls holds the keys between decisions, as a person does.
func (b *bot) controls(me *game.Player) game.Input {
	if now := b.cl.ServerTime(); !me.Alive() {
		b.input = game.Input{}
	} else if now >= b.react {
		b.react, b.input = now+reaction, b.decide(me, now)
	}
	return b.input
}

func (b *bot) decide(me *game.Player, now time.Duration) game.Input {
	if now >= b.replan {
		b.replan = now + 2*time.Second + rand.N(3*time.Second)
		b.roaming = rand.N(5) < 2
		b.waypoint = game.Confine(identity.Vec3{X: spread(game.HalfWidth * 0.7), Y: spread(game.HalfHeight)})
	}
	// Weaving dodges shots, and slides the bot round a rock that it meets head on.
	heading := bearing(me, b.goal(me)) + 0.6*math.Sin(2*now.Seconds()+float64(me.NetID()))
	in := game.Input{X: math.Cos(heading), Y: math.Sin(heading), Aim: heading}
	if enemy, ok := nearest(b.cl, me, func(p *game.Player) bool { return p.Team() != me.Team() }); ok {
		in.Aim, in.Fire = bearing(me, enemy)+spread(0.25), true
	}
	return in
}

// goal returns where to walk.
func (b *bot) goal(me *game.Player) identity.Vec3 {
	goal := b.waypoint
	for crown := range netclient.Objects[*game.Crown](b.cl) {
		switch {
		case crown.Carrier.Get() == identity.RefTo(me):
			return game.Home(me.Team())
		case !b.roaming && crown.Team() != me.Team():
			return crown.Position()
		}
	}
	useful := func(p *game.Pickup) bool {
		if p.Heals.Get() {
			return me.Health.Get() <= game.MaxHealth/2
		}
		return me.Rapid.Get() == 0
	}
	if pickup, ok := nearest(b.cl, me, useful); ok {
		goal = pickup
	} else if me.Position().Within(goal, 2) {
		b.replan = 0
	}
	return goal
}

// nearest returns where the closest wanted object in the bot's own sight would be drawn.
// The server judges shots by that.
func nearest[T identity.Object](cl *netclient.Client, me *game.Player, wanted func(T) bool) (at identity.Vec3, ok bool) {
	var closest T
	best, here := game.Sight, me.Position()
	for o := range netclient.Objects[T](cl) {
		if !wanted(o) {
			continue
		}
		if there := identity.Of(o).Position(); there.Within(here, best) && game.Clear(here, there) {
			best, closest, ok = there.Sub(here).Len(), o, true
		}
	}
	if ok {
		at, _ = cl.Interpolated(closest)
	}
	return at, ok
}

func bearing(from *game.Player, to identity.Vec3) float64 {
	way := to.Sub(from.Position())
	return math.Atan2(way.Y, way.X)
}

// spread returns a random number from -limit to limit.
func spread(limit float64) float64 { return (2*rand.Float64() - 1) * limit }

// Package bot plays the arena as an ordinary client, knowing only what the server lets it see,
// and checks its copy of the world against the server's.
package bot

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"time"

	"github.com/kagami/kagami/examples/arena/game"
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/transport"
)

const (
	frame    = time.Second / 30
	reaction = 200 * time.Millisecond // slow enough for a person to win
)

var cries = []string{"Got the crown, cover me!", "Heading home!", "Mine now.", "A little help here?"}

type bot struct {
	cl       *netclient.Client
	waypoint identity.Vec3
	roaming  bool
	replan   time.Duration // in the server's time, as is the next
	react    time.Duration
	aim      float64
	fire     bool
	carrying bool
}

// Play joins a server and plays until ctx ends, showing audit its copy in each frame.
// It returns the reason if the connection ends sooner.
func Play(ctx context.Context, name string, dialer transport.Dialer, audit *Audit) error {
	cl, err := netclient.New(game.Schema, netclient.Config{Credentials: []byte(name)})
	if err != nil {
		return err
	}
	defer cl.Close()
	b := bot{cl: cl}
	ticker := time.NewTicker(frame)
	defer ticker.Stop()
	for err = cl.Connect(dialer); ctx.Err() == nil; <-ticker.C {
		if err != nil {
			return err
		}
		err = cl.Tick()
		if me, ok := cl.LocalPlayer().(*game.Player); ok {
			audit.Check(cl)
			err = b.act(me)
		}
	}
	return nil
}

func (b *bot) act(me *game.Player) (err error) {
	now := b.cl.ServerTime()
	if now >= b.replan {
		b.replan = now + 2*time.Second + rand.N(3*time.Second)
		b.roaming = rand.N(5) < 2
		b.waypoint = game.Confine(identity.Vec3{X: spread(game.HalfWidth * 0.7), Y: spread(game.HalfHeight)})
	}
	goal, carrying := b.goal(me)
	if carrying && !b.carrying && rand.N(3) == 0 {
		err = b.cl.Send(game.Say{Text: cries[rand.N(len(cries))]})
	}
	b.carrying = carrying

	// Weaving dodges shots, and slides the bot round a rock that it meets head on.
	heading := bearing(me, goal) + 0.6*math.Sin(2*now.Seconds()+float64(me.NetID()))
	if now >= b.react {
		b.react, b.aim, b.fire = now+reaction, heading, false
		if enemy, ok := nearest(b.cl, me, func(p *game.Player) bool { return p.Team() != me.Team() }); ok {
			b.aim, b.fire = bearing(me, enemy)+spread(0.25), true
		}
	}
	input := game.Input{X: math.Cos(heading), Y: math.Sin(heading), Aim: b.aim, Fire: b.fire}
	return errors.Join(err, b.cl.Command(me, input))
}

// goal returns where to walk, and whether the bot has the crown.
func (b *bot) goal(me *game.Player) (goal identity.Vec3, carrying bool) {
	goal = b.waypoint
	for crown := range netclient.Objects[*game.Crown](b.cl) {
		switch {
		case crown.Carrier.Get() == identity.RefTo(me):
			return game.Home(me.Team()), true
		case !b.roaming && crown.Team() != me.Team():
			return crown.Position(), false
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
	} else if me.Position().Within(goal, 1) {
		b.replan = 0
	}
	return goal, false
}

// nearest returns where the closest wanted object in the bot's own sight is.
func nearest[T identity.Object](cl *netclient.Client, me *game.Player, wanted func(T) bool) (at identity.Vec3, ok bool) {
	best := game.Sight
	for o := range netclient.Objects[T](cl) {
		there := identity.Of(o).Position()
		if d := there.Sub(me.Position()).Len(); d < best && wanted(o) && game.Clear(me.Position(), there) {
			best, at, ok = d, there, true
		}
	}
	return at, ok
}

func bearing(from *game.Player, to identity.Vec3) float64 {
	way := to.Sub(from.Position())
	return math.Atan2(way.Y, way.X)
}

// spread returns a random number from -limit to limit.
func spread(limit float64) float64 { return (2*rand.Float64() - 1) * limit }

package drawing

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/linkmodel"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

type vec = identity.Vec3

// A walker is predicted, and a ship has no history.
type (
	walker struct{ identity.Identity }
	ship   struct{ identity.Identity }
	stride struct{ X, Z float32 }
)

const walkSpeed = 2.0 // units a second

func walk(w *walker, in stride, dt time.Duration) {
	_ = w.SetLocalPosition(w.LocalPosition().Add(vec{X: float64(in.X), Z: float64(in.Z)}.Scale(walkSpeed * dt.Seconds())))
}

var lossy = seat{link: linkmodel.Config{Latency: 60 * ms, Jitter: 20 * ms, Loss: 0.05}}

// A voyage is a game with a ferry that sails at runSpeed, and turns now one way and now the other.
type voyage struct {
	*game
	ferry *ship
}

func sail(t *testing.T, config netserver.Config, test func(*voyage)) {
	play(t, config, func(g *game) {
		netserver.Predict(g.Server, walk)
		g.ok(netserver.KeepHistory[*thing](g.Server), netserver.KeepHistory[*hero](g.Server), netserver.KeepHistory[*walker](g.Server))
		v := &voyage{g, fixture.SpawnAt(g.t, g.Server, new(ship), vec{})}
		g.update = func() {
			yaw := v.ferry.Yaw() + (0.2+0.3*math.Sin(g.Time().Seconds()))/30
			g.ok(v.ferry.SetYaw(yaw), v.ferry.SetPosition(v.ferry.Position().Add(vec{X: math.Sin(yaw), Z: math.Cos(yaw)}.Scale(runSpeed/30))))
		}
		test(v)
	})
}

// onEveryScreen runs a test for each kind of player, with and without a timeline.
func onEveryScreen(t *testing.T, test func(*voyage, seat)) {
	for _, timeline := range []bool{false, true} {
		for name, s := range map[string]seat{"20 ms": roundTrip(20 * ms), "200 ms": roundTrip(200 * ms), "host": {host: true}} {
			t.Run(fmt.Sprintf("%s, timeline %v", name, timeline), func(t *testing.T) {
				s.config.Timeline = timeline
				sail(t, netserver.Config{}, func(v *voyage) { test(v, s) })
			})
		}
	}
}

// attach puts o at a place on its new parent, with a teleport.
func (g *game) attach(o, parent identity.Object, local vec) {
	id := identity.Of(o)
	g.ok(id.SetParent(parent), id.SetLocalPosition(local), id.Teleport(id.Position()))
}

func (g *game) rider(parent identity.Object, local vec) *thing {
	o := spawnThing(g)
	g.attach(o, parent, local)
	return o
}

// circling is the direction of a walk round a small circle.
func (g *game) circling() vec { return vec{X: math.Cos(g.seconds()), Z: math.Sin(g.seconds())} }

// predict gives p a walker that goes round in circles, and returns the list of its corrections.
func (p *player) predict() (*walker, *[]netclient.Correction) {
	g, corrections := p.game, new([]netclient.Correction)
	netclient.Predict(p.Client, walk, func(*walker) stride { return stride{float32(g.circling().X), float32(g.circling().Z)} })
	netclient.OnCorrection(p.Client, func(_ *walker, c netclient.Correction) { *corrections = append(*corrections, c) })
	w := fixture.SpawnAt(g.t, g.Server, new(walker), vec{})
	g.ok(g.AssignClientAuthority(w, p.conn))
	return w, corrections
}

// stroll makes p walk its hero round in circles.
func (p *player) stroll() *hero {
	p.frame = func() {
		own := p.LocalPlayer().(*hero)
		p.game.ok(own.SetLocalPosition(own.LocalPosition().Add(p.game.circling().Scale(walkSpeed * p.frameLength.Seconds()))))
	}
	return p.hero
}

// movers are the ways in which an object can walk. Each returns one that does so for a player.
var movers = map[string]func(*player) identity.Object{
	"predicted":   func(p *player) identity.Object { w, _ := p.predict(); return w },
	"owner-moved": func(p *player) identity.Object { return p.stroll() },
	"server-moved": func(p *player) identity.Object {
		o, usual := spawnThing(p.game), p.game.update
		p.game.update = func() {
			usual()
			p.game.ok(o.SetLocalPosition(o.LocalPosition().Add(p.game.circling().Scale(walkSpeed / 30))))
		}
		return o
	},
}

// against returns c's film in the space of what another camera has filmed meanwhile.
func (c *camera) against(parent *camera) *camera {
	relative := new(camera)
	for i, f := range c.film {
		on := parent.film[i]
		f.position = vec(state.Quat(on.rotation).Inverse().Rotate(state.Vec3(f.position.Sub(on.position))))
		relative.film = append(relative.film, f)
	}
	return relative
}

// speeds returns the least and the greatest speed from one frame to the next, in units a second.
func (c *camera) speeds() (slowest, fastest float64) {
	slowest = math.Inf(1)
	for i, f := range c.film[1:] {
		speed := f.position.Sub(c.film[i].position).Len() / (f.at - c.film[i].at)
		slowest, fastest = min(slowest, speed), max(fastest, speed)
	}
	return slowest, fastest
}

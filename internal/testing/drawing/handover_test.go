package drawing

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netserver"
)

// A relay is a ball that goes along X at runSpeed, whoever drives it, and three screens that show it.
type relay struct {
	*game
	ball        *hero
	first, next *player
	cameras     map[string]*camera
	pushes      bool // the server drives it even if it has an owner
}

func playRelay(t *testing.T, test func(*relay)) {
	for _, timeline := range []bool{false, true} {
		for name, first := range map[string]seat{"20 ms": roundTrip(20 * ms), "200 ms": roundTrip(200 * ms), "jitter": jittery, "host": {host: true}} {
			t.Run(fmt.Sprintf("%s, timeline %v", name, timeline), func(t *testing.T) {
				play(t, netserver.Config{}, func(g *game) {
					other := jittery
					first.config.Timeline, other.config.Timeline = timeline, timeline
					r := &relay{game: g, ball: fixture.SpawnAt(g.t, g.Server, new(hero), identity.Vec3{}), first: g.join(first), next: g.join(other)}
					r.ball.SetOutlivesOwner(true)
					g.update = func() {
						if g.Owner(r.ball) == nil || r.pushes {
							g.ok(r.ball.SetPosition(r.ball.Position().Add(identity.Vec3{X: runSpeed / 30})))
						}
					}
					r.first.drive(r.ball)
					r.next.drive(r.ball)
					bystander := g.join(other)
					g.run(2 * time.Second)
					r.cameras = map[string]*camera{"first": r.first.watch(r.ball), "next": r.next.watch(r.ball), "bystander": bystander.watch(r.ball)}
					test(r)
				})
			})
		}
	}
}

// give changes the ball's owner, which may be nil, and plays on.
func (r *relay) give(to *player) {
	r.inTick(func() {
		if r.ok(r.RemoveClientAuthority(r.ball)); to != nil {
			r.ok(r.AssignClientAuthority(r.ball, to.conn))
		}
	})
	r.run(1500 * ms)
}

func (r *relay) requireSpeed(slowest, fastest float64) {
	r.t.Helper()
	for name, c := range r.cameras {
		r.t.Logf("%s: %v", name, c.review())
		c.review().requireSpeed(r.t, slowest, fastest)
	}
}

func TestNoChangeOfOwnerMakesAnObjectJumpOnAnyScreen(t *testing.T) {
	playRelay(t, func(r *relay) {
		for _, to := range []*player{r.first, r.next, r.first, nil, r.next, nil} {
			r.give(to)
		}
		r.cameras["bystander"].review().requireSpeed(r.t, -0.15, 1.35)
		// Whoever loses the ball has drawn it ahead, and gives that up even while it waits for its next owner.
		r.requireSpeed(-0.65, 1.7)
	})
}

func TestAnObjectDoesNotJumpWhenItsOwnerLeaves(t *testing.T) {
	playRelay(t, func(r *relay) {
		r.give(r.first)
		delete(r.cameras, "first")
		r.first.Close()
		r.run(2 * time.Second)
		r.requireSpeed(-0.15, 1.4)
	})
}

func TestAnObjectDoesNotJumpWhenTheServerDrivesItForItsOwner(t *testing.T) {
	playRelay(t, func(r *relay) {
		r.give(r.next)
		r.pushes = true
		r.run(time.Second)
		r.pushes = false
		r.run(time.Second)
		r.requireSpeed(-0.5, 2)
	})
}

func TestAFadeEndsAndATeleportIsNotFaded(t *testing.T) {
	playRelay(t, func(r *relay) {
		r.give(r.next)
		own := copyOf(r.next, r.ball)
		drawn, _ := r.next.Interpolated(own)
		require.Equal(r.t, own.Position(), drawn)

		for i, to := range []*player{r.first, r.next, r.next, nil} {
			r.inTick(func() {
				if r.ok(r.ball.Teleport(identity.Vec3{X: r.ball.Position().X, Z: 100 * float64(i+1)})); to == nil || r.Owner(r.ball) != to.conn {
					r.ok(r.RemoveClientAuthority(r.ball))
				}
				if to != nil {
					r.ok(r.AssignClientAuthority(r.ball, to.conn))
				}
			})
			r.run(time.Second)
		}
		for name, c := range r.cameras {
			var places []float64
			for _, f := range c.film {
				places = append(places, f.position.Z)
			}
			assert.Equal(r.t, []float64{0, 100, 200, 300, 400}, slices.Compact(places), name)
		}
	})
}

func TestAnOwnersTeleportEndsItsFade(t *testing.T) {
	play(t, netserver.Config{}, func(g *game) {
		p := g.join(roundTrip(60 * ms))
		g.run(time.Second)
		own := copyOf(p, p.hero)
		g.inTick(func() { g.ok(p.hero.SetPosition(identity.Vec3{X: 3}), p.hero.SetYaw(1)) })
		g.run(80 * ms)
		drawn, facing := p.Interpolated(own)
		require.InDelta(g.t, 3, own.Position().X, 0.01)
		require.InDelta(g.t, 0.75, drawn.X, 0.25, "a quarter of the way through the fade of a push")
		require.InDelta(g.t, 0.25, identity.XZ.Yaw(facing), 0.1)

		g.ok(own.Teleport(identity.Vec3{X: 50}))
		for range 20 {
			drawn, _ = p.Interpolated(own)
			require.Equal(g.t, identity.Vec3{X: 50}, drawn)
			g.run(frameLength)
		}
	})
}

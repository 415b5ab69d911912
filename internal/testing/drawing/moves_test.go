package drawing

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/linkmodel"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

// compare has an owner move its hero and the server a thing, and reviews both as an observer draws them.
func compare(g *game, ownerSeat, observerSeat seat, length time.Duration) (owned, served review) {
	owner, observer, runner := g.join(ownerSeat), g.join(observerSeat), g.runner()
	owner.drive(owner.hero)
	g.run(3 * time.Second)
	first, second, before := observer.watch(owner.hero), observer.watch(runner), g.Stats()
	g.run(length)
	age := (copyOf(owner, owner.hero).Position().X - first.film[len(first.film)-1].position.X) / runSpeed
	after := g.Stats()
	g.t.Logf("the owner's: %v; %.0f ms behind its owner's screen; %.0f bytes a second up, %.0f down to each",
		first.review(), 1000*age, float64(after.BytesReceived-before.BytesReceived)/length.Seconds(), float64(after.BytesSent-before.BytesSent)/length.Seconds()/2)
	g.t.Logf("the server's: %v", second.review())
	return first.review(), second.review()
}

func TestAnOwnersSteadyMotionIsSteadyOnOtherScreens(t *testing.T) {
	for _, rtt := range []time.Duration{20 * ms, 30 * ms, 60 * ms, 90 * ms} {
		t.Run(fmt.Sprint(rtt), func(t *testing.T) {
			play(t, netserver.Config{}, func(g *game) {
				owned, _ := compare(g, roundTrip(rtt), roundTrip(rtt), 10*time.Second)
				owned.requireSpeed(g.t, 0.95, 1.05)
			})
		})
	}
}

func TestAnOwnersJitterAndLossAreHidden(t *testing.T) {
	for name, link := range map[string]linkmodel.Config{
		"20 ms of jitter": {Latency: 50 * ms, Jitter: 20 * ms},
		"60 ms of jitter": {Latency: 50 * ms, Jitter: 60 * ms},
		"jitter, 2% loss": {Latency: 50 * ms, Jitter: 20 * ms, Loss: 0.02},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, netserver.Config{}, func(g *game) {
				other := link
				other.Seed = 1
				owned, served := compare(g, seat{link: link}, seat{link: other}, time.Minute)
				assert.GreaterOrEqual(g.t, owned.slowest, -0.15, "an object that stops is set back by up to a quantum")
				assert.LessOrEqual(g.t, owned.still, 2*served.still+owned.frames/500)
				assert.LessOrEqual(g.t, owned.uneven, 2*served.uneven+owned.frames/100)
			})
		})
	}
}

func TestMovesAreSmoothAtAnyFrameRateAndTickRate(t *testing.T) {
	for _, rates := range [][2]int{{30, 10}, {30, 20}, {30, 50}, {30, 60}, {30, 500}, {10, 144}, {60, 50}, {128, 144}} {
		t.Run(fmt.Sprintf("%d ticks, %d frames", rates[0], rates[1]), func(t *testing.T) {
			play(t, netserver.Config{TickRate: rates[0], Quantum: 0.001}, func(g *game) {
				owner := roundTrip(50 * ms)
				owner.frameLength = time.Second / time.Duration(rates[1])
				owned, _ := compare(g, owner, roundTrip(50*ms), 10*time.Second)
				owned.requireSpeed(g.t, 0.9, 1.1)
			})
		})
	}
}

func TestMovesAreSmoothFromAndToAHostAndFromAReleasedClient(t *testing.T) {
	remote, released := roundTrip(30*ms), roundTrip(30*ms)
	released.released = true
	for name, seats := range map[string][2]seat{"from a host": {{host: true}, remote}, "to a host": {remote, {host: true}}, "released": {released, remote}} {
		t.Run(name, func(t *testing.T) {
			play(t, netserver.Config{Workers: 3}, func(g *game) {
				owned, _ := compare(g, seats[0], seats[1], 10*time.Second)
				owned.requireSpeed(g.t, 0.93, 1.07)
			})
		})
	}
}

func TestMovesAreSmoothAtASlowRateAndAcrossAChangeOfRate(t *testing.T) {
	play(t, netserver.Config{}, func(g *game) {
		owner, observer := g.join(roundTrip(30*ms)), g.join(roundTrip(30*ms))
		owner.drive(owner.hero)
		g.run(3 * time.Second)
		camera, bytes := observer.watch(owner.hero), map[int]uint64{}
		for _, every := range []int{1, 8, 2, 32, 1} {
			g.ok(g.SetRate(owner.hero, netserver.Rate{Every: every}))
			g.run(time.Second)
			before := g.Stats().BytesSent
			g.run(3 * time.Second)
			bytes[every] = g.Stats().BytesSent - before
		}
		camera.review().requireSpeed(g.t, 0.9, 1.1)
		assert.Less(g.t, bytes[8], bytes[1]*2/3, "the observer is spared the leads, and only the owner gets them")
	})
}

func TestACurveAndItsTurningAreDrawnAsTheOwnerMadeThem(t *testing.T) {
	const radius, radiansASecond = 3.0, 2.0
	for name, turn := range map[string]func(*hero, float64) error{
		"yaw": (*hero).SetYaw,
		"roll": func(h *hero, angle float64) error {
			sin, cos := math.Sincos(angle / 2)
			return h.SetRotation(identity.Quat{X: 0.6 * sin, Z: 0.8 * sin, W: cos})
		},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, netserver.Config{}, func(g *game) {
				owner, observer := g.join(jittery), g.join(jittery)
				owner.frame = func() {
					own, angle := copyOf(owner, owner.hero), radiansASecond*g.seconds()
					g.ok(own.SetPosition(identity.Vec3{X: radius * math.Cos(angle), Z: radius * math.Sin(angle)}), turn(own, angle))
				}
				g.run(3 * time.Second)
				camera := observer.watch(owner.hero)
				g.run(5 * time.Second)
				for i, f := range camera.film[1:] {
					before, step := camera.film[i], radiansASecond*frameLength.Seconds()
					require.InDelta(g.t, radius, f.position.Len(), 0.025)
					require.InEpsilon(g.t, radius*step, f.position.Sub(before.position).Len(), 0.2)
					require.InEpsilon(g.t, step, angleBetween(f.rotation, before.rotation), 0.3)
				}
			})
		})
	}
}

func TestAMovesTimeAffectsDrawingOnly(t *testing.T) {
	for name, c := range map[string]struct{ quantum, speed, tilt float64 }{
		"a walk": {0.01, 5, 0}, "a tumble": {0.01, 5, 1},
		"too fast for an update": {1e-6, 100, 1}, "too fast for a lead": {1e-6, 5000, 1},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, netserver.Config{Quantum: c.quantum}, func(g *game) {
				owner, truth := g.join(jittery), map[uint64]still{}
				own, sent, handled := copyOf(owner, owner.hero), []identity.Vec3{}, 0
				owner.frame = func() {
					sin, cos := math.Sincos(3 * g.seconds())
					g.ok(own.SetPosition(identity.Vec3{X: sin, Y: -sin, Z: cos}.Scale(c.speed/3)), own.SetYaw(3*g.seconds()))
					if c.tilt != 0 && sin > -0.5 {
						g.ok(own.SetRotation(identity.Quat{X: sin, Z: c.tilt, W: cos}))
					}
					if cos > 0.99 {
						sent = append(sent, own.Position())
						g.ok(owner.Send(note{}))
					}
				}
				netserver.Handle(g.Server, func(*netserver.Conn, note) error {
					assert.Less(g.t, owner.hero.Position().Sub(sent[handled]).Len(), c.quantum, "a handler sees the move before its call")
					handled++
					return nil
				})
				g.update = func() {
					truth[g.TickNumber()] = still{position: owner.hero.Position(), rotation: owner.hero.Rotation()}
				}
				// Each joins in mid-move, so its spawn is checked too.
				for _, s := range []seat{{}, {released: true}, {released: true}} {
					g.run(time.Second)
					s.setup = func(p *player) {
						p.frame = func() {
							if seen, ok := identity.RefTo(owner.hero).Get(p); ok {
								want := truth[p.TickNumber()]
								off := seen.Position().Sub(want.position)
								require.LessOrEqual(g.t, max(math.Abs(off.X), math.Abs(off.Y), math.Abs(off.Z)), c.quantum)
								require.Less(g.t, angleBetween(seen.Rotation(), want.rotation), 0.01)
							}
						}
					}
					g.join(s)
				}
				g.run(3 * time.Second)
				owner.frame = func() {}
				g.run(time.Second)
				assert.Positive(g.t, handled)
			})
		})
	}
}

func TestPositionIsExactInTheTickThatReturnsToTheFullRate(t *testing.T) {
	play(t, netserver.Config{}, func(g *game) {
		owner, observer := g.join(jittery), g.join(seat{})
		ball := fixture.SpawnAt(g.t, g.Server, new(hero), identity.Vec3{})
		g.ok(g.AssignClientAuthority(ball, owner.conn), g.SetRate(ball, netserver.Rate{Every: 8}))
		owner.drive(ball)
		g.run(3 * time.Second)
		g.inTick(func() { g.ok(g.RemoveClientAuthority(ball), g.AssignClientAuthority(ball, observer.conn)) })
		g.run(frameLength)
		require.True(g.t, observer.Owns(copyOf(observer, ball)))
		assert.InDelta(g.t, ball.Position().X, copyOf(observer, ball).Position().X, 0.01)
	})
}

func TestAnObjectEndsWhereItsOwnerLeftIt(t *testing.T) {
	for _, destroyed := range []bool{false, true} {
		play(t, netserver.Config{}, func(g *game) {
			owner, observer := g.join(jittery), g.join(jittery)
			owner.drive(owner.hero)
			g.run(2 * time.Second)
			seen, camera := copyOf(observer, owner.hero), observer.watch(owner.hero)
			if owner.frame = func() {}; destroyed {
				g.inTick(func() { g.ok(g.Destroy(owner.hero)) })
			}
			g.run(time.Second)
			drawn, _ := observer.Interpolated(seen)
			assert.InDelta(g.t, owner.hero.Position().X, seen.Position().X, 0.01)
			assert.InDelta(g.t, owner.hero.Position().X, drawn.X, 0.011)
			camera.review().requireSpeed(g.t, -0.15, 1.15)

			before := g.Stats().BytesSent
			g.run(time.Second)
			assert.Less(g.t, g.Stats().BytesSent-before, uint64(2*45), "at rest, frames are empty")
		})
	}
}

func TestEachStartAfterARestIsDrawnWithoutAHitch(t *testing.T) {
	play(t, netserver.Config{}, func(g *game) {
		owner, observer := g.join(jittery), g.join(jittery)
		owner.drive(owner.hero)
		g.run(3 * time.Second)
		for _, rest := range []time.Duration{200 * ms, 700 * ms, 40 * time.Second} { // the last outlasts a stamp's range
			owner.frame = func() {}
			g.run(rest)
			owner.drive(owner.hero)
			start := copyOf(owner, owner.hero).Position().X
			camera := observer.watch(owner.hero)
			g.run(time.Second)
			camera.review().requireSpeed(g.t, -0.15, 1.25)
			camera.film = slices.DeleteFunc(camera.film, func(f still) bool { return f.position.X < start+0.25 })
			camera.review().requireSpeed(g.t, 0.8, 1.25)
			assert.Greater(g.t, len(camera.film), 90)
			observer.cameras = nil
		}
	})
}

func TestAnOwnersTeleportDoesNotSlide(t *testing.T) {
	play(t, netserver.Config{}, func(g *game) {
		owner, observer := g.join(jittery), g.join(jittery)
		owner.drive(owner.hero)
		g.run(2 * time.Second)
		camera := observer.watch(owner.hero)
		g.ok(copyOf(owner, owner.hero).Teleport(identity.Vec3{X: 1000}))
		g.run(time.Second)
		assert.False(g.t, slices.ContainsFunc(camera.film, func(f still) bool { return f.position.X > 20 && f.position.X < 1000 }))
		assert.Greater(g.t, camera.film[len(camera.film)-1].position.X, 1003.0)
	})
}

func TestDrawingRecoversFromAnOwnersOutage(t *testing.T) {
	play(t, netserver.Config{}, func(g *game) {
		owner, observer := g.join(roundTrip(60*ms)), g.join(roundTrip(60*ms))
		owner.drive(owner.hero)
		behind := func() float64 {
			drawn, _ := observer.Interpolated(copyOf(observer, owner.hero))
			return (copyOf(owner, owner.hero).Position().X - drawn.X) / runSpeed
		}
		g.run(3 * time.Second)
		calm := behind()
		for _, outage := range []time.Duration{300 * ms, 3 * time.Second} {
			owner.line.Cut()
			g.run(outage)
			owner.line.Restore()
			g.run(6 * time.Second)
			assert.InDelta(g.t, calm, behind(), 0.03)
			g.run(10 * time.Second)
		}
	})
}

func TestInterestGoesByWhereAnObjectIsAndNotWhereItIsDrawn(t *testing.T) {
	play(t, netserver.Config{Interest: interest.SpatialHash(10)}, func(g *game) {
		owner, observer := g.join(jittery), g.join(seat{})
		owner.drive(owner.hero)
		for owner.hero.Position().X < 25 {
			g.inTick(func() {})
			require.Equal(g.t, owner.hero.Position().X < 20, observer.conn.Sees(owner.hero))
		}
	})
}

func TestARewoundOwnersObjectIsWhereItWasDrawn(t *testing.T) {
	for name, config := range map[string]netclient.Config{"as frames arrive": {}, "on a timeline": {Timeline: true}} {
		t.Run(name, func(t *testing.T) {
			play(t, netserver.Config{}, func(g *game) {
				g.ok(netserver.KeepHistory[*hero](g.Server))
				owner, shooter := g.join(jittery), g.join(seat{link: jittery.link, config: config})
				owner.drive(owner.hero)
				g.run(3 * time.Second)
				var aims []identity.Vec3
				shots := 0
				shooter.frame = func() {
					aim, _ := shooter.Interpolated(copyOf(shooter, owner.hero))
					aims = append(aims, aim)
					g.ok(shooter.Send(note{}))
				}
				netserver.Handle(g.Server, func(c *netserver.Conn, _ note) error {
					at, _, ok := c.Rewind().Transform(owner.hero)
					assert.True(g.t, ok)
					assert.InDelta(g.t, aims[shots].X, at.X, 0.01)
					shots++
					return nil
				})
				g.run(2 * time.Second)
				g.ok(g.SetRate(owner.hero, netserver.Rate{Every: 4}))
				g.run(2 * time.Second)
				assert.Greater(g.t, shots, 500)
			})
		})
	}
}

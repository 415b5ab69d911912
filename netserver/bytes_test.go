package netserver_test

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/netserver"
)

func TestStateTravelsOnceAndThenOnlyChanges(t *testing.T) {
	eachStrategy(t, func(t *testing.T, g *game) {
		link, wolf := g.tap(0), g.spawn("big bad wolf", far)
		wolf.Mood.Set("sleepy")
		idle := g.idleFrame(link)

		g.move(wolf, near)
		g.must(g.AddObserver(wolf, link.conn))
		gained := string(g.frame(link))
		assert.Equal(t, 1, strings.Count(gained, "big bad wolf"))
		assert.Equal(t, 1, strings.Count(gained, "sleepy"))
		assert.Equal(t, idle, g.frame(link))

		wolf.Mood.Set("hungry")
		kept := string(g.frame(link))
		assert.Equal(t, 1, strings.Count(kept, "hungry"))
		assert.NotContains(t, kept, "wolf")

		wolf.SetVisibility(identity.ForceHidden)
		const endOfRecords, sectionHead, netID = 1, 2, 1
		assert.Len(t, g.frame(link), len(idle)+endOfRecords+sectionHead+netID)
	})
}

func TestUnseenObjectSendsNoByte(t *testing.T) {
	for name, conceal := range map[string]func(g *game, u *Unit){
		"out of range": func(g *game, u *Unit) { g.move(u, far) },
		"hidden":       func(_ *game, u *Unit) { u.SetVisibility(identity.ForceHidden) },
	} {
		t.Run(name, func(t *testing.T) {
			eachStrategy(t, func(t *testing.T, g *game) {
				insider, link := g.join("insider", far), g.tap(0)
				idle, spy := g.idleFrame(link), g.newUnit("spy", near)
				conceal(g, spy)
				for i, act := range []func() error{
					func() error { return g.Spawn(spy) },
					func() error { return g.AssignClientAuthority(spy, insider.Conn) },
					func() error { spy.Mood.Set("secret"); spy.SetTeam(3); return spy.SetYaw(1) },
					func() error { return spy.Teleport(spy.Position().Add(identity.Vec3{Z: 1})) },
					func() error { return g.RPC(spy, Say{"secret"}) },
					func() error { return g.RPCExceptOwner(spy, Say{"secret"}) },
					func() error { return g.TargetRPC(link.conn, spy, Say{"secret"}) },
					func() error { return g.SendToObservers(spy, Say{"secret"}) },
					func() error { return g.RemoveClientAuthority(spy) },
					func() error { spy.Health.Set(1); g.must(g.RPC(spy, Say{"secret"})); return g.Destroy(spy) },
				} {
					g.must(act())
					assert.Equal(t, idle, g.frame(link), "act %d", i)
				}
				assert.Subset(t, insider.take(), []string{"spy mood >secret", "spy says secret"})
			})
		})
	}
}

func TestTheTickThatHidesAnObjectRevealsNothingElse(t *testing.T) {
	for name, hide := range map[string]func(g *game, u *Unit){
		"it walks off": func(g *game, u *Unit) { g.move(u, far) },
		"it is hidden": func(_ *game, u *Unit) { u.SetVisibility(identity.ForceHidden) },
		"it is hidden and destroyed": func(g *game, u *Unit) {
			u.SetVisibility(identity.ForceHidden)
			g.must(g.Destroy(u))
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachStrategy(t, func(t *testing.T, g *game) {
				insider, link := g.join("insider", far), g.tap(0)
				spy := g.show("spy")
				spy.SetVisibility(identity.ForceHidden)
				bareLoss := g.frame(link)
				spy.SetVisibility(identity.DefaultVisibility)
				require.Contains(t, string(g.frame(link)), "spy")

				spy.Mood.Set("secret")
				g.must(spy.SetYaw(1), g.RPC(spy, Say{"secret"}), g.SendToObservers(spy, Say{"secret"}), g.AssignClientAuthority(spy, insider.Conn))
				hide(g, spy)
				assert.Equal(t, bareLoss, g.frame(link))
			})
		})
	}
}

func TestWritesThatChangeNothingSendNothing(t *testing.T) {
	g := gridGame(t)
	link, wolf := g.tap(0), g.spawn("wolf", near)
	notes := func() any {
		return map[string]int{"a": 1, "b": 2, "c": 3, "d": 4, "e": 5, "f": 6, "g": 7, "h": 8, "i": 9}
	}
	wolf.Health.Set(7)
	wolf.Notes.Set(notes())
	idle := g.idleFrame(link)
	for name, write := range map[string]func(){
		"an equal number":      func() { wolf.Health.Set(7) },
		"an equal string":      func() { wolf.Name.Set("wolf") },
		"an equal map":         func() { wolf.Notes.Set(notes()) },
		"there and back":       func() { wolf.Health.Set(8); wolf.Health.Set(7) },
		"away and back":        func() { g.move(wolf, far); g.move(wolf, near) },
		"under a quantum":      func() { g.move(wolf, near+0.004) },
		"the same labels":      func() { wolf.SetScene(""); wolf.SetTeam(identity.NoTeam) },
		"hidden and shown":     func() { wolf.SetVisibility(identity.ForceHidden); wolf.SetVisibility(identity.DefaultVisibility) },
		"owned and disowned":   func() { g.must(g.AssignClientAuthority(wolf, link.conn), g.RemoveClientAuthority(wolf)) },
		"server-only settings": func() { wolf.SetLookout(true); wolf.SetOutlivesOwner(true); wolf.Invalidate() },
		"a life within a tick": func() {
			spark := g.spawn("spark", near)
			g.must(g.AssignClientAuthority(spark, link.conn), g.RPC(spark, Say{"pop"}), g.Destroy(spark))
		},
	} {
		write()
		assert.Equal(t, idle, g.frame(link), name)
	}
}

// bustle plays a seeded, crowded game, and returns the bytes that each connection was sent.
func bustle(t *testing.T, manager interest.Manager, workers int) (sent [][]byte) {
	g, random := newGame(t, netserver.Config{Interest: manager, Workers: workers}), rand.New(rand.NewPCG(1, 2))
	place := func() float64 { return random.Float64() * 200 }
	links, units := make([]*tap, 130), make([]*Unit, 400)
	for i := range links {
		links[i] = g.tap(place())
	}
	for i := range units {
		units[i] = g.spawn("unit", place())
	}
	for range 15 {
		for i, u := range units {
			switch link := links[random.IntN(len(links))]; random.IntN(20) {
			case 0:
				g.must(g.Destroy(u))
				units[i] = g.spawn("heir", place())
			case 1:
				g.must(g.RemoveClientAuthority(u), g.AssignClientAuthority(u, link.conn))
			case 2:
				g.must(g.RPC(u, Say{"hi"}))
			case 3:
				g.move(link.hero, place())
			default:
				u.Health.Set(random.Int32N(3))
				g.move(u, u.Position().X+1)
			}
		}
		g.Step(1)
	}
	for _, link := range links {
		sent = append(sent, link.take())
	}
	return sent
}

func TestWorkersGiveIdenticalBytes(t *testing.T) {
	for name, manager := range map[string]interest.Manager{"grid": interest.SpatialHash(10), "distance": interest.Distance(15)} {
		t.Run(name, func(t *testing.T) {
			alone := bustle(t, manager, 1)
			for _, workers := range []int{2, 4} {
				for i, sent := range bustle(t, manager, workers) {
					require.Greater(t, len(sent), 100)
					require.True(t, bytes.Equal(alone[i], sent), "connection %d with %d workers", i, workers)
				}
			}
		})
	}
}

func TestSteadyTickAllocatesNothing(t *testing.T) {
	eachStrategy(t, func(t *testing.T, g *game) {
		var units []*Unit
		var links []*tap
		for i := range 10 {
			links = append(links, g.tap(float64(7*i)))
		}
		for range 100 {
			units = append(units, g.spawn("unit", 0))
		}
		const period = 60
		var failure error
		sentBytes := 0
		lap := func() { // each unit crosses cells, and goes in and out of view
			for tick := range period {
				for i, u := range units {
					u.Health.Set(int32(tick))
					_ = u.SetPosition(identity.Vec3{X: float64((i + tick) % period)})
				}
				if err := g.Tick(nil); err != nil {
					failure = err
				}
				for _, link := range links {
					sentBytes, link.sent = sentBytes+len(link.sent), link.sent[:0]
				}
			}
		}
		lap()
		lap()
		assert.Zero(t, testing.AllocsPerRun(3, lap), "allocations in %d ticks", period)
		assert.NoError(t, failure)
		assert.Greater(t, sentBytes, period*len(units))
	})
}

package netserver_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
)

// A standing is one combination of all that decides whether a connection sees an object.
type standing struct {
	owned, pinned, inRange bool
	visibility             identity.Visibility
}

func (s standing) seen() bool {
	return s.owned || s.visibility != identity.ForceHidden && (s.visibility == identity.ForceShown || s.pinned || s.inRange && s.visibility != identity.PinnedOnly)
}

func standings() (all []standing) {
	for _, visibility := range []identity.Visibility{identity.DefaultVisibility, identity.ForceHidden, identity.ForceShown, identity.PinnedOnly} {
		for bits := range 8 {
			all = append(all, standing{bits&1 != 0, bits&2 != 0, bits&4 != 0, visibility})
		}
	}
	return all
}

func (g *game) arrange(u *Unit, c *netserver.Conn, s standing) {
	u.SetVisibility(s.visibility)
	g.move(u, map[bool]float64{true: near, false: far}[s.inRange])
	g.must(g.RemoveClientAuthority(u), g.RemoveObserver(u, c))
	if s.owned {
		g.must(g.AssignClientAuthority(u, c))
	}
	if s.pinned {
		g.must(g.AddObserver(u, c))
	}
}

func TestEveryChangeOfStandingTakesEffectInItsTick(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice := g.join("alice", 0)
		for _, from := range standings() {
			for _, to := range standings() {
				wolf, story := g.spawn("wolf", 0), fmt.Sprintf("from %+v to %+v", from, to)
				g.arrange(wolf, alice.Conn, from)
				g.Step(1)
				assert.Equal(t, from.seen(), alice.Sees(wolf), story)
				alice.take()

				g.arrange(wolf, alice.Conn, to)
				wolf.Health.Set(1)
				g.Step(1)
				assert.Equal(t, eventsBetween(from, to), alice.take(), story)
				assert.Equal(t, to.seen(), alice.Conn.Sees(wolf), story)
				g.must(g.Destroy(wolf))
			}
		}
	})
}

func eventsBetween(from, to standing) (events []string) {
	add := func(happens bool, event string) {
		if happens {
			events = append(events, event)
		}
	}
	add(!from.seen() && to.seen(), "spawn wolf")
	add(!from.owned && to.owned, "+own wolf")
	add(from.owned && !to.owned, "-own wolf")
	add(from.seen() && !to.seen(), "wolf left view")
	add(from.seen() && to.seen(), "wolf health 0>1")
	return events
}

func TestJoiningAppliesTheSameTable(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice, units := g.connect(netclient.Config{}), map[standing]*Unit{}
		for _, s := range standings() {
			units[s] = g.spawn("wolf", 0)
			g.arrange(units[s], alice.Conn, s)
		}
		g.Step(2)
		alice.holds()
		g.must(g.AddPlayerForConnection(alice.Conn, &Hero{}))
		g.Step(1)
		for s, u := range units {
			assert.Equal(t, s.seen(), alice.Sees(u), "%+v", s)
		}
	})
}

func TestWithoutAManagerAllButTheHiddenIsSeen(t *testing.T) {
	g := newGame(t, netserver.Config{})
	g.spawn("distant", far).SetScene("elsewhere")
	g.spawn("hidden", near).SetVisibility(identity.ForceHidden)
	g.join("alice", 0).holds("alice", "distant")
}

func TestChangeOfSceneOrTeamTakesEffectInItsTick(t *testing.T) {
	g := newGame(t, netserver.Config{Interest: interest.All(interest.Scene(), interest.Team())})
	alice := g.join("alice", 0)
	wolf := g.show("wolf", alice)
	for _, step := range []struct {
		change func()
		event  string
	}{
		{func() { wolf.SetScene("cave") }, "wolf left view"},
		{func() { alice.hero.SetScene("cave") }, "spawn wolf"},
		{func() { wolf.SetTeam(2) }, "wolf left view"},
		{func() { alice.hero.SetTeam(2) }, "spawn wolf"},
	} {
		step.change()
		g.Step(1)
		alice.heard(step.event)
	}
	assert.Equal(t, "cave", servertest.Copy(alice.Client, wolf).Scene())
	assert.Equal(t, identity.Team(2), servertest.Copy(alice.Client, wolf).Team())
}

func TestComingIntoViewBringsTheCurrentState(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice, wolf := g.join("alice", 0), g.spawn("wolf", far)
		for health := range int32(3) {
			wolf.Health.Set(10 + health)
			g.Step(1)
		}
		g.move(alice.hero, far)
		g.Step(1)
		wolf.Health.Set(20)
		g.Step(2)
		alice.heard("spawn wolf", "wolf health 12>20")
	})
}

func TestWalkingAmongWatchedCellsIsNoRespawn(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice := g.join("alice", 0)
		wolf := g.show("wolf", alice)
		for i, at := range [][2]float64{{0, 12}, {0, -3}, {-8, -3}, {-8, -12}, {105, 112}, {112, 105}} {
			g.move(alice.hero, at[0])
			g.move(wolf, at[1])
			wolf.Health.Set(int32(i + 1))
			g.Step(1)
			alice.heard(fmt.Sprintf("wolf health %d>%d", i, i+1))
			assert.InDelta(t, at[1], servertest.Copy(alice.Client, wolf).Position().X, 0.01)
		}
	})
}

func TestSeenForManyReasonsGetsEachChangeOnce(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice := g.join("alice", 0)
		wolf := g.show("wolf", alice)
		g.must(g.AddObserver(wolf, alice.Conn), g.AssignClientAuthority(wolf, alice.Conn), g.AddViewpoint(alice.Conn, wolf))
		for i, visibility := range []identity.Visibility{identity.DefaultVisibility, identity.ForceShown, identity.DefaultVisibility} {
			g.Step(1)
			alice.take()
			wolf.SetVisibility(visibility)
			wolf.Health.Set(int32(i + 1))
			g.must(g.RPC(wolf, Say{"grr"}))
			g.Step(1)
			alice.heard(fmt.Sprintf("wolf health %d>%d", i, i+1), "wolf says grr")
		}
	})
}

func TestForceShownIsInTheFirstFrameOfADistantPlayer(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		g.spawn("scoreboard", 0).SetVisibility(identity.ForceShown)
		alice := g.connect(netclient.Config{})
		g.must(g.AddPlayerForConnection(alice.Conn, g.newHero("alice", far)))
		g.Step(1)
		alice.heard("spawn scoreboard", "spawn alice", "+own alice", "+player alice")
	})
}

func TestForceShownPlayerSeesNoMoreThanOthers(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice, king := g.join("alice", 0), g.join("king", far)
		king.hero.SetVisibility(identity.ForceShown)
		g.spawn("wolf", near)
		g.Step(1)
		alice.holds("alice", "king", "wolf")
		king.holds("king")
	})
}

func TestReadyWithoutAViewpointGetsOnlyMessages(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice := g.join("alice", 0)
		before := g.show("before", alice)
		before.SetVisibility(identity.ForceShown)
		lobby, loading := g.connect(netclient.Config{}), g.connect(netclient.Config{ManualReady: true})
		assert.True(t, lobby.Conn.IsReady())
		assert.False(t, loading.Conn.IsReady())
		alice.heard()

		after := g.spawn("after", 0)
		g.must(g.AssignClientAuthority(after, lobby.Conn), g.AddObserver(before, lobby.Conn), g.RPC(before, Say{"hi"}))
		g.must(g.Broadcast(Say{"all"}), g.Send(loading.Conn, Say{"you"}))
		g.Step(1)
		lobby.heard("message all")
		loading.heard("message all", "message you")
		alice.heard("spawn after", "before says hi", "message all")
	})
}

func TestOneWaySightIsReportedAsOfTheLastTick(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice, bob := g.joinPair()
		check := func(aliceSees, bobSees []string) {
			t.Helper()
			for p, want := range map[*peer][]string{alice: aliceSees, bob: bobSees} {
				p.holds(want...)
				assert.Equal(t, want, names(p.Conn.Observing()))
				for hero := range netserver.Objects[*Hero](g.Server) {
					seen := slices.Contains(want, nameOf(hero))
					assert.Equal(t, seen, p.Conn.Sees(hero))
					assert.Equal(t, seen, slices.Contains(slices.Collect(g.Observers(hero)), p.Conn))
				}
			}
		}
		both := []string{"alice", "bob"}
		bob.hero.SetVisibility(identity.ForceHidden)
		check(both, both)
		g.Step(1)
		check([]string{"alice"}, both)

		g.move(bob.hero, far)
		g.spawn("wolf", near)
		assert.Equal(t, []string{"alice", "wolf"}, names(g.SeenBy(alice.hero)), "a query about now disturbs nothing")
		check([]string{"alice"}, both)
		g.Step(1)
		check([]string{"alice", "wolf"}, []string{"bob"})
	})
}

func TestClientTellsABirthFromComingIntoView(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice, old := g.join("alice", 0), g.spawn("old", far)
		g.Step(1)
		g.move(old, near)
		cub := g.spawn("cub", near)
		g.Step(1)
		assert.True(t, alice.Born(servertest.Copy(alice.Client, cub)))
		assert.False(t, alice.Born(servertest.Copy(alice.Client, old)))

		g.must(g.SetClientNotReady(alice.Conn), g.SetClientReady(alice.Conn))
		g.Step(1)
		assert.False(t, alice.Born(servertest.Copy(alice.Client, cub)))
	})
}

func TestClientIsToldWhyAnObjectLeaves(t *testing.T) {
	for why, cause := range map[string]func(g *game, p *peer, wolf *Unit){
		"left view":    func(g *game, _ *peer, wolf *Unit) { g.move(wolf, far) },
		"unspawned":    func(g *game, _ *peer, wolf *Unit) { g.must(g.Unspawn(wolf)) },
		"destroyed":    func(g *game, _ *peer, wolf *Unit) { g.must(g.Destroy(wolf)) },
		"not ready":    func(g *game, p *peer, _ *Unit) { g.must(g.SetClientNotReady(p.Conn)) },
		"disconnected": func(_ *game, p *peer, _ *Unit) { p.Conn.Kick(0, "") },
	} {
		t.Run(why, func(t *testing.T) {
			eachClient(t, func(t *testing.T, g *game) {
				alice := g.join("alice", 0)
				cause(g, alice, g.show("wolf", alice))
				g.Step(1)
				assert.Contains(t, alice.take(), "wolf "+why)
			})
		})
	}
}

func TestTeamOnlyNarrowsTheManagerToThePlayersOfOneTeam(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice, bob := g.joinPair()
		alice.hero.SetTeam(1)
		bob.hero.SetTeam(2)
		loot := g.spawn("loot", near)
		loot.SetVisibility(identity.TeamOnly)
		for _, step := range []struct {
			story      string
			change     func()
			alice, bob bool
		}{
			{"it has no team", func() {}, false, false},
			{"it joins a team", func() { loot.SetTeam(1) }, true, false},
			{"bob looks through alice", func() { g.must(g.AddViewpoint(bob.Conn, alice.hero)) }, true, false},
			{"bob joins the team", func() { bob.hero.SetTeam(1) }, true, true},
			{"alice leaves it", func() { alice.hero.SetTeam(identity.NoTeam) }, false, true},
			{"it is out of range", func() { g.move(loot, far) }, false, false},
			{"it is pinned to alice", func() { g.must(g.AddObserver(loot, alice.Conn)) }, true, false},
		} {
			step.change()
			g.Step(1)
			assert.Equal(t, []bool{step.alice, step.bob}, []bool{alice.Sees(loot), bob.Sees(loot)}, step.story)
		}
	})
}

func TestARestrictedObjectTellsItsEndOnlyToThoseWhoMaySeeIt(t *testing.T) {
	for name, restrict := range map[string]func(g *game, u *Unit, to *peer){
		"team": func(_ *game, u *Unit, to *peer) {
			u.SetVisibility(identity.TeamOnly)
			u.SetTeam(1)
			to.hero.SetTeam(1)
		},
		"pinned": func(g *game, u *Unit, to *peer) {
			u.SetVisibility(identity.PinnedOnly)
			g.must(g.AddObserver(u, to.Conn))
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := gridGame(t)
			alice, bob := g.joinPair()
			trade := g.show("trade", alice, bob)
			restrict(g, trade, alice)
			trade.Health.Set(7)
			g.must(g.RPC(trade, Say{"done"}), g.Destroy(trade))
			g.Step(1)
			alice.heard("trade health 0>7", "trade says done", "trade destroyed")
			bob.heard("trade left view")
		})
	}
}

func TestLootAndTradeAsTheManualHasThem(t *testing.T) {
	g := gridGame(t)
	alice, bob := g.joinPair()
	carol := g.join("carol", 2)
	const party = 4
	carol.hero.SetTeam(party)
	srv, buyer, seller, loot, trade := g.Server, alice.Conn, bob.Conn, g.spawn("loot", near), g.newUnit("trade", far)
	check := func(err error) { g.must(err) }

	loot.SetTeam(party)
	loot.SetVisibility(identity.TeamOnly)

	trade.SetVisibility(identity.PinnedOnly)
	check(srv.Spawn(trade))
	check(srv.AddObserver(trade, buyer))
	check(srv.AddObserver(trade, seller))

	g.Step(1)
	alice.holds("alice", "bob", "carol", "trade")
	bob.holds("alice", "bob", "carol", "trade")
	carol.holds("alice", "bob", "carol", "loot")
}

package drawing

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/linkmodel"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// longDelay leaves room to tell what is immediate, after soon, from what is drawn.
var longDelay = netclient.Config{Timeline: true, Interpolation: netclient.Interpolation{MinDelay: 500 * ms}}

const soon = 100 * ms

// onTimeline runs a test for a remote client and a host that have longDelay, and record what they hear.
func onTimeline(t *testing.T, test func(*game, *player)) {
	fixture.RemoteAndHost(t, func(t *testing.T, host bool) {
		play(t, netserver.Config{}, func(g *game) {
			p := g.join(seat{host: host, link: roundTrip(60 * ms).link, config: longDelay, setup: record})
			g.run(2 * time.Second)
			p.events.Take()
			test(g, p)
		})
	})
}

func record(p *player) {
	c, add := p.Client, p.events.Add
	netclient.OnSpawn(c, func(o *thing) {
		add("spawn")
		netclient.OnChange(c, &o.Health, func(old, now int32) { add("health %d>%d", old, now) })
	})
	netclient.OnSpawn(c, func(o *hero) {
		netclient.OnChange(c, &o.Health, func(old, now int32) { add("hero's health %d>%d", old, now) })
	})
	netclient.OnDespawn(c, func(_ *thing, why netclient.Departure) { add("%v", why) })
	netclient.OnAuthority(c, func(_ *thing, owned bool) { add("owned %v", owned) })
	netclient.OnLocalPlayer(c, func(_ *hero, local bool) { add("player %v", local) })
	netclient.Handle(c, func(m note) { add("message %s", m.Text) })
	netclient.Handle(c, func(m whisper) { add("unreliable message %s", m.Text) })
	netclient.HandleRPC(c, func(_ identity.Object, m note) { add("rpc %s", m.Text) })
	netclient.HandleRPC(c, func(_ identity.Object, m whisper) { add("unreliable rpc %s", m.Text) })
	c.OnScene(func(scene string, _ func()) { add("scene %s", scene) })
	c.OnDisconnect(func(error) { add("disconnect") })
}

// expectAfter plays on for d, and checks what p has heard.
func (p *player) expectAfter(d time.Duration, want ...string) {
	p.game.t.Helper()
	p.game.run(d)
	p.events.Expect(p.game.t, want...)
}

// fireBolt has a bolt fly 20 units at 40 a second. It returns how long p shows it standing at the
// muzzle, and how far from the target p last draws it.
func fireBolt(g *game, p *player) (hangs time.Duration, short float64) {
	const speed, target = 40.0, 20.0
	bolt := new(thing)
	g.inTick(func() { g.ok(g.Spawn(bolt)) })
	camera := p.watch(bolt)
	for tick := 1.0; tick <= 15; tick++ {
		g.inTick(func() {
			if g.ok(bolt.SetPosition(identity.Vec3{X: speed * tick / 30})); tick == 15 {
				g.ok(g.Destroy(bolt))
			}
		})
	}
	g.run(time.Second)
	for _, f := range camera.film {
		if f.position.X == 0 {
			hangs += frameLength
		}
	}
	return hangs, target - camera.film[len(camera.film)-1].position.X
}

func TestABoltLeavesTheMuzzleAtOnceAndReachesItsTarget(t *testing.T) {
	for name, s := range map[string]seat{"host": {host: true}, "clean": roundTrip(100 * ms), "jitter": {link: linkmodel.Config{Latency: 50 * ms, Jitter: 60 * ms}}} {
		for _, timeline := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, timeline %v", name, timeline), func(t *testing.T) {
				play(t, netserver.Config{}, func(g *game) {
					s.config.Timeline = timeline
					p := g.join(s)
					var end identity.Vec3
					netclient.OnDespawn(p.Client, func(o *thing, _ netclient.Departure) { end, _ = p.Interpolated(o) })
					g.run(3 * time.Second)
					hangs, short := fireBolt(g, p)
					g.t.Logf("it hangs for %v, and is last drawn %.2f units short", hangs.Round(ms), short)
					if !timeline {
						assert.Greater(g.t, short, 1.0)
						return
					}
					assert.Zero(g.t, hangs)
					assert.InDelta(g.t, 0, short, 1.05*40*frameLength.Seconds(), "within a drawn frame")
					assert.InDelta(g.t, 20, end.X, 0.01)
				})
			})
		}
	}
}

func TestAFriendIsNeverDrawnInTheDungeonAtHerTownCoordinates(t *testing.T) {
	dungeon := identity.Vec3{X: 500}
	enter := func(g *game, h *hero) {
		h.SetScene("dungeon")
		g.ok(h.Teleport(dungeon))
	}
	for name, script := range map[string]func(g *game, me, friend *hero){
		"together": func(g *game, me, friend *hero) { g.inTick(func() { enter(g, me); enter(g, friend) }) },
		"she leads": func(g *game, me, friend *hero) {
			g.inTick(func() { enter(g, friend) })
			g.inTick(func() { enter(g, me) })
		},
		"she follows": func(g *game, me, friend *hero) {
			g.inTick(func() { enter(g, me) })
			g.inTick(func() { enter(g, friend) })
		},
		"she goes alone": func(g *game, me, friend *hero) {
			g.ok(g.AddObserver(friend, g.Owner(me)))
			g.inTick(func() { enter(g, friend) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, netserver.Config{}, func(g *game) {
				me, friend := g.join(seat{link: jittery.link, config: netclient.Config{Timeline: true}}), g.join(jittery)
				g.run(2 * time.Second)
				arrived := false
				me.frame = func() {
					if her, ok := identity.RefTo(friend.hero).Get(me); ok {
						drawn, _ := me.Interpolated(her)
						arrived = drawn == dungeon
						require.Equal(g.t, her.Scene() == "dungeon", arrived)
						require.True(g.t, arrived || copyOf(me, me.hero).Scene() == "", "the town is drawn around a player who is in the dungeon")
					}
				}
				script(g, me.hero, friend.hero)
				g.run(time.Second)
				assert.True(g.t, arrived)
			})
		})
	}
}

func TestEverythingHappensInTheFirstFrameThatDrawsItsTick(t *testing.T) {
	onTimeline(t, func(g *game, p *player) {
		o := new(thing)
		for _, c := range []struct {
			act  func()
			want []string
		}{
			{func() { g.ok(g.Spawn(o), g.RPC(o, whisper{"a"})) }, []string{"spawn", "unreliable rpc a"}},
			{func() {
				g.ok(g.Broadcast(whisper{"d"}), g.RPC(o, note{"b"}), g.Broadcast(note{"c"}))
				o.Health.Set(1)
			}, []string{"health 0>1", "rpc b", "message c", "unreliable message d"}},
			{func() {
				o.Health.Set(2)
				g.ok(g.Broadcast(note{"f"}), g.RPC(o, note{"e"}), g.Destroy(o))
			}, []string{"health 1>2", "rpc e", "destroyed", "message f"}},
		} {
			at := g.inTick(c.act)
			for p.drawnTime() < at {
				p.events.Expect(g.t)
				g.run(frameLength)
			}
			p.events.Expect(g.t, c.want...)
		}
	})
}

func TestGettersTellTheDrawnTick(t *testing.T) {
	play(t, netserver.Config{}, func(g *game) {
		p, o := g.join(seat{link: jittery.link, config: longDelay}), g.runner()
		usual := g.update
		g.update = func() { usual(); o.Health.Set(int32(g.TickNumber())) }
		g.run(2 * time.Second)
		p.frame = func() {
			seen, tick := copyOf(p, o), p.drawnTime()/g.tickLength
			require.EqualValues(g.t, tick, seen.Health.Get())
			require.InDelta(g.t, runSpeed*float64(tick)/30, seen.Position().X, 0.01)
			require.Greater(g.t, p.TickNumber(), uint64(tick)+10, "which is still the latest frame's")
		}
		g.run(time.Second)
	})
}

func TestWhatTheClientOwnsAndRepliesAreImmediate(t *testing.T) {
	onTimeline(t, func(g *game, p *player) {
		netserver.HandleRequest(g.Server, func(c *netserver.Conn, m note, reply func(note, error)) {
			g.ok(g.Send(c, note{"before"}))
			reply(m, map[string]error{"bad": assert.AnError}[m.Text])
		})
		for _, text := range []string{"good", "bad"} {
			g.ok(netclient.Request(p.Client, note{text}, func(m note, err error) { p.events.Add("reply %s %v", m.Text, err == nil) }))
		}
		p.expectAfter(2*soon, "reply good true", "reply  false")

		o := new(thing)
		g.inTick(func() {
			p.hero.Health.Set(5)
			g.ok(g.Spawn(o), g.AssignClientAuthority(o, p.conn), g.RPC(p.hero, note{"a"}), g.RPC(o, whisper{"b"}))
		})
		p.expectAfter(soon, "spawn", "owned true", "hero's health 0>5", "rpc a", "unreliable rpc b")
		g.inTick(func() { g.ok(g.Destroy(o)) })
		p.expectAfter(soon, "owned false", "destroyed")
		p.expectAfter(time.Second, "message before", "message before")
	})
}

func TestAnObjectThatTheClientGainsCatchesUpFirst(t *testing.T) {
	onTimeline(t, func(g *game, p *player) {
		o, other := new(thing), new(thing)
		g.inTick(func() { g.ok(g.Spawn(o), g.Spawn(other)) })
		g.inTick(func() { o.Health.Set(1); g.ok(g.RPC(o, note{"a"}), g.RPC(o, whisper{"b"})) })
		g.inTick(func() { o.Health.Set(2); o.Coins.Set(9); g.ok(g.AssignClientAuthority(o, p.conn)) })
		p.expectAfter(soon, "spawn", "health 0>1", "rpc a", "unreliable rpc b", "owned true", "health 1>2")
		assert.EqualValues(g.t, 9, copyOf(p, o).Coins.Get())
		assert.False(g.t, p.sees(other))

		g.inTick(func() { o.Health.Set(3); g.ok(g.RemoveClientAuthority(o)) })
		g.inTick(func() { o.Health.Set(4) })
		p.expectAfter(soon, "owned false", "health 2>3")
		p.expectAfter(time.Second, "spawn", "health 3>4")
	})
}

func TestAReferenceResolvesOnceItsObjectIsDrawn(t *testing.T) {
	onTimeline(t, func(g *game, p *player) {
		a, b := new(thing), new(thing)
		netclient.OnSpawn(p.Client, func(o *thing) {
			_, ok := o.Twin.Get().Get(p)
			p.events.Add("twin %v", ok)
		})
		g.inTick(func() {
			g.ok(g.Spawn(a), g.Spawn(b))
			a.Twin.Set(identity.RefTo(b))
			b.Twin.Set(identity.RefTo(a))
			p.hero.Target.Set(identity.RefTo(a))
		})
		g.run(soon)
		target := copyOf(p, p.hero).Target.Get()
		require.Equal(g.t, identity.RefTo(a), target)
		_, ok := target.Get(p)
		assert.False(g.t, ok)
		p.expectAfter(time.Second, "spawn", "twin true", "spawn", "twin true")
		_, ok = target.Get(p)
		assert.True(g.t, ok)
	})
}

func TestEnteringAndLeavingTheWorldDoNotWait(t *testing.T) {
	onTimeline(t, func(g *game, p *player) {
		spawnThing(g).SetScene("cave")
		g.inTick(func() { g.ok(g.RPC(spawnThing(g), note{"a"})) })
		g.inTick(func() { g.ok(g.ChangeScene(p.conn, "cave")) })
		p.expectAfter(2*soon, "spawn", "rpc a", "player false", "not ready", "scene cave", "spawn", "player true")
		g.inTick(func() { g.ok(g.Broadcast(note{"b"})) })
		g.inTick(func() { g.ok(g.SetClientNotReady(p.conn)) })
		p.expectAfter(soon, "message b", "player false", "not ready")
	})
}

func TestPendingSpawnsCountsThoseThatAreNotDrawnYet(t *testing.T) {
	play(t, netserver.Config{SpawnsPerTick: 2}, func(g *game) {
		for range 20 {
			spawnThing(g)
		}
		p := g.join(seat{config: longDelay})
		p.frame = func() {
			held := 0
			for range netclient.Objects[*thing](p.Client) {
				held++
			}
			require.Equal(g.t, 20, held+p.PendingSpawns())
		}
		g.run(time.Second)
		assert.Zero(g.t, p.PendingSpawns())
	})
}

func TestTheEndOfAConnectionComesAfterAllThatWasSent(t *testing.T) {
	onTimeline(t, func(g *game, p *player) {
		netclient.OnSpawn(p.Client, func(*thing) { assert.True(g.t, p.IsConnected()) })
		g.inTick(func() { g.ok(g.RPC(spawnThing(g), note{"a"})) })
		g.inTick(func() { g.ok(g.Broadcast(note{"goodbye"})); p.conn.Kick(1, "") })
		p.expectAfter(soon, "spawn", "rpc a", "message goodbye", "player false", "disconnected", "disconnect")
		require.ErrorIs(g.t, p.err, transport.ErrKicked)
	})
}

func TestCloseDropsWhatIsQueued(t *testing.T) {
	onTimeline(t, func(g *game, p *player) {
		netclient.OnSpawn(p.Client, func(*thing) { p.Close() })
		g.inTick(func() { spawnThing(g) })
		g.inTick(func() { spawnThing(g) })
		p.nextFrame = p.nextFrame.Add(600 * ms) // so that both are due in one Tick
		p.expectAfter(time.Second, "spawn", "player false", "disconnected", "disconnect")
	})
}

func TestAPanicInADelayedCallbackLosesNothing(t *testing.T) {
	onTimeline(t, func(g *game, p *player) {
		netclient.OnSpawn(p.Client, func(*thing) { panic("boom") })
		o := new(thing)
		g.inTick(func() { g.ok(g.Spawn(o)) })
		g.inTick(func() { spawnThing(g); o.Health.Set(1) })
		g.inTick(func() { g.ok(g.AssignClientAuthority(o, p.conn)) })
		p.nextFrame = p.nextFrame.Add(time.Hour)
		g.run(600 * ms)
		assert.PanicsWithValue(g.t, "boom", func() { _ = p.Tick() })
		p.events.Expect(g.t, "spawn", "health 0>1", "owned true", "spawn")
	})
}

func TestAResumeGoesByTheFramesReceived(t *testing.T) {
	play(t, netserver.Config{ResumeWindow: time.Minute}, func(g *game) {
		var link transport.Conn
		config := netclient.Config{Timeline: true, Interpolation: netclient.Interpolation{MinDelay: 2 * time.Second}}
		p := g.join(seat{link: jittery.link, config: config, setup: record, wrap: func(c transport.Conn) transport.Conn { link = c; return c }})
		o, doomed, resumes := spawnThing(g), spawnThing(g), 0
		p.OnResume(func() { resumes++ })
		g.run(3 * time.Second)
		assert.InDelta(g.t, 100*ms, p.RTT(), float64(25*ms), "acknowledgements are not delayed")
		p.events.Take()

		g.inTick(func() { o.Health.Set(1); g.ok(g.RPC(o, note{"received"})) })
		p.expectAfter(soon)
		p.line.Cut()
		g.inTick(func() { o.Health.Set(2); g.ok(g.RPC(o, note{"lost"})) })
		link.Close(&transport.CloseError{Reason: transport.ErrTimeout})
		p.line.Restore()
		g.inTick(func() { o.Health.Set(3); o.Glow.Set(4); g.ok(g.Destroy(doomed)) })
		g.run(3 * time.Second)
		require.Equal(g.t, 1, resumes)
		p.events.Expect(g.t, "health 0>1", "rpc received", "health 1>2", "rpc lost", "destroyed", "health 2>3")
		seen := copyOf(p, o)
		assert.InDelta(g.t, 4, netclient.InterpolatedField(p.Client, seen, &seen.Glow), 0)
	})
}

func TestAHostsPooledObjectLeavesBeforeItComesAgain(t *testing.T) {
	onTimeline(t, func(g *game, p *player) {
		pooled, other := spawnThing(g), new(thing)
		p.expectAfter(time.Second, "spawn")
		g.inTick(func() { g.ok(g.Unspawn(pooled), g.Spawn(other)) })
		g.inTick(func() { g.ok(g.Spawn(pooled)) })
		g.inTick(func() { g.ok(g.Unspawn(pooled), g.Spawn(pooled), g.AssignClientAuthority(pooled, p.conn)) })
		if !p.host {
			p.expectAfter(soon, "spawn", "owned true")
			return
		}
		p.expectAfter(soon, "unspawned", "spawn", "unspawned", "spawn", "owned true")
		p.expectAfter(time.Second, "spawn")
		assert.Same(g.t, pooled, copyOf(p, pooled))
		assert.Same(g.t, other, copyOf(p, other))
		assert.True(g.t, p.Owns(pooled))
	})
}

func TestPastItsLimitTheQueueIsAppliedEarly(t *testing.T) {
	play(t, netserver.Config{}, func(g *game) {
		p := g.join(seat{config: netclient.Config{Timeline: true, Interpolation: netclient.Interpolation{MinDelay: 10 * time.Second}}})
		heard, megabyte := 0, note{strings.Repeat("x", 1<<20)}
		netclient.Handle(p.Client, func(note) { heard++ })
		for range 70 {
			g.inTick(func() { g.ok(g.Broadcast(megabyte)) })
		}
		g.run(soon)
		assert.Equal(g.t, 70-63, heard)
		g.run(11 * time.Second)
		assert.Equal(g.t, 70, heard)
	})
}

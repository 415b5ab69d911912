package netserver_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
)

func TestCallbacksOfAFrameComeInOrder(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice := g.join("alice", 0)
		early, elder, younger := g.spawn("early", far), g.show("elder", alice), g.show("younger", alice)

		// The server does it all in about the opposite order.
		g.must(g.Send(alice.Conn, Say{"first"}), g.RPC(younger, Say{"second"}), g.RPC(elder, Say{"third"}), g.Broadcast(Say{"fourth"}))
		younger.Health.Set(1)
		elder.Mood.Set("calm")
		elder.Health.Set(2)
		g.must(g.AssignClientAuthority(younger, alice.Conn), g.AssignClientAuthority(elder, alice.Conn), g.RPC(alice.hero, Say{"farewell"}))
		alice.hero.Health.Set(-1)
		g.must(g.ReplacePlayerForConnection(alice.Conn, g.newHero("heir", 0), netserver.DestroyPlayer))
		g.must(g.AssignClientAuthority(g.spawn("late", near), alice.Conn))
		g.move(early, near)
		g.Step(1)
		alice.heard(
			"alice health 0>-1", "alice says farewell", "-player alice", "-own alice", "alice destroyed",
			"spawn early", "spawn late", "+own late", "spawn heir", "+own heir", "+player heir",
			"+own elder", "+own younger", "elder health 0>2", "elder mood >calm", "younger health 0>1",
			"message first", "younger says second", "elder says third", "message fourth",
		)
	})
}

func TestFrameIsWholeBeforeAnyCallback(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice, seen := g.join("alice", 0), &diary{t: t}
		doomed, client := g.show("doomed", alice), alice.Client.Client
		netclient.OnDespawn(client, func(u *Unit, _ netclient.Departure) {
			seen.note("%s goes from %v", nameOf(u), names(netclient.Objects[actor](client)))
		})
		netclient.OnSpawn(client, func(u *Unit) {
			if friend, ok := u.Friend.Get().Get(client); ok {
				seen.note("%s knows %s at health %d", nameOf(u), nameOf(friend), client.LocalPlayer().(*Hero).Health.Get())
			}
		})
		romeo, juliet := g.spawn("romeo", near), g.spawn("juliet", near)
		romeo.Friend.Set(identity.RefTo(juliet))
		juliet.Friend.Set(identity.RefTo(romeo))
		alice.hero.Health.Set(9)
		g.must(g.Destroy(doomed))
		g.Step(1)
		seen.heard("doomed goes from [alice juliet romeo]", "romeo knows juliet at health 9", "juliet knows romeo at health 9")
	})
}

func TestRPCGoesToWhoSeesAtTheEndOfTheTick(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice, bob := g.join("alice", 0), g.join("bob", far)
		wolf := g.show("wolf", alice)
		g.must(g.RPC(wolf, Say{"howl"}), g.RPC(g.spawn("cub", near), Say{"yip"}))
		g.move(wolf, far)
		g.Step(1)
		alice.heard("wolf left view", "spawn cub", "cub says yip")
		bob.heard("spawn wolf", "wolf says howl")
	})
}

func TestLastWordsReachOnlyThoseWhoHeldTheObject(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice, newcomer := g.join("alice", 0), g.join("newcomer", far)
		for fate, remove := range map[string]func(identity.Object) error{"unspawned": g.Unspawn, "destroyed": g.Destroy} {
			g.move(newcomer.hero, far)
			bomb := g.show("bomb", alice)
			held := servertest.Copy(alice.Client, bomb)
			newcomer.take()
			g.move(newcomer.hero, 1)
			g.move(bomb, near+1)
			bomb.Mood.Set("lit")
			g.must(g.RPC(bomb, Say{"boom"}), remove(bomb))
			g.Step(1)
			alice.heard("bomb mood >lit", "bomb says boom", "bomb "+fate, "spawn newcomer")
			newcomer.heard("spawn alice")
			assert.InDelta(t, near+1, held.Position().X, 0.01)
		}
	})
}

func TestLastWordsOfAHiddenObjectReachOnlyItsOwner(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice, bob := g.joinPair()
		trap := g.spawn("trap", near)
		g.must(g.AssignClientAuthority(trap, alice.Conn))
		g.show("bystander", alice, bob)
		trap.Mood.Set("sprung")
		trap.SetVisibility(identity.ForceHidden)
		g.must(g.RPC(trap, Say{"snap"}), g.Destroy(trap))
		g.Step(1)
		alice.heard("trap mood >sprung", "trap says snap", "-own trap", "trap destroyed")
		bob.heard("trap left view")
	})
}

func TestHandlerSeesTheWritesBeforeItsCall(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		seen, hero := &diary{t: t}, g.newHero("alice", 0)
		alice, err := g.JoinWith(servertest.Options{Host: g.host, Setup: func(c *netclient.Client) {
			netclient.HandleRPC(c, func(h *Hero, _ Say) { seen.note("rpc at %d", h.Health.Get()) })
			netclient.Handle(c, func(Say) { seen.note("message at %d", c.LocalPlayer().(*Hero).Health.Get()) })
		}})
		g.must(err)
		g.must(g.AddPlayerForConnection(alice.Conn, hero))
		g.Step(1)
		hero.Health.Set(3)
		g.must(g.RPC(hero, Say{}), g.Send(alice.Conn, Say{}))
		g.Step(1)
		seen.heard("rpc at 3", "message at 3")
	})
}

func TestPooledObjectStopsAndThenStarts(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice := g.join("alice", 0)
		arrow := g.show("arrow", alice)
		arrow.Health.Set(4)
		g.must(g.RPC(arrow, Say{"thud"}), g.Unspawn(arrow))
		*arrow = Unit{}
		arrow.Name.Set("unseen")
		g.must(g.Spawn(arrow), g.RPC(arrow, Say{"nothing"}), g.Unspawn(arrow))
		arrow.Name.Set("bolt")
		g.must(g.Spawn(arrow), g.RPC(arrow, Say{"twang"}))
		g.Step(1)
		alice.heard("arrow health 0>4", "arrow says thud", "arrow unspawned", "spawn bolt", "bolt says twang")
		arrow.Health.Set(1)
		g.Step(1)
		alice.heard("bolt health 0>1")
	})
}

func TestInitialStateFiresNoHookAndTheLastWriteTravels(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice, wolf := g.join("alice", 0), g.newUnit("wolf", near)
		netclient.OnSpawn(alice.Client.Client, func(u *Unit) { alice.note("starts %s with %d", u.Mood.Get(), u.Health.Get()) })
		wolf.Mood.Set("calm")
		g.must(g.Spawn(wolf))
		wolf.Health.Set(10)
		g.Step(2)
		alice.heard("spawn wolf", "starts calm with 10")
		for _, health := range []int32{9, 3, 6} {
			wolf.Health.Set(health)
		}
		g.Step(2)
		alice.heard("wolf health 10>6")
	})
}

func TestJoiningInTheTickOfAWriteTakesNothingFromOthers(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice, bob := g.join("alice", 0), g.connect(netclient.Config{})
		wolf := g.show("wolf", alice)
		wolf.Health.Set(5)
		g.must(g.AddPlayerForConnection(bob.Conn, g.newHero("bob", 1)))
		wolf.Mood.Set("wary")
		g.Step(1)
		alice.heard("spawn bob", "wolf health 0>5", "wolf mood >wary")
		bob.take()
		wolf.Health.Set(7)
		wolf.Mood.Set("calm")
		g.Step(1)
		alice.heard("wolf health 5>7", "wolf mood wary>calm")
		bob.heard("wolf health 5>7", "wolf mood wary>calm")
	})
}

func TestHugeWorldArrivesWholeAtJoin(t *testing.T) {
	const count = 100_000
	g := newGame(t, netserver.Config{Limits: netserver.Limits{SendQueueBytes: 64 << 10}})
	for i := range int32(count) {
		g.spawn("a pebble on the beach", 0).Health.Set(i + 1)
	}
	for _, host := range []bool{false, true} {
		c, err := g.JoinWith(servertest.Options{Host: host})
		g.must(err)
		sentBefore := g.Stats().BytesSent
		g.must(g.AddPlayerForConnection(c.Conn, &Hero{}))
		c.Paused = true // the frame waits in the queue, far past its limit
		g.Step(3)
		c.Paused = false
		g.Step(1)
		g.must(c.Tick())
		assert.Greater(t, g.Stats().BytesSent-sentBefore, uint64(2<<20))
		intact := 0
		for u := range netclient.Objects[*Unit](c.Client) {
			if identity.NetID(u.Health.Get()) == u.NetID() {
				intact++
			}
		}
		assert.Equal(t, count, intact)
	}
}

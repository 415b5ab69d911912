package netserver_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport"
)

func TestAddingAPlayerBindsReadiesAndSpawns(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		bob, alice := g.join("bob", 1), g.connect(netclient.Config{ManualReady: true})
		hero := g.newHero("alice", 0)
		g.must(g.AddPlayerForConnection(alice.Conn, hero))
		assert.True(t, hero.IsSpawned())
		assert.True(t, alice.Conn.IsReady())
		assert.Same(t, hero, alice.Conn.Player())
		assert.Same(t, alice.Conn, g.Owner(hero))

		g.spawn("younger", near)
		g.Step(1)
		alice.heard("spawn bob", "spawn younger", "spawn alice", "+own alice", "+player alice")
		bob.heard("spawn alice", "spawn younger")
		assert.Same(t, servertest.Copy(alice.Client, hero), alice.LocalPlayer())
		assert.False(t, bob.Owns(servertest.Copy(bob.Client, hero)))
	})
}

func TestASpawnedObjectBecomesAPlayerWithoutRespawning(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		bob, alice := g.join("bob", 1), g.connect(netclient.Config{})
		wolf := g.show("wolf", bob)
		id := wolf.NetID()
		g.must(g.AddPlayerForConnection(alice.Conn, wolf))
		g.Step(1)
		assert.Equal(t, id, wolf.NetID())
		alice.heard("spawn bob", "spawn wolf", "+own wolf", "+player wolf")
		bob.heard()
	})
}

func TestReplacingAPlayerLeavesExactlyOne(t *testing.T) {
	arrival := []string{"spawn heir", "+own heir", "+player heir"}
	for name, c := range map[string]struct {
		how                netserver.Disposal
		before, after, bob []string
	}{
		"kept owned":   {netserver.KeepOwned, []string{"-player alice"}, nil, nil},
		"kept unowned": {netserver.KeepUnowned, []string{"-player alice"}, []string{"-own alice"}, nil},
		"unspawned":    {netserver.UnspawnPlayer, []string{"-player alice", "-own alice", "alice unspawned"}, nil, []string{"alice unspawned"}},
		"destroyed":    {netserver.DestroyPlayer, []string{"-player alice", "-own alice", "alice destroyed"}, nil, []string{"alice destroyed"}},
	} {
		t.Run(name, func(t *testing.T) {
			eachClient(t, func(t *testing.T, g *game) {
				alice, bob := g.joinPair()
				heir := g.newHero("heir", 2)
				g.must(g.ReplacePlayerForConnection(alice.Conn, heir, c.how))
				g.Step(1)
				alice.heard(slices.Concat(c.before, arrival, c.after)...)
				bob.heard(append(c.bob, "spawn heir")...)
				assert.Same(t, heir, alice.Conn.Player())
				assert.Same(t, servertest.Copy(alice.Client, heir), alice.LocalPlayer())
				assert.Equal(t, c.how == netserver.KeepOwned, g.Owner(alice.hero) == alice.Conn)
				assert.Equal(t, c.bob == nil, alice.hero.IsSpawned())
			})
		})
	}
}

func TestReplacingWithAHeldObjectMovesThePlayerAndTheSight(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice, mount := g.join("alice", 0), g.spawn("mount", far)
		g.must(g.AssignClientAuthority(mount, alice.Conn))
		g.spawn("stable", far)
		g.show("wolf", alice)
		g.must(g.ReplacePlayerForConnection(alice.Conn, mount, netserver.KeepOwned))
		g.Step(1)
		alice.heard("wolf left view", "-player alice", "spawn stable", "+player mount")

		g.must(g.ReplacePlayerForConnection(alice.Conn, alice.hero, netserver.KeepOwned))
		g.must(g.ReplacePlayerForConnection(alice.Conn, mount, netserver.KeepOwned))
		g.must(g.ReplacePlayerForConnection(alice.Conn, mount, netserver.DestroyPlayer))
		g.Step(1)
		alice.heard()
	})
}

func TestLosingTheLastViewpointLeavesTheWorld(t *testing.T) {
	removal := func(how netserver.Disposal) func(*game, *peer) error {
		return func(g *game, p *peer) error { return g.RemovePlayerForConnection(p.Conn, how) }
	}
	for name, c := range map[string]struct {
		remove func(*game, *peer) error
		fate   string
	}{
		"kept unowned":       {removal(netserver.KeepUnowned), "alice left view"},
		"unspawned":          {removal(netserver.UnspawnPlayer), "alice unspawned"},
		"destroyed":          {removal(netserver.DestroyPlayer), "alice destroyed"},
		"destroyed directly": {func(g *game, p *peer) error { return g.Destroy(p.hero) }, "alice destroyed"},
	} {
		t.Run(name, func(t *testing.T) {
			eachClient(t, func(t *testing.T, g *game) {
				alice := g.join("alice", 0)
				g.show("wolf", alice)
				g.must(c.remove(g, alice))
				g.Step(1)
				alice.heard("-player alice", "-own alice", c.fate, "wolf left view")
				assert.Nil(t, alice.Conn.Player())
				assert.Nil(t, alice.LocalPlayer())
				assert.Nil(t, g.Owner(alice.hero))

				g.Step(3)
				g.must(g.AddPlayerForConnection(alice.Conn, g.newHero("heir", far)))
				g.Step(1)
				alice.heard("spawn heir", "+own heir", "+player heir")
			})
		})
	}
}

func TestNotReadyDespawnsAllAndKeepsOwnership(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice, bob := g.joinPair()
		g.must(g.SetClientNotReady(alice.Conn))
		g.Step(1)
		bob.hero.Health.Set(5)
		g.Step(3)
		alice.heard("-player alice", "-own alice", "alice not ready", "bob not ready")
		assert.False(t, alice.Conn.IsReady())
		assert.Same(t, alice.Conn, g.Owner(alice.hero))

		g.must(alice.Ready())
		g.Step(1)
		bob.hero.Health.Set(6)
		g.Step(1)
		alice.heard("spawn bob", "spawn alice", "+own alice", "+player alice", "bob health 5>6")
		bob.heard("bob health 0>5", "bob health 5>6")
	})
}

func TestNotReadyAndReadyInOneTickGivesTheWorldAfresh(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice, bob := g.joinPair()
		bob.hero.Health.Set(5)
		g.must(g.SetClientNotReady(alice.Conn), g.SetClientReady(alice.Conn))
		g.Step(1)
		bob.hero.Health.Set(6)
		g.Step(1)
		alice.heard("-player alice", "-own alice", "alice not ready", "bob not ready",
			"spawn bob", "spawn alice", "+own alice", "+player alice", "bob health 5>6")
	})
}

func TestJoinFiresOnceAndReadyEachTime(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		server := &diary{t: t}
		g.OnConnect(func(*netserver.Conn) { server.note("connect") })
		g.OnReady(func(*netserver.Conn) { server.note("ready") })
		g.OnJoin(func(c *netserver.Conn) error {
			server.note("join")
			return g.AddPlayerForConnection(c, g.newHero("alice", 0))
		})
		alice := g.connect(netclient.Config{ManualReady: true})
		g.Step(3)
		server.heard("connect")
		g.must(alice.Ready(), alice.Ready())
		g.Step(1)
		g.must(g.SetClientReady(alice.Conn))
		server.heard("join", "ready")
		alice.take()

		g.must(g.ChangeScene(alice.Conn, "cave"))
		g.Step(3)
		alice.heard("-player alice", "-own alice", "alice not ready", "scene cave")
		server.heard()
		g.must(alice.Ready())
		g.Step(1)
		server.heard("ready")
		alice.heard("spawn alice", "+own alice", "+player alice")
	})
}

func TestClientSaysReadyByItselfAfterASceneChange(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice := g.join("alice", 0)
		g.must(g.ChangeSceneForAll("cave"))
		g.Step(2)
		alice.heard("-player alice", "-own alice", "alice not ready", "scene cave", "spawn alice", "+own alice", "+player alice")
		assert.Equal(t, "cave", alice.hero.Scene())
		assert.Equal(t, "cave", g.join("latecomer", 0).hero.Scene())
	})
}

func TestJoinErrorTurnsTheClientAway(t *testing.T) {
	for name, c := range map[string]struct {
		err  error
		want transport.CloseError
	}{
		"a refusal is passed on":  {netserver.Refuse(7, "banned"), transport.CloseError{Reason: transport.ErrRefused, Code: 7, Text: "banned"}},
		"another error is hidden": {errors.New("database password"), transport.CloseError{Reason: transport.ErrRefused}},
	} {
		t.Run(name, func(t *testing.T) {
			g, server := gridGame(t), &diary{t: t}
			g.OnJoin(func(*netserver.Conn) error { return c.err })
			g.OnJoin(func(*netserver.Conn) error { server.note("second join"); return nil })
			g.OnReady(func(*netserver.Conn) { server.note("ready") })
			g.OnDisconnect(func(*netserver.Conn, error) { server.note("disconnect") })
			_, err := g.JoinWith(servertest.Options{})
			assert.Equal(t, &c.want, err)
			server.heard("disconnect")
		})
	}
}

func TestDisconnectCallbackSeesOwnedObjectsIntact(t *testing.T) {
	for reason, end := range map[transport.Reason]func(*game, *peer){
		transport.ErrClosed:   func(g *game, p *peer) { p.Close(); g.Step(1) },
		transport.ErrKicked:   func(g *game, p *peer) { p.Conn.Kick(1, "bye"); g.Step(1) },
		transport.ErrShutdown: func(g *game, _ *peer) { g.Close() },
	} {
		t.Run(reason.Error(), func(t *testing.T) {
			eachClient(t, func(t *testing.T, g *game) {
				alice, server := g.join("alice", 0), &diary{t: t}
				g.must(g.AssignClientAuthority(g.spawn("pet", near), alice.Conn))
				g.OnDisconnect(func(c *netserver.Conn, why error) {
					assert.ErrorIs(t, why, reason)
					assert.Equal(t, why, c.Err())
					server.note("save %s with %v", nameOf(c.Player()), names(c.Owned()))
				})
				netserver.OnDespawn(g.Server, func(a actor) { server.note("despawn %s", nameOf(a)) })
				end(g, alice)
				server.heard("save alice with [alice pet]", "despawn pet", "despawn alice")
			})
		})
	}
}

func TestReturningUserTakesOverWhatStayed(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice, bob := g.joinPair()
		g.must(g.AssignClientAuthority(g.show("pet", bob), alice.Conn))
		alice.hero.SetOutlivesOwner(true)
		alice.Close()
		g.Step(1)
		bob.heard("pet destroyed")
		require.True(t, alice.hero.IsSpawned())
		assert.Nil(t, g.Owner(alice.hero))

		again := g.connect(netclient.Config{})
		g.must(g.AddPlayerForConnection(again.Conn, alice.hero))
		g.Step(1)
		again.heard("spawn bob", "spawn alice", "+own alice", "+player alice")
		bob.heard()
	})
}

func TestSecondLoginTakesThePlayerOfAKickedOne(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		first, bob := g.joinPair()
		second := g.connect(netclient.Config{})
		first.Conn.Kick(0, "logged in elsewhere")
		g.must(g.RemovePlayerForConnection(first.Conn, netserver.KeepUnowned), g.AddPlayerForConnection(second.Conn, first.hero))
		g.Step(2)
		second.heard("spawn bob", "spawn alice", "+own alice", "+player alice")
		bob.heard()
		assert.ErrorIs(t, first.Tick(), transport.ErrKicked)
	})
}

func TestNetIDsCountFromOneAndAreNotReused(t *testing.T) {
	g := gridGame(t)
	first, pooled := g.spawn("first", near), g.spawn("pooled", near)
	assert.Equal(t, []identity.NetID{1, 2}, []identity.NetID{first.NetID(), pooled.NetID()})
	alice := g.join("alice", 0)

	first.SetVisibility(identity.ForceHidden)
	g.must(g.Unspawn(pooled))
	g.Step(2)
	first.SetVisibility(identity.DefaultVisibility)
	g.must(g.Spawn(pooled))
	g.Step(1)
	assert.Equal(t, identity.NetID(1), servertest.Copy(alice.Client, first).NetID())
	assert.Equal(t, identity.NetID(4), servertest.Copy(alice.Client, pooled).NetID())
	for _, world := range []identity.World{g, alice} {
		_, stale := world.Spawned(2)
		assert.False(t, stale)
	}
}

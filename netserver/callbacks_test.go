package netserver_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

func label(c *netserver.Conn) string {
	if c == nil {
		return "nobody"
	}
	return fmt.Sprint(c.ID())
}

// record notes the life of each object on the server.
func (g *game) record() *diary {
	d := &diary{t: g.t}
	netserver.OnSpawn(g.Server, func(a actor) { d.note("spawn %s", nameOf(a)) })
	netserver.OnDespawn(g.Server, func(a actor) { d.note("despawn %s", nameOf(a)) })
	netserver.OnOwnerChange(g.Server, func(a actor, old, now *netserver.Conn) {
		d.note("%s from %s to %s", nameOf(a), label(old), label(now))
	})
	return d
}

func TestServerHearsOfAnObjectsLifeAtOnce(t *testing.T) {
	g := gridGame(t)
	server := g.record()
	alice, bob := g.join("alice", 0), g.join("bob", 0)
	server.heard("spawn alice", "alice from nobody to 1", "spawn bob", "bob from nobody to 2")

	ball := g.spawn("ball", 0)
	g.must(g.AssignClientAuthority(ball, alice.Conn), g.AssignClientAuthority(ball, alice.Conn))
	g.must(g.RemoveClientAuthority(ball), g.RemoveClientAuthority(ball), g.AssignClientAuthority(ball, bob.Conn), g.Destroy(ball))
	server.heard("spawn ball", "ball from nobody to 1", "ball from 1 to nobody", "ball from nobody to 2", "ball from 2 to nobody", "despawn ball")
}

func TestCallbacksMatchATypeOrAnInterfaceInTheOrderAdded(t *testing.T) {
	g, server := gridGame(t), &diary{t: t}
	netserver.OnSpawn(g.Server, func(*Unit) { server.note("unit") })
	netserver.OnSpawn(g.Server, func(actor) { server.note("actor") })
	netserver.OnSpawn(g.Server, func(*Hero) { server.note("hero") })
	g.must(g.Spawn(&Unit{}), g.Spawn(&Hero{}))
	server.heard("unit", "actor", "actor", "hero")
}

func TestServerHookRunsInsideEachChangingWriteUntilDespawn(t *testing.T) {
	g, server := gridGame(t), &diary{t: t}
	wolf := g.spawn("wolf", 0)
	netserver.OnChange(g.Server, &wolf.Health, func(old, now int32) { server.note("%d>%d reads %d", old, now, wolf.Health.Get()) })
	for _, health := range []int32{1, 1, 2} {
		wolf.Health.Set(health)
	}
	wolf.Mood.Set("other field")
	server.heard("0>1 reads 1", "1>2 reads 2")

	g.must(g.Unspawn(wolf), g.Spawn(wolf))
	wolf.Health.Set(3)
	g.Step(1)
	server.heard()
}

func TestHookMayDestroyItsObject(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice := g.join("alice", 0)
		wolf := g.show("wolf", alice)
		netserver.OnChange(g.Server, &wolf.Health, func(_, _ int32) { g.must(g.Destroy(wolf)) })
		netserver.OnChange(g.Server, &wolf.Health, func(_, _ int32) { t.Error("a hook outlived its object") })
		wolf.Health.Set(-1)
		g.Step(1)
		alice.heard("wolf health 0>-1", "wolf destroyed")
	})
}

func TestLaterHookHearsNestedWritesInOrder(t *testing.T) {
	g, server := gridGame(t), &diary{t: t}
	wolf := g.spawn("wolf", 0)
	netserver.OnChange(g.Server, &wolf.Health, func(_, now int32) { wolf.Health.Set(min(now, 100)) })
	netserver.OnChange(g.Server, &wolf.Health, func(old, now int32) { server.note("%d>%d", old, now) })
	wolf.Health.Set(150)
	server.heard("0>150", "150>100")
}

func TestLaterCallbackHearsStartsAndStopsInOrder(t *testing.T) {
	t.Run("spawn callback destroys", func(t *testing.T) {
		g := gridGame(t)
		netserver.OnSpawn(g.Server, func(u *Unit) { g.must(g.Destroy(u)) })
		server := g.record()
		g.spawn("wolf", 0)
		server.heard("spawn wolf", "despawn wolf")
	})
	t.Run("owner callback destroys", func(t *testing.T) {
		g := gridGame(t)
		alice := g.join("alice", 0)
		netserver.OnOwnerChange(g.Server, func(u *Unit, _, now *netserver.Conn) {
			if now != nil {
				g.must(g.Destroy(u))
			}
		})
		server := g.record()
		g.must(g.AssignClientAuthority(g.spawn("coin", 0), alice.Conn))
		server.heard("spawn coin", "coin from nobody to 1", "coin from 1 to nobody", "despawn coin")
	})
	t.Run("despawn callback spawns again", func(t *testing.T) {
		g := gridGame(t)
		netserver.OnDespawn(g.Server, func(u *Unit) { _ = g.Spawn(u) }) // fails at shutdown
		server := g.record()
		g.must(g.Unspawn(g.spawn("wolf", 0)))
		server.heard("spawn wolf", "despawn wolf", "spawn wolf")
	})
}

func TestClientMayCloseFromItsOwnCallback(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice := g.join("alice", 0)
		netclient.OnSpawn(alice.Client.Client, func(*Unit) { alice.Close() })
		g.spawn("first", near)
		g.spawn("second", near)
		g.Step(2)
		alice.heard("spawn first", "spawn second", "-player alice", "-own alice", "alice disconnected",
			"first disconnected", "second disconnected", "end: connection closed")
		assert.False(t, alice.hero.IsSpawned())
	})
}

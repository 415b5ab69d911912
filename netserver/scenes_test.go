package netserver_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

func (g *game) noteSightings() *diary {
	d := &diary{t: g.t}
	netserver.OnEnter(g.Server, func(_ *netserver.Conn, a actor) { d.note("enter %s", nameOf(a)) })
	netserver.OnLeave(g.Server, func(_ *netserver.Conn, a actor) { d.note("leave %s", nameOf(a)) })
	return d
}

func TestWhatAClientSpawnsAgainLeavesAndEntersAgain(t *testing.T) {
	for name, reset := range map[string]func(*game, *peer) error{
		"a change of scene": func(g *game, p *peer) error { return g.ChangeScene(p.Conn, "cave") },
		"not ready":         func(g *game, p *peer) error { return g.SetClientNotReady(p.Conn) },
	} {
		t.Run(name, func(t *testing.T) {
			eachClient(t, func(t *testing.T, g *game) {
				alice := g.join("alice", 0)
				g.show("wolf", alice)
				server := g.noteSightings()
				g.must(reset(g, alice), g.RemovePlayerForConnection(alice.Conn, netserver.DestroyPlayer))
				g.must(g.AddPlayerForConnection(alice.Conn, g.newHero("ghost", 0)))
				g.Step(2)
				alice.holds("ghost", "wolf")
				events := server.take()
				assert.ElementsMatch(t, []string{"leave alice", "leave wolf"}, events[:2])
				assert.ElementsMatch(t, []string{"enter ghost", "enter wolf"}, events[2:])
			})
		})
	}
}

func TestAPlayerDoesNotReadyAClientThatIsLoadingAScene(t *testing.T) {
	for name, connect := range map[string]func(*game) *peer{
		"a change of scene": func(g *game) *peer {
			p := g.connect(netclient.Config{ManualReady: true})
			g.must(g.ChangeScene(p.Conn, "cave"))
			return p
		},
		"the scene of new connections": func(g *game) *peer {
			g.must(g.ChangeSceneForAll("cave"))
			return g.connect(netclient.Config{ManualReady: true})
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := gridGame(t)
			alice := connect(g)
			g.must(g.AddPlayerForConnection(alice.Conn, g.newHero("alice", 0)))
			g.Step(3)
			assert.False(t, alice.Conn.IsReady())
			alice.heard("scene cave")

			g.must(alice.Ready())
			g.Step(1)
			alice.holds("alice")
		})
	}
}

// bothProfiles runs test with a client that the test ticks, of today and as released.
func bothProfiles(t *testing.T, test func(*testing.T, *game, *netclient.Client, *netserver.Conn)) {
	for name, wrap := range map[string]func(transport.Conn) transport.Conn{
		"current":  func(link transport.Conn) transport.Conn { return link },
		"released": fixture.Released,
	} {
		t.Run(name, func(t *testing.T) {
			g := gridGame(t)
			var conn *netserver.Conn
			g.OnConnect(func(c *netserver.Conn) { conn = c })
			client := fixture.Connect(t, g.schema, netclient.Config{}, fixture.DialFunc(func() transport.Conn { return wrap(fixture.Pipe(g.Server)) }))
			g.stepWith(client, 2)
			test(t, g, client, conn)
		})
	}
}

func (g *game) stepWith(client *netclient.Client, ticks int) {
	for range ticks {
		g.Step(1)
		g.must(client.Tick())
	}
}

func TestNotReadyAfterAChangeOfSceneHolds(t *testing.T) {
	bothProfiles(t, func(t *testing.T, g *game, client *netclient.Client, conn *netserver.Conn) {
		g.must(g.ChangeScene(conn, "cave"), g.SetClientNotReady(conn))
		g.stepWith(client, 4)
		assert.Equal(t, "cave", client.Scene())
		assert.False(t, conn.IsReady())

		g.must(client.Ready())
		g.Step(1)
		assert.True(t, conn.IsReady())
	})
}

func TestAPlayerReadiesAHeldClientOnceItsSceneIsLoaded(t *testing.T) {
	for wait := range 4 {
		bothProfiles(t, func(t *testing.T, g *game, client *netclient.Client, conn *netserver.Conn) {
			g.must(g.ChangeScene(conn, "cave"), g.SetClientNotReady(conn))
			g.stepWith(client, wait)
			g.must(g.AddPlayerForConnection(conn, g.newHero("alice", 0)))
			g.stepWith(client, 3)
			assert.NotNil(t, client.LocalPlayer(), "added %d ticks later", wait)
		})
	}
}

// joinInCrypt adds a player who is in the crypt to a server whose clients start in town.
func joinInCrypt(t *testing.T, config netserver.Config) (*game, *peer, *fixture.Log) {
	log := new(fixture.Log)
	config.Logger, config.Interest = log.Logger(), interest.Scene()
	g := newGame(t, config)
	g.must(g.ChangeSceneForAll("town"))
	g.spawn("ghoul", 0).SetScene("crypt")
	alice := g.connect(netclient.Config{})
	alice.hero = g.newHero("alice", 0)
	alice.hero.SetScene("crypt")
	alice.take()
	g.must(g.AddPlayerForConnection(alice.Conn, alice.hero))
	return g, alice, log
}

func TestAPlayerInAnotherSceneThanItsClientIsLogged(t *testing.T) {
	g, alice, log := joinInCrypt(t, netserver.Config{})
	g.Step(3)
	assert.Equal(t, "town", alice.Scene())
	assert.Regexp(t, `^[^\n]*level=WARN[^\n]*FollowPlayerScene[^\n]*client=town player=crypt\n$`, log.String())

	g, alice, log = joinInCrypt(t, netserver.Config{})
	g.must(g.ChangeScene(alice.Conn, identity.Of(alice.hero).Scene()))
	g.Step(3)
	assert.Empty(t, log.String())
}

func TestFollowPlayerSceneTellsTheClient(t *testing.T) {
	g, alice, log := joinInCrypt(t, netserver.Config{FollowPlayerScene: true})
	g.Step(2)
	alice.heard("scene crypt", "spawn ghoul", "spawn alice", "+own alice", "+player alice")

	alice.hero.SetScene("town")
	g.Step(2)
	assert.Equal(t, "town", alice.Scene())
	alice.holds("alice")
	assert.Empty(t, log.String())
}

func (g *game) inScene(scene string) (names []string) {
	for o := range g.InScene(scene) {
		names = append(names, nameOf(o))
	}
	return names
}

func (g *game) spawnIn(scene, name string) *Unit {
	u := g.newUnit(name, 0)
	u.SetScene(scene)
	g.must(g.Spawn(u))
	return u
}

func TestInSceneSkipsWhatLeavesDuringTheLoop(t *testing.T) {
	g := gridGame(t)
	bats := []*Unit{g.spawnIn("cave", "bat"), g.spawnIn("cave", "bat"), g.spawnIn("cave", "bat")}
	yielded := 0
	for range g.InScene("cave") {
		yielded++
		for _, bat := range bats {
			bat.SetScene("sky")
		}
	}
	assert.Equal(t, 1, yielded)
	assert.Empty(t, g.inScene("cave"))
	assert.Len(t, g.inScene("sky"), 3)
}

func TestAPartyLeavesADungeonWithItsPets(t *testing.T) {
	g := newGame(t, netserver.Config{Interest: interest.Scene()})
	alice := g.join("alice", 0)
	srv, conn, pet, turret := g.Server, alice.Conn, g.spawn("pet", 0), g.spawnIn("crypt", "turret")
	g.must(g.AssignClientAuthority(pet, conn), g.AssignClientAuthority(turret, conn))
	g.spawnIn("crypt", "ghost")
	g.spawnIn("town", "baker")
	check := func(err error) { g.must(err) }

	pet.SetFollowsOwner(true)
	check(srv.ChangeScene(conn, "town"))
	check(srv.DestroyScene("crypt"))

	g.Step(3)
	alice.holds("alice", "baker", "pet")
	assert.ElementsMatch(t, []string{"alice", "baker", "pet"}, g.inScene("town"))
	assert.Empty(t, g.inScene("crypt"))
	assert.False(t, turret.IsSpawned())
}

func TestDestroySceneSparesPlayersAndWhatCallbacksSaveOrSpawn(t *testing.T) {
	g := gridGame(t)
	alice := g.join("alice", 0)
	pet, stray, first := g.spawn("pet", 0), g.spawn("stray", 0), g.spawn("first", 0)
	saved, last := g.spawn("saved", 0), g.spawn("last", 0)
	pet.SetFollowsOwner(true)
	stray.SetFollowsOwner(true)
	g.must(g.AssignClientAuthority(pet, alice.Conn))
	netserver.OnDespawn(g.Server, func(u *Unit) {
		if u == first {
			saved.SetScene("heaven")
			g.spawn("bones", 0)
			panic("a fault of the game's")
		}
	})
	assert.PanicsWithValue(t, "a fault of the game's", func() { _ = g.DestroyScene("") })
	assert.ElementsMatch(t, []string{"alice", "pet", "bones"}, g.inScene(""))
	assert.True(t, saved.IsSpawned())
	assert.False(t, last.IsSpawned())
}

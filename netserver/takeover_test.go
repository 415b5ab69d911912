package netserver_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

func TestANewConnectionTakesOverAPlayerWithAllThatGoesWithIt(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		old, bob := g.joinPair()
		pet, camera := g.spawn("pet", near), g.spawn("camera", far)
		g.must(g.AssignClientAuthority(pet, old.Conn), g.AddViewpoint(old.Conn, camera), g.ChangeScene(old.Conn, "cave"))
		g.Step(2)
		bob.take()
		server := &diary{t: t}
		netserver.OnOwnerChange(g.Server, func(a actor, from, to *netserver.Conn) {
			server.note("%s: %v", nameOf(a), from == old.Conn && to != nil)
		})
		g.OnDisconnect(func(c *netserver.Conn, _ error) { server.note("gone, with player %v", c.Player()) })

		again := g.connect(netclient.Config{})
		assert.ErrorContains(t, g.AddPlayerForConnection(again.Conn, old.hero), "use TakeOverPlayer")
		g.must(g.TakeOverPlayer(again.Conn, old.hero))
		g.Step(2)
		server.heard("alice: true", "pet: true", "gone, with player <nil>")
		assert.ErrorIs(t, old.Tick(), transport.ErrTakenOver)
		assert.Equal(t, "cave", again.Scene())
		again.holds("alice", "bob", "pet", "camera")
		assert.Subset(t, again.take(), []string{"+own pet", "+player alice"})
		bob.heard()
	})
}

func TestTakeOverPlayerAlsoServesWhereNobodyOrAKickedClientHasIt(t *testing.T) {
	g := gridGame(t)
	old, second, third := g.join("alice", 0), g.connect(netclient.Config{}), g.connect(netclient.Config{})
	pet := g.spawn("pet", 0)
	g.must(g.AssignClientAuthority(pet, old.Conn))
	require.ErrorIs(t, g.TakeOverPlayer(second.Conn, pet), netserver.ErrOwned)
	require.ErrorIs(t, g.TakeOverPlayer(old.Conn, old.hero), netserver.ErrHasPlayer)

	old.Conn.Kick(7, "logged in elsewhere")
	g.must(g.TakeOverPlayer(second.Conn, old.hero), g.TakeOverPlayer(third.Conn, g.newHero("carol", 0)))
	g.Step(2)
	assert.ErrorIs(t, old.Tick(), transport.ErrKicked)
	assert.Equal(t, "alice", nameOf(second.LocalPlayer()))
	assert.Equal(t, "carol", nameOf(third.LocalPlayer()))
}

package netserver_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

func TestViewpointGrantsSightAndNothingElse(t *testing.T) {
	for name, end := range map[string]func(g *game, p *peer, hawk *Unit) error{
		"left view": func(g *game, p *peer, hawk *Unit) error { return g.RemoveViewpoint(p.Conn, hawk) },
		"destroyed": func(g *game, _ *peer, hawk *Unit) error { return g.Destroy(hawk) },
	} {
		t.Run(name, func(t *testing.T) {
			eachClient(t, func(t *testing.T, g *game) {
				alice, hawk := g.join("alice", 0), g.spawn("hawk", far)
				g.spawn("mouse", far+near)
				g.must(g.AddViewpoint(alice.Conn, hawk), g.AddViewpoint(alice.Conn, hawk))
				g.Step(1)
				alice.heard("spawn hawk", "spawn mouse")
				assert.Nil(t, g.Owner(hawk))
				assert.Equal(t, []string{"alice", "hawk"}, names(alice.Conn.Viewpoints()))

				g.must(end(g, alice, hawk))
				g.Step(1)
				alice.heard("hawk "+name, "mouse left view")
				assert.Equal(t, []string{"alice"}, names(alice.Conn.Viewpoints()))
			})
		})
	}
}

func TestPassingFromOneViewpointToAnotherIsNoRespawn(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice := g.join("alice", 0)
		g.must(g.AddViewpoint(alice.Conn, g.spawn("hawk", far)))
		wolf := g.show("wolf", alice)
		g.move(wolf, far)
		wolf.Health.Set(1)
		g.Step(1)
		alice.heard("wolf health 0>1")
	})
}

func TestSpectatorsShareAHiddenCamera(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice, camera := g.join("alice", 0), g.spawn("camera", near)
		camera.SetVisibility(identity.ForceHidden)
		first, second := g.connect(netclient.Config{}), g.connect(netclient.Config{ManualReady: true})
		g.must(g.AddViewpoint(first.Conn, camera), g.AddViewpoint(second.Conn, camera))
		g.Step(1)
		first.heard("spawn alice")
		second.heard()
		assert.Nil(t, first.LocalPlayer())

		first.Close()
		g.must(second.Ready())
		g.Step(1)
		second.heard("spawn alice")
		alice.heard()
		assert.True(t, camera.IsSpawned())
	})
}

func TestPlayerThatIsAlsoAViewpointKeepsItsSight(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice, _ := g.joinPair()
		g.must(g.RemoveViewpoint(alice.Conn, alice.hero), g.AddViewpoint(alice.Conn, alice.hero))
		assert.Equal(t, []string{"alice"}, names(alice.Conn.Viewpoints()))
		g.must(g.RemovePlayerForConnection(alice.Conn, netserver.KeepUnowned))
		g.Step(1)
		alice.heard("-player alice", "-own alice")
		g.must(g.RemoveViewpoint(alice.Conn, alice.hero))
		g.Step(1)
		alice.heard("alice left view", "bob left view")
	})
}

func TestMulticastsFollowOppositeDirectionsOfSight(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice, thief := g.joinPair()
		distant, dragon := g.join("distant", far), g.spawn("dragon", near)
		thief.hero.SetVisibility(identity.ForceHidden)
		g.must(g.AddObserver(dragon, distant.Conn), g.AssignClientAuthority(g.spawn("pet", near), alice.Conn))
		g.show("unowned", alice, thief)
		distant.take()

		g.must(g.SendToObservers(dragon, Say{"seen"}), g.SendToOwnersInSight(dragon, Say{"roar"}), g.SendToOwnersInSight(dragon, Say{"again"}))
		g.Step(1)
		alice.heard("message seen", "message roar", "message again")
		thief.heard("message seen")
		distant.heard("message seen")
	})
}

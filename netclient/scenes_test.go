package netclient_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
)

// joinManually returns a client that waits to be made ready after each change of scene, and the
// ready function of each scene that it is sent to.
func (g *game) joinManually() (*member, map[string]func()) {
	m, ready := g.joinWith(servertest.Options{Host: g.host, Config: netclient.Config{ManualReady: true}}), map[string]func(){}
	m.OnScene(func(scene string, loaded func()) { ready[scene] = loaded })
	g.Step(2)
	require.Nil(g.t, m.Conn.Player())
	g.ok(m.Ready())
	g.Step(1)
	m.hero = m.Conn.Player().(*hero)
	return m, ready
}

func TestNotReadyDespawnsAllKeepsOwnershipAndReadyStartsAfresh(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		var server journal
		g.OnJoin(func(*netserver.Conn) error { server.add("join"); return nil })
		g.OnReady(func(*netserver.Conn) { server.add("ready") })
		m, c := g.join(), spawnInView(g, &chest{})
		m.recordLife(m.Client.Client)
		g.ok(g.AssignClientAuthority(c, m.Conn), g.SetClientNotReady(m.Conn))
		g.Step(1)
		c.Gold.Set(9)
		g.ok(g.RPC(c, note{"unheard"}), g.Send(m.Conn, note{"heard"}))
		g.Step(3)
		require.Equal(t, []string{"despawn hero: not ready", "despawn chest: not ready", "note heard"}, m.take())
		require.Nil(t, m.LocalPlayer())
		require.Same(t, m.Conn, g.Owner(c))

		g.ok(m.Ready(), m.Ready())
		g.Step(1)
		require.Equal(t, []string{"spawn chest", "spawn hero"}, m.take())
		require.EqualValues(t, 9, copyOf(m, c).Gold.Get())
		require.True(t, m.Owns(copyOf(m, c)))
		require.Same(t, copyOf(m, m.hero), m.LocalPlayer())
		require.Equal(t, []string{"join", "ready", "ready"}, server.take())
	})
}

func TestAChangeOfSceneMovesOneClientAndItsPlayer(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		m, stayer, inCave := g.join(), g.joinRemote(), &chest{}
		inCave.SetScene("cave")
		spawnInView(g, inCave)
		m.recordLife(m.Client.Client)
		stayer.recordLife(stayer.Client.Client)
		g.ok(g.ChangeScene(m.Conn, "cave"))
		g.Step(2)

		require.Equal(t, []string{"despawn hero: not ready", "despawn hero: not ready", "scene cave", "spawn chest", "spawn hero"}, m.take())
		require.Equal(t, []string{"despawn hero: left view"}, stayer.take())
		require.Equal(t, "cave", m.Scene())
		require.Equal(t, "cave", copyOf(m, m.hero).Scene())
		require.Empty(t, stayer.Scene())
	})
}

func TestAChangeOfSceneForAllTakesLatecomersToo(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		early := g.join()
		g.ok(g.ChangeSceneForAll("cave"))
		g.Step(2)
		var heard journal
		late, err := g.JoinWith(servertest.Options{Host: g.host, Setup: heard.recordLife})
		require.NoError(t, err)
		require.Equal(t, []string{"connect", "scene cave", "spawn hero", "spawn hero"}, heard.take())
		require.True(t, late.Sees(early.hero))
		require.Equal(t, "cave", early.Scene())
	})
}

func TestALateReadyForTheLastSceneIsIgnored(t *testing.T) {
	for name, delivered := range map[string]bool{"crossing the change in flight": false, "given after the change": true} {
		t.Run(name, func(t *testing.T) {
			playBothWays(t, func(t *testing.T, g *game) {
				m, ready := g.joinManually()
				g.ok(g.ChangeScene(m.Conn, "cave"))
				g.Step(1)
				g.ok(g.ChangeScene(m.Conn, "tower"))
				if delivered {
					g.Step(1)
				} else {
					g.ok(m.Ready())
				}
				ready["cave"]()
				g.Step(3)
				require.False(t, m.Conn.IsReady())
				require.False(t, m.Sees(m.hero))

				ready["tower"]()
				g.Step(1)
				require.Equal(t, "tower", copyOf(m, m.hero).Scene())
			})
		})
	}
}

func TestAReadyFromAnEarlierConnectionIsIgnored(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		g.ok(g.ChangeSceneForAll("cave"))
		var loaded []func()
		m, err := g.JoinWith(servertest.Options{Host: g.host, Config: netclient.Config{ManualReady: true}, Setup: func(c *netclient.Client) {
			c.OnScene(func(_ string, ready func()) { loaded = append(loaded, ready) })
		}})
		require.NoError(t, err)
		m.Close()
		g.ok(m.Connect(g.dialer()))
		g.Step(2)
		loaded[0]()
		g.Step(2)
		require.Nil(t, m.LocalPlayer())
		loaded[1]()
		g.Step(1)
		require.NotNil(t, m.LocalPlayer())
	})
}

func TestASceneChosenOnConnectIsLoadedBeforeTheJoin(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		g.OnConnect(func(c *netserver.Conn) { g.ok(g.ChangeScene(c, "lobby")) })
		var heard journal
		_, err := g.JoinWith(servertest.Options{Host: g.host, Setup: heard.recordLife})
		require.NoError(t, err)
		g.Step(2)
		require.Equal(t, []string{"connect", "scene lobby", "spawn hero"}, heard.take())
	})
}

func TestReloadingTheSameSceneIsAnnouncedAgain(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		m := g.join()
		m.recordLife(m.Client.Client)
		for range 2 {
			g.ok(g.ChangeScene(m.Conn, "arena"))
			g.Step(2)
			require.Equal(t, []string{"despawn hero: not ready", "scene arena", "spawn hero"}, m.take())
		}
	})
}

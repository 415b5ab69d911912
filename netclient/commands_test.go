package netclient_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// recordCommands takes notes from an object's owner, and knocks from any observer.
func (g *game) recordCommands() *journal {
	j := &journal{}
	netserver.HandleCommand(g.Server, func(_ *netserver.Conn, _ identity.Object, m note) error {
		j.add("note %s", m.Text)
		return nil
	})
	netserver.HandleObserverCommand(g.Server, func(_ *netserver.Conn, _ identity.Object, m knock) error {
		j.add("knock %s", m.Text)
		return nil
	})
	return j
}

func TestACommandWaitsForTheTickAndNamesItsSenderAndObject(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		m, ran := g.join(), 0
		netserver.HandleCommand(g.Server, func(c *netserver.Conn, h *hero, n note) error {
			ran++
			require.Same(t, m.Conn, c)
			require.Same(t, m.hero, h)
			require.Equal(t, "as sent", n.Text)
			return nil
		})
		sent := &note{"as sent"}
		g.ok(m.Command(m.LocalPlayer(), sent), m.Tick())
		sent.Text = "changed since"
		require.Zero(t, ran)
		g.Step(2)
		require.Equal(t, 1, ran)
	})
}

func TestOnlyTheOwnerCommandsUnlessTheHandlerTakesObservers(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		heard, other, m := g.recordCommands(), g.joinRemote(), g.join()
		for _, o := range []identity.Object{copyOf(m, other.hero), copyOf(m, spawnInView(g, &chest{}))} {
			g.ok(m.Command(o, note{"theirs"}), m.Command(o, knock{"theirs"}))
		}
		g.ok(m.Command(m.LocalPlayer(), note{"mine"}))
		g.Step(1)
		require.Equal(t, []string{"knock theirs", "knock theirs", "note mine"}, heard.take())
		require.EqualValues(t, 2, g.Stats().DroppedInputs)
		require.NoError(t, m.Tick())
	})
}

func TestACommandThatLosesARaceIsDroppedAndCounted(t *testing.T) {
	for name, race := range map[string]struct {
		command  any
		overtake func(*game, *member, *chest) error
	}{
		"destroyed": {note{}, func(g *game, _ *member, c *chest) error { return g.Destroy(c) }},
		"respawned": {note{}, func(g *game, m *member, c *chest) error {
			return errors.Join(g.Unspawn(c), g.Spawn(c), g.AssignClientAuthority(c, m.Conn))
		}},
		"disowned":  {note{}, func(g *game, _ *member, c *chest) error { return g.RemoveClientAuthority(c) }},
		"not ready": {note{}, func(g *game, m *member, _ *chest) error { return g.SetClientNotReady(m.Conn) }},
		"no player": {note{}, func(g *game, m *member, _ *chest) error {
			return g.RemovePlayerForConnection(m.Conn, netserver.DestroyPlayer)
		}},
		"out of view": {knock{}, func(g *game, _ *member, c *chest) error {
			return errors.Join(g.RemoveClientAuthority(c), c.SetPosition(far), g.Tick(nil))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			playBothWays(t, func(t *testing.T, g *game) {
				heard, m, c := g.recordCommands(), g.join(), spawnInView(g, &chest{})
				g.ok(g.AssignClientAuthority(c, m.Conn))
				g.Step(1)
				held := copyOf(m, c)
				g.ok(race.overtake(g, m, c), m.Command(held, race.command))
				g.Step(1)
				require.Empty(t, heard.take())
				require.EqualValues(t, 1, g.Stats().DroppedInputs)
				require.NoError(t, m.Tick())
			})
		})
	}
}

func TestAHandlersErrorIsLoggedAndCountedAndTheClientStays(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		netserver.HandleCommand(g.Server, func(*netserver.Conn, *hero, note) error { return errors.New("out of arrows") })
		netserver.Handle(g.Server, func(*netserver.Conn, note) error { return errors.New("muted") })
		m := g.join()
		g.ok(m.Command(m.LocalPlayer(), note{}), m.Send(note{}))
		g.Step(1)
		require.EqualValues(t, 2, g.Stats().HandlerErrors)
		require.Regexp(t, `(?s)message=note.*out of arrows.*muted`, g.log.String())
		require.NoError(t, m.Tick())
	})
}

func TestTheHandlerOfTheExactTypeWinsOverAnInterfaces(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		heard, m := g.recordCommands(), g.join()
		netserver.HandleObserverCommand(g.Server, func(_ *netserver.Conn, c *chest, _ knock) error {
			heard.add("the chest's own")
			return g.RPC(c, note{})
		})
		netclient.HandleRPC(m.Client.Client, func(*chest, note) { m.add("the chest's own") })
		g.ok(m.Command(copyOf(m, spawnInView(g, &chest{})), knock{}), m.Command(m.LocalPlayer(), knock{"any"}))
		g.Step(1)
		require.Equal(t, []string{"the chest's own", "knock any"}, heard.take())
		require.Equal(t, []string{"the chest's own"}, m.take())
	})
}

func TestACallThatCannotBeSentFailsAndTheClientStays(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		heard, m := g.recordCommands(), g.join()
		require.ErrorIs(t, m.Command(spawnAt(g, &chest{}, far), knock{}), netclient.ErrNotSpawned)
		require.ErrorIs(t, m.Command(m.LocalPlayer(), note{strings.Repeat("x", 64<<10)}), transport.ErrTooLarge)
		require.ErrorContains(t, m.Send(item{}), "item")
		require.Error(t, m.Send(nil))
		require.Error(t, m.Send((*note)(nil)))
		g.ok(m.Command(m.LocalPlayer(), note{"fine"}))
		g.Step(1)
		require.Equal(t, []string{"note fine"}, heard.take())

		player := m.LocalPlayer()
		m.Close()
		require.ErrorIs(t, m.Send(note{}), netclient.ErrNotConnected)
		require.ErrorIs(t, m.Command(player, note{}), netclient.ErrNotConnected)
	})
}

func TestACommandWithoutAPlayerFailsRatherThanPanics(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		m := g.join()
		g.ok(g.SetClientNotReady(m.Conn))
		g.Step(1)
		require.ErrorIs(t, m.Command(m.LocalPlayer(), note{}), netclient.ErrNotSpawned)
		require.ErrorIs(t, m.Command((*hero)(nil), note{}), netclient.ErrNotSpawned)
	})
}

package netclient_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

func TestAReferenceResolvesOnlyWhileItsObjectIsInView(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		m, hidden, c := g.join(), spawnAt(g, &chest{}, far), &chest{}
		var sent clue
		netclient.Handle(m.Client.Client, func(c clue) { sent = c })
		c.Twin.Set(identity.RefTo(hidden))
		c.Clues.Append(clue{identity.RefTo(hidden)})
		g.ok(g.Send(m.Conn, clue{identity.RefTo(hidden)}))
		held := copyOf(m, spawnInView(g, c))
		requireResolve := func(want *chest) {
			t.Helper()
			for _, ref := range []identity.Ref[*chest]{held.Twin.Get(), held.Clues.At(0).Chest, sent.Chest} {
				got, ok := ref.Get(m)
				require.Equal(t, want != nil, ok)
				require.Same(t, want, got)
			}
		}
		requireResolve(nil)

		for range 2 {
			g.ok(hidden.SetPosition(identity.Vec3{}))
			g.Step(1)
			requireResolve(copyOf(m, hidden))
			g.ok(hidden.SetPosition(far))
			g.Step(1)
			requireResolve(nil)
		}

		g.ok(g.Unspawn(hidden), hidden.SetPosition(identity.Vec3{}))
		require.True(t, m.Sees(spawnInView(g, hidden)))
		requireResolve(nil) // a second spawn is another object
	})
}

func TestObjectsThatReferToEachOtherResolveInTheirSpawnCallbacks(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		m := g.join()
		netclient.OnSpawn(m.Client.Client, func(c *chest) {
			twin, ok := c.Twin.Get().Get(m)
			require.True(t, ok)
			m.add("%d has twin %d", c.Gold.Get(), twin.Gold.Get())
		})
		a, b := &chest{}, &chest{}
		g.ok(g.Spawn(a), g.Spawn(b))
		a.Gold.Set(1)
		b.Gold.Set(2)
		a.Twin.Set(identity.RefTo(b))
		b.Twin.Set(identity.RefTo(a))
		g.Step(1)
		require.Equal(t, []string{"1 has twin 2", "2 has twin 1"}, m.take())
	})
}

func TestAClientsReferenceResolvesOnTheServerOnlyToItsOwnType(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		var found []*chest
		netserver.Handle(g.Server, func(_ *netserver.Conn, m clue) error {
			c, _ := m.Chest.Get(g)
			found = append(found, c)
			return nil
		})
		m, c := g.join(), spawnInView(g, &chest{})
		g.ok(m.Send(clue{identity.RefTo(copyOf(m, c))}), m.Send(clue{identity.Ref[*chest](m.hero.NetID())}), m.Send(clue{}))
		g.Step(1)
		require.Equal(t, []*chest{c, nil, nil}, found)
	})
}

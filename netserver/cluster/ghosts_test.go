package cluster_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/cluster"
)

type (
	pay  struct{ Gold int32 }
	loot struct{}
)

// payAround and setUpLoot are the examples of docs/ghosts.md.
func payAround(z *cluster.Zone, centre identity.Vec3) error {
	for o := range z.Within("", centre, 20) {
		if h, ok := o.(*hero); ok {
			if err := z.Call(h, pay{Gold: 5}); err != nil {
				return err
			}
		}
	}
	return nil
}

func setUpLoot(z *cluster.Zone) {
	cluster.HandleCall(z, func(h *hero, m pay) error {
		h.Gold.Set(h.Gold.Get() + m.Gold)
		return nil
	})
	netserver.HandleObserverCommand(z.Server, func(c *netserver.Conn, chest *crate, _ loot) error {
		gold := chest.Gold.Get()
		chest.Gold.Set(0)
		return z.Call(c.Player(), pay{Gold: gold}) // the player may be a ghost here
	})
}

func startLoot(w *world, nodes int) {
	w.setup = func(z *cluster.Zone) {
		setUpGame(z)
		setUpLoot(z)
	}
	w.start(nodes)
}

func TestAZoneTellsItsGhostsFromItsOwn(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		startLoot(w, 2)
		player := w.login("ada", w.nodes[0]).hero().NetID()
		own := w.addCrate(east, border+5, 1)
		w.addCrate(west, border-5, 1)
		w.addCrate(west, border-50, 1)
		w.play(time.Second)
		change(w, east, player, func(z *cluster.Zone, h *hero) error {
			c, _ := z.Spawned(own)
			assert.Equal(t, []bool{true, false, false}, []bool{z.IsGhost(h), z.IsGhost(c), z.IsGhost(nil)})
			assert.Equal(t, []string{west, east, ""}, []string{z.ZoneOf(h), z.ZoneOf(c), z.ZoneOf(new(crate))})
			assert.Equal(t, []identity.NetID{player, 0}, []identity.NetID{z.OwningPlayer(h), z.OwningPlayer(c)})
			assert.Equal(t, []*hero{h}, slices.Collect(cluster.Ghosts[*hero](z)))
			assert.Len(t, slices.Collect(cluster.Ghosts[identity.Object](z)), 2)
			assert.ErrorIs(t, z.Call(new(hero), pay{}), netserver.ErrNotSpawned)
			assert.ErrorIs(t, z.Call(nil, pay{}), netserver.ErrNotSpawned)
			return nil
		})
	})
}

func TestLootAcrossABorder(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		startLoot(w, 2)
		c, chest := w.login("ada", w.nodes[0]), identity.Ref[*crate](w.addCrate(east, border+5, 7))
		w.play(time.Second)
		seen, _ := chest.Get(c)
		require.NoError(t, errors.Join(c.Command(seen, loot{}), c.Command(seen, loot{})))
		w.play(time.Second)
		assert.Equal(t, []int32{startGold + 7, 0}, []int32{c.hero().Gold.Get(), seen.Gold.Get()})
	})
}

func TestCallsFollowAPlayerThatKeepsCrossing(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		startLoot(w, 2)
		c, watcher := w.login("ada", w.nodes[0]), w.login("bob", w.nodes[0])
		change(w, west, c.hero().NetID(), func(_ *cluster.Zone, h *hero) error {
			h.Speed = 20
			return nil
		})
		w.play(time.Second)
		const calls = 100
		for i := range calls {
			w.in([]string{west, east}[i%2], func(z *cluster.Zone) error { return payAround(z, identity.Vec3{X: border}) })
		}
		w.play(time.Second)
		assert.Greater(t, c.transfers, 3)
		assert.EqualValues(t, startGold+5*calls, c.hero().Gold.Get())
		assert.Zero(t, c.despawns+watcher.despawns)
	})
}

func TestGhostsOutlastADrain(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		startLoot(w, 3)
		c := w.login("ada", w.nodes[0])
		w.addCrate(east, border+5, 7)
		w.play(time.Second)
		require.NoError(t, w.drain(context.Background(), w.zone(east).node))
		w.awaitZones()
		w.play(6 * time.Second)
		crates := slices.Collect(netclient.Objects[*crate](c.Client))
		require.Len(t, crates, 1)
		require.NoError(t, c.Command(crates[0], loot{}))
		w.play(time.Second)
		assert.EqualValues(t, startGold+7, c.hero().Gold.Get())
		assert.Zero(t, c.despawns)
	})
}

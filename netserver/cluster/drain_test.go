package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netserver/cluster"
	"github.com/kagami/kagami/netserver/snapshot"
	"github.com/kagami/kagami/transport"
)

func TestDrainMovesAZoneWithNoDisconnectDespawnOrLostCall(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(3)
		ann, bob, guest, across := w.login("ann", w.nodes[0]), w.login("bob", w.nodes[0]), w.login("", w.nodes[0]), w.login("cy", w.nodes[0])
		w.cross(across, 110)
		ship := w.addCrate(west, 90, 5)
		attach(w, west, bob.hero().NetID(), ship)
		attach(w, west, ann.hero().NetID(), bob.hero().NetID())
		w.in(west, func(z *cluster.Zone) error { return z.Spawn(&spark{}) })
		w.play(time.Second)
		before, old := running[identity.Object](w, west), w.zone(west).node

		result := make(chan error, 1)
		go func() { result <- old.Drain(t.Context()) }()
		var sent []int
		longestPause, lastTick, lastFrame := time.Duration(0), ann.TickNumber(), time.Now()
		for n := range 60 {
			require.NoError(t, ann.Send(note{n}))
			sent = append(sent, n)
			if w.step(); ann.TickNumber() != lastTick {
				longestPause, lastTick, lastFrame = max(longestPause, time.Since(lastFrame)), ann.TickNumber(), time.Now()
			}
		}
		require.NoError(t, w.await("Drain has returned", result))
		assert.Empty(t, old.Stats().Zones)
		w.stop(old)
		w.play(lease + time.Second)

		assert.Equal(t, before, running[identity.Object](w, west))
		assert.Equal(t, []identity.NetID{ship, bob.hero().NetID()}, []identity.NetID{parentOf(w, west, bob.hero().NetID()), parentOf(w, west, ann.hero().NetID())})
		assert.Equal(t, sent, ann.notes)
		assert.LessOrEqual(t, longestPause, 4*tick)
		for _, c := range []*client{ann, bob, guest, across} {
			assert.Equal(t, []int{1, 0, 0}, []int{c.transfers, c.disconnects, c.despawns})
		}
	})
}

func TestEveryNodeIsReplacedWhilePlayersCross(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(2)
		for i := range 8 {
			c := w.login(fmt.Sprint("user", i), w.nodes[0])
			change(w, west, c.hero().NetID(), func(_ *cluster.Zone, h *hero) error { h.Speed = float64(20 + 3*i); return nil })
		}
		for i := range 6 {
			w.addNode()
			late := w.newClient(fmt.Sprint("late", i))
			late.dial(w.nodes[i])
			w.play(time.Duration(i) * tick)
			require.NoError(t, w.drain(t.Context(), w.nodes[i]))
			w.until("the login is through", func() bool { return late.hero() != nil })
			w.stop(w.nodes[i])
			w.play(time.Second)
		}
		for _, c := range w.clients {
			assert.Zero(t, c.disconnects)
		}
		assert.Greater(t, w.clients[0].transfers, 8)
	})
}

// laterCrate is a later version of crate, which keeps its gold under another name.
type laterCrate struct {
	identity.Identity
	Coins identity.Var[int32]
	Cargo identity.Var[[]byte] `sync:"save"`
	Speed float64              `sync:"save"`
}

func TestDrainToAnotherSchemaNeedsItsMigration(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(2)
		ann, bag, box, old := w.login("ann", w.nodes[0]), w.addCrate(west, 1, 5), w.addCrate(west, 1, 6), w.zone(west).node
		change(w, west, bag, func(z *cluster.Zone, c *crate) error {
			h, _ := z.Spawned(ann.hero().NetID())
			return z.AssignClientAuthority(c, z.Owner(h))
		})
		w.schema, w.setup = schemaWith[laterCrate]("crate"), func(*cluster.Zone) {}
		require.NoError(t, identity.Register[hero](w.schema, "hero"))
		unprepared := w.addNode()
		require.ErrorContains(t, w.drain(t.Context(), old), "Gold")
		w.stop(unprepared)
		assert.EqualValues(t, 6, goldOf(w, west, box))

		w.configure = func(c *cluster.Config) {
			c.Saves.Migrate = func(o identity.Object, saved snapshot.Old) error {
				var gold int32
				if c, ok := o.(*laterCrate); ok && saved.Has("Gold") {
					defer func() { c.Coins.Set(gold) }()
					return saved.Take("Gold", &gold)
				}
				return nil
			}
		}
		w.addNode()
		require.NoError(t, w.drain(t.Context(), old))
		w.play(10 * tick)
		for id, want := range map[identity.NetID]int32{bag: 5, box: 6} {
			change(w, west, id, func(_ *cluster.Zone, c *laterCrate) error { assert.Equal(t, want, c.Coins.Get()); return nil })
		}
		assert.Equal(t, []int{1, 0}, []int{ann.transfers, ann.disconnects})
	})
}

func TestDrainGivesUpAndLeavesTheZoneRunning(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(2)
		ann, bob, cy, old := w.login("ann", w.nodes[0]), w.login("bob", w.nodes[0]), w.login("cy", w.nodes[0]), w.zone(west).node
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorContains(t, w.drain(ctx, old), "no other node has room")

		w.addNode()
		refuse := func(string) ([]transport.Dialer, error) { return nil, errors.New("behind a firewall") }
		ann.HandleTransfer(refuse)
		bob.HandleTransfer(refuse)
		err := w.drain(t.Context(), old)
		require.ErrorContains(t, err, "2 of its 3 clients")
		require.ErrorContains(t, err, "behind a firewall")
		require.NoError(t, cy.Send(note{1}))
		w.play(10 * tick)
		assert.Equal(t, []int{1}, cy.notes)
		assert.Zero(t, ann.disconnects+bob.disconnects+cy.disconnects)

		w.login("dee", old)
		w.login("eve", old)
		setGold(w, west, ann.hero().NetID(), 7)
		require.NoError(t, w.drain(t.Context(), old), "it goes on without a few")
		w.play(10 * tick)
		require.ErrorIs(t, ann.err, transport.ErrShutdown)
		assert.Zero(t, cy.disconnects)
		assert.EqualValues(t, 7, w.login("ann", old).hero().Gold.Get())
	})
}

func TestADrainWaitsIfAnotherHasTakenTheOnlySpare(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(3)
		results := make(chan error, 2)
		old := []*node{w.zone(west).node, w.zone(east).node}
		spare := w.nodes[slices.IndexFunc(w.nodes, func(n *node) bool { return !slices.Contains(old, n) })]
		spare.cable.stall() // so that both ask it before its lease says that it is full
		for _, n := range old {
			go func() { results <- n.Drain(t.Context()) }()
		}
		w.play(3 * tick)
		spare.cable.release()
		require.NoError(t, w.await("one has drained", results))
		w.play(time.Second)
		require.Empty(t, results)

		w.addNode()
		require.NoError(t, w.await("the other has drained", results))
	})
}

func TestNodesThatStartTogetherShareTheZones(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.configure = func(c *cluster.Config) { c.Zones, c.MaxZones = cluster.Grid("", border, 3, 2), 0 }
		w.start(3)
		for _, n := range w.nodes {
			assert.Len(t, n.Stats().Zones, 2)
		}
		require.NoError(t, w.drain(t.Context(), w.nodes[0]))
		w.play(time.Second)
		for i, n := range w.nodes {
			assert.Len(t, n.Stats().Zones, min(3, 3*i))
			assert.Equal(t, 3, n.Stats().Nodes)
		}
	})
}

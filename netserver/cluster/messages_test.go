package cluster_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/netserver/cluster"
)

func TestMessagesReachAZoneInOrderAndNoClientCanSendThem(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		heard := make(chan []any, 10)
		w.setup = func(z *cluster.Zone) {
			setUpGame(z)
			cluster.Handle(z, func(m note) { heard <- []any{z.Area().Name, m.N} })
		}
		w.start(3)
		require.NoError(t, w.login("ann", w.nodes[0]).Send(note{9}))
		w.in(west, func(z *cluster.Zone) error { return z.Node().SendToZone(east, note{1}) })
		require.NoError(t, w.zone(west).node.SendToZone(east, &note{2}))
		w.play(5 * tick)
		require.Len(t, heard, 2)
		assert.Equal(t, [][]any{{east, 1}, {east, 2}}, [][]any{<-heard, <-heard})
		require.ErrorContains(t, w.nodes[0].SendToZone("moon", note{}), `no zone "moon"`)
		require.ErrorContains(t, w.nodes[0].SendToZone(east, "text"), "Register")
	})
}

func TestACrossingPlayerGetsEachMessageAndBroadcastOnce(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(3)
		ann, bob := w.login("ann", w.nodes[0]), w.login("bob", w.nodes[0])
		change(w, west, ann.hero().NetID(), func(_ *cluster.Zone, h *hero) error { h.Speed = 40; return nil })
		var toAnn, toAll []int
		outcomes := make(chan error, 1000)
		for n := 1; n <= 600; n++ {
			require.NoError(t, w.nodes[2].SendToPlayer("ann", note{n}, func(err error) { outcomes <- err }))
			require.NoError(t, w.nodes[1].Broadcast(note{-n}))
			if toAnn, toAll = append(toAnn, n), append(toAll, -n); n%3 == 0 {
				w.step()
			} else {
				time.Sleep(tick / 3)
			}
		}
		w.play(time.Second)
		assert.Greater(t, ann.transfers, 10)
		assert.Equal(t, toAnn, slices.DeleteFunc(slices.Clone(ann.notes), func(n int) bool { return n < 0 }))
		assert.Equal(t, toAll, slices.DeleteFunc(ann.notes, func(n int) bool { return n > 0 }))
		assert.Equal(t, toAll, bob.notes)
		require.Len(t, outcomes, 600)
		for range 600 {
			require.NoError(t, <-outcomes)
		}
	})
}

func TestAMessageToAUserWhoIsAwaySaysSo(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(2)
		w.logout(w.login("ann", w.nodes[0]))
		outcome := make(chan error, 1)
		for _, user := range []string{"ann", "nobody", ""} {
			require.NoError(t, w.nodes[0].SendToPlayer(user, note{}, func(err error) { outcome <- err }))
			require.ErrorIs(t, w.await("it has an outcome", outcome), cluster.ErrOffline)
		}
	})
}

func TestABroadcastThatBothZonesHaveReachesAFrozenPlayerOnce(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(2)
		ann := w.login("ann", w.nodes[0])
		freeze(w, ann)
		require.NoError(t, w.zone(west).node.Broadcast(note{1}))
		w.until("she has crossed", func() bool { return ann.transfers == 1 })
		w.play(10 * tick)
		assert.Equal(t, []int{1}, ann.notes)
	})
}

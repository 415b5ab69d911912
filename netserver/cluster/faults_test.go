package cluster_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/cluster"
)

var games = flag.Int("games", 8, "how many random games to play")

func purses(z *cluster.Zone) (list []*identity.Var[int32]) {
	for h := range netserver.Objects[*hero](z.Server) {
		list = append(list, &h.Gold)
	}
	for c := range netserver.Objects[*crate](z.Server) {
		list = append(list, &c.Gold)
	}
	return list
}

// trade moves gold from each purse to the next.
func trade(z *cluster.Zone) {
	list := purses(z)
	for i := 1; i < len(list); i++ {
		list[i-1].Set(list[i-1].Get() - int32(i))
		list[i].Set(list[i].Get() + int32(i))
	}
}

// audit logs everybody in, and checks that each object is in one zone and that no gold is made or lost.
func audit(w *world, ids []identity.NetID) {
	w.t.Helper()
	for _, c := range w.clients {
		c.persistent = true
	}
	w.play(lease + time.Second)
	w.awaitZones()
	for _, c := range w.clients {
		w.until("a client's zone answers it", func() bool {
			_ = c.Send(note{}) // it may have no connection yet
			return len(c.notes) > 0 && c.hero() != nil
		})
	}
	var count census
	w.until("nothing is on its way", func() bool {
		before := takeCensus(w)
		w.play(time.Second)
		count = takeCensus(w)
		return !before.strays && slices.Equal(before.ids, count.ids)
	})
	require.ElementsMatch(w.t, ids, count.ids)
	require.EqualValues(w.t, startGold*len(ids), count.gold)
}

type census struct {
	ids    []identity.NetID
	gold   int32
	strays bool // some object has yet to cross
}

func takeCensus(w *world) (c census) {
	for zone, outwards := range map[string]float64{west: 1, east: -1} {
		w.in(zone, func(z *cluster.Zone) error {
			for o := range netserver.Objects[identity.Object](z.Server) {
				c.ids, c.strays = append(c.ids, identity.Of(o).NetID()), c.strays || (identity.Of(o).Position().X-border)*outwards > 2
			}
			for _, purse := range purses(z) {
				c.gold += purse.Get()
			}
			return nil
		})
	}
	slices.Sort(c.ids)
	return c
}

// isStep reports whether bytes for NATS may be part of a handover.
func isStep(b []byte) bool {
	return bytes.Contains(b, []byte("kagami_state")) || bytes.Contains(b, []byte("PUB kagami.answers")) ||
		bytes.Contains(b, []byte("KGTR")) || bytes.Contains(b, []byte("handovers")) || bytes.Contains(b, []byte("snapshots"))
}

// A node is stopped just before each of its writes to NATS in turn, from a trade to the end of
// the handovers and the logout that follow it.
func TestATradeAHandoverAndAFaultAtEachStep(t *testing.T) {
	for _, zone := range []string{west, east} {
		for _, fault := range []string{"dies", "pauses past its lease", "dies later"} {
			t.Run(zone+" "+fault, func(t *testing.T) {
				step := 0
				for reached := true; reached; step += 4 / fixture.FewerIfShort(4) {
					simulate(t, func(_ *testing.T, w *world) { reached = failAtStep(w, zone, fault, step) })
				}
				require.Greater(t, step, 4)
			})
		}
	}
}

func failAtStep(w *world, zone, fault string, step int) (reached bool) {
	w.configure = func(c *cluster.Config) { c.Checkpoint, c.GhostRange = time.Hour, 0 }
	w.start(3)
	ann, bob, cy, box := w.login("ann", w.nodes[0]), w.login("bob", w.nodes[0]), w.login("cy", w.nodes[0]), w.addCrate(west, 90, startGold)
	w.cross(cy, 110)
	ids, victim := []identity.NetID{ann.hero().NetID(), bob.hero().NetID(), cy.hero().NetID(), box}, w.zone(zone).node
	w.save(west)
	w.save(east)

	victim.cable.stallAt(func(b []byte) bool {
		if isStep(b) {
			step--
		}
		return step < 0
	})
	change(w, west, box, func(z *cluster.Zone, c *crate) error {
		trade(z)
		h, _ := z.Spawned(ids[0])
		return errors.Join(moveTo(c, 110), moveTo(h, 110))
	})
	for i := 0; i < 20 && !victim.cable.isStalled(); i++ {
		if w.step(); i == 12 {
			w.in(east, func(z *cluster.Zone) error { trade(z); return nil })
			cy.Close()
		}
	}
	reached = victim.cable.isStalled()
	switch fault {
	case "dies":
		w.kill(victim)
	case "pauses past its lease":
		victim.cable.stall()
		w.awaitZones()
		victim.cable.release()
	case "dies later":
		w.play(time.Second)
		victim.cable.release()
		time.Sleep(time.Microsecond)
		w.kill(victim)
	}
	audit(w, ids)
	return reached
}

func TestRandomGamesUnderFaultsKeepEveryObjectAndAllGold(t *testing.T) {
	for seed := range fixture.FewerIfShort(uint64(*games)) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			simulate(t, func(_ *testing.T, w *world) { playRandomGame(w, rand.New(rand.NewPCG(seed, 0))) })
		})
	}
}

func playRandomGame(w *world, rng *rand.Rand) {
	var resting atomic.Bool
	w.setup = func(z *cluster.Zone) {
		setUpGame(z)
		z.OnUpdate(func(time.Duration) {
			trade(z)
			for o := range netserver.Objects[identity.Object](z.Server) {
				speed := speedOf(o)
				if resting.Load() {
					*speed = 0
				} else if *speed == 0 {
					*speed = float64(15 + identity.Of(o).NetID()%16)
				}
			}
		})
	}
	resting.Store(true)
	w.start(4)
	var ids []identity.NetID
	for i := range 5 {
		c := w.login(fmt.Sprint("user", i), w.nodes[0])
		c.persistent, ids = true, append(ids, c.hero().NetID(), w.addCrate(west, 90, startGold))
	}
	w.save(west)
	resting.Store(false)

	for range 12 {
		w.play(time.Duration(rng.IntN(45)) * tick)
		n := w.zone([]string{west, east}[rng.IntN(2)]).node
		switch fault := rng.IntN(7); {
		case fault == 0:
			w.clients[rng.IntN(len(w.clients))].Close()
		case fault == 1:
			w.broker.stop()
			w.play(time.Duration(rng.IntN(120)) * tick)
			w.broker.start()
		case n.down:
		case fault == 2:
			w.addNode()
			ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
			go func() { defer cancel(); _ = n.Drain(ctx) }() // faults may make it fail
			w.play(time.Duration(rng.IntN(15)) * tick)
			w.kill(n)
		default:
			writes := rng.IntN(30)
			n.cable.stallAt(func([]byte) bool { writes--; return writes < 0 })
			w.play(time.Duration(10+rng.IntN(150)) * tick)
			if fault%2 == 0 {
				w.kill(n)
				w.addNode()
			}
			n.cable.release()
		}
	}
	resting.Store(true)
	audit(w, ids)
}

func speedOf(o identity.Object) *float64 {
	if h, ok := o.(*hero); ok {
		return &h.Speed
	}
	return &o.(*crate).Speed
}

package cluster_test

import (
	"bytes"
	"errors"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netserver/cluster"
	"github.com/kagami/kagami/transport"
)

func goldOf(w *world, zone string, id identity.NetID) (gold int32) {
	change(w, zone, id, func(_ *cluster.Zone, c *crate) error { gold = c.Gold.Get(); return nil })
	return gold
}

func fill(w *world, zone string, id identity.NetID, gold int32) {
	change(w, zone, id, func(_ *cluster.Zone, c *crate) error { c.Gold.Set(gold); return nil })
}

func TestASpareTakesOverFromTheLastCheckpoint(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.configure = func(c *cluster.Config) { c.Checkpoint = 2 * time.Second }
		w.start(3)
		ann, box := w.login("ann", w.nodes[0]), w.addCrate(west, 1, 0)
		id := ann.hero().NetID()
		setGold(w, west, id, 7)
		fill(w, west, box, 1)
		w.play(2*time.Second + 2*tick)
		fill(w, west, box, 2)
		killed := time.Now()
		w.kill(w.zone(west).node)

		ann.persistent = true
		w.until("she plays again", func() bool { return ann.disconnects > 0 && ann.hero() != nil })
		assert.InDelta(t, lease, time.Since(killed), float64(time.Second))
		assert.Equal(t, []any{id, int32(7)}, []any{ann.hero().NetID(), ann.hero().Gold.Get()})
		assert.EqualValues(t, 1, goldOf(w, west, box))
		assert.Greater(t, w.addCrate(west, 1, 0), box+1<<30, "the dead node may have used any id of its range")
	})
}

func TestCheckpointWaitsUntilAChangeIsDurable(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.configure = func(c *cluster.Config) { c.Checkpoint = time.Hour }
		w.start(3)
		box, holder, outcome := w.addCrate(west, 1, 1), w.zone(west).node, make(chan error, 1)
		w.save(west)

		holder.cable.stall()
		change(w, west, box, func(z *cluster.Zone, c *crate) error {
			c.Gold.Set(2)
			z.Checkpoint(func(err error) { outcome <- err })
			return nil
		})
		w.play(lease / 2)
		require.Empty(t, outcome)
		require.ErrorIs(t, w.await("the lease is lost", outcome), cluster.ErrLeaseLost)
		w.awaitZones()
		assert.EqualValues(t, 1, goldOf(w, west, box))
	})
}

func TestALateCommitOfAnEarlierHolderIsFenced(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.configure = func(c *cluster.Config) { c.Checkpoint = time.Hour }
		w.start(3)
		box, old := w.addCrate(west, 1, 1), w.zone(west).node
		w.save(west)
		old.cable.stallAt(func(b []byte) bool { return bytes.Contains(b, []byte("kagami_state.zone.")) })
		change(w, west, box, func(z *cluster.Zone, c *crate) error {
			c.Gold.Set(2)
			z.Checkpoint(nil)
			return nil
		})
		w.until("its compare-and-swap is on the way", old.cable.isStalled)
		w.awaitZones()
		old.cable.release()
		w.play(time.Second)
		assert.EqualValues(t, 1, old.Stats().LeasesLost)

		w.kill(w.zone(west).node)
		w.awaitZones()
		assert.Same(t, old, w.zone(west).node, "it has joined again as a spare")
		assert.EqualValues(t, 1, goldOf(w, west, box))
	})
}

func TestAnOutageOfNATSShorterThanTheLeaseOnlyDelaysHandovers(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.configure = func(c *cluster.Config) { c.Lease = 10 * time.Second }
		w.start(2)
		ann, box := w.login("ann", w.nodes[0]), w.addCrate(west, 1, 1)
		w.broker.stop()
		require.NoError(t, ann.Command(ann.hero(), walk{150}))
		put(w, west, box, 150)
		ticks := w.zone(west).Stats().Ticks
		require.NoError(t, ann.Send(note{1}))
		w.play(7 * time.Second)
		assert.InDelta(t, 7*30, w.zone(west).Stats().Ticks-ticks, 1)
		assert.Equal(t, []int{1}, ann.notes)
		assert.Len(t, running[identity.Object](w, west), 2)

		w.broker.start()
		w.until("both have crossed", func() bool { return len(running[identity.Object](w, east)) == 2 })
		w.play(10 * time.Second)
		assert.Zero(t, ann.disconnects)
	})
}

func TestALongOutageStopsPlayWithinTheLeaseAndTheWorldComesBack(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(2)
		ann := w.login("ann", w.nodes[0])
		setGold(w, west, ann.hero().NetID(), 7)
		w.save(west)
		w.broker.stop()
		stopped := time.Now()
		w.until("she is dropped", func() bool { return !ann.active })
		require.ErrorIs(t, ann.err, transport.ErrShutdown)
		assert.InDelta(t, lease*85/100, time.Since(stopped), float64(lease/20+2*tick))
		assert.Empty(t, w.nodes[0].Stats().Zones)

		w.play(10 * time.Second)
		w.broker.start()
		assert.EqualValues(t, 7, w.login("ann", w.nodes[1]).hero().Gold.Get())
	})
}

func TestStoppingEverythingAndStartingAgainBringsTheWorldBack(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		var created atomic.Int32
		w.setup = func(z *cluster.Zone) {
			setUpGame(z)
			z.OnCreate(func() error {
				created.Add(1)
				c := &crate{}
				c.Cargo.Set(make([]byte, 1<<20)) // many payloads of NATS
				return errors.Join(moveTo(c, z.Area().Min[0]+1), z.Spawn(&spark{}), z.Spawn(c))
			})
		}
		w.configure = func(c *cluster.Config) {
			c.Checkpoint, c.Zones[0].Min[0] = time.Hour, -1
		}
		w.start(2)
		ann := w.login("ann", w.nodes[0])
		w.cross(ann, 150)
		setGold(w, east, ann.hero().NetID(), 7)
		crates := [][]identity.NetID{running[*crate](w, west), running[*crate](w, east)}
		w.stop(w.nodes[0])
		w.stop(w.nodes[1])
		w.broker.stop()

		w.broker.start()
		began := time.Now()
		w.start(2)
		assert.Less(t, time.Since(began), lease/2, "the zones were left free")
		assert.EqualValues(t, 2, created.Load())
		assert.Equal(t, crates, [][]identity.NetID{running[*crate](w, west), running[*crate](w, east)})
		assert.Empty(t, running[*spark](w, west))
		assert.EqualValues(t, 7, w.login("ann", w.anyNode()).hero().Gold.Get())
	})
}

func TestStorageDoesNotGrowWithTime(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.configure = func(c *cluster.Config) { c.Checkpoint = tick }
		w.start(2)
		w.play(10 * time.Second)
		js, err := jetstream.New(w.nodes[0].conn)
		require.NoError(t, err)
		stream, err := js.Stream(t.Context(), "KV_kagami_state")
		require.NoError(t, err)
		assert.Greater(t, w.nodes[0].Stats().Checkpoints, uint64(140))
		assert.Less(t, stream.CachedInfo().State.Msgs, uint64(30))
	})
}

func TestRunNamesWhatKeepsAZoneFromStarting(t *testing.T) {
	for want, prepare := range map[string]func(*world){
		`storage has the zone "1,0"`: func(w *world) { w.configure = func(c *cluster.Config) { c.Zones = c.Zones[:1] } },
		"spawn them in OnCreate":     func(w *world) { w.setup = func(z *cluster.Zone) { _ = z.Spawn(&crate{}) } },
		"crate":                      func(w *world) { w.schema, w.setup = schemaWith[dragon]("dragon"), func(*cluster.Zone) {} },
		"out of coffee": func(w *world) {
			w.configure = func(c *cluster.Config) { c.Setup = func(*cluster.Zone) error { return errors.New("out of coffee") } }
		},
	} {
		t.Run(want, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				w.start(2)
				box := w.addCrate(west, 1, 5)
				w.stop(w.zone(west).node)
				prepare(w)
				failing := w.addNode()
				require.ErrorContains(t, w.await("Run has failed", failing.result), want)
				failing.down = true
				failing.conn.Close()

				w.schema, w.configure, w.setup = newSchema(), func(*cluster.Config) {}, setUpGame
				w.start(1)
				assert.EqualValues(t, 5, goldOf(w, west, box))
			})
		})
	}
}

// preparedAnswer starts a target's word that it has checked a frozen player.
const preparedAnswer = "KGTR\x01\x82"

// freeze sends a client over the border, and keeps its player frozen for over a second.
func freeze(w *world, c *client) {
	w.zone(east).node.cable.lose(3, preparedAnswer)
	require.NoError(w.t, c.Command(c.hero(), walk{150}))
	w.until("it is frozen", func() bool { return len(running[*hero](w, west)) == 0 })
}

func TestACheckpointHasThePlayersThatAreFrozen(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(3)
		ann, house := w.login("ann", w.nodes[0]), w.addCrate(west, 1, 5)
		setGold(w, west, ann.hero().NetID(), 7)
		change(w, west, house, func(z *cluster.Zone, c *crate) error {
			h, _ := z.Spawned(ann.hero().NetID())
			c.SetOutlivesOwner(true)
			return z.AssignClientAuthority(c, z.Owner(h))
		})
		freeze(w, ann)
		w.save(west)
		w.kill(w.zone(west).node)
		w.awaitZones()
		assert.Equal(t, []identity.NetID{house}, running[identity.Object](w, west))
		assert.EqualValues(t, 7, w.login("ann", w.anyNode()).hero().Gold.Get())
	})
}

func TestAPlayerWhoseTargetDiesBeforeTheCommitPlaysOn(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(3)
		ann := w.login("ann", w.nodes[0])
		freeze(w, ann)
		w.kill(w.zone(east).node)
		w.until("she has crossed to the spare", func() bool { return ann.transfers == 1 || !ann.active })
		assert.Zero(t, ann.disconnects)
	})
}

func TestAPlayerWhoWaitsAtADeadZoneCrossesAsSoonAsThatIsBack(t *testing.T) {
	for _, after := range []time.Duration{0, lease / 2} {
		simulate(t, func(t *testing.T, w *world) {
			w.start(3)
			ann := w.login("ann", w.nodes[0])
			killed, dead := time.Now(), w.zone(east).node
			ann.HandleTransfer(func(address string) ([]transport.Dialer, error) {
				i, err := strconv.Atoi(address)
				assert.NotSame(t, dead, w.nodes[i], "a real dial would take its whole time-out")
				return []transport.Dialer{w.nodes[i].listener.Dialer()}, err
			})
			w.kill(dead)
			w.play(after)
			w.cross(ann, border+10)
			assert.Less(t, time.Since(killed), lease+time.Second)
		})
	}
}

func TestAZoneThatCannotStartDoesNotEndANodeThatHasPlayers(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(2)
		w.stop(w.zone(west).node)
		var attempts atomic.Int32
		w.configure = func(c *cluster.Config) { c.MaxZones = 2 }
		w.setup = func(z *cluster.Zone) {
			if setUpGame(z); z.Area().Name == east {
				attempts.Add(1)
				_ = z.Spawn(&crate{}) // which Setup must not
			}
		}
		w.start(1)
		ann := w.login("ann", w.anyNode())
		w.stop(w.zone(east).node)
		w.play(3 * lease)
		assert.True(t, ann.active)
		assert.EqualValues(t, 1, attempts.Load())
		w.play(time.Minute)
		assert.EqualValues(t, 2, attempts.Load(), "it tries once a minute")

		w.setup = setUpGame
		w.start(1)
		w.cross(ann, 150)
	})
}

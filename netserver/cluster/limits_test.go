package cluster_test

import (
	"context"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netserver/cluster"
	"github.com/kagami/kagami/transport"
)

// limitStorage sets the most bytes of the bucket with the cuts, or -1 for no limit. Leases are still renewed.
func limitStorage(w *world, limit func(used int64) int64) {
	js, err := jetstream.New(w.anyNode().conn)
	require.NoError(w.t, err)
	stream, err := js.Stream(w.t.Context(), "KV_kagami_state")
	require.NoError(w.t, err)
	info := stream.CachedInfo()
	info.Config.MaxBytes = limit(int64(info.State.Bytes))
	_, err = js.UpdateStream(w.t.Context(), info.Config)
	require.NoError(w.t, err)
}

func fillStorage(w *world) { limitStorage(w, func(used int64) int64 { return used + 10 }) }

func TestFullStorageIsLoggedAndLosesNothingOnceThereIsRoom(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		var log fixture.Log
		w.configure = func(c *cluster.Config) { c.Server.Logger = log.Logger() }
		w.start(2)
		ann := w.login("ann", w.nodes[0])
		setGold(w, west, ann.hero().NetID(), 7)
		fillStorage(w)
		w.logout(ann)
		w.play(7 * time.Second)
		assert.Contains(t, log.String(), "maximum bytes exceeded")

		var refusal error
		w.in(west, func(z *cluster.Zone) error {
			for range 1<<16 + 1 {
				z.Checkpoint(func(err error) { refusal = err })
			}
			return nil
		})
		require.ErrorIs(t, refusal, transport.ErrFull)

		limitStorage(w, func(int64) int64 { return -1 })
		assert.EqualValues(t, 7, w.login("ann", w.nodes[0]).hero().Gold.Get())
	})
}

func TestDrainAndRunEndThoughTheLastSaveCannotBeWritten(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.configure = func(c *cluster.Config) { c.Checkpoint, c.GhostRange = time.Hour, 0 }
		w.start(3)
		old := w.zone(west).node
		fillStorage(w)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, w.drain(ctx, old), context.DeadlineExceeded)
		old.cancel()
		require.ErrorContains(t, w.await("Run has returned", old.result), "without its last save")
		old.down = true
		old.conn.Close()
	})
}

func TestOneWayTrafficDoesNotWaitForTheTargetsCheckpoint(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.configure = func(c *cluster.Config) { c.Checkpoint, c.GhostRange = time.Hour, 0 }
		w.start(2)
		box, source := w.addCrate(west, 90, 0), w.zone(west).node
		change(w, west, box, func(_ *cluster.Zone, c *crate) error {
			c.Cargo.Set(make([]byte, 100_000))
			return moveTo(c, 150)
		})
		w.play(3 * time.Second)
		before := source.Stats().CheckpointBytes
		w.save(west)
		assert.Less(t, source.Stats().CheckpointBytes-before, uint64(1000), "each cut repeats the outbox, and a full one stops handovers")
	})
}

func TestAFamilyThatIsTooLargeToCrossHoldsUpNoOther(t *testing.T) {
	fixture.SkipIfShort(t)
	simulate(t, func(t *testing.T, w *world) {
		w.configure = func(c *cluster.Config) {
			c.Checkpoint, c.GhostRange, c.Saves.Skip = time.Hour, 0, func(identity.Object) bool { return true }
		}
		w.start(2)
		large := w.addCrate(west, 90, 0)
		change(w, west, large, func(_ *cluster.Zone, c *crate) error {
			c.Cargo.Set(make([]byte, 64<<20))
			return moveTo(c, 150)
		})
		small := w.addCrate(west, 150, 0)
		w.play(5 * tick)
		assert.Equal(t, []identity.NetID{small}, running[*crate](w, east))
		assert.EqualValues(t, 1, w.zone(west).node.Stats().HandoversFailed)
	})
}

func TestAZoneThatFallsToANodeThatDoesNotClaimItStillGetsAHolder(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.configure = func(c *cluster.Config) { c.MaxZones = 0 }
		w.start(2)
		// The older nodes have room for their share of these, but do not know them.
		w.configure = func(c *cluster.Config) {
			c.MaxZones = 0
			for _, scene := range []string{"cave", "crypt", "mine", "well"} {
				c.Zones = append(c.Zones, cluster.Area{Name: scene, Scene: scene})
			}
		}
		later := w.addNode()
		w.until("each new zone runs", func() bool { return len(later.Stats().Zones) == 4 })
	})
}

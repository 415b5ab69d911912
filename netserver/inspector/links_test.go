package inspector_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport/linksim"
)

func (r *rig) listed(query string) (ids []uint64) {
	for _, row := range r.look("%s", query).Conns.Rows {
		ids = append(ids, row.ID)
	}
	return ids
}

func TestConnectionsCanBeListedWorstFirstOrAfterSomeThatMustStay(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		r.Join().SetLink(linksim.Config{Latency: 100 * time.Millisecond})
		r.Join().SetLink(linksim.Config{Latency: 300 * time.Millisecond})
		r.Step(300)
		assert.Equal(t, []uint64{3, 2, 1}, r.listed("order=rtt"))
		assert.Equal(t, []uint64{1, 2, 3}, r.listed("order=pending"))
		assert.Equal(t, []uint64{1, 3, 2}, r.listed("order=rtt&row=1&row=9"))
		assert.InDelta(t, 0.6, r.look("conn=3").Conn.Quality.RTT.Seconds(), 0.1)
	})
}

func TestANarrowLinkShowsItsBacklogAndItsSlowdown(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		narrow := r.Join()
		r.busyWorld()
		narrow.SetLink(linksim.Config{BitsPerSecond: 80_000})
		r.Step(90)
		for _, order := range []string{"order=backlog", "order=slowdown"} {
			worst := r.look("%s", order).Conns.Rows[0]
			assert.Equal(t, narrow.Conn.ID(), worst.ID)
			assert.Positive(t, worst.Quality.BacklogBytes)
			assert.Positive(t, worst.Slowdown)
		}
	})
}

func TestEachObjectShowsTheRateAtWhichItIsSent(t *testing.T) {
	bands := []netserver.Band{{Beyond: 20, Every: 4}, {Beyond: 40, Every: 8}}
	withConfiguredRig(t, netserver.Config{Rates: bands}, func(t *testing.T, r *rig) {
		near, middle, far, boss, child := r.spawnAt(0, 0), r.spawnAt(0, 0), r.spawnAt(0, 0), r.spawnAt(0, 0), r.spawnAt(0, 0)
		require.NoError(t, r.SetRate(boss, netserver.Rate{Priority: 4}))
		require.NoError(t, child.SetParent(r.spawnAt(50, 0)))
		r.Update = func(time.Duration) {
			sin, cos := math.Sincos(float64(r.TickNumber()))
			for u, x := range map[*unit]float64{near: 5, middle: 30, far: 50, boss: 50, child: 50} {
				require.NoError(t, u.SetPosition(identity.Vec3{X: x + sin, Z: cos}))
			}
		}
		r.Step(64)
		for u, every := range map[*unit]int{near: 1, middle: 4, far: 8, boss: 1, child: 8} {
			assert.Equal(t, every, r.lookAt(u).Why.Every, "unit %d", u.NetID())
		}
		shot := r.lookAt(boss)
		assert.Equal(t, bands, shot.Bands)
		assert.Equal(t, [7]int{4, 0, 1, 2}, shot.Conn.ByRate)
		assert.Equal(t, netserver.Rate{Every: 1, Priority: 4}, shot.Object.Rate)
	})
}

func TestSpawnsThatWaitForTheBudgetAreShownAsSuch(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		require.NoError(t, r.client.Conn.SetBudget(300))
		var last *unit
		for i := range 100 {
			last = r.spawnAt(float64(i), 0)
		}
		r.Step(2)
		waiting := r.client.PendingSpawns()
		shot := r.lookAt(last)
		assert.Equal(t, 300, shot.Conn.Budget)
		assert.Equal(t, waiting, shot.Conn.Pending)
		assert.Equal(t, 101-waiting, shot.Conn.ByRate[0])
		assert.True(t, shot.Why.Held && shot.Why.Pending)
	})
}

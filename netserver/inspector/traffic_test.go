package inspector_test

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

func TestBytesAreCountedOnlyWhileSomebodyLooks(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		r.Update = func(time.Duration) { r.player.Health.Set(r.player.Health.Get() + 1) }
		r.Step(10)
		assert.Zero(t, r.look("").Traffic.Sum())
		r.Step(1000)
		traffic := r.look("").Traffic
		assert.EqualValues(t, 5*30+1, traffic.Ticks)
		assert.EqualValues(t, traffic.Ticks, traffic.Types["unit"].Fields["Health"])
	})
}

func TestEachFieldIsChargedItsOwnBytesOnceForEachRecipient(t *testing.T) {
	withRig(t, nil, func(t *testing.T, r *rig) {
		r.Join()
		r.Join()
		r.look("")
		r.player.Diary.Set(strings.Repeat("x", 100))
		r.player.Health.Set(1000)
		require.NoError(t, r.RPC(r.player, howl{}))
		r.Step(1)
		traffic := r.look("").Traffic
		assert.Equal(t, map[string]float64{"Diary": 1 + 100, "Health": 3 * 2}, traffic.Types["unit"].Fields)
		assert.Zero(t, traffic.Types["unit"].Transforms)
		assert.Positive(t, traffic.Messages["howl"])
		assert.Zero(t, traffic.Messages["howl"]%3)
	})
}

// busyWorld has circling units, a third of them children, of which one is replaced in each tick.
func (r *rig) busyWorld() {
	units := make([]*unit, 150)
	for i := range units {
		if units[i] = r.spawnAt(0, 0); i%3 == 2 {
			require.NoError(r.t, units[i].SetParent(units[i-1]))
		}
	}
	r.Update = func(time.Duration) {
		tick := int(r.TickNumber())
		replaced := 3 * (tick % 50)
		units[replaced].Health.Set(-1)
		require.NoError(r.t, r.Destroy(units[replaced]))
		units[replaced] = r.spawnAt(0, 0)
		for i, u := range units {
			sin, cos := math.Sincos(float64(tick)/10 + float64(i))
			require.NoError(r.t, errors.Join(u.SetPosition(identity.Vec3{X: sin, Z: cos}.Scale(float64(i)/4)), u.SetYaw(sin)))
			if (i+tick)%10 == 0 {
				u.Health.Set(int32(tick))
			}
		}
		r.player.Diary.Set(strings.Repeat("x", tick%200))
		require.NoError(r.t, r.RPC(r.player, howl{}))
	}
}

func TestTheRowsAddUpToAllButTheHeadsOfTheFrames(t *testing.T) {
	// A frame has a head and an alias width, a tag and a length for each section, and padding after each run.
	const clients, ticks, headBytes = 4, 60, 18
	for name, config := range map[string]netserver.Config{
		"cells":    {Interest: interest.SpatialHash(20), Workers: 3},
		"distance": {Interest: interest.Distance(30)},
		"bands":    {Interest: interest.SpatialHash(20), Rates: []netserver.Band{{Beyond: 15, Every: 4}}},
		"budget":   {Budget: 8000},
	} {
		t.Run(name, func(t *testing.T) {
			withConfiguredRig(t, config, func(t *testing.T, r *rig) {
				r.Join()
				r.Join()
				released := fixture.Connect(t, newSchema(t), netclient.Config{}, fixture.DialFunc(func() transport.Conn { return fixture.Released(fixture.Pipe(r.Server)) }))
				r.busyWorld()
				play := func(ticks int) {
					for range ticks {
						require.NoError(t, released.Tick())
						r.Step(1)
					}
				}
				play(40)
				before := r.look("")
				play(ticks - 1)
				after := r.look("")
				sent := float64(after.Stats.BytesSent - before.Stats.BytesSent)
				rest := (sent - after.Traffic.Sum()) / clients / ticks
				t.Logf("%.0f bytes a frame, %.1f of them in no row", sent/clients/ticks, rest)
				assert.Greater(t, rest, 2.0)
				assert.Less(t, rest, float64(headBytes))

				var toEach uint64
				for _, row := range after.Conns.Rows {
					toEach += row.Sent
				}
				assert.EqualValues(t, sent, toEach)
				assert.True(t, after.Conns.Rows[clients-1].Released)
				assert.NotNil(t, released.LocalPlayer())
			})
		})
	}
}

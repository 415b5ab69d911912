package prediction

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport/linksim"
)

func east() input { return input{X: 1} }

// paces returns the least and the most that a frame moved along an axis, as shares of the walking speed.
func (m *match) paces(axis identity.Vec3) (least, most float64) {
	var paces []float64
	for i, at := range m.drawn[1:] {
		paces = append(paces, at.Sub(m.drawn[i]).Dot(axis)/(speed*m.frame.Seconds()))
	}
	return slices.Min(paces), slices.Max(paces)
}

var alongX, alongZ = identity.Vec3{X: 1}, identity.Vec3{Z: 1}

func TestDrawingIsSmoothAtAnyFrameRate(t *testing.T) {
	for _, l := range []*linksim.Config{nil, link(0, 0, 0), link(10*ms, 0, 0), link(60*ms, 0, 0), link(60*ms, 20*ms, 0.05)} {
		for _, frameRate := range []int{20, 30, 50, 144} {
			if l == nil && frameRate < rate {
				continue // a host has no buffer, so it needs a Tick between any two of its server's
			}
			playMatch(t, l, frameRate, func(m *match) {
				m.sample = east
				m.play(time.Second)
				m.play(8 * time.Second)
				least, most := m.paces(alongX)
				assert.InDelta(t, 1, least, 0.15, "%v at %d", l, frameRate)
				assert.InDelta(t, 1, most, 0.15, "%v at %d", l, frameRate)
				assert.Empty(t, m.corrections)
			})
		}
	}
}

func TestDrawingAnswersAnInputWithinATick(t *testing.T) {
	playMatch(t, link(200*ms, 0, 0), 144, func(m *match) {
		m.sample = east
		m.play(tick + m.frame)
		assert.Positive(t, m.drawn[len(m.drawn)-1].X)
	})
}

func TestACorrectionIsBlendedInUnlessItIsATeleport(t *testing.T) {
	playMatch(t, link(60*ms, 0, 0), 144, func(m *match) {
		m.sample = east
		m.play(time.Second)
		fixture.Must(t, m.hero.SetPosition(m.hero.Position().Add(alongZ)))
		m.play(400 * ms)
		least, most := m.paces(alongZ)
		assert.InDelta(t, 0, least, 1e-6)
		assert.InDelta(t, 1/0.2/speed, most, 0.01, "a unit in 0.2 s")
		assert.InDelta(t, 1, m.drawn[len(m.drawn)-1].Z, 1e-9)
		least, _ = m.paces(alongX)
		assert.Greater(t, least, 0.85, "the walk goes on")

		fixture.Must(t, m.hero.SetPosition(m.hero.Position().Add(alongZ)))
		m.play(100 * ms) // the teleport ends this blend
		fixture.Must(t, m.hero.Teleport(identity.Vec3{Z: 50}))
		m.play(400 * ms)
		jump := slices.IndexFunc(m.drawn, func(at identity.Vec3) bool { return at.Z > 2 })
		require.Positive(t, jump)
		for _, at := range m.drawn[jump:] {
			require.InDelta(t, 50, at.Z, 1e-9)
		}
		assert.Len(t, m.corrections, 3)
	})
}

func TestAPredictedFieldIsDrawnBetweenItsSteps(t *testing.T) {
	playMatch(t, link(60*ms, 0, 0), 144, func(m *match) {
		m.here.after = func(h *hero, _ input) { h.Push.Set(identity.Vec3{Y: h.Position().X}) }
		m.onServer.after, m.sample = m.here.after, east
		own := m.client.LocalPlayer().(*hero)
		for range 50 {
			m.play(3 * m.frame)
			require.InDelta(t, m.drawn[len(m.drawn)-1].X, netclient.InterpolatedField(m.client, own, &own.Push).Y, 1e-9)
		}
		assert.Greater(t, own.Push.Get().Y, 5.0)
	})
}

func TestATeleportByTheStepDoesNotSlide(t *testing.T) {
	playMatch(t, link(60*ms, 0, 0), 144, func(m *match) {
		m.here.after = func(h *hero, _ input) {
			if h.Position().X > 3 && h.Position().Z == 0 {
				_ = h.Teleport(identity.Vec3{Z: 50})
			}
		}
		m.onServer.after, m.sample = m.here.after, east
		m.play(time.Second)
		assert.False(t, slices.ContainsFunc(m.drawn, func(at identity.Vec3) bool { return at.Z != 0 && at.Z != 50 }))
		assert.InDelta(t, 50, m.drawn[len(m.drawn)-1].Z, 0)
	})
}

func TestAnObjectDoesNotJumpAsPredictionEndsAndStarts(t *testing.T) {
	playMatch(t, link(60*ms, 0, 0), 144, func(m *match) {
		owner, camera := m.server.Owner(m.hero), new(wall)
		fixture.Must(t, m.server.ReplacePlayerForConnection(owner, camera, netserver.KeepOwned))
		own := m.client.LocalPlayer()
		m.sample, m.watched = east, own
		m.play(time.Second)
		last := m.drawn[len(m.drawn)-1]
		for _, change := range []func() error{
			func() error { return m.server.RemoveClientAuthority(m.hero) },
			func() error {
				_ = m.hero.SetPosition(m.hero.Position().Add(alongX.Scale(stride)))
				return m.server.AssignClientAuthority(m.hero, owner)
			},
		} {
			fixture.Must(t, change())
			m.play(2 * time.Second)
			m.drawn, last = append([]identity.Vec3{last}, m.drawn...), m.drawn[len(m.drawn)-1]
			least, most := m.paces(alongX)
			assert.Greater(t, least, -1.6)
			assert.Less(t, most, 1.6)
		}
	})
}

func TestTheClientFollowsAServerThatRunsSlowOrFast(t *testing.T) {
	for _, pace := range []float64{0.7, 0.99, 1.05} {
		playMatch(t, link(60*ms, 10*ms, 0), 60, func(m *match) {
			var f figures
			m.tick = time.Duration(float64(tick) / pace)
			m.play(5 * time.Second)
			m.sample, m.onServer.after = f.walker(1, time.Now)
			m.play(20 * time.Second)
			assert.InDelta(t, m.ticks, f.steps, 15)
			assert.Less(t, f.meanLag(), 130*ms+time.Duration(max(0, 1-pace)*float64(1500*ms)))
			assert.Empty(t, m.corrections)
		})
	}
}

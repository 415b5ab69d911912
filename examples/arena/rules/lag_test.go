package rules_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/examples/arena/game"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/transport/linksim"
)

// joinFromAfar adds a blue player who predicts with the controls in, at a round trip of 300 ms.
func (m *match) joinFromAfar(in *game.Input) *player {
	options := named("far")
	options.Link, options.Config.Timeline = &linksim.Config{Latency: 150 * time.Millisecond}, true
	client, err := m.JoinWith(options)
	require.NoError(m.t, err)
	p := &player{Client: client, body: client.Conn.Player().(*game.Player)}
	netclient.Predict(p.Client.Client, game.Step, func(*game.Player) game.Input { return *in })
	m.Step(5 * second)
	return p
}

func TestPredictedPlayerMovesAtOnceAndIsNeverCorrected(t *testing.T) {
	m, in := newMatch(t), game.Input{}
	far := m.joinFromAfar(&in)
	rock := game.Rocks[0]
	m.place(far, rock.X-4, rock.Y-0.5)
	m.Step(second)
	netclient.OnCorrection(far.Client.Client, func(_ *game.Player, c netclient.Correction) { t.Errorf("corrected: %+v", c) })

	start, own := far.body.Position(), far.LocalPlayer().(*game.Player)
	in = game.Input{X: 1, Aim: 1, Fire: true}
	m.Step(2)
	assert.Greater(t, own.Position().X, start.X)
	assert.Equal(t, start, far.body.Position())
	m.Step(second)
	in = game.Input{}
	m.Step(second)
	assert.Equal(t, far.body.Position(), own.Position())
	assert.Greater(t, own.Position().X, rock.X, "it has slid round the rock")
	assert.EqualValues(t, 3, far.body.Shots.Get())
}

func TestWildInputsAndExtraCommandsGainNoSpeed(t *testing.T) {
	m, in := newMatch(t), game.Input{X: -1e30, Aim: -1e30}
	far := m.joinFromAfar(&in)
	m.steer(far, game.Input{X: -1}, second)
	m.place(far, 10, -15)
	start := far.body.Position().X
	m.Step(second)
	assert.InDelta(t, 9, start-far.body.Position().X, 0.7)
}

// The target runs across the line of fire, and is three units past where the shooter draws it.
func TestShotHitsWhereTheShooterDrewItsTarget(t *testing.T) {
	for lead, hits := range map[float64]bool{0.6: true, 4.5: false} {
		m, in := newMatch(t), game.Input{}
		far := m.joinFromAfar(&in)
		m.place(far, 0, -13)
		m.place(m.red, -9, -16)
		m.Step(second)
		m.steer(m.red, game.Input{X: 1}, second+3)

		target, ok := far.Spawned(m.red.body.NetID())
		require.True(t, ok)
		drawn, _ := far.Interpolated(target)
		require.Greater(t, m.red.body.Position().X-drawn.X, 1.5)
		in = game.Input{Aim: math.Atan2(drawn.Y+13, drawn.X+lead), Fire: true}
		m.Step(2)
		in.Fire = false
		m.Step(second)
		assert.Equal(t, hits, m.red.body.Health.Get() < game.MaxHealth, "aiming %v ahead", lead)
	}
}

func TestPlayerStandsStillThroughAnOutageAndResumes(t *testing.T) {
	m := newMatch(t)
	m.blue.SetLink(linksim.Config{})
	m.steer(m.blue, game.Input{Fire: true}, 2)
	own := m.blue.LocalPlayer()
	m.blue.CutLink()
	m.Step(5 * second)
	require.True(t, m.blue.Conn.IsInterrupted())
	assert.Empty(t, all[*game.Shot](m))

	m.blue.RestoreLink()
	m.Step(3 * second)
	assert.False(t, m.blue.IsInterrupted())
	assert.Same(t, own, m.blue.LocalPlayer())
}

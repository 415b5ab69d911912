package netclient

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/state"
)

// A mover is a session that has one object, and is given its frames directly.
type mover struct {
	session
	object replica
}

func newMover(t *testing.T, settings Interpolation) *mover {
	require.NoError(t, settings.settle())
	m := &mover{object: replica{entity: new(state.Entity)}}
	m.world.Quantum = 1
	m.clock.start(30, 0, settings)
	return m
}

func (m *mover) timeOf(tick uint64) time.Time {
	return time.Unix(1, 0).Add(m.clock.duration(float64(tick)))
}

func (m *mover) move(tick uint64, x int64, arrived time.Time) {
	m.clock.sample(tick, arrived)
	m.tick, m.object.entity.Motion.Q[0] = tick, x
	m.addKeyframe(&m.object, m.object.entity, false)
}

func TestASecondFrameOfOneTickReplacesTheFirst(t *testing.T) {
	m := newMover(t, Interpolation{Smoothness: 1})
	m.move(1, 0, m.timeOf(1))
	m.move(900, 50, m.timeOf(900))
	m.move(900, 60, m.timeOf(903))
	m.clock.advance(m.timeOf(903), 900)
	require.InDelta(t, 60, m.draw(&m.object).Position.X, 0)

	m.move(901, 61, m.timeOf(903))
	m.move(901, 62, m.timeOf(903))
	require.EqualValues(t, 900, m.clock.first, "a repeated tick is no gap")
}

func TestWhatIsKeptOfThePastIsBounded(t *testing.T) {
	for name, advances := range map[string]bool{"drawing": true, "not drawing": false} {
		t.Run(name, func(t *testing.T) {
			m := newMover(t, Interpolation{Extrapolation: time.Second})
			for tick := range uint64(10_000) {
				arrived := m.timeOf(tick + tick/10) // ever later, so that no frame betters another
				if m.move(tick, int64(tick), arrived); advances {
					m.clock.advance(arrived, tick)
					m.clock.advance(arrived.Add(2*m.clock.dt), tick)
				}
				require.Less(t, max(len(m.object.track), len(m.clock.guesses)), 150)
			}
		})
	}
}

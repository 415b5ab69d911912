package jitter

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAMeterKeepsASecondOfArrivals(t *testing.T) {
	m := NewMeter(30, DefaultSmoothness)
	for tick := range 10_000 {
		late := float64(tick) / 10 // ever later, so that no packet betters another
		m.Add(Arrival{float64(tick) + late, late}, tick > 0)
		require.LessOrEqual(t, len(m.prompt), 30)
		require.LessOrEqual(t, len(m.peaks), periods)
	}
}

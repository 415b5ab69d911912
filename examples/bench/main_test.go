package main

import (
	"bytes"
	"encoding/json"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/examples/internal/workload"
	"github.com/kagami/kagami/internal/testing/fixture"
)

func TestFieldMatchesTheFloorsPairsInFewerBytes(t *testing.T) {
	var out bytes.Buffer
	require.NoError(t, run([]string{"-world", "Field", "-interest", "grid", "-ticks", "30", "-json"}, &out))
	var r result
	require.NoError(t, json.Unmarshal(out.Bytes(), &r))
	assert.Equal(t, r.FloorVisiblePairs, r.VisiblePairs)
	assert.InDelta(t, 212_000, r.VisiblePairs, 2000)
	assert.Positive(t, r.BytesPerClientPerSec)
	assert.LessOrEqual(t, r.BytesPerClientPerSec, 1800)
}

var village = workload.Spec{Name: "village", Players: 101, Others: 300, Side: 300, MoveEvery: 2, SpawnsPerTick: 3}

func TestEveryInterestVerifiesAndWorkersSendTheSameBytes(t *testing.T) {
	for _, s := range strategies {
		t.Run(s.name, func(t *testing.T) {
			alone, err := measure(setup{spec: village, strategy: s, workers: 1, ticks: 10, verify: true})
			require.NoError(t, err)
			together, err := measure(setup{spec: village, strategy: s, workers: 2, ticks: 10, verify: true})
			require.NoError(t, err)
			assert.NotEqual(t, "00000000", alone.Checksum)
			assert.Equal(t, alone.Checksum, together.Checksum)
		})
	}
}

func TestVerifyNoticesAWrongView(t *testing.T) {
	mismatched := strategy{manager: strategies[0].manager, sees: strategies[1].sees}
	_, err := measure(setup{spec: village, strategy: mismatched, workers: 1, ticks: 1, verify: true})
	assert.ErrorContains(t, err, "the client")
}

func TestBadFlagsAreNamed(t *testing.T) {
	assert.ErrorContains(t, run([]string{"-world", "moon"}, io.Discard), `"moon"`)
	assert.ErrorContains(t, run([]string{"-interest", "aura"}, io.Discard), `"aura"`)
	assert.ErrorContains(t, run([]string{"-ticks", "0"}, io.Discard), "-ticks 0")
	assert.ErrorContains(t, run([]string{"field"}, io.Discard), "-world")
}

func TestEachWorldKeepsToItsBytes(t *testing.T) {
	fixture.SkipIfShort(t)
	for world, most := range map[string]int{"field": 1400, "hills": 4000, "uneven": 4500, "steer": 5200, "weave": 13000, "town": 9700, "churn": 5100} {
		setups, err := combine(setup{workers: 1, ticks: 60}, world, "grid")
		require.NoError(t, err)
		r, err := measure(setups[0])
		require.NoError(t, err)
		assert.LessOrEqual(t, r.BytesPerClientPerSec, most, world)
	}
}

func TestWeaveWithRatesKeepsToItsBytes(t *testing.T) {
	fixture.SkipIfShort(t)
	setups, err := combine(setup{workers: 1, ticks: 64, rates: true}, "weave", "grid")
	require.NoError(t, err)
	r, err := measure(setups[0])
	require.NoError(t, err)
	assert.LessOrEqual(t, r.BytesPerClientPerSec, 4000)
}

func TestRatesVerifyWithEveryInterestAndWorkersSendTheSameBytes(t *testing.T) {
	melee := village
	melee.Motion = workload.Weave
	for _, s := range strategies {
		t.Run(s.name, func(t *testing.T) {
			alone, err := measure(setup{spec: melee, strategy: s, workers: 1, ticks: 10, verify: true, rates: true})
			require.NoError(t, err)
			together, err := measure(setup{spec: melee, strategy: s, workers: 2, ticks: 10, verify: true, rates: true})
			require.NoError(t, err)
			assert.Greater(t, alone.DrawnErrorP99, 0.002, "far objects are slowed")
			assert.Equal(t, alone.Checksum, together.Checksum)
		})
	}
}

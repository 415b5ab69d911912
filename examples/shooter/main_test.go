package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/memnet"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/transport/linksim"
)

const ms = time.Millisecond

var seeds = flag.Uint64("seeds", 1, "how many matches to play on each link")

func TestBotsHitAndAreNotCorrected(t *testing.T) {
	for _, link := range []linksim.Config{{}, {Latency: 60 * ms, Jitter: 20 * ms, Loss: 0.05}} {
		for link.Seed = range *seeds {
			fixture.Simulate(t, func(t *testing.T, network *memnet.Network) {
				r, err := match{link, 30 * time.Second, network.ListenPacket}.play()
				require.NoError(t, err)
				t.Logf("%v: %+v", link.Latency, r)
				assert.Greater(t, r.Shots, 400)
				assert.LessOrEqual(t, r.Hits, r.Shots)
				assert.GreaterOrEqual(t, 100*r.Hits, 99*r.Shots)
				assert.Zero(t, r.Corrections)
				assert.Greater(t, r.Explained, 20)
				assert.InDelta(t, 450, r.InputBytes, 150)
				assert.Greater(t, r.MeanRewind, (2*link.Latency + 40*ms).Milliseconds())
			})
		}
	}
}

func TestShotsMissPastTheCapOnRewinding(t *testing.T) {
	fixture.Simulate(t, func(t *testing.T, network *memnet.Network) {
		r, err := match{linksim.Config{Latency: 300 * ms}, 10 * time.Second, network.ListenPacket}.play()
		require.NoError(t, err)
		assert.Less(t, r.Hits, r.Shots/2)
		assert.InDelta(t, 400, r.MeanRewind, 1)
	})
}

func TestARunOnLoopbackPrintsItsFigures(t *testing.T) {
	m, asJSON, err := parseFlags(strings.Fields("-duration 1s -json"), io.Discard)
	require.NoError(t, err)
	r, err := m.play()
	require.NoError(t, err)
	var object, table strings.Builder
	fixture.Must(t, r.print(&object, asJSON), r.print(&table, false))
	var figures map[string]int
	require.NoError(t, json.Unmarshal([]byte(object.String()), &figures))
	for _, key := range []string{"shots", "hits", "input_bytes_per_sec", "mean_rewind_ms"} {
		assert.Positive(t, figures[key], key)
	}
	assert.Contains(t, figures, "corrections")
	for key, value := range figures {
		assert.Regexp(t, fmt.Sprintf("(?m)^%s +%d$", key, value), table.String())
	}
}

func TestFlags(t *testing.T) {
	for _, loss := range []string{"0.05", ".05", "5%", "5.0 %"} {
		m, _, err := parseFlags([]string{"-latency", "60ms", "--jitter=0.02s", "-loss", loss}, io.Discard)
		require.NoError(t, err)
		assert.Equal(t, linksim.Config{Latency: 60 * ms, Jitter: 20 * ms, Loss: 0.05}, m.link)
	}
	for arguments, want := range map[string]string{
		"-loss 5": "such as 5%", "-loss 100%": "below 1", "-loss NaN": "below 1", "-loss -1%": "below 1", "-loss 0,05": "such as 0.05",
		"-latency 60": "with its unit", "-jitter -1ms": "from 0s", "-duration 0": "from 100ms", "-json true": "-json=false",
	} {
		var out strings.Builder
		_, _, err := parseFlags(strings.Fields(arguments), &out)
		assert.ErrorContains(t, err, want, arguments)
		assert.Contains(t, out.String(), want, arguments)
	}
}

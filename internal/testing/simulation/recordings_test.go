package simulation

import (
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/conformance/record"
	recording "github.com/kagami/kagami/internal/testing/conformance/script"
)

var (
	recordIn    = flag.String("record", "", "a folder of the conformance suite's, to add games to")
	recordGames = flag.Int("record.games", 2, "how many")
)

// A recorded client only listens, so it can stand in for a peer that has no resume to count its payloads for,
// and no inputs to be acknowledged.
func TestGamesCanBeRecordedForOtherClients(t *testing.T) {
	dir := *recordIn
	if dir == "" {
		dir = t.TempDir()
		require.NoError(t, recording.WriteLines(filepath.Join(dir, "index.json"), []string{}))
	}
	const eventful = 100 // callbacks
	recorded := 0
	forScripts(t, *recordGames*50, anyStrategy(), func(t *rapid.T, s script) {
		if recorded == *recordGames {
			return
		}
		for s.plain = true; (&game{script: s}).resumes(); {
			s.salt++
		}
		peers := slices.DeleteFunc(play(t, s, variant{workers: 1}), func(p *peer) bool {
			return p.released || p.left || len(p.transcript) < eventful
		})
		if len(peers) == 0 {
			return
		}
		p := slices.MaxFunc(peers, func(a, b *peer) int { return len(a.transcript) - len(b.transcript) })
		var packets []record.Packet
		for _, sent := range p.down.sent {
			packets = append(packets, record.Packet{At: (time.Duration(sent.tick) * time.Second / tickRate).Truncate(time.Microsecond), Channel: sent.channel, Payload: sent.bytes})
		}
		timeline := recorded%3 == 2
		events, err := record.Overheard(dir, fmt.Sprint("simulation-", recorded), "What a client of the random simulation received.", timeline, packets)
		require.NoError(t, err)
		if recorded++; !timeline {
			requireSameObjects(t, p.transcript, events)
		}
	})
	require.Equal(t, *recordGames, recorded)
}

// requireSameObjects compares a recording with the callbacks that the model has checked.
func requireSameObjects(t *rapid.T, transcript []event, recorded []recording.Item) {
	names := map[string]string{"spawn": "spawn", "despawn": "despawn", "authority": "authority", "player": "local player"}
	var want, got []event
	for _, e := range transcript {
		if names[e.what] != "" || e.what == names["player"] {
			want = append(want, event{what: e.what, id: e.id})
		}
	}
	for _, e := range recorded {
		if what := names[e.Name()]; what != "" {
			got = append(got, event{what: what, id: identity.NetID(e.ID(1))})
		}
	}
	require.Equal(t, want, got)
}

package store

import (
	"encoding/hex"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "add the records that the golden file lacks")

// opens checks that a stored record of format 1 still reads as it was written.
func opens[T any](t *testing.T, name string, want T) {
	const path = "testdata/format1.hex"
	golden, err := os.ReadFile(path)
	require.NoError(t, err)
	_, rest, found := strings.Cut(string(golden), name+" ")
	if !found && *update {
		require.NoError(t, os.WriteFile(path, fmt.Appendf(golden, "%s %x\n", name, Encode(want)), 0o600))
		return
	}
	require.True(t, found, name)
	stored, err := hex.DecodeString(strings.Fields(rest)[0])
	require.NoError(t, err)
	got, err := Decode[T](stored)
	require.NoError(t, err)
	assert.Equal(t, want, got)

	for size := range stored {
		_, err = Decode[T](stored[:size])
		require.ErrorIs(t, err, ErrUnreadable)
	}
	stored[0]++
	_, err = Decode[T](stored)
	require.ErrorContains(t, err, "it has format 2")
}

func TestStoredRecordsStillOpen(t *testing.T) {
	ann := Player{User: "ann", Generation: 3, Scene: "cave", Spawned: []uint64{7, 1 << 40}, Save: []byte("save")}
	opens(t, "lease", leaseRecord{Node{ID: "n", Address: "a:1", Zones: []string{"z"}, Standby: []string{"y"}, MaxZones: 2, Players: 9, Draining: true, Ended: true}, 1})
	opens(t, "ids", idsRecord{1 << 33, 2})
	opens(t, "zone", zoneRecord{Holder: "n", Epoch: 4, Cuts: []blob{{Key: "cut.eg.4.1", Chunks: 3}, {Key: "cut.eg.4.2", Chunks: 1}}, Nonce: 3})
	opens(t, "player", playerRecord{Generation: 3, Zone: "z", Stored: true, Scene: "cave", Save: blob{Inline: []byte("save")}, Nonce: 4})
	opens(t, "cut", Cut{Objects: []byte("objects"), Ledger: Ledger{
		Players: []Player{ann}, Held: []Handover{{Objects: []byte("held")}},
		Outbox: []Handover{{To: "y", Sequence: 5, Player: &ann, Objects: []byte("moving"), Commit: []byte("commit"), Heard: []uint64{6}}},
		Sent:   map[string]uint64{"y": 5}, Received: map[string]uint64{"x": 8},
	}})
	assert.Equal(t, "player.SZFeDX1LQC4wF9AQvBwOg8rGx5fWwW5mNA_jJoaTpqE", playerKey("ann"))
	assert.Equal(t, "MCww", Token("0,0"))
}

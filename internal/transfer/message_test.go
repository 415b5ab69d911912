package transfer_test

import (
	"encoding/hex"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/transfer"
	"github.com/kagami/kagami/internal/wire"
)

var (
	welcome = &wire.Welcome{
		Current: true, TickRate: 30, Quantum: 0.01, InputBytes: 256, Messages: []string{"hit", "ping"},
		Types: []wire.TypeSpec{{Name: "hero", Fields: []wire.FieldSpec{{Name: "HP"}, {Name: "Aim"}}}},
	}
	terms  = transfer.Terms{Timeout: time.Second, FirstID: 1, LastID: 1000, Welcome: welcome}
	player = transfer.Player{
		Objects: []byte("objects"), HasSession: true, Session: []byte("ann"), Scene: "town",
		Predicted: []transfer.Predicted{{Active: true, Layout: []wire.InputField{{Name: "X", Kind: wire.KindFloat32}}}},
		Owned:     []transfer.Owned{{ID: 7, Player: true}, {ID: 8, Space: 7, Viewpoint: true, Sequences: []uint64{2, 0, 3}}},
	}
	handover = transfer.Handover{
		Ready: true, Dropped: true, Scene: "cave", Epoch: 3, SceneEpoch: 2, ReadyFrom: 1, OwedSteps: 4, Relayed: [][]byte{wire.AppendRelayed(nil, 9, []byte{wire.OutFrame})},
	}
	id, ticket = transfer.ID{1, 2}, wire.Ticket{3, 4}
	messages   = []transfer.Message{
		{Step: transfer.Offer, ID: id, Body: terms.Append(nil)},
		{Step: transfer.Offer, Answer: true, ID: id, Ticket: ticket, Body: []byte{}},
		{Step: transfer.Prepare, ID: id, Ticket: ticket, Body: player.Append(nil)},
		{Step: transfer.Prepare, Answer: true, ID: id, Body: []byte("no")},
		{Step: transfer.Commit, ID: id, Ticket: ticket, Body: handover.Append(nil)},
		{Step: transfer.Cancel, ID: id, Ticket: ticket, Body: []byte{}},
	}
)

// Servers of different releases talk to each other, so these bytes may change only with the version.
func TestGoldenBytes(t *testing.T) {
	golden, err := os.ReadFile("testdata/version1.hex")
	require.NoError(t, err)
	lines := strings.Fields(string(golden))
	require.Len(t, lines, len(messages))
	for i, want := range messages {
		assert.Equal(t, lines[i], hex.EncodeToString(want.Bytes()))
		got, err := transfer.Parse(want.Bytes())
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestBodiesSurvive(t *testing.T) {
	gotTerms, err := transfer.ParseTerms(terms.Append(nil))
	require.NoError(t, err)
	gotPlayer, err := transfer.ParsePlayer(player.Append(nil), 1)
	require.NoError(t, err)
	gotHandover, err := transfer.ParseHandover(handover.Append(nil))
	require.NoError(t, err)
	assert.Equal(t, []any{terms, player, handover}, []any{gotTerms, gotPlayer, gotHandover})
}

func TestEveryCutAndFlippedBitIsRefused(t *testing.T) {
	good := messages[2].Bytes()
	for i := range good {
		_, err := transfer.Parse(good[:i])
		require.Error(t, err)
		for bit := range 8 {
			good[i] ^= 1 << bit
			_, err = transfer.Parse(good)
			require.Error(t, err)
			good[i] ^= 1 << bit
		}
	}
}

// FuzzBodies checks that what is accepted says the same once it is written and read again.
func FuzzBodies(f *testing.F) {
	for _, m := range messages {
		f.Add(m.Body)
		f.Add(m.Bytes())
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		if m, err := transfer.Parse(b); err == nil {
			require.Equal(t, b, m.Bytes())
		}
		if got, err := transfer.ParseTerms(b); err == nil {
			_, err := transfer.ParseTerms(got.Append(nil))
			require.NoError(t, err)
			r := wire.NewReader(b)
			transfer.NewTranslator(got.Welcome, welcome).Writes(&r, func(uint64) string { return "hero" })
		}
		if got, err := transfer.ParsePlayer(b, 2); err == nil {
			again, err := transfer.ParsePlayer(got.Append(nil), 2)
			require.NoError(t, err)
			require.Equal(t, got, again)
		}
		if got, err := transfer.ParseHandover(b); err == nil {
			again, err := transfer.ParseHandover(got.Append(nil))
			require.NoError(t, err)
			require.Equal(t, got, again)
		}
	})
}

package ghost_test

import (
	"encoding/hex"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/ghost"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/netserver"
)

var update = flag.Bool("update", false, "write the golden file")

const goldenFile = "testdata/version1.txt"

// record returns all that the west sends in a short game, which has every part of every payload.
func record(t testing.TB) (payloads [][]byte) {
	w := newWorld(t)
	w.carry = func(from *zone, to string, payload []byte) int {
		if from.index == 0 && (to == "east" || to == "instance 1") {
			payloads = append(payloads, payload)
		}
		return 0
	}
	west, east := w.standby(0).run(), w.standby(1).run()
	ship, mast, door, far := furnish(west.spawn(at(-5, -100))), west.spawn(at(-5, -80)), east.spawn(at(5, -100)), east.spawn(at(-900, -100))
	mast.SetLookout(true)
	require.NoError(t, errors.Join(mast.SetParent(ship), mast.SetViewRange(12), west.SetRate(mast, netserver.Rate{Every: 2})))
	w.step(2)
	ship.Health.Set(70)
	ship.Purse.Append(6)
	require.NoError(t, errors.Join(ship.SetPosition(at(-4, -100)), west.RPC(ship, shout{1})))
	sender := ghost.Sender{Player: 1, Viewpoints: []uint64{2}, Pinned: true, HasSession: true, Session: []byte("ada"), Address: "client"}
	require.NoError(t, errors.Join(
		west.border.Forward(&ghost.Call{Kind: ghost.Command, Target: uint64(door.NetID()), Message: "poke", Body: []byte{0x80}, Sender: sender}),
		west.border.Forward(&ghost.Call{Kind: ghost.ServerCall, Target: uint64(door.NetID()), Message: "hurt", Body: []byte{0x81, 0xa1, 'N', 5}}),
	))
	w.step(1)
	west.restore(east.retire(far))
	west.retire(mast)
	w.step(1)
	return payloads
}

// newReceiver returns an east that hears only what the test gives it.
func newReceiver(t testing.TB) *zone {
	w := newWorld(t)
	w.standby(0).dead = true
	return w.standby(1).run()
}

func golden(t testing.TB) (payloads [][]byte) {
	text, err := os.ReadFile(goldenFile)
	require.NoError(t, err)
	for line := range strings.FieldsSeq(string(text)) {
		payload, err := hex.DecodeString(line)
		require.NoError(t, err)
		payloads = append(payloads, payload)
	}
	return payloads
}

func TestPayloadsAreAsRecorded(t *testing.T) {
	payloads := record(t)
	if *update {
		var text []byte
		for _, payload := range payloads {
			text = fmt.Appendf(text, "%x\n", payload)
		}
		require.NoError(t, os.WriteFile(goldenFile, text, 0o600))
	}
	assert.Equal(t, golden(t), payloads)
}

func TestRecordedPayloadsAreRead(t *testing.T) {
	east := newReceiver(t)
	var hurts []int
	handleHurt(east, func(_ *unit, m hurt) { hurts = append(hurts, m.N) })
	east.spawn(at(5, -100))
	for _, payload := range golden(t) {
		require.NoError(t, east.border.Receive(payload))
		east.world.step(1)
	}
	ship, _ := identity.Ref[*unit](1).Get(east)
	mast, _ := identity.Ref[*unit](2).Get(east)
	assert.Equal(t, "70wolf{[1 2]} [axe rope] 0 2 [bite=3]7 [5 6] 0 0 0 false false false", allOf(ship))
	assert.Less(t, ship.Position().Sub(at(-4, -100)).Len(), near)
	assert.Same(t, ship, mast.Parent())
	assert.True(t, mast.IsLookout())
	assert.Equal(t, []string{"west", ""}, []string{east.zoneOf(ship), east.zoneOf(mast)})
	assert.Equal(t, []int{5}, hurts)
}

func TestBadPayloadsAreNamed(t *testing.T) {
	east := newReceiver(t)
	for payload, want := range map[string]string{
		"":                              `does not start with "KGZL"`,
		"KGZL\x02\x01":                  "it has version 2, and this zone reads 1",
		"KGZL\x01\x09\x04west":          "unknown kind 9",
		"KGZL\x01\x01\x04west":          "ends too soon",
		"KGZL\x01\x01\x04moon\x01a\x01": `zone "moon": it is no neighbour`,
		"KGZL\x01\x03\x04west\x09":      "the kind of a call is 9",
	} {
		require.ErrorContains(t, east.border.Receive([]byte(payload)), want)
	}
	require.ErrorIs(t, east.border.Receive([]byte("KGZL\x02")), wire.ErrVersion)
}

// FuzzReceive damages one payload of a stream. The zone must play on.
func FuzzReceive(f *testing.F) {
	payloads := golden(f)
	for i, payload := range payloads {
		f.Add(uint8(i), payload)
	}
	f.Fuzz(func(t *testing.T, i uint8, damaged []byte) {
		east := newReceiver(t)
		east.spawn(at(5, -100))
		for n, payload := range payloads {
			if n == int(i)%len(payloads) {
				payload = damaged
			}
			_ = east.border.Receive(payload)
			east.world.step(1)
		}
		assert.Len(t, unitsOf(east), 1)
	})
}

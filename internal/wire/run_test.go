package wire_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/wire"
)

// holder returns a decoder of the current profile whose client holds objects with those aliases.
// Each one's netId is its alias plus first.
func holder(t testing.TB, first uint64, aliases ...int32) *wire.Decoder {
	d := wire.NewDecoder(&wire.Welcome{Current: true, Types: []wire.TypeSpec{{Fields: []wire.FieldSpec{{Layout: wire.Layout{Kind: wire.KindInt32}}}}}}, 1000)
	var sections wire.Sections
	for _, alias := range aliases {
		*sections.Spawns() = append(wire.AppendSpawnHead(*sections.Spawns(), first+uint64(alias), alias, 0, false), 0)
	}
	require.NoError(t, d.Decode(sections.Flush([]byte{wire.OutFrame}), new(wire.Frame)))
	return d
}

func randomUpdate(random *rand.Rand) (wire.Update, wire.Packed) {
	number := func() int32 { return (random.Int32N(2*wire.MaxChange+1) - wire.MaxChange) >> random.IntN(27) }
	for {
		u := wire.Update{Move: wire.MoveRule(random.IntN(5)), Turn: wire.TurnRule(random.IntN(5))}
		if u.Move == wire.MoveVelocity {
			u.Axes = uint8(random.IntN(8))
		}
		for i := range 3 {
			if u.Axes>>i&1 != 0 {
				u.Offset[i], u.Velocity[i] = number(), number()
			} else if u.Move != wire.MoveVelocity && u.Move != wire.MoveNone {
				u.Offset[i] = number()
			}
			if u.Turn == wire.TurnTilt || i == 0 && (u.Turn == wire.TurnCoarse || u.Turn == wire.TurnFine) {
				u.Angles[i] = number()
			}
		}
		if u.Turn == wire.TurnQuaternion {
			u.Quaternion = random.Uint32()
		}
		if packed, ok := u.Pack(); ok {
			return u, packed
		}
	}
}

func sortedRun(b []byte, updates []wire.Aliased, aliasBits uint) []byte {
	var length uint
	for _, u := range updates {
		length += u.Update.Len()
	}
	// Exactly the room that it asks for, and none of it zero.
	room := slices.Clip(slices.Repeat([]byte{0xff}, int(wire.SortedRunRoom(uint32(len(updates)), length, aliasBits))))
	var run wire.SortedRun
	run.Start(room, 0, uint32(len(updates)), aliasBits)
	for _, u := range updates {
		run.Add(room, u.Alias, u.Update)
	}
	return append(b, room[:run.End()]...)
}

func TestRunsReadBackAndUnknownAliasesAreSkipped(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		aliasBits := uint(1 + random.IntN(wire.MaxAliasBits))
		aliases := make([]uint32, 1+random.IntN(100))
		for i := range aliases { // bunched at either end, so that some gaps are huge
			aliases[i] = random.Uint32N(1<<aliasBits)>>random.IntN(int(aliasBits)) ^ random.Uint32N(2)*(1<<aliasBits-1)
		}
		slices.Sort(aliases)
		var held []int32
		var sent []wire.Aliased
		var want []wire.Update
		for _, alias := range slices.Compact(aliases) {
			u, packed := randomUpdate(random)
			if sent = append(sent, wire.Aliased{Alias: alias, Update: packed}); random.IntN(4) != 0 {
				u.ID = 1<<50 + uint64(alias)
				held, want = append(held, int32(alias)), append(want, u)
			}
		}
		d := holder(t, 1<<50, held...)
		for _, appendRun := range []func([]byte, []wire.Aliased, uint) []byte{sortedRun, wire.AppendRun} {
			var f wire.Frame
			require.NoError(t, d.Decode(append(appendRun([]byte{wire.OutFrame, byte(aliasBits)}, sent, aliasBits), 0, wire.SectionRTT, 1, 7), &f))
			require.Equal(t, want, f.Updates)
			require.True(t, f.Has(wire.SectionRTT), "the run ends where it should")
		}
	}
}

func TestAnAliasBelongsToItsLatestSpawn(t *testing.T) {
	d := holder(t, 10, 3)
	changed := func(sections *wire.Sections) (ids []uint64) {
		var f wire.Frame
		record := append(wire.BeginChange([]byte{wire.OutFrame, 2}, 3), 1<<wire.FirstFieldBit, 2)
		require.NoError(t, d.Decode(sections.Flush(wire.EndChange(record, 2)), &f))
		for _, change := range f.Changes {
			ids = append(ids, change.ID)
		}
		return ids
	}
	var s wire.Sections
	*s.Spawns() = append(wire.AppendSpawnHead(nil, 2, 3, 0, false), 0)
	assert.Equal(t, []uint64{13}, changed(&s))
	s.Despawn(13, wire.Destroyed)
	assert.Equal(t, []uint64{2}, changed(&s))
	s.Despawn(2, wire.Destroyed)
	assert.Equal(t, []uint64{2}, changed(&s), "the despawn of its former owner does not free it")
	assert.Empty(t, changed(&s))
}

// FuzzChanges decodes any changes, and applies the updates. Those that it gets must pack into
// what reads back the same.
func FuzzChanges(f *testing.F) {
	for _, v := range vectors(f, "wire.md") {
		if v.sender == "server" && v.payload[0] == wire.OutFrame {
			f.Add(v.payload[1:])
		}
	}
	random := rand.New(rand.NewPCG(3, 4))
	for range 20 {
		_, first := randomUpdate(random)
		_, second := randomUpdate(random)
		f.Add(wire.AppendRun(sortedRun([]byte{3}, []wire.Aliased{{Alias: 1, Update: first}}, 3), []wire.Aliased{{Alias: 5, Update: second}}, 3))
	}
	f.Add(wire.AppendLevel([]byte{3}, 5, 3, &wire.Motion{Q: [3]int64{1, 2}, V: [3]int32{300}}, wire.Turn{Bits: 9}, 4))
	f.Fuzz(func(t *testing.T, changes []byte) {
		var frame, again wire.Frame
		if holder(t, 1, 0, 1, 5).Decode(append([]byte{wire.OutFrame}, changes...), &frame) != nil {
			return
		}
		require.LessOrEqual(t, len(frame.Updates), 3)
		var m wire.Motion
		for _, u := range frame.Updates {
			level := uint8(len(changes) % (wire.MaxLevel + 1))
			u.ApplyMove(&m, level, 7)
			turn := u.ApplyTurn(wire.Turn{}, level)
			require.True(t, turn.Quaternion || turn.Bits < wire.YawSteps)
			if packed, ok := u.Pack(); ok {
				run := wire.AppendRun([]byte{wire.OutFrame, 3}, []wire.Aliased{{Alias: uint32(u.ID - 1), Update: packed}}, 3)
				require.NoError(t, holder(t, 1, 0, 1, 5).Decode(run, &again))
				require.Equal(t, []wire.Update{u}, again.Updates)
			}
		}
	})
}

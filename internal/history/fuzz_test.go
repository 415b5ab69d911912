package history_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/history"
	"github.com/kagami/kagami/internal/wire"
)

// FuzzStamps reads a series of stamps, each after a byte that picks its stream and the ticks that pass.
func FuzzStamps(f *testing.F) {
	f.Add(uint32(100), wire.StampOf(95, 92.5).Append([]byte{4}))
	f.Add(uint32(0), bytes.Repeat(wire.Stamp{Held: 40000, Behind: -1 << 31}.Append([]byte{5}), 3))
	f.Add(uint32(1<<16), append(wire.StampOf(1<<16-1, 1<<16-2).Append([]byte{8}), wire.StampOf(1<<16, 0).Append([]byte{0})...))
	f.Fuzz(func(t *testing.T, start uint32, input []byte) {
		claims, now := history.NewClaims(12*tick, tick), uint64(start)+1
		var latest [4]history.Moment
		for r := wire.NewReader(input); r.More(); {
			head, stamp := r.Byte(), r.Stamp()
			if r.Err() != nil {
				return
			}
			again := wire.NewReader(stamp.Append(nil))
			require.Equal(t, stamp, again.Stamp())

			now += uint64(head / 4)
			held, drawn := stamp.Ticks(now)
			m, before := claims.Admit(history.Stream(head%4), now, held, drawn), latest[head%4]
			require.True(t, m.Drawn >= max(before.Drawn, float64(now)-12) && m.Drawn <= float64(now-1), "%v in tick %d", m, now)
			require.True(t, m.Held >= max(before.Held, uint64(m.Drawn)) && m.Held < now, "%v in tick %d", m, now)
			latest[head%4] = m
		}
	})
}

func TestAStampSurvivesTheWrapOfItsTick(t *testing.T) {
	const now = 3<<16 + 2
	claims := history.NewClaims(time.Second, tick)
	held, drawn := wire.StampOf(now-5, now-7.25).Ticks(now)
	assert.Equal(t, history.Moment{Drawn: now - 7.25, Held: now - 5}, claims.Admit(history.ReliableCalls, now, held, drawn))
}

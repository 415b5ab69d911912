package netserver_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
)

// A Flood is cheap to send and dear to decode.
type Flood struct {
	Serial int
	Rows   []struct{}
}

type floodedWorld struct {
	*servertest.World
	flooders []*servertest.Client
	floods   map[*netserver.Conn][]int
	decoded  int
	said     []string
}

const flooders, floodsEach = 12, 20

func newFloodedWorld(t testing.TB) *floodedWorld {
	schema := message.NewSchema()
	require.NoError(t, errors.Join(message.Register[Flood](schema, "flood"), message.Register[Say](schema, "say")))
	w := &floodedWorld{World: fixture.NewWorld(t, schema, netserver.Config{}), floods: map[*netserver.Conn][]int{}}
	netserver.Handle(w.Server, func(c *netserver.Conn, m Flood) error {
		w.floods[c], w.decoded = append(w.floods[c], m.Serial), w.decoded+1
		return nil
	})
	netserver.Handle(w.Server, func(_ *netserver.Conn, m Say) error {
		w.said = append(w.said, m.Text)
		return nil
	})
	for range flooders {
		c := w.Join()
		w.flooders = append(w.flooders, c)
	}
	return w
}

func (w *floodedWorld) flood(t testing.TB) {
	for _, c := range w.flooders {
		for serial := range floodsEach {
			require.NoError(t, c.Send(Flood{serial, make([]struct{}, 60_000)}))
		}
	}
}

func TestCostlyInputIsSpreadOverTicksAndHoldsNobodyElseUp(t *testing.T) {
	w := newFloodedWorld(t)
	honest := w.Join()
	w.flood(t)
	w.Step(2) // by now each of them has had a turn
	long := string(make([]byte, 1000))
	for w.decoded < flooders*floodsEach {
		before := w.decoded
		fixture.Must(t, honest.Send(Say{"hello"}), honest.Send(Say{long}))
		w.said = nil
		w.Step(1)
		require.Equal(t, []string{"hello", long}, w.said)
		require.InDelta(t, 7, w.decoded-before, 6, "floods in one tick")

		var counts []int
		for _, c := range w.flooders {
			counts = append(counts, len(w.floods[c.Conn]))
		}
		require.LessOrEqual(t, slices.Max(counts)-slices.Min(counts), 1, "they take turns")
	}
	assert.Greater(t, w.TickNumber(), uint64(40))
	for _, c := range w.flooders {
		assert.True(t, slices.IsSorted(w.floods[c.Conn]))
		assert.NoError(t, c.Conn.Err())
	}
}

// BenchmarkCostlyInput reports the longest tick while twelve clients' floods are decoded.
func BenchmarkCostlyInput(b *testing.B) {
	var longest time.Duration
	for b.Loop() {
		w := newFloodedWorld(b)
		for w.flood(b); w.decoded < flooders*floodsEach; {
			w.Step(1)
			longest = max(longest, w.Stats().LastTick.Total())
		}
	}
	b.ReportMetric(longest.Seconds()*1000, "longest-tick-ms")
}

package linkbench

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/kagami/kagami/internal/testing/fixture"
)

var table = flag.Bool("table", false, "print the tables of docs/links.md")

func (r *result) add(more result) {
	r.time += more.time
	r.frames, r.roundTrips = append(r.frames, more.frames...), append(r.roundTrips, more.roundTrips...)
	r.still, r.backwards = r.still+more.still, r.backwards+more.backwards
	r.down, r.up = r.down+more.down, r.up+more.up
}

func (r *result) meanAge() time.Duration {
	var sum time.Duration
	for _, f := range r.frames {
		sum += f.age
	}
	return sum / time.Duration(len(r.frames))
}

func (r *result) roundTripP99() time.Duration {
	return slices.Sorted(slices.Values(r.roundTrips))[len(r.roundTrips)*99/100]
}

func (r *result) stillFraction() float64         { return float64(r.still) / float64(len(r.frames)) }
func (r *result) perSecond(bytes uint64) float64 { return float64(bytes) / r.time.Seconds() }

// measure pools the games of several seeds.
func measure(t *testing.T, s setting, loss float64, seeds uint64, each time.Duration) (pooled result) {
	for seed := range seeds {
		s.link = lossy(loss, seed+1)
		simulate(t, s, func(g *game) { pooled.add(g.play(each)) })
	}
	return pooled
}

func TestPictureAndCommandsKeepUpUnderLoss(t *testing.T) {
	fixture.SkipIfShort(t)
	const ms = time.Millisecond
	// What the release sends on the clean link, down and up together.
	for s, cleanBytes := range map[setting]float64{{}: 3082 + 2503, {tls: true}: 3857 + 3034} {
		for _, most := range []struct {
			loss           float64
			age, roundTrip time.Duration
			bytes          float64
		}{
			{0, 125 * ms, 180 * ms, 1},
			{0.02, 165 * ms, 230 * ms, 2.5},
			{0.05, 185 * ms, 240 * ms, 2.5},
			{0.1, 215 * ms, 280 * ms, 4},
		} {
			t.Run(fmt.Sprint(s, most.loss), func(t *testing.T) {
				r := measure(t, s, most.loss, 2, time.Minute)
				assert.LessOrEqual(t, r.meanAge(), most.age)
				assert.LessOrEqual(t, r.roundTripP99(), most.roundTrip)
				assert.LessOrEqual(t, r.stillFraction(), 0.005)
				assert.Zero(t, r.backwards)
				assert.LessOrEqual(t, r.perSecond(r.down+r.up), most.bytes*cleanBytes)
			})
		}
	}
}

func needTable(t *testing.T) {
	if !*table {
		t.Skip("pass -table")
	}
}

func millis(d time.Duration) string { return fmt.Sprintf("%.0f ms", 1000*d.Seconds()) }

func TestLossTable(t *testing.T) {
	needTable(t)
	fmt.Println("| Game | Loss each way | Mean age | Command round trip, p99 | Still | Backwards | Bytes a second, down | Up |")
	for _, s := range []setting{{}, {tls: true}, {plain: true}, {weave: true}, {weave: true, tls: true}} {
		for _, loss := range []float64{0, 0.02, 0.05, 0.1} {
			r := measure(t, s, loss, 8, time.Minute)
			fmt.Printf("| %v | %.0f%% | %s | %s | %.2f%% | %d | %.0f | %.0f |\n", s, 100*loss, millis(r.meanAge()),
				millis(r.roundTripP99()), 100*r.stillFraction(), r.backwards, r.perSecond(r.down), r.perSecond(r.up))
		}
	}
}

func TestLossAloneSlowsNoRates(t *testing.T) {
	fixture.SkipIfShort(t)
	fixed, free := measure(t, setting{weave: true, fixedRates: true}, 0.1, 1, time.Minute), measure(t, setting{weave: true}, 0.1, 1, time.Minute)
	assert.InEpsilon(t, fixed.down, free.down, 0.02)
}

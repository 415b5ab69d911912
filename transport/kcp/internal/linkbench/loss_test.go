package linkbench

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"
)

var table = flag.Bool("table", false, "print the tables of docs/links.md")

func (r *result) add(more result) {
	r.time += more.time
	r.ages, r.roundTrips = append(r.ages, more.ages...), append(r.roundTrips, more.roundTrips...)
	r.still, r.backwards = r.still+more.still, r.backwards+more.backwards
	r.down, r.up = r.down+more.down, r.up+more.up
}

func (r *result) meanAge() time.Duration {
	var sum time.Duration
	for _, age := range r.ages {
		sum += age
	}
	return sum / time.Duration(len(r.ages))
}

func (r *result) roundTripP99() time.Duration {
	return slices.Sorted(slices.Values(r.roundTrips))[len(r.roundTrips)*99/100]
}

func (r *result) stillFraction() float64         { return float64(r.still) / float64(len(r.ages)) }
func (r *result) perSecond(bytes uint64) float64 { return float64(bytes) / r.time.Seconds() }

// measure pools the games of several seeds.
func measure(t *testing.T, s setting, loss float64, seeds uint64, each time.Duration) (pooled result) {
	for seed := range seeds {
		s.link = lossy(loss, seed+1)
		simulate(t, s, func(g *game) { pooled.add(g.play(each)) })
	}
	return pooled
}

func TestLossTable(t *testing.T) {
	if !*table {
		t.Skip("pass -table")
	}
	fmt.Println("| objects | TLS | loss each way | mean age | command round trip, p99 | still | backwards | B/s down | B/s up |")
	for _, s := range []setting{{}, {tls: true}, {weave: true}, {weave: true, tls: true}} {
		for _, loss := range []float64{0, 0.02, 0.05, 0.1} {
			r := measure(t, s, loss, 8, time.Minute)
			fmt.Printf("| %s | %s | %.0f%% | %.0f ms | %.0f ms | %.2f%% | %d | %.0f | %.0f |\n",
				map[bool]string{false: "walk", true: "weave"}[s.weave], map[bool]string{false: "no", true: "yes"}[s.tls], 100*loss,
				1000*r.meanAge().Seconds(), 1000*r.roundTripP99().Seconds(), 100*r.stillFraction(), r.backwards, r.perSecond(r.down), r.perSecond(r.up))
		}
	}
}

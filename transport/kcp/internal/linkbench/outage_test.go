package linkbench

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// A recovery is how long after an outage each figure was last wrong, at worst.
type recovery struct {
	picture, rtt, clock time.Duration
	peakRTT             time.Duration
	backwards           int
}

// The bounds of what is right, on a link whose round trip is 120 ms.
const (
	freshAge   = 165 * time.Millisecond
	rightRTT   = 170 * time.Millisecond
	clockSlack = tick
)

func recoverFromOutage(t *testing.T, s setting, seeds uint64) (worst recovery) {
	for seed := range seeds {
		s.link = lossy(0, seed+1)
		simulate(t, s, func(g *game) {
			g.wire.Cut()
			worst.backwards += g.play(5 * time.Second).backwards
			g.wire.Restore()
			after := g.play(15 * time.Second)
			worst.backwards += after.backwards
			for i, f := range after.frames {
				since := time.Duration(i+1) * frame
				if f.age > freshAge {
					worst.picture = max(worst.picture, since)
				}
				if f.rtt > rightRTT {
					worst.rtt = max(worst.rtt, since)
				}
				if f.clockError.Abs() > clockSlack {
					worst.clock = max(worst.clock, since)
				}
				worst.peakRTT = max(worst.peakRTT, f.rtt)
			}
		})
	}
	return worst
}

var outageSettings = []setting{{}, {tls: true}, {plain: true}, {weave: true}}

func TestEverythingIsRightSoonAfterAnOutage(t *testing.T) {
	for _, s := range outageSettings {
		r := recoverFromOutage(t, s, 1)
		assert.Positive(t, r.picture, s)
		assert.Less(t, max(r.picture, r.rtt, r.clock), 2*time.Second, "%v: %+v", s, r)
		assert.Zero(t, r.backwards, s)
	}
}

func TestOutageTable(t *testing.T) {
	needTable(t)
	fmt.Println("| Game | Picture fresh after | `RTT` right after | Highest `RTT` | `ServerTime` right after |")
	for _, s := range outageSettings {
		r := recoverFromOutage(t, s, 8)
		fmt.Printf("| %v | %s | %s | %s | %s |\n", s, millis(r.picture), millis(r.rtt), millis(r.peakRTT), millis(r.clock))
	}
}

//go:build unix

package faults_test

import (
	"cmp"
	"flag"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/examples/world/fleet"
	"github.com/kagami/kagami/examples/world/game"
	"github.com/kagami/kagami/internal/testing/fixture"
)

var (
	seed        = flag.Uint64("seed", 1, "chooses the faults, their order and their times")
	handovers   = flag.Uint64("handovers", 0, "play a larger world until it has made so many handovers under faults")
	only        = flag.String("fault", "", "cause only the fault of this `name`, one at a time")
	lease       = flag.Duration("lease", 0, "the nodes' lease (default 2s, or 10s for a long run with replicas)")
	delay       = flag.Duration("delay", 10*time.Millisecond, "the least delay between a node and NATS, each way")
	natsProgram = flag.String("nats-server", "", "the `program` for the three servers (default: the version in go.mod); it gets no -delay")
)

func TestMain(m *testing.M) {
	fleet.RunIfChild()
	runIfServer()
	m.Run()
}

func TestTheEmbeddedNATS(t *testing.T) {
	play(t, 1, 2*time.Second, everyFault)
}

func TestThreeNATSServers(t *testing.T) {
	if *handovers > 0 {
		play(t, 3, 10*time.Second, everyFault)
	} else { // an election takes seconds, so there is time for few
		play(t, 3, 2*time.Second, []fault{natsKill, nodeKill})
	}
}

// play causes each fault once, two at a time. A long run goes on, and causes some alone.
func play(t *testing.T, replicas int, usualLease time.Duration, faults []fault) {
	fixture.SkipIfShort(t)
	t.Parallel()
	s := settings{replicas: replicas, lease: cmp.Or(*lease, usualLease), bots: 6, layout: game.Map{Columns: 2, Rows: 1, Side: 20, Speed: 60, Caravans: 12}}
	if *handovers > 0 {
		s.bots, s.layout = 20, game.Map{Columns: 2, Rows: 2, Side: 50, Speed: 70, Caravans: 30}
	}
	if *only != "" {
		faults = []fault{faultNamed(t, *only)}
	}
	w := startWorld(t, s)
	for more := true; more; more = w.tally.players+w.tally.objects < *handovers {
		deck := slices.Clone(faults)
		w.random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		for len(deck) > 0 {
			count := min(2, len(deck))
			if *handovers > 0 {
				count = 1 + w.random.IntN(count)
			}
			w.round(deck[:count]...)
			deck = deck[count:]
		}
	}
	w.killAtRest()
	w.report()
}

func faultNamed(t *testing.T, name string) fault {
	var names []string
	for _, f := range everyFault {
		names = append(names, f.name)
	}
	require.Contains(t, names, name, "-fault is one of %s", strings.Join(names, ", "))
	return everyFault[slices.Index(names, name)]
}

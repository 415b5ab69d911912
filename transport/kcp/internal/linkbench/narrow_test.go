package linkbench

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	narrowBits = 64_000
	ipHeaders  = 28
)

var narrowSettings = []setting{{weave: true}, {weave: true, tls: true}, {weave: true, plain: true}}

// squeeze plays with twice the objects, and returns what the server offered as a
// multiple of the link's capacity, and the fraction of the game's frames that got through.
func squeeze(t *testing.T, s setting, queue time.Duration, seeds uint64) (offered, useful float64) {
	const span = time.Minute
	for seed := range seeds {
		s.link, s.more = lossy(0, seed+1), objects
		simulate(t, s, func(g *game) {
			narrow := g.link
			narrow.BitsPerSecond, narrow.QueueDelay = narrowBits, queue
			require.NoError(t, g.wire.Set(narrow))
			before := g.drawn
			r := g.play(span)
			capacity := narrowBits / 8 * span.Seconds() * float64(seeds)
			offered += float64(r.down+ipHeaders*r.datagrams) / capacity
			useful += (g.drawn - before) / speed / span.Seconds() / float64(seeds)
		})
	}
	return offered, useful
}

func TestNarrowLinkIsOfferedWhatItCarries(t *testing.T) {
	for _, s := range narrowSettings {
		offered, useful := squeeze(t, s, 200*time.Millisecond, 1)
		assert.Less(t, offered, 1.4, s)
		assert.Greater(t, useful, 0.25, s)
	}
}

func TestNarrowTable(t *testing.T) {
	needTable(t)
	fmt.Println("| Game | The link's queue | Offered | Frames delivered |")
	for _, s := range narrowSettings {
		for _, queue := range []time.Duration{200 * time.Millisecond, 2 * time.Second} {
			offered, useful := squeeze(t, s, queue, 8)
			fmt.Printf("| %v | %s | %.2f | %.2f |\n", s, millis(queue), offered, useful)
		}
	}
}

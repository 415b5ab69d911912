package linkbench

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
)

const (
	narrowBits = 64_000
	ipHeaders  = 28
	// longestTrail is how many ticks before the latest frame a drawn position is looked for.
	longestTrail = 300
)

// queues returns the depths to try. TCP's is the system's buffer, which drops nothing.
func (s setting) queues() []time.Duration {
	switch {
	case s.tcp:
		return []time.Duration{time.Minute}
	case s.more > 0:
		return []time.Duration{200 * time.Millisecond, 2 * time.Second}
	}
	return []time.Duration{20 * time.Millisecond, 50 * time.Millisecond, 200 * time.Millisecond, 2 * time.Second}
}

func (g *game) narrow(queue time.Duration) {
	link := g.link
	link.BitsPerSecond, link.QueueDelay = narrowBits, queue
	require.NoError(g.t, g.wire.Set(link))
}

// A squeezed result covers the first minute of a narrow link.
type squeezed struct {
	offered   float64 // by the server, as a multiple of the link's capacity
	delivered float64 // the fraction of the game's frames
	age       time.Duration
}

func squeeze(t *testing.T, s setting, queue time.Duration, seeds int) (mean squeezed) {
	const span, looks = time.Minute, 120
	for seed := range seeds {
		s.link = lossy(0, uint64(seed+1))
		simulate(t, s, func(g *game) {
			g.narrow(queue)
			start, before := time.Now(), g.drawn
			var bytes uint64
			for range looks {
				r := g.play(span / looks)
				bytes += r.down + ipHeaders*r.datagrams
				mean.age += g.ageOfAll() / time.Duration(looks*seeds)
			}
			seconds := time.Since(start).Seconds() * float64(seeds)
			mean.offered += float64(bytes) / (narrowBits / 8) / seconds
			mean.delivered += (g.drawn - before) / speed / seconds
		})
	}
	return mean
}

// ageOfAll returns the mean age of every object, however rarely it is sent:
// how long ago the server had it nearest to where it is drawn.
func (g *game) ageOfAll() time.Duration {
	var ticks float64
	copies := slices.Collect(netclient.Objects[*walker](g.client))
	require.Len(g.t, copies, len(g.walkers))
	for _, c := range copies {
		drawn, _ := g.client.Interpolated(c)
		trail := g.walkers[c.NetID()-g.walkers[0].NetID()].trail
		arrived := min(int(g.client.TickNumber())+2, len(trail))
		oldest := max(0, arrived-longestTrail)
		ticks += float64(oldest) + nearest(trail[oldest:], drawn)
	}
	return time.Since(g.start.Add(tick)) - time.Duration(ticks/float64(len(copies))*float64(tick))
}

// nearest returns the index, with a fraction, at which a trail passes nearest to p.
func nearest(trail []identity.Vec3, p identity.Vec3) (index float64) {
	least := math.Inf(1)
	for i := range len(trail) - 1 {
		stepX, stepZ := trail[i+1].X-trail[i].X, trail[i+1].Z-trail[i].Z
		x, z := p.X-trail[i].X, p.Z-trail[i].Z
		if x*x+z*z > least+speed {
			continue
		}
		along := min(max((x*stepX+z*stepZ)/(stepX*stepX+stepZ*stepZ), 0), 1)
		x, z = x-along*stepX, z-along*stepZ
		if off := x*x + z*z; off < least {
			least, index = off, float64(i)+along
		}
	}
	return index
}

func TestEveryObjectIsAsOldAsThePlayerOnAWideLink(t *testing.T) {
	simulate(t, setting{weave: true, link: lossy(0, 1)}, func(g *game) {
		r := g.play(time.Second)
		assert.InDelta(t, r.meanAge(), g.ageOfAll(), float64(15*time.Millisecond))
	})
}

var (
	overloads = []setting{
		{weave: true, more: objects, fixedRates: true},
		{weave: true, more: objects, fixedRates: true, tls: true},
		{weave: true, more: objects, fixedRates: true, plain: true},
	}
	slowdowns = []setting{{weave: true}, {weave: true, tls: true}, {weave: true, tcp: true}}
)

func TestNarrowLinkIsOfferedWhatItCarries(t *testing.T) {
	fixture.SkipIfShort(t)
	for _, s := range overloads {
		r := squeeze(t, s, 200*time.Millisecond, 1)
		assert.Less(t, r.offered, 1.4, s)
		assert.Greater(t, r.delivered, 0.25, s)
	}
}

func TestPictureStaysFreshOnANarrowLink(t *testing.T) {
	fixture.SkipIfShort(t)
	for _, s := range slowdowns {
		for _, queue := range s.queues() {
			r := squeeze(t, s, queue, 2)
			assert.Less(t, r.offered, 1.2, "%v, %v", s, queue)
			assert.LessOrEqual(t, r.age, 600*time.Millisecond, "%v, %v", s, queue)
		}
	}
}

func TestRatesComeBackWhenTheLinkWidens(t *testing.T) {
	for _, s := range []setting{{weave: true}, {weave: true, tcp: true}} {
		s.link = lossy(0, 1)
		simulate(t, s, func(g *game) {
			payload := func(d time.Duration) float64 {
				before := g.server.Stats().BytesSent
				g.play(d)
				return float64(g.server.Stats().BytesSent-before) / d.Seconds()
			}
			full := payload(2 * time.Second)
			g.narrow(2 * time.Second)
			assert.Less(t, payload(20*time.Second), 0.7*full, s)
			require.NoError(t, g.wire.Set(g.link))
			g.play(25 * time.Second)
			assert.InEpsilon(t, full, payload(2*time.Second), 0.05, s)
			assert.Less(t, g.ageOfAll(), freshAge, s)
		})
	}
}

func TestNarrowTable(t *testing.T) {
	needTable(t)
	fmt.Println("| Game | Objects | `FixedRates` | The link's queue | Offered | Frames delivered | Mean age |")
	for _, s := range slices.Concat(slowdowns, []setting{{weave: true, more: objects}}, overloads) {
		for _, queue := range s.queues() {
			r := squeeze(t, s, queue, 8)
			fmt.Printf("| %v | %d | %t | %v | %.2f | %.0f%% | %s |\n", s, objects+s.more, s.fixedRates, queue, r.offered, 100*r.delivered, millis(r.age))
		}
	}
}

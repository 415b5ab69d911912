package pairs

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

// checkReleased holds each released client to what its server had at the tick of its latest frame:
// every visible object, in world space and at the full rate. It returns the count of those checks.
func (w *world) checkReleased() *int {
	checks := new(int)
	for _, z := range w.zones {
		past := map[uint64]map[identity.NetID]vec{}
		z.updated = func() {
			now := map[identity.NetID]vec{}
			for o := range netserver.Objects[identity.Object](z.Server) {
				if id := identity.Of(o); id.Visibility() != identity.ForceHidden {
					now[id.NetID()] = id.Position()
				}
			}
			past[z.TickNumber()] = now
		}
		z.released.drawn = func() {
			want, known := past[z.released.TickNumber()]
			if !known {
				return
			}
			held := 0
			for o := range netclient.Objects[identity.Object](z.released.Client) {
				at, there := want[identity.Of(o).NetID()]
				if held++; !there || !identity.Of(o).Position().Within(at, 0.02) {
					w.t.Fatalf("%s has a %T at %v (%v), and its released client at %v", z.name, o, at, there, identity.Of(o).Position())
				}
			}
			require.Len(w.t, want, held)
			*checks++
		}
	}
	return checks
}

func TestReleasedClientsWatchARiderCross(t *testing.T) {
	w := newWorld(t, setup{link: bad, birds: 40, config: netserver.Config{Rates: bands, Budget: 2000, SpawnsPerTick: 1}})
	a, b := w.zones[0], w.zones[1]
	checks := w.checkReleased()
	w.fly(w.mount(a, new(kite)))
	fixture.Must(t, identity.Of(a.hero().Parent()).SetParent(a.ferry))
	w.player.stick.X = 1
	w.step(rate)
	assert.True(t, a.released.holds(a.hero()))
	a.sendTo(b)
	w.settle(b)
	assert.True(t, b.released.holds(b.hero()))
	assert.Greater(t, *checks, 10*rate)
}

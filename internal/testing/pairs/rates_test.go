package pairs

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

// crowded is a game whose spawns take seconds, and whose birds do not fit at the full rate.
var crowded = setup{link: steady, birds: 120, config: netserver.Config{Budget: 3000}}

// listen has a bird sing in every tick, and checks that its field is up to date in the handler.
func (w *world) listen() (sung, heard *int) {
	sung, heard = new(int), new(int)
	netclient.HandleRPC(w.player.Client, func(b *bird, m sing) {
		*heard++
		assert.GreaterOrEqual(w.t, b.Songs.Get(), m.N)
	})
	w.each = append(w.each, func() {
		for _, z := range w.zones {
			if b := z.birds[*sung*7%len(z.birds)]; z.conn != nil && z.conn.Player() != nil && z.conn.Sees(b) {
				b.Songs.Set(b.Songs.Get() + 1)
				require.NoError(w.t, z.RPC(b, sing{b.Songs.Get()}))
				*sung++
			}
		}
	})
	return sung, heard
}

func TestSpawnsThatWaitForABudgetKeepToTheTimeline(t *testing.T) {
	fixture.SkipIfShort(t)
	eachClient(t, crowded, func(t *testing.T, s setup) {
		w := newWorld(t, s)
		a, p := w.zones[0], w.player
		sung, heard := w.listen()
		waited, paths := 0, map[*bird]*path{}
		p.drawn = func() {
			held := 0
			for b := range netclient.Objects[*bird](p.Client) {
				if held++; paths[b] == nil {
					paths[b] = new(path)
				}
				paths[b].add(p.at(b))
			}
			require.Equal(t, len(a.birds), held+p.PendingSpawns()-map[bool]int{false: 1}[p.holds(a.ferry)], "each bird is held or pending")
			waited += min(1, p.PendingSpawns())
		}
		w.step(6 * rate)
		fastest := 0.0
		for _, path := range paths {
			fastest = max(fastest, path.fastest)
		}
		assert.Greater(t, waited, rate)
		assert.Less(t, fastest, 4.0)
		w.settle(a)
		assert.Equal(t, *sung, *heard)
	})
}

func TestATransferOrAResumeWhileSpawnsWait(t *testing.T) {
	eachClient(t, crowded, func(t *testing.T, s setup) {
		for _, to := range []int{0, 1} {
			t.Run(fmt.Sprint("to zone ", to), func(t *testing.T) {
				w := newWorld(t, s)
				a, p := w.zones[0], w.player
				sung, heard := w.listen()
				p.stick.X = 1
				require.Positive(t, p.PendingSpawns())
				if to == 0 {
					p.roads[a].sever()
				} else {
					a.sendTo(w.zones[to])
				}
				w.step(2 * rate)
				w.settle(w.zones[to])
				assert.Equal(t, *sung, *heard)
			})
		}
	})
}

func TestRidersStayOnAParentAtAnyRates(t *testing.T) {
	fixture.SkipIfShort(t)
	eachClient(t, setup{link: bad, config: netserver.Config{Rates: bands}}, func(t *testing.T, s setup) {
		for _, every := range [][2]int{{1, 16}, {16, 1}, {8, 32}} {
			t.Run(fmt.Sprint("ferry and crate every ", every), func(t *testing.T) {
				w := newWorld(t, s)
				a, p, seat := w.zones[0], w.player, vec{X: 20, Y: 1}
				crate := fixture.SpawnAt(t, a.Server, new(bird), vec{})
				fixture.Must(t, crate.SetParent(a.ferry), crate.SetLocalPosition(seat), a.hero().SetParent(a.ferry),
					a.SetRate(a.ferry, netserver.Rate{Every: every[0]}), a.SetRate(crate, netserver.Rate{Every: every[1]}))
				w.step(3 * rate)
				clear(p.corrections)
				p.stick.X = -1 // from band to band
				worst, onBoard := 0.0, new(path)
				p.drawn = func() {
					at, turned := p.Interpolated(p.copyOf(a.ferry))
					local := func(o identity.Object) vec {
						return vec(state.Quat(turned).Inverse().Rotate(state.Vec3(p.at(o).Sub(at))))
					}
					worst = max(worst, local(p.copyOf(crate)).Sub(seat).Len())
					onBoard.add(local(p.hero))
				}
				w.step(5 * rate)
				assert.Less(t, worst, 0.02, "the crate's distance from its seat")
				assert.Less(t, onBoard.fastest, 1.6)
				assert.Empty(t, p.corrections)
				w.settle(a)
			})
		}
	})
}

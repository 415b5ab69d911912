package drawing

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

var slowRates = netserver.Config{Rates: []netserver.Band{{Beyond: 1, Every: 4}}}

func TestARiderAtRestDoesNotJitter(t *testing.T) {
	test := func(v *voyage, s seat) {
		p, deck := v.join(s), vec{X: 12, Y: 1, Z: -5}
		rider := v.rider(v.ferry, deck)
		hat := v.rider(rider, vec{Y: 2})
		v.attach(p.hero, v.ferry, vec{X: 3})
		v.run(2 * time.Second)
		ferry, cameras := p.watch(v.ferry), map[vec]*camera{deck: p.watch(rider), deck.Add(vec{Y: 2}): p.watch(hat), {X: 3}: p.watch(p.hero)}
		v.run(5 * time.Second)
		for want, c := range cameras {
			relative := c.against(ferry)
			_, fastest := relative.speeds()
			assert.Less(v.t, fastest, 1e-6)
			assert.Less(v.t, relative.film[0].position.Sub(want).Len(), 0.05)
		}
	}
	onEveryScreen(t, test)
	t.Run("loss", func(t *testing.T) { sail(t, netserver.Config{}, func(v *voyage) { test(v, lossy) }) })
	t.Run("slow rates", func(t *testing.T) { sail(t, slowRates, func(v *voyage) { test(v, lossy) }) })
}

func TestRidersAtRestCostNoBytes(t *testing.T) {
	bytes := func(riders int, distance float64) (sent uint64) {
		sail(t, netserver.Config{}, func(v *voyage) {
			v.join(roundTrip(60 * ms))
			for i := range 50 {
				if o := spawnThing(v.game); i < riders {
					v.attach(o, v.ferry, vec{X: distance})
				}
			}
			v.run(2 * time.Second)
			before := v.Stats().BytesSent
			v.run(10 * time.Second)
			sent = v.Stats().BytesSent - before
		})
		t.Logf("%d riders, %v units out: %d bytes a second", riders, distance, sent/10)
		return sent
	}
	assert.Equal(t, bytes(0, 0), bytes(50, 7.5))
	assert.Equal(t, bytes(1, 30), bytes(50, 30), "far riders need their parent's rotation more finely, and nothing else")
}

func TestAPredictedWalkOnAFerryIsNeverCorrected(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			sail(t, netserver.Config{}, func(v *voyage) {
				s := lossy
				s.link.Seed, s.config.Timeline = seed, seed%2 == 1
				p := v.join(s)
				w, corrections := p.predict()
				v.run(2 * time.Second)
				v.inTick(func() { v.ok(w.SetParent(v.ferry)) })
				v.run(2 * time.Second)
				require.Len(v.t, *corrections, 1)
				assert.Equal(v.t, netclient.ChangedByServer, (*corrections)[0].Cause)
				ferry, walked := p.watch(v.ferry), p.watch(w)
				v.run(30 * time.Second)
				assert.Len(v.t, *corrections, 1)
				slowest, fastest := walked.against(ferry).speeds()
				v.t.Logf("it is drawn at %.2f to %.2f units a second on the deck", slowest, fastest)
				assert.InDelta(v.t, walkSpeed, slowest, walkSpeed/4)
				assert.InDelta(v.t, walkSpeed, fastest, walkSpeed/4)
			})
		})
	}
}

func TestAWalkOnAFerryIsSteadyOnEveryScreen(t *testing.T) {
	for name, start := range movers {
		t.Run(name, func(t *testing.T) {
			onEveryScreen(t, func(v *voyage, s seat) {
				p, other := v.join(s), v.join(seat{link: roundTrip(60 * ms).link, config: s.config})
				o := start(p)
				netserver.ValidateMove(v.Server, func(_ *netserver.Conn, h *hero, to netserver.Move) bool {
					return assert.Less(v.t, to.Position.Sub(h.Position()).Len(), 0.2, "a check of speed sees only the walk")
				})
				v.attach(o, v.ferry, vec{X: 4})
				v.run(3 * time.Second)
				films := [][2]*camera{{p.watch(o), p.watch(v.ferry)}, {other.watch(o), other.watch(v.ferry)}}
				v.run(5 * time.Second)
				for _, film := range films {
					slowest, fastest := film[0].against(film[1]).speeds()
					assert.InDelta(v.t, walkSpeed, slowest, walkSpeed/3)
					assert.InDelta(v.t, walkSpeed, fastest, walkSpeed/3)
				}
				assert.Less(v.t, identity.Of(o).LocalPosition().Len(), 9.0)
			})
		})
	}
}

// alongside moves o to a few units from the ferry, with a teleport, and plays until that is drawn.
func (v *voyage) alongside(o identity.Object) {
	v.inTick(func() {
		ahead := vec{X: 3, Z: 1.5 * runSpeed}
		v.attach(o, v.ferry, ahead)
		v.ok(identity.Of(o).SetParent(nil))
	})
	v.run(1500 * ms)
}

func TestAChangeOfParentDoesNotJump(t *testing.T) {
	changes := map[string]func(*voyage, *identity.Identity){
		"stepping off": func(v *voyage, o *identity.Identity) { v.ok(o.SetParent(nil)) },
		"changing over": func(v *voyage, o *identity.Identity) {
			v.ok(o.SetParent(v.rider(v.ferry, vec{Z: 2})))
		},
		"a despawn": func(v *voyage, _ *identity.Identity) { v.ok(v.Destroy(v.ferry)) },
	}
	for mover, start := range movers {
		for name, change := range changes {
			t.Run(mover+", "+name, func(t *testing.T) {
				onEveryScreen(t, func(v *voyage, s seat) {
					p, other := v.join(s), v.join(seat{link: roundTrip(60 * ms).link, config: s.config})
					old := v.join(seat{released: true})
					o := start(p)
					v.run(time.Second)
					v.alongside(o)
					cameras := map[string]*camera{"its own": p.watch(o), "another": other.watch(o), "a released": old.watch(o)}
					v.inTick(func() { v.ok(identity.Of(o).SetParent(v.ferry)) })
					v.run(1500 * ms)
					v.inTick(func() { change(v, identity.Of(o)) })
					v.run(1500 * ms)
					for screen, c := range cameras {
						_, fastest := c.speeds()
						assert.Less(v.t, fastest, 2*runSpeed+walkSpeed, "on %s screen", screen)
					}
				})
			})
		}
	}
}

func TestRidersOfAnOwnersShipKeepTheirPlace(t *testing.T) {
	onEveryScreen(t, func(v *voyage, s seat) {
		captain, other := v.join(s), v.join(roundTrip(60*ms))
		captain.drive(captain.hero)
		rider := v.rider(captain.hero, vec{Z: 3})
		v.run(3 * time.Second)
		films := [][2]*camera{{captain.watch(rider), captain.watch(captain.hero)}, {other.watch(rider), other.watch(captain.hero)}}
		v.run(2 * time.Second)
		for _, film := range films {
			_, fastest := film[0].against(film[1]).speeds()
			assert.Less(v.t, fastest, 1e-6)
			film[0].review().requireSpeed(v.t, 0.95, 1.05)
		}
		v.inTick(func() { v.ok(rider.SetParent(nil)) })
		v.run(time.Second)
		for _, film := range films {
			film[0].review().requireSpeed(v.t, -1.5, 1.5)
		}
	})
}

// checkRewinding has p say, in some frames, where it draws each object. It returns the greatest
// difference from where the server finds them.
func checkRewinding(p *player, objects ...identity.Object) (worst *float64) {
	g, usual, frames := p.game, p.frame, 0
	var drawn [][]vec
	worst = new(float64)
	netserver.Handle(g.Server, func(c *netserver.Conn, _ note) error {
		for i, o := range objects {
			at, _, ok := c.Rewind().Transform(o)
			require.True(g.t, ok)
			*worst = max(*worst, at.Sub(drawn[0][i]).Len())
		}
		drawn = drawn[1:]
		return nil
	})
	p.frame = func() {
		if usual(); frames%3 == 0 {
			var places []vec
			for _, o := range objects {
				at, _ := p.Interpolated(copyOf(p, o))
				places = append(places, at)
			}
			drawn = append(drawn, places)
			g.ok(p.Send(note{}))
		}
		frames++
	}
	return worst
}

func TestAChildIsRewoundToWhereItWasDrawn(t *testing.T) {
	test := func(v *voyage, s seat) {
		p, other := v.join(s), v.join(roundTrip(60*ms))
		var walkers []identity.Object
		for _, name := range []string{"predicted", "owner-moved", "server-moved"} {
			walkers = append(walkers, movers[name](other))
			v.alongside(walkers[len(walkers)-1])
		}
		all := append([]identity.Object{v.rider(walkers[0], vec{X: 1})}, walkers...)
		if !s.host { // whose own object is the server's, and moves on until the tick
			v.attach(p.stroll(), v.ferry, vec{X: -3})
			all = append(all, p.hero, v.rider(p.hero, vec{X: 1}))
		}
		deck := new(ship)
		v.ok(v.Spawn(deck))
		v.attach(deck, v.ferry, vec{Y: 3})
		v.run(2 * time.Second)
		worst := checkRewinding(p, all...)
		for _, parent := range []identity.Object{v.ferry, nil, v.ferry, deck, nil} {
			v.inTick(func() {
				for _, o := range walkers {
					v.ok(identity.Of(o).SetParent(parent))
				}
			})
			v.run(2 * time.Second)
			v.t.Logf("at most %.4f units off", *worst)
			assert.Less(v.t, *worst, 0.05)
			assert.Positive(v.t, *worst)
			*worst = 0
		}
	}
	onEveryScreen(t, test)
	t.Run("slow rates", func(t *testing.T) { sail(t, slowRates, func(v *voyage) { test(v, roundTrip(120*ms)) }) })
}

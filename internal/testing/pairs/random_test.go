package pairs

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netserver"
)

var seeds = flag.Uint64("seeds", 16, "the number of random games")

func TestEverythingAtOnce(t *testing.T) {
	for seed := range fixture.FewerIfShort(*seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { playRandomly(t, seed) })
	}
}

// A game does random things to a player that owns a cart and a kite.
type game struct {
	*world
	*rand.Rand
	ids     []identity.NetID // of what the player owns
	thawing bool             // a transfer is on its way to failing
	faulty  bool             // its links break
}

func playRandomly(t *testing.T, seed uint64) {
	g := game{Rand: rand.New(rand.NewPCG(seed, 1)), faulty: seed%2 == 1}
	s := setup{timeline: seed%4 >= 2, link: steady, birds: 10}
	s.config.Limits.TransferTimeout = 20 * rate * tick
	if g.faulty {
		s.link = bad
		s.link.Seed = seed
	}
	if g.IntN(2) == 0 {
		s.config.Rates = bands
	}
	if g.IntN(3) == 0 {
		s.config.Budget, s.config.SpawnsPerTick = 2500, 2
	}
	g.world = newWorld(t, s)
	a, p, vehicle, toy := g.zones[0], g.player, new(cart), new(kite)
	a.give(vehicle)
	a.give(toy)
	g.ids = []identity.NetID{a.hero().NetID(), vehicle.NetID(), toy.NetID()}
	g.step(2 * rate)
	g.fly(p.copyOf(toy))
	score := g.shoot()
	g.checkReleased()
	paths := p.watch(p.hero, p.copyOf(vehicle), p.copyOf(toy))
	for range 12 * rate {
		g.act()
		g.step(1)
	}
	g.arrive()
	g.until("the player has thawed", func() bool { return !g.thawing })
	for _, z := range g.zones {
		z.ferry.SetVisibility(identity.DefaultVisibility)
	}
	if !g.faulty {
		assert.Zero(t, score.misses+score.unseen, "%+v", *score)
		assert.Greater(t, score.hits, rate)
		for i, path := range paths {
			assert.Less(t, path.fastest, 5.0, "object %d has jumped", i)
		}
	}
	g.until("the network is back", func() bool { return g.outage == 0 })
	last := g.after(g.present())
	g.present().sendTo(last)
	g.settle(last)
}

func (g *game) after(z *zone) *zone { return g.zones[(slices.Index(g.zones, z)+1)%len(g.zones)] }

// present returns the zone that runs the player, or nil.
func (g *game) present() *zone {
	for _, z := range g.zones {
		if z.conn != nil && z.conn.Player() != nil {
			return z
		}
	}
	return nil
}

func (g *game) act() {
	z, n := g.present(), g.IntN(300)
	switch {
	case n < 10:
		g.player.stick.X = float64(g.IntN(3) - 1)
	case n < 14 && g.faulty:
		g.player.roads[g.zones[g.IntN(len(g.zones))]].sever()
	case n == 14 && g.faulty && g.outage == 0:
		g.cut(1 + g.IntN(4*rate))
	case z == nil:
	case n < 45:
		g.reparent(z)
	case n < 50:
		require.NoError(g.t, z.SetRate(z.ferry, netserver.Rate{Every: 1 << g.IntN(4)}))
	case n < 54:
		z.ferry.SetVisibility([]identity.Visibility{identity.ForceHidden, identity.DefaultVisibility}[min(1, g.IntN(3))])
	case n < 57 && g.faulty:
		o, _ := z.Spawned(g.ids[g.IntN(len(g.ids))])
		require.NoError(g.t, identity.Of(o).Teleport(vec{X: g.Float64() * 50}))
	case g.moved < g.transfers || g.thawing:
	case n < 62:
		g.failTransfer(z)
	case n < 90:
		if target := g.zones[g.IntN(len(g.zones))]; target != z {
			z.sendTo(target)
		}
	}
}

// failTransfer starts a transfer whose carrier fails once the player is frozen.
func (g *game) failTransfer(z *zone) {
	target := g.after(z)
	send := func(message []byte, reply func([]byte)) error {
		if z.conn != nil && z.conn.Player() == nil {
			return errors.New("the carrier is down")
		}
		return target.ReceiveTransfer(message, reply)
	}
	g.thawing, g.fadesUntil = true, g.now.Add(time.Hour)
	require.NoError(g.t, z.Transfer(z.conn, netserver.Destination{Address: target.name, Send: send}, func(err error) {
		assert.Error(g.t, err)
		g.thawing, g.fadesUntil = false, g.now.Add(time.Second)
	}))
}

// reparent puts one of the player's objects on a later one, on the ferry, or on the ground.
func (g *game) reparent(z *zone) {
	i := g.IntN(len(g.ids))
	child, _ := z.Spawned(g.ids[i])
	var parent identity.Object
	if j := i + 1 + g.IntN(3); j < len(g.ids) {
		parent, _ = z.Spawned(g.ids[j])
	} else if g.IntN(2) == 0 {
		parent = z.ferry
	}
	require.NoError(g.t, identity.Of(child).SetParent(parent))
}

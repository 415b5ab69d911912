package pairs

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

// transferTicks is longer than a transfer takes on these links, to the client's first acknowledgement.
const transferTicks = 22

// An outage is something that happens to the player's links, while it moves from a to b.
type outage struct {
	name string
	make func(p *client, a, b *zone)
}

var outages = []outage{
	{"the source's link breaks", func(p *client, a, _ *zone) { p.roads[a].sever() }},
	{"the target's link breaks", func(p *client, _, b *zone) { p.roads[b].sever() }},
	{"both links break", func(p *client, a, b *zone) { p.roads[a].sever(); p.roads[b].sever() }},
	{"the network is away for 4 s", func(p *client, _, _ *zone) { p.world.cut(4 * rate) }},
}

// eachOutage runs a test for each outage at each tick of a transfer, or with -short at one. The settings take turns.
func eachOutage(t *testing.T, ticks int, test func(t *testing.T, s setup, o outage, at int)) {
	stride := 1
	if testing.Short() {
		stride = ticks
	}
	for n, o := range outages {
		for at := (2*n + 1) * stride / (2 * len(outages)); at < ticks; at += stride {
			s := setup{timeline: (at+n)%2 == 1, link: steady, config: netserver.Config{Rates: bands}}
			if at%3 == 2 {
				s.link = bad
				s.link.Seed = uint64(at + n)
			}
			s.config.Limits.TransferTimeout = 20 * rate * tick
			t.Run(fmt.Sprint(o.name, " at ", at), func(t *testing.T) { test(t, s, o, at) })
		}
	}
}

func TestAResumeAtEachStepOfATransfer(t *testing.T) {
	eachOutage(t, transferTicks, func(t *testing.T, s setup, o outage, at int) {
		w := newWorld(t, s)
		a, b, p := w.zones[0], w.zones[1], w.player
		r := w.mount(a, new(cart))
		p.stick.X = 1
		w.step(rate / 2)
		a.sendTo(b)
		w.step(at)
		o.make(p, a, b)
		w.settle(b)
		assert.Same(t, r, p.hero.Parent())
	})
}

func TestTwoTransfersInQuickSuccession(t *testing.T) {
	eachClient(t, setup{link: steady}, func(t *testing.T, s setup) {
		for name, route := range map[string][]int{"onwards": {1, 2}, "and back": {1, 0}, "to and fro": {1, 0, 1, 0, 1}} {
			t.Run(name, func(t *testing.T) {
				w := newWorld(t, s)
				a, p := w.zones[0], w.player
				p.stick.X = 1
				w.step(2 * rate)
				paths := p.watch(p.hero)
				last := w.travel(a, route)
				w.until("the last has begun", func() bool { return w.transfers == len(route) })
				w.arrive()
				w.step(rate)
				assert.Less(t, paths[0].fastest, 1.3)
				assert.Equal(t, map[netclient.CorrectionCause]int{}, p.corrections)
				w.settle(last)
			})
		}
	})
}

func TestAResumeAtEachStepOfTwoTransfers(t *testing.T) {
	eachOutage(t, 2*transferTicks, func(t *testing.T, s setup, o outage, at int) {
		w := newWorld(t, s)
		a, b, p := w.zones[0], w.zones[1], w.player
		p.stick.X = 1
		w.step(rate / 2)
		w.travel(a, []int{1, 0})
		w.step(at)
		o.make(p, a, b)
		w.until("the last has begun", func() bool { return w.transfers == 2 })
		w.settle(a)
	})
}

// travel sends the player to each zone of a route, from the tick in which it arrives at the one before.
func (w *world) travel(from *zone, route []int) (last *zone) {
	last = w.zones[route[len(route)-1]]
	next := func(z *zone) {
		if len(route) > 0 {
			target := w.zones[route[0]]
			route = route[1:]
			z.sendTo(target)
		}
	}
	for _, z := range w.zones {
		z.OnArrive(func(*netserver.Conn) { next(z) })
	}
	next(from)
	return last
}

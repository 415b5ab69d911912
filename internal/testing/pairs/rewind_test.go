package pairs

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// A tally counts the shots by what their server made of them.
type tally struct {
	hits, misses int
	unseen       int // the target is on the server, which says that the client did not draw it
	worst        float64
}

// shoot has the player shoot in every tick at one of the birds that it draws.
func (w *world) shoot() *tally {
	s, p, turn := new(tally), w.player, 0
	for _, z := range w.zones {
		z.onShot = func(c *netserver.Conn, m shot) {
			o, here := z.Spawned(m.Target)
			if !here {
				return
			}
			at, _, held := c.Rewind().Transform(o)
			switch miss := at.Sub(m.At).Len(); {
			case !held:
				s.unseen++
			case miss < 0.02:
				s.hits++
			default:
				s.misses, s.worst = s.misses+1, max(s.worst, miss)
			}
		}
	}
	w.each = append(w.each, func() {
		var birds []*bird
		for b := range netclient.Objects[*bird](p.Client) {
			birds = append(birds, b)
		}
		if turn++; len(birds) > 0 && w.now.After(w.fadesUntil) {
			b := birds[turn%len(birds)]
			require.NoError(w.t, p.Send(shot{b.NetID(), p.at(b)}))
		}
	})
	return s
}

func TestShotsHitAcrossATransfer(t *testing.T) {
	eachClient(t, setup{link: steady, birds: 12, config: netserver.Config{Rates: bands}}, func(t *testing.T, s setup) {
		w := newWorld(t, s)
		w.step(2 * rate)
		score := w.shoot()
		w.step(rate)
		w.zones[0].sendTo(w.zones[1])
		w.arrive()
		w.step(2 * rate)
		assert.Zero(t, score.misses+score.unseen, "%+v", *score)
		assert.Greater(t, score.hits, 2*rate)
		w.settle(w.zones[1])
	})
}

func TestShotsHitAfterAResume(t *testing.T) {
	eachClient(t, setup{link: steady, birds: 12, config: netserver.Config{Rates: bands}}, func(t *testing.T, s setup) {
		for name, interrupt := range map[string]func(*world){
			"a broken link": func(w *world) { w.player.roads[w.zones[0]].sever() },
			"an outage":     func(w *world) { w.cut(4 * rate) },
		} {
			t.Run(name, func(t *testing.T) {
				w := newWorld(t, s)
				w.step(2 * rate)
				score := w.shoot()
				w.step(rate)
				interrupt(w)
				w.until("it has resumed", func() bool { return w.zones[0].Stats().Resumes == 1 })
				w.step(rate / 3) // those that have waited are too old for the server to believe
				*score = tally{}
				w.step(rate)
				assert.Zero(t, score.misses+score.unseen, "%+v", *score)
				assert.InDelta(t, rate, score.hits, 2)
				w.settle(w.zones[0])
			})
		}
	})
}

func TestPredictionOnAServerWhoseHistoryHasNoType(t *testing.T) {
	type flier interface {
		identity.Object
		Fly()
	}
	w := fixture.NewWorld(t, newSchema(t), netserver.Config{})
	require.NoError(t, netserver.KeepHistory[flier](w.Server))
	netserver.Predict(w.Server, stepHero)
	player := new(hero)
	w.OnJoin(func(c *netserver.Conn) error { return w.AddPlayerForConnection(c, player) })
	cl := fixture.Connect(t, newSchema(t), netclient.Config{}, fixture.DialFunc(func() transport.Conn { return fixture.Pipe(w.Server) }))
	netclient.Predict(cl, stepHero, func(*hero) stick { return stick{1} })
	for range rate {
		w.Step(1)
		require.NoError(t, cl.Tick())
	}
	assert.Positive(t, player.Steps.Get(), "the welcome asks for no stamps, so the server expects none")
}

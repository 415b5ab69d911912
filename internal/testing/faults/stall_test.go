package faults

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// shortIdle stands in for the default IdleTimeout where the clock is real.
const shortIdle = 2 * time.Second

var ownObjectsOnly = interest.Func(func(_, _ *identity.Identity) bool { return false })

// flood sends p a large message in each tick, until its connection ends.
func (r *rig) flood(p *player) {
	bulk := say(strings.Repeat("x", 32<<10))
	r.update = func() {
		if p.conn.Err() == nil {
			require.NoError(r.t, r.Send(p.conn, bulk))
		}
	}
}

func TestClientThatNeverReadsIsDroppedWhileOthersPlay(t *testing.T) {
	on(t, sockets, func(t *testing.T, n network) {
		r := newRig(t, n, netserver.Config{Limits: netserver.Limits{SendQueueBytes: 256 << 10}})
		line := n.layCable(t, anyPort, r.addr)
		deaf, other := r.admit(r.dial(line, netclient.Config{})), r.join()
		line.deaf.Store(true)
		r.flood(deaf)
		r.play(other)
		reason := r.end(deaf.conn)
		assert.ErrorIs(t, reason, transport.ErrTooSlow)
		assert.Contains(t, reason.Text, "bytes behind")
		r.play(other)
	})
}

func TestClientThatStallsForGoodIsDroppedAndLearnsWhy(t *testing.T) {
	on(t, all, func(t *testing.T, n network) {
		n.client.ReceiveQueueBytes = 256 << 10
		r := newRig(t, n, netserver.Config{})
		p := r.join()
		p.stalled = true
		r.flood(p)
		assert.ErrorIs(t, r.end(p.conn), transport.ErrTooSlow)
		p.stalled = false
		assert.ErrorIs(t, r.end(p), transport.ErrTooSlow)
		assert.Zero(t, p.objects())
	})
}

// A gauge is a listener that lets a test see its last connection's queue.
type gauge struct {
	transport.Listener
	links chan transport.Conn
}

func (g gauge) Accept() (transport.Conn, error) {
	link, err := g.Listener.Accept()
	if err == nil {
		g.links <- link
	}
	return link, err
}

func TestSlowReaderWorksThroughAHugeJoin(t *testing.T) {
	const rocks, limit = 100_000, 256 << 10
	r := newGame(t, 5*time.Millisecond, netserver.Config{Limits: netserver.Limits{SendQueueBytes: limit}})
	name := func(i int) string { return fmt.Sprintf("%060d", i) } // so that no socket buffer can hold the join
	for i := range rocks {
		stone := new(rock)
		stone.Name.Set(name(i))
		require.NoError(t, r.Spawn(stone))
	}
	for _, n := range plain {
		ln, _ := n.listen(t)
		meter := gauge{ln, make(chan transport.Conn, 1)}
		r.Accept(meter)
		line := n.layCable(t, anyPort, ln.Addr())
		line.timePerByte.Store(2000) // until the server has seen the queue, however slowly it ticks
		p, link, ticksBehind := r.dial(line, netclient.Config{}), <-meter.links, 0
		r.update = func() {
			if link.Queued() > limit {
				ticksBehind++
				line.timePerByte.Store(60)
			}
		}
		r.play(r.admit(p))
		assert.Positive(t, ticksBehind, "%v was never past the limit", n)
		held := 0
		for stone := range netclient.Objects[*rock](p.Client) {
			if stone.Name.Get() == name(held) {
				held++
			}
		}
		assert.Equal(t, rocks, held, n)
		p.Close()
	}
}

// surviveStalls stalls the server and then the client, while the other side goes on at full rate.
func surviveStalls(t *testing.T, n network, stall time.Duration, limits netserver.Limits) {
	n.pace = tick
	r := newRig(t, n, netserver.Config{Limits: limits})
	p, sent := r.join(), int32(0)
	command := func(count int32) {
		for range count {
			require.NoError(t, p.Command(p.avatar(), score(1)))
		}
		sent += count
	}
	caughtUp := func() {
		r.until("the score", func() bool { require.NoError(t, p.err); return p.avatar().Score.Get() == sent })
	}
	r.stalled = true
	for range stall / tick {
		command(2)
		r.step()
	}
	r.stalled = false
	caughtUp()

	r.update = func() { require.NoError(t, r.Broadcast(say("news"))) }
	p.stalled = true
	r.stepFor(stall)
	p.stalled, r.update = false, func() {}
	command(2 * int32(stall/tick))
	caughtUp()
	assert.NotEmpty(t, p.heard)
}

func TestLinkSurvivesFifteenSecondStalls(t *testing.T) {
	onSimulated(t, func(t *testing.T, n network) { surviveStalls(t, n, 15*time.Second, netserver.Limits{}) })
}

func TestLinkSurvivesStallsLongerThanItsIdleTimeout(t *testing.T) {
	t.Parallel()
	on(t, sockets, func(t *testing.T, n network) {
		n.server.IdleTimeout, n.client.IdleTimeout = shortIdle, shortIdle
		surviveStalls(t, n, shortIdle+200*time.Millisecond, netserver.Limits{})
	})
}

func TestInputsCountWhenTheyArriveNotWhenTheyAreRead(t *testing.T) {
	onSimulated(t, func(t *testing.T, n network) {
		r := newRig(t, n, netserver.Config{Limits: netserver.Limits{InputRate: 40}})
		p := r.join()
		r.stalled = true
		for range 450 { // twice what a burst may hold
			require.NoError(t, p.Send(say("hi")))
			r.step()
		}
		r.stalled = false
		r.play(p)
		assert.Len(t, r.heard, 450)
	})
}

func TestClientWithinItsRateCannotHoldATickOpen(t *testing.T) {
	simulate(t, inMemory, func(t *testing.T, n network) {
		r := newRig(t, n, netserver.Config{})
		g := r.joinRogue()
		costly, handled := call(wire.FormMessage, treeNumber, 0, packed(tree{})), 0
		netserver.Handle(r.Server, func(*netserver.Conn, tree) error {
			time.Sleep(2 * time.Millisecond)
			if handled++; handled < 10_000 {
				g.send(costly) // the next one arrives meanwhile: 500 a second
			}
			return nil
		})
		g.send(costly)
		r.step()
		require.NoError(t, g.conn.Err())
		assert.Positive(t, handled)
		assert.Less(t, handled, 10, "inputs handled in one tick")
	})
}

package netclient_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/linksim"
	"github.com/kagami/kagami/transport/memory"
)

var narrowLink = linksim.Config{Latency: 50 * time.Millisecond, BitsPerSecond: 40_000}

func TestALinkThatFallsBehindGetsSlowerRatesUntilItKeepsUp(t *testing.T) {
	g := newMelee(t, netserver.Config{})
	slow, other, stalled := g.join(), g.join(), g.join()
	slow.SetLink(narrowLink)
	stalled.Paused = true
	var lag uint64
	for range 60 * ticksPerSecond {
		g.Step(1)
		lag += g.TickNumber() - 1 - slow.TickNumber()
		require.Less(t, g.worstError(other), 0.02, "the others notice nothing")
	}
	assert.Less(t, float64(lag)/(60*ticksPerSecond), 0.4*ticksPerSecond, "the mean lag, in ticks")
	stalled.Paused = false
	g.Step(1)
	assert.Less(t, g.worstError(stalled), 0.02, "a client that is slow to tick keeps its rates")

	slow.SetLink(linksim.Config{})
	g.Step(25 * ticksPerSecond)
	assert.Less(t, g.worstError(slow), 0.02)
}

func TestAnOutageDoesNotSlowALinkDownOrCountAsLag(t *testing.T) {
	g := newMelee(t, netserver.Config{Limits: netserver.Limits{Lag: time.Second}})
	m := g.join()
	m.CutLink()
	g.Step(10 * ticksPerSecond)
	m.RestoreLink()
	g.Step(2 * ticksPerSecond)
	require.NoError(t, m.Tick())
	assert.Less(t, g.worstError(m), 0.02)
}

var ampleLink = linksim.Config{Latency: 50 * time.Millisecond, BitsPerSecond: 200_000}

func TestAClientThatIsCatchingUpAfterAnOutageIsNotDropped(t *testing.T) {
	for _, after := range []linksim.Config{ampleLink, narrowLink} {
		g := newMelee(t, netserver.Config{FixedRates: true, Limits: netserver.Limits{Lag: time.Second}})
		m := g.join()
		m.SetLink(ampleLink)
		m.CutLink()
		g.Step(6 * ticksPerSecond)
		m.SetLink(after)
		m.RestoreLink()
		for i := 0; i < 8*ticksPerSecond && m.Conn.Err() == nil; i++ {
			g.Step(1)
		}
		if after == narrowLink {
			assert.ErrorIs(t, m.Conn.Err(), transport.ErrTooSlow)
		} else {
			assert.NoError(t, m.Conn.Err())
		}
	}
}

func TestAShortStallSlowsNoRates(t *testing.T) {
	g := newMelee(t, netserver.Config{})
	m := g.join()
	m.SetLink(ampleLink)
	full := g.bytesPerSecond(2)
	for _, ticks := range []int{25, 30, 20} {
		m.CutLink()
		g.Step(ticks)
		m.RestoreLink()
		assert.InEpsilon(t, full, g.bytesPerSecond(4), 0.05, "%d ticks", ticks)
	}
}

func TestResendsOnAWideLinkSlowNoRates(t *testing.T) {
	for _, latency := range []time.Duration{50 * time.Millisecond, 150 * time.Millisecond} {
		g := newMelee(t, netserver.Config{})
		m := g.join()
		full := g.bytesPerSecond(2)
		m.SetLink(linksim.Config{Latency: latency, Jitter: latency / 3, Loss: 0.1})
		assert.InEpsilon(t, full, g.bytesPerSecond(40), 0.05, latency)
	}
}

func TestWithFixedRatesALaggingClientCanBeDropped(t *testing.T) {
	g := newMelee(t, netserver.Config{FixedRates: true, Limits: netserver.Limits{Lag: 2 * time.Second}})
	m := g.join()
	m.SetLink(narrowLink)
	for range 30 * ticksPerSecond {
		if g.Step(1); m.Conn.Err() != nil {
			break
		}
	}
	assert.ErrorIs(t, m.Conn.Err(), transport.ErrTooSlow)
	assert.InDelta(t, 2.8, float64(g.TickNumber()-m.TickNumber())/ticksPerSecond, 0.7)
}

// A backedUp is a link that says that it is far behind.
type backedUp struct{ transport.Conn }

func (backedUp) Quality() transport.Quality { return transport.Quality{Backlog: time.Minute} }

func TestLagDropsNeitherAReleasedClientNorOneThatIsSlowToTick(t *testing.T) {
	g := newMelee(t, netserver.Config{Limits: netserver.Limits{Lag: time.Second}})
	stalled := g.join()
	stalled.SetLink(ampleLink)
	stalled.Paused = true
	lagging := func() transport.Conn {
		serverEnd, clientEnd := memory.Pipe()
		g.AcceptConn(backedUp{serverEnd})
		return clientEnd
	}
	current := g.connect(netclient.Config{}, dialFunc(lagging))
	released := g.connect(netclient.Config{}, dialFunc(func() transport.Conn { return fixture.Released(lagging()) }))
	var err error
	for range 5 * ticksPerSecond {
		g.Step(1)
		require.NoError(t, released.Tick())
		err = current.Tick()
	}
	assert.ErrorIs(t, err, transport.ErrTooSlow)
	assert.NoError(t, stalled.Conn.Err())
	assert.True(t, exact(released, g.chests[124], 0.01), "at the full rate")
}

func TestASilentLinkFollowsTheResumeWindowAndNotLag(t *testing.T) {
	g := newMelee(t, netserver.Config{ResumeWindow: time.Minute, Limits: netserver.Limits{Lag: time.Second}})
	m := g.join()
	m.SetLink(ampleLink)
	m.CutLink()
	g.Step(30 * ticksPerSecond)
	require.True(t, m.Conn.IsInterrupted())
	m.RestoreLink()
	g.Step(10 * ticksPerSecond)
	m.SetLink(linksim.Config{})
	g.Step(ticksPerSecond)
	require.NoError(t, m.Conn.Err())
	assert.Less(t, g.worstError(m), 0.02)
}

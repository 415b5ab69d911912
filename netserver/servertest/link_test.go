package servertest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/linksim"
)

const (
	ms     = time.Millisecond
	second = 30 // ticks
)

func joinOver(t *testing.T, world *servertest.World, link linksim.Config) *servertest.Client {
	c, err := world.JoinWith(servertest.Options{Link: &link})
	require.NoError(t, err)
	return c
}

// walk spawns a chest whose X is the server's time in seconds.
func walk(t *testing.T, world *servertest.World) *Chest {
	chest := &Chest{}
	require.NoError(t, world.Spawn(chest))
	world.Update = func(time.Duration) {
		assert.NoError(t, chest.SetPosition(identity.Vec3{X: world.Time().Seconds()}))
	}
	return chest
}

// age returns how long ago the server had the position that c draws.
func age(c *servertest.Client, chest *Chest) time.Duration {
	drawn, _ := c.Interpolated(servertest.Copy(c, chest))
	return time.Duration((chest.Position().X - drawn.X) * float64(time.Second))
}

func TestJoinOverABadLinkWaitsForThePlayer(t *testing.T) {
	for seed := range uint64(20) {
		c := joinOver(t, newWorld(t), linksim.Config{Latency: 200 * ms, Jitter: 100 * ms, Loss: 0.3, Seed: seed})
		require.NotNil(t, c.LocalPlayer())
		require.NotNil(t, c.Conn.Player())
	}
}

func TestRefusalCrossesALink(t *testing.T) {
	world := newWorld(t)
	world.OnJoin(func(*netserver.Conn) error { return netserver.Refuse(3, "banned") })
	_, err := world.JoinWith(servertest.Options{Link: &linksim.Config{Latency: 200 * ms}})
	assert.ErrorIs(t, err, transport.ErrRefused)
}

func TestRoundTripAndPictureFollowTheKitsClock(t *testing.T) {
	world := newWorld(t)
	chest := walk(t, world)
	early := world.Join()
	far := joinOver(t, world, linksim.Config{Latency: 100 * ms})
	world.Step(15 * second)
	assert.InDelta(t, 200*ms, far.Conn.RTT(), float64(ms))
	assert.InDelta(t, 200*ms, far.RTT(), float64(ms))
	assert.InDelta(t, 170*ms, age(far, chest), float64(70*ms))
	assert.InDelta(t, 0, early.Conn.RTT(), float64(ms))
	assert.InDelta(t, 50*ms, age(early, chest), float64(50*ms))
}

func TestServersTimeOutFollowsTheKitsClock(t *testing.T) {
	world := servertest.New(t, newSchema(), netserver.Config{Limits: netserver.Limits{HandshakeTimeout: time.Second}})
	joinOver(t, world, linksim.Config{Latency: 900 * ms})
	_, err := world.JoinWith(servertest.Options{Link: &linksim.Config{Latency: 1100 * ms}})
	assert.ErrorContains(t, err, "no hello came")
}

func TestWorldWithoutALinkKeepsTheRealClock(t *testing.T) {
	for _, linked := range []bool{false, true} {
		world := newWorld(t)
		c, err := world.JoinWith(servertest.Options{Config: netclient.Config{RequestTimeout: time.Minute}})
		require.NoError(t, err)
		if linked {
			c.SetLink(linksim.Config{})
		}
		netserver.HandleRequest(world.Server, func(*netserver.Conn, Loot, func(Loot, error)) {})
		var outcome error
		require.NoError(t, netclient.Request(c.Client, Loot{}, func(_ Loot, err error) { outcome = err }))
		world.Step(61 * second)
		assert.Equal(t, linked, outcome != nil, "outcome: %v", outcome)
	}
}

func TestLongCutEndsTheConnectionOnBothSides(t *testing.T) {
	world := newWorld(t)
	alice, bob := world.Join(), world.Join()
	alice.CutLink()
	world.Step(19 * second)
	require.NoError(t, alice.Conn.Err())
	world.Step(2 * second)
	assert.ErrorIs(t, alice.Conn.Err(), transport.ErrTimeout)
	assert.ErrorIs(t, alice.Tick(), transport.ErrTimeout)
	assert.NoError(t, bob.Tick())
}

func TestDialInACutReachesTheServerOnceItIsRestored(t *testing.T) {
	world, connects := newWorld(t), 0
	alice := world.Join()
	world.OnConnect(func(*netserver.Conn) { connects++ })
	alice.CutLink()
	for range 3 {
		alice.Close()
		require.NoError(t, alice.Connect(alice.Dialer()))
		world.Step(5 * second)
	}
	require.Zero(t, connects)
	alice.RestoreLink()
	world.Step(2)
	assert.Equal(t, 1, connects, "the dials that were given up never arrive")
	assert.NotNil(t, alice.LocalPlayer())
}

func TestBandwidthCapDelaysABurst(t *testing.T) {
	ticksToSee := func(bitsPerSecond int) (ticks int) {
		world := newWorld(t)
		c := joinOver(t, world, linksim.Config{BitsPerSecond: bitsPerSecond})
		var last *Chest
		for range 1000 {
			last = &Chest{}
			require.NoError(t, world.Spawn(last))
		}
		for ; !c.Sees(last); ticks++ {
			world.Step(1)
		}
		return ticks
	}
	assert.Equal(t, 1, ticksToSee(0))
	assert.Greater(t, ticksToSee(16_000), second)
}

func TestFaultsRepeatForASeedAndDifferBetweenClients(t *testing.T) {
	run := func(seed uint64) (ticks [2][]uint64) {
		world := newWorld(t)
		clients := []*servertest.Client{world.Join(), world.Join()}
		for _, c := range clients {
			c.SetLink(linksim.Config{Jitter: 50 * ms, Loss: 0.1, Seed: seed})
		}
		for range 100 {
			world.Step(1)
			for i, c := range clients {
				ticks[i] = append(ticks[i], c.TickNumber())
			}
		}
		return ticks
	}
	first := run(1)
	assert.Equal(t, first, run(1))
	assert.NotEqual(t, first, run(2))
	assert.NotEqual(t, first[0], first[1])
}

func TestLinkThatCannotBeFailsTheTest(t *testing.T) {
	assert.Contains(t, failureOf(t, func(t servertest.T) { newWorld(t).Join().SetLink(linksim.Config{Loss: 5}) }), "Loss is 5")
	assert.Contains(t, failureOf(t, func(t servertest.T) {
		_, _ = newWorld(t).JoinWith(servertest.Options{Host: true, Link: &linksim.Config{}})
	}), "a host client has no link")
}

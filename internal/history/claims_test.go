package history_test

import (
	"log/slog"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/linksim"
)

// pipeLag is the lag of a duel on a perfect link: drawing trails by 1.25 ticks, and a call waits half of one.
const pipeLag = tick * 7 / 4

// A forger is a client's link that changes its stamps.
type forger struct {
	transport.Conn
	extra time.Duration // added to the lag that a call claims
	acks  bool          // and to that of an acknowledgement
	calls [][]byte
}

func (f *forger) Send(channel transport.Channel, payload []byte) error {
	r := wire.NewReader(payload)
	switch kind := r.Byte(); {
	case kind == wire.InCall:
		if f.calls = append(f.calls, append([]byte(nil), payload...)); f.extra == 0 {
			return f.Conn.Send(channel, payload)
		}
	case kind == wire.InAck && f.acks:
	default:
		return f.Conn.Send(channel, payload)
	}
	stamp := r.Stamp()
	stamp.Behind += int32(f.extra * wire.StampUnit / tick)
	return f.Conn.Send(channel, append(stamp.Append([]byte{payload[0]}), r.Rest()...))
}

// A duel is a server and one client on synctest's clock.
type duel struct {
	t      *testing.T
	server *netserver.Server
	client *netclient.Client
	target *target
	// Of the last look:
	age, moment time.Duration
	miss        float64
}

func playDuel(t *testing.T, limit time.Duration, dial func(*netserver.Server) transport.Dialer, play func(*duel)) {
	synctest.Test(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(time.Minute) })
		srv, err := netserver.New(newSchema(t), netserver.Config{Limits: netserver.Limits{Rewind: limit}, Logger: slog.New(slog.DiscardHandler)})
		require.NoError(t, err)
		t.Cleanup(srv.Close)
		keepHistories(t, srv)
		d := &duel{t: t, server: srv, target: fixture.SpawnAt(t, srv, &target{}, vec{Z: 10})}
		netserver.Handle(srv, func(c *netserver.Conn, l look) error {
			past := c.Rewind()
			d.age, d.moment, d.miss = past.Age(), srv.Time()-past.Age(), miss(past, l, d.target)
			return nil
		})
		d.client = fixture.Connect(t, newSchema(t), netclient.Config{}, dial(srv))
		d.step(120)
		play(d)
	})
}

func (f *forger) dial(srv *netserver.Server) transport.Dialer {
	f.Conn = fixture.Pipe(srv)
	return fixture.DialFunc(func() transport.Conn { return f })
}

func (d *duel) step(ticks int) {
	for range ticks {
		time.Sleep(tick / 2)
		require.NoError(d.t, d.server.Tick(func(dt time.Duration) {
			fixture.Must(d.t, d.target.SetPosition(d.target.Position().Add(vec{X: 6 * dt.Seconds()})))
		}))
		time.Sleep(tick / 2)
		require.NoError(d.t, d.client.Tick())
	}
}

// look returns the age that the server allows a call.
func (d *duel) look() time.Duration {
	require.NoError(d.t, d.client.Send(lookOf(d.client)))
	for d.age = 0; d.age == 0; {
		d.step(1)
	}
	return d.age
}

func TestAClaimIsCapped(t *testing.T) {
	for limit, want := range map[time.Duration]time.Duration{0: 400 * ms, 150 * ms: 150 * ms, time.Second: time.Second, ms: tick} {
		f := &forger{extra: 2 * time.Second, acks: true}
		playDuel(t, limit, f.dial, func(d *duel) {
			assert.InDelta(t, want, d.look(), 1000)
			assert.InDelta(t, 6*(want-pipeLag).Abs().Seconds(), d.miss, 0.02, "the history reaches that far")
		})
	}
}

func TestAClaimIsNeverOfTheFuture(t *testing.T) {
	f := &forger{extra: -time.Second, acks: true}
	playDuel(t, 0, f.dial, func(d *duel) { assert.Equal(t, tick, d.look()) })
}

func TestClaimsNeverGoBackwards(t *testing.T) {
	f, random := new(forger), rand.New(rand.NewPCG(1, 1))
	playDuel(t, 0, f.dial, func(d *duel) {
		held := 0
		for range 300 {
			before := d.moment
			f.extra = time.Duration(random.Int64N(int64(300 * ms)))
			d.look()
			require.GreaterOrEqual(t, d.moment, before-time.Microsecond)
			if d.moment < before+time.Microsecond {
				held++
			}
		}
		assert.Greater(t, held, 30)
	})
}

func TestLagChangesAtABoundedRate(t *testing.T) {
	const slack = 100*ms + tick
	f := new(forger)
	playDuel(t, 2*time.Second, f.dial, func(d *duel) {
		honest := d.look()
		d.step(900) // silence earns nothing
		f.extra = time.Second
		assert.InDelta(t, honest+slack, d.look(), float64(100*ms), "one claim")

		f.acks = true
		start, first := d.server.Time(), d.look()
		for d.look() < honest+time.Second-ms {
			require.LessOrEqual(t, d.age, first+(d.server.Time()-start)/10+ms)
		}
		assert.Less(t, d.server.Time()-start, 10*time.Second, "a lasting change is followed")

		d.step(90)
		f.extra = 0
		assert.Greater(t, d.look(), honest+time.Second-slack-100*ms, "and it falls no faster")
	})
}

func TestStampsAreSentOnlyToAServerThatRewinds(t *testing.T) {
	var stamped, plain forger
	playDuel(t, 0, stamped.dial, func(d *duel) { require.NoError(t, d.client.Send(shot{})) })

	world := fixture.NewWorld(t, newSchema(t), netserver.Config{})
	cl := fixture.Connect(t, newSchema(t), netclient.Config{}, plain.dial(world.Server))
	for !cl.IsConnected() {
		world.Step(1)
		require.NoError(t, cl.Tick())
	}
	require.NoError(t, cl.Send(shot{}))
	assert.EqualValues(t, wire.InCall, plain.calls[0][0])
	assert.Len(t, stamped.calls[0], len(plain.calls[0])+4)

	require.NoError(t, plain.Conn.Send(transport.Reliable, stamped.calls[0]))
	world.Step(2)
	require.ErrorIs(t, cl.Tick(), transport.ErrProtocol)
}

func TestAHostIsRewoundToWhatItDrew(t *testing.T) {
	playDuel(t, 0, (*netserver.Server).Host, func(d *duel) {
		assert.InDelta(t, pipeLag, d.look(), float64(ms))
		assert.InDelta(t, 0, d.miss, exact)
	})
}

func TestAReleasedClientIsRewoundByItsRoundTrip(t *testing.T) {
	for _, latency := range []time.Duration{0, 30 * ms, 60 * ms, 110 * ms} {
		dial := func(srv *netserver.Server) transport.Dialer {
			link, err := linksim.New(linksim.Config{Latency: latency})
			require.NoError(t, err)
			return link.Dialer(fixture.DialFunc(func() transport.Conn { return fixture.Released(fixture.Pipe(srv)) }))
		}
		playDuel(t, 0, dial, func(d *duel) {
			d.look()
			t.Logf("%v each way: rewound by %v, to %.3f units from the drawn position", latency, d.age, d.miss)
			assert.InDelta(t, 0, d.miss, 6*tick.Seconds()/2+0.02, "within half a tick")
		})
	}
}

package linkmodel_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/linkmodel"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
	"github.com/kagami/kagami/transport/transporttest"
)

const ms = time.Millisecond

type rig struct {
	*linkmodel.Link
	t              *testing.T
	elapsed        time.Duration
	client, server transport.QualityReporter
}

func newRig(t *testing.T, c linkmodel.Config) *rig {
	r := &rig{t: t}
	var err error
	r.Link, err = linkmodel.New(c, func() time.Time { return time.Time{}.Add(r.elapsed) })
	require.NoError(t, err)
	r.client, r.server = r.Pair()
	return r
}

// send sends the server a numbered packet, which is 1,000 bytes with its headers.
func (r *rig) send(ch transport.Channel, n byte) {
	payload := make([]byte, 972)
	payload[0] = n
	require.NoError(r.t, r.client.Send(ch, payload))
}

type arrival struct {
	n  byte
	at time.Duration
}

func (r *rig) arrivals() (all []arrival) {
	for p, ok, _ := r.server.Receive(); ok; p, ok, _ = r.server.Receive() {
		all = append(all, arrival{p.Payload[0], p.Arrived.Sub(time.Time{})})
	}
	return all
}

func TestBottleneckSpacesPacketsAndDropsUnreliableOnesPastItsQueue(t *testing.T) {
	r := newRig(t, linkmodel.Config{Latency: 10 * ms, BitsPerSecond: 80_000})
	for n := range byte(5) {
		r.send(transport.Unreliable, n)
	}
	r.send(transport.Reliable, 5)
	r.elapsed = time.Second
	assert.Equal(t, []arrival{{0, 110 * ms}, {1, 210 * ms}, {2, 310 * ms}, {5, 410 * ms}}, r.arrivals())
	assert.Zero(t, r.client.Queued())
}

func TestNewBandwidthAppliesToWhatIsQueued(t *testing.T) {
	r := newRig(t, linkmodel.Config{BitsPerSecond: 8000})
	r.send(transport.Reliable, 0)
	r.send(transport.Reliable, 1)
	r.elapsed = 500 * ms
	assert.Equal(t, transport.Quality{BacklogBytes: 2 * 972, Backlog: 500 * ms}, r.client.Quality())
	require.NoError(t, r.Set(linkmodel.Config{BitsPerSecond: 80_000}))
	r.elapsed = time.Second
	assert.Equal(t, []arrival{{0, 550 * ms}, {1, 650 * ms}}, r.arrivals())
	assert.Zero(t, r.client.Quality())
}

func TestCutHoldsReliablePayloadsAndLosesTheRest(t *testing.T) {
	r := newRig(t, linkmodel.Config{Latency: 50 * ms})
	r.send(transport.Reliable, 0)
	r.send(transport.Unreliable, 1)
	r.elapsed = 20 * ms
	r.Cut()
	r.send(transport.Unreliable, 2)
	r.send(transport.Reliable, 3)
	r.elapsed = 5020 * ms
	assert.Empty(t, r.arrivals())
	assert.Equal(t, transport.Quality{RTT: 100 * ms, BacklogBytes: 2 * 972, Backlog: 4920 * ms, Silence: 5000 * ms}, r.client.Quality())

	r.Restore()
	r.elapsed = 5060 * ms
	assert.Equal(t, 5040*ms, r.server.Quality().Silence)
	r.elapsed = time.Hour
	assert.Equal(t, []arrival{{0, 5070 * ms}, {3, 5070 * ms}}, r.arrivals())
	assert.Equal(t, transport.Quality{RTT: 100 * ms}, r.client.Quality())
}

func TestLongCutEndsBothEndsEvenIfNobodyLooked(t *testing.T) {
	for length, fatal := range map[time.Duration]bool{linkmodel.IdleTimeout - ms: false, linkmodel.IdleTimeout: true} {
		r := newRig(t, linkmodel.Config{})
		r.send(transport.Reliable, 0)
		r.Cut()
		r.send(transport.Reliable, 1)
		r.elapsed = length
		r.Restore()
		r.elapsed = time.Hour
		if !fatal {
			assert.Len(t, r.arrivals(), 2)
			assert.NoError(t, r.client.Send(transport.Reliable, nil))
			continue
		}
		assert.Len(t, r.arrivals(), 1)
		for _, c := range []transport.Conn{r.client, r.server} {
			_, _, err := c.Receive()
			assert.ErrorIs(t, err, transport.ErrTimeout)
		}
	}
}

func TestResultsDoNotDependOnHowOftenTheEndsAreAsked(t *testing.T) {
	run := func(seed uint64, poll bool) (got []arrival) {
		random := rand.New(rand.NewPCG(seed, 0))
		r := newRig(t, linkmodel.Config{Seed: seed})
		for n := range byte(200) {
			r.send(transport.Channel(n%2), n)
			r.elapsed += time.Duration(random.IntN(50)) * ms
			switch random.IntN(10) {
			case 0:
				r.Cut()
			case 1, 2:
				r.Restore()
			case 3:
				require.NoError(t, r.Set(linkmodel.Config{
					Latency: time.Duration(random.IntN(100)) * ms, Jitter: 20 * ms,
					Loss: 0.2, Reorder: 0.2, BitsPerSecond: random.IntN(3) * 200_000,
				}))
			}
			if r.elapsed += 5 * ms; poll {
				got = append(got, r.arrivals()...)
			}
		}
		r.Restore()
		r.elapsed += time.Minute
		got = append(got, r.arrivals()...)
		require.Zero(t, r.client.Queued())
		require.Zero(t, r.client.Quality().BacklogBytes)
		return got
	}
	for seed := range uint64(50) {
		got := run(seed, true)
		require.Equal(t, got, run(seed, false))
		next := byte(0)
		for _, a := range got {
			if a.n%2 == 0 {
				require.Equal(t, next, a.n)
				next += 2
			}
		}
		require.Equal(t, byte(200), next, "every reliable payload arrives")
	}
}

// A pairListener hands out pairs, and uses a memory listener to wait for them.
type pairListener struct {
	*memory.Listener
	link     *linkmodel.Link
	accepted chan transport.Conn
	servers  []transport.Conn
}

func (l *pairListener) Dial() (transport.Conn, error) {
	client, server := l.link.Pair()
	l.servers = append(l.servers, server)
	l.accepted <- server
	_, err := l.Dialer().Dial()
	return client, err
}

func (l *pairListener) Accept() (transport.Conn, error) {
	if _, err := l.Listener.Accept(); err != nil {
		return nil, err
	}
	return <-l.accepted, nil
}

func (l *pairListener) Close() error {
	for _, c := range l.servers {
		c.Close(&transport.CloseError{Reason: transport.ErrShutdown})
	}
	return l.Listener.Close()
}

func TestConformance(t *testing.T) {
	transporttest.Run(t, func(t *testing.T) (transport.Listener, transport.Dialer) {
		link, err := linkmodel.New(linkmodel.Config{Latency: 20 * ms}, time.Now)
		require.NoError(t, err)
		l := &pairListener{Listener: memory.Listen(), link: link, accepted: make(chan transport.Conn, 100)}
		return l, l
	})
}

package arq

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	ms   = time.Millisecond
	tick = 33 * ms
	// headers are the envelope's, UDP's and IPv4's.
	headers = 11 + 28
)

// A path describes each direction of a simulated link.
type path struct {
	latency, jitter time.Duration
	reorders        bool // the jitter does
	loss            float64
	// A narrow link carries rate bytes a second. What is over it waits for up to queue,
	// or, as at a policer, passes while a bucket lasts.
	rate   float64
	queue  time.Duration
	bucket float64
	// Nothing arrives before heldUntil, but nothing is lost either.
	heldUntil time.Duration
}

var typical = path{latency: 50 * ms, jitter: 20 * ms}

type datagram struct {
	at       time.Duration
	segments []byte
}

// An end is a Stream, what it has written, and the datagrams that it has on their way.
type end struct {
	*Stream
	flying     []datagram
	busy, last time.Duration
	unread     bytes.Buffer // what the peer has yet to read
	writes     []write
	written    int64
	tally
}

// A tally counts what an end has sent.
type tally struct {
	offered, datagrams, delivered int
	delays                        []time.Duration // from each Write until the peer had all of it
	backlog                       time.Duration   // the most
}

func (t tally) delay(quantile float64) time.Duration {
	return slices.Sorted(slices.Values(t.delays))[int(quantile*float64(len(t.delays)-1))]
}

// A network joins two Streams, and steps a millisecond at a time.
type network struct {
	path
	t              *testing.T
	source         *rand.ChaCha8
	random         *rand.Rand
	now            time.Duration
	server, client *end
	// Each tick the server writes frame bytes, and the client command bytes.
	frame, command int
}

func newNetwork(t *testing.T, p path, seed byte) *network {
	source := rand.NewChaCha8([32]byte{seed})
	n := &network{path: p, t: t, source: source, random: rand.New(source), server: &end{Stream: New()}, client: &end{Stream: New()}}
	n.server.send.newUntil, n.client.send.newUntil = 0, 0 // the first repeats have a test of their own
	return n
}

func newGame(t *testing.T, p path, frame int, seed byte) *network {
	n := newNetwork(t, p, seed)
	n.frame, n.command = frame, 20
	return n
}

// run returns what the server sent meanwhile.
func (n *network) run(d time.Duration) tally {
	n.server.tally, n.client.tally = tally{}, tally{}
	for end := n.now + d; n.now < end; {
		n.step()
	}
	return n.server.tally
}

// transfer returns how long the server takes to deliver size bytes.
func (n *network) transfer(size int) time.Duration {
	start := n.now
	n.server.tally = tally{}
	n.write(n.server, size)
	for n.server.unread.Len() > 0 {
		require.Less(n.t, n.now-start, 10*time.Minute, "the transfer has stalled")
		n.step()
	}
	return n.now - start
}

func (n *network) step() {
	n.now += ms
	n.deliver(n.server, n.client)
	n.deliver(n.client, n.server)
	switch n.now % tick {
	case 0:
		n.write(n.server, n.frame)
	case 12 * ms:
		n.write(n.client, n.command)
	}
	if n.now%(10*ms) == 0 { // a listener's timers are this coarse
		n.serve(n.server)
		n.server.backlog = max(n.server.backlog, n.now-n.server.Figures().Overdue)
	}
	n.serve(n.client)
}

func (n *network) write(e *end, size int) {
	if size == 0 {
		return
	}
	p := make([]byte, size)
	_, _ = n.source.Read(p)
	e.unread.Write(p)
	e.written += int64(size)
	e.writes = append(e.writes, write{e.written, n.now})
	e.Write(p, n.now)
	n.transmit(e)
}

func (n *network) serve(e *end) {
	if e.Due() <= n.now {
		n.transmit(e)
	}
}

func (n *network) transmit(e *end) {
	for segments := e.Pack(nil, n.now); len(segments) > 0; segments = e.Pack(nil, n.now) {
		if !Valid(segments) || len(segments) > MaxSegments {
			n.t.Fatalf("a malformed datagram: %x", segments)
		}
		n.carry(e, segments)
	}
	if e.Due() <= n.now {
		n.t.Fatalf("at %v Pack has nothing, and yet it is due at %v", n.now, e.Due())
	}
}

func (n *network) carry(e *end, segments []byte) {
	size := len(segments) + headers
	e.offered += size
	e.datagrams++
	at := n.now
	if n.rate > 0 {
		takes := func(bytes float64) time.Duration { return time.Duration(bytes / n.rate * float64(time.Second)) }
		start := max(e.busy, n.now)
		if start-n.now > n.queue+takes(n.bucket) {
			return
		}
		if e.busy = start + takes(float64(size)); n.bucket == 0 {
			at = e.busy
		}
	}
	if n.random.Float64() < n.loss {
		return
	}
	at += n.latency + time.Duration(n.random.Float64()*float64(n.jitter))
	if !n.reorders {
		at = max(at, e.last)
	}
	e.last = at
	i := len(e.flying)
	for i > 0 && e.flying[i-1].at > at {
		i--
	}
	e.flying = slices.Insert(e.flying, i, datagram{at, segments})
}

func (n *network) deliver(from, to *end) {
	for len(from.flying) > 0 && max(from.flying[0].at, n.heldUntil) <= n.now {
		to.Input(from.flying[0].segments, n.now, func(p []byte) bool {
			if !bytes.Equal(p, from.unread.Next(len(p))) {
				n.t.Fatal("the stream is corrupt")
			}
			from.delivered += len(p)
			return true
		})
		from.flying = from.flying[1:]
		for len(from.writes) > 0 && from.writes[0].end <= from.written-int64(from.unread.Len()) {
			from.delays, from.writes = append(from.delays, n.now-from.writes[0].at), from.writes[1:]
		}
		n.serve(to)
	}
}

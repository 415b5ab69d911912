//go:build unix

package rooms_test

import (
	"bytes"
	"context"
	"math"
	"net"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cputime"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netclient/roomclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/rooms"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
)

type Steer struct{ Heading float32 }

// A meteredLink is the server's end of a real client's connection. Once the client is gone it only
// counts bytes, and repeats the client's last input if it has one.
type meteredLink struct {
	transport.Conn
	mu    sync.Mutex
	input []byte
	due   bool
	sent  int
}

func (l *meteredLink) Send(ch transport.Channel, payload []byte) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.Conn != nil {
		return l.Conn.Send(ch, payload)
	}
	l.sent += len(payload)
	return nil
}

func (l *meteredLink) Receive() (transport.Packet, bool, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.Conn != nil {
		p, ok, err := l.Conn.Receive()
		if ok && bytes.Contains(p.Payload, []byte("Heading")) {
			l.input = bytes.Clone(p.Payload)
		}
		return p, ok, err
	}
	if l.due = l.input != nil && !l.due; l.due {
		return transport.Packet{Payload: l.input, Arrived: time.Now().Add(-time.Second)}, true, nil // before the tick, which so reads on
	}
	return transport.Packet{}, false, nil
}

func (*meteredLink) Flush()                      {}
func (*meteredLink) Queued() int                 { return 0 }
func (*meteredLink) Close(*transport.CloseError) {}
func (*meteredLink) RemoteAddr() net.Addr        { return nil }

// A meteredListener is its own dialer.
type meteredListener struct {
	arrivals chan transport.Conn
	links    []*meteredLink
}

func (l *meteredListener) Dial() (transport.Conn, error) {
	near, far := memory.Pipe()
	link := &meteredLink{Conn: far}
	l.links = append(l.links, link)
	l.arrivals <- link
	return near, nil
}

func (l *meteredListener) Accept() (transport.Conn, error) {
	if link, ok := <-l.arrivals; ok {
		return link, nil
	}
	return nil, net.ErrClosed
}

func (l *meteredListener) Close() error { close(l.arrivals); return nil }
func (*meteredListener) Addr() net.Addr { return nil }

// dropClients returns the bytes that were sent since it was last called.
func (l *meteredListener) dropClients() (sent int) {
	for _, link := range l.links {
		link.mu.Lock()
		sent += link.sent
		link.Conn, link.sent = nil, 0
		link.mu.Unlock()
	}
	return sent
}

type Walker struct {
	identity.Identity
	heading float64
}

// setUpWalkers turns each player by its input, and moves it, so that no move can be foreseen.
func setUpWalkers(r *rooms.Room) error {
	r.OnJoin(func(c *netserver.Conn) error { return r.AddPlayerForConnection(c, &Walker{heading: float64(c.ID())}) })
	netserver.HandleCommand(r.Server, func(_ *netserver.Conn, w *Walker, m Steer) error {
		w.heading += float64(m.Heading)
		sin, cos := math.Sincos(w.heading)
		return w.SetPosition(w.Position().Add(identity.Vec3{X: cos / 6, Z: sin / 6}))
	})
	return nil
}

// BenchmarkThousandRooms runs 1,000 rooms of ten players in real time, and measures the whole
// process. One op is a second. Real clients log in and take their seats, and are then replaced by
// links that count bytes.
func BenchmarkThousandRooms(b *testing.B) {
	b.Run("playing", func(b *testing.B) { benchmarkRooms(b, 1000, 10, true) })
	b.Run("idle", func(b *testing.B) { benchmarkRooms(b, 1000, 10, false) })
}

func benchmarkRooms(b *testing.B, count, size int, playing bool) {
	schema := message.NewSchema()
	fixture.Must(b, identity.Register[Walker](schema, "walker"), message.Register[Steer](schema, "steer"))
	before := memoryInUse()
	server, err := rooms.New(schema, rooms.Config{Room: rooms.Settings{Seats: size}, Setup: setUpWalkers})
	require.NoError(b, err)
	listener := &meteredListener{arrivals: make(chan transport.Conn)}
	server.Accept(listener)
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(b, server.Run(context.Background(), nil)) })
	defer running.Wait()
	defer server.Close()

	seatClients(b, schema, listener, count*size, playing)
	listener.dropClients()
	time.Sleep(2 * time.Second) // for the buffers to reach their sizes
	used, all := memoryInUse(), server.Rooms()
	require.Len(b, all, count)

	listener.dropClients()
	ticks, inputs := countWork(all)
	start, cpu := time.Now(), cputime.Used()
	for b.Loop() {
		time.Sleep(time.Second)
	}
	seconds, players := time.Since(start).Seconds(), float64(count*size)
	b.ReportMetric((cputime.Used()-cpu).Seconds()/seconds, "cores")
	ticksAfter, inputsAfter := countWork(all)
	b.ReportMetric((ticksAfter-ticks)/seconds/float64(count), "ticks/room/s")
	b.ReportMetric((inputsAfter-inputs)/seconds/players, "inputs/player/s")
	b.ReportMetric(float64(listener.dropClients())/seconds/players, "B/player/s")
	b.ReportMetric((float64(used.HeapAlloc)-float64(before.HeapAlloc))/1e6, "heap-MB")
	b.ReportMetric(float64(used.StackInuse)/1e6, "stack-MB")
	b.ReportMetric(float64(runtime.NumGoroutine()), "goroutines")
	for _, r := range all {
		require.Equal(b, size, r.Stats().Connections)
	}
}

func seatClients(b *testing.B, schema *message.Schema, dialer transport.Dialer, count int, playing bool) {
	clients, started := make([]*roomclient.Client, count), 0
	for i := range clients {
		c, err := roomclient.New(schema, netclient.Config{})
		require.NoError(b, err)
		c.OnEnter(func(_ lobby.Info, err error) { fixture.Must(b, err, c.SetReady(true)) })
		c.OnStart(func() {
			if started++; playing {
				require.NoError(b, c.Room.Command(c.Room.LocalPlayer(), Steer{0.1}))
			}
		})
		require.NoError(b, c.Connect(dialer))
		c.JoinOrCreate(lobby.Options{})
		clients[i] = c
	}
	for started < count {
		for _, c := range clients {
			require.NoError(b, c.Tick())
		}
		time.Sleep(200 * time.Millisecond)
	}
}

func countWork(all []*rooms.Room) (ticks, inputs float64) {
	for _, r := range all {
		stats := r.Stats()
		ticks, inputs = ticks+float64(stats.Ticks), inputs+float64(stats.Inputs)
	}
	return ticks, inputs
}

func memoryInUse() (stats runtime.MemStats) {
	runtime.GC()
	runtime.GC() // what a pool holds survives one collection
	runtime.ReadMemStats(&stats)
	return stats
}

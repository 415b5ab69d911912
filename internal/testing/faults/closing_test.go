package faults

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/ports"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

func TestRefusalsReachTheClientWithTheirReasons(t *testing.T) {
	on(t, all, func(t *testing.T, n network) {
		r := newRig(t, n, netserver.Config{Version: "2", Limits: netserver.Limits{Connections: 1},
			Authenticate: func(_ context.Context, login netserver.Login) (any, error) {
				return nil, map[string]error{
					"banned": netserver.Refuse(7, "until May"),
					"broken": errors.New("the database's password is wrong"),
				}[string(login.Credentials)]
			}})
		attempt := func(version, credentials string) *player {
			return r.dial(r.dialer, netclient.Config{Version: version, Credentials: []byte(credentials)})
		}
		assert.Equal(t, &transport.CloseError{Reason: transport.ErrVersion, Text: `the server is "2", the client "1"`}, r.end(attempt("1", "")))
		assert.Equal(t, &transport.CloseError{Reason: transport.ErrRefused, Code: 7, Text: "until May"}, r.end(attempt("2", "banned")))
		assert.Equal(t, &transport.CloseError{Reason: transport.ErrRefused}, r.end(attempt("2", "broken")))

		future := r.dialRogue()
		future.send([]byte{wire.InHello, wire.Version + 1})
		assert.ErrorIs(t, r.end(future), transport.ErrVersion)
		assert.Zero(t, future.received)

		admitted := r.admit(attempt("2", ""))
		assert.ErrorIs(t, r.end(attempt("2", "")), transport.ErrFull)
		r.play(admitted)
		assert.EqualValues(t, 5, r.Stats().Refused)
	})
}

func TestSchemaMismatchIsNamedOnBothSides(t *testing.T) {
	type numberedRock struct {
		identity.Identity
		Name identity.Var[int32]
	}
	other := message.NewSchema()
	require.NoError(t, identity.Register[numberedRock](other, "rock"))
	on(t, all, func(t *testing.T, n network) {
		r := newRig(t, n, netserver.Config{})
		var onServer, onClient error
		r.OnDisconnect(func(_ *netserver.Conn, reason error) { onServer = reason })
		client, err := netclient.New(other, netclient.Config{})
		require.NoError(t, err)
		require.NoError(t, client.Connect(r.dialer))
		r.until("both ends", func() bool { onClient = client.Tick(); return onClient != nil && onServer != nil })
		for _, reason := range []error{onServer, onClient} {
			assert.ErrorIs(t, reason, transport.ErrSchema)
			assert.ErrorContains(t, reason, "rock.Name is string on the server but int32 on the client")
		}
	})
}

func TestWhatWasSentBeforeAKickOrShutdownArrivesFirst(t *testing.T) {
	sent := []say{"first", say(strings.Repeat("x", 2*wire.FragmentBytes)), "last"}
	on(t, all, func(t *testing.T, n network) {
		r := newRig(t, n, netserver.Config{})
		kicked, stays := r.join(), r.join()
		farewell := func(p *player) {
			for _, m := range sent {
				require.NoError(t, r.Send(p.conn, m))
			}
		}
		farewell(kicked)
		kicked.conn.Kick(3, "idle")
		assert.Equal(t, &transport.CloseError{Reason: transport.ErrKicked, Code: 3, Text: "idle"}, r.end(kicked))
		assert.True(t, slices.Equal(sent, kicked.heard))

		farewell(stays)
		r.Close()
		assert.ErrorIs(t, r.end(stays), transport.ErrShutdown)
		assert.True(t, slices.Equal(sent, stays.heard))
	})
}

func TestWhatAClientSentBeforeClosingArrivesFirst(t *testing.T) {
	on(t, all, func(t *testing.T, n network) {
		r := newRig(t, n, netserver.Config{})
		p := r.join()
		require.NoError(t, p.Send(say("bye")))
		p.Close()
		assert.ErrorIs(t, r.end(p.conn), transport.ErrClosed)
		assert.Equal(t, []say{"bye"}, r.heard)
	})
}

// deadPort returns an address that the test holds, and at which nothing answers.
func deadPort(t *testing.T, n network) net.Addr {
	if n.kind == "kcp" {
		socket, err := net.ListenPacket("udp", anyPort)
		require.NoError(t, err)
		t.Cleanup(func() { _ = socket.Close() })
		return socket.LocalAddr()
	}
	ln, err := net.Listen("tcp", anyPort)
	require.NoError(t, err)
	outgoing, err := net.Dial("tcp", ln.Addr().String())
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = outgoing.Close(), ln.Close() })
	return outgoing.LocalAddr()
}

func TestDiallingWhereNobodyListensFails(t *testing.T) {
	on(t, sockets, func(t *testing.T, n network) {
		n.client.DialTimeout = 200 * time.Millisecond
		r, addr := newGame(t, n.pace, netserver.Config{}), deadPort(t, n)
		p := r.dial(n.dialer(addr), netclient.Config{})
		p.OnDisconnect(func(error) { t.Error("a client that never connected was disconnected") })
		assert.ErrorContains(t, r.end(p), addr.String())
	})
}

func TestKilledClientIsDroppedAndItsAvatarDestroyed(t *testing.T) {
	t.Parallel()
	on(t, sockets, func(t *testing.T, n network) {
		n.server.IdleTimeout, n.client.IdleTimeout = shortIdle, shortIdle
		r := newRig(t, n, netserver.Config{})
		line := n.layCable(t, anyPort, r.addr)
		victim, witness := r.admit(r.dial(line, netclient.Config{})), r.join()
		require.Equal(t, 2, witness.objects())
		victim.stalled = true
		line.cut()

		want := transport.ErrNetwork
		if n.kind == "kcp" {
			want = transport.ErrTimeout // no system resets a UDP connection
		}
		assert.ErrorIs(t, r.end(victim.conn), want)
		r.play(witness)
		assert.Equal(t, 1, witness.objects())
	})
}

func TestKilledClientRejoinsAtOnceFromTheSamePort(t *testing.T) {
	on(t, sockets, func(t *testing.T, n network) {
		n.server.IdleTimeout = time.Hour
		r := newRig(t, n, netserver.Config{})
		line := n.layCable(t, ports.Loopback(t), r.addr)
		first := r.admit(r.dial(line, netclient.Config{}))
		first.stalled = true
		line.cut()

		second := r.admit(r.dial(n.layCable(t, line.from, r.addr), netclient.Config{}))
		assert.Equal(t, first.conn.RemoteAddr().String(), second.conn.RemoteAddr().String())
		assert.ErrorIs(t, r.end(first.conn), transport.ErrNetwork)
		r.play(second)
		assert.Equal(t, 1, second.objects())
	})
}

func TestConnectionThatSaysNothingIsDroppedAndToldNothing(t *testing.T) {
	on(t, all, func(t *testing.T, n network) {
		r := newRig(t, n, netserver.Config{Limits: netserver.Limits{HandshakeTimeout: 100 * time.Millisecond}})
		r.update = func() { require.NoError(t, r.Broadcast(say("secret"))) }
		silent := r.dialRogue()
		assert.Equal(t, &transport.CloseError{Reason: transport.ErrTimeout, Text: "no hello came"}, r.end(silent))
		assert.Zero(t, silent.received)
		assert.Zero(t, r.Stats().Handshakes)
	})
}

func TestEveryJobThatAClosingServerAcceptsRuns(t *testing.T) {
	for range 50 {
		r := newGame(t, 0, netserver.Config{TickRate: 1000})
		var accepted, ran atomic.Int64
		var running sync.WaitGroup
		for range 3 {
			running.Go(func() {
				for i := 0; i < 1000 && r.Do(func() { ran.Add(1) }) == nil; i++ {
					accepted.Add(1)
				}
			})
		}
		require.NoError(t, r.Do(func() { running.Go(r.Close) }))
		require.NoError(t, r.Run(t.Context(), nil))
		running.Wait()
		require.Equal(t, accepted.Load(), ran.Load())
		require.ErrorIs(t, r.Do(func() {}), netserver.ErrClosed)
	}
}

func TestClosingEndsTheLoginsAndLeavesNoGoroutine(t *testing.T) {
	certificate()
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	on(t, all, func(t *testing.T, n network) {
		var waiting atomic.Bool
		r := newRig(t, n, netserver.Config{Workers: 2, Limits: netserver.Limits{LoginTimeout: time.Hour},
			Authenticate: func(ctx context.Context, login netserver.Login) (any, error) {
				if len(login.Credentials) > 0 {
					waiting.Store(true)
					<-ctx.Done()
				}
				return nil, ctx.Err()
			}})
		joined, loggingIn, silent := r.join(), r.dial(r.dialer, netclient.Config{Credentials: []byte("slow")}), r.dialRogue()
		r.until("the handshakes", func() bool { return waiting.Load() && r.Stats().Handshakes == 2 })
		r.Close()
		for _, reason := range []error{r.end(joined), r.end(loggingIn), r.end(silent)} {
			assert.ErrorIs(t, reason, transport.ErrShutdown)
		}
	})
}

func TestTenThousandVisitsLeaveNothingBehind(t *testing.T) {
	const together, visits = 200, 10_000
	r := newGame(t, time.Millisecond, netserver.Config{Interest: ownObjectsOnly})
	var dialers []transport.Dialer
	for _, n := range append([]network{inMemory}, plain...) {
		r.listen(n)
		dialers = append(dialers, r.dialer)
	}
	listening := goleak.IgnoreCurrent()
	visit := func(count int) {
		var clients [together]*netclient.Client
		var leaving sync.WaitGroup
		for range count / together {
			for i := range clients {
				var err error
				clients[i], err = netclient.New(schema(), netclient.Config{})
				require.NoError(t, err)
				require.NoError(t, clients[i].Connect(dialers[i%len(dialers)]))
			}
			r.until("the avatars", func() bool {
				joined := true
				for _, c := range clients {
					require.NoError(t, c.Tick())
					joined = joined && c.LocalPlayer() != nil
				}
				return joined
			})
			for _, c := range clients {
				leaving.Go(c.Close)
			}
			leaving.Wait()
		}
		r.until("all to leave", func() bool { return r.Stats().Connections == 0 && goleak.Find(listening) == nil })
	}
	visit(3 * together)
	assert.Less(t, heapGrowth(func() { visit(visits) }), int64(64*visits))
	stats := r.Stats()
	assert.EqualValues(t, visits+3*together, stats.Disconnects)
	assert.Zero(t, stats.Objects)
}

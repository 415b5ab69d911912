package faults

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
)

// limited runs a test of a server in memory, on synctest's clock.
func limited(t *testing.T, config netserver.Config, test func(*testing.T, *rig)) {
	simulate(t, inMemory, func(t *testing.T, n network) { test(t, newRig(t, n, config)) })
}

// sayOfSize returns a message whose input has that size, and the input.
func sayOfSize(t *testing.T, size int) (say, []byte) {
	for length := size; length >= 0; length-- {
		m := say(strings.Repeat("x", length))
		if input := call(wire.FormMessage, sayNumber, 0, packed(m)); len(input) == size {
			return m, input
		}
	}
	require.FailNow(t, "no input has that size", size)
	return "", nil
}

// endsAfter checks that a connection is open until just before the limit, and then times out.
func (r *rig) endsAfter(limit time.Duration, side interface{ Err() error }) {
	r.t.Helper()
	r.stepFor(limit - 2*tick)
	require.NoError(r.t, side.Err())
	r.stepFor(5 * tick)
	assert.ErrorIs(r.t, side.Err(), transport.ErrTimeout)
}

func TestMessageSizeLimit(t *testing.T) {
	for setting, limit := range map[int]int{0: 64 << 10, 256: 256, transport.MaxPayload: transport.MaxPayload} {
		fits, _ := sayOfSize(t, limit)
		tooLarge, input := sayOfSize(t, limit+1)
		on(t, all, func(t *testing.T, n network) {
			r := newRig(t, n, netserver.Config{Limits: netserver.Limits{MessageBytes: setting}})
			p := r.join()
			require.ErrorIs(t, p.Send(tooLarge), transport.ErrTooLarge)
			require.NoError(t, p.Send(fits))
			if limit < transport.MaxPayload { // past that, no transport would take it
				g := r.joinRogue()
				g.send(input)
				assert.ErrorIs(t, r.end(g), transport.ErrTooLarge)
			}
			r.play(p)
			assert.True(t, slices.Equal([]say{fits}, r.heard))
		})
	}
}

func TestOwnerWriteSizeLimit(t *testing.T) {
	limited(t, netserver.Config{Limits: netserver.Limits{MessageBytes: 256}}, func(t *testing.T, r *rig) {
		p, fits := r.join(), strings.Repeat("x", 248)
		require.Len(t, write(1, mottoSlot, wire.AppendBytes(nil, fits)), 256)
		p.avatar().Motto.Set(fits)
		p.avatar().Aim.Set(1) // it has to go in an input of its own
		r.play(p)
		served := p.conn.Player().(*avatar)
		assert.Equal(t, fits, served.Motto.Get())
		assert.EqualValues(t, 1, served.Aim.Get())
		p.avatar().Motto.Set(fits + "x")
		assert.ErrorIs(t, r.end(p), transport.ErrTooLarge)
	})
}

func TestMessageDepthLimit(t *testing.T) {
	nested := func(depth int) tree {
		m := tree{}
		for range depth - 1 {
			m = tree{m}
		}
		return m
	}
	for setting, limit := range map[int]int{0: 32, 3: 3} {
		limited(t, netserver.Config{Limits: netserver.Limits{MessageDepth: setting}}, func(t *testing.T, r *rig) {
			var got []tree
			netserver.Handle(r.Server, func(_ *netserver.Conn, m tree) error { got = append(got, m); return nil })
			p := r.join()
			require.NoError(t, p.Send(nested(limit)))
			require.NoError(t, p.Send(nested(limit+1)))
			assert.ErrorIs(t, r.end(p), transport.ErrProtocol)
			assert.ErrorContains(t, p.err, "nested too deeply")
			assert.Equal(t, []tree{nested(limit)}, got)
		})
	}
}

func TestInputRateLimits(t *testing.T) {
	for name, c := range map[string]struct {
		limits          netserver.Limits
		size, perSecond int
	}{
		"inputs by default": {netserver.Limits{}, 8, 1000},
		"inputs":            {netserver.Limits{InputRate: 10}, 8, 10},
		"bytes by default":  {netserver.Limits{}, 8 << 10, 32},
		"bytes":             {netserver.Limits{InputByteRate: 1000, MessageBytes: 256}, 100, 10},
	} {
		t.Run(name, func(t *testing.T) {
			limited(t, netserver.Config{Limits: c.limits}, func(t *testing.T, r *rig) {
				_, input := sayOfSize(t, c.size)
				g := r.joinRogue()
				send := func(after time.Duration, count int) {
					time.Sleep(after)
					g.send(slices.Repeat([][]byte{input}, count)...)
					for range 30 { // a tick takes only its share, and the clock stands still
						require.NoError(t, r.Tick(nil))
					}
				}
				send(time.Minute, 5*c.perSecond)
				send(time.Second, c.perSecond)
				require.NoError(t, g.conn.Err())
				send(time.Second, c.perSecond+1)
				assert.ErrorIs(t, r.end(g), transport.ErrTooFrequent)
				assert.Len(t, r.heard, 7*c.perSecond)
			})
		})
	}
}

func TestBurstOfInputIsSpreadOverTicks(t *testing.T) {
	limited(t, netserver.Config{}, func(t *testing.T, r *rig) {
		p := r.join()
		r.stepFor(3 * tick)
		for range 300 {
			require.NoError(t, p.Send(say("hi")))
		}
		r.step()
		assert.InDelta(t, 250, len(r.heard), 1)
		r.step()
		assert.Len(t, r.heard, 300)
	})
}

func TestHandlerErrorsCannotFloodTheLog(t *testing.T) {
	limited(t, netserver.Config{}, func(t *testing.T, r *rig) {
		netserver.Handle(r.Server, func(*netserver.Conn, trap) error { return assert.AnError })
		p := r.join()
		for range 200 {
			require.NoError(t, p.Send(trap{}))
		}
		r.play(p)
		assert.EqualValues(t, 200, r.Stats().HandlerErrors)
		assert.Equal(t, 20, strings.Count(r.log.String(), assert.AnError.Error()))
	})
}

func TestDefaultCrowdLimits(t *testing.T) {
	limited(t, netserver.Config{}, func(t *testing.T, r *rig) {
		arrive := func(count int, payloads ...[]byte) (last *rogue) {
			for range count {
				last = r.dialRogue()
				last.send(payloads...)
			}
			r.step()
			r.step()
			return last
		}
		assert.ErrorIs(t, arrive(4096+1).err, transport.ErrFull)
		assert.ErrorIs(t, arrive(16384+1, wire.Hello{}.Append(nil)).err, transport.ErrFull)
		stats := r.Stats()
		assert.Equal(t, []int{4096, 16384, 2}, []int{stats.Handshakes, stats.Connections, int(stats.Refused)})
	})
}

func TestConnectionLimit(t *testing.T) {
	limited(t, netserver.Config{Limits: netserver.Limits{Connections: 2}}, func(t *testing.T, r *rig) {
		first, _ := r.join(), r.join()
		assert.ErrorIs(t, r.end(r.dial(r.dialer, netclient.Config{})), transport.ErrFull)
		first.Close()
		r.step()
		r.play(r.join())
	})
}

func TestHandshakeLimits(t *testing.T) {
	for setting, timeout := range map[time.Duration]time.Duration{0: 10 * time.Second, time.Second: time.Second} {
		limited(t, netserver.Config{Limits: netserver.Limits{Handshakes: 2, HandshakeTimeout: setting}}, func(t *testing.T, r *rig) {
			silent, late, third := r.dialRogue(), r.dialRogue(), r.dialRogue()
			time.AfterFunc(timeout-2*tick, func() { late.send(wire.Hello{}.Append(nil)) })
			r.endsAfter(timeout, silent)
			assert.ErrorIs(t, third.err, transport.ErrFull)
			assert.NoError(t, late.err)
			assert.Positive(t, late.received)
		})
	}
}

func TestLoginLimits(t *testing.T) {
	var running atomic.Int32
	config := netserver.Config{Limits: netserver.Limits{Logins: 2}}
	config.Authenticate = func(ctx context.Context, login netserver.Login) (any, error) {
		running.Add(1)
		defer running.Add(-1)
		takes, err := time.ParseDuration(string(login.Credentials))
		select {
		case <-time.After(takes):
			return nil, err
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	limited(t, config, func(t *testing.T, r *rig) {
		login := func(takes string) *player { return r.dial(r.dialer, netclient.Config{Credentials: []byte(takes)}) }
		first, second, third := login("1s"), login("1s"), login("1s")
		r.stepFor(time.Second / 2)
		assert.EqualValues(t, 2, running.Load())
		r.stepFor(time.Second)
		assert.Equal(t, []bool{true, true, false}, []bool{first.IsConnected(), second.IsConnected(), third.IsConnected()})
		r.admit(third)

		inTime := login("19.9s")
		r.endsAfter(20*time.Second, login("20.1s"))
		r.admit(inTime)
	})
}

func TestWaitingRequestLimit(t *testing.T) {
	for setting, limit := range map[int]int{0: 256, 2: 2} {
		limited(t, netserver.Config{Limits: netserver.Limits{Requests: setting}}, func(t *testing.T, r *rig) {
			var replies []func(say, error)
			var outcomes []error
			netserver.HandleRequest(r.Server, func(_ *netserver.Conn, _ ask, reply func(say, error)) { replies = append(replies, reply) })
			p := r.admit(r.dial(r.dialer, netclient.Config{RequestTimeout: time.Hour}))
			request := func(count int) {
				for range count {
					require.NoError(t, netclient.Request(p.Client, ask("?"), func(_ say, err error) { outcomes = append(outcomes, err) }))
				}
				r.play(p)
			}
			request(limit + 1)
			require.Len(t, replies, limit)
			require.Len(t, outcomes, 1)
			assert.ErrorAs(t, outcomes[0], new(*message.Error))

			replies[0]("!", nil)
			request(2)
			assert.Len(t, replies, limit+1, "a reply makes room for one")
			r.stepFor(time.Minute + tick)
			request(limit)
			assert.Len(t, replies, 2*limit+1, "those that are a minute old no longer count")
		})
	}
}

// A backlog is a connection that claims to have so many bytes queued.
type backlog struct {
	transport.Conn
	bytes int
}

func (b *backlog) Queued() int                   { return b.bytes }
func (b *backlog) Dial() (transport.Conn, error) { return b, nil }

func TestSendQueueLimits(t *testing.T) {
	for setting, limit := range map[int]int{0: 8 << 20, 1000: 1000} {
		limited(t, netserver.Config{Limits: netserver.Limits{SendQueueBytes: setting}}, func(t *testing.T, r *rig) {
			serverEnd, clientEnd := r.backloggedPipe()
			p := r.admit(r.dial(clientEnd, netclient.Config{}))
			r.stepFor(3 * tick)
			serverEnd.bytes = limit + 1 // the byte of an empty frame does not count
			r.step()
			require.NoError(t, p.err)
			serverEnd.bytes++
			r.step()
			assert.ErrorIs(t, p.err, transport.ErrTooSlow)

			_, clientEnd = r.backloggedPipe()
			p = r.admit(r.dial(clientEnd, netclient.Config{SendQueueBytes: setting}))
			clientEnd.bytes = limit
			r.play(p)
			clientEnd.bytes++
			_ = p.Send(say("one more"))
			assert.ErrorIs(t, r.end(p), transport.ErrTooSlow)
		})
	}
}

func (r *rig) backloggedPipe() (serverEnd, clientEnd *backlog) {
	a, b := memory.Pipe()
	serverEnd, clientEnd = &backlog{Conn: a}, &backlog{Conn: b}
	r.AcceptConn(serverEnd)
	return serverEnd, clientEnd
}

func TestHelloSizeLimit(t *testing.T) {
	const room = 32<<10 - 8
	on(t, all, func(t *testing.T, n network) {
		r := newRig(t, n, netserver.Config{})
		r.admit(r.dial(r.dialer, netclient.Config{Credentials: make([]byte, room)}))
		_, err := netclient.New(schema(), netclient.Config{Credentials: make([]byte, room+1)})
		assert.ErrorContains(t, err, "Credentials")
		g := r.dialRogue()
		g.send(wire.Hello{Credentials: make([]byte, room+1)}.Append(nil))
		assert.ErrorIs(t, r.end(g), transport.ErrTooLarge)
	})
}

func TestClientTimeLimits(t *testing.T) {
	for setting, timeout := range map[time.Duration]time.Duration{0: 30 * time.Second, time.Second: time.Second} {
		limited(t, netserver.Config{}, func(t *testing.T, r *rig) {
			config := netclient.Config{ConnectTimeout: setting, RequestTimeout: setting}
			netserver.HandleRequest(r.Server, func(_ *netserver.Conn, m ask, reply func(say, error)) {
				time.AfterFunc(timeout+map[ask]time.Duration{"early": -3 * tick, "late": tick}[m], func() { reply(say(m), nil) })
			})
			p, outcomes := r.admit(r.dial(r.dialer, config)), map[ask][]error{}
			for _, m := range []ask{"early", "late"} {
				require.NoError(t, netclient.Request(p.Client, m, func(_ say, err error) { outcomes[m] = append(outcomes[m], err) }))
			}
			r.stepFor(timeout + time.Second)
			assert.Equal(t, map[ask][]error{"early": {nil}, "late": {netclient.ErrRequestTimeout}}, outcomes)

			r.stalled = true
			r.endsAfter(timeout, r.dial(r.dialer, config))
		})
	}
}

func TestClientObjectLimit(t *testing.T) {
	limited(t, netserver.Config{}, func(t *testing.T, r *rig) {
		p, stone := r.admit(r.dial(r.dialer, netclient.Config{MaxObjects: 2})), new(rock)
		require.NoError(t, r.Spawn(stone))
		r.play(p)
		require.NoError(t, r.Destroy(stone))
		require.NoError(t, r.Spawn(new(rock))) // it takes the place of one that leaves in the same frame
		r.play(p)
		assert.Equal(t, 2, p.objects())
		require.NoError(t, r.Spawn(new(rock)))
		assert.ErrorIs(t, r.end(p), transport.ErrTooLarge)
		assert.ErrorIs(t, r.end(p.conn), transport.ErrTooLarge)
	})
}

func TestLimitOutOfRangeIsNamed(t *testing.T) {
	for name, limits := range map[string]netserver.Limits{
		"Connections": {Connections: -1}, "HandshakeTimeout": {HandshakeTimeout: 10},
		"MessageBytes": {MessageBytes: 255}, "MessageDepth": {MessageDepth: 129},
	} {
		_, err := netserver.New(schema(), netserver.Config{Limits: limits})
		assert.ErrorContains(t, err, "Limits."+name)
	}
	_, err := netclient.New(schema(), netclient.Config{MaxObjects: -1})
	assert.ErrorContains(t, err, "MaxObjects -1")
}

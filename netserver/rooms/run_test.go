package rooms_test

import (
	"context"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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

// A running is a server with its goroutines, on synctest's clock.
type running struct {
	*rooms.Server
	t        *testing.T
	schema   *message.Schema
	listener *memory.Listener
	done     chan error
	clients  []*roomclient.Client
}

func run(ctx context.Context, t *testing.T, config rooms.Config) *running {
	s := &running{t: t, schema: newSchema(t), listener: memory.Listen(), done: make(chan error, 1)}
	config.Lobby.Logger = slog.New(slog.DiscardHandler)
	var err error
	s.Server, err = rooms.New(s.schema, config)
	require.NoError(t, err)
	s.Accept(s.listener)
	go func() { s.done <- s.Run(ctx, nil) }()
	return s
}

func (s *running) connect() *roomclient.Client {
	c, err := roomclient.New(s.schema, netclient.Config{})
	require.NoError(s.t, err)
	require.NoError(s.t, c.Connect(s.listener.Dialer()))
	s.clients = append(s.clients, c)
	return c
}

func (s *running) play(d time.Duration) {
	const frame = 20 * time.Millisecond
	for range d / frame {
		time.Sleep(frame)
		for _, c := range s.clients {
			_ = c.Tick()
		}
	}
}

// synctest fails a test that leaves a goroutine behind.
func TestShutdownClosesEveryRoomAndListener(t *testing.T) {
	for _, how := range []string{"context", "Close"} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var left, disposed atomic.Int32
			s := run(ctx, t, rooms.Config{Room: rooms.Settings{Seats: 2}, Setup: func(r *rooms.Room) error {
				r.OnDisconnect(func(*netserver.Conn, error) { left.Add(1) })
				r.OnDispose(func() { disposed.Add(1) })
				return nil
			}})
			for range 6 {
				s.connect().JoinOrCreate(lobby.Options{})
			}
			s.play(time.Second)
			assert.ErrorContains(t, s.Tick(nil), "already running")
			map[string]func(){"context": cancel, "Close": s.Close}[how]()
			require.NoError(t, <-s.done)
			assert.EqualValues(t, 6, left.Load())
			assert.EqualValues(t, 3, disposed.Load())
			for _, c := range s.clients {
				assert.ErrorIs(t, c.Tick(), transport.ErrShutdown)
				assert.ErrorIs(t, c.Room.Tick(), transport.ErrShutdown)
			}
			late := memory.Listen()
			s.Accept(late)
			for _, listener := range []*memory.Listener{s.listener, late} {
				_, err := listener.Dialer().Dial()
				assert.ErrorIs(t, err, transport.ErrShutdown)
			}
		})
	}
}

func TestARoomThatPanicsOrHangsLeavesTheOthersRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := run(t.Context(), t, rooms.Config{})
		for range 3 {
			s.connect().Create(lobby.Options{})
		}
		s.play(time.Second)
		roomOf := func(i int) *rooms.Room { return s.Room(s.clients[i].Info().ID) }
		release := make(chan struct{})
		fixture.Must(t, roomOf(0).Do(func() { panic("boom") }), roomOf(1).Do(func() { <-release }))
		before := roomOf(2).Stats().Ticks
		s.play(time.Second)
		assert.ErrorIs(t, s.clients[0].Room.Tick(), transport.ErrInternal)
		assert.InDelta(t, 30, roomOf(2).Stats().Ticks-before, 1)
		s.clients[0].Join(roomOf(2).Info().ID)
		s.play(time.Second)
		assert.Equal(t, 2, s.clients[0].Info().Players)
		close(release)
		s.Close()
		require.NoError(t, <-s.done)
	})
}

// Clients act at random while rooms lock, start, kick and close on their own goroutines.
func TestRandomPlayOverfillsNoRoomAndLeavesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var made, disposed, starts atomic.Int64
		s := run(t.Context(), t, rooms.Config{Room: rooms.Settings{Seats: 3, MinPlayers: 2}, Setup: func(r *rooms.Room) error {
			random := rand.New(rand.NewPCG(1, uint64(made.Add(1))))
			r.OnDispose(func() { disposed.Add(1) })
			r.OnStart(func() { starts.Add(1) })
			r.OnUpdate(func(time.Duration) {
				users := 0
				for c := range r.Conns() {
					if r.HasReadiedUp(c) {
						users++
					}
					if random.IntN(300) == 0 {
						c.Kick(1, "")
					}
				}
				info := r.Info()
				assert.Equal(t, users, info.Ready)
				assert.LessOrEqual(t, info.Players, info.Seats)
				switch n := random.IntN(200); {
				case n == 0:
					r.Close()
				case n < 4:
					r.Reopen()
				case n < 8:
					r.SetLocked(n%2 == 0)
				}
			})
			return nil
		}})
		random, asked, answered := rand.New(rand.NewPCG(2, 3)), 0, 0
		for range 24 {
			s.connect().OnEnter(func(lobby.Info, error) { answered++ })
		}
		for range 3000 {
			c, other := s.clients[random.IntN(24)], s.clients[random.IntN(24)]
			switch n := random.IntN(20); {
			case n < 4:
				asked++
				c.JoinOrCreate(lobby.Options{})
			case n < 5:
				asked++
				c.Create(lobby.Options{Private: true})
			case n < 7:
				asked++
				c.Join(other.Info().ID)
			case n < 8:
				c.Leave()
			case n < 9:
				c.CreateParty(func(lobby.Party, error) {})
			case n < 10:
				c.JoinParty(other.Party().Code, func(lobby.Party, error) {})
			case n < 11:
				c.Close()
				require.NoError(t, c.Connect(s.listener.Dialer()))
			default:
				_ = c.SetReady(n > 11)
			}
			s.play(20 * time.Millisecond)
		}
		s.play(time.Second)
		inRoom := map[string]int{}
		for _, c := range s.clients {
			inRoom[c.Info().ID]++
			c.Close()
		}
		delete(inRoom, "")
		assert.LessOrEqual(t, slices.Max(slices.Collect(maps.Values(inRoom))), 3)
		s.play(time.Second)
		assert.GreaterOrEqual(t, answered, asked, "party members hear of seats that they did not ask for")
		assert.Greater(t, starts.Load(), int64(10))
		assert.Equal(t, made.Load(), disposed.Load())
		assert.Zero(t, s.Leftovers())
		s.Close()
		require.NoError(t, <-s.done)
	})
}

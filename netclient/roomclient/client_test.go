package roomclient_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/roomwire"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netclient/roomclient"
	"github.com/kagami/kagami/netserver/rooms"
	"github.com/kagami/kagami/netserver/rooms/roomstest"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/linksim"
	"github.com/kagami/kagami/transport/memory"
)

func newWorld(t *testing.T, config rooms.Config) *roomstest.World {
	return roomstest.New(t, message.NewSchema(), config)
}

func record(c *roomstest.Client) *[]error {
	var outcomes []error
	c.OnEnter(func(_ lobby.Info, err error) { outcomes = append(outcomes, err) })
	return &outcomes
}

// The request is interrupted at each point on its way: before the login, in flight, while the room
// is dialled, and once it has succeeded.
func TestARequestForASeatHasOneOutcome(t *testing.T) {
	for name, interrupt := range map[string]func(c *roomstest.Client) (requests, rooms int){
		"Leave":           func(c *roomstest.Client) (int, int) { c.Leave(); return 1, 0 },
		"Close":           func(c *roomstest.Client) (int, int) { c.Close(); return 1, 0 },
		"another request": func(c *roomstest.Client) (int, int) { c.Create(lobby.Options{}); return 2, 1 },
	} {
		for ticks := range 12 {
			t.Run(fmt.Sprint(name, " after ", ticks), func(t *testing.T) {
				w := newWorld(t, rooms.Config{})
				c := w.Connect(netclient.Config{})
				c.SetLink(linksim.Config{Latency: 30 * time.Millisecond})
				outcomes := record(c)
				c.Create(lobby.Options{})
				w.Step(ticks)
				requests, left := interrupt(c)
				w.Step(20)
				assert.Len(t, *outcomes, requests)
				assert.Len(t, w.Rooms(), left)
				assert.Equal(t, left == 1, c.Room.IsConnected())
				if ticks == 11 {
					assert.NoError(t, (*outcomes)[0])
				}
			})
		}
	}
}

func TestRequestsWithoutALobbyFailInTheNextTick(t *testing.T) {
	c, err := roomclient.New(message.NewSchema(), netclient.Config{})
	require.NoError(t, err)
	var failures []error
	c.OnEnter(func(_ lobby.Info, err error) { failures = append(failures, err) })
	c.Join("x")
	c.List(lobby.Filter{}, func(_ lobby.Page, err error) { failures = append(failures, err) })
	assert.Empty(t, failures)
	assert.ErrorIs(t, c.Tick(), netclient.ErrNotConnected)
	assert.Equal(t, []error{netclient.ErrNotConnected, netclient.ErrNotConnected}, failures)
	assert.ErrorIs(t, c.SetReady(true), netclient.ErrNotConnected)
}

func TestCallbacksMayLeaveAndAskAgain(t *testing.T) {
	w := newWorld(t, rooms.Config{})
	c := w.Connect(netclient.Config{Timeline: true})
	var visited []string
	c.OnEnter(func(room lobby.Info, err error) {
		require.NoError(t, err)
		assert.ErrorContains(t, c.Tick(), "from a callback")
		if visited = append(visited, room.ID); len(visited) < 3 {
			c.Leave()
		}
	})
	c.Room.OnDisconnect(func(error) {
		if len(visited) < 3 {
			c.Create(lobby.Options{})
		}
	})
	c.Create(lobby.Options{})
	w.StepFor(3 * time.Second)
	require.Len(t, slices.Compact(visited), 3)
	assert.Equal(t, visited[2], c.Info().ID)
	assert.Len(t, w.Rooms(), 1)
}

func TestAClientLogsInAgainWhileItPlays(t *testing.T) {
	w := newWorld(t, rooms.Config{})
	c := w.Connect(netclient.Config{})
	assert.ErrorContains(t, c.Connect(c.Dialer()), "already")
	c.Create(lobby.Options{})
	r, err := c.Await()
	require.NoError(t, err)
	c.LobbyConn().Kick(1, "")
	w.Step(2)
	assert.NoError(t, c.Tick())
	c.Create(lobby.Options{})
	_, err = c.Await()
	assert.ErrorIs(t, err, transport.ErrKicked)

	require.NoError(t, c.Connect(c.Dialer()))
	c.Create(lobby.Options{})
	next, err := c.Await()
	require.NoError(t, err)
	assert.NotSame(t, r, next)
}

// A way is a dialer that counts its uses, and fails while it is blocked.
type way struct {
	transport.Dialer
	blocked, encrypted bool
	dials              int
}

func (w *way) Encrypted() bool { return w.encrypted }

func (w *way) Dial() (transport.Conn, error) {
	if w.dials++; !w.blocked {
		return w.Dialer.Dial()
	}
	near, far := memory.Pipe()
	far.Close(&transport.CloseError{Reason: transport.ErrNetwork})
	return near, nil
}

func TestRoomsAreDialledTheWayThatTheLobbyWas(t *testing.T) {
	w := newWorld(t, rooms.Config{})
	c := w.Connect(netclient.Config{})
	c.Close()
	udp, web := &way{Dialer: c.Dialer(), blocked: true}, &way{Dialer: c.Dialer(), encrypted: true}
	require.ErrorContains(t, c.Connect(web, udp), "not encrypted")
	require.NoError(t, c.Connect(udp, web))
	c.Create(lobby.Options{})
	_, err := c.Await()
	require.NoError(t, err)
	assert.Equal(t, []int{1, 2}, []int{udp.dials, web.dials})

	udp.blocked, web.blocked = false, true
	c.Create(lobby.Options{})
	_, err = c.Await()
	assert.ErrorIs(t, err, transport.ErrNetwork, "a ticket from an encrypted link stays off a plain one")
	w.Step(2)
	assert.Empty(t, w.Rooms(), "the seat was given back")
}

func TestASeatOnAnotherNodeIsDialledThroughTheHandler(t *testing.T) {
	w := newWorld(t, rooms.Config{})
	c := w.Connect(netclient.Config{})
	c.Close()
	plain, encrypted := &way{Dialer: c.Dialer()}, &way{Dialer: c.Dialer(), encrypted: true}
	require.NoError(t, c.Connect(&way{Dialer: c.Dialer(), encrypted: true}))
	w.Step(3)
	for want, handler := range map[string]func(string) ([]transport.Dialer, error){
		"would drop TLS": func(string) ([]transport.Dialer, error) { return []transport.Dialer{encrypted, plain}, nil },
		"gave no dialer": func(string) ([]transport.Dialer, error) { return nil, nil },
		"not far:1":      func(address string) ([]transport.Dialer, error) { return nil, errors.New("not " + address) },
		"no such route":  func(string) ([]transport.Dialer, error) { return []transport.Dialer{encrypted}, nil },
	} {
		c.HandleTransfer(handler)
		require.NoError(t, w.Lobby.Send(c.LobbyConn(), roomwire.Seat{Room: "GONE", Ticket: "ticket", Address: "far:1"}))
		_, err := c.Await()
		assert.ErrorContains(t, err, want)
	}
	assert.Equal(t, []int{0, 1}, []int{plain.dials, encrypted.dials})
}

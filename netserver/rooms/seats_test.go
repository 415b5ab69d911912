package rooms_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/roomwire"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/rooms"
	"github.com/kagami/kagami/netserver/rooms/roomstest"
	"github.com/kagami/kagami/transport"
)

func TestAReservedSeatExpires(t *testing.T) {
	w := newWorld(t, seats(2))
	_, r := w.create("ann", lobby.Options{})
	late, bob := w.reserve("late", r), w.login("bob")
	w.StepFor(29 * time.Second)
	bob.Join(r.Info().ID)
	w.refused(bob, lobby.ErrFull)
	w.StepFor(time.Second)
	bob.Join(r.Info().ID)
	w.entered(bob)

	late.Paused = false
	w.refused(late, lobby.ErrNoSeat)
	assert.NoError(t, late.Tick(), "it is still in the lobby")
}

func TestARoomThatNobodyEntersIsDisposedOf(t *testing.T) {
	w := newWorld(t, rooms.Config{Limits: rooms.Limits{SeatTimeout: time.Second}})
	c := w.login("ann")
	c.Create(lobby.Options{})
	c.Paused = true
	w.Step(2)
	made := ids(w.Rooms()...)
	require.Len(t, made, 1)
	w.StepFor(time.Second)
	assert.Empty(t, w.Rooms())
	assert.Equal(t, made, w.disposed)
	c.Paused = false
	w.refused(c, lobby.ErrNoSeat)
}

func TestARoomLastsWhileASeatIsTakenOrReserved(t *testing.T) {
	w := newWorld(t, rooms.Config{})
	ann, r := w.create("ann", lobby.Options{})
	late := w.reserve("late", r)
	ann.Leave()
	w.Step(3)
	late.Paused = false
	require.Same(t, r, w.entered(late))
	assert.Empty(t, w.disposed)

	late.Leave()
	w.Step(1)
	assert.Equal(t, ids(r), w.disposed)
	assert.Empty(t, w.Rooms())
	assert.ErrorIs(t, r.Do(func() {}), netserver.ErrClosed)
}

// ticketFor asks for a seat, and keeps the ticket from the client.
func (w *world) ticketFor(c *roomstest.Client, r *rooms.Room) string {
	seat, err := outcome(w, func(done func(roomwire.Seat, error)) {
		require.NoError(w.t, netclient.Request(c.Lobby, roomwire.Join{ID: r.Info().ID}, done))
	})
	require.NoError(w.t, err)
	return seat.Ticket
}

// showTicket dials a room from c's address, and returns the code of its refusal, or 0.
func (w *world) showTicket(c *roomstest.Client, r *rooms.Room, ticket string) lobby.Reason {
	direct, err := netclient.New(newSchema(w.t), netclient.Config{Route: "room/" + r.Info().ID, Credentials: []byte(ticket)})
	require.NoError(w.t, err)
	require.NoError(w.t, direct.Connect(c.Dialer()))
	w.Step(1)
	if closed, ok := errors.AsType[*transport.CloseError](direct.Tick()); ok {
		return lobby.Reason(closed.Code)
	}
	require.True(w.t, direct.IsConnected())
	return 0
}

func TestATicketOpensOneRoomOnce(t *testing.T) {
	w := newWorld(t, rooms.Config{})
	_, r := w.create("ann", lobby.Options{})
	_, other := w.create("bob", lobby.Options{})
	c := w.login("cat")
	superseded := w.ticketFor(c, other)
	ticket := w.ticketFor(c, r)
	assert.Equal(t, 1, other.Info().Players, "a connection holds one ticket")
	assert.Equal(t, lobby.ErrNoSeat, w.showTicket(c, other, superseded))
	assert.Equal(t, lobby.ErrNoSeat, w.showTicket(c, r, ""))
	assert.Equal(t, lobby.ErrNoSeat, w.showTicket(c, other, ticket))
	assert.Zero(t, w.showTicket(c, r, ticket))
	assert.Equal(t, lobby.ErrNoSeat, w.showTicket(c, r, ticket))
}

func TestWrongTicketsAreLimitedForOneAddressAndRoom(t *testing.T) {
	w := newWorld(t, rooms.Config{})
	_, r := w.create("ann", lobby.Options{})
	c := w.login("guesser")
	ticket := w.ticketFor(c, r)
	for range 20 {
		require.Equal(t, lobby.ErrNoSeat, w.showTicket(c, r, "wrong"))
	}
	assert.Equal(t, lobby.ErrTooFrequent, w.showTicket(c, r, ticket))
	w.join("bob", r)
	w.StepFor(time.Second)
	assert.Zero(t, w.showTicket(c, r, ticket))
}

func TestAUserReturnsToItsSeatFromANewProcess(t *testing.T) {
	w := newWorld(t, seats(1))
	old, r := w.create("ann", lobby.Options{Private: true})
	pawn := old.Conn().Player()
	r.Start()

	fresh := w.login("ann")
	fresh.Join(w.page(fresh, lobby.Filter{Mine: true}).Rooms[0].ID)
	require.Same(t, r, w.entered(fresh))
	w.Step(1)
	assert.Same(t, pawn, fresh.Conn().Player())
	assert.ErrorIs(t, old.Room.Tick(), transport.ErrTakenOver)
	assert.Equal(t, 1, r.Info().Players)

	fresh.Leave()
	w.Step(1)
	assert.Empty(t, w.Rooms())
}

func TestASeatHasAtMostTwoConnections(t *testing.T) {
	config := rooms.Config{Lobby: netserver.Config{Authenticate: byName}} // and no TakeOverPlayer
	w := &world{t: t, World: roomstest.New(t, newSchema(t), config)}
	playing, r := w.create("ann", lobby.Options{})
	var loading [2]*roomstest.Client
	for i := range loading {
		loading[i] = w.Connect(netclient.Config{Credentials: []byte("ann"), ManualReady: true})
		loading[i].Join(r.Info().ID)
		w.entered(loading[i])
	}
	requireKicked(t, loading[0], lobby.ErrReplaced)
	assert.True(t, playing.Room.IsConnected(), "until a newer one has joined")
	require.NoError(t, loading[1].Room.Ready())
	w.Step(2)
	requireKicked(t, playing, lobby.ErrReplaced)
	assert.Equal(t, 1, r.Info().Players)
	assert.Equal(t, 1, r.Stats().Connections)
}

func TestAKickVoidsASpareTicket(t *testing.T) {
	w := newWorld(t, rooms.Config{})
	_, r := w.create("ann", lobby.Options{})
	c := w.join("pest", r)
	spare := w.ticketFor(c, r)
	c.Conn().Kick(1, "out")
	w.Step(1)
	assert.Equal(t, lobby.ErrNoSeat, w.showTicket(c, r, spare))
	assert.Equal(t, 1, r.Info().Players)
}

func TestResumeInsideARoom(t *testing.T) {
	resumable := netserver.Config{ResumeWindow: 10 * time.Second}
	w := newWorld(t, rooms.Config{Lobby: resumable, Room: rooms.Settings{Seats: 1, Server: resumable}})
	c, r := w.create("ann", lobby.Options{})
	conn, heard := c.Conn(), ""
	netclient.Handle(c.Room, func(m Say) { heard += m.Text })
	r.Start()

	c.CutLink()
	w.StepFor(5 * time.Second)
	require.True(t, conn.IsInterrupted())
	require.NoError(t, r.Send(conn, Say{"missed"}))
	c.RestoreLink()
	w.StepFor(3 * time.Second)
	assert.Same(t, conn, c.Conn())
	assert.Equal(t, "missed", heard)
	assert.Equal(t, ids(r), ids(w.list(c, lobby.Filter{Mine: true})...), "the lobby has resumed too")

	c.CutLink()
	w.StepFor(14 * time.Second)
	assert.Equal(t, ids(r), w.disposed)
	assert.ErrorIs(t, c.Tick(), transport.ErrTimeout)
}

package rooms_test

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/rooms"
	"github.com/kagami/kagami/netserver/rooms/roomstest"
)

func TestTheNumberOfRoomsIsBounded(t *testing.T) {
	w := newWorld(t, rooms.Config{Limits: rooms.Limits{Rooms: 2}})
	ann, _ := w.create("ann", lobby.Options{})
	w.create("bob", lobby.Options{})
	c := w.login("cat")
	c.Create(lobby.Options{})
	w.refused(c, lobby.ErrTooManyRooms)
	c.JoinOrCreate(lobby.Options{Data: mode("new")})
	w.refused(c, lobby.ErrTooManyRooms)
	ann.Leave()
	w.Step(1)
	c.Create(lobby.Options{})
	w.entered(c)
}

func TestAUsersSeatsAreBoundedOverItsLogins(t *testing.T) {
	w := newWorld(t, rooms.Config{
		Limits: rooms.Limits{SeatsPerUser: 2},
		UserID: func(session any) string { return strings.ToLower(session.(string)) },
	})
	_, open := w.create("bob", lobby.Options{})
	first, _ := w.create("ann", lobby.Options{})
	w.create("Ann", lobby.Options{})
	leader := w.party("cat", "ANN")[0]
	leader.Create(lobby.Options{})
	w.refused(leader, lobby.ErrTooManySeats)
	leader.JoinOrCreate(lobby.Options{})
	w.refused(leader, lobby.ErrTooManySeats)
	assert.Equal(t, 1, open.Info().Players)
	first.Leave()
	w.Step(1)
	leader.JoinOrCreate(lobby.Options{})
	assert.Same(t, open, w.entered(leader))
}

func TestAnAddressCannotKeepRoomsByLoggingInAgain(t *testing.T) {
	w := newWorld(t, rooms.Config{Lobby: netserver.Config{Limits: netserver.Limits{ConnectionsPerAddress: 3}}})
	for i := range 4 {
		c := w.Connect(netclient.Config{})
		c.Addr = netip.MustParseAddr(fmt.Sprintf("2001:db8::%d", i+1))
		c.Create(lobby.Options{})
		if i == 3 {
			w.refused(c, lobby.ErrTooManySeats)
			break
		}
		w.entered(c)
		c.Lobby.Close()
		assert.NoError(t, c.Tick(), "it plays on without the lobby")
	}
	w.create("elsewhere", lobby.Options{})
}

func TestAUsersRequestsAreLimited(t *testing.T) {
	w := newWorld(t, rooms.Config{})
	clients, answered := []*roomstest.Client{w.login("ann"), w.login("ann")}, 0
	for i := range 40 {
		clients[i%2].List(lobby.Filter{}, func(_ lobby.Page, err error) {
			if err == nil {
				answered++
			} else {
				assert.ErrorIs(t, err, lobby.ErrTooFrequent)
			}
		})
	}
	w.Step(1)
	assert.Equal(t, 25, answered)
	w.page(w.login("bob"), lobby.Filter{})
	w.StepFor(200 * time.Millisecond)
	w.page(clients[0], lobby.Filter{})
}

func TestWrongCodesAreLimited(t *testing.T) {
	w := newWorld(t, rooms.Config{})
	owner, _ := w.create("ann", lobby.Options{Private: true})
	c := w.login("guesser")
	for range 5 {
		c.JoinByCode("00000000")
		w.refused(c, lobby.ErrNotFound)
		require.ErrorIs(t, w.joinParty(c, "00000000"), lobby.ErrNotFound)
	}
	c = w.login("guesser")
	c.JoinByCode(owner.Info().Code)
	w.refused(c, lobby.ErrTooFrequent)
	w.StepFor(5 * time.Second)
	c.JoinByCode(owner.Info().Code)
	w.entered(c)
}

func TestWrongCodesAreLimitedForAnAddress(t *testing.T) {
	w := newWorld(t, rooms.Config{})
	tried := 0
	for range 30 {
		c := w.Connect(netclient.Config{})
		c.Addr = netip.MustParseAddr("192.0.2.1")
		c.OnEnter(func(_ lobby.Info, err error) {
			if errors.Is(err, lobby.ErrNotFound) {
				tried++
			}
		})
		for range 5 {
			c.JoinByCode("00000000")
		}
	}
	w.Step(6)
	assert.Equal(t, 100, tried)
}

func TestOptionsAndFiltersAreBounded(t *testing.T) {
	w := newWorld(t, rooms.Config{Room: rooms.Settings{MinPlayers: 2}})
	c, r := w.create("ann", lobby.Options{Data: map[string]string{"k": strings.Repeat("é", 511) + "x"}})
	manyKeys := map[string]string{}
	for i := range 33 {
		manyKeys[fmt.Sprint(i)] = ""
	}
	for _, data := range []map[string]string{{"k": strings.Repeat("x", 1024)}, {"k": "\xff"}, manyKeys} {
		c.Create(lobby.Options{Data: data})
		w.refused(c, lobby.ErrInvalid)
		c.JoinOrCreate(lobby.Options{Data: data})
		w.refused(c, lobby.ErrInvalid)
		_, err := outcome(w, func(done func(lobby.Page, error)) { c.List(lobby.Filter{Data: data}, done) })
		assert.ErrorIs(t, err, lobby.ErrInvalid)
		assert.ErrorIs(t, r.SetData(data), lobby.ErrInvalid)
	}
	for _, o := range []lobby.Options{{Seats: -1}, {Seats: 1}, {Seats: 9}, {Private: true}} {
		c.JoinOrCreate(o)
		w.refused(c, lobby.ErrInvalid)
	}
	assert.Len(t, w.Rooms(), 1)
}

func TestNewNamesABadSetting(t *testing.T) {
	for want, config := range map[string]rooms.Config{
		"Room.Seats":          seats(-1),
		"MinPlayers":          {Room: rooms.Settings{Seats: 2, MinPlayers: 3}},
		"Limits.SeatsPerUser": {Limits: rooms.Limits{SeatsPerUser: 1}},
		"Config.Lobby: ":      {Lobby: netserver.Config{TickRate: -1}},
		"in Config.Lobby":     {Room: rooms.Settings{Server: netserver.Config{Authenticate: byName}}},
		"in Config.Configure": {Room: rooms.Settings{Server: netserver.Config{Interest: interest.CrossList(10)}}},
	} {
		_, err := rooms.New(newSchema(t), config)
		assert.ErrorContains(t, err, want)
	}
	_, err := rooms.New(nil, rooms.Config{})
	assert.ErrorContains(t, err, "schema is nil")
}

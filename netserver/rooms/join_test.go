package rooms_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/rooms"
	"github.com/kagami/kagami/transport"
)

func TestRoomsAreWorldsOfTheirOwnBehindOneLogin(t *testing.T) {
	logins := 0
	w := newWorld(t, rooms.Config{Lobby: netserver.Config{Authenticate: func(ctx context.Context, l netserver.Login) (any, error) {
		logins++
		return byName(ctx, l)
	}}})
	ann, first := w.create("ann", lobby.Options{Data: mode("duel")})
	bob := w.join("bob", first)
	cat, second := w.create("cat", lobby.Options{Seats: 3})

	assert.Equal(t, []string{"ann", "bob"}, pawnsOf(ann))
	assert.Equal(t, []string{"cat"}, pawnsOf(cat))
	assert.Equal(t, lobby.Info{ID: first.Info().ID, Seats: 8, Players: 2, Data: mode("duel")}, ann.Info())
	assert.Equal(t, "ann", first.Creator())

	bob.Join(second.Info().ID)
	require.Same(t, second, w.entered(bob))
	assert.Equal(t, []string{"bob", "cat"}, pawnsOf(bob))
	assert.Equal(t, []string{"ann"}, pawnsOf(ann))
	assert.Equal(t, 1, ann.Info().Players)
	assert.Equal(t, 3, logins)
}

func TestNothingIsCreatedBeforeTheLogin(t *testing.T) {
	w := newWorld(t, rooms.Config{Configure: func(*netserver.Conn, *rooms.Settings) error {
		t.Error("a room was configured")
		return nil
	}})
	c := w.Connect(netclient.Config{Credentials: []byte("stranger")})
	c.Create(lobby.Options{})
	w.refused(c, transport.ErrRefused)
	assert.ErrorIs(t, c.Tick(), transport.ErrRefused)
	assert.Empty(t, w.Rooms())
}

func TestListFilters(t *testing.T) {
	w := newWorld(t, seats(2))
	_, duel := w.create("a", lobby.Options{Data: map[string]string{"mode": "duel", "map": ""}})
	_, full := w.create("b", lobby.Options{Data: mode("duel"), Seats: 1})
	_, locked := w.create("c", lobby.Options{Data: mode("race")})
	owner, private := w.create("d", lobby.Options{Data: mode("duel"), Private: true})
	locked.SetLocked(true)

	c := w.login("e")
	assert.Equal(t, ids(duel, full, locked), ids(w.list(c, lobby.Filter{})...))
	assert.Equal(t, ids(duel, full), ids(w.list(c, lobby.Filter{Data: mode("duel")})...))
	assert.Equal(t, ids(duel), ids(w.list(c, lobby.Filter{Data: map[string]string{"map": ""}})...), "an empty value is not a missing key")
	assert.Equal(t, ids(duel), ids(w.list(c, lobby.Filter{Open: true})...))
	assert.Empty(t, w.list(c, lobby.Filter{Mine: true}))
	assert.Empty(t, w.list(c, lobby.Filter{After: 1<<64 - 1}))
	assert.Equal(t, ids(private), ids(w.list(owner, lobby.Filter{Mine: true})...))
	assert.Empty(t, w.list(w.party("f", "g")[0], lobby.Filter{Open: true}), "no room has two free seats")

	require.NoError(t, full.SetData(mode("race")))
	assert.Equal(t, ids(full, locked), ids(w.list(c, lobby.Filter{Data: mode("race")})...))
}

func TestPagesMissNoRoomWhenOthersClose(t *testing.T) {
	w := newWorld(t, rooms.Config{})
	for range 100 {
		w.Connect(netclient.Config{}).Create(lobby.Options{})
	}
	w.Step(8)
	all, c := w.Rooms(), w.login("reader")
	require.Len(t, all, 100)
	first := w.page(c, lobby.Filter{})
	require.Len(t, first.Rooms, 50)
	all[3].Close()
	all[49].Close()
	assert.Equal(t, ids(all[50:]...), ids(w.list(c, lobby.Filter{After: first.Next})...))
	assert.Zero(t, w.page(c, lobby.Filter{After: first.Next}).Next)
}

func TestAPrivateRoomIsJoinedByItsCodeAlone(t *testing.T) {
	w := newWorld(t, rooms.Config{})
	owner, private := w.create("ann", lobby.Options{Private: true})
	code := owner.Info().Code
	require.Regexp(t, `^[0-9A-HJKMNP-TV-Z]{8}$`, code)

	c := w.login("bob")
	c.Join(private.Info().ID)
	w.refused(c, lobby.ErrNotFound)
	c.JoinByCode("")
	w.refused(c, lobby.ErrNotFound)
	c.JoinOrCreate(lobby.Options{})
	assert.NotSame(t, private, w.entered(c))
	c.JoinByCode(" " + strings.ToLower(code[:4]+"-"+code[4:]) + "\n")
	assert.Same(t, private, w.entered(c))

	private.Close()
	c.JoinByCode(code)
	w.refused(c, lobby.ErrNotFound)
}

func TestThoseWhoAskAtOnceFillRoomsInTurn(t *testing.T) {
	w := newWorld(t, seats(4))
	for i := range 18 {
		w.Connect(netclient.Config{}).JoinOrCreate(lobby.Options{Data: mode([]string{"duel", "race"}[i%2])})
	}
	w.Step(8)
	players := map[string][]int{}
	for _, r := range w.Rooms() {
		name := r.Info().Data["mode"]
		players[name] = append(players[name], r.Stats().Connections)
	}
	assert.Equal(t, map[string][]int{"duel": {4, 4, 1}, "race": {4, 4, 1}}, players)

	c := w.login("small")
	c.JoinOrCreate(lobby.Options{Seats: 2})
	assert.Equal(t, 2, w.entered(c).Info().Seats)
}

func TestOneOfTwoGetsTheLastSeat(t *testing.T) {
	w := newWorld(t, seats(2))
	_, r := w.create("ann", lobby.Options{})
	bob, cat := w.login("bob"), w.login("cat")
	bob.Join(r.Info().ID)
	cat.Join(r.Info().ID)
	w.entered(bob)
	w.refused(cat, lobby.ErrFull)
	assert.Equal(t, 2, r.Stats().Connections)
}

func TestALockKeepsOutAllButThoseWithASeat(t *testing.T) {
	w := newWorld(t, rooms.Config{})
	ann, r := w.create("ann", lobby.Options{})
	late := w.reserve("late", r)
	r.SetLocked(true)

	c := w.login("bob")
	assert.True(t, ann.Info().Locked)
	c.Join(r.Info().ID)
	w.refused(c, lobby.ErrLocked)
	c.JoinOrCreate(lobby.Options{})
	assert.NotSame(t, r, w.entered(c))
	late.Paused = false
	assert.Same(t, r, w.entered(late))

	r.SetLocked(false)
	w.join("cat", r)
}

func TestConfigureDecidesWhatIsMade(t *testing.T) {
	config := rooms.Config{Room: rooms.Settings{Data: map[string]string{"mode": "race", "map": "docks"}}}
	config.Configure = func(creator *netserver.Conn, s *rooms.Settings) error {
		switch s.Data["host"] = creator.Session().(string); s.Data["mode"] {
		case "duel":
			s.Seats, s.Server.Interest = 2, interest.CrossList(10)
		case "broken":
			s.Server.TickRate = -1
		default:
			return &message.Error{Code: 7, Text: "no such mode"}
		}
		return nil
	}
	w := newWorld(t, config)
	ann, _ := w.create("ann", lobby.Options{Data: map[string]string{"mode": "duel", "host": "forged"}})
	w.create("bob", lobby.Options{Data: mode("duel")})
	assert.Equal(t, 2, ann.Info().Seats)
	assert.Equal(t, map[string]string{"mode": "duel", "map": "docks", "host": "ann"}, ann.Info().Data)

	ann.Create(lobby.Options{})
	_, err := ann.Await()
	assert.Equal(t, &message.Error{Code: 7, Text: "no such mode"}, err)
	ann.Create(lobby.Options{Data: mode("broken")})
	w.refused(ann, lobby.ErrInternal)
	assert.Contains(t, w.log.String(), "TickRate")
	assert.True(t, ann.Room.IsConnected(), "a failed request leaves it where it was")
}

func TestAdmitRefusesAJoinAndSteersMatchmaking(t *testing.T) {
	w := newWorld(t, rooms.Config{Admit: func(c *netserver.Conn, room lobby.Info) error {
		if c.Session() == "novice" && room.Data["mode"] == "expert" {
			return lobby.ErrLocked
		}
		return nil
	}})
	_, expert := w.create("ann", lobby.Options{Data: mode("expert")})
	_, easy := w.create("bob", lobby.Options{Data: mode("easy")})
	leader := w.party("cat", "novice")[0]
	leader.Join(expert.Info().ID)
	w.refused(leader, lobby.ErrLocked)
	leader.JoinOrCreate(lobby.Options{})
	assert.Same(t, easy, w.entered(leader))
}

func TestAGamesMatchmakerSeatsPlayers(t *testing.T) {
	w := newWorld(t, seats(2))
	ann, bob, cat := w.login("ann"), w.login("bob"), w.login("cat")
	_, err := w.Create(lobby.Options{}, ann.LobbyConn(), bob.LobbyConn(), cat.LobbyConn())
	assert.ErrorIs(t, err, lobby.ErrFull)
	_, err = w.Create(lobby.Options{}, ann.LobbyConn(), w.login("ann").LobbyConn())
	assert.ErrorContains(t, err, "same user")
	_, err = w.Create(lobby.Options{}, ann.LobbyConn(), nil)
	assert.ErrorIs(t, err, netserver.ErrDisconnected)
	_, err = w.Create(lobby.Options{})
	assert.ErrorContains(t, err, "needs a player")
	assert.Empty(t, w.Rooms())

	info, err := w.Create(lobby.Options{Private: true}, ann.LobbyConn(), bob.LobbyConn())
	require.NoError(t, err)
	assert.Same(t, w.Room(info.ID), w.entered(ann))
	assert.Same(t, w.Room(info.ID), w.entered(bob))
}

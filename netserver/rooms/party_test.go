package rooms_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/rooms"
)

func TestAPartyTakesAllItsSeatsOrNone(t *testing.T) {
	w := newWorld(t, seats(4))
	_, tight := w.create("ann", lobby.Options{})
	w.join("bob", tight)
	party := w.party("cat", "dan", "eve")

	party[0].Join(tight.Info().ID)
	w.refused(party[0], lobby.ErrFull)
	party[0].Create(lobby.Options{Seats: 2})
	w.refused(party[0], lobby.ErrFull)
	assert.Equal(t, 2, tight.Info().Players)
	assert.Len(t, w.Rooms(), 1)

	party[0].JoinOrCreate(lobby.Options{})
	roomy := w.entered(party[0])
	assert.NotSame(t, tight, roomy)
	assert.Same(t, roomy, w.entered(party[1]))
	assert.Same(t, roomy, w.entered(party[2]))

	party[2].Join(tight.Info().ID)
	assert.Same(t, tight, w.entered(party[2]))
	assert.Equal(t, []string{"cat", "dan"}, pawnsOf(party[0]), "a member asks for itself alone")

	stayed := party[1].Conn()
	party[0].Join(roomy.Info().ID)
	assert.Same(t, roomy, w.entered(party[2]), "the leader fetches it back")
	assert.Same(t, stayed, party[1].Conn())
	party[1].Leave()
	w.Step(1)
	assert.Equal(t, 2, roomy.Info().Players, "the ticket that it did not need holds no seat")
}

func TestTwoPartiesRaceForTheLastSeats(t *testing.T) {
	w := newWorld(t, seats(4))
	_, r := w.create("ann", lobby.Options{})
	first, second := w.party("a", "b"), w.party("c", "d")
	first[0].Join(r.Info().ID)
	second[0].Join(r.Info().ID)
	w.entered(first[1])
	w.refused(second[0], lobby.ErrFull)
	assert.Equal(t, []string{"a", "ann", "b"}, pawnsOf(first[0]))
	assert.Equal(t, 3, r.Info().Players)
}

func TestAPartysMembersComeAndGo(t *testing.T) {
	w := newWorld(t, rooms.Config{Limits: rooms.Limits{PartySize: 3}})
	party := w.party("ann", "bob", "cat")
	code := party[0].Party().Code
	var heard []lobby.Party
	party[1].OnParty(func(p lobby.Party) { heard = append(heard, p) })
	assert.Equal(t, lobby.Party{Code: code, Members: 3, Leader: true}, party[0].Party())
	assert.ErrorIs(t, w.joinParty(w.login("dan"), code), lobby.ErrFull)
	assert.NoError(t, w.joinParty(party[1], code), "it is a member already")

	again := w.login("cat")
	require.NoError(t, w.joinParty(again, strings.ToLower(code)))
	assert.Zero(t, party[2].Party(), "a user is in it once")

	party[0].Close()
	w.Step(2)
	assert.True(t, slices.Equal([]*netserver.Conn{party[1].LobbyConn(), again.LobbyConn()}, w.Party(again.LobbyConn())))
	again.LeaveParty()
	w.Step(1)
	party[1].LeaveParty()
	w.Step(1)
	assert.Equal(t, []lobby.Party{{Code: code, Members: 2, Leader: true}, {Code: code, Members: 1, Leader: true}, {}}, heard)
	assert.ErrorIs(t, w.joinParty(again, code), lobby.ErrNotFound)
}

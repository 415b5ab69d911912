package rooms_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/rooms"
)

// assertParty checks that these are all the members, and that the first leads.
func assertParty(t *testing.T, members ...*nodePlayer) {
	t.Helper()
	for i, p := range members {
		assert.Equal(t, lobby.Party{Code: members[0].Party().Code, Members: len(members), Leader: i == 0}, p.Party(), p.name)
	}
}

func (w *nodes) enteredTogether(members ...*nodePlayer) (node int) {
	w.t.Helper()
	for _, p := range members {
		node = w.entered(p)
		require.Equal(w.t, members[0].Info().ID, p.Info().ID)
	}
	return node
}

func TestAPartySpansNodes(t *testing.T) {
	w := newNodes(t, 3, seats(4))
	party := w.party(0, 1, 2, 1)
	assertParty(t, party...)
	tight := w.createOn(2, 2, "ann", lobby.Options{})
	party[0].Join(tight.Info().ID)
	assert.ErrorIs(t, w.await(party[0]), lobby.ErrFull)
	party[0].JoinOrCreate(lobby.Options{})
	w.enteredTogether(party...)

	party[0].LeaveParty()
	w.step(3)
	assertParty(t, party[1:]...)
	party[1].Join(tight.Info().ID)
	assert.Equal(t, 2, w.enteredTogether(party[1:]...))

	again := w.login(0, party[1].name)
	_, err := answer(w, func(done func(lobby.Party, error)) { again.JoinParty(party[2].Party().Code, done) })
	require.NoError(t, err)
	w.step(3)
	assertParty(t, again, party[2], party[3])
	assert.Zero(t, party[1].Party(), "its user has come back on another node")

	w.all[0].stopped = true
	w.stepFor(6 * time.Second)
	assertParty(t, party[2], party[3])
}

func TestTwoNodesGiveAPartysLastPlaceToOne(t *testing.T) {
	w := newNodes(t, 2, rooms.Config{Limits: rooms.Limits{PartySize: 2}})
	leader, ann, bob := w.party(0)[0], w.login(0, "ann"), w.login(1, "bob")
	w.lose = func(_, _ *testNode, _ []byte) bool { return true }
	for _, p := range []*nodePlayer{ann, bob} {
		_, err := answer(w, func(done func(lobby.Party, error)) { p.JoinParty(leader.Party().Code, done) })
		require.NoError(t, err)
	}
	w.lose = nil
	w.stepFor(2 * time.Second)
	if ann.Party().Members == 0 {
		ann, bob = bob, ann
	}
	assertParty(t, leader, ann)
	assert.Zero(t, bob.Party())
}

func TestAMatchmakerPlacesAPartyOnTheLeastLoadedNode(t *testing.T) {
	w := newNodes(t, 3, rooms.Config{})
	w.all[0].otherLoad, w.all[1].otherLoad = 9, 9
	party := w.party(0, 1)
	var members []*netserver.Conn
	for c := range w.all[0].Lobby.Conns() {
		members = w.all[0].Party(c)
	}
	info, err := answer(w, func(done func(lobby.Info, error)) { w.all[0].Place(lobby.Options{}, members, done) })
	require.NoError(t, err)
	assert.Equal(t, 2, w.enteredTogether(party...))
	assert.Equal(t, info.ID, party[1].Info().ID)
}

func TestAHookOnAnotherNodeFindsTheCreatorsParty(t *testing.T) {
	var w *nodes
	w = newNodes(t, 2, rooms.Config{Configure: func(c *netserver.Conn, settings *rooms.Settings) error {
		settings.Seats = len(w.all[1].Party(c))
		return nil
	}})
	w.all[0].otherLoad = 9
	party := w.party(0, 0, 1)
	party[0].Create(lobby.Options{})
	assert.Equal(t, 1, w.enteredTogether(party...))
	assert.Equal(t, 3, party[0].Info().Seats)
}

func TestNobodyIsSeatedWithoutItsSession(t *testing.T) {
	w := newNodes(t, 2, rooms.Config{Lobby: netserver.Config{ImportSession: func([]byte) (any, error) { return nil, errors.New("unreadable") }}})
	party := w.party(0, 1)
	for _, load := range []int{0, 9} { // the room would be on the leader's node, and then on the other
		w.all[0].otherLoad = load
		party[0].Create(lobby.Options{})
		assert.ErrorIs(t, w.await(party[0]), lobby.ErrInternal)
	}
	assert.Contains(t, w.log.String(), "unreadable")
}

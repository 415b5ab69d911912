package rooms_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/rooms"
)

func TestEveryLobbyListsAndJoinsEveryRoom(t *testing.T) {
	w := newNodes(t, 3, seats(3))
	ann := w.createOn(2, 0, "ann", lobby.Options{Data: mode("duel")})
	bob := w.createOn(0, 1, "bob", lobby.Options{Private: true})
	cat := w.createOn(1, 1, "cat", lobby.Options{})
	for node := range 3 {
		reader := w.login(node, "bob")
		assert.Equal(t, []lobby.Info{ann.Info(), cat.Info()}, w.list(reader, lobby.Filter{}))
		assert.Equal(t, []lobby.Info{ann.Info()}, w.list(reader, lobby.Filter{Data: mode("duel")}))
		assert.Equal(t, []lobby.Info{bob.Info()}, w.list(reader, lobby.Filter{Mine: true}))
	}

	dan := w.login(1, "dan")
	dan.Join(bob.Info().ID)
	assert.ErrorIs(t, w.await(dan), lobby.ErrNotFound, "a private room needs its code")
	dan.JoinByCode(strings.ToLower(bob.Info().Code))
	assert.Equal(t, 0, w.entered(dan))
	dan.Join(ann.Info().ID)
	assert.Equal(t, 2, w.entered(dan))
	var pawns []string
	for p := range netclient.Objects[*Pawn](dan.Room) {
		pawns = append(pawns, p.Name.Get())
	}
	assert.ElementsMatch(t, []string{"ann", "dan"}, pawns, "the sessions have come along")

	w.all[0].Room(bob.Info().ID).SetLocked(true)
	id, again := bob.Info().ID, w.login(2, "bob")
	again.Join(id)
	assert.Equal(t, 0, w.entered(again), "a user returns to its seat from any lobby")
	assert.False(t, bob.Room.IsConnected())
	dan.JoinByCode(again.Info().Code)
	assert.ErrorIs(t, w.await(dan), lobby.ErrLocked)
}

func TestNewRoomsGoToTheLeastLoadedNode(t *testing.T) {
	w := newNodes(t, 3, rooms.Config{})
	w.all[1].otherLoad = 3
	var players []*nodePlayer
	for i := range 12 {
		players = append(players, w.login(0, fmt.Sprint(i)))
	}
	for _, p := range players { // in one tick, before any load is reported
		p.Create(lobby.Options{})
	}
	counts := map[int]int{}
	for _, p := range players {
		counts[w.entered(p)]++
	}
	assert.Equal(t, map[int]int{0: 5, 1: 2, 2: 5}, counts)
}

func TestAFullNodeIsPassedOver(t *testing.T) {
	w := newNodes(t, 2, rooms.Config{Limits: rooms.Limits{Rooms: 1}})
	w.createOn(0, 0, "ann", lobby.Options{})
	bob, cat := w.login(0, "bob"), w.login(1, "cat")
	bob.Create(lobby.Options{})
	assert.Equal(t, 1, w.entered(bob))
	cat.Create(lobby.Options{})
	assert.ErrorIs(t, w.await(cat), lobby.ErrTooManyRooms)
}

func TestThoseWhoAskAtOnceOnDifferentNodesFillWholeRooms(t *testing.T) {
	fixture.SkipIfShort(t)
	for _, perTick := range []int{1, 5, 60} {
		w := newNodes(t, 3, seats(4))
		for i := range 60 {
			w.connect(i%3, fmt.Sprint(i))
		}
		w.step(5)
		for i, p := range w.players {
			p.JoinOrCreate(lobby.Options{Data: mode(fmt.Sprint(i % 5))})
			if (i+1)%perTick == 0 {
				w.step(1)
			}
		}
		for _, p := range w.players {
			w.entered(p)
		}
		assert.Len(t, w.list(w.players[0], lobby.Filter{}), 15, "%d in a tick", perTick)
		for _, n := range w.all {
			assert.GreaterOrEqual(t, len(n.Rooms()), 2, "%d in a tick", perTick)
		}
	}
}

func TestTwoWhoAskAtOnceOnDifferentNodesShareARoom(t *testing.T) {
	w := newNodes(t, 2, seats(2))
	ann, bob := w.login(0, "ann"), w.login(1, "bob")
	ann.JoinOrCreate(lobby.Options{})
	bob.JoinOrCreate(lobby.Options{})
	var late []func()
	w.lose = func(_, to *testNode, message []byte) bool {
		late = append(late, func() { to.link.Receive(message) })
		return true
	}
	w.step(1) // in which neither node hears of the other
	for _, deliver := range late {
		deliver()
	}
	w.lose = nil
	w.enteredTogether(ann, bob)
}

func TestPagesHoldTheRoomsOfAllNodesOnce(t *testing.T) {
	w := newNodes(t, 3, rooms.Config{})
	for i := range 130 {
		w.connect(i%3, fmt.Sprint(i))
	}
	w.step(5)
	var want []string
	for _, n := range w.all { // at one moment, so that their numbers collide
		for c := range n.Lobby.Conns() {
			info, err := n.Create(lobby.Options{Data: mode(strings.Repeat("x", 1000))}, c)
			require.NoError(t, err)
			want = append(want, info.ID)
		}
	}
	w.add()
	var got []string
	for _, info := range w.list(w.login(3, "late"), lobby.Filter{}) {
		got = append(got, info.ID)
	}
	assert.ElementsMatch(t, want, got)
}

func TestALateNodeGetsMoreThanOneMessageHolds(t *testing.T) {
	fixture.SkipIfShort(t)
	w := newNodes(t, 1, rooms.Config{Limits: rooms.Limits{DataBytes: 16 << 10}})
	for i := range 80 {
		w.connect(0, fmt.Sprint(i)).Create(lobby.Options{Data: mode(strings.Repeat("x", 16000))})
	}
	w.step(10)
	lost := false
	w.lose = func(_, _ *testNode, m []byte) bool {
		first := !lost && bytes.Contains(m, []byte(`"part":2`))
		lost = lost || first
		return first
	}
	w.add()
	w.stepFor(2 * time.Second)
	assert.True(t, lost)
	assert.Len(t, w.list(w.login(1, "late"), lobby.Filter{}), 80)
}

func TestTheHooksSeeAClientOfAnotherNode(t *testing.T) {
	var w *nodes
	w = newNodes(t, 2, rooms.Config{
		Configure: func(c *netserver.Conn, settings *rooms.Settings) error {
			if c.Session() == "panics" {
				panic("oh no")
			}
			assert.Error(t, c.Err())
			assert.Nil(t, c.Player())
			assert.NotNil(t, c.RemoteAddr())
			assert.Empty(t, slices.Concat(slices.Collect(c.Owned()), slices.Collect(c.Observing()), slices.Collect(c.Viewpoints())))
			assert.False(t, c.Sees(&Pawn{}) || c.IsInterrupted() || c.IsReady() || c.RTT() != 0 || c.Quality().RTT != 0)
			assert.ErrorIs(t, w.all[1].Lobby.Send(c, Say{}), netserver.ErrDisconnected)
			c.Rewind()
			c.Kick(1, "")
			settings.Data["owner"] = c.Session().(string)
			return nil
		},
		Admit: func(c *netserver.Conn, _ lobby.Info) error {
			return &message.Error{Code: 7, Text: c.Session().(string) + " may not"}
		},
	})
	require.NoError(t, netserver.KeepHistory[*Pawn](w.all[1].Lobby))
	ann := w.createOn(1, 0, "ann", lobby.Options{})
	assert.Equal(t, "ann", ann.Info().Data["owner"])

	bob := w.login(0, "bob")
	bob.Join(ann.Info().ID)
	assert.Equal(t, &message.Error{Code: 7, Text: "bob may not"}, w.await(bob))
	bob.JoinOrCreate(lobby.Options{})
	w.entered(bob)
	assert.NotEqual(t, ann.Info().ID, bob.Info().ID)

	unlucky := w.login(0, "panics")
	unlucky.Create(lobby.Options{})
	assert.ErrorIs(t, w.await(unlucky), lobby.ErrInternal)
	assert.Len(t, w.all[1].Rooms(), 2, "the node plays on")
}

func TestASessionThatCannotTravelFailsTheRequest(t *testing.T) {
	for want, export := range map[string]func(*netserver.Conn) ([]byte, error){
		"no such luck": func(*netserver.Conn) ([]byte, error) { return nil, errors.New("no such luck") },
		"past 32768":   func(*netserver.Conn) ([]byte, error) { return make([]byte, 33<<10), nil },
	} {
		w := newNodes(t, 2, rooms.Config{Lobby: netserver.Config{ExportSession: export}})
		w.all[0].otherLoad = 9
		ann := w.login(0, "ann")
		ann.Create(lobby.Options{})
		assert.ErrorIs(t, w.await(ann), lobby.ErrInternal)
		assert.Contains(t, w.log.String(), want)
	}
}

func TestSeatsPerUserCountsEveryNode(t *testing.T) {
	w := newNodes(t, 3, rooms.Config{Limits: rooms.Limits{SeatsPerUser: 2}})
	w.createOn(0, 0, "ann", lobby.Options{})
	w.createOn(1, 1, "ann", lobby.Options{})
	w.all[2].otherLoad = 0
	third := w.login(2, "ann")
	third.Create(lobby.Options{})
	assert.ErrorIs(t, w.await(third), lobby.ErrTooManySeats)
}

func TestASeatOnAnotherNodeIsGivenBack(t *testing.T) {
	for name, leave := range map[string]func(*nodePlayer){"Leave": (*nodePlayer).Leave, "Close": (*nodePlayer).Close} {
		for ticks := range 5 {
			w := newNodes(t, 2, rooms.Config{})
			w.all[0].otherLoad = 9
			ann := w.login(0, "ann")
			ann.Create(lobby.Options{})
			w.step(ticks)
			leave(ann)
			w.step(6)
			assert.Empty(t, w.all[1].Rooms(), "%s after %d ticks", name, ticks)
		}
	}
}

func TestTheLastRequestWinsThoughAnEarlierOneTakesLonger(t *testing.T) {
	w := newNodes(t, 2, rooms.Config{})
	far, near := w.createOn(1, 0, "ann", lobby.Options{}), w.createOn(0, 0, "bob", lobby.Options{})
	cat := w.login(0, "cat")
	cat.Join(far.Info().ID)
	cat.Join(near.Info().ID)
	w.step(10)
	assert.Equal(t, near.Info().ID, cat.Info().ID)
	assert.Equal(t, 1, far.Info().Players)
}

func TestADeadNodesRoomsLeaveTheLists(t *testing.T) {
	w := newNodes(t, 2, rooms.Config{})
	ann := w.createOn(1, 0, "ann", lobby.Options{})
	bob, cat, dan := w.login(0, "bob"), w.login(0, "cat"), w.login(0, "dan")
	w.all[1].stopped = true
	bob.Join(ann.Info().ID)
	cat.Create(lobby.Options{Private: true})
	dan.JoinOrCreate(lobby.Options{})
	assert.ErrorIs(t, w.await(bob), lobby.ErrUnavailable)
	assert.Equal(t, 0, w.entered(cat), "the next node makes the room")
	assert.Equal(t, 0, w.entered(dan))
	w.stepFor(3 * time.Second)
	assert.Equal(t, []lobby.Info{dan.Info()}, w.list(bob, lobby.Filter{}))

	w.all[1].stopped = false
	w.stepFor(2 * time.Second)
	assert.Equal(t, []lobby.Info{ann.Info(), dan.Info()}, w.list(bob, lobby.Filter{}), "it was only paused")
	assert.Equal(t, 1, ann.Info().Players, "the seats that it gave out too late are free again")
	assert.Len(t, w.all[1].Rooms(), 1)

	w.all[1].Close()
	w.step(1)
	assert.Equal(t, []lobby.Info{dan.Info()}, w.list(bob, lobby.Filter{}), "one that closes says so")
}

func TestALobbyThatIsCutOffPlaysOnAlone(t *testing.T) {
	w := newNodes(t, 2, rooms.Config{})
	ann := w.createOn(1, 1, "ann", lobby.Options{})
	w.lose = func(_, _ *testNode, _ []byte) bool { return true }
	w.stepFor(3 * time.Second)
	bob := w.login(0, "bob")
	bob.JoinOrCreate(lobby.Options{})
	assert.Equal(t, 0, w.entered(bob))
	ann.Leave()
	w.step(3)
	w.lose = nil
	w.stepFor(2 * time.Second)
	for _, p := range []*nodePlayer{ann, bob} {
		assert.Equal(t, []lobby.Info{bob.Info()}, w.list(p, lobby.Filter{}))
	}
}

func TestNodesOfAnotherVersionKeepApart(t *testing.T) {
	w := newNodes(t, 1, rooms.Config{Lobby: netserver.Config{Version: "1"}})
	w.createOn(0, 0, "ann", lobby.Options{})
	w.config.Lobby.Version = "2"
	w.add().link.Receive([]byte(`{"format":2,"from":"the future"}`))
	w.stepFor(time.Second)
	assert.Empty(t, w.list(w.login(1, "bob"), lobby.Filter{}))
	assert.Contains(t, w.log.String(), "its format is 2")
}

func TestAClientWithNoHandlerIsToldWhy(t *testing.T) {
	w := newNodes(t, 2, rooms.Config{})
	ann, bob := w.createOn(1, 0, "ann", lobby.Options{}), w.login(0, "bob")
	bob.HandleTransfer(nil)
	bob.Join(ann.Info().ID)
	assert.ErrorContains(t, w.await(bob), `the room is at "node1:7777": the client has no HandleTransfer`)
	w.step(2)
	assert.Equal(t, 1, ann.Info().Players)
}

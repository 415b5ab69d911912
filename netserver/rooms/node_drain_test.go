package rooms_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netserver/rooms"
)

func TestADrainWaitsForMatchesAndMovesTheLobby(t *testing.T) {
	w := newNodes(t, 2, seats(2))
	playing := w.createOn(0, 0, "ann", lobby.Options{})
	match := w.all[0].Room(playing.Info().ID)
	match.Start()
	match.SetLocked(false)
	waiting := w.createOn(0, 0, "bob", lobby.Options{Data: mode("duel")})
	party := w.party(0, 0, 1)
	for _, p := range w.players {
		p.Lobby.OnDisconnect(func(err error) { assert.Fail(t, "disconnected", "%s: %v", p.name, err) })
	}

	drained := w.all[0].drain()
	assert.True(t, w.all[0].IsDraining())
	w.stepFor(3 * time.Second)
	assert.Empty(t, slices.Collect(w.all[0].Lobby.Conns()))
	assertParty(t, party...)

	cat, dan := w.login(1, "cat"), w.login(1, "dan")
	cat.JoinOrCreate(lobby.Options{})
	assert.Equal(t, 0, w.entered(cat))
	assert.Equal(t, waiting.Info().ID, cat.Info().ID, "a room that has yet to start still fills")
	dan.JoinOrCreate(lobby.Options{})
	assert.Equal(t, 1, w.entered(dan), "though this node is the more loaded")
	assert.False(t, drained())
	assert.True(t, playing.Room.IsConnected())

	match.Close()
	cat.Leave()
	waiting.Leave()
	w.until("the drain", drained)
	w.all[0].Close()
	party[2].LeaveParty()
	w.step(2)
	party[0].Create(lobby.Options{})
	assert.Equal(t, 1, w.enteredTogether(party[:2]...), "they no longer dial their first node")
}

// The request comes at each point of the members' moves.
func TestAPartyGetsItsSeatsDuringADrain(t *testing.T) {
	for _, lobbies := range [][]int{{0, 0, 0}, {1, 0, 0}, {0, 1, 2}} {
		for ticks := range fixture.FewerIfShort(14) {
			t.Run(fmt.Sprint(lobbies, " after ", ticks), func(t *testing.T) {
				w := newNodes(t, 3, rooms.Config{})
				party := w.party(lobbies...)
				drained := w.all[0].drain()
				w.step(ticks)
				party[0].JoinOrCreate(lobby.Options{})
				w.until("the drain", drained)
				w.all[0].Close()
				w.enteredTogether(party...)
				assertParty(t, party...)
			})
		}
	}
}

func TestAMoveWaitsForASlowAnswer(t *testing.T) {
	for ticks := range 8 {
		w := newNodes(t, 3, rooms.Config{})
		ann, bob := w.createOn(2, 2, "ann", lobby.Options{}), w.login(0, "bob")
		w.stepFor(time.Second)
		w.all[2].stopped = true
		drained := w.all[0].drain()
		w.step(ticks)
		bob.Join(ann.Info().ID)
		w.stepFor(time.Second)
		w.all[2].stopped = false
		assert.Equal(t, 2, w.entered(bob), "asked after %d ticks", ticks)
		w.until("the drain", drained)
	}
}

func TestTheLastNodeKeepsItsClientsUntilAnotherComes(t *testing.T) {
	w := newNodes(t, 1, rooms.Config{})
	ann := w.login(0, "ann")
	drained := w.all[0].drain()
	ann.Create(lobby.Options{})
	assert.ErrorIs(t, w.await(ann), lobby.ErrUnavailable)
	w.stepFor(3 * time.Second)
	assert.False(t, drained())
	w.add()
	w.until("the drain", drained)
	assert.True(t, ann.Lobby.IsConnected())
}

func TestAClientThatCannotFollowStays(t *testing.T) {
	w := newNodes(t, 2, rooms.Config{})
	ann := w.login(0, "ann")
	ann.HandleTransfer(nil)
	drained := w.all[0].drain()
	w.stepFor(5 * time.Second)
	assert.True(t, ann.Lobby.IsConnected())
	assert.False(t, drained())
	assert.Contains(t, w.log.String(), "it has no HandleTransfer")
	ann.Close()
	w.until("the drain", drained)
}

// Messages are lost, nodes pause and one drains. Afterwards all agree, and nothing is left over.
func TestRandomPlayOnThreeNodes(t *testing.T) {
	for seed := range fixture.FewerIfShort[uint64](4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			w := newNodes(t, 3, seats(3))
			for i := range 12 {
				w.login(i%3, fmt.Sprint(i))
			}
			w.lose = func(_, _ *testNode, _ []byte) bool { return r.IntN(10) == 0 }
			for step := range 300 {
				playAtRandom(r, w.players[r.IntN(12)], w.players[r.IntN(12)])
				if n := w.all[r.IntN(3)]; r.IntN(40) == 0 || n.stopped && r.IntN(10) == 0 {
					n.stopped = !n.stopped
				}
				if w.step(1); step == 200 {
					w.all[0].drain()
				}
			}
			w.lose = nil
			for _, n := range w.all {
				n.stopped = false
			}
			w.stepFor(2 * time.Minute)
			assertAgreement(t, w)

			for _, p := range w.players {
				p.Close()
			}
			w.stepFor(2 * time.Second)
			for _, n := range w.all {
				assert.Zero(t, n.Leftovers()+n.NodeLeftovers(), n.name)
			}
		})
	}
}

func playAtRandom(r *rand.Rand, p, other *nodePlayer) {
	ignore := func(lobby.Party, error) {}
	[]func(){
		func() { p.Create(lobby.Options{Private: r.IntN(2) == 0}) },
		func() { p.JoinOrCreate(lobby.Options{}) },
		func() { p.Join(other.Info().ID) },
		func() { p.JoinByCode(other.Info().Code) },
		func() { p.CreateParty(ignore) },
		func() { p.JoinParty(other.Party().Code, ignore) },
		p.Leave,
		p.LeaveParty,
	}[r.IntN(8)]()
}

func assertAgreement(t *testing.T, w *nodes) {
	var public []lobby.Info
	players, parties, leaders := map[string]int{}, map[string]int{}, map[string]int{}
	for _, p := range w.players {
		require.True(t, p.Lobby.IsConnected(), p.name)
		players[p.Info().ID]++
		if parties[p.Party().Code]++; p.Party().Leader {
			leaders[p.Party().Code]++
		}
	}
	for _, n := range w.all {
		for _, room := range n.Rooms() {
			info := room.Info()
			if assert.Equal(t, players[info.ID], info.Players); info.Code == "" {
				info.Data = nil // as an empty one arrives
				public = append(public, info)
			}
		}
	}
	assert.Empty(t, slices.Collect(w.all[0].Lobby.Conns()))
	for _, p := range w.players {
		assert.ElementsMatch(t, public, w.list(p, lobby.Filter{}), p.name)
		if party := p.Party(); party.Code != "" {
			assert.Equal(t, parties[party.Code], party.Members, p.name)
			assert.Equal(t, 1, leaders[party.Code], p.name)
		}
	}
}

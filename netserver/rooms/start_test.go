package rooms_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/rooms"
	"github.com/kagami/kagami/netserver/rooms/roomstest"
)

func readyUp(t *testing.T, clients ...*roomstest.Client) {
	for _, c := range clients {
		require.NoError(t, c.SetReady(true))
	}
}

func TestARoomStartsWhenAllAreReadyAndAgainAfterReopen(t *testing.T) {
	var events []string
	w := newWorld(t, rooms.Config{Room: rooms.Settings{MinPlayers: 2}, Setup: func(r *rooms.Room) error {
		r.OnReadyUp(func(c *netserver.Conn, ready bool) { events = append(events, fmt.Sprint(c.Session(), " ", ready)) })
		r.OnStart(func() {
			events = append(events, "start")
			assert.NoError(t, r.Broadcast(Say{"go"}))
		})
		return nil
	}})
	ann, r := w.create("ann", lobby.Options{})
	var heard []string
	ann.OnStart(func() { heard = append(heard, "start") })
	netclient.Handle(ann.Room, func(m Say) { heard = append(heard, m.Text) })

	readyUp(t, ann, ann)
	w.Step(2)
	assert.False(t, r.Info().Started, "one is too few")
	bob := w.join("bob", r)
	assert.Equal(t, 1, bob.Info().Ready)
	assert.True(t, r.HasReadiedUp(ann.Conn()))
	assert.False(t, r.HasReadiedUp(bob.Conn()))
	readyUp(t, bob)
	w.Step(1)
	assert.Equal(t, lobby.Info{ID: r.Info().ID, Seats: 8, Players: 2, Ready: 2, Locked: true, Started: true}, ann.Info())

	require.NoError(t, bob.SetReady(false)) // too late
	w.Step(1)
	r.Start()
	r.Reopen()
	w.Step(2)
	assert.Equal(t, lobby.Info{ID: r.Info().ID, Seats: 8, Players: 2}, ann.Info())
	readyUp(t, ann, bob)
	w.Step(1)
	assert.Equal(t, []string{"ann true", "bob true", "start", "ann false", "bob false", "ann true", "bob true", "start"}, events)
	assert.Equal(t, []string{"start", "go", "start", "go"}, heard)
}

func TestByDefaultARoomStartsFull(t *testing.T) {
	w := newWorld(t, seats(2))
	ann, r := w.create("ann", lobby.Options{})
	readyUp(t, ann)
	w.Step(2)
	assert.False(t, r.Info().Started)
	ann.Leave()
	bob, r := w.create("bob", lobby.Options{})
	readyUp(t, bob, w.join("cat", r))
	w.Step(1)
	assert.True(t, r.Info().Started)
}

func TestTheStartWaitsForEverySeat(t *testing.T) {
	for name, holdUp := range map[string]func(w *world, r *rooms.Room) (release func()){
		"one that is reserved": func(w *world, r *rooms.Room) func() {
			late := w.reserve("late", r)
			return func() { late.Paused = false; late.Leave() }
		},
		"one whose player is not ready": func(w *world, r *rooms.Room) func() { return w.join("idle", r).Leave },
		"one whose client is loading": func(w *world, r *rooms.Room) func() {
			c := w.Connect(netclient.Config{ManualReady: true})
			c.Join(r.Info().ID)
			w.entered(c)
			readyUp(w.t, c)
			return func() { require.NoError(w.t, c.Room.Ready()) }
		},
		"one that is interrupted": func(w *world, r *rooms.Room) func() {
			c := w.join("away", r)
			readyUp(w.t, c)
			w.Step(1)
			c.CutLink()
			w.StepFor(4 * time.Second)
			return c.RestoreLink
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, rooms.Config{Room: rooms.Settings{MinPlayers: 1, Server: netserver.Config{ResumeWindow: time.Minute}}})
			ann, r := w.create("ann", lobby.Options{})
			release := holdUp(w, r)
			readyUp(t, ann)
			w.Step(5)
			require.False(t, r.Info().Started)
			release()
			w.StepFor(3 * time.Second)
			assert.True(t, r.Info().Started)
		})
	}
}

func TestAPlayerWhoKeepsOthersWaitingIsKicked(t *testing.T) {
	w := newWorld(t, rooms.Config{Room: rooms.Settings{MinPlayers: 2, ReadyUpTimeout: 2 * time.Second}})
	idle, r := w.create("idle", lobby.Options{})
	w.StepFor(5 * time.Second)
	bob := w.join("bob", r)
	readyUp(t, bob)
	w.StepFor(1800 * time.Millisecond)
	require.True(t, idle.Room.IsConnected(), "the time counts from when there were enough players")
	w.StepFor(300 * time.Millisecond)
	requireKicked(t, idle, lobby.ErrNotReady)
	assert.Equal(t, lobby.Info{ID: r.Info().ID, Seats: 8, Players: 1, Ready: 1}, bob.Info())
}

func TestALateComerHearsTheStart(t *testing.T) {
	w := newWorld(t, rooms.Config{})
	_, r := w.create("ann", lobby.Options{})
	r.Start()
	r.SetLocked(false)
	c, starts := w.login("bob"), 0
	c.OnStart(func() { starts++ })
	c.JoinOrCreate(lobby.Options{})
	assert.Same(t, r, w.entered(c))
	assert.Equal(t, 1, starts)
}

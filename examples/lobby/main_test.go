package main

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/rooms"
	"github.com/kagami/kagami/netserver/rooms/roomstest"
	"github.com/kagami/kagami/transport/memory"
)

func TestEveryBotGetsARaceAndNoRoomIsLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		listener := memory.Listen()
		r, err := runOn(t.Context(), listener, listener.Dialer(), options{bots: 11, duration: 3 * time.Second})
		require.NoError(t, err)
		require.NoError(t, r.verdict())
		assert.GreaterOrEqual(t, r.Matches, int64(3))
	})
}

func TestBotsWithNoTimeAreStranded(t *testing.T) {
	r, err := run(t.Context(), options{bots: 3, duration: time.Nanosecond})
	require.NoError(t, err)
	assert.ErrorContains(t, r.verdict(), "3 bots never got a game")
	var out strings.Builder
	require.NoError(t, r.print(&out, true))
	assert.JSONEq(t, `{"matches": 0, "stranded": 3, "rooms_left": 0}`, out.String())
}

func TestFlagsAreChecked(t *testing.T) {
	assert.NoError(t, check(maxBots, time.Second, nil))
	assert.ErrorContains(t, check(-1, time.Second, nil), "-bots")
	assert.ErrorContains(t, check(1, 0, nil), "-duration")
	assert.ErrorContains(t, check(1, time.Second, []string{"true"}), "unexpected argument")
}

func TestALoneRunnerStartsAfterASecond(t *testing.T) {
	schema, err := newSchema()
	require.NoError(t, err)
	world := roomstest.New(t, schema, rooms.Config{
		Lobby: netserver.Config{Authenticate: logIn},
		Setup: func(r *rooms.Room) error { setUpRace(r); return nil },
	})
	ann := world.Connect(netclient.Config{Credentials: []byte("ann")})
	ann.JoinOrCreate(lobby.Options{})
	room, err := ann.Await()
	require.NoError(t, err)

	require.NoError(t, ann.SetReady(true))
	world.Step(1)
	assert.False(t, room.Info().Started)
	world.StepFor(time.Second)
	assert.True(t, ann.Info().Started)
}

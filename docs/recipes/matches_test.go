package recipes

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netclient/roomclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/rooms"
	"github.com/kagami/kagami/netserver/rooms/roomstest"
)

type Fighter struct {
	identity.Identity
	Score identity.Var[int32]
}

type MatchOver struct{ Winner identity.NetID }

func setUpMatch(r *rooms.Room) error {
	r.OnJoin(func(c *netserver.Conn) error { return r.AddPlayerForConnection(c, &Fighter{}) })
	r.OnStart(func() {
		for f := range netserver.Objects[*Fighter](r.Server) {
			f.Score.Set(0)
		}
	})
	r.OnUpdate(func(time.Duration) {
		if !r.Info().Started {
			return
		}
		for f := range netserver.Objects[*Fighter](r.Server) {
			if f.Score.Get() >= 3 || r.Info().Players == 1 {
				_ = r.Broadcast(MatchOver{Winner: f.NetID()}) // it fails only for an unregistered type
				r.Reopen()
				return
			}
		}
	})
	return nil
}

func findMatch(cl *roomclient.Client, show func(string)) {
	cl.OnEnter(func(_ lobby.Info, err error) {
		if err == nil {
			err = cl.SetReady(true)
		}
		if err != nil {
			show("No match: " + err.Error())
		}
	})
	cl.OnStart(func() { show("Fight!") })
	netclient.Handle(cl.Room, func(m MatchOver) {
		if me, ok := cl.Room.LocalPlayer().(*Fighter); ok && me.NetID() == m.Winner {
			show("You win")
		} else {
			show("You lose")
		}
	})
	cl.JoinOrCreate(lobby.Options{Data: map[string]string{"mode": "duel"}})
}

func TestADuelARematchAndAWalkover(t *testing.T) {
	config := rooms.Config{
		Room:  rooms.Settings{Seats: 2, ReadyUpTimeout: 30 * time.Second},
		Setup: setUpMatch,
	}
	world := roomstest.New(t, newSchema(t), config)
	var clients [3]*roomstest.Client
	var shown [3][]string
	var seated [3]*rooms.Room
	for i := range clients {
		clients[i] = world.Connect(netclient.Config{})
		findMatch(clients[i].Client, func(text string) { shown[i] = append(shown[i], text) })
		var err error
		seated[i], err = clients[i].Await()
		require.NoError(t, err)
	}
	require.Same(t, seated[0], seated[1])
	require.NotSame(t, seated[0], seated[2])
	ann, bob := clients[0], clients[1]

	world.Step(3)
	ann.Conn().Player().(*Fighter).Score.Set(3)
	world.Step(3)
	require.NoError(t, errors.Join(ann.SetReady(true), bob.SetReady(true)))
	world.Step(3)
	ann.Leave()
	world.Step(5)
	require.Equal(t, [3][]string{{"Fight!", "You win", "Fight!"}, {"Fight!", "You lose", "Fight!", "You win"}}, shown)
}

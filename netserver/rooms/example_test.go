package rooms_test

import (
	"context"
	"fmt"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netclient/roomclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/rooms"
	"github.com/kagami/kagami/transport/kcp"
)

type Duelist struct{ identity.Identity }

func Example() {
	schema := message.NewSchema()
	check(identity.Register[Duelist](schema, "duelist"))

	srv, err := rooms.New(schema, rooms.Config{
		Room: rooms.Settings{Seats: 2},
		Setup: func(r *rooms.Room) error {
			r.OnJoin(func(c *netserver.Conn) error { return r.AddPlayerForConnection(c, &Duelist{}) })
			r.OnStart(func() { fmt.Println("a duel starts on", r.Info().Data["map"]) })
			return nil
		},
	})
	check(err)
	listener, err := kcp.Listen("127.0.0.1:0")
	check(err)
	srv.Accept(listener)

	var clients []*roomclient.Client
	for range 2 {
		cl, err := roomclient.New(schema, netclient.Config{})
		check(err)
		cl.OnEnter(func(_ lobby.Info, err error) {
			check(err)
			check(cl.SetReady(true))
		})
		check(cl.Connect(kcp.Dialer(listener.Addr().String())))
		cl.JoinOrCreate(lobby.Options{Data: map[string]string{"map": "bridge"}})

		defer cl.Close()
		cl.OnStart(srv.Close)
		clients = append(clients, cl)
	}

	check(srv.Run(context.Background(), func(time.Duration) {
		for _, cl := range clients {
			check(cl.Tick())
		}
	}))
	// Output: a duel starts on bridge
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

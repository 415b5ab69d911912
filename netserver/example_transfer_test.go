package netserver_test

import (
	"fmt"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport/memory"
)

type Traveller struct {
	identity.Identity
	Gold identity.Var[int32]
}

func ExampleServer_TransferTo() {
	schema := message.NewSchema()
	check(identity.Register[Traveller](schema, "traveller"))
	listener := memory.Listen()
	defer listener.Close()

	town, err := netserver.New(schema, netserver.Config{IDs: netserver.IDRange{First: 1, Last: 1 << 32}})
	check(err)
	cave, err := netserver.New(schema, netserver.Config{IDs: netserver.IDRange{First: 1<<32 + 1, Last: 2 << 32}})
	check(err)
	servers := map[string]*netserver.Server{"town": town, "cave": cave}
	go func() {
		_ = netserver.Route(listener, netserver.Limits{}, func(route string) *netserver.Server { return servers[route] })
	}()
	defer town.Close()
	defer cave.Close()

	town.OnJoin(func(c *netserver.Conn) error {
		player := &Traveller{}
		player.Gold.Set(12)
		check(town.AddPlayerForConnection(c, player))
		return town.TransferTo(c, cave, "cave", func(err error) {
			if err != nil {
				fmt.Println("the transfer failed:", err)
			}
		})
	})
	cave.OnArrive(func(c *netserver.Conn) {
		fmt.Println("a traveller arrives with", c.Player().(*Traveller).Gold.Get(), "gold")
	})

	cl, err := netclient.New(schema, netclient.Config{Route: "town"})
	check(err)
	arrived := false
	cl.OnTransfer(func() { arrived = true })
	check(cl.Connect(listener.Dialer()))
	defer cl.Close()
	for !arrived {
		check(town.Tick(nil))
		check(cave.Tick(nil))
		check(cl.Tick())
		time.Sleep(time.Millisecond) // as a game waits for its next frame; Route runs meanwhile
	}
	// Output: a traveller arrives with 12 gold
}

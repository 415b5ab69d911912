// Hello runs a server, a KCP client and a host client, and walks a wolf past both players.
package main

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/kcp"
)

type Player struct{ identity.Identity }

type Wolf struct {
	identity.Identity
	Mood identity.Var[string]
}

func main() {
	schema := message.NewSchema()
	check(identity.Register[Player](schema, "player"))
	check(identity.Register[Wolf](schema, "wolf"))

	srv, err := netserver.New(schema, netserver.Config{Interest: interest.Distance(10)})
	check(err)
	srv.OnJoin(func(c *netserver.Conn) error { return srv.AddPlayerForConnection(c, &Player{}) })
	listener, err := kcp.Listen("127.0.0.1:0")
	check(err)
	srv.Accept(listener)
	wolf := &Wolf{}
	check(wolf.SetPosition(identity.Vec3{X: -20}))
	check(srv.Spawn(wolf))

	join := func(name string, dialer transport.Dialer) *netclient.Client {
		cl, err := netclient.New(schema, netclient.Config{})
		check(err)
		netclient.OnSpawn(cl, func(w *Wolf) {
			fmt.Printf("%s sees a wolf at x=%.0f\n", name, w.Position().X)
			netclient.OnChange(cl, &w.Mood, func(_, mood string) { fmt.Println(name, "sees it turn", mood) })
		})
		netclient.OnDespawn(cl, func(_ *Wolf, why netclient.Departure) { fmt.Println(name, "loses it:", why) })
		check(cl.Connect(dialer))
		return cl
	}
	remote, host := join("remote", kcp.Dialer(listener.Addr().String())), join("host", srv.Host())
	defer remote.Close()

	check(srv.Run(context.Background(), func(dt time.Duration) {
		check(remote.Tick())
		check(host.Tick())
		check(wolf.SetPosition(wolf.Position().Add(identity.Vec3{X: 15 * dt.Seconds()})))
		if x := wolf.Position().X; x > 20 {
			srv.Close()
		} else if x > 0 {
			wolf.Mood.Set("hungry")
		}
	}))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

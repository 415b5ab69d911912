package netserver_test

import (
	"fmt"
	"log"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

func ExampleConn_Rewind() {
	type Soldier struct{ identity.Identity }
	type Shoot struct{ Direction identity.Vec3 }
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	schema := message.NewSchema()
	check(identity.Register[Soldier](schema, "soldier"))
	check(message.Register[Shoot](schema, "shoot"))
	srv, err := netserver.New(schema, netserver.Config{})
	check(err)
	defer srv.Close()

	check(netserver.KeepHistory[*Soldier](srv))
	netserver.HandleCommand(srv, func(c *netserver.Conn, shooter *Soldier, m Shoot) error {
		const reach, radius = 100, 0.5
		for hit := range c.Rewind().Along(shooter.Position(), m.Direction, reach, radius) {
			fmt.Println("hit soldier", hit.Object.(*Soldier).NetID(), "at", hit.Position)
			break // the nearest stops the bullet
		}
		return nil
	})

	enemy := &Soldier{}
	check(enemy.SetPosition(identity.Vec3{Z: 10}))
	check(srv.Spawn(enemy))
	srv.OnJoin(func(c *netserver.Conn) error { return srv.AddPlayerForConnection(c, &Soldier{}) })
	cl, err := netclient.New(schema, netclient.Config{})
	check(err)
	defer cl.Close()
	check(cl.Connect(srv.Host()))
	for cl.LocalPlayer() == nil {
		check(srv.Tick(nil))
		check(cl.Tick())
	}

	// The enemy has gone by the time of the shot, but the client has yet to draw that.
	check(enemy.Teleport(identity.Vec3{X: 50}))
	check(srv.Tick(nil))
	check(cl.Command(cl.LocalPlayer(), Shoot{Direction: identity.Vec3{Z: 1}}))
	check(srv.Tick(nil))
	// Output: hit soldier 1 at {0 0 10}
}

// Stealth shows a custom interest manager: walls block sight, and a thief who sneaks is
// noticed only from close by. It prints what a guard's client sees as a scene plays out.
package main

import (
	"fmt"
	"log"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

// newVault returns a wall along x=5, and the open door in its middle.
func newVault() (walls []*wall, door *wall) {
	at := func(z float64) identity.Vec3 { return identity.Vec3{X: 5, Z: z} }
	door = &wall{from: at(-1), to: at(1), open: true}
	return []*wall{{from: at(-20), to: at(-1)}, door, {from: at(1), to: at(20)}}, door
}

func newSchema() *message.Schema {
	schema := message.NewSchema()
	check(identity.Register[Person](schema, "person"))
	return schema
}

func main() {
	schema := newSchema()
	walls, door := newVault()
	srv, err := netserver.New(schema, netserver.Config{Interest: newManager(walls)})
	check(err)
	defer srv.Close()

	guard, thief := &Person{}, &Person{}
	guard.Name.Set("guard")
	thief.Name.Set("thief")
	srv.OnJoin(func(c *netserver.Conn) error { return srv.AddPlayerForConnection(c, guard) })

	cl, err := netclient.New(schema, netclient.Config{})
	check(err)
	defer cl.Close()
	netclient.OnSpawn(cl, func(p *Person) { fmt.Println("  in sight:", p.Name.Get()) })
	netclient.OnDespawn(cl, func(p *Person, why netclient.Departure) {
		if why == netclient.LeftView {
			fmt.Println("  out of sight:", p.Name.Get())
		}
	})
	check(cl.Connect(srv.Host()))

	tick := func() {
		check(srv.Tick(nil))
		check(cl.Tick())
	}
	play := func(event string, change func()) {
		fmt.Println(event)
		change()
		tick()
	}
	walkTo := func(x, z float64) { check(thief.SetPosition(identity.Vec3{X: x, Z: z})) }

	fmt.Println("The guard comes on duty.")
	for !guard.IsSpawned() {
		tick()
	}
	play("A thief hides behind the wall.", func() {
		walkTo(10, 8)
		check(srv.Spawn(thief))
	})
	play("The thief passes the open door.", func() { walkTo(10, 0) })
	play("The door closes. Nobody moves.", func() { door.open = false })
	play("The door opens.", func() { door.open = true })
	play("The thief starts to sneak.", func() { thief.Sneaking.Set(true) })
	play("The thief comes too close.", func() { walkTo(2, 0) })
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

package netserver_test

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
)

type Player struct {
	identity.Identity
	Health identity.Var[int32]
}

type Monster struct{ identity.Identity }

type Drink struct{}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// newServer returns a server that gives each client a player.
func newServer() (*netserver.Server, *message.Schema) {
	schema := message.NewSchema()
	check(identity.Register[Player](schema, "player"))
	check(identity.Register[Monster](schema, "monster"))
	check(message.Register[Drink](schema, "drink"))
	srv, err := netserver.New(schema, netserver.Config{Interest: interest.Distance(10)})
	check(err)
	srv.OnJoin(func(c *netserver.Conn) error { return srv.AddPlayerForConnection(c, &Player{}) })
	return srv, schema
}

// joinHost connects a client, and returns it with a function that plays one tick on both sides.
func joinHost(srv *netserver.Server, schema *message.Schema) (cl *netclient.Client, tick func()) {
	cl, err := netclient.New(schema, netclient.Config{})
	check(err)
	check(cl.Connect(srv.Host()))
	tick = func() {
		check(srv.Tick(nil))
		check(cl.Tick())
	}
	for cl.LocalPlayer() == nil {
		tick()
	}
	return cl, tick
}

// A player who hosts the game drinks a potion, by the same command as a remote one would.
func ExampleServer_Host() {
	srv, schema := newServer()
	netserver.HandleCommand(srv, func(_ *netserver.Conn, p *Player, _ Drink) error {
		p.Health.Set(p.Health.Get() + 25)
		return nil
	})

	cl, err := netclient.New(schema, netclient.Config{})
	check(err)
	netclient.OnSpawn(cl, func(p *Player) {
		netclient.OnChange(cl, &p.Health, func(old, now int32) {
			fmt.Println("health goes from", old, "to", now)
			srv.Close()
		})
		if cl.Owns(p) {
			check(cl.Command(p, Drink{}))
		}
	})
	check(cl.Connect(srv.Host()))
	defer cl.Close()

	check(srv.Run(context.Background(), func(time.Duration) {
		check(cl.Tick())
	}))
	// Output: health goes from 0 to 25
}

func ExampleServer_Do() {
	srv, _ := newServer()
	go func() { // an admin console, say
		check(srv.Do(func() {
			check(srv.Spawn(&Monster{}))
			srv.Close()
		}))
	}()
	netserver.OnSpawn(srv, func(m *Monster) { fmt.Println("monster", m.NetID(), "appears") })
	check(srv.Run(context.Background(), nil))
	// Output: monster 1 appears
}

func ExampleOnChange() {
	srv, _ := newServer()
	defer srv.Close()

	netserver.OnSpawn(srv, func(p *Player) {
		netserver.OnChange(srv, &p.Health, func(_, now int32) {
			if now <= 0 {
				check(srv.Destroy(p))
			}
		})
	})

	p := &Player{}
	check(srv.Spawn(p))
	p.Health.Set(-5)
	fmt.Println("spawned:", p.IsSpawned())
	// Output: spawned: false
}

func ExampleServer_OnDisconnect() {
	srv, schema := newServer()
	defer srv.Close()

	srv.OnDisconnect(func(c *netserver.Conn, reason error) {
		if p, ok := c.Player().(*Player); ok {
			fmt.Println("saving health", p.Health.Get(), "after:", reason)
		}
	})

	cl, _ := joinHost(srv, schema)
	cl.LocalPlayer().(*Player).Health.Set(80)
	cl.Close()
	check(srv.Tick(nil))
	// Output: saving health 80 after: connection closed
}

// A pool may reset an object and spawn it again in the tick that unspawned it.
func ExampleServer_Unspawn() {
	srv, schema := newServer()
	defer srv.Close()
	cl, tick := joinHost(srv, schema)
	netclient.OnSpawn(cl, func(*Monster) { fmt.Println("spawned") })
	netclient.OnDespawn(cl, func(_ *Monster, why netclient.Departure) { fmt.Println(why) })
	monster := &Monster{}
	check(srv.Spawn(monster))
	tick()

	check(srv.Unspawn(monster))
	*monster = Monster{}
	check(srv.Spawn(monster))
	tick()
	// Output:
	// spawned
	// unspawned
	// spawned
}

func ExampleWatch() {
	srv, schema := newServer()
	defer srv.Close()
	dragon := &Monster{}
	check(srv.Spawn(dragon))
	_, err := netserver.Watch(srv, dragon,
		func(*Player) { fmt.Println("the dragon wakes") },
		func(*Player) { fmt.Println("the dragon sleeps") })
	check(err)

	_, tick := joinHost(srv, schema)
	check(dragon.SetPosition(identity.Vec3{X: 50}))
	tick()
	// Output:
	// the dragon wakes
	// the dragon sleeps
}

func ExampleServer_Within() {
	srv, _ := newServer()
	defer srv.Close()
	for _, x := range []float64{2, 40} {
		m := &Monster{}
		check(m.SetPosition(identity.Vec3{X: x}))
		check(srv.Spawn(m))
	}
	for o := range srv.Within("", identity.Vec3{}, 5) {
		fmt.Println("the blast kills the one at", identity.Of(o).Position())
		check(srv.Destroy(o))
	}
	// Output: the blast kills the one at {2 0 0}
}

package interest_test

import (
	"fmt"
	"log"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
)

type Unit struct {
	identity.Identity
	Name  string
	Party identity.Var[int64]
}

func must(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func newServer(m interest.Manager) *netserver.Server {
	schema := message.NewSchema()
	must(identity.Register[Unit](schema, "unit"))
	srv, err := netserver.New(schema, netserver.Config{Interest: m})
	must(err)
	return srv
}

func spawnUnit(srv *netserver.Server, name string, x float64) *Unit {
	u := &Unit{Name: name}
	must(u.SetPosition(identity.Vec3{X: x}))
	must(srv.Spawn(u))
	return u
}

func printSeen(srv *netserver.Server, viewer *Unit) {
	for o := range srv.SeenBy(viewer) {
		fmt.Println(o.(*Unit).Name)
	}
}

// In this MMO a player sees its neighbours, and its party anywhere in the scene.
func Example() {
	party := interest.Groups(func(o *identity.Identity) interest.Key {
		if u, ok := o.Object().(*Unit); ok {
			return interest.Key{X: u.Party.Get()}
		}
		return interest.Key{} // in no party
	}, nil)
	manager := interest.All(interest.Scene(), interest.Any(interest.SpatialHash(50), party))

	srv := newServer(manager)
	defer srv.Close()
	knight, healer := spawnUnit(srv, "knight", 0), spawnUnit(srv, "healer", 900)
	knight.Party.Set(1)
	healer.Party.Set(1)
	spawnUnit(srv, "wolf", 60)
	spawnUnit(srv, "distant bear", 900)
	printSeen(srv, knight)
	// Unordered output:
	// knight
	// healer
	// wolf
}

func ExampleSharedVision() {
	srv := newServer(interest.SharedVision(interest.Distance(12)))
	defer srv.Close()
	hero, ward := spawnUnit(srv, "hero", 0), spawnUnit(srv, "ward", 100)
	for _, u := range []*Unit{hero, ward} {
		u.SetTeam(1)
		u.SetLookout(true)
	}
	spawnUnit(srv, "enemy by the ward", 105).SetTeam(2)
	spawnUnit(srv, "enemy in the fog", 50).SetTeam(2)
	printSeen(srv, hero)
	// Unordered output:
	// hero
	// ward
	// enemy by the ward
}

// A monster needs no connection to notice who comes near.
func ExampleCrossList() {
	srv := newServer(interest.CrossList(20))
	defer srv.Close()
	ogre, knight := spawnUnit(srv, "ogre", 0), spawnUnit(srv, "knight", 30)
	stop, err := netserver.Watch(srv, ogre, func(u *Unit) {
		if u != ogre {
			fmt.Println("the ogre wakes: a", u.Name, "is at", u.Position().X)
		}
	}, nil)
	must(err)
	defer stop()
	for range 3 {
		must(knight.SetPosition(knight.Position().Add(identity.Vec3{X: -5})))
		must(srv.Tick(nil))
	}
	// Output:
	// the ogre wakes: a knight is at 20
}

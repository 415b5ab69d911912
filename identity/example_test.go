package identity_test

import (
	"encoding/json"
	"fmt"
	"log"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
)

type Item struct {
	Name  string
	Count int
}

type Stats struct {
	Health identity.Var[int32] `sync:"name=hp"`
	Mana   identity.Var[int32] `sync:"team"`
}

type Player struct {
	identity.Identity `sync:"client"` // its owner moves it

	Name   identity.Var[string]
	Stats  Stats                 // "Stats.hp" and "Stats.Mana" on the wire
	Bag    identity.List[Item]   `sync:"owner"`
	Aim    identity.Var[float32] `sync:"client"`
	Target identity.Var[identity.Ref[*Player]]

	Cooldown int // a plain field is not sent
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func newServer() *netserver.Server {
	schema := message.NewSchema()
	check(identity.Register[Player](schema, "player"))
	srv, err := netserver.New(schema, netserver.Config{})
	check(err)
	return srv
}

// An object's setters work before it is spawned.
func Example() {
	srv := newServer()
	defer srv.Close()

	p := &Player{}
	p.Name.Set("Ada")
	p.Stats.Health.Set(100)
	check(p.SetPosition(identity.Vec3{X: 3, Z: 4}))
	check(srv.Spawn(p))

	fmt.Println(p.NetID(), p.Name.Get(), p.Position())
	// Output: 1 Ada {3 0 4}
}

func ExampleRegister() {
	type Wizard struct {
		identity.Identity
		Spells identity.Set[string] `sync:"private"`
	}
	fmt.Println(identity.Register[Wizard](message.NewSchema(), "wizard"))
	// Output: kagami: registering *identity_test.Wizard as "wizard": field Spells: unknown sync option "private": use owner, team, client, predicted, interpolate, save, nosave, name=... or -
}

func ExampleList() {
	srv, p := newServer(), &Player{}
	defer srv.Close()
	check(srv.Spawn(p))

	netserver.OnEdit(srv, &p.Bag, func(e identity.Edit[int, Item]) {
		fmt.Println("slot", e.Key, "from", e.Old.Count, "to", e.New.Count)
	})
	p.Bag.Append(Item{Name: "arrow", Count: 20})
	p.Bag.Update(0, func(item *Item) { item.Count-- })
	p.Bag.Delete(0)
	// Output:
	// slot 0 from 0 to 20
	// slot 0 from 20 to 19
	// slot 0 from 19 to 0
}

func ExampleList_Set() {
	type Ring struct{ Mods map[string]int }
	var jewels struct{ Rings identity.List[Ring] }
	jewels.Rings.Append(Ring{Mods: map[string]int{}})

	ring := jewels.Rings.At(0)
	ring.Mods["fire"] = 2
	jewels.Rings.Set(0, ring)
	fmt.Println(jewels.Rings)
	// Output: [{map[fire:2]}]
}

func Example_prefab() {
	srv := newServer()
	defer srv.Close()

	var prefab Player
	prefab.Bag.Append(Item{Name: "arrow", Count: 20})
	a, b := prefab, prefab
	check(srv.Spawn(&a))
	check(srv.Spawn(&b))
	a.Bag.Delete(0) // b and prefab keep their arrows
	fmt.Println(a.Bag, b.Bag, prefab.Bag)
	// Output: [] [{arrow 20}] [{arrow 20}]
}

func Example_json() {
	p := &Player{}
	p.Name.Set("Ada")
	p.Bag.Append(Item{Name: "arrow", Count: 20})

	saved, err := json.Marshal(p)
	check(err)
	var loaded Player
	check(json.Unmarshal(saved, &loaded))
	fmt.Println(loaded.Name, loaded.Bag)
	// Output: Ada [{arrow 20}]
}

func ExampleRef() {
	srv, hunter, prey := newServer(), &Player{}, &Player{}
	defer srv.Close()
	prey.Name.Set("Bo")
	check(srv.Spawn(prey))

	hunter.Target.Set(identity.RefTo(prey))
	if target, ok := hunter.Target.Get().Get(srv); ok { // on a client, pass the client
		fmt.Println("hunting", target.Name.Get())
	}

	check(srv.Destroy(prey))
	_, ok := hunter.Target.Get().Get(srv)
	fmt.Println("still there:", ok)
	// Output:
	// hunting Bo
	// still there: false
}

// Of reaches the methods that a field of the same name hides.
func ExampleOf() {
	type Footballer struct {
		identity.Identity
		Position identity.Var[string]
	}
	f := &Footballer{}
	f.Position.Set("keeper")
	check(f.SetPosition(identity.Vec3{X: -50}))
	fmt.Println(f.Position.Get(), "at", identity.Of(f).Position())
	// Output: keeper at {-50 0 0}
}

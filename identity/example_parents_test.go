package identity_test

import (
	"errors"
	"fmt"
	"log"
	"math"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
)

func ExampleIdentity_SetParent() {
	type Prop struct{ identity.Identity }
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	schema := message.NewSchema()
	check(identity.Register[Prop](schema, "prop"))
	srv, err := netserver.New(schema, netserver.Config{})
	check(err)
	defer srv.Close()
	ferry, crate := new(Prop), new(Prop)
	check(errors.Join(srv.Spawn(ferry), srv.Spawn(crate)))

	check(crate.SetParent(ferry))
	check(crate.SetLocalPosition(identity.Vec3{Z: 2}))

	check(ferry.SetPosition(identity.Vec3{X: 10}))
	check(ferry.SetYaw(math.Pi / 2))
	fmt.Printf("%.0f\n", crate.Position().X) // 12

	// Output: 12
}

package netserver_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
)

func ExampleSetTypeRate() {
	type (
		Bird struct{ identity.Identity }
		Boss struct{ identity.Identity }
		Ball struct{ identity.Identity }
	)
	schema := message.NewSchema()
	err := errors.Join(identity.Register[Bird](schema, "bird"), identity.Register[Boss](schema, "boss"), identity.Register[Ball](schema, "ball"))
	if err != nil {
		log.Fatal(err)
	}
	config := netserver.Config{
		Rates: []netserver.Band{{Beyond: 20, Every: 4}, {Beyond: 40, Every: 8}},
	}
	srv, err := netserver.New(schema, config)
	if err != nil {
		log.Fatal(err)
	}
	defer srv.Close()

	boss, ball := new(Boss), new(Ball)
	fmt.Println(errors.Join(srv.Spawn(boss), srv.Spawn(ball)))
	err = errors.Join(
		netserver.SetTypeRate[*Bird](srv, netserver.Rate{Every: 16}),
		srv.SetRate(boss, netserver.Rate{Priority: 4}),
		srv.SetRate(ball, netserver.Rate{Exempt: true}),
	)
	fmt.Println(err)
	fmt.Println(srv.SetRate(ball, netserver.Rate{Every: 3}))
	// Output:
	// <nil>
	// <nil>
	// kagami: Rate.Every is 3, and must be 1, 2, 4, 8, 16, 32 or 64
}

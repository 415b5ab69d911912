package main

import (
	"errors"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
)

//go:generate go run github.com/kagami/kagami/netclient/codegen/kagamigen -namespace Ships -input Ship=Controls -cs ../../../../netclient/csharp/Tests~/Manual/Game.g.cs

type Ship struct {
	identity.Identity
	Hull  identity.Var[int32]
	Motto identity.Var[string]  `sync:"client"`
	Cargo identity.List[string] `sync:"owner"`
}

type (
	Controls struct{ X, Z float64 }
	Fire     struct{}
	Hit      struct{ Damage int32 }
	Buy      struct{ Item string }
	Receipt  struct{ Price int32 }
)

// Schema is that of the game in docs/csharp.md.
func Schema() (*message.Schema, error) {
	schema := message.NewSchema()
	return schema, errors.Join(
		identity.Register[Ship](schema, "ship"),
		message.Register[Fire](schema, "fire"), message.Register[Hit](schema, "hit"),
		message.Register[Buy](schema, "buy"), message.Register[Receipt](schema, "receipt"),
	)
}

// serve adds the rules. A ship that fires hits itself, and only rum is for sale.
func serve(server *netserver.Server) {
	netserver.Predict(server, func(ship *Ship, in Controls, dt time.Duration) {
		_ = ship.SetPosition(ship.Position().Add(identity.Vec3{X: in.X, Z: in.Z}.Scale(5 * dt.Seconds())))
	})
	netserver.HandleCommand(server, func(_ *netserver.Conn, ship *Ship, _ Fire) error {
		damage := int32(len(ship.Motto.Get()))
		ship.Hull.Set(ship.Hull.Get() - damage)
		return server.RPC(ship, Hit{Damage: damage})
	})
	netserver.HandleRequest(server, func(c *netserver.Conn, buy Buy, reply func(Receipt, error)) {
		ship, ok := c.Player().(*Ship)
		if !ok || buy.Item != "rum" {
			reply(Receipt{}, &message.Error{Code: 404, Text: "sold out"})
			return
		}
		ship.Cargo.Append(buy.Item)
		reply(Receipt{Price: 3}, nil)
	})
}

func join(server *netserver.Server) func(*netserver.Conn) error {
	return func(c *netserver.Conn) error {
		ship := new(Ship)
		ship.Hull.Set(100)
		return server.AddPlayerForConnection(c, ship)
	}
}

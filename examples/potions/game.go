package main

import (
	"errors"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
)

//go:generate go run github.com/kagami/kagami/netclient/codegen/kagamigen -namespace Potions -cs ../../netclient/csharp/Samples~/Potions/Game.g.cs

// A Player is what each client controls.
type Player struct {
	identity.Identity `sync:"client"` // its owner moves it

	Health identity.Var[int32]
}

// Drink is the command to drink a potion.
type Drink struct{}

// Drank is the RPC that tells everybody.
type Drank struct{ Amount int32 }

// Schema names the types, for the server and for kagamigen.
func Schema() (*message.Schema, error) {
	schema := message.NewSchema()
	return schema, errors.Join(
		identity.Register[Player](schema, "player"),
		message.Register[Drink](schema, "drink"),
		message.Register[Drank](schema, "drank"),
	)
}

func setUp(srv *netserver.Server) {
	srv.OnJoin(func(c *netserver.Conn) error {
		player := &Player{}
		player.Health.Set(40)
		return srv.AddPlayerForConnection(c, player)
	})
	netserver.HandleCommand(srv, func(_ *netserver.Conn, player *Player, _ Drink) error {
		amount := min(25, 100-player.Health.Get())
		player.Health.Set(player.Health.Get() + amount)
		return srv.RPC(player, Drank{Amount: amount})
	})
}

package servertest_test

import (
	"errors"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
)

type Player struct {
	identity.Identity
	Gold identity.Var[int] `sync:"owner"`
}

type Chest struct{ identity.Identity }

type Loot struct{}

func newSchema() *message.Schema {
	schema := message.NewSchema()
	if err := errors.Join(
		identity.Register[Player](schema, "player"),
		identity.Register[Chest](schema, "chest"),
		message.Register[Loot](schema, "loot"),
	); err != nil {
		panic(err)
	}
	return schema
}

func setUpGame(srv *netserver.Server) {
	srv.OnJoin(func(c *netserver.Conn) error { return srv.AddPlayerForConnection(c, &Player{}) })
	netserver.HandleObserverCommand(srv, func(c *netserver.Conn, chest *Chest, _ Loot) error {
		gold := &c.Player().(*Player).Gold
		gold.Set(gold.Get() + 10)
		return srv.Destroy(chest)
	})
}

func newWorld(t servertest.T) *servertest.World {
	world := servertest.New(t, newSchema(), netserver.Config{Interest: interest.Distance(20)})
	setUpGame(world.Server)
	return world
}

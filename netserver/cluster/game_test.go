package cluster_test

import (
	"context"
	"errors"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/cluster"
)

// The game of these tests has two zones, west and east, which meet at x = 100.
const (
	west, east = "0,0", "1,0"
	border     = 100
	startGold  = 100
)

type hero struct {
	identity.Identity
	Name   identity.Var[string]
	Gold   identity.Var[int32]
	Friend identity.Var[identity.Ref[*crate]]
	Speed  float64 `sync:"save"`
}

type crate struct {
	identity.Identity
	Gold  identity.Var[int32]
	Cargo identity.Var[[]byte] `sync:"save"`
	Speed float64              `sync:"save"`
}

type spark struct {
	identity.Identity `sync:"nosave"`
}

type (
	walk struct{ X float64 }
	note struct{ N int }
)

func newSchema() *message.Schema {
	s := message.NewSchema()
	if err := errors.Join(
		identity.Register[hero](s, "hero"), identity.Register[crate](s, "crate"), identity.Register[spark](s, "spark"),
		identity.Register[drone](s, "drone"),
		message.Register[walk](s, "walk"), message.Register[note](s, "note"),
		message.Register[pay](s, "pay"), message.Register[loot](s, "loot"),
	); err != nil {
		panic(err)
	}
	return s
}

// schemaWith returns a schema of one type.
func schemaWith[T any, P interface {
	*T
	identity.Object
}](name string) *message.Schema {
	s := message.NewSchema()
	if err := identity.Register[T, P](s, name); err != nil {
		panic(err)
	}
	return s
}

func authenticate(_ context.Context, login netserver.Login) (any, error) {
	if len(login.Credentials) == 0 {
		return nil, nil //nolint:nilnil // a guest
	}
	return string(login.Credentials), nil
}

func moveTo(o identity.Object, x float64) error {
	return identity.Of(o).SetPosition(identity.Vec3{X: x})
}

// pace moves an object back and forth over the border.
func pace(o identity.Object, speed *float64, dt time.Duration) {
	x := identity.Of(o).Position().X
	if *speed == 0 {
		return
	} else if (x-border)**speed > 0 && max(x-border, border-x) > 8 {
		*speed = -*speed
	}
	_ = moveTo(o, x+*speed*dt.Seconds()) // it is in range
}

func setUpGame(z *cluster.Zone) {
	z.OnJoin(func(c *netserver.Conn) error {
		h := &hero{}
		name, _ := c.Session().(string)
		h.Name.Set(name)
		h.Gold.Set(startGold)
		return errors.Join(moveTo(h, border-10), z.AddPlayerForConnection(c, h))
	})
	netserver.HandleCommand(z.Server, func(_ *netserver.Conn, h *hero, m walk) error { return moveTo(h, m.X) })
	netserver.Handle(z.Server, func(c *netserver.Conn, m note) error { return z.Send(c, m) })
	z.OnUpdate(func(dt time.Duration) {
		for h := range netserver.Objects[*hero](z.Server) {
			pace(h, &h.Speed, dt)
		}
		for c := range netserver.Objects[*crate](z.Server) {
			pace(c, &c.Speed, dt)
		}
	})
}

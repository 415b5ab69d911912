package netclient_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
)

type Player struct {
	identity.Identity `sync:"client"`
	Arrows            identity.Var[int32]
	Bag               identity.List[string] `sync:"owner"`
}

type (
	Say      struct{ Text string }
	Shoot    struct{ Angle float32 }
	Shot     struct{ Angle float32 }
	Footstep struct{}
	Buy      struct{ Item string }
	Receipt  struct{ Price int32 }
)

func gameSchema() *message.Schema {
	schema := message.NewSchema()
	check(errors.Join(
		identity.Register[Player](schema, "player"),
		message.Register[Say](schema, "say"),
		message.Register[Shoot](schema, "shoot"),
		message.Register[Shot](schema, "shot"),
		message.Register[Buy](schema, "buy"),
		message.Register[Receipt](schema, "receipt"),
		message.RegisterUnreliable[Footstep](schema, "footstep"),
	))
	return schema
}

// start returns a server that gives each client a player, and a client that is connecting to it.
func start(serverConfig netserver.Config, clientConfig netclient.Config) (*netserver.Server, *netclient.Client) {
	schema := gameSchema()
	srv, err := netserver.New(schema, serverConfig)
	check(err)
	srv.OnJoin(func(c *netserver.Conn) error {
		p := &Player{}
		p.Arrows.Set(3)
		return srv.AddPlayerForConnection(c, p)
	})
	listener := memory.Listen()
	srv.Accept(listener)

	cl, err := netclient.New(schema, clientConfig)
	check(err)
	check(cl.Connect(listener.Dialer()))
	return srv, cl
}

// play ticks both sides until the client's connection ends, and returns the reason.
func play(srv *netserver.Server, cl *netclient.Client) (reason error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	check(srv.Run(ctx, func(time.Duration) {
		if reason = cl.Tick(); reason != nil {
			srv.Close()
		}
	}))
	return reason
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func Example() {
	srv, cl := start(netserver.Config{}, netclient.Config{})

	netserver.HandleCommand(srv, func(_ *netserver.Conn, p *Player, m Shoot) error {
		if p.Arrows.Get() == 0 {
			return errors.New("out of arrows")
		}
		p.Arrows.Set(p.Arrows.Get() - 1)
		return srv.RPC(p, Shot(m))
	})

	netclient.OnSpawn(cl, func(p *Player) {
		netclient.OnChange(cl, &p.Arrows, func(old, now int32) { fmt.Println("arrows:", old, "to", now) })
		if cl.Owns(p) {
			check(cl.Command(p, Shoot{Angle: 1.5}))
		}
	})
	netclient.HandleRPC(cl, func(_ *Player, m Shot) {
		fmt.Println("an arrow flies at", m.Angle)
		cl.Close()
	})

	fmt.Println(play(srv, cl))
	// Output:
	// arrows: 3 to 2
	// an arrow flies at 1.5
	// connection closed
}

func ExampleHandle() {
	srv, cl := start(netserver.Config{}, netclient.Config{})

	netserver.Handle(srv, func(_ *netserver.Conn, m Say) error { return srv.Broadcast(m) })

	netclient.Handle(cl, func(m Say) { fmt.Printf("heard %q\n", m.Text) })
	cl.OnConnect(func() { check(cl.Send(Say{Text: "hello"})) })

	netclient.OnSpawn(cl, func(*Player) { cl.Close() })
	_ = play(srv, cl)
	// Output: heard "hello"
}

func ExampleRequest() {
	srv, cl := start(netserver.Config{}, netclient.Config{})

	netserver.HandleRequest(srv, func(_ *netserver.Conn, m Buy, reply func(Receipt, error)) {
		if m.Item != "rope" {
			reply(Receipt{}, &message.Error{Code: 404, Text: "not in stock"})
			return
		}
		reply(Receipt{Price: 12}, nil)
	})

	buy := func(item string) error {
		return netclient.Request(cl, Buy{Item: item}, func(r Receipt, err error) {
			if err != nil {
				fmt.Println("no", item+":", err)
				return
			}
			fmt.Println("a", item, "for", r.Price)
		})
	}

	cl.OnConnect(func() { check(errors.Join(buy("rope"), buy("dragon"))) })
	srv.OnJoin(func(c *netserver.Conn) error {
		c.Kick(0, "closing time")
		return nil
	})
	_ = play(srv, cl)
	// Output:
	// a rope for 12
	// no dragon: request failed with code 404: "not in stock"
}

func ExampleOnEdit() {
	srv, cl := start(netserver.Config{}, netclient.Config{})
	netserver.HandleCommand(srv, func(_ *netserver.Conn, p *Player, m Buy) error {
		p.Bag.Append(m.Item)
		return nil
	})

	netclient.OnLocalPlayer(cl, func(p *Player, local bool) {
		if !local {
			return
		}
		netclient.OnEdit(cl, &p.Bag, func(e identity.Edit[int, string]) {
			if e.Op == identity.Added {
				fmt.Println("slot", e.Key, "now holds a", e.New)
				cl.Close()
			}
		})
		check(cl.Command(p, Buy{Item: "rope"}))
	})
	_ = play(srv, cl)
	// Output: slot 0 now holds a rope
}

func ExampleClient_OnScene() {
	srv, cl := start(netserver.Config{}, netclient.Config{ManualReady: true})
	check(srv.ChangeSceneForAll("harbour"))

	cl.OnScene(func(scene string, ready func()) {
		fmt.Println("loading", scene)
		ready() // or in a later frame, once it is loaded
	})

	netclient.OnSpawn(cl, func(p *Player) {
		fmt.Println("standing in", p.Scene())
		cl.Close()
	})
	_ = play(srv, cl)
	// Output:
	// loading harbour
	// standing in harbour
}

func ExampleClient_Interpolated() {
	srv, cl := start(netserver.Config{}, netclient.Config{})
	srv.OnReady(func(c *netserver.Conn) { check(identity.Of(c.Player()).Teleport(identity.Vec3{X: 4})) })
	go func() { check(srv.Run(context.Background(), nil)) }()
	defer srv.Close()
	draw := func(position identity.Vec3, rotation identity.Quat) {
		fmt.Println(position, rotation)
		cl.Close()
	}

	for range time.Tick(time.Second / 144) {
		if cl.Tick() != nil {
			break
		}
		for p := range netclient.Objects[*Player](cl) {
			draw(cl.Interpolated(p))
		}
	}
	// Output: {4 0 0} {0 0 0 1}
}

func Example_login() {
	const codeBadToken = 401
	accounts := map[string]string{"f3a9c1": "archer"}
	config := netserver.Config{
		Authenticate: func(_ context.Context, login netserver.Login) (any, error) {
			name, ok := accounts[string(login.Credentials)]
			if !ok {
				return nil, netserver.Refuse(codeBadToken, "please sign in again")
			}
			return name, nil // from now on, the connection's Session
		},
	}
	err := play(start(config, netclient.Config{Credentials: []byte("expired")}))

	if closed, ok := errors.AsType[*transport.CloseError](err); ok && closed.Reason == transport.ErrRefused {
		fmt.Printf("refused with code %d: %q\n", closed.Code, closed.Text)
	}
	// Output: refused with code 401: "please sign in again"
}

func Example_ownerMoves() {
	srv, cl := start(netserver.Config{}, netclient.Config{})

	netserver.ValidateMove(srv, func(_ *netserver.Conn, _ *Player, to netserver.Move) bool {
		return to.Position.Within(identity.Vec3{}, 50) // the arena's wall
	})

	netserver.Handle(srv, func(c *netserver.Conn, m Say) error { return srv.Send(c, m) })
	netclient.OnSpawn(cl, func(p *Player) {
		check(p.SetPosition(identity.Vec3{X: 80}))
		fmt.Println("at once:", p.Position().X)
		check(cl.Send(Say{}))
	})
	netclient.Handle(cl, func(Say) {
		fmt.Println("a round trip later:", identity.Of(cl.LocalPlayer()).Position().X)
		cl.Close()
	})
	_ = play(srv, cl)
	// Output:
	// at once: 80
	// a round trip later: 0
}

// Command ferry serves the tests of the C# engine layer on loopback, until its input ends.
// It prints its address. Each client gets a sailor to move, and a ferry circles.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport/tcp"
)

//go:generate go run github.com/kagami/kagami/netclient/codegen/kagamigen -namespace Kagami.Tests.Ferries -cs ../../../../netclient/csharp/Tests~/Engine/Ferry.g.cs

type (
	// A Sailor is a client's player.
	Sailor struct {
		identity.Identity `sync:"client"`
	}
	// The Ferry is moved by the server.
	Ferry struct{ identity.Identity }

	// Order is a command: "board" the ferry, "recall" the sailor to x = 50, or "report".
	Order struct{ What string }
	// Report is the RPC that follows each order, with the server's local pose of the sailor.
	Report struct{ X, Y, Z, Yaw float64 }
)

// Schema names the types.
func Schema() (*message.Schema, error) {
	s := message.NewSchema()
	return s, errors.Join(
		identity.Register[Sailor](s, "sailor"), identity.Register[Ferry](s, "ferry"),
		message.Register[Order](s, "order"), message.Register[Report](s, "report"),
	)
}

func main() {
	schema, err := Schema()
	check(err)
	srv, err := netserver.New(schema, netserver.Config{})
	check(err)
	ferry := &Ferry{}
	check(srv.Spawn(ferry))
	srv.OnJoin(func(c *netserver.Conn) error { return srv.AddPlayerForConnection(c, &Sailor{}) })
	netserver.HandleCommand(srv, func(_ *netserver.Conn, sailor *Sailor, order Order) error {
		switch order.What {
		case "board":
			check(sailor.SetParent(ferry))
			check(errors.Join(sailor.SetLocalPosition(identity.Vec3{X: 2}), sailor.SetLocalYaw(0)))
		case "recall":
			check(sailor.Teleport(identity.Vec3{X: 50}))
		}
		at := sailor.LocalPosition()
		return srv.RPC(sailor, Report{at.X, at.Y, at.Z, sailor.LocalYaw()})
	})
	listener, err := tcp.Listen("127.0.0.1:0")
	check(err)
	srv.Accept(listener)
	fmt.Println(listener.Addr())

	ctx, stop := context.WithCancel(context.Background())
	go func() {
		defer stop()
		_, _ = io.Copy(io.Discard, os.Stdin)
	}()
	check(srv.Run(ctx, func(time.Duration) {
		angle := 2 * srv.Time().Seconds()
		check(errors.Join(ferry.SetPosition(identity.Vec3{X: 10 * math.Sin(angle), Z: 10 * math.Cos(angle)}), ferry.SetYaw(angle)))
	}))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

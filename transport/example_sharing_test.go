package transport_test

import (
	"context"
	"errors"
	"log"

	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport/kcp"
	"github.com/kagami/kagami/transport/ws"
)

// One world serves native clients and browsers.
func Example_severalTransports() {
	srv, err := netserver.New(message.NewSchema(), netserver.Config{})
	if err != nil {
		log.Fatal(err)
	}
	native, udpErr := kcp.Listen(":7777")
	browsers, tcpErr := ws.Listen(":7777")
	if err := errors.Join(udpErr, tcpErr); err != nil {
		log.Fatal(err)
	}
	srv.Accept(native)
	srv.Accept(browsers)
	log.Print(srv.Run(context.Background(), nil))
}

// Each room is a server with its own goroutine, and all share one port.
func Example_route() {
	schema, ctx := message.NewSchema(), context.Background()
	ln, err := kcp.Listen(":7777")
	if err != nil {
		log.Fatal(err)
	}
	rooms := map[string]*netserver.Server{}
	for _, name := range []string{"red", "blue"} {
		room, err := netserver.New(schema, netserver.Config{})
		if err != nil {
			log.Fatal(err)
		}
		rooms[name] = room
		go func() { log.Print(room.Run(ctx, nil)) }()
	}
	err = netserver.Route(ln, netserver.Limits{}, func(route string) *netserver.Server { return rooms[route] })
	log.Print(err)
}

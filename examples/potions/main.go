// Potions is the server of the Unity sample in docs/unity.md: a synced field, a command and an RPC.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport/kcp"
)

func main() {
	addr := flag.String("addr", "localhost:7777", "the UDP `host:port` to listen on; :7777 lets other machines join")
	flag.Parse()
	if err := run(*addr); err != nil {
		log.Fatal(err)
	}
}

func run(addr string) error {
	schema, err := Schema()
	if err != nil {
		return err
	}
	srv, err := netserver.New(schema, netserver.Config{})
	if err != nil {
		return err
	}
	setUp(srv)
	listener, err := kcp.Listen(addr)
	if err != nil {
		return err
	}
	srv.Accept(listener)
	fmt.Println("listening on", listener.Addr())

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	return srv.Run(ctx, nil)
}

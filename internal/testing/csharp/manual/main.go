// Manual serves the game of docs/csharp.md on loopback until its input ends. It prints the
// address of a plain server, and then that of a lobby.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/rooms"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/kcp"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	schema, err := Schema()
	if err != nil {
		return err
	}
	server, err := netserver.New(schema, netserver.Config{})
	if err != nil {
		return err
	}
	serve(server)
	server.OnJoin(join(server))
	lobby, err := rooms.New(schema, rooms.Config{Room: rooms.Settings{Seats: 2}, Setup: func(r *rooms.Room) error {
		serve(r.Server)
		r.OnJoin(join(r.Server))
		return nil
	}})
	if err != nil {
		return err
	}
	for _, accept := range []func(transport.Listener){server.Accept, lobby.Accept} {
		listener, err := kcp.Listen("127.0.0.1:0")
		if err != nil {
			return err
		}
		accept(listener)
		fmt.Printf("kcp://%s\n", listener.Addr())
	}

	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- server.Run(ctx, nil) }()
	go func() { stopped <- lobby.Run(ctx, nil) }()
	_, err = io.Copy(io.Discard, os.Stdin)
	stop()
	return errors.Join(err, <-stopped, <-stopped)
}

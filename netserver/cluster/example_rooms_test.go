package cluster_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netclient/roomclient"
	"github.com/kagami/kagami/netserver/cluster"
	"github.com/kagami/kagami/netserver/cluster/embedded"
	"github.com/kagami/kagami/netserver/rooms"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/kcp"
)

func Example_rooms() {
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	dir, err := os.MkdirTemp("", "rooms")
	check(err)
	defer os.RemoveAll(dir)
	server, err := embedded.Start(embedded.Config{Dir: dir, Logger: slog.New(slog.DiscardHandler)})
	check(err)
	defer server.Close()
	conn, err := nats.Connect(server.URL(), nats.MaxReconnects(-1))
	check(err)
	defer conn.Close()
	listener, err := kcp.Listen("127.0.0.1:0")
	check(err)
	schema := message.NewSchema()

	node, err := cluster.New(schema, cluster.Config{
		NATS:    conn,
		Address: listener.Addr().String(),
		Rooms:   &rooms.Config{Room: rooms.Settings{Seats: 2}},
	})
	check(err)
	node.Accept(listener)
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- node.Run(ctx) }()

	cl, err := roomclient.New(schema, netclient.Config{})
	check(err)
	cl.HandleTransfer(func(address string) ([]transport.Dialer, error) {
		return []transport.Dialer{kcp.Dialer(address)}, nil
	})
	cl.OnEnter(func(_ lobby.Info, err error) { check(err) })
	check(cl.Connect(kcp.Dialer(listener.Addr().String())))
	for cl.JoinOrCreate(lobby.Options{}); cl.Info().ID == ""; time.Sleep(10 * time.Millisecond) {
		check(cl.Tick())
	}
	fmt.Println(cl.Info().Players, "of", cl.Info().Seats)

	cl.Close()
	stop()
	check(<-ended)
	// Output: 1 of 2
}

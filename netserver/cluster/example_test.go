package cluster_test

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/cluster"
	"github.com/kagami/kagami/netserver/cluster/embedded"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/kcp"
)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// A hero walks east, from one zone into the next. Any number of processes could run this node.
func Example() {
	dir, err := os.MkdirTemp("", "world")
	must(err)
	defer os.RemoveAll(dir)
	schema := newSchema()

	broker, err := embedded.Start(embedded.Config{Dir: dir})
	must(err)
	defer broker.Close()
	conn, err := nats.Connect(broker.URL(), nats.MaxReconnects(-1))
	must(err)
	defer conn.Close()

	listener, err := kcp.Listen("127.0.0.1:0")
	must(err)
	node, err := cluster.New(schema, cluster.Config{
		NATS:       conn,
		Address:    listener.Addr().String(),
		Zones:      cluster.Grid("", 500, 2, 2),
		GhostRange: 100,
		Server:     netserver.Config{Authenticate: authenticate},
		Setup: func(z *cluster.Zone) error {
			z.OnJoin(func(c *netserver.Conn) error { return z.AddPlayerForConnection(c, &hero{}) })
			z.OnUpdate(func(dt time.Duration) {
				for h := range netserver.Objects[*hero](z.Server) {
					must(h.SetPosition(h.Position().Add(identity.Vec3{X: 1000 * dt.Seconds()})))
				}
			})
			return nil
		},
	})
	must(err)
	node.Accept(listener)

	cl, err := netclient.New(schema, netclient.Config{Credentials: []byte("ann")})
	must(err)
	cl.HandleTransfer(func(address string) ([]transport.Dialer, error) {
		return []transport.Dialer{kcp.Dialer(address)}, nil
	})
	must(cl.Connect(kcp.Dialer(listener.Addr().String())))

	ctx, stop := context.WithCancel(context.Background())
	crossed := false
	cl.OnTransfer(func() {
		fmt.Println("past the border:", cl.LocalPlayer().(*hero).Position().X > 500)
		crossed = true
	})
	go func() {
		defer stop()
		defer cl.Close()
		for frames := time.Tick(time.Second / 60); !crossed; <-frames {
			must(cl.Tick())
		}
	}()
	must(node.Run(ctx))
	// Output: past the border: true
}

func ExampleZone_Checkpoint() {
	_ = cluster.Config{Setup: func(z *cluster.Zone) error {
		z.OnCreate(func() error { return z.Spawn(&crate{}) })
		netserver.HandleCommand(z.Server, func(c *netserver.Conn, h *hero, m note) error {
			h.Gold.Set(h.Gold.Get() - 1)
			z.Checkpoint(func(err error) {
				if err == nil {
					_ = z.Send(c, m) // the client may have left by now
				}
			})
			return nil
		})
		return nil
	}}
}

func ExampleHandle() {
	_ = cluster.Config{Setup: func(z *cluster.Zone) error {
		cluster.Handle(z, func(m note) { fmt.Println(z.Area().Name, "hears", m.N) })
		z.OnConnect(func(*netserver.Conn) {
			must(z.Node().SendToZone("0,0", note{1}))
			must(z.Node().SendToPlayer("ann", note{2}, nil))
			must(z.Node().Broadcast(note{3}))
		})
		return nil
	}}
}

func ExampleNode_Drain() {
	conn, err := nats.Connect("tls://nats1.example:4222,tls://nats2.example:4222,tls://nats3.example:4222",
		nats.UserCredentials("kagami.creds"), nats.RootCAs("ca.pem"), nats.MaxReconnects(-1), nats.PingInterval(time.Second))
	must(err)
	node, err := cluster.New(newSchema(), cluster.Config{NATS: conn, Replicas: 3, Address: "node7.example:7777", Zones: cluster.Grid("", 500, 4, 4)})
	must(err)

	ctx, stop := context.WithCancel(context.Background())
	go func() {
		defer stop()
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
		<-signals
		patience, cancel := context.WithTimeout(ctx, 25*time.Second)
		defer cancel()
		if err := node.Drain(patience); err != nil {
			slog.Warn("stopping with players", "err", err)
		}
	}()
	must(node.Run(ctx))
}

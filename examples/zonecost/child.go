package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kagami/kagami/examples/internal/self"
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/cputime"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/cluster"
	"github.com/kagami/kagami/netserver/cluster/embedded"
	"github.com/kagami/kagami/transport/kcp"
)

// childVariable holds the role of a process that this program has started.
const childVariable = "KAGAMI_ZONECOST"

// A role is a NATS server if it has a Dir, a node if it has a URL, and else a plain server.
type role struct {
	Dir, URL string
	Side     float64
}

// A sample is a child's answer to each byte on its input.
type sample struct {
	Address string
	CPU     time.Duration
	Memory  uint64 // all that the Go runtime has mapped
	Cluster cluster.Stats
	// NATSBytes are those to and from NATS, and NATSMessages their messages.
	NATSBytes, NATSMessages uint64
}

// runChild plays a role until its input ends, so no child outlives its parent.
func runChild(encoded string) (err error) {
	var r role
	if err := json.Unmarshal([]byte(encoded), &r); err != nil {
		return err
	}
	slog.SetLogLoggerLevel(slog.LevelWarn)
	start := r.startServer
	if r.Dir != "" {
		start = r.startNATS
	} else if r.URL != "" {
		start = r.startNode
	}
	fill, err := start()
	for err == nil {
		if _, err = os.Stdin.Read(make([]byte, 1)); err == nil {
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			s := sample{CPU: cputime.Used(), Memory: memory.Sys}
			fill(&s)
			err = json.NewEncoder(os.Stdout).Encode(s)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (r role) startNATS() (func(*sample), error) {
	server, err := embedded.Start(embedded.Config{Dir: r.Dir})
	return func(s *sample) { s.Address = server.URL() }, err
}

func (r role) startServer() (func(*sample), error) {
	listener, err := kcp.Listen("127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	server, err := netserver.New(newSchema(), serverConfig())
	if err != nil {
		return nil, err
	}
	g := newGame(server, identity.Vec3{}, r.Side, r.Side)
	server.Accept(listener)
	go func() { must(errors.Join(g.populate(), server.Run(context.Background(), g.update))) }()
	return func(s *sample) { s.Address = listener.Addr().String() }, nil
}

func (r role) startNode() (func(*sample), error) {
	listener, err := kcp.Listen("127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	conn, err := nats.Connect(r.URL, nats.NoReconnect())
	if err != nil {
		return nil, err
	}
	zones, server := cluster.Grid("", r.Side, 2, 2), serverConfig()
	server.Authenticate = func(_ context.Context, login netserver.Login) (any, error) { return string(login.Credentials), nil }
	node, err := cluster.New(newSchema(), cluster.Config{
		NATS: conn, Address: listener.Addr().String(), Zones: zones, MaxZones: 1, Server: server,
		GhostRange: 2*cell + 2, Checkpoint: 5 * time.Second,
		StartZone: func(session any) string { return zones[session.(string)[0]-'0'].Name },
		Setup: func(z *cluster.Zone) error {
			corner := z.Area().Min
			g := newGame(z.Server, identity.Vec3{X: max(0, corner[0]), Z: max(0, corner[1])}, r.Side, 2*r.Side)
			z.OnCreate(g.populate)
			z.OnUpdate(g.update)
			return nil
		},
	})
	if err != nil {
		return nil, err
	}
	node.Accept(listener)
	go func() { must(node.Run(context.Background())) }()
	return func(s *sample) {
		traffic := conn.Stats()
		s.Address, s.Cluster, s.NATSBytes, s.NATSMessages = listener.Addr().String(), node.Stats(), traffic.InBytes+traffic.OutBytes, traffic.InMsgs+traffic.OutMsgs
	}, nil
}

// A child is a process that plays a role.
type child struct {
	command *exec.Cmd
	input   io.WriteCloser
	output  *json.Decoder
	address string
}

func startChild(r role) (*child, error) {
	encoded, _ := json.Marshal(r) // it has only text and a finite number
	command, input, output, err := self.Command(context.Background(), childVariable+"="+string(encoded), os.Stderr)
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return nil, err
	}
	c := &child{command: command, input: input, output: json.NewDecoder(output)}
	first, err := c.sample()
	c.address = first.Address
	return c, err
}

func (c *child) sample() (s sample, err error) {
	if _, err = c.input.Write([]byte{0}); err == nil {
		err = c.output.Decode(&s)
	}
	if err != nil {
		return s, fmt.Errorf("a child process has ended: %w", err)
	}
	return s, nil
}

func (c *child) stop() {
	_ = c.input.Close() // it ends either way
	_ = c.command.Wait()
}

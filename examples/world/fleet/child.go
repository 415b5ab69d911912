package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kagami/kagami/examples/world/game"
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/cluster"
	"github.com/kagami/kagami/netserver/inspector"
	"github.com/kagami/kagami/transport/kcp"
)

// childVariable is set in the environment of a fleet's processes.
const childVariable = "KAGAMI_WORLD_NODE"

const statusPeriod = 100 * time.Millisecond

// RunIfChild runs a node or NATS and exits, if this package has started this process. Call it first in main, or in TestMain.
func RunIfChild() {
	if os.Getenv(childVariable) == "" {
		return
	}
	// A terminal signals the whole group, and the parent still wants its audit.
	signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	if err := runChild(os.Stdin, os.Stdout); err != nil {
		fmt.Fprintf(os.Stderr, "process %d: %v\n", os.Getpid(), err)
		os.Exit(1)
	}
	os.Exit(0)
}

type child struct {
	node    *cluster.Node
	rules   game.Rules
	address string

	mu    sync.Mutex
	out   *json.Encoder
	zones map[string]*cluster.Zone // the latest of each name
}

// runChild returns at once when its input ends, so it does not outlive its parent.
func runChild(in io.Reader, out io.Writer) error {
	var config settings
	orders := json.NewDecoder(in)
	if err := orders.Decode(&config); err != nil {
		return fmt.Errorf("%s is set, but no settings came: %w", childVariable, err)
	}
	if config.NATSDir != "" {
		return runNATS(config.NATSDir, orders, out)
	}
	c := &child{rules: game.Rules{Map: config.Map}, out: json.NewEncoder(out), zones: map[string]*cluster.Zone{}}
	if err := c.join(config.Config); err != nil {
		return err
	}
	if config.Inspect {
		if err := c.serveInspector(); err != nil {
			return err
		}
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	ended := make(chan error, 2)
	go func() { ended <- c.node.Run(ctx) }()
	go func() {
		for o := (order{}); orders.Decode(&o) == nil; o = (order{}) {
			c.obey(ctx, o, stop)
		}
		ended <- nil
	}()
	for ticks := time.Tick(statusPeriod); ; {
		select {
		case err := <-ended:
			c.reportStatus()
			return err
		case <-ticks:
			c.reportStatus()
		}
	}
}

// join is all that a game's own main does to become a node.
func (c *child) join(config Config) error {
	schema, err := game.Schema()
	if err != nil {
		return err
	}
	conn, err := nats.Connect(config.NATS, nats.MaxReconnects(-1), nats.RetryOnFailedConnect(true))
	if err != nil {
		return err
	}
	listener, err := kcp.Listen("127.0.0.1:0")
	if err != nil {
		return err
	}
	c.address = listener.Addr().String()

	node := c.rules.Config()
	node.NATS, node.Address, node.MaxZones = conn, c.address, 1
	node.Name, node.Replicas, node.Lease, node.Checkpoint = config.Name, config.Replicas, config.Lease, config.Checkpoint
	node.Server.Logger = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: config.LogLevel})).With("pid", os.Getpid())
	setup := node.Setup
	node.Setup = func(z *cluster.Zone) error {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.zones[z.Area().Name] = z
		return setup(z)
	}
	if c.node, err = cluster.New(schema, node); err != nil {
		return errors.Join(err, listener.Close())
	}
	c.node.Accept(listener)
	return nil
}

// serveInspector stays on loopback, since the inspector has no login and shows private fields.
func (c *child) serveInspector() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	go func() { _ = http.Serve(listener, inspector.NewMulti(c.node.Servers())) }() // it ends with the process
	fmt.Fprintf(os.Stderr, "The inspector of process %d is at http://%s/\n", os.Getpid(), listener.Addr())
	return nil
}

func (c *child) obey(ctx context.Context, o order, stop func()) {
	c.rules.Playing.Store(o.Playing)
	switch {
	case o.Census != 0:
		go func() { c.report(report{Census: o.Census, Zones: c.census(o.Save)}) }()
	case o.Drain:
		go func() {
			if err := c.node.Drain(ctx); err != nil {
				fmt.Fprintf(os.Stderr, "node %d: %v\n", os.Getpid(), err)
			}
			stop()
		}()
	case o.Stop:
		stop()
	}
}

func (c *child) reportStatus() {
	c.report(report{Status: &Status{Address: c.address, Trades: c.rules.Trades.Load(), Stats: c.node.Stats()}})
}

func (c *child) report(r report) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_ = c.out.Encode(r) // if the parent has gone, the input ends too
}

// census leaves out a zone that stops meanwhile.
func (c *child) census(save bool) (zones []Zone) {
	for _, name := range c.node.Stats().Zones {
		c.mu.Lock()
		z := c.zones[name]
		c.mu.Unlock()
		taken := make(chan *Zone, 1)
		err := z.Do(func() {
			census := censusOf(z)
			if !save {
				taken <- census
				return
			}
			z.Checkpoint(func(err error) {
				if err != nil {
					census = nil
				}
				taken <- census
			})
		})
		if err != nil {
			continue
		}
		if census := <-taken; census != nil {
			zones = append(zones, *census)
		}
	}
	return zones
}

func censusOf(z *cluster.Zone) *Zone {
	census := &Zone{Name: z.Area().Name, Process: os.Getpid(), Objects: []game.Record{}, Ghosts: []game.Record{}}
	for o := range netserver.Objects[identity.Object](z.Server) {
		census.Objects = append(census.Objects, game.RecordOf(o))
	}
	for o := range cluster.Ghosts[identity.Object](z) {
		census.Ghosts = append(census.Ghosts, game.RecordOf(o))
	}
	slices.SortFunc(census.Objects, game.ByID)
	return census
}

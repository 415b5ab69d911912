package cluster

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kagami/kagami/internal/ghost"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/cluster/internal/bus"
	"github.com/kagami/kagami/netserver/cluster/internal/store"
	"github.com/kagami/kagami/netserver/internal/router"
	"github.com/kagami/kagami/transport"
)

// openTime is how long a node that starts waits for JetStream.
const openTime = 30 * time.Second

var errNotJoined = errors.New("kagami: cluster: the node is not in the cluster now: it is not running, or NATS is away")

// A Node is one process's part in a cluster. It takes logins, and runs the zones that fall to it.
// Any goroutine may call its methods.
type Node struct {
	config     Config
	schema     *message.Schema
	catalog    *registry.Catalog
	layout     layout
	ghostZones []ghost.Zone // the layout, as all its zones' borders share it
	logger     *slog.Logger
	router     *router.Router
	gateway    *netserver.Server
	lobby      *lobby // nil without Config.Rooms

	term     atomic.Pointer[term] // nil while it has no lease
	started  atomic.Bool          // Run has been called
	draining atomic.Bool
	stats    statistics
	letters  playerLetters
}

// New checks the settings, and freezes the schema. It does not use NATS yet.
func New(schema *message.Schema, config Config) (*Node, error) {
	if err := config.settle(); err != nil {
		return nil, err
	}
	n := &Node{config: config, schema: schema, logger: config.Server.Logger}
	n.router = router.New(config.Server.Limits, n.logger, n.route)
	var err error
	if n.layout, err = newLayout(config.Zones); err != nil {
		return nil, err
	}
	n.ghostZones = n.layout.forGhosts()
	if n.catalog, err = (*registry.Registry)(schema).Freeze(); err != nil {
		return nil, err
	}
	if n.gateway, err = n.newGateway(); err != nil {
		return nil, err
	}
	if config.Rooms != nil {
		if n.lobby, err = n.newLobby(); err != nil {
			n.gateway.Close()
			return nil, err
		}
	}
	return n, nil
}

// Accept takes the connections of a listener from now on, and closes it when [Node.Run] ends.
// It returns at once.
func (n *Node) Accept(listener transport.Listener) { n.router.Accept(listener) }

// Servers yields each zone that the node runs as "zone/" and its name, and then the lobby and its
// rooms as rooms.Server.Servers does. Each loop over it finds those of that moment, so it can be given
// to inspector.NewMulti. Reach a server through its Do.
func (n *Node) Servers() iter.Seq2[string, *netserver.Server] {
	return func(yield func(string, *netserver.Server) bool) {
		for _, z := range n.term.Load().allZones() {
			if z.started.Load() && !yield("zone/"+z.area.Name, z.Server) {
				return
			}
		}
		if n.lobby != nil {
			n.lobby.server.Servers()(yield)
		}
	}
}

func (n *Node) route(route string) *netserver.Server {
	if n.lobbyTakes(route) {
		return n.lobby.route(route)
	}
	name, ok := strings.CutPrefix(route, routePrefix)
	if !ok {
		return n.gateway
	}
	if z := n.term.Load().zone(name); z != nil {
		return z.Server
	}
	return nil
}

// Run takes part in the cluster until ctx ends. It then logs its players out, saves its zones, frees
// them for other nodes, and returns nil. Call [Node.Drain] first to keep the players connected.
//
// A node that loses its lease drops its zones and their clients, and joins again as a spare.
// Run returns an error if NATS has no JetStream or its connection is closed, or if the last save
// fails or takes over 30 s. It also does if a zone cannot be set up or restored, unless the node has
// players: then it logs the error, and plays on. A panic in a zone's update, or in a callback that
// no client set off, ends the process.
func (n *Node) Run(ctx context.Context) error {
	if n.started.Swap(true) {
		return errors.New("kagami: cluster: Run was called before: make another Node")
	}
	defer n.router.Close()
	if n.lobby != nil {
		return n.runWithLobby(ctx)
	}
	return n.runZones(ctx)
}

func (n *Node) runZones(ctx context.Context) error {
	// The last saves come after the end of ctx.
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	var gateway sync.WaitGroup
	gateway.Go(func() { _ = n.gateway.Run(life, nil) }) // nothing else closes it
	defer func() {
		end()
		gateway.Wait()
	}()

	s, err := n.openStore(ctx)
	var b *bus.Bus
	if err == nil {
		b, err = bus.New(life, n.config.NATS, n.config.Name, n.logger)
	} else if ctx.Err() != nil {
		return nil
	}
	for err == nil && ctx.Err() == nil {
		err = n.newTerm(life, s, b).run(ctx)
	}
	if err != nil {
		return fmt.Errorf("kagami: cluster: %w", err)
	}
	return nil
}

func (n *Node) openStore(ctx context.Context) (*store.Store, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, openTime, fmt.Errorf("NATS has offered no JetStream for %v", openTime))
	defer cancel()
	c := &n.config
	s, err := store.Open(ctx, c.NATS, store.Config{Name: c.Name, Replicas: c.Replicas, Lease: c.Lease, Logger: n.logger})
	if err != nil {
		return nil, err
	}
	stored, err := s.Zones(ctx)
	for _, name := range stored {
		if n.layout.index(name) < 0 {
			return nil, fmt.Errorf("storage has the zone %q, which Config.Zones lacks: list it, or use another Config.Name for a new world", name)
		}
	}
	return s, err
}

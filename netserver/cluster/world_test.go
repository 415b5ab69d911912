package cluster_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/cluster"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
)

const (
	tick  = time.Second / 30
	lease = 3 * time.Second
)

// A world is a broker, its nodes and their clients. The test's goroutine ticks the clients.
type world struct {
	t      *testing.T
	broker *broker
	// schema, configure and setup apply to the nodes that start later.
	schema    *message.Schema
	configure func(*cluster.Config)
	setup     func(*cluster.Zone)

	nodes   []*node
	clients []*client

	mu    sync.Mutex
	zones map[string]runningZone // the instance of each that has started last
}

type runningZone struct {
	*cluster.Zone
	node *node
}

type node struct {
	*cluster.Node
	cable    *cable
	conn     *nats.Conn
	listener *memory.Listener
	cancel   context.CancelFunc
	result   chan error
	down     bool
}

func newWorld(t *testing.T, b *broker) *world {
	b.start()
	return &world{t: t, broker: b, schema: newSchema(), configure: func(*cluster.Config) {}, setup: setUpGame, zones: map[string]runningZone{}}
}

func (w *world) close() {
	for _, c := range w.clients {
		c.Close()
	}
	for _, n := range w.nodes {
		w.kill(n)
	}
	w.broker.stop()
}

// addNode starts a node that runs one zone at most.
func (w *world) addNode() *node {
	n, setup := &node{cable: newCable(w.broker), listener: memory.Listen(), result: make(chan error, 1)}, w.setup
	n.conn = n.cable.connect()
	config := cluster.Config{
		NATS: n.conn, Address: strconv.Itoa(len(w.nodes)), Zones: cluster.Grid("", border, 2, 1), MaxZones: 1,
		Lease: lease, Checkpoint: time.Second, GhostRange: 30,
		Server: netserver.Config{Authenticate: authenticate, Logger: slog.New(slog.NewTextHandler(w.t.Output(), nil))},
		Setup: func(z *cluster.Zone) error {
			z.OnUpdate(func(time.Duration) { w.noteRunning(z, n) })
			setup(z)
			return nil
		},
	}
	w.configure(&config)
	var err error
	n.Node, err = cluster.New(w.schema, config)
	require.NoError(w.t, err)
	n.Accept(n.listener)
	ctx, cancel := context.WithCancel(context.Background())
	n.cancel, w.nodes = cancel, append(w.nodes, n)
	go func() { n.result <- n.Run(ctx) }()
	return n
}

func (w *world) noteRunning(z *cluster.Zone, n *node) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.zones[z.Area().Name] = runningZone{z, n}
}

// start adds nodes, and waits until both zones run.
func (w *world) start(count int) {
	for range count {
		w.addNode()
	}
	w.awaitZones()
}

func (w *world) awaitZones() {
	w.until("both zones run", func() bool {
		var zones []string
		for _, n := range w.nodes {
			if !n.down && !n.cable.isStalled() {
				zones = append(zones, n.Stats().Zones...)
			}
		}
		return slices.Contains(zones, west) && slices.Contains(zones, east)
	})
	w.play(3 * tick)
}

// kill ends a node with no last word to NATS.
func (w *world) kill(n *node) {
	if !n.down {
		n.down = true
		n.cable.sever()
		n.cancel()
		n.conn.Close()
		<-n.result //nolint:errcheck // a node with no NATS cannot save
	}
}

// stop ends a node in good order.
func (w *world) stop(n *node) {
	n.cancel()
	require.NoError(w.t, w.await("the node has stopped", n.result))
	n.down = true
	n.conn.Close()
}

func (w *world) await(what string, result <-chan error) error {
	w.until(what, func() bool { return len(result) > 0 })
	return <-result
}

func (w *world) drain(ctx context.Context, n *node) error {
	result := make(chan error, 1)
	go func() { result <- n.Drain(ctx) }()
	return w.await("Drain has returned", result)
}

func (w *world) zone(name string) runningZone {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.zones[name]
}

// in runs f on a zone's goroutine, and waits for it.
func (w *world) in(name string, f func(z *cluster.Zone) error) {
	w.t.Helper()
	z, result := w.zone(name), make(chan error, 1)
	require.NoError(w.t, z.Do(func() { result <- f(z.Zone) }))
	require.NoError(w.t, w.await("the job has run", result))
}

// save waits until all that has happened in a zone is durable.
func (w *world) save(name string) {
	result := make(chan error, 1)
	w.in(name, func(z *cluster.Zone) error {
		z.Checkpoint(func(err error) { result <- err })
		return nil
	})
	require.NoError(w.t, w.await("the checkpoint is durable", result))
}

// running returns the netIds of the objects of type T that a zone runs.
func running[T identity.Object](w *world, name string) (ids []identity.NetID) {
	w.in(name, func(z *cluster.Zone) error {
		for o := range netserver.Objects[T](z.Server) {
			ids = append(ids, identity.Of(o).NetID())
		}
		return nil
	})
	slices.Sort(ids)
	return ids
}

// change calls f with an object that a zone has.
func change[T identity.Object](w *world, name string, id identity.NetID, f func(z *cluster.Zone, o T) error) {
	w.t.Helper()
	w.in(name, func(z *cluster.Zone) error {
		if o, ok := z.Spawned(id); ok {
			return f(z, o.(T))
		}
		return fmt.Errorf("the zone %s has no object %d", name, id)
	})
}

func (w *world) addCrate(name string, x float64, gold int32) (id identity.NetID) {
	w.in(name, func(z *cluster.Zone) error {
		c := &crate{}
		c.Gold.Set(gold)
		_ = moveTo(c, x)
		err := z.Spawn(c)
		id = c.NetID()
		return err
	})
	return id
}

func (w *world) step() {
	time.Sleep(tick)
	synctest.Wait()
	for _, c := range w.clients {
		c.step(w)
	}
}

func (w *world) play(d time.Duration) {
	for range d / tick {
		w.step()
	}
}

func (w *world) until(what string, done func() bool) {
	w.t.Helper()
	for start := time.Now(); !done(); w.step() {
		require.Less(w.t, time.Since(start), 40*time.Second, "waiting until %s", what)
	}
}

// A client records what its game would hear.
type client struct {
	*netclient.Client
	err                 error // why its last connection ended
	transfers, despawns int
	disconnects         int
	notes               []int
	// persistent makes it log in again whenever it has no connection.
	persistent, active bool
	attempts           int
}

func (w *world) newClient(user string) *client {
	inner, err := netclient.New(newSchema(), netclient.Config{Credentials: []byte(user)})
	require.NoError(w.t, err)
	c := &client{Client: inner}
	c.HandleTransfer(func(address string) ([]transport.Dialer, error) {
		i, err := strconv.Atoi(address)
		return []transport.Dialer{w.nodes[i].listener.Dialer()}, err
	})
	c.OnTransfer(func() { c.transfers++ })
	c.OnDisconnect(func(error) { c.disconnects++ })
	netclient.OnDespawn(inner, func(identity.Object, netclient.Departure) { c.despawns++ })
	netclient.Handle(inner, func(m note) { c.notes = append(c.notes, m.N) })
	w.clients = append(w.clients, c)
	return c
}

func (c *client) dial(n *node) { c.active = c.Connect(n.listener.Dialer()) == nil }

func (c *client) step(w *world) {
	switch {
	case c.active:
		c.err = c.Tick()
		c.active = c.err == nil
	case c.persistent:
		c.attempts++
		if n := w.nodes[c.attempts%len(w.nodes)]; !n.down {
			c.dial(n)
		}
	}
}

func (c *client) hero() *hero {
	h, _ := c.LocalPlayer().(*hero)
	return h
}

// login connects a new client through a node, and waits for its player.
func (w *world) login(user string, through *node) *client {
	w.t.Helper()
	c := w.newClient(user)
	c.dial(through)
	w.until(user+" has a player", func() bool { return c.hero() != nil || !c.active })
	require.NoError(w.t, c.err)
	return c
}

func (w *world) logout(c *client) {
	c.Close()
	c.active = false
	w.play(5 * tick)
}

// cross walks a client to x, which is in another zone, and waits until it is there.
func (w *world) cross(c *client, x float64) {
	w.t.Helper()
	before := c.transfers
	require.NoError(w.t, c.Command(c.hero(), walk{x}))
	w.until("the client has crossed", func() bool { return c.transfers > before || !c.active })
	require.NoError(w.t, c.err)
}

// anyNode returns one that is up.
func (w *world) anyNode() *node {
	return w.nodes[slices.IndexFunc(w.nodes, func(n *node) bool { return !n.down && !n.cable.isStalled() })]
}

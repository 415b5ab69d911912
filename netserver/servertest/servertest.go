// Package servertest lets a game be tested without sockets or sleeps: join real clients to a
// real server, step ticks, and ask what each client sees.
//
//	world := servertest.New(t, schema, netserver.Config{})
//	setUpGame(world.Server)
//	alice := world.Join()
//	world.Step(1)
//	if !alice.Sees(chest) { ... }
//
// Everything runs on the test's goroutine. Time-outs follow the real clock, until a client is
// given a link, by [Options] or by [Client.SetLink]. From then on the world has a clock of its
// own, which each tick of [World.Step] advances.
package servertest

import (
	"net"
	"slices"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport/linksim"
)

// T is the part of testing.TB that the kit uses.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// A World is a server and the clients that have joined it. All are closed when the test ends.
type World struct {
	*netserver.Server
	// Update, if set, is the game's part of each tick.
	Update func(dt time.Duration)

	t       T
	schema  *message.Schema
	version string
	clients []*Client
	clock   clock
	joins   uint64
	joining *dialer
}

// A Client is a real client with its end on the server.
type Client struct {
	*netclient.Client
	Conn *netserver.Conn
	// Paused stops Step from ticking the client, as if its game loop had stalled.
	Paused bool

	world  *World
	dialer *dialer
}

// Options say how a client joins.
type Options struct {
	// Config is the client's. Its Version defaults to the server's.
	Config netclient.Config
	// Schema is the client's, if it is not the server's.
	Schema *message.Schema
	// Host makes it a host client, which shares the server's objects.
	Host bool
	// Setup adds the client's callbacks, before it connects.
	Setup func(*netclient.Client)
	// Link makes it join over a simulated link; see Client.SetLink.
	Link *linksim.Config
}

// New returns a world with a new server, or fails the test.
func New(t T, schema *message.Schema, config netserver.Config) *World {
	t.Helper()
	server, err := netserver.New(schema, config)
	if err != nil {
		t.Fatalf("servertest: %v", err)
	}
	w := &World{Server: server, t: t, schema: schema, version: config.Version}
	w.clock.tick = server.Time() / time.Duration(server.TickNumber())
	probe.Of(server).Now = w.clock.now
	server.OnConnect(func(c *netserver.Conn) {
		if d := w.joining; d != nil && (d.host && c.IsHost() || c.RemoteAddr() == net.Addr(d)) {
			d.conn = c
		}
	})
	t.Cleanup(func() {
		server.Close()
		for _, c := range w.clients {
			c.Close()
		}
	})
	return w
}

// Step plays ticks. In each, the clients send what they have written, the server ticks, and
// the clients apply their frames. It fails the test if the server is closed.
func (w *World) Step(ticks int) {
	w.t.Helper()
	for range ticks {
		w.tickClients()
		w.clock.step()
		if err := w.Tick(w.Update); err != nil {
			w.t.Fatalf("servertest: %v", err)
		}
		w.tickClients()
	}
}

func (w *World) tickClients() {
	for _, c := range w.clients {
		if !c.Paused {
			_ = c.Tick() // a test that cares why a connection ended calls Tick itself
		}
	}
}

// Join connects a remote client, after each setup has added its callbacks, and steps until it
// has had the frame of its OnJoin: two ticks, and one more with Authenticate. It fails the
// test if the client is turned away.
func (w *World) Join(setup ...func(*netclient.Client)) *Client {
	w.t.Helper()
	c, err := w.JoinWith(Options{Setup: func(c *netclient.Client) {
		for _, f := range setup {
			f(c)
		}
	}})
	if err != nil {
		w.t.Fatalf("servertest: joining: %v", err)
	}
	return c
}

// JoinWith is Join with options. It returns the reason if the client is turned away.
// Over a Link it steps for as long as that takes.
func (w *World) JoinWith(o Options) (*Client, error) {
	w.t.Helper()
	if o.Schema == nil {
		o.Schema = w.schema
	}
	if o.Config.Version == "" {
		o.Config.Version = w.version
	}
	client, err := netclient.New(o.Schema, o.Config)
	if err != nil {
		return nil, err
	}
	dialer := w.newDialer(o.Host)
	c, admitted := &Client{Client: client, world: w, dialer: dialer}, false
	if o.Link != nil {
		c.SetLink(*o.Link)
	}
	w.joining = dialer
	defer func() { w.joining = nil }()
	client.OnConnect(func() { c.Conn, dialer.conn, admitted = dialer.conn, nil, true })
	if o.Setup != nil {
		o.Setup(client)
	}
	w.clients = append(w.clients, c)
	for err = client.Connect(dialer); err == nil && !admitted; err = client.Tick() {
		w.Step(1)
		probe.Of(w.Server).Handshakes.AwaitLogins()
	}
	if err == nil {
		err = c.awaitJoin()
	}
	if err != nil {
		w.clients = slices.DeleteFunc(w.clients, func(other *Client) bool { return other == c })
		return nil, err
	}
	return c, nil
}

// awaitJoin steps until the server has what the admitted client has sent, and the client has
// the frame of that tick.
func (c *Client) awaitJoin() error {
	c.world.t.Helper()
	step := func() error {
		c.world.Step(1)
		return c.Tick()
	}
	if c.dialer.host {
		return step()
	}
	client, server := c.dialer.clientEnd, c.dialer.serverEnd
	sent := client.sent.Load()
	err := step()
	for err == nil && server.received.Load() < sent && !server.closed.Load() {
		err = step()
	}
	for sent = server.sent.Load(); err == nil && (client.received.Load() < sent || server.closed.Load()); {
		err = step()
	}
	return err
}

// Sees reports whether the client holds the latest spawn of the server's object o.
func (c *Client) Sees(o identity.Object) bool {
	_, ok := c.Spawned(identity.Of(o).NetID())
	return ok
}

// Copy returns the client's copy of the server's object o, or fails the test.
func Copy[O identity.Object](c *Client, o O) O {
	c.world.t.Helper()
	id := identity.Of(o).NetID()
	held, ok := identity.Ref[O](id).Get(c)
	if !ok {
		c.world.t.Fatalf("servertest: the client does not see the %T with netId %d", o, id)
	}
	return held
}

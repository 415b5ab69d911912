// Package roomstest lets a game test its rooms without sockets or sleeps: connect real clients to
// a real lobby, and step ticks.
//
//	world := roomstest.New(t, schema, config)
//	alice := world.Connect(netclient.Config{})
//	alice.JoinOrCreate(lobby.Options{})
//	room, err := alice.Await()
//
// The lobby, the rooms and the clients all run on the test's goroutine, so a test may read and
// change them between steps. Their time-outs follow a clock that only [World.Step] advances.
package roomstest

import (
	"cmp"
	"net/netip"
	"time"

	"github.com/kagami/kagami/internal/linkmodel"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netclient/roomclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/rooms"
	"github.com/kagami/kagami/netserver/servertest"
)

// A World is a lobby, its rooms and their clients. All are closed when the test ends.
type World struct {
	*rooms.Server
	// Update, if set, is the game's part of each of the lobby's ticks.
	Update func(dt time.Duration)

	t       servertest.T
	schema  *message.Schema
	version string
	clients []*Client
	now     time.Time
	step    time.Duration
}

// A Client is a real client of a World.
type Client struct {
	*roomclient.Client
	// Addr is the address that servers see. Each client has its own, unless the test changes it.
	Addr netip.Addr
	// Paused stops Step from ticking the client, as if its game loop had stalled.
	Paused bool

	world    *World
	link     *linkmodel.Link
	cut      bool
	dials    []*serverEnd // that no server has yet
	outcomes []outcome    // of OnEnter, for Await
}

type outcome struct {
	room *rooms.Room
	err  error
}

// New returns a world with a new lobby, or fails the test.
func New(t servertest.T, schema *message.Schema, config rooms.Config) *World {
	t.Helper()
	server, err := rooms.New(schema, config)
	if err != nil {
		t.Fatalf("roomstest: %v", err)
	}
	w := &World{
		Server: server, t: t, schema: schema, version: config.Lobby.Version,
		now: time.Now(), step: time.Second / time.Duration(cmp.Or(config.Room.Server.TickRate, 30)),
	}
	probe.Of(server.Lobby).Now = w.clock
	t.Cleanup(func() {
		server.Close()
		for _, c := range w.clients {
			c.Close()
		}
	})
	return w
}

func (w *World) clock() time.Time { return w.now }

// Connect returns a client that has started to log in. It plays no tick, so add its callbacks and
// make its requests, and then step. The Version of config defaults to the lobby's.
func (w *World) Connect(config netclient.Config) *Client {
	w.t.Helper()
	config.Version = cmp.Or(config.Version, w.version)
	client, err := roomclient.New(w.schema, config)
	if err != nil {
		w.t.Fatalf("roomstest: %v", err)
	}
	n := len(w.clients) + 1
	c := &Client{Client: client, world: w, Addr: netip.AddrFrom4([4]byte{10, byte(n >> 16), byte(n >> 8), byte(n)})}
	c.link, _ = linkmodel.New(linkmodel.Config{}, w.clock) // the zero Config is valid
	c.OnEnter(func(room lobby.Info, err error) { c.outcomes = append(c.outcomes, outcome{w.Room(room.ID), err}) })
	w.clients = append(w.clients, c)
	if err := client.Connect(c.Dialer()); err != nil {
		w.t.Fatalf("roomstest: %v", err)
	}
	return c
}

// Step plays ticks, each as long as one of Config.Room's. In each, the clients send what they have
// written, the lobby and every room tick once, and the clients apply their frames. It fails the
// test if the server is closed.
func (w *World) Step(ticks int) {
	w.t.Helper()
	for range ticks {
		w.tickClients()
		w.now = w.now.Add(w.step)
		for _, c := range w.clients {
			c.routeDials()
		}
		if err := w.Tick(w.Update); err != nil {
			w.t.Fatalf("roomstest: %v", err)
		}
		probe.Of(w.Lobby).Handshakes.AwaitLogins()
		w.tickClients()
	}
}

// StepFor steps until d has passed on the world's clock.
func (w *World) StepFor(d time.Duration) {
	w.t.Helper()
	w.Step(int((d + w.step - 1) / w.step))
}

func (w *World) tickClients() {
	for _, c := range w.clients {
		if !c.Paused {
			_ = c.Tick() // a test that cares why a connection ended calls Tick itself
		}
	}
}

// Await returns the client's next outcome, as OnEnter hears it: the room that it has entered, or why
// it has not. It steps until there is one, and then once more, for the room's OnJoin. It fails the
// test if none comes in a minute of the world's time.
func (c *Client) Await() (*rooms.Room, error) {
	w := c.world
	w.t.Helper()
	for deadline := w.now.Add(time.Minute); len(c.outcomes) == 0; w.Step(1) {
		if w.now.After(deadline) {
			w.t.Fatalf("roomstest: the client has not asked for a seat, or has had no answer")
		}
	}
	next := c.outcomes[0]
	c.outcomes = c.outcomes[1:]
	w.Step(1)
	return next.room, next.err
}

// Conn returns the client's end in the room that it is in, or nil.
func (c *Client) Conn() *netserver.Conn {
	if r := c.world.Room(c.Info().ID); r != nil {
		return c.connTo(r.Server)
	}
	return nil
}

// LobbyConn returns the client's end in the lobby, or nil.
func (c *Client) LobbyConn() *netserver.Conn { return c.connTo(c.world.Lobby) }

func (c *Client) connTo(server *netserver.Server) (newest *netserver.Conn) {
	for conn := range server.Conns() {
		if conn.RemoteAddr() == (address{c}) && (newest == nil || conn.ID() > newest.ID()) {
			newest = conn
		}
	}
	return newest
}

package cluster_test

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netclient/roomclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/cluster"
	"github.com/kagami/kagami/netserver/cluster/embedded"
	"github.com/kagami/kagami/netserver/rooms"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/tcp"
)

// These tests cover the way through NATS and sockets. Those of netserver/rooms cover the rules.

// lobbies are nodes with rooms, on one NATS.
type lobbies struct {
	t       *testing.T
	nats    *embedded.Server
	schema  *message.Schema
	zones   []cluster.Area
	clients []interface{ Tick() error }
}

type lobbyNode struct {
	*cluster.Node
	address string
	conn    *nats.Conn
	stop    context.CancelFunc
	ended   chan error
}

func newLobbies(t *testing.T, zones ...cluster.Area) *lobbies {
	server, err := embedded.Start(embedded.Config{Dir: t.TempDir(), Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	t.Cleanup(func() { server.Close() })
	return &lobbies{t: t, nats: server, schema: message.NewSchema(), zones: zones}
}

func (w *lobbies) start() *lobbyNode {
	conn, err := nats.Connect(w.nats.URL(), nats.MaxReconnects(-1), nats.Timeout(time.Minute))
	require.NoError(w.t, err)
	listener, err := tcp.Listen("127.0.0.1:0")
	require.NoError(w.t, err)
	n := &lobbyNode{address: listener.Addr().String(), conn: conn, ended: make(chan error, 1)}
	n.Node, err = cluster.New(w.schema, cluster.Config{
		NATS: conn, Address: n.address, Zones: w.zones,
		Rooms: &rooms.Config{Lobby: netserver.Config{TickRate: 50}, Limits: rooms.Limits{RequestRate: 1000}},
		Server: netserver.Config{Logger: slog.New(slog.DiscardHandler), Authenticate: func(_ context.Context, login netserver.Login) (any, error) {
			if len(login.Credentials) == 0 {
				return nil, netserver.Refuse(401, "who?")
			}
			return string(login.Credentials), nil
		}},
	})
	require.NoError(w.t, err)
	n.Accept(listener)
	var ctx context.Context
	ctx, n.stop = context.WithCancel(context.Background())
	go func() {
		n.ended <- n.Run(ctx)
		close(n.ended)
	}()
	w.t.Cleanup(func() {
		n.stop()
		assert.NoError(w.t, <-n.ended)
		conn.Close()
	})
	return n
}

func dialLobbyNode(address string) ([]transport.Dialer, error) {
	return []transport.Dialer{tcp.Dialer(address)}, nil
}

func (w *lobbies) connect(n *lobbyNode, name string) *roomclient.Client {
	cl, err := roomclient.New(w.schema, netclient.Config{Credentials: []byte(name), Route: cluster.LobbyRoute})
	require.NoError(w.t, err)
	w.t.Cleanup(cl.Close)
	cl.HandleTransfer(dialLobbyNode)
	cl.OnEnter(func(_ lobby.Info, err error) { assert.NoError(w.t, err, name) })
	require.NoError(w.t, cl.Connect(tcp.Dialer(n.address)))
	w.clients = append(w.clients, cl)
	return cl
}

func (w *lobbies) until(what string, done func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		require.True(w.t, time.Now().Before(deadline), "waiting for %s", what)
		for _, cl := range w.clients {
			_ = cl.Tick()
		}
	}
}

func (w *lobbies) enter(cl *roomclient.Client, ask func(lobby.Options)) string {
	w.t.Helper()
	ask(lobby.Options{})
	w.until("a room", func() bool { return cl.Info().ID != "" })
	return cl.Info().ID
}

func (w *lobbies) awaitListed(cl *roomclient.Client, want int) {
	w.t.Helper()
	w.until("the list", func() bool {
		listed := -1
		cl.List(lobby.Filter{}, func(page lobby.Page, err error) {
			require.NoError(w.t, err)
			listed = len(page.Rooms)
		})
		w.until("a page", func() bool { return listed >= 0 })
		return listed == want
	})
}

func (w *lobbies) drain(ctx context.Context, n *lobbyNode) <-chan error {
	outcome := make(chan error, 1)
	go func() { outcome <- n.Drain(ctx) }()
	w.until("the drain to start", func() bool { return n.Rooms().IsDraining() || len(outcome) > 0 })
	return outcome
}

func TestRoomsSpanNodesAndDrain(t *testing.T) {
	t.Parallel()
	w := newLobbies(t)
	first := w.start()
	ann := w.connect(first, "ann")
	match := w.enter(ann, ann.Create)
	second := w.start()
	bob, cat := w.connect(second, "bob"), w.connect(first, "cat")
	w.awaitListed(bob, 1)
	assert.Equal(t, match, w.enter(bob, bob.JoinOrCreate))
	assert.NotNil(t, second.Rooms().Room(w.enter(cat, cat.Create)), "the first node has two players")
	assert.Equal(t, 1, second.Stats().Rooms)

	ctx, giveUp := context.WithCancel(t.Context())
	outcome := w.drain(ctx, first)
	assert.ErrorContains(t, first.Drain(ctx), "draining already")
	w.until("the lobby to move", func() bool { return first.Rooms().Lobby.Stats().Connections == 0 })
	giveUp()
	assert.ErrorContains(t, <-outcome, "still has 1 rooms and 0 clients")
	assert.False(t, first.Rooms().IsDraining())
	assert.True(t, ann.Room.IsConnected())

	outcome = w.drain(t.Context(), first)
	ann.Leave()
	bob.Leave()
	w.until("the drain", func() bool { return len(outcome) > 0 })
	require.NoError(t, <-outcome)
	first.stop()
	require.NoError(t, <-first.ended)
	assert.Equal(t, cat.Info().ID, w.enter(ann, ann.JoinOrCreate))
}

func TestRoomsPlayOnWithoutNATS(t *testing.T) {
	t.Parallel()
	w := newLobbies(t)
	n := w.start()
	require.NoError(t, w.nats.Close())
	ann := w.connect(n, "ann")
	w.enter(ann, ann.JoinOrCreate)

	n.conn.Close()
	assert.ErrorIs(t, <-n.ended, nats.ErrConnectionClosed)
}

func TestANodeHasZonesAndRoomsBehindOneLogin(t *testing.T) {
	t.Parallel()
	w := newLobbies(t, cluster.Area{Name: "town"})
	first := w.start()
	walker, err := netclient.New(w.schema, netclient.Config{Credentials: []byte("walker")})
	require.NoError(t, err)
	t.Cleanup(walker.Close)
	walker.HandleTransfer(dialLobbyNode)
	require.NoError(t, walker.Connect(tcp.Dialer(first.address)))
	w.clients = append(w.clients, walker)
	w.until("the zone", func() bool { return first.Stats().Players == 1 })

	stranger := w.connect(first, "")
	w.until("a refusal", func() bool { return stranger.Tick() != nil })
	assert.ErrorIs(t, stranger.Tick(), transport.ErrRefused)

	second := w.start()
	w.until("the second node", func() bool { return first.Stats().Nodes == 2 })
	ann, bob := w.connect(second, "ann"), w.connect(first, "bob")
	assert.NotNil(t, second.Rooms().Room(w.enter(ann, ann.Create)), "a zone's players are load too")
	w.awaitListed(bob, 1)

	outcome := w.drain(t.Context(), first)
	w.until("the drain", func() bool { return len(outcome) > 0 })
	require.NoError(t, <-outcome)
	first.stop()
	require.NoError(t, <-first.ended)
	assert.Equal(t, ann.Info().ID, w.enter(bob, bob.JoinOrCreate))
	w.until("the zone to move", func() bool { return second.Stats().Servers["town"].Connections == 1 })
	assert.True(t, walker.IsConnected())
}

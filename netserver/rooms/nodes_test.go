package rooms_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/internal/roomlink"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/message/lobby"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netclient/roomclient"
	"github.com/kagami/kagami/netserver/rooms"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
)

const nodeTick = 100 * time.Millisecond

// nodes are lobbies that are linked as a cluster links them, on one goroutine and one clock.
type nodes struct {
	t       *testing.T
	config  rooms.Config
	all     []*testNode
	players []*nodePlayer
	now     time.Time
	log     fixture.Log
	// lose, if set, says whether a message is lost.
	lose func(from, to *testNode, message []byte) bool
}

type testNode struct {
	*rooms.Server
	name      string
	link      roomlink.Lobby
	otherLoad int
	stopped   bool // it does not tick, as if it were paused or dead
}

type nodePlayer struct {
	*roomclient.Client
	name     string
	outcomes []error // of OnEnter
}

func newNodes(t *testing.T, count int, config rooms.Config) *nodes {
	w := &nodes{t: t, config: config, now: time.Now()}
	for range count {
		w.add()
	}
	w.step(3)
	return w
}

func (w *nodes) add() *testNode {
	config, ids := w.config, movable(identity.NetID(len(w.all)))
	config.Lobby.Logger, config.Lobby.Authenticate, config.Lobby.IDs = w.log.Logger(), byName, ids.IDs
	if config.Lobby.ExportSession == nil {
		config.Lobby.ExportSession = ids.ExportSession
	}
	if config.Lobby.ImportSession == nil {
		config.Lobby.ImportSession = ids.ImportSession
	}
	config.Setup = func(r *rooms.Room) error {
		givePawns(r)
		return nil
	}
	server, err := rooms.New(newSchema(w.t), config)
	require.NoError(w.t, err)
	w.t.Cleanup(server.Close)
	n := &testNode{Server: server, name: fmt.Sprint("node", len(w.all))}
	probe.Of(server.Lobby).Now = func() time.Time { return w.now }
	n.link = probe.Of(server.Lobby).LinkRooms(roomlink.Config{
		Node: n.name, Address: n.name + ":7777", OtherLoad: func() int { return n.otherLoad },
		Send: func(to string, message []byte) error {
			if len(message) > 1<<20 {
				return errors.New("too large")
			}
			for _, other := range w.all {
				if (to == roomlink.Everybody || to == other.name) && (w.lose == nil || !w.lose(n, other, message)) {
					other.link.Receive(message)
				}
			}
			return nil
		},
	})
	w.all = append(w.all, n)
	return n
}

func (w *nodes) step(ticks int) {
	for range ticks {
		w.tickPlayers()
		w.now = w.now.Add(nodeTick)
		for _, n := range w.all {
			if !n.stopped && n.Tick(nil) == nil {
				probe.Of(n.Lobby).Handshakes.AwaitLogins()
			}
		}
		w.tickPlayers()
	}
}

func (w *nodes) stepFor(d time.Duration) { w.step(int(d / nodeTick)) }

func (w *nodes) tickPlayers() {
	for _, p := range w.players {
		_ = p.Tick()
	}
}

func (w *nodes) until(what string, done func() bool) {
	w.t.Helper()
	for ticks := 0; !done(); ticks++ {
		require.Less(w.t, ticks, 300, "waiting for %s\n%s", what, w.log.String())
		w.step(1)
	}
}

func (w *nodes) connect(node int, name string) *nodePlayer {
	client, err := roomclient.New(newSchema(w.t), netclient.Config{Credentials: []byte(name), Version: w.config.Lobby.Version})
	require.NoError(w.t, err)
	p := &nodePlayer{Client: client, name: name}
	p.OnEnter(func(_ lobby.Info, err error) { p.outcomes = append(p.outcomes, err) })
	p.HandleTransfer(func(address string) ([]transport.Dialer, error) {
		at := slices.IndexFunc(w.all, func(n *testNode) bool { return n.name+":7777" == address })
		return []transport.Dialer{w.all[at]}, nil
	})
	require.NoError(w.t, p.Connect(w.all[node]))
	w.players = append(w.players, p)
	return p
}

func (w *nodes) login(node int, name string) *nodePlayer {
	p := w.connect(node, name)
	w.until("a login", p.Lobby.IsConnected)
	return p
}

// await returns the player's next outcome.
func (w *nodes) await(p *nodePlayer) (err error) {
	w.t.Helper()
	w.until(p.name+" to enter a room", func() bool { return len(p.outcomes) > 0 })
	err, p.outcomes = p.outcomes[0], p.outcomes[1:]
	w.step(2)
	return err
}

// entered returns the node of the room that the player enters next.
func (w *nodes) entered(p *nodePlayer) int {
	w.t.Helper()
	require.NoError(w.t, w.await(p), &w.log)
	return slices.IndexFunc(w.all, func(n *testNode) bool { return n.Room(p.Info().ID) != nil })
}

// createOn makes a room on that node, for a player of that lobby.
func (w *nodes) createOn(node, lobbyNode int, name string, o lobby.Options) *nodePlayer {
	w.t.Helper()
	for i, n := range w.all {
		if n.otherLoad = 1 << 20; i == node {
			n.otherLoad = 0
		}
	}
	p := w.login(lobbyNode, name)
	w.stepFor(time.Second)
	p.Create(o)
	require.Equal(w.t, node, w.entered(p))
	return p
}

func answer[R any](w *nodes, ask func(done func(R, error))) (result R, failure error) {
	w.t.Helper()
	answered := false
	ask(func(r R, err error) { result, failure, answered = r, err, true })
	w.until("an answer", func() bool { return answered })
	return result, failure
}

// list reads all pages.
func (w *nodes) list(p *nodePlayer, filter lobby.Filter) (found []lobby.Info) {
	w.t.Helper()
	for {
		page, err := answer(w, func(done func(lobby.Page, error)) { p.List(filter, done) })
		require.NoError(w.t, err)
		if found, filter.After = append(found, page.Rooms...), page.Next; page.Next == 0 {
			return found
		}
	}
}

// party has a member in each of those lobbies.
func (w *nodes) party(lobbies ...int) (members []*nodePlayer) {
	w.t.Helper()
	var code string
	for i, node := range lobbies {
		p := w.login(node, fmt.Sprint("member", len(w.players)))
		ask := func(done func(lobby.Party, error)) { p.JoinParty(code, done) }
		if i == 0 {
			ask = p.CreateParty
		}
		party, err := answer(w, ask)
		require.NoError(w.t, err)
		members, code = append(members, p), party.Code
	}
	w.step(2)
	return members
}

func (n *testNode) Dial() (transport.Conn, error) {
	near, far := memory.Pipe()
	return &routedLink{Conn: near, far: far, node: n}, nil
}

// A routedLink does a router's work when its client says hello.
type routedLink struct {
	transport.Conn
	far  transport.Conn
	node *testNode
}

func (l *routedLink) Send(channel transport.Channel, payload []byte) error {
	if far := l.far; far != nil {
		l.far = nil
		hello, _ := wire.ParseHello(payload)
		if server := l.node.Route(hello.Route); server != nil {
			server.AcceptConn(far)
		} else {
			far.Close(&transport.CloseError{Reason: transport.ErrRefused})
		}
	}
	return l.Conn.Send(channel, payload)
}

func (n *testNode) drain() (drained func() bool) {
	n.link.SetDraining(true)
	return n.link.IsDrained
}

package netserver_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
)

// A meddler does something random to the world from inside every callback,
// and keeps count of the starts that have had no stop.
type meddler struct {
	*game
	random *rand.Rand
	budget int // of acts in this tick, so that callbacks do not feed each other for ever
	open   map[string]int
	starts int
}

func (m *meddler) count(started bool, format string, args ...any) {
	key, by := fmt.Sprintf(format, args...), -1
	if started {
		by = 1
		m.starts++
	}
	if m.open[key] += by; m.open[key] == 0 {
		delete(m.open, key)
	} else {
		assert.Equal(m.t, 1, m.open[key], "starts less stops of %s", key)
	}
	m.meddle()
}

// meddle ignores errors: an act that does not apply changes nothing.
func (m *meddler) meddle() {
	objects, conns := slices.Collect(netserver.Objects[actor](m.Server)), slices.Collect(m.Conns())
	if m.budget == 0 || len(objects) == 0 || len(conns) == 0 || m.random.IntN(3) > 0 {
		return
	}
	m.budget--
	o, c, x := objects[m.random.IntN(len(objects))], conns[m.random.IntN(len(conns))], m.random.Float64()*40
	switch m.random.IntN(14) {
	case 0, 1, 2:
		_ = m.Spawn(m.newUnit("unit", x))
	case 3, 4:
		_ = m.Destroy(o)
	case 5:
		c.Kick(0, "")
	case 6:
		_ = m.AssignClientAuthority(o, c)
	case 7:
		_ = m.RemoveClientAuthority(o)
	case 8:
		_ = m.ReplacePlayerForConnection(c, m.newHero("heir", x), netserver.KeepOwned+netserver.Disposal(m.random.IntN(4)))
	case 9:
		_ = m.AddViewpoint(c, o)
	case 10:
		_ = m.ChangeScene(c, "")
	case 11:
		m.watch(o)
	default:
		m.move(o, x)
	}
}

func (m *meddler) watch(eye actor) {
	watcher := m.random.Uint64()
	_, _ = netserver.Watch(m.Server, eye,
		func(a actor) { m.count(true, "watcher %d of %d", watcher, a.unit().NetID()) },
		func(a actor) { m.count(false, "watcher %d of %d", watcher, a.unit().NetID()) })
}

func (m *meddler) listenToServer(listener string) {
	count := func(started bool, format string, args ...any) { m.count(started, listener+": "+format, args...) }
	m.OnConnect(func(c *netserver.Conn) { count(true, "connection %d", c.ID()) })
	m.OnDisconnect(func(c *netserver.Conn, _ error) { count(false, "connection %d", c.ID()) })
	m.OnReady(func(*netserver.Conn) { m.meddle() })
	netserver.OnSpawn(m.Server, func(a actor) { count(true, "object %d", a.unit().NetID()) })
	netserver.OnDespawn(m.Server, func(a actor) { count(false, "object %d", a.unit().NetID()) })
	netserver.OnOwnerChange(m.Server, func(a actor, old, now *netserver.Conn) {
		if (old == nil) != (now == nil) {
			count(now != nil, "owner of %d", a.unit().NetID())
		}
	})
	netserver.OnEnter(m.Server, func(c *netserver.Conn, a actor) { count(true, "%d sees %d", c.ID(), a.unit().NetID()) })
	netserver.OnLeave(m.Server, func(c *netserver.Conn, a actor) { count(false, "%d sees %d", c.ID(), a.unit().NetID()) })
}

func (m *meddler) listenToClient(c *netclient.Client) {
	count := func(started bool, what string, o identity.Object) {
		m.count(started, "client %p: %s %d", c, what, identity.Of(o).NetID())
	}
	netclient.OnSpawn(c, func(a actor) { count(true, "object", a) })
	netclient.OnDespawn(c, func(a actor, _ netclient.Departure) { count(false, "object", a) })
	netclient.OnAuthority(c, func(a actor, owned bool) { count(owned, "authority over", a) })
	netclient.OnLocalPlayer(c, func(a actor, local bool) { count(local, "player", a) })
}

func TestEveryStartGetsOneStopWhateverCallbacksDo(t *testing.T) {
	for seed := range uint64(4) {
		eachClient(t, func(t *testing.T, g *game) {
			m := &meddler{game: g, random: rand.New(rand.NewPCG(seed, 1)), open: map[string]int{}}
			m.listenToServer("first")
			m.listenToServer("second") // hears of what the first one does from inside a callback
			m.OnJoin(func(c *netserver.Conn) error { return m.AddPlayerForConnection(c, m.newHero("hero", 0)) })
			var clients []*servertest.Client
			for range 30 {
				m.budget = 20
				if c, err := g.JoinWith(servertest.Options{Host: g.host, Setup: m.listenToClient}); err == nil {
					clients = append(clients, c)
				}
				if len(clients) > 0 && m.random.IntN(3) == 0 {
					clients[m.random.IntN(len(clients))].Close()
				}
				for range netserver.Objects[actor](g.Server) {
					m.meddle()
				}
				g.Step(1)
			}
			m.budget = 20
			g.Close()
			for _, c := range clients {
				require.Error(t, c.Tick())
			}
			assert.Empty(t, m.open, "seed %d", seed)
			assert.Greater(t, m.starts, 200)
		})
	}
}

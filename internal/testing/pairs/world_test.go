package pairs

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/linkmodel"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

var (
	steady = linkmodel.Config{Latency: 60 * ms}
	bad    = linkmodel.Config{Latency: 50 * ms, Jitter: 20 * ms, Loss: 0.03, Duplicate: 0.02, Reorder: 0.05}
	bands  = []netserver.Band{{Beyond: 10, Every: 4}, {Beyond: 30, Every: 8}}
)

// A setup is what a test varies. Every server can resume and rewind.
type setup struct {
	config   netserver.Config
	timeline bool
	link     linkmodel.Config
	birds    int // on each server; 4 by default
}

// A world is three servers of different ages, each watched by a released client, and a player that
// starts on the first. In every tick the player and its server send each other a numbered call.
type world struct {
	setup
	t      *testing.T
	now    time.Time
	log    fixture.Log
	zones  []*zone
	player *client
	each   []func() // run in every step, before the servers

	fadesUntil       time.Time // the player draws others off their paths, after a thaw
	outage           int       // the ticks for which the player's links stay cut
	quiet            bool      // the numbered calls have stopped
	sent, told       int
	earned           []int
	transfers, moved int // started, and confirmed
}

type zone struct {
	*netserver.Server
	*world
	scenery
	name     string
	conn     *netserver.Conn // the player's, while it is here
	released *client
	updated  func() // at the end of each update
	onShot   func(c *netserver.Conn, m shot)
}

func newWorld(t *testing.T, s setup) *world {
	w := &world{setup: s, t: t, now: time.Now().Add(time.Hour)}
	for i, age := range []int{0, 300, 100} {
		w.addZone(identity.NetID(i), age)
	}
	for _, z := range w.zones {
		z.released = w.newClient(netclient.Config{})
		z.released.roads[z].released = true
		require.NoError(t, z.released.Connect(z.released.roads[z]))
	}
	w.until("the released clients watch", func() bool {
		return !slices.ContainsFunc(w.zones, func(z *zone) bool { return !z.released.holds(z.ferry) })
	})
	w.player = w.newClient(netclient.Config{Timeline: s.timeline})
	w.player.play()
	require.NoError(t, w.player.Connect(w.player.roads[w.zones[0]]))
	w.until("the player has joined", func() bool { return w.player.hero != nil })
	return w
}

func (w *world) clock() time.Time { return w.now }

func (w *world) addZone(n identity.NetID, age int) {
	config := w.config
	config.IDs, config.ResumeWindow, config.Logger = netserver.IDRange{First: n<<32 + 1, Last: (n + 1) << 32}, time.Minute, w.log.Logger()
	server, err := netserver.New(newSchema(w.t), config)
	require.NoError(w.t, err)
	w.t.Cleanup(server.Close)
	z := &zone{Server: server, world: w, name: fmt.Sprint("zone ", uint64(n))}
	w.zones, probe.Of(server).Now = append(w.zones, z), w.clock
	require.NoError(w.t, netserver.KeepHistory[identity.Object](server))
	netserver.Predict(server, stepHero)
	netserver.Predict(server, stepCart)
	z.OnJoin(func(c *netserver.Conn) error {
		if w.player == nil {
			return z.AddViewpoint(c, z.ferry)
		}
		z.conn = c
		return z.AddPlayerForConnection(c, new(hero))
	})
	z.OnArrive(func(c *netserver.Conn) { z.conn = c })
	z.OnDisconnect(func(c *netserver.Conn, _ error) {
		if z.conn == c {
			z.conn = nil
		}
	})
	netserver.HandleCommand(server, func(_ *netserver.Conn, h *hero, m earn) error {
		w.earned = append(w.earned, m.N)
		h.Gold.Set(h.Gold.Get() + 1)
		return nil
	})
	netserver.Handle(server, func(c *netserver.Conn, m shot) error { z.onShot(c, m); return nil })
	for range age {
		require.NoError(w.t, z.Tick(nil))
	}
	z.addScenery(max(4, w.birds))
}

func (z *zone) hero() *hero { return z.conn.Player().(*hero) }

// give spawns o for the player.
func (z *zone) give(o identity.Object) {
	fixture.Must(z.t, identity.Of(o).SetPosition(z.hero().Position()), z.Spawn(o), z.AssignClientAuthority(o, z.conn))
}

// sendTo moves the player to another server. It tries again if the client could not get there.
func (z *zone) sendTo(target *zone) {
	z.transfers++
	require.NoError(z.t, z.Transfer(z.conn, netserver.Destination{Address: target.name, Send: target.ReceiveTransfer}, func(err error) {
		if errors.Is(err, netserver.ErrCannotFollow) {
			z.transfers--
			z.sendTo(target)
			return
		}
		assert.NoError(z.t, err)
		z.moved++
	}))
}

func (z *zone) update(dt time.Duration) {
	if z.move(dt); z.conn != nil && !z.quiet && z.Send(z.conn, news{z.told + 1}) == nil {
		z.told++
	}
	if z.updated != nil {
		z.updated()
	}
}

// step plays some ticks. Clients draw twice in each.
func (w *world) step(ticks int) {
	for range ticks {
		for _, f := range w.each {
			f()
		}
		if w.outage > 0 {
			if w.outage--; w.outage == 0 {
				for _, r := range w.player.roads {
					r.Restore()
				}
			}
		}
		if p := w.player; p != nil && p.hero != nil && !w.quiet {
			w.sent++
			require.NoError(w.t, p.Command(p.hero, earn{w.sent}))
		}
		w.tickClients()
		w.now = w.now.Add(tick / 2)
		for _, z := range w.zones {
			require.NoError(w.t, z.Tick(z.update))
		}
		w.tickClients()
		w.now = w.now.Add(tick - tick/2)
	}
}

// cut silences the player's links for some ticks.
func (w *world) cut(ticks int) {
	w.outage = ticks
	for _, r := range w.player.roads {
		r.Cut()
	}
}

func (w *world) tickClients() {
	for _, z := range w.zones {
		z.released.tick()
	}
	if w.player != nil {
		w.player.tick()
	}
}

func (w *world) until(what string, so func() bool) {
	w.t.Helper()
	for i := 0; !so(); i++ {
		if i == 30*rate {
			w.t.Fatalf("waiting until %s\n%s", what, w.log.String())
		}
		w.step(1)
	}
}

// arrive steps until every transfer has ended, for both servers and for the client.
func (w *world) arrive() {
	w.t.Helper()
	w.until("the player has arrived", func() bool { return w.moved == w.transfers && w.player.transfers == w.transfers })
}

// settle brings the world to rest with the player on z, and checks all that has to hold in any game.
func (w *world) settle(z *zone) {
	w.t.Helper()
	p := w.player
	w.arrive()
	w.until("the network is back", func() bool { return w.outage == 0 })
	w.each, w.quiet, p.stick, p.before, p.drawn = nil, true, stick{}, nil, nil
	for _, z := range w.zones {
		z.still = true
	}
	w.until("all calls and spawns have come", func() bool {
		return len(w.earned) >= w.sent && len(p.heard) >= w.told && p.PendingSpawns() == 0
	})
	w.step(5 * rate / 2) // the slowest rate

	assert.Equal(w.t, numbers(w.sent), w.earned, "each command runs once, in order")
	assert.Equal(w.t, numbers(w.told), p.heard, "and so does each message")
	assert.EqualValues(w.t, w.sent, p.hero.Gold.Get())
	assert.Equal(w.t, z.hero().Steps.Get(), p.hero.Steps.Get())
	assert.Same(w.t, p.hero, p.LocalPlayer(), "the player keeps its struct")
	assert.Zero(w.t, p.corrections[netclient.Mispredicted], "mispredictions")
	p.assertShows(z, true)
	for _, z := range w.zones {
		z.released.assertShows(z, false)
	}
}

func numbers(last int) (all []int) {
	for n := 1; n <= last; n++ {
		all = append(all, n)
	}
	return all
}

// eachClient runs a test with and without a timeline.
func eachClient(t *testing.T, s setup, test func(*testing.T, setup)) {
	for _, s.timeline = range []bool{false, true} {
		t.Run(fmt.Sprint("timeline=", s.timeline), func(t *testing.T) { test(t, s) })
	}
}

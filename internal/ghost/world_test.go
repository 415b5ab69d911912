package ghost_test

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/cast"
	"github.com/kagami/kagami/internal/ghost"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/save"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

const (
	rate   = 30
	tick   = time.Second / rate
	reach  = 50.0 // Config.Range
	margin = 2.0
	// near is how far a ghost may be from its object, and a client's copy from that.
	near = 0.03
)

type (
	unit struct {
		identity.Identity
		Health identity.Var[int32]
		Name   identity.Var[string]
		Gear   identity.Var[gear]
		Bag    identity.List[string]
		Skills identity.Map[string, int32]
		Target identity.Var[identity.Ref[*unit]]
		Plan   identity.Var[int32]  `sync:"team"`
		Purse  identity.List[int32] `sync:"owner"`
		Wounds int                  `sync:"save"`
		plain  int
	}
	gear struct{ Runes []int }
	// kite is moved by its owner.
	kite struct {
		identity.Identity `sync:"client"`
	}
	input struct{ X float64 }
	poke  struct{ N int } // a command for any observer
	order struct{ N int } // a command for the owner
	hurt  struct{ N int } // a server's call
	shout struct{ N int } // an RPC or a message
)

func walk(u *unit, in input, dt time.Duration) {
	_ = u.SetLocalPosition(u.LocalPosition().Add(identity.Vec3{X: in.X * dt.Seconds()}))
}

func newSchema(t testing.TB) *message.Schema {
	s := message.NewSchema()
	require.NoError(t, errors.Join(
		identity.Register[unit](s, "unit"), identity.Register[kite](s, "kite"), message.Register[poke](s, "poke"),
		message.Register[order](s, "order"), message.Register[hurt](s, "hurt"), message.Register[shout](s, "shout"),
	))
	return s
}

func at(x, z float64) identity.Vec3 { return identity.Vec3{X: x, Z: z} }

// quadrants meet at the origin. The first two are west and east of x = 0, where z is negative.
func quadrants() []ghost.Zone {
	inf := math.Inf(1)
	return []ghost.Zone{
		{Name: "west", Address: "west", MinX: -inf, MinY: -inf},
		{Name: "east", Address: "east", MaxX: inf, MinY: -inf},
		{Name: "north-west", Address: "north-west", MinX: -inf, MaxY: inf},
		{Name: "north-east", Address: "north-east", MaxX: inf, MaxY: inf},
	}
}

// A world is some zones and their clients, on a clock that step advances.
type world struct {
	t       testing.TB
	now     time.Time
	ticks   int
	layout  []ghost.Zone
	reach   float64
	zones   []*zone // every instance, in the order started
	clients []*client
	log     fixture.Log
	// configure, if set, changes the settings of each server that is started.
	configure func(*netserver.Config)
	schema    func(testing.TB) *message.Schema
	setUp     func(*zone)
	// nextAddress, if set, is that of the next instance.
	nextAddress string
	released    bool // the next client is of the first release

	mail []letter
	// carry returns how many ticks a payload takes, or -1 to lose it.
	carry  func(from *zone, to string, payload []byte) int
	errors []error // of Receive
	// transferDelay is how many more ticks the requests of a transfer take, and later holds them by tick.
	transferDelay int
	later         map[int][]func()
}

type letter struct {
	from    *zone
	to      string
	payload []byte
	due     int
}

// A zone is one instance.
type zone struct {
	*netserver.Server
	world          *world
	index          int
	name, instance string
	parts          *probe.Parts
	border         *ghost.Border
	running, dead  bool
	update         func()
	joining        identity.Object // the player of the next client
	conn           *netserver.Conn // the latest
	events         []string
}

func newWorld(t testing.TB) *world {
	w := &world{t: t, now: time.Now().Add(time.Hour), layout: quadrants(), reach: reach, schema: newSchema, later: map[int][]func(){}}
	t.Cleanup(func() { assert.Empty(t, w.errors) })
	return w
}

// start runs the first so many zones, until they are linked.
func (w *world) start(zones int) []*zone {
	for i := range zones {
		w.standby(i).run()
	}
	w.step(3)
	return slices.Clone(w.zones)
}

func twoZones(t testing.TB) (w *world, west, east *zone) {
	w = newWorld(t)
	zones := w.start(2)
	return w, zones[0], zones[1]
}

func (w *world) standby(index int) *zone {
	n := identity.NetID(len(w.zones))
	config := netserver.Config{
		IDs: netserver.IDRange{First: n<<32 + 1, Last: (n + 1) << 32}, Logger: w.log.Logger(), Interest: interest.Distance(40), Workers: 1,
	}
	if w.configure != nil {
		w.configure(&config)
	}
	server, err := netserver.New(w.schema(w.t), config)
	require.NoError(w.t, err)
	w.t.Cleanup(server.Close)
	z := &zone{Server: server, world: w, index: index, name: w.layout[index].Name, instance: cmp.Or(w.nextAddress, fmt.Sprint("instance ", n)), parts: probe.Of(server)}
	z.parts.Now = func() time.Time { return w.now }
	for range 100 * n { // so that no two have the same tick
		require.NoError(w.t, z.Tick(nil))
	}
	z.border = z.parts.StartGhosts(ghost.Config{Zones: w.layout, Self: index, Address: z.instance, Range: w.reach, Margin: margin, Send: z.send})
	z.OnConnect(func(c *netserver.Conn) { z.conn = c })
	z.OnJoin(func(c *netserver.Conn) error { return z.AddPlayerForConnection(c, z.joining) })
	netserver.OnSpawn(server, func(o identity.Object) { z.events = append(z.events, fmt.Sprint("spawn ", idOf(o))) })
	netserver.OnDespawn(server, func(o identity.Object) { z.events = append(z.events, fmt.Sprint("despawn ", idOf(o))) })
	if w.zones = append(w.zones, z); w.setUp != nil {
		w.setUp(z)
	}
	return z
}

func idOf(o identity.Object) identity.NetID { return identity.Of(o).NetID() }

func (z *zone) run() *zone {
	z.running = true
	z.border.SetRunning(true)
	return z
}

func (z *zone) send(to string, payload []byte) {
	w, delay := z.world, 0
	if w.carry != nil {
		delay = w.carry(z, to, payload)
	}
	if delay >= 0 {
		w.mail = append(w.mail, letter{z, to, payload, w.ticks + delay})
	}
}

// receive takes what is due, in order for each sender.
func (z *zone) receive() {
	w, mail := z.world, z.world.mail
	var held []*zone
	w.mail = nil
	var kept []letter
	for _, l := range mail {
		switch {
		case l.to != z.instance && (l.to != z.name || !z.running):
			if l.due+rate > w.ticks { // or else nobody listens there
				kept = append(kept, l)
			}
		case l.due > w.ticks || slices.Contains(held, l.from):
			held, kept = append(held, l.from), append(kept, l)
		default:
			if err := z.border.Receive(l.payload); err != nil {
				w.errors = append(w.errors, err)
			}
		}
	}
	w.mail = append(kept, w.mail...)
}

func (w *world) step(ticks int) {
	for range ticks {
		w.tickClients()
		w.now, w.ticks = w.now.Add(tick/2), w.ticks+1
		for _, f := range w.later[w.ticks] {
			f()
		}
		for _, z := range w.zones {
			if !z.dead {
				z.receive()
				require.NoError(w.t, z.Tick(z.play))
			}
		}
		w.tickClients()
		w.now = w.now.Add(tick - tick/2)
	}
}

func (z *zone) play(time.Duration) {
	if z.update != nil {
		z.update()
	}
}

func (w *world) tickClients() {
	for _, c := range w.clients {
		if c.err == nil {
			c.err = c.Tick()
		}
	}
}

func (w *world) until(what string, so func() bool) {
	w.t.Helper()
	for i := 0; !so(); i++ {
		require.Less(w.t, i, 10*rate, "waiting until %s\n%s", what, w.log.String())
		w.step(1)
	}
}

func newUnit(p identity.Vec3) *unit {
	u := new(unit)
	_ = u.SetPosition(p)
	return u
}

func (z *zone) spawn(p identity.Vec3) *unit {
	u := newUnit(p)
	require.NoError(z.world.t, z.Spawn(u))
	return u
}

// find returns the unit with the netId of o, or nil.
func find(w identity.World, o identity.Object) *unit {
	u, _ := identity.Ref[*unit](idOf(o)).Get(w)
	return u
}

func isGhost(o identity.Object) bool { return cast.EntityOf(o).IsGhost() }

// ghostOf fails the test unless z has a ghost of o.
func (z *zone) ghostOf(o identity.Object) *unit {
	z.world.t.Helper()
	u := find(z, o)
	require.NotNil(z.world.t, u, "%s has no ghost", z.name)
	require.True(z.world.t, isGhost(u))
	return u
}

func (z *zone) zoneOf(o identity.Object) string {
	zone, _ := z.border.ZoneOf(cast.EntityOf(find(z, o)).Handle)
	return zone
}

func (z *zone) capture(objects ...identity.Object) (snapshot *save.Snapshot, handles []int32) {
	for _, o := range objects {
		handles = append(handles, cast.EntityOf(o).Handle)
	}
	snapshot, err := z.parts.Saves.Capture(handles, save.Selection{Transient: true})
	require.NoError(z.world.t, err)
	return snapshot, handles
}

// retire is the first half of a handover, and restore the second.
func (z *zone) retire(objects ...identity.Object) *save.Snapshot {
	snapshot, handles := z.capture(objects...)
	z.border.Retire(handles)
	return snapshot
}

func (z *zone) restore(snapshot *save.Snapshot) []identity.Object {
	z.world.t.Helper()
	batch, err := z.parts.Saves.Prepare(snapshot, save.Options{})
	require.NoError(z.world.t, err)
	require.NoError(z.world.t, z.parts.Saves.Commit(batch, 0))
	return batch.Objects
}

// handOver moves a unit to another zone, which takes so many ticks.
func (z *zone) handOver(u *unit, to *zone, ticks int) *unit {
	snapshot := z.retire(u)
	z.world.step(ticks)
	return to.restore(snapshot)[0].(*unit)
}

func (z *zone) transfer(c *netserver.Conn, to *zone, done func(error)) {
	w := z.world
	send := func(message []byte, reply func([]byte)) error {
		w.later[w.ticks+1+w.transferDelay] = append(w.later[w.ticks+1+w.transferDelay], func() { _ = to.ReceiveTransfer(message, reply) })
		return nil
	}
	require.NoError(w.t, z.Transfer(c, netserver.Destination{Address: to.instance, Send: send}, done))
}

type client struct {
	*netclient.Client
	conn   *netserver.Conn // its first
	player *unit           // as it was first spawned
	err    error
	events []string
	heard  []int
}

type clockedConn struct {
	transport.Conn
	world *world
}

func (c clockedConn) Now() time.Time { return c.world.now }

func (z *zone) dialer() transport.Dialer {
	return fixture.DialFunc(func() transport.Conn {
		if z.world.released {
			return fixture.Released(fixture.Pipe(z.Server))
		}
		return clockedConn{fixture.Pipe(z.Server), z.world}
	})
}

// join connects a client whose player is at p.
func (z *zone) join(p identity.Vec3, setUp ...func(*client)) *client {
	w := z.world
	inner, err := netclient.New(newSchema(w.t), netclient.Config{})
	require.NoError(w.t, err)
	c := &client{Client: inner, player: newUnit(p)}
	c.HandleTransfer(func(address string) ([]transport.Dialer, error) {
		return []transport.Dialer{w.zones[slices.IndexFunc(w.zones, func(z *zone) bool { return z.instance == address })].dialer()}, nil
	})
	netclient.OnSpawn(inner, func(o identity.Object) { c.events = append(c.events, fmt.Sprint("spawn ", idOf(o))) })
	netclient.OnDespawn(inner, func(o identity.Object, why netclient.Departure) {
		c.events = append(c.events, fmt.Sprint(why, " ", idOf(o)))
	})
	netclient.Handle(inner, func(m shout) { c.heard = append(c.heard, -m.N) })
	netclient.HandleRPC(inner, func(_ *unit, m shout) { c.heard = append(c.heard, m.N) })
	for _, f := range setUp {
		f(c)
	}
	z.joining, w.clients = c.player, append(w.clients, c)
	require.NoError(w.t, c.Connect(z.dialer()))
	w.until("it has joined", func() bool { return c.player.IsSpawned() && find(c, c.player) != nil })
	c.conn = z.conn
	return c
}

// settle lets all that is under way arrive, and forgets the events so far.
func (w *world) settle() {
	w.step(5)
	for _, z := range w.zones {
		z.events = nil
	}
	for _, c := range w.clients {
		c.events = nil
	}
}

// publicOf describes what every observer gets of a unit, but for its transform.
func publicOf(u *unit) string {
	return fmt.Sprint(u.Health.Get(), u.Name.Get(), u.Gear.Get(), slices.Collect(u.Bag.Values()), u.Target.Get(), u.Team(), pairsOf(&u.Skills))
}

func pairsOf(m *identity.Map[string, int32]) (pairs []string) {
	for k, v := range m.All() {
		pairs = append(pairs, fmt.Sprint(k, "=", v))
	}
	return pairs
}

// allOf describes what a link carries of a unit, but for its transform.
func allOf(u *unit) string {
	return fmt.Sprint(publicOf(u), u.Plan.Get(), slices.Collect(u.Purse.Values()), u.Visibility(), u.ViewRange(), u.VisibleRange(), u.IsLookout(), u.OutlivesOwner(), u.FollowsOwner())
}

func distance(a, b identity.Object) float64 {
	return identity.Of(a).Position().Sub(identity.Of(b).Position()).Len()
}

func netclientUnits(c *client) iter.Seq[*unit] { return netclient.Objects[*unit](c.Client) }

func handleHurt(z *zone, handler func(*unit, hurt)) {
	catalog := z.parts.Saves.Catalog
	m := registry.Handled[hurt](catalog)
	z.border.HandleCall(registry.Match[*unit](catalog), m, func(o identity.Object, body []byte) error {
		value, err := registry.Decode[hurt](m, body, 32)
		if err == nil {
			handler(o.(*unit), value)
		}
		return err
	})
}

package transfers

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/linkmodel"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

const (
	ms     = time.Millisecond
	rate   = 30
	tick   = time.Second / rate
	speed  = 6.0
	stride = speed / rate
)

type (
	hero struct {
		identity.Identity
		Gold  identity.Var[int32]
		Bag   identity.List[string] `sync:"owner"`
		Pet   identity.Var[identity.Ref[*pet]]
		plain int

		Casting  identity.Var[bool] `sync:"nosave"`
		cooldown int                `sync:"save"`
	}
	pet struct {
		identity.Identity `sync:"client"`
		Mood              identity.Var[int32] `sync:"client"`
	}
	// newPet is pet in a later version of the game, with its field in another slot.
	newPet struct {
		identity.Identity `sync:"client"`
		Age               identity.Var[int32]
		Mood              identity.Var[int32] `sync:"client"`
	}
	cart struct {
		identity.Identity `sync:"nosave"` // which a transfer takes all the same
		Load              identity.Var[int32]
	}
	input struct{ X float64 }
	earn  struct{ N int } // a command
	news  struct{ N int }
	ask   struct{ N int }
	wave  struct{}
)

func step(h *hero, in input, dt time.Duration) {
	_ = h.SetPosition(h.Position().Add(identity.Vec3{X: in.X * speed * dt.Seconds()}))
}

// newSchema returns the game's schema, or else a later version that numbers everything differently.
func newSchema(t testing.TB, later bool) *message.Schema {
	s := message.NewSchema()
	list := []func() error{
		func() error { return identity.Register[hero](s, "hero") },
		func() error { return identity.Register[pet](s, "pet") },
		func() error { return identity.Register[cart](s, "cart") },
		func() error { return message.Register[earn](s, "earn") },
		func() error { return message.Register[news](s, "news") },
		func() error { return message.Register[ask](s, "ask") },
		func() error { return message.Register[wave](s, "wave") },
	}
	if later {
		list[1] = func() error { return identity.Register[newPet](s, "pet") }
		slices.Reverse(list)
	}
	for _, register := range list {
		require.NoError(t, register())
	}
	return s
}

// A world is some servers and one client, on a clock that step advances.
type world struct {
	t       testing.TB
	now     time.Time
	zones   []*zone
	players []*player
	log     fixture.Log
	each    []func() // run in every step, before the servers

	earned []int // the commands that have run, on any server
	asked  []int
}

type zone struct {
	*netserver.Server
	world  *world
	name   string
	dead   bool // it ticks no more
	update func()
	conn   *netserver.Conn // the latest
	events []string
	// stand, while it is set, is the viewpoint of the clients that join. They get no player.
	stand *cart
	saved []*hero // by OnDisconnect
	// replies are those to requests, which the test gives.
	replies []func()
}

type zoneOptions struct {
	netserver.Config
	later, noStep, history bool
	age                    int // ticks that it has played already
}

func newWorld(t testing.TB) *world { return &world{t: t, now: time.Now().Add(time.Hour)} }

func (w *world) clock() time.Time { return w.now }

func (w *world) addZone(o zoneOptions) *zone {
	n := identity.NetID(len(w.zones))
	if o.IDs == (netserver.IDRange{}) {
		o.IDs = netserver.IDRange{First: n<<32 + 1, Last: (n + 1) << 32}
	}
	o.Logger = w.log.Logger()
	server, err := netserver.New(newSchema(w.t, o.later), o.Config)
	require.NoError(w.t, err)
	w.t.Cleanup(server.Close)
	z := &zone{Server: server, world: w, name: fmt.Sprint("zone ", uint64(n))}
	w.zones, probe.Of(server).Now = append(w.zones, z), w.clock
	if o.history {
		require.NoError(w.t, netserver.KeepHistory[*hero](server))
	}
	if !o.noStep {
		netserver.Predict(server, step)
	}
	z.setUp(o.later)
	for range o.age {
		require.NoError(w.t, z.Tick(nil))
	}
	return z
}

func (z *zone) note(format string, args ...any) {
	z.events = append(z.events, fmt.Sprintf(format, args...))
}

func (z *zone) setUp(later bool) {
	w := z.world
	z.OnConnect(func(c *netserver.Conn) {
		if z.note("connect"); z.stand == nil {
			z.conn = c
		}
	})
	z.OnArrive(func(*netserver.Conn) { z.note("arrive") })
	z.OnReady(func(*netserver.Conn) { z.note("ready") })
	z.OnJoin(func(c *netserver.Conn) error {
		if z.note("join"); z.stand != nil {
			return z.AddViewpoint(c, z.stand)
		}
		h, p := &hero{plain: 7}, identity.Object(new(pet))
		if later {
			p = new(newPet)
		}
		h.Bag.Append("axe")
		err := errors.Join(z.AddPlayerForConnection(c, h), z.Spawn(p), z.AssignClientAuthority(p, c))
		h.Pet.Set(identity.Ref[*pet](identity.Of(p).NetID()))
		return err
	})
	z.OnDisconnect(func(c *netserver.Conn, reason error) {
		if z.note("disconnect: %v", reason.(*transport.CloseError).Reason); c.Player() != nil { //nolint:errorlint // by its contract
			z.saved = append(z.saved, c.Player().(*hero))
		}
	})
	netserver.OnSpawn(z.Server, func(*hero) { z.note("spawn") })
	netserver.OnDespawn(z.Server, func(h *hero) { z.note("despawn, frozen %v", z.IsFrozen(h)) })
	netserver.HandleCommand(z.Server, func(_ *netserver.Conn, h *hero, m earn) error {
		w.earned = append(w.earned, m.N)
		h.Gold.Set(h.Gold.Get() + 1)
		return nil
	})
	netserver.HandleRequest(z.Server, func(_ *netserver.Conn, m ask, reply func(news, error)) {
		w.asked, z.replies = append(w.asked, m.N), append(z.replies, func() { reply(news(m), nil) })
	})
}

func (z *zone) hero() *hero {
	for h := range netserver.Objects[*hero](z.Server) {
		return h
	}
	return nil
}

func (z *zone) replyAll() {
	for _, reply := range z.replies {
		reply()
	}
	z.replies = nil
}

// to returns the way to z over a carrier that never fails.
func (z *zone) to() netserver.Destination {
	return netserver.Destination{Address: z.name, Send: z.ReceiveTransfer}
}

// A result is the outcome of a transfer.
type result struct {
	calls int
	err   error
}

func (z *zone) send(to netserver.Destination) *result {
	z.world.t.Helper()
	r := new(result)
	require.NoError(z.world.t, z.Transfer(z.conn, to, func(err error) { r.calls, r.err = r.calls+1, err }))
	return r
}

func (w *world) step(ticks int) {
	for range ticks {
		for _, f := range w.each {
			f()
		}
		w.tickPlayers()
		w.now = w.now.Add(tick / 2)
		for _, z := range w.zones {
			if !z.dead {
				_ = z.Tick(func(time.Duration) {
					if z.update != nil {
						z.update()
					}
				})
			}
		}
		w.tickPlayers()
		w.now = w.now.Add(tick - tick/2)
	}
}

func (w *world) tickPlayers() {
	for _, p := range w.players {
		if !p.paused {
			if p.err = p.Tick(); p.drawn != nil {
				p.drawn()
			}
		}
	}
}

// until steps until something is so.
func (w *world) until(what string, so func() bool) {
	w.t.Helper()
	for i := 0; !so(); i++ {
		require.Less(w.t, i, 30*rate, "waiting until %s\n%s", what, w.log.String())
		w.step(1)
	}
}

// finish steps until a transfer has its outcome, and for a second more.
func (w *world) finish(r *result) error {
	w.t.Helper()
	w.until("the transfer is done", func() bool { return r.calls > 0 })
	w.step(rate)
	require.Equal(w.t, 1, r.calls)
	return r.err
}

type player struct {
	*netclient.Client
	world  *world
	roads  map[*zone]*road
	paused bool
	err    error
	drawn  func() // after each Tick

	input       input
	hero        *hero
	pet         *pet
	events      []string
	heard       []int
	corrections []netclient.Correction
	transfers   int
}

// A road is the way from a client to one server.
type road struct {
	*linkmodel.Link
	zone      *zone
	encrypted bool
	blocked   bool // dials are never answered
	ends      []transport.Conn
	wrap      func(transport.QualityReporter) transport.Conn
}

type clockedConn struct {
	transport.QualityReporter
	now func() time.Time
}

func (c clockedConn) Now() time.Time { return c.now() }

func (r *road) Encrypted() bool { return r.encrypted }

func (r *road) Dial() (transport.Conn, error) {
	client, server := r.Pair()
	if r.ends = append(r.ends, client, server); !r.blocked {
		r.zone.AcceptConn(server)
	}
	if r.wrap != nil {
		return r.wrap(client), nil
	}
	return clockedConn{client, r.zone.world.clock}, nil
}

// sever breaks the road's connections, and what is on its way is lost.
func (r *road) sever() {
	for _, end := range r.ends {
		end.Close(&transport.CloseError{Reason: transport.ErrNetwork})
	}
	r.ends = nil
}

func (w *world) newPlayer(config netclient.Config, link linkmodel.Config) *player {
	client, err := netclient.New(newSchema(w.t, false), config)
	require.NoError(w.t, err)
	p := &player{Client: client, world: w, roads: map[*zone]*road{}}
	for _, z := range w.zones {
		l, err := linkmodel.New(link, w.clock)
		require.NoError(w.t, err)
		p.roads[z] = &road{Link: l, zone: z}
	}
	note := func(event string) { p.events = append(p.events, event) }
	p.HandleTransfer(func(address string) ([]transport.Dialer, error) {
		if i := slices.IndexFunc(w.zones, func(z *zone) bool { return z.name == address }); i >= 0 {
			return []transport.Dialer{p.roads[w.zones[i]]}, nil
		}
		return nil, errors.New("it is not one of ours")
	})
	p.OnTransfer(func() { p.transfers++; note("transfer") })
	p.OnConnect(func() { note("connect") })
	p.OnDisconnect(func(error) { note("disconnect") })
	netclient.OnSpawn(client, func(o identity.Object) { note(fmt.Sprintf("spawn %T", o)) })
	netclient.OnDespawn(client, func(o identity.Object, why netclient.Departure) { note(fmt.Sprintf("%T %v", o, why)) })
	netclient.OnAuthority(client, func(o identity.Object, owned bool) {
		switch note(fmt.Sprintf("owns %T %v", o, owned)); o := o.(type) {
		case *hero:
			p.hero = o
		case *pet:
			p.pet = o
		}
	})
	netclient.OnCorrection(client, func(_ *hero, c netclient.Correction) { p.corrections = append(p.corrections, c) })
	netclient.Predict(client, step, func(*hero) input { return p.input })
	netclient.Handle(client, func(m news) { p.heard = append(p.heard, m.N) })
	w.players = append(w.players, p)
	return p
}

func (p *player) join(z *zone) *player {
	w := p.world
	w.t.Helper()
	require.NoError(w.t, p.Connect(p.roads[z]))
	w.until("it has joined", func() bool {
		probe.Of(z.Server).Handshakes.AwaitLogins() // Authenticate has a goroutine of its own
		return p.hero != nil
	})
	w.step(2 * rate)
	p.events, z.events, p.corrections = nil, nil, nil
	return p
}

// An onlooker is a client with no player, which stays on one server.
type onlooker struct {
	*player
	zone     *zone
	released bool
}

// addOnlooker connects a plain client, one on a timeline, a host or a released client, by kind.
func (z *zone) addOnlooker(stand *cart, kind int) onlooker {
	w := z.world
	o := onlooker{w.newPlayer(netclient.Config{Timeline: kind == 1}, steady), z, kind == 3}
	released := fixture.DialFunc(func() transport.Conn { return fixture.Released(fixture.Pipe(z.Server)) })
	z.stand = stand
	require.NoError(w.t, o.Connect([]transport.Dialer{o.roads[z], o.roads[z], z.Host(), released}[kind]))
	w.until("it looks on", func() bool { _, seen := o.Spawned(stand.NetID()); return seen })
	z.stand = nil
	return o
}

// describe lists objects as a client is to have them.
func describe(objects iter.Seq[identity.Object], parents bool) (lines []string) {
	for o := range objects {
		line := fmt.Sprint(identity.Of(o).NetID())
		if h, ok := o.(*hero); ok {
			line += fmt.Sprint(" with gold ", h.Gold)
		}
		if parent := identity.Of(o).Parent(); parent != nil && parents {
			line += fmt.Sprint(" on ", identity.Of(parent).NetID())
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}

func (p *player) assertHoldsAllOf(z *zone, parents bool) {
	p.world.t.Helper()
	assert.NoError(p.world.t, p.err)
	assert.Equal(p.world.t, describe(netserver.Objects[identity.Object](z.Server), parents), describe(netclient.Objects[identity.Object](p.Client), parents))
}

var steady = linkmodel.Config{Latency: 40 * ms}

// twoZones returns two servers of different ages, and a player on the first.
func twoZones(t testing.TB, a, b zoneOptions) (w *world, source, target *zone, p *player) {
	w, b.age = newWorld(t), 1000
	source, target = w.addZone(a), w.addZone(b)
	return w, source, target, w.newPlayer(netclient.Config{}, steady).join(source)
}

func count(from, to int) (numbers []int) {
	for n := from; n <= to; n++ {
		numbers = append(numbers, n)
	}
	return numbers
}

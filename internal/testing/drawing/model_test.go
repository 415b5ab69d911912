package drawing

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/linkmodel"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// A tee copies what a client receives, for a twin to receive too.
type tee struct {
	transport.Conn
	copies *[]transport.Packet
}

func (c tee) Receive() (transport.Packet, bool, error) {
	p, ok, err := c.Conn.Receive()
	if ok {
		*c.copies = append(*c.copies, transport.Packet{Channel: p.Channel, Payload: bytes.Clone(p.Payload), Arrived: p.Arrived})
	}
	return p, ok, err
}

// An echo is the twin's link, which sends nothing.
type echo tee

func (echo) Send(transport.Channel, []byte) error { return nil }
func (echo) Close(*transport.CloseError)          {}

func (c echo) Receive() (p transport.Packet, ok bool, _ error) {
	if ok = len(*c.copies) > 0; ok {
		p, *c.copies = (*c.copies)[0], (*c.copies)[1:]
	}
	return p, ok, nil
}

// A diary is all that a client's callbacks hear, each with the state that they see of their object.
type diary struct {
	client   *netclient.Client
	all      []string
	byObject map[identity.NetID][]entry // messages are under 0
	// The latest ticks in which the client had to stop waiting: for one object, or for all.
	ownedAt map[identity.NetID]uint64
	cutAt   uint64
}

type entry struct {
	text string
	tick uint64
}

func describe(o identity.Object) string {
	id := identity.Of(o)
	text := fmt.Sprint(id.NetID(), id.Position(), id.Rotation(), id.Scene(), id.Team())
	if t, ok := o.(*thing); ok {
		text += fmt.Sprint(t.Health.Get(), t.Coins.Get(), t.Fuel.Get(), t.Log.Len())
	}
	return text
}

func keepDiary(c *netclient.Client) *diary {
	d := &diary{client: c, byObject: map[identity.NetID][]entry{}, ownedAt: map[identity.NetID]uint64{}}
	netclient.OnSpawn(c, func(o identity.Object) { d.add(o, "spawn") })
	netclient.OnSpawn(c, func(o *thing) {
		netclient.OnChange(c, &o.Health, func(old, now int32) { d.add(o, "health", old, now) })
		netclient.OnChange(c, &o.Coins, func(old, now int32) { d.add(o, "coins", old, now) })
		netclient.OnChange(c, &o.Fuel, func(old, now float32) { d.add(o, "fuel", old, now) })
		netclient.OnEdit(c, &o.Log, func(e identity.Edit[int, int32]) { d.add(o, e) })
	})
	netclient.OnDespawn(c, func(o identity.Object, why netclient.Departure) { d.add(o, why) })
	netclient.OnAuthority(c, func(o identity.Object, owned bool) {
		d.ownedAt[identity.Of(o).NetID()] = c.TickNumber()
		d.add(o, "owned", owned)
	})
	netclient.OnLocalPlayer(c, func(o identity.Object, local bool) { d.cutAt = c.TickNumber(); d.add(o, "player", local) })
	netclient.HandleRPC(c, func(o identity.Object, m note) { d.add(o, m) })
	netclient.HandleRPC(c, func(o identity.Object, m whisper) { d.add(o, m) })
	netclient.Handle(c, func(m note) {
		if d.add(nil, m); c.LocalPlayer() == nil {
			d.cutAt = c.TickNumber()
		}
	})
	return d
}

func (d *diary) add(o identity.Object, what ...any) {
	id, text := identity.NetID(0), strings.TrimSpace(fmt.Sprintln(what...))+" "
	if o != nil {
		id, text = identity.Of(o).NetID(), text+describe(o)
	}
	d.all, d.byObject[id] = append(d.all, text), append(d.byObject[id], entry{text, d.client.TickNumber()})
}

// requireFollows checks a timeline's diary against its twin's, which applies frames as they arrive.
// checked counts the entries of each object that have been checked.
func (d *diary) requireFollows(t *testing.T, twin *diary, drawn float64, checked map[identity.NetID]int) {
	for id, want := range twin.byObject {
		got := d.byObject[id]
		o, held := twin.client.Spawned(id)
		due := max(drawn, float64(twin.cutAt), float64(twin.ownedAt[id]))
		if held && twin.client.Owns(o) {
			due = float64(twin.client.TickNumber())
		}
		count := len(want)
		for count > 0 && float64(want[count-1].tick) > due {
			count--
		}
		if len(got) != count {
			require.Failf(t, "early or late", "object %d at %.2f: got %v of %v", id, due, got, want)
		}
		for i := checked[id]; i < count; i++ {
			require.Equal(t, want[i].text, got[i].text)
		}
		checked[id] = count
	}
}

// A shuffler plays a random game for one player. Unless it shares, that comes to own only its hero.
type shuffler struct {
	*game
	*rand.Rand
	player *player
	shares bool
	things []*thing
	speeds map[*thing]float64
}

func (s *shuffler) tick() {
	for range s.IntN(4) {
		s.step()
	}
	for o, speed := range s.speeds {
		s.ok(o.SetPosition(o.Position().Add(identity.Vec3{X: speed})))
	}
}

func (s *shuffler) step() {
	if len(s.things) < 5 {
		s.things = append(s.things, spawnThing(s.game))
	}
	o, n, p := s.things[s.IntN(len(s.things))], s.Int32N(1000), s.player
	scene := func() string { return []string{"", "", "cave"}[s.IntN(3)] }
	switch kind := s.IntN(16); {
	case kind == 0:
		s.things = slices.DeleteFunc(s.things, func(t *thing) bool { return t == o })
		delete(s.speeds, o)
		s.ok(s.Destroy(o))
	case kind == 1:
		o.SetScene(scene())
	case kind == 2:
		s.speeds[o] = float64(s.IntN(3)) / 7
	case kind == 3:
		s.ok(o.Teleport(identity.Vec3{Z: float64(n)}), o.SetYaw(float64(n)))
	case kind == 4:
		o.Log.Append(n)
	case kind == 5:
		o.Coins.Set(n)
		o.Fuel.Set(float32(n))
	case kind == 6:
		o.SetTeam(identity.Team(n % 2))
	case kind == 7:
		s.ok(s.RPC(o, note{fmt.Sprint(n)}))
	case kind == 8:
		s.ok(s.RPC(o, whisper{fmt.Sprint(n)}))
	case kind == 9:
		s.ok(s.Broadcast(note{fmt.Sprint(n)}))
	case kind == 10:
		s.ok(s.SetRate(o, netserver.Rate{Every: 1 << (n % 3)}))
	case kind <= 12 && s.shares && s.Owner(o) == nil:
		s.ok(s.AssignClientAuthority(o, p.conn))
	case kind <= 13:
		s.ok(s.RemoveClientAuthority(o))
	case n < 30:
		s.ok(s.ChangeScene(p.conn, []string{"", "cave"}[n%2]))
	default:
		o.Health.Set(n)
	}
}

func TestATimelineIsAnOrdinaryClientLater(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			play(t, netserver.Config{SpawnsPerTick: int(seed / 2 % 2)}, func(g *game) { playTwins(g, seed) })
		})
	}
}

func playTwins(g *game, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	var link tee
	var delayed *diary
	p := g.join(seat{
		link:        linkmodel.Config{Latency: 30 * ms, Jitter: 40 * ms, Loss: 0.02, Seed: seed},
		config:      netclient.Config{Timeline: true, Interpolation: netclient.Interpolation{MinDelay: time.Duration(random.IntN(400)) * ms}},
		frameLength: time.Duration(5+random.IntN(60)) * ms,
		wrap:        func(c transport.Conn) transport.Conn { link = tee{c, new([]transport.Packet)}; return link },
		setup:       func(p *player) { delayed = keepDiary(p.Client) },
	})
	twin := fixture.Connect(g.t, g.schema, netclient.Config{}, fixture.DialFunc(func() transport.Conn { return echo(link) }))
	prompt, checked := keepDiary(twin), map[identity.NetID]int{}
	p.hero.SetTeam(1)
	p.frame = func() {
		g.ok(p.err, twin.Tick())
		delayed.requireFollows(g.t, prompt, float64(p.drawnTime()+10)/float64(g.tickLength), checked)
	}
	s := &shuffler{game: g, Rand: random, player: p, shares: seed%2 == 0, speeds: map[*thing]float64{}}
	g.update = s.tick
	g.run(10 * time.Second)
	g.update = func() {}
	g.run(2 * time.Second)

	require.Greater(g.t, len(prompt.all), 50)
	if !s.shares {
		require.Equal(g.t, prompt.all, delayed.all, "the order across objects")
	}
	for o := range netclient.Objects[identity.Object](twin) {
		require.Equal(g.t, describe(o), describe(copyOf(p, o)))
	}
}

package history_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport/linksim"
)

// A crowd is targets that steer, stop and start at up to 9 units a second.
type crowd struct {
	*game
	random  *rand.Rand
	runners []*runner
	traded  map[identity.NetID]uint64 // when each last changed hands
	delayed *netserver.Conn           // its client has a timeline
	events  []func(*crowd, *runner)   // one of which befalls each runner about every two seconds
}

type runner struct {
	*target
	heading, speed, turn float64
}

func (c *crowd) place() vec { return vec{X: c.random.Float64()*60 - 30, Z: c.random.Float64()*60 - 30} }

func (c *crowd) update(dt time.Duration) {
	for _, r := range c.runners {
		if c.random.IntN(20) == 0 {
			r.speed, r.turn = float64(c.random.IntN(4))*3, float64(c.random.IntN(3)-1)*0.2
		}
		if r.heading += r.turn; r.Position().Len() > 40 {
			r.heading = math.Atan2(-r.Position().Z, -r.Position().X)
		}
		if r.speed > 0 {
			step := vec{X: math.Cos(r.heading), Z: math.Sin(r.heading)}.Scale(r.speed * dt.Seconds())
			fixture.Must(c.t, r.SetPosition(r.Position().Add(step)), r.SetYaw(r.heading))
		}
		if len(c.events) > 0 && c.random.IntN(60) == 0 {
			c.events[c.random.IntN(len(c.events))](c, r)
		}
	}
}

func teleport(c *crowd, r *runner) { fixture.Must(c.t, r.Teleport(c.place())) }

func respawn(c *crowd, r *runner) {
	fixture.Must(c.t, c.Unspawn(r.target), r.SetPosition(c.place()), c.Spawn(r.target))
}

func hideOrShow(c *crowd, r *runner) {
	r.SetVisibility([]identity.Visibility{identity.DefaultVisibility, identity.ForceShown, identity.ForceHidden}[c.random.IntN(3)])
}

func changeRate(c *crowd, r *runner) {
	fixture.Must(c.t, c.SetRate(r.target, netserver.Rate{Every: 1 << c.random.IntN(7)}))
}

func changeOwner(c *crowd, r *runner) {
	c.traded[r.NetID()] = c.TickNumber()
	if r.speed == 0 {
		fixture.Must(c.t, c.RemoveClientAuthority(r.target))
		return
	}
	for conn := range c.Conns() {
		fixture.Must(c.t, c.RemoveClientAuthority(r.target), c.AssignClientAuthority(r.target, conn))
		if c.random.IntN(2) == 0 {
			return
		}
	}
}

// A tally compares what clients drew with what the server rewinds to.
type tally struct {
	count          int
	distance, turn float64 // the worst
}

// compare checks that the past has exactly the drawn objects that are still spawned.
func (y *tally) compare(c *crowd, conn *netserver.Conn, l look) {
	// A timeline hastens the arrival and the departure of what its client owns.
	hastened := func(id identity.NetID) bool {
		o, ok := c.Spawned(id)
		return conn == c.delayed && (ok && c.Owner(o) == conn || c.TickNumber()-c.traded[id] < 15)
	}
	found := map[identity.NetID]bool{}
	for _, r := range everything(conn.Rewind()) {
		id := identity.Of(r.Object).NetID()
		drawn, held := l.Drawn[id]
		if found[id] = true; !hastened(id) && assert.True(c.t, held, "tick %d: the client did not hold %d", c.TickNumber(), id) {
			a, b := r.Rotation, drawn.Rotation
			y.count, y.distance = y.count+1, max(y.distance, r.Position.Sub(drawn.Position).Len())
			y.turn = max(y.turn, 2*math.Acos(min(1, math.Abs(a.X*b.X+a.Y*b.Y+a.Z*b.Z+a.W*b.W))))
		}
	}
	for id := range l.Drawn {
		if _, spawned := c.Spawned(id); !hastened(id) {
			assert.Equal(c.t, spawned, found[id], "tick %d: object %d", c.TickNumber(), id)
		}
	}
}

func TestRewoundIsWhatWasDrawn(t *testing.T) {
	type event = func(*crowd, *runner)
	bands := []netserver.Band{{Beyond: 8, Every: 2}, {Beyond: 14, Every: 8}, {Beyond: 22, Every: 32}}
	all := []event{teleport, respawn, hideOrShow, changeRate, changeOwner}
	for _, s := range []struct {
		name   string
		config netserver.Config
		events []event
		scenes bool
	}{
		{name: "full rate"},
		{name: "teleports", events: []event{teleport}},
		{name: "spawns and despawns", config: netserver.Config{Interest: interest.Distance(25)}, events: []event{respawn, hideOrShow}},
		{name: "deferred spawns", config: netserver.Config{Interest: interest.Distance(25), SpawnsPerTick: 1}, events: []event{respawn}},
		{name: "slower rates", config: netserver.Config{Rates: bands}, events: []event{changeRate}},
		{name: "a budget", config: netserver.Config{Budget: 1200}, events: []event{teleport}},
		{name: "everything", config: netserver.Config{Interest: interest.SpatialHash(20), Rates: bands, SpawnsPerTick: 2, Workers: 3, ResumeWindow: time.Minute}, events: all, scenes: true},
	} {
		t.Run(s.name, func(t *testing.T) {
			var y tally
			for seed := range *seeds {
				t.Run(fmt.Sprint(seed), func(t *testing.T) {
					c := &crowd{game: newGame(t, s.config), random: rand.New(rand.NewPCG(seed, 0)), events: s.events, traded: map[identity.NetID]uint64{}}
					c.onLook = func(conn *netserver.Conn, l look) { y.compare(c, conn, l) }
					c.play(seed, s.scenes)
				})
			}
			t.Logf("%d positions, at worst %.4f units and %.4f radians from the drawn ones", y.count, y.distance, y.turn)
			assert.Greater(t, y.count, 10000)
			assert.Less(t, y.distance, exact)
			assert.Less(t, y.turn, 0.01)
		})
	}
}

func (c *crowd) play(seed uint64, scenes bool) {
	var clients []*servertest.Client
	for i, latency := range []time.Duration{0, 40 * ms, 70 * ms, 50 * ms} {
		cl, err := c.JoinWith(servertest.Options{
			Config: netclient.Config{Timeline: i == 3},
			Link:   &linksim.Config{Latency: latency, Jitter: latency / 3, Seed: seed},
		})
		require.NoError(c.t, err)
		clients, c.delayed = append(clients, cl), cl.Conn
	}
	if scenes {
		require.NoError(c.t, c.ChangeSceneForAll("arena"))
	}
	for range 30 {
		r := &runner{target: fixture.SpawnAt(c.t, c.Server, &target{}, c.place())}
		r.SetScene(clients[0].Conn.Scene())
		c.runners = append(c.runners, r)
	}
	c.Update = c.update
	c.Step(60)
	for range 300 {
		for _, cl := range clients {
			require.NoError(c.t, cl.Send(lookOf(cl.Client)))
			if scenes && c.random.IntN(150) == 0 {
				require.NoError(c.t, c.ChangeScene(cl.Conn, "arena"))
			}
		}
		if c.Step(1); c.t.Failed() {
			return
		}
	}
}

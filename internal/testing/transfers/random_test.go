package transfers

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/linkmodel"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

var seeds = flag.Int("seeds", 30, "how many random games to play")

// A post carries bytes between servers, badly.
type post struct {
	*rand.Rand
	faults  float64 // the chance of each
	down    bool    // it loses everything
	now     int
	parcels []parcel
}

type parcel struct {
	due     int
	deliver func()
}

func (p *post) carry(b []byte, deliver func([]byte)) {
	for again := !p.down; again; again = p.Float64() < p.faults {
		delay, sent := 0, b
		switch roll := p.Float64(); {
		case roll < p.faults:
			continue
		case roll < 1.3*p.faults:
			sent = slices.Clone(b)
			sent[p.IntN(len(b))] ^= 1 << p.IntN(8)
		case roll < 1.6*p.faults:
			delay = p.IntN(10 * rate)
		case roll < 2*p.faults:
			delay = p.IntN(8)
		}
		p.parcels = append(p.parcels, parcel{p.now + delay, func() { deliver(sent) }})
	}
}

func (p *post) to(z *zone) netserver.Destination {
	return netserver.Destination{Address: z.name, Send: func(message []byte, reply func([]byte)) error {
		p.carry(message, func(b []byte) { _ = z.ReceiveTransfer(b, func(answer []byte) { p.carry(answer, reply) }) })
		return nil
	}}
}

func (p *post) step() {
	p.now++
	for i := 0; i < len(p.parcels); i++ {
		if parcel := p.parcels[i]; parcel.due <= p.now {
			p.parcels, i = slices.Delete(p.parcels, i, i+1), i-1
			parcel.deliver()
		}
	}
}

// A trial is one random game.
type trial struct {
	*world
	*rand.Rand
	post   post
	player *player
	hero   *hero // the client's first

	onlooker onlooker

	resumes    bool
	scripted   bool
	harmed     bool // something has happened that may end the session
	results    []*result
	sent, told int
	outcomes   [][]error // of each request
	undo       map[int][]func()
	ticks      int
	lastMood   int32
}

type tally struct{ moved, stayed, unconfirmed, survived, ended, thawed int }

// TestRandomFailures moves a player about while bytes are lost, repeated, damaged and late, and while
// links and servers die. One server runs the player, every reliable call runs once and in order,
// and every request ends once.
func TestRandomFailures(t *testing.T) {
	var sum tally
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g := newTrial(t, seed, nil)
			deadly := g.IntN(3) == 0
			g.play(15*rate, func() {
				if g.ticks < 10*rate {
					g.breakSomething(deadly)
				}
			})
			g.check(&sum)
		})
	}
	t.Logf("%+v", sum)
	if !t.Failed() && sum.survived+sum.ended == *seeds {
		for _, n := range []int{sum.moved, sum.stayed, sum.survived, sum.ended, sum.thawed} {
			assert.Greater(t, n, *seeds/10, "every outcome is tried")
		}
	}
}

// TestEachFaultAtEachStep makes one fault in each tick of one transfer, and checks the same.
func TestEachFaultAtEachStep(t *testing.T) {
	fixture.SkipIfShort(t)
	var sum tally
	for _, f := range faults {
		for side, name := range []string{"source", "target"} {
			if side > 0 && f.everywhere {
				continue
			}
			for seed := range 2 * transferTicks {
				at, resumes := seed/2, seed%2 == 0
				t.Run(fmt.Sprintf("%s, %s, tick %d, resume %v", f.name, name, at, resumes), func(t *testing.T) {
					g := newTrial(t, uint64(seed), &script{resumes})
					g.playOneFault(f, g.zones[side], at)
					g.check(&sum)
				})
			}
		}
	}
	t.Logf("%+v", sum)
	for _, n := range []int{sum.moved, sum.stayed, sum.unconfirmed, sum.survived, sum.ended, sum.thawed} {
		assert.Positive(t, n, "every outcome is tried")
	}
}

// transferTicks is longer than the transfer of a scripted trial.
const transferTicks = 15

func (g *trial) playOneFault(f fault, z *zone, at int) {
	g.play(transferTicks+rate+2, func() {
		if g.ticks == 1 {
			g.send(g.zones[0], g.zones[1])
		}
		if g.ticks == 1+at {
			require.True(g.t, at < transferTicks-1 || g.player.transfers == 1, "the last fault follows the transfer")
			f.make(g, z, rate)
		}
	})
}

// A script makes a trial start no transfers and meet no faults by itself.
type script struct{ resumes bool }

func newTrial(t *testing.T, seed uint64, s *script) *trial {
	r := rand.New(rand.NewPCG(seed, 14))
	g := &trial{world: newWorld(t), Rand: r, post: post{Rand: r, faults: []float64{0, 0.15, 0.4}[r.IntN(3)]}, undo: map[int][]func(){}}
	if g.resumes, g.scripted = r.IntN(3) > 0, s != nil; g.scripted {
		g.resumes, g.post.faults = s.resumes, 0
	}
	var stand *cart
	for i := range 3 {
		o := zoneOptions{later: i > 0 && r.IntN(2) == 0 && i != int(seed%3), history: r.IntN(2) == 0, age: r.IntN(2) * r.IntN(200)}
		if o.Limits.TransferTimeout = []time.Duration{400 * ms, 2 * time.Second, 10 * time.Second}[r.IntN(3)]; g.resumes {
			o.ResumeWindow = 30 * time.Second
		}
		o.SpawnsPerTick = r.IntN(2)
		z := g.addZone(o)
		c := fixtureCart(t, z)
		z.update = func() { g.update(z, c) }
		if i == int(seed%3) {
			stand = c
		}
	}
	link := linkmodel.Config{Latency: time.Duration(r.IntN(80)) * ms, Jitter: time.Duration(r.IntN(20)) * ms, Loss: 0.03 * float64(r.IntN(2)), Seed: seed}
	if g.scripted {
		link = linkmodel.Config{Latency: 20 * ms}
	}
	g.onlooker = g.zones[seed%3].addOnlooker(stand, r.IntN(4))
	g.player = g.newPlayer(netclient.Config{Timeline: r.IntN(2) == 0}, link).join(g.zones[0])
	g.hero = g.player.hero
	require.NoError(t, fixtureCart(t, g.zones[0]).SetParent(g.zones[0].hero()), "it is nobody's, and goes along")
	return g
}

func fixtureCart(t *testing.T, z *zone) *cart {
	c := new(cart)
	require.NoError(t, z.Spawn(c))
	return c
}

// update is the game on one server, while the trial is on.
func (g *trial) update(z *zone, c *cart) {
	if g.IntN(4) == 0 {
		z.replyAll()
	}
	_ = c.SetPosition(identity.Vec3{Z: float64(z.TickNumber()%50) * stride})
	if g.ticks == 0 || z.conn == nil {
		return
	}
	if z.Send(z.conn, news{g.told + 1}) == nil {
		g.told++
	}
	if _ = z.RPC(c, wave{}); !g.scripted && g.IntN(10) == 0 {
		g.send(z, g.zones[g.IntN(len(g.zones))])
	}
}

func (g *trial) send(from, to *zone) {
	r := new(result)
	if from.Transfer(from.conn, g.post.to(to), func(err error) { r.calls, r.err = r.calls+1, err }) == nil {
		g.results = append(g.results, r)
	}
}

func (g *trial) act() {
	p := g.player
	if !p.IsConnected() {
		return
	}
	p.input.X = float64(g.IntN(3) - 1)
	for range g.IntN(3) {
		g.sent++
		require.NoError(g.t, p.Command(p.hero, earn{g.sent}))
	}
	if g.lastMood++; g.IntN(3) == 0 {
		n := len(g.outcomes)
		g.outcomes = append(g.outcomes, nil)
		require.NoError(g.t, netclient.Request(p.Client, ask{n}, func(reply news, err error) {
			if g.outcomes[n] = append(g.outcomes[n], err); err == nil {
				assert.Equal(g.t, n, reply.N)
			}
		}))
	}
	p.pet.Mood.Set(g.lastMood)
	require.NoError(g.t, p.pet.SetPosition(identity.Vec3{Y: float64(g.lastMood)}))
}

func (g *trial) running() (n int) {
	for _, z := range g.zones {
		if z.hero() != nil {
			n++
		}
	}
	return n
}

func (g *trial) step() {
	g.post.step()
	g.world.step(1)
	saved := 0
	for _, z := range g.zones {
		saved += len(z.saved)
	}
	require.LessOrEqual(g.t, g.running()+saved, 1, "the servers that run the player, or have seen it off")
}

// play plays some ticks, each after disturb, and then lets everything come to rest.
func (g *trial) play(ticks int, disturb func()) {
	for g.ticks = 1; g.ticks < ticks; g.ticks++ {
		for _, undo := range g.undo[g.ticks] {
			undo()
		}
		disturb()
		g.act()
		g.step()
	}
	g.ticks, g.post.faults, g.player.input = 0, 0, input{}
	pending := func(r *result) bool { return r.calls == 0 }
	for i := 0; i < rate || i < 45*rate && (len(g.post.parcels) > 0 || slices.ContainsFunc(g.results, pending) || !g.atRest()); i++ {
		g.step()
	}
	for range 2 * rate {
		g.step()
	}
}

func (g *trial) atRest() bool {
	p := g.player
	return p.IsConnected() && !p.IsInterrupted() && len(g.earned) == g.sent || !p.IsConnected() && g.running() == 0
}

func (g *trial) check(sum *tally) {
	t, p := g.t, g.player
	defer func() {
		if t.Failed() {
			t.Logf("client: %v\n%s", p.err, g.log.String())
		}
	}()
	assert.NotContains(t, g.log.String(), "closing a connection")
	assert.NotErrorIs(t, p.err, transport.ErrProtocol)
	assert.Equal(t, count(1, len(g.earned)), g.earned, "each command runs once, in order")
	assert.Equal(t, count(1, len(p.heard)), p.heard, "and each message")
	assert.Equal(t, count(0, len(g.asked)-1), g.asked, "and each request")
	for n, outcomes := range g.outcomes {
		assert.Len(t, outcomes, 1, "the outcomes of request %d", n)
	}
	if p.IsConnected() {
		sum.survived++
		g.checkSurvivor()
	} else {
		sum.ended++
		// With no resume window, a client waits only for the time-out of a transfer, which may be short here.
		assert.True(t, g.harmed || !g.resumes && errors.Is(p.err, transport.ErrTimeout), "nothing should have ended the session")
		assert.Zero(t, g.running())
	}
	for _, z := range g.zones {
		for _, h := range z.saved {
			assert.EqualValues(t, len(g.earned), h.Gold.Get(), "the gold that is saved")
		}
	}
	if o := g.onlooker; !errors.Is(o.err, transport.ErrShutdown) {
		o.assertHoldsAllOf(o.zone, !o.released)
	}
	g.checkResults(sum)
}

func (g *trial) checkSurvivor() {
	t, p := g.t, g.player
	require.Equal(t, 1, g.running())
	z := g.zones[slices.IndexFunc(g.zones, func(z *zone) bool { return z.hero() != nil })]
	assert.Len(t, g.earned, g.sent)
	assert.Len(t, p.heard, g.told)
	assert.Len(t, g.asked, len(g.outcomes))
	for _, outcomes := range g.outcomes {
		if len(outcomes) == 1 && outcomes[0] != nil {
			assert.ErrorIs(t, outcomes[0], transport.ErrTransferred)
		}
	}
	assert.Same(t, g.hero, p.LocalPlayer())
	assert.EqualValues(t, g.sent, z.hero().Gold.Get())
	assert.EqualValues(t, g.sent, p.hero.Gold.Get())
	assert.Equal(t, []string{"axe"}, slices.Collect(p.hero.Bag.Values()))
	assert.Equal(t, z.hero().Position(), p.hero.Position())
	assert.Equal(t, 4, z.Stats().Objects)
	assert.Len(t, slices.Collect(z.hero().Children()), 1)
	p.assertHoldsAllOf(z, true)
	theirs, _ := z.Spawned(p.pet.NetID())
	assert.InDelta(t, float64(g.lastMood), identity.Of(theirs).Position().Y, 0.01, "the owner's last move")
	assert.Equal(t, g.lastMood, moodOf(theirs), "and its last write")
}

func moodOf(o identity.Object) int32 {
	if later, ok := o.(*newPet); ok {
		return later.Mood.Get()
	}
	return o.(*pet).Mood.Get()
}

// checkResults closes the servers, which ends the transfers that still wait for a dead one.
func (g *trial) checkResults(sum *tally) {
	var in, out, moved, unconfirmed int
	for _, z := range g.zones {
		z.Close()
		in, out = in+int(z.Stats().TransfersIn), out+int(z.Stats().TransfersOut)
		for i, event := range z.events[:max(0, len(z.events)-1)] {
			if event == "despawn, frozen true" && z.events[i+1] == "spawn" {
				sum.thawed++
			}
		}
	}
	for _, r := range g.results {
		switch assert.Equal(g.t, 1, r.calls, "the outcomes of a transfer"); {
		case r.err == nil:
			moved++
		case errors.Is(r.err, netserver.ErrUnconfirmed):
			unconfirmed++
		default:
			sum.stayed++
		}
	}
	assert.Equal(g.t, out, moved+unconfirmed, "the commits")
	assert.GreaterOrEqual(g.t, in, moved, "a target has had each that it confirmed")
	saved := 0
	for _, z := range g.zones {
		saved += len(z.saved)
	}
	assert.Equal(g.t, 1-(out-in), saved, "the player is seen off once, unless its target closed after the commit")
	assert.True(g.t, g.harmed || unconfirmed == 0)
	sum.moved, sum.unconfirmed = sum.moved+moved, sum.unconfirmed+unconfirmed
}

package netclient_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport/linksim"
)

var bands = []netserver.Band{{Beyond: 20, Every: 4}, {Beyond: 40, Every: 8}}

// A dance is chests that each go round a small circle, so that they need an update in every tick.
type dance struct {
	*game
	centres map[*chest]identity.Vec3
}

func newDance(t *testing.T, config netserver.Config) *dance {
	g, angle := &dance{newGame(t, false, config), map[*chest]identity.Vec3{}}, 0.0
	g.Update = func(time.Duration) {
		angle += 0.15
		for c, centre := range g.centres {
			g.ok(c.SetPosition(centre.Add(identity.Vec3{X: math.Cos(angle), Z: math.Sin(angle)})), c.SetYaw(angle))
		}
	}
	return g
}

func (g *dance) dancer(x float64) *chest {
	c := spawnAt(g.game, &chest{}, identity.Vec3{X: x})
	g.centres[c] = c.Position()
	return c
}

// periods lets the rates settle, and returns the ticks between the updates that m gets of each chest.
func (g *dance) periods(m *member, chests ...*chest) []int {
	const ticks = 64
	g.Step(24)
	counts, yaws := make([]int, len(chests)), make([]float64, len(chests))
	for tick := range ticks + 1 {
		for i, c := range chests {
			if yaw := copyOf(m, c).Yaw(); yaw != yaws[i] {
				counts[i], yaws[i] = counts[i]+min(tick, 1), yaw
			}
		}
		g.Step(1)
	}
	for i, count := range counts {
		counts[i] = ticks / max(count, 1)
	}
	return counts
}

func TestEachClientGetsAnObjectAtTheRateOfItsNearestViewpoint(t *testing.T) {
	g := newDance(t, netserver.Config{Rates: bands})
	chests := []*chest{g.dancer(10), g.dancer(30), g.dancer(60)}
	alice, bob := g.join(), g.join()
	g.ok(bob.hero.Teleport(identity.Vec3{X: 60}))
	assert.Equal(t, []int{1, 4, 8}, g.periods(alice, chests...))
	assert.Equal(t, []int{8, 4, 1}, g.periods(bob, chests...))
	g.ok(g.AddViewpoint(alice.Conn, spawnAt(g.game, &chest{}, identity.Vec3{X: 70})))
	assert.Equal(t, []int{1, 4, 1}, g.periods(alice, chests...))
}

func TestAnObjectOrItsTypeHasARateOfItsOwn(t *testing.T) {
	g := newDance(t, netserver.Config{Rates: bands})
	chests := []*chest{g.dancer(60), g.dancer(60), g.dancer(5), g.dancer(60)}
	m := g.join()
	g.ok(g.SetRate(chests[0], netserver.Rate{Exempt: true}), g.SetRate(chests[1], netserver.Rate{Priority: 2}),
		g.SetRate(chests[2], netserver.Rate{Every: 32}), g.SetRate(chests[3], netserver.Rate{Every: 2}))
	assert.Equal(t, []int{1, 4, 32, 8}, g.periods(m, chests...))

	delete(g.centres, chests[2])
	g.ok(g.Destroy(chests[2]))
	g.Step(1)
	chests[2] = g.dancer(5)
	assert.Equal(t, []int{1}, g.periods(m, chests[2]), "a rate ends with its object")

	g.ok(netserver.SetTypeRate[*chest](g.Server, netserver.Rate{Every: 16}))
	assert.Equal(t, []int{16, 16, 16}, g.periods(m, chests[0], chests[2], g.dancer(5)))
}

func TestAnOwnRateNeedsNoBandsAndCanBeTakenBack(t *testing.T) {
	g := newDance(t, netserver.Config{})
	slow, other, m := g.dancer(5), g.dancer(90), g.join()
	for _, every := range []int{4, 1, 16, 2, 1} {
		g.ok(g.SetRate(slow, netserver.Rate{Every: every}))
		assert.Equal(t, []int{every, 1}, g.periods(m, slow, other))
	}
	assert.True(t, exact(m.Client.Client, slow, 0.01))
}

func TestOnlyTransformsWaitForASlowRate(t *testing.T) {
	for phase := range 8 {
		g := newDance(t, netserver.Config{Rates: bands})
		owned, jumper, doomed, m := g.dancer(60), g.dancer(60), g.dancer(60), g.join()
		require.Equal(t, []int{8, 8, 8}, g.periods(m, owned, jumper, doomed))
		g.Step(phase)
		delete(g.centres, doomed) // so that the full rate has nothing left to say of it
		g.Step(1)

		last := copyOf(m, doomed)
		delete(g.centres, jumper)
		jumper.Gold.Set(7)
		jumper.Tags.Add("new")
		g.ok(g.AssignClientAuthority(owned, m.Conn), jumper.Teleport(identity.Vec3{Z: 70}), g.Destroy(doomed))
		g.Step(1)
		assert.True(t, exact(m.Client.Client, owned, 0.01), "what it has come to own")
		assert.True(t, exact(m.Client.Client, jumper, 0.01), "a teleport")
		assert.Less(t, last.Position().Sub(doomed.Position()).Len(), 0.02, "a last position")
		assert.EqualValues(t, 7, copyOf(m, jumper).Gold.Get())
		assert.True(t, copyOf(m, jumper).Tags.Has("new"))
		assert.Equal(t, []int{1}, g.periods(m, owned))
	}
}

func TestASlowObjectThatStopsEndsUpWithinTheQuantum(t *testing.T) {
	for _, quantum := range []float64{1e-6, 0.01, 0.1} {
		for phase := range 8 {
			g := newDance(t, netserver.Config{Rates: bands, Quantum: quantum})
			c, m := g.dancer(60), g.join()
			require.Equal(t, []int{8}, g.periods(m, c))
			g.Step(phase)
			delete(g.centres, c)
			g.Step(8 + 1)
			for range 60 {
				require.True(t, exact(m.Client.Client, c, quantum), "quantum %v, phase %d", quantum, phase)
				g.Step(1)
			}
			drawn, _ := m.Interpolated(copyOf(m, c))
			assert.Less(t, drawn.Sub(c.Position()).Len(), 2*quantum)
		}
	}
}

func TestAClientNeverGetsTheOlderTransformOfOneAtASlowerRate(t *testing.T) {
	for phase := 0; phase < 64; phase += 8 {
		g := newDance(t, netserver.Config{Rates: []netserver.Band{{Beyond: 20, Every: 8}, {Beyond: 40, Every: 64}}})
		c, near, far := g.dancer(0), g.join(), g.join()
		g.ok(far.hero.Teleport(identity.Vec3{X: 60}))
		g.Step(64 + phase)
		delete(g.centres, c)
		g.Step(2)
		g.ok(near.hero.Teleport(identity.Vec3{X: 30}))
		for range 24 {
			g.Step(1)
			require.True(t, exact(near.Client.Client, c, 0.01), "phase %d", phase)
		}
	}
}

func TestADrawingDoesNotJumpAtASlowRateOrBetweenBands(t *testing.T) {
	g := newDance(t, netserver.Config{Rates: bands})
	c, m := g.dancer(5), g.joinWith(servertest.Options{Link: &linksim.Config{}}) // a link puts it on the kit's clock
	g.Step(90)
	var step, turn, rawStep float64
	at, facing := m.Interpolated(copyOf(m, c))
	raw := copyOf(m, c).Position()
	for tick := range 1200 { // out to 65 and back, twice
		g.centres[c] = identity.Vec3{X: 65 - math.Abs(float64(tick%600)-300)/5}
		g.Step(1)
		nextAt, nextFacing := m.Interpolated(copyOf(m, c))
		step, turn = max(step, nextAt.Sub(at).Len()), max(turn, fixture.DegreesBetween(facing, nextFacing))
		rawStep = max(rawStep, copyOf(m, c).Position().Sub(raw).Len())
		at, facing, raw = nextAt, nextFacing, copyOf(m, c).Position()
	}
	// It goes at up to 0.35 units a tick, and turns by 8.6 degrees. Catching up is faster than that.
	assert.Less(t, step, 0.55)
	assert.Less(t, turn, 26.0)
	assert.Greater(t, rawStep, 1.0, "Position jumps")
}

func TestBadRatesAreNamed(t *testing.T) {
	for cause, rates := range map[string][]netserver.Band{
		"Config.Rates[0].Every is 3":    {{Beyond: 1, Every: 3}},
		"Config.Rates[0].Every is 0":    {{Beyond: 1}},
		"Config.Rates[1].Every is 128":  {{Beyond: 1, Every: 2}, {Beyond: 2, Every: 128}},
		"Config.Rates[0].Beyond is NaN": {{Beyond: math.NaN(), Every: 2}},
		"Config.Rates[0].Beyond is -1":  {{Beyond: -1, Every: 2}},
		"farther than the one before":   {bands[1], {Beyond: 20, Every: 8}},
		"no faster":                     {bands[1], {Beyond: 50, Every: 4}},
	} {
		_, err := netserver.New(newSchema(t), netserver.Config{Rates: rates})
		assert.ErrorContains(t, err, cause)
	}
	g := remoteGame(t)
	c := spawnAt(g, &chest{}, identity.Vec3{})
	for cause, rate := range map[string]netserver.Rate{
		"Rate.Every is -2": {Every: -2}, "an exempt object": {Exempt: true, Every: 2},
		"Rate.Priority is -1": {Priority: -1}, "Rate.Priority is NaN": {Priority: math.NaN()},
	} {
		assert.ErrorContains(t, g.SetRate(c, rate), cause)
		assert.ErrorContains(t, netserver.SetTypeRate[identity.Object](g.Server, rate), cause)
	}
	assert.ErrorIs(t, g.SetRate(&chest{}, netserver.Rate{}), netserver.ErrNotSpawned)
}

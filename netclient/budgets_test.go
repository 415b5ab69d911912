package netclient_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/transport"
)

// scatter spawns chests at distances from the origin of up to 90, in no order.
func (g *game) scatter(count int) []*chest {
	chests := make([]*chest, count)
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(count) {
		chests[i] = spawnAt(g, &chest{}, identity.Vec3{X: 90 * float64(i+1) / float64(count)})
	}
	return chests
}

// has returns the indexes of the chests that m holds.
func (m *member) has(chests []*chest) (held []int) {
	for i, c := range chests {
		if m.Sees(c) {
			held = append(held, i)
		}
	}
	return held
}

func TestUnderALimitNearObjectsArriveFirstAndTheClientCanTellWhenItHasAll(t *testing.T) {
	asRemoteAndHost(t, func(t *testing.T, host bool) {
		g := newGame(t, host, netserver.Config{SpawnsPerTick: 50})
		chests := g.scatter(300)
		important := spawnAt(g, &chest{}, identity.Vec3{X: 99})
		g.ok(g.SetRate(important, netserver.Rate{Priority: 100}))
		m := g.join()
		require.NotNil(t, m.LocalPlayer())
		require.True(t, m.Sees(important))
		for sent := 49; sent < len(chests); sent += 50 {
			require.Len(t, m.has(chests), sent)
			require.Less(t, slices.Max(m.has(chests)), sent)
			require.Equal(t, len(chests)-sent, m.PendingSpawns())
			for _, c := range chests {
				c.Gold.Set(int32(sent))
			}
			g.Step(1)
		}
		assert.Zero(t, m.PendingSpawns())
		for _, c := range chests {
			assert.Equal(t, c.Gold.Get(), copyOf(m, c).Gold.Get())
		}
	})
}

func TestWhatCannotWaitIsSpawnedAtOnce(t *testing.T) {
	asRemoteAndHost(t, testWhatCannotWait)
}

func testWhatCannotWait(t *testing.T, host bool) {
	g := newGame(t, host, netserver.Config{SpawnsPerTick: 1})
	chests := g.scatter(100)
	m := g.join()
	m.recordLife(m.Client.Client)
	netclient.HandleRPC(m.Client.Client, func(c *chest, k knock) { m.add("%s with %d", k.Text, c.Gold.Get()) })
	called, owned, blown, unseen := chests[99], chests[98], chests[97], chests[96]
	called.Gold.Set(1)
	blown.Gold.Set(2)
	g.ok(g.RPC(called, knock{"first"}), g.RPC(blown, knock{"second"}), g.Send(m.Conn, note{"third"}))
	g.ok(g.AssignClientAuthority(owned, m.Conn), g.Destroy(blown), g.Destroy(unseen))
	g.Step(1)
	m.events.Expect(t, "spawn chest", "spawn chest", "spawn chest", "spawn chest", "first with 1", "second with 2", "note third")
	assert.True(t, m.Owns(copyOf(m, owned)))
	assert.Equal(t, 94, m.PendingSpawns())
	g.Step(1)
	m.events.Expect(t, "despawn chest: destroyed", "spawn chest")
}

func TestAPooledObjectThatGoesWithACallBeforeItsSpawnKeepsItsTwoLivesApart(t *testing.T) {
	asRemoteAndHost(t, func(t *testing.T, host bool) {
		g := newGame(t, host, netserver.Config{SpawnsPerTick: 1})
		pooled := g.scatter(20)[19]
		m := g.join()
		alive := map[*chest]bool{}
		netclient.OnSpawn(m.Client.Client, func(c *chest) { assert.False(t, alive[c]); alive[c] = true })
		netclient.OnDespawn(m.Client.Client, func(c *chest, _ netclient.Departure) { delete(alive, c) })
		netclient.HandleRPC(m.Client.Client, func(c *chest, k knock) { m.add("%s with %d", k.Text, c.Gold.Get()) })
		pooled.Gold.Set(1)
		g.ok(g.RPC(pooled, knock{"last"}), g.Unspawn(pooled))
		pooled.Gold.Set(2)
		g.ok(g.Spawn(pooled), g.RPC(pooled, knock{"first"}))
		g.Step(2)
		m.events.Expect(t, "last with 1", "first with 2")
		assert.True(t, alive[copyOf(m, pooled)])
	})
}

func TestAFarObjectIsNotStarvedByNearOnes(t *testing.T) {
	g := newGame(t, false, netserver.Config{SpawnsPerTick: 2})
	m := g.join()
	distant := spawnAt(g, &chest{}, identity.Vec3{X: 99})
	var near []*chest
	for range 4 * ticksPerSecond {
		for range 3 {
			if near = append(near, spawnAt(g, &chest{}, identity.Vec3{X: 1})); len(near) > 30 {
				g.ok(g.Destroy(near[0]))
				near = near[1:]
			}
		}
		g.Step(1)
	}
	assert.True(t, m.Sees(distant))
}

func TestClientsShareTheLimitAndAReleasedOneGetsAllAtOnce(t *testing.T) {
	g := newGame(t, false, netserver.Config{SpawnsPerTick: 100})
	members := []*member{g.join(), g.join(), g.join(), g.join(), g.join()}
	released := g.connect(netclient.Config{}, dialFunc(func() transport.Conn { return fixture.Released(fixture.Pipe(g.Server)) }))
	for range 3 {
		g.Step(1)
		g.ok(released.Tick())
	}
	chests := g.scatter(200)
	g.Step(1)
	g.ok(released.Tick())
	assert.Len(t, slices.Collect(netclient.Objects[*chest](released)), len(chests))
	for before := 50; before < len(members)*len(chests); {
		g.Step(1)
		var counts []int
		sum := 0
		for _, m := range members {
			counts = append(counts, len(m.has(chests)))
			sum += counts[len(counts)-1]
		}
		require.Equal(t, min(before+100, len(members)*len(chests)), sum)
		require.LessOrEqual(t, slices.Max(counts)-slices.Min(counts), 64)
		before = sum
	}
}

// A melee is chests that steer in every tick, within sight of the origin.
type melee struct {
	*game
	chests []*chest
}

func newMelee(t *testing.T, config netserver.Config) *melee {
	g := &melee{game: newGame(t, false, config)}
	g.chests = g.scatter(125)
	random, headings := rand.New(rand.NewPCG(3, 4)), make([]float64, len(g.chests))
	g.Update = func(dt time.Duration) {
		for i, c := range g.chests {
			if headings[i] += (random.Float64() - 0.5) * 0.4; c.Position().Len() > 95 {
				headings[i] = math.Atan2(-c.Position().Z, -c.Position().X)
			}
			step := identity.Vec3{X: math.Cos(headings[i]), Z: math.Sin(headings[i])}.Scale(5 * dt.Seconds())
			g.ok(c.SetYaw(headings[i]), c.SetPosition(c.Position().Add(step)))
		}
	}
	return g
}

// bytesPerSecond plays some seconds, and returns what all clients together were sent in each.
func (g *melee) bytesPerSecond(seconds int) float64 {
	before := g.Stats().BytesSent
	g.Step(seconds * ticksPerSecond)
	return float64(g.Stats().BytesSent-before) / float64(seconds)
}

// worstError returns how far m's copy of any chest is from the truth.
func (g *melee) worstError(m *member) (worst float64) {
	for _, c := range g.chests {
		worst = max(worst, copyOf(m, c).Position().Sub(c.Position()).Len())
	}
	return worst
}

func TestAConnectionKeepsToItsBudgetAndGetsItsRatesBack(t *testing.T) {
	fixture.SkipIfShort(t)
	for _, budget := range []int{1000, 1500, 3000, 5000} {
		g := newMelee(t, netserver.Config{Budget: budget})
		m := g.join()
		assert.Less(t, g.Stats().BytesSent, uint64(budget/2+200), "the join")
		g.Step(20 * ticksPerSecond)
		require.Zero(t, m.PendingSpawns(), "budget %d", budget)
		for range 4 {
			assert.InDelta(t, 0.7, g.bytesPerSecond(5)/float64(budget), 0.33, "budget %d", budget)
		}
		g.chests[124].Gold.Set(7)
		g.Step(1)
		assert.EqualValues(t, 7, copyOf(m, g.chests[124]).Gold.Get(), "fields are not held back")

		g.ok(m.Conn.SetBudget(0))
		g.Step(12 * ticksPerSecond)
		assert.Less(t, g.worstError(m), 0.02, "budget %d", budget)
		assert.ErrorContains(t, m.Conn.SetBudget(-1), "a budget is -1 bytes a second")
	}
}

func TestUnderABudgetNearAndImportantTransformsComeFirst(t *testing.T) {
	g := newDance(t, netserver.Config{Budget: 2500})
	for range 100 {
		g.dancer(80)
	}
	near, important, exempt, owned, far := g.dancer(5), g.dancer(80), g.dancer(80), g.dancer(80), g.dancer(80)
	m := g.join()
	g.ok(g.SetRate(important, netserver.Rate{Priority: 3}), g.SetRate(exempt, netserver.Rate{Exempt: true}), g.AssignClientAuthority(owned, m.Conn))
	g.Step(10 * ticksPerSecond)
	assert.Equal(t, []int{1, 1}, g.periods(m, exempt, owned))
	periods := g.periods(m, near, important, far)
	assert.IsIncreasing(t, periods)
	assert.Less(t, periods[2], 64, "the far ones do not starve")
}

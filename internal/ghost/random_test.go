package ghost_test

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/save"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netserver"
)

// A game is played at random around the corner of four zones. Between bouts of play it stands
// still, and every zone and client is compared with what brute force says that it should have.
type game struct {
	*world
	*testing.T
	rng   *rand.Rand
	rule  rule
	seats map[*client]*zone // where each is connected
	// The units that are not in the middle of a handover, and those that are.
	velocity map[identity.NetID]identity.Vec3
	crossing []crossing
	leaving  map[identity.NetID]bool // players
	calm     bool
	// Each server call and RPC has a number of its own.
	calls int
	ran   map[int]int
}

type crossing struct {
	snapshot *save.Snapshot
	to       *zone
	due      int
}

// A rule is an interest manager, and the distance by which it sees.
type rule struct {
	manager  func() interest.Manager
	distance func(d identity.Vec3) float64
}

const sight = 40

var rules = []rule{
	{func() interest.Manager { return interest.Distance(sight) }, identity.Vec3.Len},
	{func() interest.Manager { return interest.CrossList(sight) }, func(d identity.Vec3) float64 { return max(math.Abs(d.X), math.Abs(d.Z)) }},
}

func TestRandomGame(t *testing.T) {
	for seed := range fixture.FewerIfShort(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { playGame(t, seed) })
	}
}

var seeds = flag.Uint64("seeds", 8, "how many random games to play")

func playGame(t *testing.T, seed uint64) {
	g := &game{
		world: newWorld(t), T: t, rng: rand.New(rand.NewPCG(seed, 1)), rule: rules[seed%2],
		seats: map[*client]*zone{}, velocity: map[identity.NetID]identity.Vec3{}, leaving: map[identity.NetID]bool{}, ran: map[int]int{},
	}
	g.reach = sight*math.Sqrt2 + 3*margin
	g.configure = func(c *netserver.Config) {
		if c.Interest, c.Workers = g.rule.manager(), 1+int(seed/2%2); seed%5 == 4 {
			c.Rates = []netserver.Band{{Beyond: 20, Every: 4}}
		}
	}
	g.setUp = func(z *zone) {
		require.NoError(t, netserver.KeepHistory[*unit](z.Server))
		handleHurt(z, func(_ *unit, m hurt) { g.ran[m.N]++ })
		z.update = func() { g.play(z) }
	}
	g.calm = true
	for _, z := range g.start(4) {
		for range 2 {
			c := z.join(g.placeIn(z))
			g.seats[c] = z
		}
		for range 12 {
			z.spawn(g.placeIn(z))
		}
	}
	lossy, longestDelay := seed%3 == 2, int(seed%4)
	g.transferDelay = longestDelay
	g.carry = func(*zone, string, []byte) int {
		if lossy && !g.calm && g.rng.IntN(15) == 0 {
			return -1
		}
		return g.rng.IntN(1 + longestDelay)
	}
	for range 3 {
		g.calm = false
		g.run(60)
		g.calm = true
		g.run(2 * rate)
		if lossy || g.anyRiderWaits() { // the ghost of what has ended unheard waits for a claim, and so does a carrier's
			g.run(3 * rate)
		}
		g.check()
	}
	for n, times := range g.ran {
		require.Equal(t, 1, times, "call %d", n)
	}
	for _, c := range g.clients {
		require.Len(t, slices.Compact(slices.Sorted(slices.Values(c.heard))), len(c.heard), "an RPC has come twice")
	}
	require.NotEmpty(t, g.ran)
	require.NotContains(t, g.log.String(), "level=ERROR")
}

func (g *game) anyRiderWaits() bool {
	return slices.ContainsFunc(g.zones, func(z *zone) bool {
		return slices.ContainsFunc(unitsOf(z), func(u *unit) bool { return u.Parent() != nil && isGhost(u.Parent()) && z.zoneOf(u.Parent()) == "" })
	})
}

func (g *game) run(ticks int) {
	for range ticks {
		g.step(1)
		g.cross()
	}
}

func (g *game) placeIn(z *zone) identity.Vec3 {
	return at(g.rng.Float64()*g.rng.Float64()*90*float64(z.index%2*2-1), g.rng.Float64()*g.rng.Float64()*90*float64(z.index/2*2-1))
}

func (g *game) zoneAt(p identity.Vec3) *zone {
	index := 0
	if p.X >= 0 {
		index++
	}
	if p.Z >= 0 {
		index += 2
	}
	return g.zones[index]
}

func unitsOf(z *zone) []*unit { return slices.Collect(netserver.Objects[*unit](z.Server)) }

func (g *game) play(z *zone) {
	if g.calm {
		return
	}
	for _, u := range unitsOf(z) {
		if g.rng.IntN(20) == 0 {
			g.velocity[u.NetID()] = at(g.rng.NormFloat64(), g.rng.NormFloat64()).Scale(0.5).Sub(u.Position().Scale(0.005))
		}
		if u.Parent() == nil {
			_ = u.SetPosition(u.Position().Add(g.velocity[u.NetID()]))
		}
		if g.rng.IntN(4) == 0 {
			g.change(z, u)
		}
	}
	if g.rng.IntN(10) == 0 {
		z.spawn(g.placeIn(z))
	}
}

func (g *game) change(z *zone, u *unit) {
	n, player := g.rng.Int32N(5), z.Owner(u) != nil
	word, others := fmt.Sprint("w", n), slices.Collect(z.Within("", u.Position(), 20))
	slices.SortFunc(others, func(a, b identity.Object) int { return int(idOf(a)) - int(idOf(b)) })
	other := others[g.rng.IntN(len(others))].(*unit)
	switch g.rng.IntN(24) {
	case 0, 1:
		u.Health.Set(u.Health.Get() + n - 2)
	case 2:
		u.Name.Set(word)
		u.Gear.Set(gear{Runes: []int{int(n)}})
	case 3:
		u.Bag.Insert(g.rng.IntN(u.Bag.Len()+1), word)
	case 4:
		if u.Bag.Len() > 0 {
			u.Bag.Delete(g.rng.IntN(u.Bag.Len()))
		}
	case 5:
		u.Skills.Set(word, g.rng.Int32N(3))
	case 6:
		u.Skills.Delete(word)
	case 7:
		u.Plan.Set(n)
		u.Purse.Append(n)
	case 8:
		u.SetTeam(identity.Team(n % 3))
	case 9:
		u.SetVisibility([]identity.Visibility{0, 0, identity.ForceHidden, identity.TeamOnly, identity.PinnedOnly}[n])
		u.SetLookout(n%2 == 0)
	case 10:
		u.Target.Set(identity.RefTo(other))
	case 11:
		_ = u.SetYaw(g.rng.Float64() * 6)
	case 12:
		if n == 0 {
			_ = u.Teleport(g.placeIn(g.zones[g.rng.IntN(4)]).Scale(1.5))
		}
	case 13:
		if !player && n == 0 {
			require.NoError(g.T, z.Destroy(u))
		}
	case 14:
		if !player && other.Parent() == nil && len(slices.Collect(u.Children())) == 0 && u.NetID() > other.NetID() {
			_ = u.SetParent(other) // the netIds keep two zones from closing a cycle
		}
	case 15, 16:
		_ = u.SetParent(nil)
	case 17:
		if u.Parent() != nil {
			_ = u.SetLocalPosition(at(float64(n), 9))
		}
	case 18:
		g.calls++
		require.NoError(g.T, z.border.Call(uint64(other.NetID()), hurt{g.calls}))
	case 19:
		g.calls++
		require.NoError(g.T, z.RPC(u, shout{g.calls}))
	case 20:
		if n == 0 {
			u.Bag.Clear()
			u.Skills.Clear()
		}
	}
}

// cross hands over what is outside its zone, as a cluster does. Some handovers fail, and are thawed.
func (g *game) cross() {
	g.crossing = slices.DeleteFunc(g.crossing, func(c crossing) bool {
		if c.due > g.ticks || c.to.parts.Saves.MustWait(c.snapshot) {
			return false
		}
		c.to.restore(c.snapshot)
		return true
	})
	for _, z := range g.zones {
		for _, u := range unitsOf(z) {
			p := u.Position()
			if to := g.zoneAt(p); g.zoneAt(p.Sub(at(math.Copysign(margin, p.X), math.Copysign(margin, p.Z)))) != z && to != z {
				g.send(u, z, to)
			}
		}
	}
}

func (g *game) send(u *unit, from, to *zone) {
	id, conn := u.NetID(), from.Owner(u)
	switch {
	case conn == nil:
		if !g.calm && g.rng.IntN(8) == 0 {
			to = from
		}
		g.crossing = append(g.crossing, crossing{from.retire(u), to, g.ticks + g.rng.IntN(5)})
	case !g.leaving[id]:
		g.leaving[id] = true
		from.transfer(conn, to, func(err error) {
			require.NoError(g.T, err)
			delete(g.leaving, id)
			g.seats[g.clients[slices.IndexFunc(g.clients, func(c *client) bool { return c.player.NetID() == id })]] = to
		})
	}
}

func (g *game) check() {
	require.Empty(g.T, g.crossing)
	require.Empty(g.T, g.leaving)
	units, home := map[identity.NetID]*unit{}, map[identity.NetID]*zone{}
	for _, z := range g.zones {
		for _, u := range unitsOf(z) {
			require.Nil(g.T, units[u.NetID()], "two zones run it")
			units[u.NetID()], home[u.NetID()] = u, z
		}
	}
	for _, z := range g.zones {
		ghosts := 0
		for _, id := range slices.Sorted(maps.Keys(units)) {
			if home[id] != z && g.checkGhost(z, units[id], home[id]) {
				ghosts++
			}
		}
		require.Equal(g.T, ghosts, z.border.Stats().Ghosts, "%s has ghosts of nothing", z.name)
	}
	for _, c := range g.clients {
		require.NoError(g.T, c.err)
		player, count := units[c.player.NetID()], 0
		for _, u := range units {
			if g.checkCopy(c, player, u) {
				count++
			}
		}
		require.Len(g.T, slices.Collect(netclientUnits(c)), count)
	}
}

// slack allows for a child of a ghost, whose rotation is good to a third of a degree.
const slack = 0.25

func (g *game) checkGhost(z *zone, u *unit, home *zone) (exists bool) {
	area, p := g.layout[z.index], u.Position()
	away := math.Hypot(max(area.MinX-p.X, p.X-area.MaxX, 0), max(area.MinY-p.Z, p.Z-area.MaxY, 0))
	ghost := find(z, u)
	if ghost == nil {
		require.Greater(g.T, away, g.reach, "%s has no ghost of %d", z.name, u.NetID())
		return false
	}
	if len(slices.Collect(u.Children())) == 0 {
		require.LessOrEqual(g.T, away, g.reach*1.05)
	}
	require.Equal(g.T, home.name, z.zoneOf(u), "ghost %d in %s", u.NetID(), z.name)
	require.Equal(g.T, allOf(u), allOf(ghost))
	limit := near
	if u.Parent() != nil {
		limit = slack
	}
	require.LessOrEqual(g.T, distance(u, ghost), limit, "ghost %d in %s", u.NetID(), z.name)
	require.InDelta(g.T, 0, math.Remainder(u.Yaw()-ghost.Yaw(), 2*math.Pi), 0.03)
	if parent := u.Parent(); parent == nil || find(z, parent) == nil {
		require.Nil(g.T, ghost.Parent())
	} else {
		require.Same(g.T, find(z, parent), ghost.Parent())
	}
	return true
}

func (g *game) checkCopy(c *client, player, u *unit) (exists bool) {
	held, away := find(c, u), g.rule.distance(u.Position().Sub(player.Position()))
	teamed := u.Team() != identity.NoTeam && u.Team() == player.Team()
	allowed := u.Visibility() == identity.DefaultVisibility || u.Visibility() == identity.TeamOnly && teamed
	if math.Abs(away-sight) > slack {
		require.Equal(g.T, u == player || allowed && away < sight, held != nil, "whether %d sees %d, %v away", player.NetID(), u.NetID(), away)
	}
	if held == nil {
		return false
	}
	require.Equal(g.T, publicOf(u), publicOf(held))
	require.LessOrEqual(g.T, distance(u, held), 2*slack)
	var plan int32
	var purse []int32
	if u == player || teamed {
		plan = u.Plan.Get()
	}
	if u == player {
		purse = slices.Collect(u.Purse.Values())
	}
	require.Equal(g.T, fmt.Sprint(plan, purse), fmt.Sprint(held.Plan.Get(), slices.Collect(held.Purse.Values())))
	return true
}

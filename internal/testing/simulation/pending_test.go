package simulation

import (
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/probe"
)

// Which spawns wait for a limit or a budget is the server's choice, so the model asks it. It then
// checks that choice, and holds the client to all that follows from it.

// pacing is the model of what may hold a peer's frames back.
type pacing struct {
	budgeted bool // it has had a budget
	slowed   bool // and has had slower rates for it
	// lateRumours are about objects that the client lacked, and may run once it has them.
	lateRumours []int32
}

// spawnLimit is 0 in most games.
func (g *game) spawnLimit() int {
	limit := []int{0, 2, 0, 0, 5, 0, 20}[g.salt%7]
	if g.crowd {
		return 500 * limit
	}
	return limit
}

// setBudget leaves out the peers that could be hosts, whose bytes would differ.
func (g *game) setBudget(d dice, p *peer) {
	if !p.hostable {
		budget := pick(d, 0, 300, 3000, 30000)
		g.log("%v has a budget of %d", p, budget)
		p.budgeted = p.budgeted || budget > 0
		g.must(p.conn.SetBudget(budget))
	}
}

// staying returns v without the objects that it has for one frame only.
func (v *view) staying() *view {
	leaves := func(s sight) bool { return s.leaves != 0 }
	if !slices.ContainsFunc(v.sights, leaves) {
		return v
	}
	return &view{player: v.player, sights: slices.DeleteFunc(slices.Clone(v.sights), leaves)}
}

// withhold returns what the client holds after a tick in which its sight went from seen to v.
// before is what it held.
func (p *peer) withhold(seen, before, v *view) *view {
	if p.abroad || p.spawnLimit() == 0 && !p.budgeted {
		return v
	}
	replicator := probe.Of(p.server).Replicator
	served := replicator.Peer(p.conn.ID())
	if p.slowed = p.slowed || served.Slowdown() > 0; p.absence != nil {
		return v
	}
	pending := replicator.PendingFor(served)
	called := map[*thing]bool{}
	for _, c := range p.calls {
		if c.what == "rpc" && !c.unreliable && p.gets(c, seen, v) {
			called[c.about] = true
		}
	}
	shown := &view{tick: v.tick, player: v.player, scene: v.scene}
	away := !p.serverAway.IsZero() // its last frame has only what cannot wait
	for _, s := range v.sights {
		canWait := !before.holds(s.thing) && !s.owned() && !called[s.thing]
		if canWait && (away || slices.Contains(pending, uint64(s.thing.id))) {
			shown.pending++
			continue
		}
		if shown.sights = append(shown.sights, s); canWait && served.Current() {
			p.pacedSpawns++
		}
	}
	p.check(away || shown.pending == len(pending), "%v waits for %v, of which only %d can wait", p, pending, shown.pending)
	for _, s := range seen.sights {
		if t := s.thing; called[t] && t.gone() && !before.holds(t) {
			last, latest := t.state, p.thingOf[t.object]
			t.copied = !latest.gone()
			last.leaves = t.departure
			at, _ := slices.BinarySearchFunc(shown.sights, t.id, func(s sight, id identity.NetID) int { return int(s.thing.id) - int(id) })
			shown.sights = slices.Insert(shown.sights, at, sight{&last, t, everyone})
		}
	}
	for _, c := range p.calls {
		if c.what == "rpc" && c.unreliable && p.gets(c, seen, v) && !shown.holds(c.about) && !before.holds(c.about) {
			p.lateRumours = append(p.lateRumours, c.note.Serial)
		}
	}
	v.shown = shown
	return shown
}

// checkSpawnLimit follows the frames of a tick.
func (g *game) checkSpawnLimit() {
	limit := g.spawnLimit()
	g.check(limit == 0 || g.pacedSpawns <= limit, "a tick has %d spawns that could have waited, past %d", g.pacedSpawns, limit)
	g.pacedSpawns = 0
}

// awaitSpawns lifts the budgets, and plays until every client has all that it sees.
func (g *game) awaitSpawns() {
	for _, p := range filter(g.peers, (*peer).open) {
		g.must(p.conn.SetBudget(0))
	}
	lacks := func(p *peer) bool { return p.open() && p.client.PendingSpawns() > 0 }
	for ticks := 0; slices.ContainsFunc(g.peers, lacks); ticks++ {
		g.check(ticks <= tickRate+len(g.peers)*len(g.things), "%v never get all that they see", filter(g.peers, lacks))
		g.playTick(nil)
	}
}

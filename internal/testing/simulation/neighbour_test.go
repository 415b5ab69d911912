package simulation

import (
	"log/slog"
	"math"
	"slices"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/ghost"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netserver"
)

// In a zoned game the server has a neighbour, which has no clients. The steps act on the objects of
// both, and each must hold true ghosts of the other's. Nothing crosses, and no payload is late or
// lost: package ghost checks those.

const ghostRange = 5

var neighbourIDs = netserver.IDRange{First: 2<<30 + 1, Last: 3 << 30}

// A zone is the game's server or its neighbour. They meet where the first ground coordinate is 0.
type zone struct {
	server *netserver.Server
	border *ghost.Border
	side   float64 // the sign of that coordinate inside it
	inbox  [][]byte
	sent   []original // its objects, as of its last frame
}

// An original is a copy of a thing at the end of a tick.
type original struct {
	thing
	carries bool
}

// zones is the model of the neighbour.
type zones struct {
	home, neighbour *zone
	natives         []*thing // the objects that the neighbour runs
	lastNative      identity.NetID
	relays          []call           // the neighbour's, since its last frame
	knocks          map[int32]*thing // the commands to ghosts that have yet to run
	ghostsMove      bool             // since the model last placed them
}

// zoned games have no transfers, which would turn the traveller's objects into ghosts.
func (s *script) zoned() bool { return !s.plain && newDice(s.salt, 1).oneIn(3) }

func (g *game) startZones() {
	server, err := netserver.New(g.schema, netserver.Config{
		Plane: g.plane, Quantum: g.quantum, Workers: 1, TickRate: tickRate, IDs: neighbourIDs,
		Logger: slog.New(slog.NewTextHandler(&g.warnings, &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
	g.must(err)
	g.home, g.neighbour = &zone{server: g.server, side: -1}, &zone{server: server, side: 1}
	g.lastNative, g.knocks = neighbourIDs.First-1, map[int32]*thing{}
	inf, both := math.Inf(1), []*zone{g.home, g.neighbour}
	layout := []ghost.Zone{
		{Name: "home", Address: "home", MinX: -inf, MinY: -inf, MaxY: inf},
		{Name: "neighbour", Address: "neighbour", MaxX: inf, MinY: -inf, MaxY: inf},
	}
	for i, z := range both {
		other := both[1-i]
		z.border = probe.Of(z.server).StartGhosts(ghost.Config{
			Zones: layout, Self: i, Address: layout[i].Address, Range: ghostRange,
			Send: func(_ string, payload []byte) { other.inbox = append(other.inbox, payload) },
		})
		z.border.SetRunning(true)
	}
	netserver.HandleObserverCommand(server, func(_ *netserver.Conn, o object, m knock) error {
		t := g.knocks[m.Serial]
		g.check(t != nil && t.native.object == o, "the neighbour runs command %d twice, or on another object", m.Serial)
		delete(g.knocks, m.Serial)
		g.count.forwarded++
		return nil
	})
}

// tickNeighbour comes just before the server's Tick.
func (g *game) tickNeighbour() {
	g.deliver(g.neighbour)
	tick := g.neighbour.server.TickNumber()
	g.must(g.neighbour.server.Tick(nil))
	g.checkGhosts(g.neighbour, g.home)
	g.neighbour.remember(g.natives)
	// Replies and the neighbour's RPCs have no order between them. Any call, even one that fails, puts the replies first.
	g.check(g.server.Broadcast(struct{}{}) != nil, "a message that is not registered is sent")
	g.deliver(g.home)
	g.adoptGhosts(tick)
}

func (g *game) deliver(to *zone) {
	for _, payload := range to.inbox {
		g.must(to.border.Receive(payload))
	}
	to.inbox = nil
}

func (z *zone) remember(things []*thing) {
	z.sent = z.sent[:0]
	for _, t := range things {
		if !t.isGhost() {
			z.sent = append(z.sent, original{*t, len(slices.Collect(identity.Of(t.object).Children())) > 0})
		}
	}
}

// checkGhosts compares the ghosts in z with what the other zone had at its last frame.
func (g *game) checkGhosts(z, other *zone) {
	stats := z.border.Stats()
	if stats.LinksIn == 0 {
		g.check(z.server.TickNumber() <= 2, "a zone has no link in tick %d", z.server.TickNumber())
		return
	}
	ghosts := 0
	for i := range other.sent {
		t := &other.sent[i]
		o, exists := z.server.Spawned(t.id)
		away := -z.side * g.axes(t.position)[0]
		if !exists {
			g.check(t.scene != "" || away > ghostRange, "%v has no ghost, %v from the border", &t.thing, away)
			continue
		}
		ghosts++
		g.check(t.scene == "" && (t.carries || away <= 1.05*ghostRange), "%v has a ghost, %v from the border in %q", &t.thing, away, t.scene)
		g.checkGhost(z, &t.thing, o.(object))
	}
	same(g, ghosts, stats.Ghosts, "how many ghosts a zone has")
	g.check(stats.Resyncs == 0, "a link that loses nothing starts again")
}

func (g *game) checkGhost(z *zone, t *thing, o object) {
	id := identity.Of(o)
	for i, f := range o.fields() {
		if !f.holds(t.values[i]) {
			sameList(g, t.values[i], f.read(), "field %d of the ghost of %v", i, t)
		}
	}
	g.check(t.team == id.Team() && t.visibility == id.Visibility() && t.lookout == id.IsLookout() && t.outlivesOwner == id.OutlivesOwner() &&
		t.viewRange == id.ViewRange() && t.visibleRange == id.VisibleRange(), "the ghost of %v has other settings", t)
	var parent identity.Object
	if t.parent != nil {
		if held, ok := z.server.Spawned(t.parent.id); ok && identity.Of(held).Scene() == "" { // a ghost stays in its scene
			parent = held
		}
	}
	if g.check(parent == id.Parent(), "the ghost of %v has another parent than %v", t, t.parent); parent == nil && !g.mayBeDrawnLate(t) {
		// A client's copy is within a quantum, once it has rounded to one. A ghost does not round.
		g.check(near(t.position, id.Position(), 1.5*g.quantum), "the ghost of %v is at %v, not %v", t, id.Position(), t.position)
		g.check(fixture.DegreesBetween(t.rotation, id.Rotation()) <= 0.5, "the ghost of %v is turned to %v, not %v", t, id.Rotation(), t.rotation)
	}
}

// mayBeDrawnLate reports whether t may still be drawn on its way to where it is, as its ghost then is too.
// The game's own move counts, since it is the owner's if that is a host.
func (g *game) mayBeDrawnLate(t *thing) bool {
	_, ownerMoves := t.object.(*avatar)
	return ownerMoves && !t.isNative && max(t.movedIn, t.correctedIn[transformSlot])+tickRate/2+2 >= g.server.TickNumber()
}

// serverOf returns the server that runs t.
func (g *game) serverOf(t *thing) *netserver.Server {
	if t.isNative {
		return g.neighbour.server
	}
	return g.server
}

// kinOf returns the things of the server that runs t.
func (g *game) kinOf(t *thing) []*thing {
	if t.isNative {
		return g.natives
	}
	return g.things
}

func (g *game) spawnNative(d dice) {
	t := g.newThing(d)
	g.lastNative++
	t.isNative, t.id, t.bornIn, g.natives = true, g.lastNative, g.neighbour.server.TickNumber(), append(g.natives, t)
	g.log("the neighbour spawns %v at %v in %q", t, t.position, t.scene)
	g.must(g.neighbour.server.Spawn(t.object))
}

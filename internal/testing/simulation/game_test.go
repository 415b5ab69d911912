package simulation

import (
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
)

const (
	tickRate = 30
	maxLag   = 4 // ticks, each way
)

// A game is one playing of a script: a real server, its real clients, and the model of them.
type game struct {
	script
	variant
	zones
	t          *rapid.T
	schema     *message.Schema
	server     *netserver.Server
	other      *netserver.Server // the target of transfers, once there is one
	warnings   strings.Builder
	rule       rule
	firstBuilt map[kind]built
	checkMeter func()

	things, history []*thing // spawned, and ever spawned, by netId
	thingOf         map[identity.Object]*thing
	lastID          identity.NetID
	pool            []*thing
	peers           []*peer
	peerOf          map[*netserver.Conn]*peer
	arrivingHosts   []*peer
	watchers        []*watcher
	defaultScene    string
	doorShut        bool

	count  count
	logged int // lines about steps

	lastInput int32
	serial    int32
	calls     []call // of this tick
	replies   []func(dice)
	writes    map[any]write // the owners', by value

	pacedSpawns int // of this tick, that could have waited

	focus    *thing // what the next step is likely to act on too
	armed    map[trigger][]dice
	depth    int    // of steps inside steps
	foreseen uint64 // the last tick whose frames the model has worked out
	closing  bool
	calm     bool          // the network breaks no more
	wait     time.Duration // before the next tick, beyond the usual
}

// play returns every peer that took part.
func play(t *rapid.T, s script, v variant) []*peer {
	t.Logf("playing with %+v", v)
	g := &game{
		script: s, variant: v, t: t, firstBuilt: map[kind]built{},
		thingOf: map[identity.Object]*thing{}, peerOf: map[*netserver.Conn]*peer{}, writes: map[any]write{}, armed: map[trigger][]dice{},
	}
	// The bubble's clock moves only between ticks, so round-trip times are the same in each playing.
	rapid.SyncTest(t, func(*rapid.T) {
		defer g.seedTickets()()
		g.start()
		defer g.abandon()
		g.populate(newDice(s.salt, 0))
		for _, steps := range s.ticks {
			g.playTick(steps)
		}
		g.calmDown()
		g.shutDown()
	})
	g.count.games++
	played.add(g.count)
	return g.peers
}

func (g *game) start() {
	var err error
	g.schema, err = newSchema(!g.plain)
	g.must(err)
	config := netserver.Config{
		Plane: g.plane, Quantum: g.quantum, Workers: g.workers, TickRate: tickRate, ResumeWindow: g.window(), Rates: g.bands,
		Logger: slog.New(slog.NewTextHandler(&g.warnings, &slog.HandlerOptions{Level: slog.LevelWarn})),
	}
	if !g.plain {
		config.IDs, config.Limits.TransferTimeout = sourceIDs, transferTimeout
	}
	if !g.plain && !g.zoned() {
		config.ExportSession = g.freeze
	}
	config.SpawnsPerTick = g.spawnLimit()
	config.Interest, g.rule = g.build(g.strategy)
	g.server, err = netserver.New(g.schema, config)
	g.must(err)
	g.keepHistory()
	g.followConnections()
	g.followResumes()
	g.followObjects()
	g.followSightings()
	g.handleInputs()
	g.validateWrites()
	if g.predictRunners(); g.zoned() {
		g.startZones()
	}
}

// abandon stops the workers of a game that has failed, whatever state that left it in.
func (g *game) abandon() {
	defer func() { _ = recover() }()
	if g.closing = true; g.other != nil {
		g.other.Close()
	}
	if g.neighbour != nil {
		g.neighbour.server.Close()
	}
	g.server.Close()
}

func (g *game) populate(d dice) {
	for range g.script.things {
		g.spawn(d)
	}
	for range g.script.peers {
		g.connect(d)
	}
	g.playTick(nil)
	g.playTick(nil)
}

// playTick takes each step before the tick, in its update, or in a callback yet to come.
func (g *game) playTick(steps []uint64) {
	g.t.Logf("tick %d", g.server.TickNumber())
	g.count.ticks++
	g.advanceLinks()
	var inUpdate []dice
	for i, seed := range steps {
		// Small seeds are common, so the step's neighbour tells them apart.
		switch d := newDice(g.salt+steps[max(0, i-1)]%2, seed); d.IntN(8) {
		case 0:
			g.step(d, "between ticks")
		case 1, 2:
			on := pick(d, triggers...)
			g.armed[on] = append(g.armed[on], d)
		default:
			inUpdate = append(inUpdate, d)
		}
	}
	if g.neighbour != nil {
		g.tickNeighbour()
	}
	g.must(g.server.Tick(func(time.Duration) {
		g.placeGhosts()
		for _, d := range inUpdate {
			g.step(d, "in the update")
		}
		g.walk()
	}))
	g.afterTick()
}

func (g *game) advanceLinks() {
	time.Sleep(time.Second / tickRate)
	g.passTime()
	for _, p := range g.peers {
		p.up.advance(g.server.TickNumber())
		p.down.advance(g.server.TickNumber())
		for _, l := range p.lines {
			l.advance()
		}
	}
}

func (g *game) afterTick() {
	g.catchUp()
	for line := range strings.Lines(g.warnings.String()) {
		g.check(strings.Contains(line, "is not in its client's scene"), "the server logs %s", line)
	}
	g.warnings.Reset()
	g.checkSightings()
	g.checkServer()
	if g.checkOutages(); g.neighbour != nil && !g.closing {
		g.checkGhosts(g.home, g.neighbour)
	}
	if g.metered {
		g.checkMeter()
	}
	if g.other != nil {
		g.must(g.other.Tick(nil))
	}
	for _, p := range g.peers {
		p.tick()
	}
}

// catchUp works out the frames of a tick that has just ended. It runs before anything else can
// happen: first thing in each of the server's callbacks, and after Tick.
func (g *game) catchUp() {
	tick := g.server.TickNumber() - 1
	if g.foreseen == tick {
		return
	}
	if g.foreseen = tick; g.neighbour != nil {
		g.removeGhosts()
	}
	states := make([]state, len(g.things))
	for i, t := range g.things {
		states[i], t.path = t.state, append(t.path, t.state)
	}
	if g.home != nil {
		g.home.remember(g.things)
	}
	for _, p := range g.peers {
		if p.conn != nil && p.endedIn == 0 {
			before := p.latest
			p.latest = g.foresee(p, tick, states)
			p.sendFrame(before, p.latest)
			if p.notReadyIn == tick {
				p.sightings.foresee(nil)
			}
			p.sightings.foresee(p.latest.things())
		}
	}
	for _, w := range g.watchers {
		g.foreseeWatcher(w)
	}
	g.calls = nil
	g.checkSpawnLimit()
}

func (v *view) things() []*thing {
	things := make([]*thing, len(v.sights))
	for i, s := range v.sights {
		things[i] = s.thing
	}
	return things
}

// calmDown lets all that is in flight arrive. Then no client may differ from the server.
func (g *game) calmDown() {
	clear(g.armed)
	for _, t := range g.things {
		if t.owner != nil {
			t.velocity = identity.Vec3{}
		}
	}
	for _, p := range g.peers {
		p.up.lag, p.down.lag, p.pausedFor = 0, 0, 0
	}
	g.endOutages()
	g.awaitInputs()
	for range 4 {
		g.playTick(nil)
	}
	g.awaitSpawns()
	for _, p := range g.peers {
		p.checkCalm()
	}
}

func (g *game) shutDown() {
	g.t.Logf("shutting down")
	g.advanceLinks()
	g.closing = true
	g.server.Close()
	g.catchUp()
	g.removeGhosts()
	for _, w := range g.watchers {
		w.sightings.foresee(nil)
	}
	g.afterTick()
	require.Empty(g.t, g.things, "objects with no despawn callback")
	require.False(g.t, slices.ContainsFunc(g.peers, func(p *peer) bool { return !p.ended || p.endedIn == 0 }), "a connection has not ended")
}

// The checks below run too often to pay for testify's bookkeeping unless they fail.

func (g *game) must(err error) {
	if err != nil {
		require.NoError(g.t, err)
	}
}

func (g *game) check(ok bool, format string, args ...any) {
	if !ok {
		require.Failf(g.t, "the model disagrees", format, args...)
	}
}

func same[T comparable](g *game, want, got T, format string, args ...any) {
	if want != got {
		g.check(false, format+": want %v, got %v", append(args, want, got)...)
	}
}

func sameList[T comparable](g *game, want, got []T, format string, args ...any) {
	if !slices.Equal(want, got) {
		require.Equalf(g.t, want, got, format, args...)
		g.check(false, format, args...)
	}
}

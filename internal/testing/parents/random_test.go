package parents

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport/linksim"
)

// A trial is a random game, beside its model.
type trial struct {
	*game
	rng     *rand.Rand
	config  netserver.Config
	nodes   []*node
	pool    []*thing
	seats   []*seat
	resting bool
	atRest  bool // it has been resting for long
}

type seat struct {
	*netclient.Client
	conn           *netserver.Conn
	remote         *servertest.Client // nil unless it has a link that can be cut
	tap            *tap               // nil unless its link can be interrupted
	walker         *walker            // that it was given at the start
	released, host bool
	lags           bool // what it has is not of the latest tick
}

var seeds = flag.Uint64("seeds", 16, "how many random games to play")

func TestRandomFamilies(t *testing.T) {
	for seed := range fixture.FewerIfShort(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			config := randomConfig(seed)
			play(t, config, func(g *game) {
				tr := newTrial(g, config, seed)
				for range 3 {
					tr.play(100, false)
					tr.play(90, true)
					tr.checkAtRest()
				}
			})
		})
	}
}

func randomConfig(seed uint64) netserver.Config {
	config := netserver.Config{
		Interest: interest.All(interest.Scene(), interest.SpatialHash(25)), Plane: identity.Plane(seed % 2),
		Workers: 1 + int(seed%3), ResumeWindow: time.Minute, FixedRates: true,
	}
	if seed/2%2 == 1 {
		config.Interest = interest.All(interest.Scene(), interest.Distance(35))
	}
	if seed/4%2 == 1 {
		config.Rates = []netserver.Band{{Beyond: 10, Every: 2}, {Beyond: 20, Every: 8}}
	}
	if seed/8%2 == 1 {
		config.SpawnsPerTick = 2
	}
	return config
}

func newTrial(g *game, config netserver.Config, seed uint64) *trial {
	tr := &trial{game: g, rng: rand.New(rand.NewPCG(seed, 13)), config: config}
	timeline, far := netclient.Config{Timeline: true}, &linksim.Config{Latency: 60 * time.Millisecond}
	for _, options := range []servertest.Options{{}, {Host: true, Config: netclient.Config{Timeline: seed%5 == 0}}, {Link: far}, {Link: far, Config: timeline}} {
		c := tr.join(options)
		s := &seat{Client: c.Client, conn: c.Conn, host: options.Host, lags: options.Link != nil}
		if tr.seats = append(tr.seats, s); s.lags {
			s.remote = c
		}
	}
	old, resuming := tr.tap(true, netclient.Config{}), tr.tap(false, netclient.Config{Timeline: seed%7 < 3})
	tr.seats = append(tr.seats,
		&seat{Client: old.Client, conn: old.conn, released: true}, &seat{Client: resuming.Client, conn: resuming.conn, tap: resuming, lags: true})
	for _, s := range tr.seats {
		s.walker = fixture.SpawnAt(g.t, g.Server, new(walker), vec{})
		tr.ok(tr.AssignClientAuthority(s.walker, s.conn))
		netclient.Predict(s.Client, walk, func(*walker) stride {
			if tr.resting {
				return stride{}
			}
			return stride{X: tr.rng.Float32()*4 - 2, Turn: 1}
		})
	}
	tr.Update = func(time.Duration) { tr.act() }
	return tr
}

func (tr *trial) play(ticks int, resting bool) {
	tr.resting = resting
	for range ticks {
		for _, s := range tr.seats {
			tr.steer(s)
		}
		if tr.rng.IntN(4) == 0 {
			tr.act() // between ticks
		}
		tr.step(1)
		tr.checkServer()
		for _, s := range tr.seats {
			if !s.lags {
				tr.checkClient(s, tr.config.Rates == nil || s.released)
			}
		}
	}
}

func (tr *trial) vec(size float64) vec {
	return vec{X: tr.rng.Float64()*2 - 1, Y: tr.rng.Float64()*2 - 1, Z: tr.rng.Float64()*2 - 1}.Scale(size)
}

func (tr *trial) quat() quat {
	axis := tr.vec(1)
	return about(axis.Scale(1/axis.Len()), tr.rng.Float64()*7)
}

func (tr *trial) yaw(angle float64) quat {
	if tr.config.Plane == identity.XY {
		return about(vec{Z: 1}, angle)
	}
	return about(vec{Y: 1}, angle)
}

func (tr *trial) node() *node { return tr.nodes[tr.rng.IntN(len(tr.nodes))] }

// steer is what a client does between ticks.
func (tr *trial) steer(s *seat) {
	if s.remote != nil && (tr.resting || tr.rng.IntN(6) == 0) {
		s.remote.RestoreLink()
	} else if s.remote != nil && tr.rng.IntN(40) == 0 {
		s.remote.CutLink()
	}
	if s.tap != nil && (tr.resting || tr.rng.IntN(4) == 0) {
		s.tap.away = false
	}
	for o := range netclient.Objects[identity.Object](s.Client) { // no state of a family may make drawing fail
		if at, _ := s.Interpolated(o); !(at.Len() < 1e4) {
			tr.failf(s, identity.Of(o), "it is drawn at %v", at)
		}
	}
	if me, ok := s.LocalPlayer().(*hero); ok && !tr.resting && tr.rng.IntN(2) == 0 {
		if step := tr.vec(0.3); tr.rng.IntN(2) == 0 {
			tr.ok(me.SetPosition(me.Position().Add(step)))
		} else {
			tr.ok(me.SetLocalPosition(me.LocalPosition().Add(step)), me.SetLocalYaw(step.X))
		}
	}
}

func (tr *trial) act() {
	if tr.resting {
		return
	}
	for len(tr.nodes) < 14 {
		o := new(thing)
		if n := len(tr.pool); n > 0 {
			o, tr.pool = tr.pool[n-1], tr.pool[:n-1]
		}
		tr.ok(o.SetPosition(tr.vec(30)), tr.Spawn(o))
		tr.nodes = append(tr.nodes, &node{thing: o, local: matrixOf(o.Position(), o.Rotation())})
	}
	for _, n := range tr.nodes {
		if n.drift != (vec{}) {
			n.local.at = n.local.at.Add(n.drift.Add(tr.vec(0.05)))
			tr.ok(n.SetLocalPosition(n.local.at))
		}
		if n.turn != 0 {
			yaw := n.LocalYaw() + n.turn
			n.local = matrixOf(n.local.at, tr.yaw(yaw))
			tr.ok(n.SetLocalYaw(yaw))
		}
	}
	for range tr.rng.IntN(4) {
		tr.change(tr.node())
	}
}

func (tr *trial) change(n *node) {
	world, s := n.world(), tr.seats[tr.rng.IntN(len(tr.seats))]
	switch tr.rng.IntN(29) {
	case 0, 1, 2, 3, 4:
		parent := tr.node()
		if err := n.SetParent(parent.thing); parent.descendsFrom(n) || parent.Scene() != n.Scene() {
			require.Error(tr.t, err)
		} else if require.NoError(tr.t, err); parent != n.parent {
			n.setParent(parent)
		}
	case 5:
		tr.ok(n.SetParent(nil))
		n.setParent(nil)
	case 6:
		world.at = tr.vec(30)
		tr.ok(n.SetPosition(world.at))
		n.setWorld(world)
	case 7:
		world.at = tr.vec(30)
		tr.ok(n.Teleport(world.at))
		n.setWorld(world)
	case 8:
		q := tr.quat()
		tr.ok(n.SetRotation(q))
		n.setWorld(matrixOf(world.at, q))
	case 9, 10:
		q, at := tr.quat(), tr.vec([]float64{1, 15}[tr.rng.IntN(2)])
		tr.ok(n.SetLocalRotation(q), n.SetLocalPosition(at))
		n.local = matrixOf(at, q)
	case 11, 12:
		n.drift, n.turn = tr.vec(0.2*float64(tr.rng.IntN(2))), tr.rng.NormFloat64()*0.02*float64(tr.rng.IntN(2))
	case 13, 14:
		n.SetVisibility([]identity.Visibility{identity.ForceHidden, identity.ForceShown, 0, 0}[tr.rng.IntN(4)])
	case 15:
		scene := []string{"", "", "", "cave"}[tr.rng.IntN(4)]
		if n.SetScene(scene); n.parent != nil && n.parent.Scene() != scene {
			n.setParent(nil)
		}
	case 16:
		tr.despawn(n)
	case 17:
		n.Health.Set(tr.rng.Int32())
		tr.ok(tr.RPC(n.thing, ping{}))
	case 18, 19, 20:
		if me := identity.Of(s.conn.Player()); me.Scene() == n.Scene() {
			tr.ok(me.SetParent(n.thing))
		}
	case 21:
		me := identity.Of(s.conn.Player())
		if tr.ok(me.SetParent(nil)); tr.rng.IntN(2) == 0 {
			me.SetScene("")
			tr.ok(me.Teleport(tr.vec(20)))
		}
	case 22:
		if tr.rng.IntN(3) == 0 {
			tr.ok(tr.ChangeScene(s.conn, ""))
		}
	case 23, 24:
		if s.walker.Scene() == n.Scene() {
			tr.ok(s.walker.SetParent(n.thing))
		}
	case 25:
		tr.ok(s.walker.SetParent(nil))
	case 26: // fails for a cycle, or across scenes
		_ = s.walker.SetParent(tr.seats[tr.rng.IntN(len(tr.seats))].conn.Player())
	case 27:
		tr.ok(tr.RemoveClientAuthority(n.thing), tr.AssignClientAuthority(n.thing, s.conn))
	default:
		if s.tap != nil && s.IsConnected() && !s.IsInterrupted() {
			s.tap.interrupt()
		}
	}
}

func (tr *trial) despawn(n *node) {
	tr.ok(tr.Unspawn(n.thing))
	tr.nodes = slices.DeleteFunc(tr.nodes, func(other *node) bool { return other == n })
	for _, child := range tr.nodes {
		if child.parent == n {
			child.setParent(nil)
		}
	}
	if tr.rng.IntN(2) == 0 {
		*n.thing = thing{}
	}
	tr.pool = append(tr.pool, n.thing)
}

func (tr *trial) checkServer() {
	for _, n := range tr.nodes {
		want, got := n.world(), matrixOf(n.Position(), n.Rotation())
		ok := n.Parent() == nil
		if p := n.parent; p != nil {
			ok = n.Parent() == identity.Object(p.thing) && p.Scene() == n.Scene() && slices.Contains(slices.Collect(p.Children()), identity.Object(n.thing))
		}
		if !ok || !(want.at.Sub(got.at).Len()+want.turnedFrom(got) < 1e-6) {
			tr.t.Fatalf("object %d in tick %d is at %v with the parent %d; want %v, with %+v", n.NetID(), tr.TickNumber(), got, idOf(n.Parent()), want, n.parent)
		}
	}
}

// checkClient holds a client to the rule: it has a child's parent if it has both objects.
func (tr *trial) checkClient(s *seat, exact bool) {
	for o := range netserver.Objects[identity.Object](tr.Server) {
		truth, held := identity.Of(o), copyOf(s.Client, o)
		if held == nil || s.host {
			continue
		}
		var parent identity.NetID
		if p := truth.Parent(); p != nil && !s.released && copyOf(s.Client, p) != nil {
			parent = idOf(p)
		}
		if got := idOf(held.Parent()); got != parent {
			tr.failf(s, truth, "its parent is %d, want %d", got, parent)
		}
		if exact && (tr.atRest || !s.drives(held)) {
			tr.requireNear(s, truth, held.Position(), held.Rotation(), "transform")
		}
	}
}

// requireNear allows each generation its own rounding, and the effect of its rotation's on the next.
func (tr *trial) requireNear(s *seat, truth *identity.Identity, at vec, rotation quat, what string) {
	distance, angle := 0.02, 0.0075
	for p := truth.Parent(); p != nil; p = identity.Of(p).Parent() {
		distance, angle = distance+0.04, angle+0.0075
		if _, steered := p.(*hero); steered && !tr.atRest { // while its owner turns it, its rotation is not the fine one
			distance += 0.0075 * truth.Position().Sub(identity.Of(p).Position()).Len()
		}
	}
	if off, turned := truth.Position().Sub(at).Len(), angleBetween(truth.Rotation(), rotation); !(off <= distance && turned <= angle) {
		tr.failf(s, truth, "its %s is %.3f units and %.4f radians off", what, off, turned)
	}
}

func (tr *trial) failf(s *seat, o *identity.Identity, format string, args ...any) {
	tr.t.Fatalf("object %d on connection %d in tick %d: %s", o.NetID(), s.conn.ID(), tr.TickNumber(), fmt.Sprintf(format, args...))
}

// drives reports whether the client moves or predicts an object, or one of its ancestors.
func (s *seat) drives(held *identity.Identity) bool {
	if _, served := held.Object().(*thing); !served && s.Owns(held.Object()) {
		return true
	}
	return held.Parent() != nil && s.drives(identity.Of(held.Parent()))
}

func (tr *trial) checkAtRest() {
	tr.atRest = true
	defer func() { tr.atRest = false }()
	for _, s := range tr.seats {
		require.True(tr.t, s.IsConnected())
		tr.checkClient(s, true)
		for o := range s.conn.Observing() {
			held := copyOf(s.Client, o)
			require.NotNil(tr.t, held)
			at, rotation := s.Interpolated(held.Object())
			tr.requireNear(s, identity.Of(o), at, rotation, "drawing")
		}
	}
}

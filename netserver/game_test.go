package netserver_test

import (
	"errors"
	"iter"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
)

type Unit struct {
	identity.Identity
	Name   identity.Var[string]
	Health identity.Var[int32]
	Mood   identity.Var[string]
	Friend identity.Var[identity.Ref[*Unit]]
	Notes  identity.Var[any]
}

func (u *Unit) unit() *Unit { return u }

type Hero struct{ Unit }

// An actor is a Unit or a Hero.
type actor interface {
	identity.Object
	unit() *Unit
}

type Say struct{ Text string }

func nameOf(o identity.Object) string { return o.(actor).unit().Name.Get() }

func newSchema(t *testing.T) *message.Schema {
	schema := message.NewSchema()
	require.NoError(t, errors.Join(
		identity.Register[Unit](schema, "unit"),
		identity.Register[Hero](schema, "hero"),
		message.Register[Say](schema, "say"),
	))
	return schema
}

// Under every strategy here, what is at x=near is in sight of the origin and what is at x=far is not.
const near, far = 5, 1000

// A game is a test world whose clients write down their callbacks.
type game struct {
	*servertest.World
	t      *testing.T
	schema *message.Schema
	host   bool // join connects host clients
}

func newGame(t *testing.T, config netserver.Config) *game {
	schema := newSchema(t)
	return &game{World: fixture.NewWorld(t, schema, config), t: t, schema: schema}
}

func gridGame(t *testing.T) *game {
	return newGame(t, netserver.Config{Interest: interest.SpatialHash(10)})
}

// eachStrategy runs test on each of the server's routes to an answer: whole groups, spheres and a predicate.
func eachStrategy(t *testing.T, test func(t *testing.T, g *game)) {
	for name, manager := range map[string]interest.Manager{
		"grid":      interest.SpatialHash(10),
		"distance":  interest.Distance(15),
		"predicate": interest.Func(func(viewer, o *identity.Identity) bool { return o.Position().Within(viewer.Position(), 15) }),
	} {
		t.Run(name, func(t *testing.T) { test(t, newGame(t, netserver.Config{Interest: manager})) })
	}
}

// eachClient runs test with remote clients and with hosts, under each strategy.
func eachClient(t *testing.T, test func(t *testing.T, g *game)) {
	fixture.RemoteAndHost(t, func(t *testing.T, host bool) {
		eachStrategy(t, func(t *testing.T, g *game) {
			g.host = host
			test(t, g)
		})
	})
}

func (g *game) must(errs ...error) {
	g.t.Helper()
	fixture.Must(g.t, errs...)
}

func (g *game) move(o identity.Object, x float64) {
	g.t.Helper()
	g.must(identity.Of(o).SetPosition(identity.Vec3{X: x}))
}

func (g *game) newUnit(name string, x float64) *Unit {
	u := &Unit{}
	u.Name.Set(name)
	g.move(u, x)
	return u
}

func (g *game) newHero(name string, x float64) *Hero { return &Hero{*g.newUnit(name, x)} }

func (g *game) spawn(name string, x float64) *Unit {
	g.t.Helper()
	u := g.newUnit(name, x)
	g.must(g.Spawn(u))
	return u
}

// A diary is the events of one client, or of the server, in one test.
type diary struct {
	t      *testing.T
	events fixture.Events
}

func (d *diary) note(format string, args ...any) { d.events.Add(format, args...) }
func (d *diary) take() []string                  { return d.events.Take() }
func (d *diary) heard(want ...string)            { d.t.Helper(); d.events.Expect(d.t, want...) }
func (d *diary) heardInAnyOrder(want ...string) {
	d.t.Helper()
	d.events.ExpectInAnyOrder(d.t, want...)
}

// listen notes every callback of a client, naming each object as it was named when it arrived.
func (d *diary) listen(c *netclient.Client) {
	names, sign := map[actor]string{}, map[bool]string{true: "+", false: "-"}
	netclient.OnSpawn(c, func(a actor) {
		name := nameOf(a)
		names[a] = name
		d.note("spawn %s", name)
		netclient.OnChange(c, &a.unit().Health, func(old, now int32) { d.note("%s health %d>%d", name, old, now) })
		netclient.OnChange(c, &a.unit().Mood, func(old, now string) { d.note("%s mood %s>%s", name, old, now) })
	})
	netclient.OnDespawn(c, func(a actor, why netclient.Departure) { d.note("%s %v", names[a], why) })
	netclient.OnAuthority(c, func(a actor, owned bool) { d.note("%sown %s", sign[owned], names[a]) })
	netclient.OnLocalPlayer(c, func(a actor, local bool) { d.note("%splayer %s", sign[local], names[a]) })
	netclient.HandleRPC(c, func(a actor, m Say) { d.note("%s says %s", names[a], m.Text) })
	netclient.Handle(c, func(m Say) { d.note("message %s", m.Text) })
	c.OnScene(func(scene string, _ func()) { d.note("scene %s", scene) })
	c.OnDisconnect(func(reason error) { d.note("end: %v", errors.Unwrap(reason)) })
}

type peer struct {
	*servertest.Client
	*diary
	hero *Hero
}

// connect adds a client that has no player.
func (g *game) connect(config netclient.Config) *peer {
	g.t.Helper()
	d := &diary{t: g.t}
	c, err := g.JoinWith(servertest.Options{Config: config, Host: g.host, Setup: d.listen})
	g.must(err)
	return &peer{Client: c, diary: d}
}

// join adds a client with a player at x, and drops the events of its first frame.
func (g *game) join(name string, x float64) *peer {
	g.t.Helper()
	p := g.connect(netclient.Config{})
	p.hero = g.newHero(name, x)
	g.must(g.AddPlayerForConnection(p.Conn, p.hero))
	g.Step(1)
	p.take()
	return p
}

// joinPair joins alice and bob in sight of each other, with empty diaries.
func (g *game) joinPair() (alice, bob *peer) {
	alice, bob = g.join("alice", 0), g.join("bob", 1)
	alice.take()
	return alice, bob
}

// show spawns a unit near the origin, and drops the events of its arrival.
func (g *game) show(name string, to ...*peer) *Unit {
	u := g.spawn(name, near)
	g.Step(1)
	for _, p := range to {
		require.True(g.t, p.Sees(u))
		p.take()
	}
	return u
}

// holds checks the names of all that the client has.
func (p *peer) holds(want ...string) {
	p.t.Helper()
	assert.ElementsMatch(p.t, want, names(netclient.Objects[identity.Object](p.Client.Client)))
}

func names[O identity.Object](objects iter.Seq[O]) (list []string) {
	for o := range objects {
		list = append(list, nameOf(o))
	}
	slices.Sort(list)
	return list
}

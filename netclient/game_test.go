package netclient_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport"
)

type item struct {
	Name  string
	Count int32
}

type hero struct {
	identity.Identity `sync:"client"`
	Health            identity.Var[int32]
	Aim               identity.Var[int32]  `sync:"client"`
	Diary             identity.Var[string] `sync:"owner,client"`
	Secret            identity.Var[string] `sync:"owner"`
	Coins             identity.Var[int32]  `sync:"owner"`
	Bag               identity.List[item]  `sync:"owner"`
	Plan              identity.Var[string] `sync:"team"`
	Marks             identity.Set[string] `sync:"team"`
}

type chest struct {
	identity.Identity
	Gold  identity.Var[int32]
	Items identity.List[item]
	Stock identity.Map[string, item]
	Tags  identity.Set[string]
	Twin  identity.Var[identity.Ref[*chest]]
	Clues identity.List[clue]
}

type (
	note    struct{ Text string }
	knock   struct{ Text string }
	whisper struct{ Text string } // unreliable
	clue    struct{ Chest identity.Ref[*chest] }
)

// far is out of sight of the origin, where heroes join.
var far = identity.Vec3{X: 1000}

func newSchema(t *testing.T) *message.Schema {
	s := message.NewSchema()
	require.NoError(t, errors.Join(
		identity.Register[hero](s, "hero"),
		identity.Register[chest](s, "chest"),
		message.Register[note](s, "note"),
		message.Register[knock](s, "knock"),
		message.RegisterUnreliable[whisper](s, "whisper"),
		message.Register[clue](s, "clue"),
		message.Register[counted](s, "counted"),
	))
	return s
}

// A game gives each client a hero, who sees 100 units far in its own scene.
type game struct {
	*servertest.World
	t      *testing.T
	schema *message.Schema
	host   bool // whether join makes a host
	log    fixture.Log
}

func newGame(t *testing.T, host bool, config netserver.Config) *game {
	g := &game{t: t, schema: newSchema(t), host: host}
	config.Interest = interest.All(interest.Scene(), interest.Distance(100))
	config.Logger = g.log.Logger()
	g.World = servertest.New(t, g.schema, config)
	fixture.AddPlayers[hero](g.Server)
	return g
}

func remoteGame(t *testing.T) *game { return newGame(t, false, netserver.Config{}) }

var asRemoteAndHost = fixture.RemoteAndHost

func playBothWays(t *testing.T, test func(*testing.T, *game)) {
	asRemoteAndHost(t, func(t *testing.T, host bool) { test(t, newGame(t, host, netserver.Config{})) })
}

// A member is a client that keeps a record of what it hears.
type member struct {
	*servertest.Client
	hero *hero // the server's
	journal
}

type journal struct{ events fixture.Events }

func (j *journal) add(format string, args ...any) { j.events.Add(format, args...) }
func (j *journal) take() []string                 { return j.events.Take() }

func (j *journal) recordCalls(c *netclient.Client) {
	netclient.Handle(c, func(m note) { j.add("note %s", m.Text) })
	netclient.Handle(c, func(m whisper) { j.add("whisper %s", m.Text) })
	netclient.HandleRPC(c, func(_ identity.Object, m note) { j.add("rpc %s", m.Text) })
	netclient.HandleRPC(c, func(_ identity.Object, m whisper) { j.add("unreliable rpc %s", m.Text) })
}

// recordLife records connections, scenes, and the comings and goings of objects.
func (j *journal) recordLife(c *netclient.Client) {
	c.OnConnect(func() { j.add("connect") })
	c.OnDisconnect(func(reason error) { j.add("disconnect: %v", reason) })
	c.OnScene(func(scene string, _ func()) { j.add("scene %s", scene) })
	netclient.OnSpawn(c, func(*hero) { j.add("spawn hero") })
	netclient.OnSpawn(c, func(*chest) { j.add("spawn chest") })
	netclient.OnDespawn(c, func(_ *hero, why netclient.Departure) { j.add("despawn hero: %v", why) })
	netclient.OnDespawn(c, func(_ *chest, why netclient.Departure) { j.add("despawn chest: %v", why) })
}

func (g *game) joinWith(o servertest.Options) *member {
	g.t.Helper()
	m := &member{}
	o.Setup = m.recordCalls
	var err error
	m.Client, err = g.JoinWith(o)
	require.NoError(g.t, err)
	m.hero, _ = m.Conn.Player().(*hero)
	return m
}

// join adds the kind of client that is under test, and joinRemote a bystander.
func (g *game) join() *member       { return g.joinWith(servertest.Options{Host: g.host}) }
func (g *game) joinRemote() *member { return g.joinWith(servertest.Options{}) }

// dialer returns a way in for the kind of client that is under test.
func (g *game) dialer() transport.Dialer {
	if g.host {
		return g.Host()
	}
	return dialFunc(func() transport.Conn { return fixture.Pipe(g.Server) })
}

type dialFunc = fixture.DialFunc

// connect starts a client that Step does not tick.
func (g *game) connect(config netclient.Config, dialer transport.Dialer) *netclient.Client {
	return fixture.Connect(g.t, g.schema, config, dialer)
}

func (g *game) ok(errs ...error) {
	g.t.Helper()
	fixture.Must(g.t, errs...)
}

func spawnAt[O identity.Object](g *game, o O, at identity.Vec3) O {
	g.t.Helper()
	return fixture.SpawnAt(g.t, g.Server, o, at)
}

// spawnInView spawns o at the origin, and lets the clients hear of it.
func spawnInView[O identity.Object](g *game, o O) O {
	g.t.Helper()
	g.ok(g.Spawn(o))
	g.Step(1)
	return o
}

func copyOf[O identity.Object](m *member, o O) O { return servertest.Copy(m.Client, o) }

func recordChanges[V any](m *member, name string, field *identity.Var[V]) {
	netclient.OnChange(m.Client.Client, field, func(old, now V) { m.add("%s %v>%v", name, old, now) })
}

func recordEdits[K, V any](m *member, field identity.Collection[K, V]) {
	netclient.OnEdit(m.Client.Client, field, func(e identity.Edit[K, V]) { m.add("%s", describe(e)) })
}

func describe[K, V any](e identity.Edit[K, V]) string {
	return fmt.Sprintf("%v %v %v>%v", e.Op, e.Key, e.Old, e.New)
}

func requireClosed(t *testing.T, want transport.CloseError, err error) {
	t.Helper()
	require.ErrorIs(t, err, want.Reason)
	var got *transport.CloseError
	require.ErrorAs(t, err, &got)
	require.Equal(t, want, *got)
}

package netserver_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

type Unregistered struct{ identity.Identity }

// census describes all that a call could have changed.
func (g *game) census() (lines []string) {
	for a := range netserver.Objects[actor](g.Server) {
		lines = append(lines, fmt.Sprint(nameOf(a), a.unit().NetID(), a.unit().Scene(), label(g.Owner(a))))
	}
	for c := range g.Conns() {
		lines = append(lines, fmt.Sprint(c.ID(), c.IsReady(), c.Player() == nil, names(c.Owned()), names(c.Viewpoints())))
	}
	return lines
}

func TestCallThatFailsNamesTheCauseAndChangesNothing(t *testing.T) {
	g, elsewhere := gridGame(t), gridGame(t)
	alice, bob := g.joinPair()
	waiting, gone, foreign := g.connect(netclient.Config{ManualReady: true}), g.connect(netclient.Config{}), elsewhere.join("foreign", 0)
	wolf, dead, fresh, unencodable := g.spawn("wolf", near), g.spawn("dead", near), g.newHero("fresh", 0), g.newUnit("odd", 0)
	unencodable.Notes.Set(make(chan int))
	g.must(g.Destroy(dead))
	gone.Close()
	g.show("last", alice, bob)
	before, server := g.census(), g.record()
	_, watchErr := netserver.Watch[actor](g.Server, fresh, nil, nil)

	for i, c := range []struct {
		err, is error
		says    string
	}{
		{g.Spawn(nil), nil, "nil"},
		{g.Spawn((*Unit)(nil)), nil, "nil"},
		{g.Spawn(&Unregistered{}), nil, "Unregistered is not registered"},
		{g.Spawn(wolf), netserver.ErrAlreadySpawned, "Unit"},
		{g.Spawn(foreign.hero), netserver.ErrAlreadySpawned, "Hero"},
		{g.Spawn(dead), nil, "use Unspawn"},
		{g.Spawn(unencodable), nil, "field Notes"},
		{g.Unspawn(fresh), netserver.ErrNotSpawned, "Hero"},
		{g.Destroy(dead), netserver.ErrNotSpawned, "Unit"},
		{g.Destroy(foreign.hero), netserver.ErrNotSpawned, "Hero"},
		{g.AddPlayerForConnection(alice.Conn, fresh), netserver.ErrHasPlayer, "ReplacePlayerForConnection"},
		{g.AddPlayerForConnection(gone.Conn, fresh), netserver.ErrDisconnected, "closed"},
		{g.AddPlayerForConnection(nil, fresh), nil, "nil"},
		{g.AddPlayerForConnection(foreign.Conn, fresh), nil, "another server"},
		{g.AddPlayerForConnection(waiting.Conn, bob.hero), netserver.ErrOwned, "connection 2"},
		{g.AddPlayerForConnection(waiting.Conn, foreign.hero), netserver.ErrAlreadySpawned, "Hero"},
		{g.AddPlayerForConnection(waiting.Conn, &Unregistered{}), nil, "Unregistered"},
		{g.ReplacePlayerForConnection(waiting.Conn, fresh, netserver.DestroyPlayer), netserver.ErrNoPlayer, "no player"},
		{g.ReplacePlayerForConnection(alice.Conn, bob.hero, netserver.DestroyPlayer), netserver.ErrOwned, "connection 2"},
		{g.ReplacePlayerForConnection(alice.Conn, unencodable, netserver.DestroyPlayer), nil, "field Notes"},
		{g.ReplacePlayerForConnection(alice.Conn, fresh, 0), nil, "disposal 0"},
		{g.RemovePlayerForConnection(alice.Conn, netserver.KeepOwned), nil, "use KeepUnowned"},
		{g.RemovePlayerForConnection(waiting.Conn, netserver.DestroyPlayer), netserver.ErrNoPlayer, "no player"},
		{g.AssignClientAuthority(bob.hero, alice.Conn), netserver.ErrOwned, "connection 2"},
		{g.AssignClientAuthority(wolf, gone.Conn), netserver.ErrDisconnected, "closed"},
		{g.AssignClientAuthority(fresh, alice.Conn), netserver.ErrNotSpawned, "Hero"},
		{g.RemoveClientAuthority(alice.hero), nil, "RemovePlayerForConnection"},
		{g.AddObserver(fresh, alice.Conn), netserver.ErrNotSpawned, "Hero"},
		{g.RemoveObserver(wolf, foreign.Conn), nil, "another server"},
		{g.AddViewpoint(alice.Conn, foreign.hero), netserver.ErrNotSpawned, "Hero"},
		{g.RemoveViewpoint(gone.Conn, wolf), netserver.ErrDisconnected, "closed"},
		{g.SetClientReady(gone.Conn), netserver.ErrDisconnected, "closed"},
		{g.SetClientNotReady(foreign.Conn), nil, "another server"},
		{g.ChangeScene(gone.Conn, "cave"), netserver.ErrDisconnected, "closed"},
		{g.SendToObservers(wolf, 42), nil, "int is not registered"},
		{g.SendToOwnersInSight(wolf, 42), nil, "int is not registered"},
		{g.SendToOwnersInSight(fresh, Say{}), netserver.ErrNotSpawned, "Hero"},
		{watchErr, netserver.ErrNotSpawned, "Hero"},
	} {
		assert.ErrorContains(t, c.err, c.says, "call %d", i)
		if c.is != nil {
			assert.ErrorIs(t, c.err, c.is, "call %d", i)
		}
	}
	g.Step(1)
	assert.Equal(t, before, g.census())
	for _, d := range []*diary{server, alice.diary, bob.diary, waiting.diary} {
		d.heard()
	}
	assert.False(t, fresh.IsSpawned() || unencodable.IsSpawned())
	assert.Equal(t, identity.NetID(6), g.spawn("next", 0).NetID())
}

func TestCallbackThatCouldNeverRunPanics(t *testing.T) {
	g := gridGame(t)
	const unregistered = "kagami: *netserver_test.Unregistered is not registered: pass it to identity.Register"
	assert.PanicsWithError(t, unregistered, func() { netserver.OnSpawn(g.Server, func(*Unregistered) {}) })
	assert.PanicsWithError(t, unregistered, func() { netserver.Objects[*Unregistered](g.Server) })
	for _, u := range []*Unit{{}, gridGame(t).spawn("foreign", 0)} {
		assert.PanicsWithValue(t, "kagami: a hook needs a synced field of an object that is spawned on this server: add it in OnSpawn",
			func() { netserver.OnChange(g.Server, &u.Health, func(_, _ int32) {}) })
	}
}

func TestInterestManagerCannotChangeTheWorld(t *testing.T) {
	var g *game
	var errs []error
	g = newGame(t, netserver.Config{Interest: interest.Func(func(_, o *identity.Identity) bool {
		errs = append(errs, g.Spawn(&Unit{}), g.Destroy(o.Object()), g.Broadcast(Say{}))
		return true
	})})
	g.spawn("wolf", 0)
	g.join("alice", 0).holds("alice", "wolf")
	require.NotEmpty(t, errs)
	for _, err := range errs {
		assert.ErrorContains(t, err, "an interest manager must not change the world")
	}
}

func TestValueThatCannotTravelLeavesClientsTheOneBefore(t *testing.T) {
	g := gridGame(t)
	alice := g.join("alice", 0)
	alice.hero.Notes.Set("fine")
	g.Step(1)
	alice.hero.Notes.Set(func() {})
	alice.hero.Health.Set(1)
	g.Step(1)
	alice.heard("alice health 0>1")
	assert.Equal(t, "fine", alice.LocalPlayer().(*Hero).Notes.Get())
}

func TestBadConfigNamesItsSetting(t *testing.T) {
	type limits = netserver.Limits
	for says, config := range map[string]netserver.Config{
		"Config.TickRate is -1":       {TickRate: -1},
		"Config.TickRate is 1001":     {TickRate: 1001},
		"Config.Plane is 2":           {Plane: 2},
		"Config.Quantum is -0.5":      {Quantum: -0.5},
		"Config.Quantum is 1e-09":     {Quantum: 1e-9},
		"Config.Quantum is NaN":       {Quantum: math.NaN()},
		"Config.Quantum is +Inf":      {Quantum: math.Inf(1)},
		"Config.Workers is -1":        {Workers: -1},
		"Config.Workers is 5000":      {Workers: 5000},
		"Config.Interest":             {Interest: interest.SpatialHash(0)},
		"-7":                          {Interest: interest.All(interest.Scene(), interest.SpatialHash(-7))},
		"Limits.Connections is -1":    {Limits: limits{Connections: -1}},
		"Limits.Handshakes is -1":     {Limits: limits{Handshakes: -1}},
		"HandshakeTimeout is 10ns":    {Limits: limits{HandshakeTimeout: 10}},
		"Limits.Logins is -1":         {Limits: limits{Logins: -1}},
		"Limits.LoginTimeout is -1s":  {Limits: limits{LoginTimeout: -time.Second}},
		"Limits.MessageBytes is 255":  {Limits: limits{MessageBytes: 255}},
		"MessageBytes is 2097152":     {Limits: limits{MessageBytes: 2 << 20}},
		"Limits.MessageDepth is 129":  {Limits: limits{MessageDepth: 129}},
		"Limits.InputRate is -1":      {Limits: limits{InputRate: -1}},
		"Limits.InputByteRate is -1":  {Limits: limits{InputByteRate: -1}},
		"Limits.Requests is -1":       {Limits: limits{Requests: -1}},
		"Limits.SendQueueBytes is -1": {Limits: limits{SendQueueBytes: -1}},
	} {
		server, err := netserver.New(newSchema(t), config)
		assert.ErrorContains(t, err, says)
		assert.Nil(t, server)
	}
	_, err := netserver.New(nil, netserver.Config{})
	assert.ErrorContains(t, err, "message.NewSchema")
}

func TestStatefulManagerServesOneServerAtATime(t *testing.T) {
	config := netserver.Config{Interest: interest.SpatialHash(10, interest.Margin(1))}
	first := newGame(t, config)
	_, err := netserver.New(newSchema(t), config)
	assert.ErrorContains(t, err, "another server")
	first.Close()
	newGame(t, config).join("alice", 0).holds("alice")
}

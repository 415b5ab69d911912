package netserver_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport"
)

// playScript returns the callbacks that one client gets from a seeded game. The client
// stalls now and then, so that a host's objects run ahead of its frames.
func playScript(t *testing.T, seed uint64, host bool) []string {
	g, random := gridGame(t), rand.New(rand.NewPCG(seed, 0))
	g.host = host
	alice, units := g.join("alice", 0), []*Unit{g.spawn("a", 0), g.spawn("b", 0), g.spawn("c", 0), g.spawn("d", 0)}
	acts := []func(u *Unit) error{
		func(u *Unit) error { u.Health.Set(random.Int32N(5)); return nil },
		func(u *Unit) error { u.Mood.Set(string('a' + random.Int32N(3))); return nil },
		func(u *Unit) error { u.SetVisibility(identity.Visibility(random.IntN(3))); return nil },
		func(u *Unit) error { return u.SetPosition(identity.Vec3{X: random.Float64() * 40}) },
		func(u *Unit) error { return g.RPC(u, Say{"hi"}) },
		func(u *Unit) error { return g.SendToObservers(u, Say{"psst"}) },
		func(u *Unit) error { return g.AssignClientAuthority(u, alice.Conn) },
		func(u *Unit) error { return g.RemoveClientAuthority(u) },
		func(u *Unit) error { return g.Unspawn(u) },
		func(u *Unit) error { return g.Spawn(u) },
		func(u *Unit) error { return g.AddPlayerForConnection(alice.Conn, u) },
		func(u *Unit) error {
			return g.ReplacePlayerForConnection(alice.Conn, u, netserver.KeepOwned+netserver.Disposal(random.IntN(3)))
		},
		func(*Unit) error { return g.ChangeScene(alice.Conn, "cave") },
	}
	for range 300 {
		for range 3 {
			_ = acts[random.IntN(len(acts))](units[random.IntN(len(units))]) // one that does not apply changes nothing
		}
		alice.Paused = random.IntN(4) == 0
		g.Step(1)
		require.NoError(t, alice.Conn.Err())
	}
	g.Close()
	require.ErrorIs(t, alice.Tick(), transport.ErrShutdown)
	return alice.take()
}

func TestHostHearsWhatARemoteClientHears(t *testing.T) {
	for seed := range uint64(10) {
		remote := playScript(t, seed, false)
		require.Greater(t, len(remote), 200)
		require.Equal(t, remote, playScript(t, seed, true), "seed %d", seed)
	}
}

func (g *game) joinHostAndRemote() (host, remote *peer) {
	g.host = true
	host = g.join("host", 0)
	g.host = false
	remote = g.join("remote", 1)
	host.take()
	return host, remote
}

func TestHostSharesTheServersObjects(t *testing.T) {
	g := gridGame(t)
	host, remote := g.joinHostAndRemote()
	assert.True(t, host.Conn.IsHost())
	assert.False(t, remote.Conn.IsHost())
	assert.Same(t, host.hero, host.LocalPlayer())
	assert.NotSame(t, remote.hero, remote.LocalPlayer())
	assert.False(t, host.Owns(remote.hero))

	servertest.Copy(host.Client, remote.hero).Health.Set(3)
	host.heard()
	g.Step(1)
	host.heard("remote health 0>3")
	remote.heard("remote health 0>3")
}

func TestCommandsAreQueuedAndCheckedForHostAndRemoteAlike(t *testing.T) {
	eachClient(t, func(t *testing.T, g *game) {
		alice, server := g.join("alice", 0), &diary{t: t}
		netserver.HandleCommand(g.Server, func(c *netserver.Conn, a actor, m Say) error {
			assert.Same(t, alice.Conn, c)
			server.note("%s: %s", nameOf(a), m.Text)
			return nil
		})
		wolf, pet := g.show("wolf", alice), g.show("pet", alice)
		g.must(g.AssignClientAuthority(pet, alice.Conn))
		g.Step(1)
		for _, u := range []actor{alice.hero, wolf, pet} {
			g.must(alice.Command(servertest.Copy(alice.Client, u), Say{"sit"}))
		}
		server.heard()
		g.must(g.RemoveClientAuthority(pet))
		g.Step(1)
		server.heard("alice: sit")
		assert.EqualValues(t, 2, g.Stats().DroppedInputs)
		assert.ErrorIs(t, alice.Command(g.spawn("unseen", far), Say{}), netclient.ErrNotSpawned)
	})
}

func TestHostLosingSightOrLeavingTouchesNobodyElse(t *testing.T) {
	for name, c := range map[string]struct {
		lose   func(g *game, host *peer)
		remote []string
	}{
		"walks away":  {func(g *game, host *peer) { g.move(host.hero, far) }, []string{"host left view"}},
		"is unready":  {func(g *game, host *peer) { g.must(g.SetClientNotReady(host.Conn)) }, nil},
		"disconnects": {func(_ *game, host *peer) { host.Close() }, []string{"host destroyed"}},
	} {
		t.Run(name, func(t *testing.T) {
			g, server := gridGame(t), &diary{t: t}
			host, remote := g.joinHostAndRemote()
			wolf := g.show("wolf", host, remote)
			netserver.OnChange(g.Server, &wolf.Health, func(_, now int32) { server.note("health %d", now) })
			c.lose(g, host)
			g.Step(1)
			assert.False(t, host.Sees(wolf))
			remote.heard(c.remote...)
			host.take()

			wolf.Health.Set(2)
			g.Step(1)
			assert.True(t, wolf.IsSpawned())
			server.heard("health 2")
			remote.heard("wolf health 0>2")
			host.heard()
		})
	}
}

func TestHostWithOtherGoTypesIsRefused(t *testing.T) {
	type Impostor struct{ identity.Identity }
	g, schema := gridGame(t), message.NewSchema()
	g.OnJoin(func(c *netserver.Conn) error { return g.AddPlayerForConnection(c, &Hero{}) })
	g.must(identity.Register[Impostor](schema, "hero"))
	_, err := g.JoinWith(servertest.Options{Host: true, Schema: schema})
	assert.ErrorIs(t, err, transport.ErrSchema)
	assert.ErrorContains(t, err, "Impostor")
}

package netclient_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver/servertest"
)

func TestEachCallReachesItsAudienceOnce(t *testing.T) {
	type cast map[string]*member
	for name, call := range map[string]struct {
		send     func(g *game, c cast, o *hero, m any) error
		audience string
	}{
		"Send":            {func(g *game, c cast, _ *hero, m any) error { return g.Send(c["loading"].Conn, m) }, "loading"},
		"Broadcast":       {func(g *game, _ cast, _ *hero, m any) error { return g.Broadcast(m) }, "owner near far loading"},
		"SendToObservers": {func(g *game, _ cast, o *hero, m any) error { return g.SendToObservers(o, m) }, "owner near"},
		"SendToOwnersInSight": {func(g *game, c cast, _ *hero, m any) error {
			return g.SendToOwnersInSight(spawnAt(g, &chest{}, c["near"].hero.Position().Scale(2)), m)
		}, "near"},
		"RPC":            {func(g *game, _ cast, o *hero, m any) error { return g.RPC(o, m) }, "owner near"},
		"RPCExceptOwner": {func(g *game, _ cast, o *hero, m any) error { return g.RPCExceptOwner(o, m) }, "near"},
		"TargetRPC": {func(g *game, c cast, o *hero, m any) error {
			return errors.Join(g.TargetRPC(c["near"].Conn, o, m), g.TargetRPC(c["far"].Conn, o, m))
		}, "near"},
	} {
		t.Run(name, func(t *testing.T) {
			playBothWays(t, func(t *testing.T, g *game) {
				c := cast{"owner": g.join(), "near": g.join(), "far": g.join()}
				c["loading"] = g.joinWith(servertest.Options{Host: g.host, Config: netclient.Config{ManualReady: true}})
				g.ok(c["far"].hero.Teleport(far), c["near"].hero.Teleport(identity.Vec3{X: 60}))
				g.ok(g.AssignClientAuthority(spawnAt(g, &chest{}, c["near"].hero.Position()), c["near"].Conn))
				g.Step(1)
				g.ok(call.send(g, c, c["owner"].hero, note{"a"}), call.send(g, c, c["owner"].hero, whisper{"b"}))
				g.Step(2)

				want := []string{"note a", "whisper b"}
				if strings.Contains(name, "RPC") {
					want = []string{"rpc a", "unreliable rpc b"}
				}
				for who, m := range c {
					if strings.Contains(call.audience, who) {
						require.ElementsMatch(t, want, m.take(), who)
					}
					require.Empty(t, m.take(), who)
				}
			})
		})
	}
}

func TestTheLastRPCsOfADestroyedObjectKeepTheirAudiences(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		owner, other, c := g.join(), g.join(), spawnInView(g, &chest{})
		g.ok(g.AssignClientAuthority(c, owner.Conn))
		g.Step(1)
		g.ok(g.RPC(c, note{"all"}), g.RPCExceptOwner(c, note{"others"}), g.TargetRPC(owner.Conn, c, note{"one"}), g.Destroy(c))
		g.Step(1)
		require.Equal(t, []string{"rpc all", "rpc one"}, owner.take())
		require.Equal(t, []string{"rpc all", "rpc others"}, other.take())
	})
}

func TestReliableCallsOfEveryFormKeepTheirOrder(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		m := g.join()
		g.ok(g.Broadcast(note{"1"}), g.RPC(m.hero, note{"2"}), g.Send(m.Conn, note{"3"}),
			g.TargetRPC(m.Conn, m.hero, note{"4"}), g.SendToObservers(m.hero, note{"5"}))
		g.Step(1)
		require.Equal(t, []string{"note 1", "rpc 2", "note 3", "rpc 4", "note 5"}, m.take())
	})
}

func TestABroadcastMissesThoseWhoConnectAfterIt(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		early := g.joinRemote()
		g.ok(g.Broadcast(note{"before"}))
		require.Empty(t, g.join().take())
		require.Equal(t, []string{"note before"}, early.take())
	})
}

// A counted message counts how often it is encoded.
type counted struct{ encodings *int }

func (c counted) MarshalBinary() ([]byte, error) {
	*c.encodings++
	return nil, nil
}

func (*counted) UnmarshalBinary([]byte) error { return nil }

func TestACallIsEncodedOnceHoweverManyReceiveIt(t *testing.T) {
	const clients = 5
	g, received := remoteGame(t), 0
	for range clients {
		c := g.join().Client.Client
		netclient.Handle(c, func(counted) { received++ })
		netclient.HandleRPC(c, func(*chest, counted) { received++ })
	}
	c := spawnInView(g, &chest{})
	for _, send := range []func(identity.Object, any) error{
		g.RPC, g.RPCExceptOwner, g.SendToObservers, g.SendToOwnersInSight,
		func(_ identity.Object, m any) error { return g.Broadcast(m) },
	} {
		m := counted{new(int)}
		received = 0
		g.ok(send(c, m))
		g.Step(1)
		require.Equal(t, clients, received)
		require.Equal(t, 1, *m.encodings)
	}
}

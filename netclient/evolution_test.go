package netclient_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport"
)

// An oldHero has some of a hero's fields, in another order, and one that the server has dropped.
type oldHero struct {
	identity.Identity `sync:"client"`
	Bag               identity.List[struct{ Name string }] `sync:"owner"`
	Mana              identity.Var[int32]                  `sync:"client"`
	Heading           identity.Var[int32]                  `sync:"client,name=Aim"`
}

type (
	oldNote struct{ Text, Colour string }
	retired struct{}
)

func TestAnOlderClientPlaysOnANewerServer(t *testing.T) {
	g, schema := remoteGame(t), message.NewSchema()
	g.ok(message.Register[retired](schema, "retired"), message.Register[oldNote](schema, "note"), identity.Register[oldHero](schema, "hero"))
	heard, unknown := g.recordCommands(), spawnInView(g, &chest{})
	c, err := g.JoinWith(servertest.Options{Schema: schema})
	require.NoError(t, err)
	netclient.HandleRPC(c.Client, func(_ *oldHero, m oldNote) { heard.add("rpc %s", m.Text) })
	h, mine := c.Conn.Player().(*hero), c.LocalPlayer().(*oldHero)

	for i := range int32(3) {
		h.Health.Set(i)
		h.Diary.Set(string('a' + i))
		h.Marks.Add(string('a' + i))
		h.Bag.Append(item{"axe", i})
		unknown.Stock.Set("a", item{"axe", i})
		g.ok(unknown.SetPosition(identity.Vec3{X: float64(i)}), g.AssignClientAuthority(unknown, c.Conn))
		g.ok(g.RPC(unknown, note{"skipped"}), g.Broadcast(knock{}), g.Broadcast(whisper{}), g.RPC(h, note{"known"}))
		mine.Heading.Set(i)
		mine.Mana.Set(i)
		g.ok(mine.SetPosition(identity.Vec3{Z: float64(i)}), c.Command(mine, oldNote{"known", "red"}))
		g.Step(1)

		require.Equal(t, []string{"note known", "rpc known"}, heard.take())
		require.Equal(t, i, h.Aim.Get())
		require.Equal(t, mine.Position(), h.Position())
		require.Equal(t, "axe", mine.Bag.At(int(i)).Name)
	}
	require.Equal(t, []identity.Object{mine}, slices.Collect(netclient.Objects[identity.Object](c.Client)))
	require.ErrorIs(t, c.Send(retired{}), netclient.ErrUnknownMessage)

	g.ok(g.Destroy(unknown))
	h.Aim.Set(-1)
	g.Step(1)
	require.EqualValues(t, -1, mine.Heading.Get())
	require.NoError(t, c.Tick())
}

func TestAClientMayLackTheTypeOfItsOwnPlayer(t *testing.T) {
	g, schema := remoteGame(t), message.NewSchema()
	c, err := g.JoinWith(servertest.Options{Schema: schema})
	require.NoError(t, err)
	g.ok(g.ReplacePlayerForConnection(c.Conn, &hero{}, netserver.KeepOwned))
	g.Step(1)
	require.Nil(t, c.LocalPlayer())
	require.NoError(t, c.Tick())
}

func TestAFieldOfAnotherKindIsRefusedByName(t *testing.T) {
	type textHealth struct {
		identity.Identity
		Health identity.Var[string]
	}
	type ownHealth struct {
		identity.Identity
		Health identity.Var[int32] `sync:"client"`
	}
	for want, register := range map[string]func(*message.Schema, string) error{
		`hero.Health is int32 on the server but string on the client`: identity.Register[textHealth],
		`the client writes hero.Health, but the server does not`:      identity.Register[ownHealth],
	} {
		g, schema := remoteGame(t), message.NewSchema()
		var told error
		g.OnDisconnect(func(_ *netserver.Conn, reason error) { told = reason })
		g.ok(register(schema, "hero"))
		_, err := g.JoinWith(servertest.Options{Schema: schema})
		g.Step(1)
		require.ErrorIs(t, err, transport.ErrSchema)
		require.ErrorContains(t, err, want)
		require.ErrorIs(t, told, transport.ErrSchema)
	}
}

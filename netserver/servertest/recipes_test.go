package servertest_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/linksim"
)

// The manual quotes these tests.

func TestOnlyOneOfTwoLootersGetsTheGold(t *testing.T) {
	world, chest := newWorld(t), &Chest{}
	require.NoError(t, world.Spawn(chest))
	alice, bob := world.Join(), world.Join()

	require.NoError(t, alice.Command(servertest.Copy(alice, chest), Loot{}))
	require.NoError(t, bob.Command(servertest.Copy(bob, chest), Loot{}))
	world.Step(1)

	require.Equal(t, 10, alice.LocalPlayer().(*Player).Gold.Get())
	require.Equal(t, 0, bob.LocalPlayer().(*Player).Gold.Get())
	require.False(t, bob.Sees(chest))
}

func TestKickedPlayerLearnsWhy(t *testing.T) {
	world := newWorld(t)
	alice := world.Join()
	alice.Conn.Kick(7, "cheating")
	world.Step(1)

	reason, ok := errors.AsType[*transport.CloseError](alice.Tick())
	require.True(t, ok)
	require.Equal(t, "cheating", reason.Text)
}

func TestLootingSurvivesATunnel(t *testing.T) {
	world, chest := newWorld(t), &Chest{}
	require.NoError(t, world.Spawn(chest))
	alice := world.Join()
	alice.SetLink(linksim.Config{Latency: 80 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 0.05})

	alice.CutLink()
	require.NoError(t, alice.Command(servertest.Copy(alice, chest), Loot{}))
	world.Step(60) // two seconds
	require.True(t, alice.Sees(chest))

	alice.RestoreLink()
	world.Step(30)
	require.Equal(t, 10, alice.LocalPlayer().(*Player).Gold.Get())
}

func TestStuckLoginTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		world := servertest.New(t, newSchema(), netserver.Config{
			Authenticate: func(ctx context.Context, _ netserver.Login) (any, error) {
				<-ctx.Done() // a database that never answers
				return nil, ctx.Err()
			},
		})
		_, err := world.JoinWith(servertest.Options{Config: netclient.Config{Credentials: []byte("alice")}})
		require.ErrorIs(t, err, transport.ErrTimeout)
	})
}

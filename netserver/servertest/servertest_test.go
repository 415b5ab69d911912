package servertest_test

import (
	"context"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport"
)

// A spyT stops its goroutine on Fatalf, as a testing.T does, and keeps the text.
type spyT struct {
	*testing.T
	failure string
}

func (s *spyT) Fatalf(format string, args ...any) {
	s.failure = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func failureOf(t *testing.T, test func(t servertest.T)) string {
	spy, done := &spyT{T: t}, make(chan struct{})
	go func() {
		defer close(done)
		test(spy)
	}()
	<-done
	return spy.failure
}

func TestKitFailsTheTestWithTheCause(t *testing.T) {
	for says, test := range map[string]func(t servertest.T){
		"Config.TickRate": func(t servertest.T) { servertest.New(t, newSchema(), netserver.Config{TickRate: -1}) },
		"the server is closed": func(t servertest.T) {
			world := newWorld(t)
			world.Close()
			world.Step(1)
		},
		`joining: refused (code 3): "banned"`: func(t servertest.T) {
			world := newWorld(t)
			world.OnJoin(func(*netserver.Conn) error { return netserver.Refuse(3, "banned") })
			world.Join()
		},
		"does not see the *servertest_test.Chest": func(t servertest.T) { servertest.Copy(newWorld(t).Join(), &Chest{}) },
	} {
		assert.Contains(t, failureOf(t, test), says)
	}
}

func TestJoinStepsUntilThePlayerHasArrived(t *testing.T) {
	slowLogin := func(_ context.Context, login netserver.Login) (any, error) {
		time.Sleep(time.Millisecond)
		return string(login.Credentials), nil
	}
	for ticks, config := range map[int]netserver.Config{2: {Version: "1.2"}, 3: {Authenticate: slowLogin}} {
		world, updates := servertest.New(t, newSchema(), config), 0
		setUpGame(world.Server)
		world.Update = func(time.Duration) { updates++ }
		var calls []string
		alice := world.Join(
			func(c *netclient.Client) { netclient.OnSpawn(c, func(*Player) { calls = append(calls, "first") }) },
			func(c *netclient.Client) { netclient.OnSpawn(c, func(*Player) { calls = append(calls, "second") }) },
		)
		assert.Equal(t, ticks, updates)
		assert.Equal(t, []string{"first", "second"}, calls)
		assert.Same(t, alice.LocalPlayer(), servertest.Copy(alice, alice.Conn.Player()))
	}
}

func TestClientThatIsTurnedAwayLeavesTheWorldUsable(t *testing.T) {
	world := servertest.New(t, newSchema(), netserver.Config{Version: "2"})
	refused, err := world.JoinWith(servertest.Options{Config: netclient.Config{Version: "1"}})
	assert.ErrorIs(t, err, transport.ErrVersion)
	assert.Nil(t, refused)
	_, err = world.JoinWith(servertest.Options{Config: netclient.Config{MaxObjects: -1}})
	assert.ErrorContains(t, err, "MaxObjects -1")
	assert.True(t, world.Join().IsConnected())
}

func TestJoinPairsTheClientWithItsOwnConnection(t *testing.T) {
	world := newWorld(t)
	bot, err := netclient.New(newSchema(), netclient.Config{})
	require.NoError(t, err)
	defer bot.Close()
	require.NoError(t, world.Do(func() { require.NoError(t, bot.Connect(world.Host())) }))
	assert.False(t, world.Join().Conn.IsHost())
}

func TestPausedClientCatchesUp(t *testing.T) {
	world, chest := newWorld(t), &Chest{}
	alice := world.Join()
	alice.Paused = true
	require.NoError(t, world.Spawn(chest))
	world.Step(3)
	assert.False(t, alice.Sees(chest))
	assert.True(t, alice.Conn.Sees(chest))
	alice.Paused = false
	world.Step(1)
	assert.True(t, alice.Sees(chest))
}

func TestEndOfTheTestClosesEverything(t *testing.T) {
	var world *servertest.World
	var alice *servertest.Client
	t.Run("inner", func(t *testing.T) {
		world = newWorld(t)
		alice = world.Join()
	})
	assert.ErrorIs(t, world.Tick(nil), netserver.ErrClosed)
	assert.False(t, alice.IsConnected())
}

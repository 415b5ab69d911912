package recipes

import (
	"errors"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/transport"
	"github.com/kagami/kagami/transport/memory"
)

type reconnector struct {
	client  *netclient.Client
	dialers []transport.Dialer // one for a server, or one for each node of a cluster
	retries int
	retryAt time.Time // zero unless it is waiting
}

// Tick takes the place of the client's. An error is final: show it to the player.
func (r *reconnector) Tick() error {
	switch err := r.client.Tick(); {
	case !mayPass(err):
		return err
	case r.retryAt.IsZero():
		r.retryAt = time.Now().Add(time.Second + rand.N(4*time.Second))
	case time.Now().After(r.retryAt):
		r.retries, r.retryAt = r.retries+1, time.Time{}
		_ = r.client.Connect(r.dialers[r.retries%len(r.dialers)]) // the next Tick returns its error too
	}
	return nil
}

func mayPass(err error) bool {
	return errors.Is(err, transport.ErrNetwork) || errors.Is(err, transport.ErrTimeout) ||
		errors.Is(err, transport.ErrShutdown) || errors.Is(err, transport.ErrFull) || errors.Is(err, transport.ErrTooSlow)
}

func TestAShortOutageIsResumed(t *testing.T) {
	config := netserver.Config{ResumeWindow: 30 * time.Second}
	world := servertest.New(t, newSchema(t), config)
	world.OnJoin(func(c *netserver.Conn) error { return world.AddPlayerForConnection(c, &Hero{}) })
	cl := world.Join()
	hero := cl.LocalPlayer()

	banner := ""
	cl.OnInterrupt(func(error) { banner = "Reconnecting..." })
	cl.OnResume(func() { banner = "" })

	cl.CutLink()
	world.Step(10 * 30)
	require.NotEmpty(t, banner)
	cl.RestoreLink()
	world.Step(5 * 30)
	require.Empty(t, banner)
	require.Same(t, hero, cl.LocalPlayer())
}

// address leads to whichever server is running.
type address struct{ transport.Dialer }

func TestAClientOutlastsARestartButNotAKick(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var addr address
		start := func() *servertest.World {
			world := servertest.New(t, newSchema(t), netserver.Config{Authenticate: trustName})
			keepHeroes(world.Server)
			listener := memory.Listen()
			world.Accept(listener)
			addr.Dialer = listener.Dialer()
			return world
		}
		world := start()
		cl, err := netclient.New(newSchema(t), netclient.Config{Credentials: []byte("ann")})
		require.NoError(t, err)
		defer cl.Close()
		require.NoError(t, cl.Connect(&addr))
		r := reconnector{client: cl, dialers: []transport.Dialer{&addr}}
		play := func() (err error) { // for twelve seconds, or until the error is final
			for i := 0; i < 120 && err == nil; i++ {
				time.Sleep(100 * time.Millisecond)
				if world != nil {
					world.Step(1)
				}
				err = r.Tick()
			}
			return err
		}
		require.NoError(t, play())
		require.NotNil(t, cl.LocalPlayer())

		world.Close()
		world = nil
		require.NoError(t, play())
		require.Nil(t, cl.LocalPlayer())

		world = start()
		require.NoError(t, play())
		require.NotNil(t, cl.LocalPlayer())

		for c := range world.Conns() {
			c.Kick(1, "cheating")
		}
		require.ErrorIs(t, play(), transport.ErrKicked)
	})
}

func TestAClientGetsPastNodesThatAreDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		world := servertest.New(t, newSchema(t), netserver.Config{})
		up, down := memory.Listen(), memory.Listen()
		world.Accept(up)
		require.NoError(t, down.Close())
		cl, err := netclient.New(newSchema(t), netclient.Config{})
		require.NoError(t, err)
		defer cl.Close()
		r := reconnector{client: cl, dialers: []transport.Dialer{down.Dialer(), down.Dialer(), up.Dialer()}}
		require.Error(t, cl.Connect(r.dialers[0]))
		for range 120 {
			time.Sleep(100 * time.Millisecond)
			world.Step(1)
			require.NoError(t, r.Tick())
		}
		require.True(t, cl.IsConnected())
	})
}

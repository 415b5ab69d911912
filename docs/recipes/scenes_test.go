package recipes

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
)

type Camera struct{ identity.Identity }

func enter(srv *netserver.Server, c *netserver.Conn, scene string, starts []identity.Vec3) error {
	if err := srv.ChangeScene(c, scene); err != nil {
		return err
	}
	return identity.Of(c.Player()).Teleport(starts[rand.N(len(starts))])
}

func alsoWatch(srv *netserver.Server, c *netserver.Conn, scene string) error {
	camera := &Camera{}
	camera.SetScene(scene)
	camera.SetVisibility(identity.ForceHidden)
	return errors.Join(srv.Spawn(camera), srv.AssignClientAuthority(camera, c), srv.AddViewpoint(c, camera))
}

func TestEnteringAndWatchingScenes(t *testing.T) {
	config := netserver.Config{Interest: interest.All(interest.Scene(), interest.SpatialHash(50))}
	world := servertest.New(t, newSchema(t), config)
	joins := 0
	world.OnJoin(func(c *netserver.Conn) error {
		joins++
		return world.AddPlayerForConnection(c, &Hero{})
	})
	ann, bob := world.Join(), world.Join()
	start := identity.Vec3{X: 7}

	require.NoError(t, enter(world.Server, ann.Conn, "crypt", []identity.Vec3{start}))
	world.Step(3)
	require.Equal(t, "crypt", ann.Scene())
	require.Equal(t, start, ann.LocalPlayer().(*Hero).Position())
	require.Equal(t, 2, joins)
	require.False(t, bob.Sees(heroOf(ann)))

	own := bob.LocalPlayer()
	require.NoError(t, alsoWatch(world.Server, bob.Conn, "crypt"))
	world.Step(1)
	require.Equal(t, "crypt", servertest.Copy(bob, heroOf(ann)).Scene())
	require.Same(t, own, bob.LocalPlayer())
}

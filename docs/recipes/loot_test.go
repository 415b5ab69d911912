package recipes

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
)

type Loot struct {
	identity.Identity
	Gold     int32         `sync:"save"`
	Reserved time.Duration `sync:"save"` // how much longer only the party sees it
}

type PickUp struct{}

func dropLoot(srv *netserver.Server, killer *Hero, at identity.Vec3) error {
	loot := &Loot{Gold: 10, Reserved: time.Minute}
	loot.SetScene(killer.Scene())
	loot.SetTeam(killer.Team())
	loot.SetVisibility(identity.TeamOnly)
	if err := loot.SetPosition(at); err != nil {
		return err
	}
	return srv.Spawn(loot)
}

func handlePickUps(srv *netserver.Server) {
	netserver.HandleObserverCommand(srv, func(c *netserver.Conn, loot *Loot, _ PickUp) error {
		hero, ok := c.Player().(*Hero)
		if !ok || !hero.Position().Within(loot.Position(), 3) {
			return errors.New("the loot is out of reach")
		}
		hero.Gold.Set(hero.Gold.Get() + loot.Gold)
		return srv.Destroy(loot)
	})
}

func releaseLoot(srv *netserver.Server, dt time.Duration) {
	for loot := range netserver.Objects[*Loot](srv) {
		if loot.Reserved -= dt; loot.Reserved <= 0 && loot.Visibility() == identity.TeamOnly {
			loot.SetVisibility(identity.DefaultVisibility)
		}
	}
}

// lootWorld has a drop by ann, who is in a party with bob. cat is in another.
func lootWorld(t *testing.T) (world *servertest.World, loot *Loot, ann, bob, cat *servertest.Client) {
	t.Helper()
	world = servertest.New(t, newSchema(t), netserver.Config{Interest: interest.Distance(20)})
	srv := world.Server
	srv.OnJoin(func(c *netserver.Conn) error { return srv.AddPlayerForConnection(c, &Hero{}) })
	netserver.OnSpawn(srv, func(l *Loot) { loot = l })
	handlePickUps(srv)
	world.Update = func(dt time.Duration) { releaseLoot(srv, dt) }
	ann, bob, cat = world.Join(), world.Join(), world.Join()
	heroOf(ann).SetTeam(1)
	heroOf(bob).SetTeam(1)
	heroOf(cat).SetTeam(2)
	require.NoError(t, dropLoot(srv, heroOf(ann), identity.Vec3{X: 1}))
	world.Step(1)
	return world, loot, ann, bob, cat
}

func TestOneOfThePartyGetsTheLoot(t *testing.T) {
	world, loot, ann, bob, cat := lootWorld(t)
	require.False(t, cat.Sees(loot))
	for _, cl := range []*servertest.Client{ann, bob} {
		require.NoError(t, cl.Command(servertest.Copy(cl, loot), PickUp{}))
	}
	world.Step(1)
	require.EqualValues(t, 10, heroOf(ann).Gold.Get()+heroOf(bob).Gold.Get())
}

func TestLootOutOfReachStays(t *testing.T) {
	world, loot, ann, _, _ := lootWorld(t)
	require.NoError(t, heroOf(ann).SetPosition(identity.Vec3{X: 10}))
	require.NoError(t, ann.Command(servertest.Copy(ann, loot), PickUp{}))
	world.Step(1)
	require.True(t, loot.IsSpawned())
}

func TestLootFollowsThePartyUntilItIsReleased(t *testing.T) {
	world, loot, _, bob, cat := lootWorld(t)
	heroOf(bob).SetTeam(3)
	world.Step(59 * 30)
	require.False(t, bob.Sees(loot))
	world.Step(2 * 30)
	require.True(t, bob.Sees(loot))
	require.True(t, cat.Sees(loot))
}

func TestPinnedLoot(t *testing.T) {
	world, loot, ann, bob, cat := lootWorld(t)
	srv, party := world.Server, []*netserver.Conn{ann.Conn, cat.Conn}
	require.NoError(t, heroOf(cat).SetPosition(identity.Vec3{X: 1000}))
	pin := func() error {
		loot.SetVisibility(identity.PinnedOnly)
		for _, member := range party {
			if err := srv.AddObserver(loot, member); err != nil {
				return err
			}
		}
		return nil
	}
	require.NoError(t, pin())
	world.Step(1)
	require.True(t, cat.Sees(loot))
	require.False(t, bob.Sees(loot))
}

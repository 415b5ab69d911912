package netclient_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netclient"
)

// recordPrivate hooks the private fields of h. A host reads the server's values whoever owns
// them, so it is by the hooks that both kinds of client are judged.
func recordPrivate(m *member, h *hero) {
	held := copyOf(m, h)
	recordChanges(m, "coins", &held.Coins)
	recordEdits(m, &held.Bag)
	recordChanges(m, "plan", &held.Plan)
	recordEdits(m, &held.Marks)
}

func privateOf(h *hero) string {
	return fmt.Sprintln(h.Coins.Get(), slices.Collect(h.Bag.Values()), h.Plan.Get(), slices.Collect(h.Marks.All()))
}

func richHero() *hero {
	h := &hero{}
	h.Coins.Set(5)
	h.Bag.Append(item{"axe", 1})
	h.Plan.Set("flank")
	h.Marks.Add("ford")
	return h
}

func TestPrivateFieldsFollowTheOwnerInTheSameTick(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		old, heir, pet := g.join(), g.join(), richHero()
		g.ok(g.Spawn(pet), g.AssignClientAuthority(pet, old.Conn))
		g.Step(1)
		recordPrivate(old, pet)
		recordPrivate(heir, pet)

		pet.Bag.Append(item{"bow", 1})
		g.ok(g.RemoveClientAuthority(pet), g.AssignClientAuthority(pet, heir.Conn))
		pet.Coins.Set(6)
		g.Step(1)
		require.Equal(t, []string{"coins 5>0", "removed 0 {axe 1}>{ 0}", "plan flank>", "removed ford {}>{}"}, old.take())
		require.Equal(t, []string{"coins 0>6", "added 0 { 0}>{axe 1}", "added 1 { 0}>{bow 1}", "plan >flank", "added ford {}>{}"}, heir.take())
		if !g.host {
			require.Equal(t, privateOf(&hero{}), privateOf(copyOf(old, pet)))
		}

		g.ok(g.RemoveClientAuthority(pet), g.AssignClientAuthority(pet, old.Conn))
		g.Step(1)
		require.Equal(t, privateOf(pet), privateOf(copyOf(old, pet)))
	})
}

func TestAnOwnerWhoLosesAndRegainsAnObjectInOneTickHearsOnlyItsEdits(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		m, pet := g.join(), richHero()
		g.ok(g.Spawn(pet), g.AssignClientAuthority(pet, m.Conn))
		g.Step(1)
		recordPrivate(m, pet)
		g.ok(g.RemoveClientAuthority(pet))
		pet.Bag.Append(item{"bow", 1})
		g.ok(g.AssignClientAuthority(pet, m.Conn))
		g.Step(1)
		require.Equal(t, []string{"added 1 { 0}>{bow 1}"}, m.take())
	})
}

func TestTeamFieldsFollowTheTeamOfEitherSide(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		m, scout := g.join(), spawnInView(g, richHero())
		recordPrivate(m, scout)
		gained, lost := []string{"plan >flank", "added ford {}>{}"}, []string{"plan flank>", "removed ford {}>{}"}
		for _, step := range []struct {
			player, scout identity.Team
			want          []string
		}{{1, 0, nil}, {1, 1, gained}, {2, 1, lost}, {1, 1, gained}, {3, 3, nil}, {3, 2, lost}, {0, 0, nil}} {
			m.hero.SetTeam(step.player)
			scout.SetTeam(step.scout)
			g.Step(1)
			require.Equal(t, step.want, m.take(), "%+v", step)
		}
	})
}

func TestAnObjectSpawnedAndAssignedInOneTickArrivesOnceAndOwned(t *testing.T) {
	playBothWays(t, func(t *testing.T, g *game) {
		m, pet := g.join(), richHero()
		pet.Diary.Set("kept")
		netclient.OnSpawn(m.Client.Client, func(h *hero) {
			m.add("spawn, owned %t, %s", m.Owns(h), h.Diary.Get())
			require.Equal(t, privateOf(pet), privateOf(h))
			recordPrivate(m, pet)
		})
		netclient.OnAuthority(m.Client.Client, func(_ *hero, owned bool) { m.add("authority %t", owned) })
		g.ok(g.Spawn(pet), g.AssignClientAuthority(pet, m.Conn))
		g.Step(2)
		require.Equal(t, []string{"spawn, owned true, kept", "authority true"}, m.take())
	})
}

func TestAThirdPartyIsSentNoByteOfAPrivateValue(t *testing.T) {
	g := remoteGame(t)
	owner, ownersHero := g.joinTapped()
	mate, matesHero := g.joinTapped()
	rival, rivalsHero := g.joinTapped()
	matesHero.SetTeam(1)
	rivalsHero.SetTeam(2)
	pet := &hero{}
	pet.SetTeam(1)
	ownersConn, rivalsConn := g.Owner(ownersHero), g.Owner(rivalsHero)

	for i, event := range []func() error{
		func() error { return errors.Join(g.Spawn(pet), g.AssignClientAuthority(pet, ownersConn)) },
		func() error { return nil },
		func() error {
			return errors.Join(rivalsHero.Teleport(far), g.Tick(nil), rivalsHero.Teleport(pet.Position()))
		},
		func() error { return errors.Join(g.SetClientNotReady(rivalsConn), g.SetClientReady(rivalsConn)) },
		func() error { // the rival holds it, but not at the end of a tick
			return errors.Join(g.RemoveClientAuthority(pet), g.AssignClientAuthority(pet, rivalsConn),
				g.RemoveClientAuthority(pet), g.AssignClientAuthority(pet, ownersConn))
		},
		func() error { pet.SetVisibility(identity.ForceShown); return nil },
		func() error { return g.Destroy(pet) },
	} {
		label := func(audience, field string) string { return fmt.Sprint(audience, " ", field, " ", i) }
		pet.Secret.Set(label("for the owner", "var"))
		pet.Bag.Append(item{Name: label("for the owner", "list")})
		pet.Plan.Set(label("for the team", "var"))
		pet.Marks.Add(label("for the team", "set"))
		g.ok(event())
		rival.step(1)
		require.Contains(t, owner.down.all(), label("for the owner", "var"))
		require.Contains(t, owner.down.all(), label("for the owner", "list"))
		require.Contains(t, mate.down.all(), label("for the team", "var"))
		require.Contains(t, mate.down.all(), label("for the team", "set"))
		_, sees := rival.Spawned(pet.NetID())
		require.Equal(t, pet.IsSpawned(), sees)
	}
	require.NotContains(t, mate.down.all(), "for the owner")
	require.NotContains(t, rival.down.all(), "for the")
}

func TestAThirdPartyCannotTellThatAPrivateValueChanged(t *testing.T) {
	sentToRival := func(change func(*hero)) string {
		g := remoteGame(t)
		owner := g.join()
		rival, _ := g.joinTapped()
		rival.step(2) // past the first measure of the round trip, which varies
		rival.down.sent = [2][]byte{}
		change(owner.hero)
		rival.step(1)
		return rival.down.all()
	}
	quiet := sentToRival(func(*hero) {})
	require.NotEqual(t, quiet, sentToRival(func(h *hero) { h.Health.Set(1) }))
	require.Equal(t, quiet, sentToRival(func(h *hero) {
		h.Coins.Set(1)
		h.Bag.Append(item{})
		h.Plan.Set("flank")
	}))
}

func TestAWriteInTheTickThatEndsAccessIsNotSent(t *testing.T) {
	for _, destroyed := range []bool{false, true} {
		g := remoteGame(t)
		c, h := g.joinTapped()
		pet, scout := spawnInView(g, &hero{}), spawnInView(g, &hero{})
		h.SetTeam(1)
		scout.SetTeam(1)
		scout.Plan.Set("while on the team")
		g.ok(g.AssignClientAuthority(pet, g.Owner(h)))
		c.step(1)

		g.ok(g.RemoveClientAuthority(pet))
		scout.SetTeam(2)
		pet.Secret.Set("afterwards")
		scout.Plan.Set("afterwards")
		if destroyed {
			g.ok(g.Destroy(pet), g.Destroy(scout))
		}
		c.step(1)
		require.Contains(t, c.down.all(), "while on the team")
		require.NotContains(t, c.down.all(), "afterwards")
	}
}

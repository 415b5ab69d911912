package transfers

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/internal/transfer"
	"github.com/kagami/kagami/netserver"
)

// A family is a hero on a ferry that stays behind. It wears a hat that nobody owns, and its pet
// and another connection's cart ride on it.
type family struct {
	hero              *hero
	pet               *pet
	ferry, hat, rider *cart
	onlooker          onlooker
}

func newFamily(t *testing.T, z *zone, p *player) family {
	f := family{hero: z.hero(), pet: mustPet(t, z, z.hero()), ferry: fixtureCart(t, z), hat: fixtureCart(t, z), rider: fixtureCart(t, z)}
	f.onlooker = z.addOnlooker(f.ferry, 1)
	for c := range z.Conns() {
		if c != z.conn {
			require.NoError(t, z.AssignClientAuthority(f.rider, c))
		}
	}
	fixture.Must(t, f.hero.SetParent(f.ferry), f.pet.SetParent(f.hero), f.hat.SetParent(f.hero), f.rider.SetParent(f.hero),
		f.ferry.SetPosition(identity.Vec3{X: 10}), f.hat.SetLocalPosition(identity.Vec3{Y: 1.7}))
	f.pet.SetVisibility(identity.TeamOnly)
	f.pet.SetFollowsOwner(true)
	z.world.step(rate)
	p.events = nil
	return f
}

func TestAFamilyMovesWithoutWhatIsNotThePlayers(t *testing.T) {
	w, a, b, p := twoZones(t, zoneOptions{}, zoneOptions{})
	f, r := newFamily(t, a, p), a.send(b.to())
	w.until("the freeze", func() bool { return a.IsFrozen(f.hat) })
	require.NoError(t, p.pet.SetLocalPosition(identity.Vec3{Z: 2}))
	require.NoError(t, w.finish(r))

	now, companion := b.hero(), mustPet(t, b, b.hero())
	hat, _ := b.Spawned(f.hat.NetID())
	assert.Nil(t, now.Parent())
	assert.Equal(t, identity.Vec3{X: 10}, now.Position())
	assert.Same(t, now, identity.Of(hat).Parent())
	assert.Equal(t, identity.Vec3{Y: 1.7}, identity.Of(hat).LocalPosition())
	assert.InDelta(t, 0, companion.Position().Sub(identity.Vec3{X: 10, Z: 2}).Len(), 0.01, "its owner's held move is in its parent's space")
	assert.True(t, companion.Visibility() == identity.TeamOnly && companion.FollowsOwner())
	assert.True(t, f.rider.IsSpawned() && f.rider.Parent() == nil)
	assert.Equal(t, []int{2, 3}, []int{a.Stats().Objects, b.Stats().Objects})
	p.assertHoldsAllOf(b, true)
	f.onlooker.assertHoldsAllOf(a, true)
	drawn, _ := p.Interpolated(p.hero)
	assert.Equal(t, identity.Vec3{X: 10}, drawn)
}

func TestAThawPutsAFamilyTogetherAgain(t *testing.T) {
	var quick zoneOptions
	quick.Limits.TransferTimeout = time.Second
	w, a, b, p := twoZones(t, quick, zoneOptions{})
	f := newFamily(t, a, p)
	before := describe(netserver.Objects[identity.Object](a.Server), true)
	r := a.send(blocking(b, transfer.Prepare, true).to())
	w.until("the freeze", func() bool { return a.IsFrozen(f.hat) })
	fixture.Must(t, f.ferry.SetPosition(identity.Vec3{X: 20}), p.pet.SetLocalPosition(identity.Vec3{Z: 2}))
	require.Error(t, w.finish(r))

	assert.Equal(t, before, describe(netserver.Objects[identity.Object](a.Server), true))
	assert.Equal(t, identity.Vec3{X: 20, Y: 1.7}, f.hat.Position(), "the ferry has carried them on")
	assert.InDelta(t, 0, f.pet.LocalPosition().Sub(identity.Vec3{Z: 2}).Len(), 0.01)
	assert.Equal(t, identity.Vec3{X: 20}, p.hero.Position())
	p.assertHoldsAllOf(a, true)
	assertStays(t, a, p, f.hero)
}

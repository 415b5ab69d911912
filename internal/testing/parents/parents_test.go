package parents

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/interest"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
)

func TestPositionStaysInTheWorld(t *testing.T) {
	play(t, netserver.Config{}, func(g *game) {
		ship, crate := g.spawn(vec{X: 10}), g.spawn(vec{X: 10, Z: 2})
		g.ok(crate.SetParent(ship))
		assert.Equal(g.t, vec{X: 10, Z: 2}, crate.Position())
		assert.Equal(g.t, vec{Z: 2}, crate.LocalPosition())
		assert.Equal(g.t, []identity.Object{crate}, slices.Collect(ship.Children()))

		g.ok(ship.SetYaw(math.Pi / 2))
		near(g.t, vec{X: 12}, crate.Position(), 1e-9)
		assert.InDelta(g.t, math.Pi/2, crate.Yaw(), 1e-9)
		assert.Zero(g.t, crate.LocalYaw())
		assert.Equal(g.t, []identity.Object{crate}, slices.Collect(g.Within("", vec{X: 12}, 0.1)))

		g.ok(crate.SetParent(nil), ship.SetPosition(vec{}))
		near(g.t, vec{X: 12}, crate.Position(), 1e-9)
		assert.Equal(g.t, crate.Position(), crate.LocalPosition())
	})
}

func TestSetParentRefusesAndChangesNothing(t *testing.T) {
	play(t, netserver.Config{}, func(g *game) {
		chain := []*thing{g.spawn(vec{})}
		for i := range 32 {
			chain = append(chain, g.attach(chain[i], vec{X: 1}))
		}
		root, last, elsewhere := chain[0], chain[32], g.spawn(vec{})
		elsewhere.SetScene("cave")
		require.ErrorContains(g.t, root.SetParent(root), "to itself")
		require.ErrorContains(g.t, root.SetParent(last), "descendants")
		require.ErrorContains(g.t, g.spawn(vec{}).SetParent(last), "33 ancestors")
		require.ErrorContains(g.t, root.SetParent(g.spawn(vec{})), "33 ancestors")
		require.ErrorContains(g.t, last.SetParent(elsewhere), `"cave"`)
		require.ErrorContains(g.t, last.SetParent(new(thing)), "spawn both")
		assert.Nil(g.t, root.Parent())
		assert.Same(g.t, chain[31], last.Parent())

		c := g.join(servertest.Options{})
		g.ok(root.SetPosition(vec{Z: 5}))
		g.step(2)
		held := copyOf(c.Client, last)
		near(g.t, vec{X: 32, Z: 5}, held.Position(), 0.01)
		assert.Panics(g.t, func() { _ = held.SetParent(nil) })
	})
}

func TestChildrenStayWhereTheyAreWhenTheirParentDespawns(t *testing.T) {
	play(t, netserver.Config{}, func(g *game) {
		c, ship := g.join(servertest.Options{}), g.spawn(vec{})
		g.sail(ship)
		crate := g.attach(ship, vec{X: 3})
		lid := g.attach(crate, vec{Y: 1})
		g.step(20)
		at := crate.Position()
		g.Update = nil
		g.ok(g.Destroy(ship))
		g.step(2)
		for _, o := range []*identity.Identity{&crate.Identity, copyOf(c.Client, crate)} {
			assert.Nil(g.t, o.Parent())
			near(g.t, at, o.Position(), 0.02)
		}
		assert.Equal(g.t, crate.NetID(), idOf(copyOf(c.Client, lid).Parent()))
	})
}

func TestChildrenChangeSceneWithTheirParent(t *testing.T) {
	play(t, netserver.Config{Interest: interest.Scene()}, func(g *game) {
		c, ship := g.join(servertest.Options{}), g.spawn(vec{})
		crate, gull := g.attach(ship, vec{X: 3}), g.attach(ship, vec{Y: 9})
		g.step(2)
		ship.SetScene("cave")
		gull.SetScene("")
		g.step(2)
		assert.Equal(g.t, "cave", crate.Scene())
		assert.Same(g.t, ship, crate.Parent())
		assert.Nil(g.t, copyOf(c.Client, crate))
		assert.Nil(g.t, gull.Parent())
		near(g.t, vec{Y: 9}, copyOf(c.Client, gull).Position(), 0.01)
	})
}

func TestAPlayerWhoRidesAnotherStaysAttachedWhenAllChangeScene(t *testing.T) {
	for rider := range 2 {
		play(t, netserver.Config{}, func(g *game) {
			players := []identity.Object{g.join(servertest.Options{}).Conn.Player(), g.join(servertest.Options{}).Conn.Player()}
			o := identity.Of(players[rider])
			g.ok(o.SetParent(players[1-rider]), g.ChangeSceneForAll("cave"))
			assert.Equal(g.t, "cave", o.Scene())
			assert.Same(g.t, players[1-rider], o.Parent())
		})
	}
}

// Two games differ only in where on a ship its rider stands, and so in where the ship is.
func TestNothingOfAHiddenParentIsSent(t *testing.T) {
	receive := func(aside float64, visibility identity.Visibility) (received []byte) {
		play(t, netserver.Config{}, func(g *game) {
			c, ship := g.tap(false, netclient.Config{}), g.spawn(vec{Z: -aside})
			ship.SetVisibility(visibility)
			rider, me := g.attach(ship, vec{Z: aside}), identity.Of(c.conn.Player())
			g.ok(me.SetParent(ship))
			g.Update = func(time.Duration) { g.ok(ship.SetPosition(ship.Position().Add(vec{X: 0.125}))) }
			received = g.bytesOver(c, 30)
			g.Update = nil
			g.ok(g.Destroy(ship))
			received = slices.Concat(received, g.bytesOver(c, 5))
			near(g.t, vec{X: 3.75}, copyOf(c.Client, rider).Position(), 0.02)
			near(g.t, vec{X: 3.75}, copyOf(c.Client, me.Object()).Position(), 0.02)
		})
		return received
	}
	assert.Equal(t, receive(2, identity.ForceHidden), receive(64, identity.ForceHidden))
	assert.NotEqual(t, receive(2, identity.DefaultVisibility), receive(64, identity.DefaultVisibility))
}

func TestAClientHasTheParentOnlyWhileItSeesIt(t *testing.T) {
	play(t, netserver.Config{}, func(g *game) {
		c, old, ship := g.tap(false, netclient.Config{}), g.tap(true, netclient.Config{}), g.spawn(vec{})
		g.sail(ship)
		rider := g.attach(ship, vec{X: 3})
		for _, hidden := range []bool{false, true, false} {
			if ship.SetVisibility(identity.DefaultVisibility); hidden {
				ship.SetVisibility(identity.ForceHidden)
			}
			for range 10 {
				g.step(1)
				assert.Equal(g.t, hidden, copyOf(c.Client, rider).Parent() == nil)
				assert.Nil(g.t, copyOf(old.Client, rider).Parent())
				near(g.t, rider.Position(), copyOf(c.Client, rider).Position(), 0.05)
				near(g.t, rider.Position(), copyOf(old.Client, rider).Position(), 0.02)
			}
		}
	})
}

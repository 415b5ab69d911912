package pairs

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

// mount puts the player on a vehicle of its own, and returns the client's copy of that.
func (w *world) mount(z *zone, vehicle identity.Object) identity.Object {
	z.give(vehicle)
	fixture.Must(w.t, identity.Of(vehicle).SetYaw(1), z.hero().SetParent(vehicle))
	w.until("the player rides", func() bool { return w.player.hero.Parent() != nil })
	return w.player.hero.Parent()
}

// fly has the client move a kite.
func (w *world) fly(o identity.Object) {
	if k, ok := o.(*kite); ok {
		w.player.before = func() {
			require.NoError(w.t, k.SetLocalPosition(k.LocalPosition().Add(vec{Z: speed * tick.Seconds() / 2})))
		}
	}
}

func TestARiderCrossesOnItsOwnVehicle(t *testing.T) {
	vehicles := map[string]func() identity.Object{
		"predicted":            func() identity.Object { return new(cart) },
		"moved by its owner":   func() identity.Object { return new(kite) },
		"moved by the servers": func() identity.Object { return new(ferry) },
	}
	eachClient(t, setup{link: steady}, func(t *testing.T, s setup) {
		for name, vehicle := range vehicles {
			t.Run(name, func(t *testing.T) {
				w := newWorld(t, s)
				a, b, p := w.zones[0], w.zones[1], w.player
				ridden := w.mount(a, vehicle())
				w.fly(ridden)
				w.each = append(w.each, func() {
					for _, z := range w.zones {
						if f, ok := z.Spawned(identity.Of(ridden).NetID()); ok && name == "moved by the servers" {
							walk(identity.Of(f), stick{1}, tick)
						}
					}
				})
				p.stick.X = 1
				w.step(3 * rate)
				clear(p.corrections)
				var onBoard, vehiclePath path
				p.drawn = func() {
					vehiclePath.add(p.at(ridden))
					onBoard.add(p.at(p.hero).Sub(p.at(ridden)))
				}
				a.sendTo(b)
				w.arrive()
				w.step(2 * rate)
				assert.Less(t, vehiclePath.fastest, 1.6)
				assert.Less(t, onBoard.fastest, 1.3, "the rider walks on as before")
				assert.Equal(t, map[netclient.CorrectionCause]int{}, p.corrections)
				w.settle(b)
				assert.Same(t, ridden, p.hero.Parent())
			})
		}
	})
}

func TestAPlayerLeavesAPlatformThatStaysBehind(t *testing.T) {
	eachClient(t, setup{link: steady}, func(t *testing.T, s setup) {
		for name, boards := range map[string]bool{"for the ground": false, "for another": true} {
			t.Run(name, func(t *testing.T) {
				w := newWorld(t, s)
				a, b, p := w.zones[0], w.zones[1], w.player
				k := new(kite)
				a.give(k)
				fixture.Must(t, a.hero().SetParent(a.ferry), k.SetParent(a.ferry))
				b.OnArrive(func(c *netserver.Conn) {
					if boards {
						theirs, _ := b.Spawned(k.NetID())
						fixture.Must(t, b.hero().SetParent(b.ferry), identity.Of(theirs).SetParent(b.ferry))
					}
				})
				w.step(rate)
				w.fly(p.copyOf(k))
				p.stick.X = 1
				w.step(3 * rate)
				clear(p.corrections)
				paths := p.watch(p.hero, p.copyOf(k))
				a.sendTo(b)
				w.arrive()
				w.step(2 * rate)
				assert.Less(t, paths[0].fastest, 3.0, "the hero")
				assert.Less(t, paths[1].fastest, 3.0, "the kite")
				assert.Equal(t, map[netclient.CorrectionCause]int{netclient.ChangedByServer: 1}, p.corrections)
				w.settle(b)
			})
		}
	})
}

func TestAnOwnerThatIsBeingCorrectedDoesNotJumpAtATransfer(t *testing.T) {
	eachClient(t, setup{link: steady}, func(t *testing.T, s setup) {
		w := newWorld(t, s)
		a, b, p, k := w.zones[0], w.zones[1], w.player, new(kite)
		a.give(k)
		a.ferry.SetVisibility(identity.ForceHidden) // so that each of its moves corrects the owner
		require.NoError(t, k.SetParent(a.ferry))
		w.step(rate)
		w.fly(p.copyOf(k))
		w.step(rate)
		paths := p.watch(p.copyOf(k))
		a.sendTo(b)
		w.arrive()
		w.step(rate)
		assert.Less(t, paths[0].fastest, 3.0)
		a.ferry.SetVisibility(identity.DefaultVisibility)
		w.settle(b)
	})
}

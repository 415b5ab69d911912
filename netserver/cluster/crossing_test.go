package cluster_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/cluster"
	"github.com/kagami/kagami/transport"
)

func attach(w *world, zone string, child, parent identity.NetID) {
	change(w, zone, child, func(z *cluster.Zone, o identity.Object) error {
		p, _ := z.Spawned(parent)
		return identity.Of(o).SetParent(p)
	})
}

func put(w *world, zone string, id identity.NetID, x float64) {
	change(w, zone, id, func(_ *cluster.Zone, o identity.Object) error { return moveTo(o, x) })
}

func parentOf(w *world, zone string, id identity.NetID) (parent identity.NetID) {
	change(w, zone, id, func(_ *cluster.Zone, o identity.Object) error {
		if p := identity.Of(o).Parent(); p != nil {
			parent = identity.Of(p).NetID()
		}
		return nil
	})
	return parent
}

func TestAnObjectCrossesWithItsFieldsChildrenAndReferences(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(2)
		ann := w.login("ann", w.nodes[0])
		cart, load := w.addCrate(west, 90, 5), w.addCrate(west, 89, 6)
		attach(w, west, load, cart)
		change(w, west, ann.hero().NetID(), func(_ *cluster.Zone, h *hero) error {
			h.Friend.Set(identity.Ref[*crate](load))
			return nil
		})
		put(w, west, cart, 102.5)
		w.play(3 * tick)
		assert.Empty(t, running[*crate](w, west))
		assert.Equal(t, []identity.NetID{cart, load}, running[*crate](w, east))
		assert.Equal(t, cart, parentOf(w, east, load))

		w.cross(ann, 110)
		change(w, east, ann.hero().NetID(), func(z *cluster.Zone, h *hero) error {
			if friend, ok := h.Friend.Get().Get(z); assert.True(t, ok) {
				assert.Equal(t, []any{int32(6), 101.5}, []any{friend.Gold.Get(), friend.Position().X})
			}
			return nil
		})
		stats := w.zone(west).node.Stats()
		assert.Equal(t, []uint64{1, 1, 0}, []uint64{stats.ObjectHandovers, stats.PlayerHandovers, stats.HandoversFailed})
		assert.EqualValues(t, 2, w.zone(east).node.Stats().Deliveries)
	})
}

func TestWhatStandsOnTheLineDoesNotBounce(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(2)
		ann, box := w.login("ann", w.nodes[0]), w.addCrate(west, 99, 0)
		dither := func(zone string) {
			for _, x := range []float64{101.9, 98.1, 100, 101.9, 98.1} {
				require.NoError(t, ann.Command(ann.hero(), walk{x}))
				put(w, zone, box, x)
				w.play(10 * tick)
				require.Len(t, running[identity.Object](w, zone), 2)
			}
		}
		dither(west)
		put(w, west, box, 102)
		w.cross(ann, 102)
		dither(east)
		assert.Equal(t, 1, ann.transfers)
	})
}

func TestAWatcherSeesNoDespawnOrJumpAndACrosserLosesNoCall(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(2)
		ann, left, right := w.login("ann", w.nodes[0]), w.login("left", w.nodes[0]), w.login("right", w.nodes[0])
		w.cross(right, 110)
		const speed = 12
		box := w.addCrate(west, 95, 0)
		change(w, west, box, func(_ *cluster.Zone, c *crate) error { c.Speed = speed; return nil })
		change(w, west, ann.hero().NetID(), func(_ *cluster.Zone, h *hero) error { h.Speed = speed; return nil })
		w.play(time.Second)
		var sent []int
		last := map[identity.Object]float64{}
		for n := range 300 {
			require.NoError(t, ann.Send(note{n}))
			sent = append(sent, n)
			w.step()
			for _, c := range []*client{ann, left, right} {
				for o := range netclient.Objects[identity.Object](c.Client) {
					x := identity.Of(o).Position().X
					if was, ok := last[o]; ok {
						require.InDelta(t, was, x, 3.1*speed*tick.Seconds())
					}
					last[o] = x
				}
			}
		}
		w.play(time.Second)
		assert.Len(t, last, 3*4)
		assert.GreaterOrEqual(t, ann.transfers, 6)
		assert.Equal(t, sent, ann.notes)
		assert.Zero(t, ann.despawns+left.despawns+right.despawns)
	})
}

func TestRidersFollowTheirShip(t *testing.T) {
	for name, ghostRange := range map[string]float64{"with ghosts": 30, "without": 0} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, w *world) {
				w.configure = func(c *cluster.Config) { c.GhostRange = ghostRange }
				w.start(2)
				ann, bob, ship := w.login("ann", w.nodes[0]), w.login("bob", w.nodes[0]), w.addCrate(west, 85, 0)
				attach(w, west, ann.hero().NetID(), ship)
				attach(w, west, bob.hero().NetID(), ann.hero().NetID())
				put(w, west, ship, 101)
				w.play(time.Second)
				require.Empty(t, running[identity.Object](w, east), "the riders are over the border, but their ship is not")

				put(w, west, ship, 103)
				w.play(time.Second)
				assert.Len(t, running[identity.Object](w, east), 3)
				assert.Equal(t, ship, parentOf(w, east, ann.hero().NetID()))
				assert.Equal(t, ann.hero().NetID(), parentOf(w, east, bob.hero().NetID()))
				assert.Equal(t, []int{1, 1}, []int{ann.transfers, bob.transfers})
				assert.InDelta(t, 108, bob.hero().Position().X, 0.02)

				put(w, east, ship, -1000)
				w.play(time.Second)
				assert.Equal(t, ship, parentOf(w, west, ann.hero().NetID()), "also out of sight of the border")
				assert.Equal(t, ann.hero().NetID(), parentOf(w, west, bob.hero().NetID()))
			})
		})
	}
}

func TestARiderThatCrossesBeforeItsCarrierWaitsWithTheShip(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(2)
		ann, bob, ship := w.login("ann", w.nodes[0]), w.login("bob", w.nodes[0]), w.addCrate(west, 85, 0)
		attach(w, west, ann.hero().NetID(), ship)
		attach(w, west, bob.hero().NetID(), ann.hero().NetID())
		ann.HandleTransfer(func(string) ([]transport.Dialer, error) { return nil, errors.New("not yet") })
		w.play(time.Second)
		put(w, west, ship, 103)
		w.play(2 * time.Second)
		assert.Equal(t, []int{0, 1}, []int{ann.transfers, bob.transfers})
		assert.Equal(t, ann.hero().NetID(), parentOf(w, east, bob.hero().NetID()))
	})
}

func TestAChangeOfSceneIsACrossingAndSurvivesALogout(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.configure = func(c *cluster.Config) { c.Zones = []cluster.Area{{Name: west}, {Name: east, Scene: "cave"}} }
		w.start(2)
		ann := w.login("ann", w.nodes[0])
		id := ann.hero().NetID()
		change(w, west, id, func(z *cluster.Zone, h *hero) error { return z.ChangeScene(z.Owner(h), "cave") })
		w.play(time.Second)
		assert.Equal(t, []identity.NetID{id}, running[*hero](w, east))
		w.logout(ann)
		ann = w.login("ann", w.nodes[0])
		assert.Equal(t, []any{"cave", id}, []any{ann.Scene(), ann.hero().NetID()})
	})
}

func TestTwoZonesOnOneNodeNeedNoHandleTransfer(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.configure = func(c *cluster.Config) { c.MaxZones = 0 }
		w.start(1)
		ann := w.newClient("ann")
		ann.HandleTransfer(nil)
		ann.dial(w.nodes[0])
		w.until("she plays", func() bool { return ann.hero() != nil })
		w.cross(ann, 150)
	})
}

func TestAClientThatCannotFollowPlaysOnAndCrossesLater(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(2)
		ann, refuses := w.login("ann", w.nodes[0]), true
		ann.HandleTransfer(func(string) ([]transport.Dialer, error) {
			if refuses {
				return nil, errors.New("no")
			}
			return []transport.Dialer{w.zone(east).node.listener.Dialer()}, nil
		})
		require.NoError(t, ann.Command(ann.hero(), walk{150}))
		w.play(4 * time.Second)
		assert.Len(t, running[*hero](w, west), 1)
		assert.EqualValues(t, 4, w.zone(west).node.Stats().HandoversFailed, "it waits twice as long each time")
		refuses = false
		w.until("she has crossed", func() bool { return ann.transfers == 1 })
	})
}

type dragon struct{ identity.Identity }

func TestAnObjectThatTheNextZoneCannotLoadRunsOnAndHoldsUpNoOther(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		withDragons := func() *message.Schema {
			s := newSchema()
			require.NoError(t, identity.Register[dragon](s, "dragon"))
			return s
		}
		w.schema = withDragons()
		w.addNode()
		w.play(time.Second)
		w.schema = newSchema()
		w.start(1)
		w.in(west, func(z *cluster.Zone) error {
			d, c := &dragon{}, &crate{}
			return errors.Join(moveTo(d, 150), moveTo(c, 150), z.Spawn(d), z.Spawn(c))
		})
		w.play(time.Second)
		assert.Len(t, running[*crate](w, east), 1)
		assert.Len(t, running[*dragon](w, west), 1)

		w.schema = withDragons()
		old := w.zone(east).node
		w.addNode()
		w.stop(old)
		w.play(7 * time.Second)
		assert.Len(t, running[*dragon](w, east), 1)
	})
}

func TestACrowdOfObjectsCrossesAtOnce(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(2)
		const count = 10_000
		w.in(west, func(z *cluster.Zone) (err error) {
			for i := 0; i < count && err == nil; i++ {
				c := &crate{}
				err = errors.Join(moveTo(c, 500), z.Spawn(c))
			}
			return err
		})
		w.play(10 * tick)
		assert.Equal(t, count, len(running[*crate](w, east))) //nolint:testifylint // Len would print them all
		w.in(west, func(z *cluster.Zone) error {
			for range netserver.Objects[*crate](z.Server) {
				return errors.New("a crate is left")
			}
			return nil
		})
	})
}

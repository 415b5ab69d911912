package cluster_test

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/cluster"
	"github.com/kagami/kagami/netserver/snapshot"
	"github.com/kagami/kagami/transport"
)

// give makes a client the owner of an object in the west.
func give(w *world, c *client, id identity.NetID) {
	change(w, west, id, func(z *cluster.Zone, o identity.Object) error {
		h, _ := z.Spawned(c.hero().NetID())
		return z.AssignClientAuthority(o, z.Owner(h))
	})
}

func TestAMigrateThatPanicsAtALoginLosesNoPlayer(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		var faulty atomic.Bool
		w.configure = func(c *cluster.Config) {
			c.Saves.Migrate = func(identity.Object, snapshot.Old) error {
				if faulty.Load() {
					panic("a fault in the game")
				}
				return nil
			}
		}
		w.start(2)
		ann := w.login("ann", w.nodes[0])
		setGold(w, west, ann.hero().NetID(), 7)
		w.logout(ann)
		faulty.Store(true)
		ann.dial(w.nodes[0])
		w.until("she is turned away", func() bool { return !ann.active })
		require.ErrorIs(t, ann.err, transport.ErrInternal)
		faulty.Store(false)
		assert.EqualValues(t, 7, w.login("ann", w.nodes[0]).hero().Gold.Get())
	})
}

func TestNoCallbackKeepsInTheWorldWhatALogoutHasStored(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.setup = func(z *cluster.Zone) {
			setUpGame(z)
			netserver.OnDespawn(z.Server, func(*crate) {
				for other := range netserver.Objects[*crate](z.Server) {
					_ = z.RemoveClientAuthority(other) // a bag spills what is in it
				}
			})
		}
		w.start(2)
		ann, crates := w.login("ann", w.nodes[0]), []identity.NetID{w.addCrate(west, 1, 5), w.addCrate(west, 1, 6)}
		give(w, ann, crates[0])
		give(w, ann, crates[1])
		w.logout(ann)
		assert.Empty(t, running[*crate](w, west))
		w.login("ann", w.nodes[0])
		assert.Equal(t, crates, running[*crate](w, west))
	})
}

func TestAUsersOwnPlayerReplacesOneThatOnConnectAdds(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.setup = func(z *cluster.Zone) {
			z.OnConnect(func(c *netserver.Conn) { _ = z.AddPlayerForConnection(c, &hero{}) })
		}
		w.start(2)
		ann := w.login("ann", w.nodes[0])
		id := ann.hero().NetID()
		w.logout(ann)
		for range 2 { // from storage, and then from the first login
			assert.Equal(t, id, w.login("ann", w.nodes[0]).hero().NetID())
			assert.Equal(t, []identity.NetID{id}, running[*hero](w, west))
		}
	})
}

func TestOnReadyHasThePlayerOfALoginThatFollowsAKickAtOnce(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		var readies atomic.Int32
		w.setup = func(z *cluster.Zone) {
			setUpGame(z)
			z.OnConnect(func(c *netserver.Conn) {
				for other := range z.Conns() {
					if other != c {
						other.Kick(0, "")
					}
				}
			})
			z.OnReady(func(c *netserver.Conn) {
				readies.Add(1)
				assert.NotNil(t, c.Player())
			})
		}
		w.start(2)
		id := w.login("ann", w.nodes[0]).hero().NetID()
		assert.Equal(t, id, w.login("ann", w.nodes[0]).hero().NetID())
		assert.EqualValues(t, 2, readies.Load())
	})
}

func TestAUserWithNoPlayerStartsAnewInTheStartZone(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.setup = func(z *cluster.Zone) {
			setUpGame(z)
			z.OnJoin(func(*netserver.Conn) error {
				assert.Equal(t, west, z.Area().Name)
				return nil
			})
		}
		w.start(2)
		ann := w.login("ann", w.nodes[0])
		id := ann.hero().NetID()
		w.cross(ann, 150)
		change(w, east, id, func(z *cluster.Zone, h *hero) error { return z.Destroy(h) })
		w.logout(ann)
		assert.NotEqual(t, id, w.login("ann", w.nodes[0]).hero().NetID())
	})
}

func TestASecondLoginKeepsAPlayerThatTheGamesOwnTransferHasFrozen(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(2)
		ann := w.login("ann", w.nodes[0])
		id, target := ann.hero().NetID(), w.zone(east)
		change(w, west, id, func(z *cluster.Zone, h *hero) error {
			offered := false
			return z.Transfer(z.Owner(h), netserver.Destination{Address: addressOf(w, target.node), Route: "zone/" + east, Send: func(m []byte, reply func([]byte)) error {
				if offered {
					return nil
				}
				offered = true
				return target.ReceiveTransfer(m, reply)
			}}, nil)
		})
		w.until("it is frozen", func() bool { return len(running[*hero](w, west)) == 0 })
		assert.Equal(t, id, w.login("ann", w.nodes[0]).hero().NetID())
	})
}

func TestWhatIsLetGoOverTheBorderCrosses(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(2)
		ann, house, cart, load := w.login("ann", w.nodes[0]), w.addCrate(west, 1, 0), w.addCrate(west, 1, 0), w.addCrate(west, 1, 0)
		give(w, ann, house)
		attach(w, west, load, cart)
		change(w, west, house, func(_ *cluster.Zone, c *crate) error { c.SetOutlivesOwner(true); return moveTo(c, 150) })
		put(w, west, load, 150)
		w.play(time.Second)
		require.Empty(t, running[*crate](w, east))
		change(w, west, cart, func(z *cluster.Zone, c *crate) error { return z.Destroy(c) })
		w.logout(ann)
		assert.Equal(t, []identity.NetID{house, load}, running[*crate](w, east))
	})
}

func TestWhatCannotBeSpawnedAfterAllIsHeldForTheNextStart(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		var loads atomic.Int32
		w.configure = func(c *cluster.Config) {
			c.Saves.Migrate = func(identity.Object, snapshot.Old) error {
				if n := loads.Add(1); n == 2 || n == 3 { // the delivery, and the first start after it
					return errors.New("not now")
				}
				return nil
			}
		}
		w.start(4)
		box := w.addCrate(west, 150, 5)
		for range 2 {
			w.play(3 * time.Second)
			require.Empty(t, append(running[*crate](w, west), running[*crate](w, east)...))
			w.kill(w.zone(east).node)
			w.awaitZones()
		}
		assert.EqualValues(t, 5, goldOf(w, east, box))
		w.save(east)
		w.kill(w.zone(east).node)
		w.start(1)
		assert.EqualValues(t, 5, loads.Load(), "it is held no longer")
	})
}

func TestAZoneTakesMoreNetIDsBeforeItRunsOut(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(3)
		ann := w.login("ann", w.nodes[0])
		id := ann.hero().NetID()
		w.in(west, func(z *cluster.Zone) error { return z.SetIDs(netserver.IDRange{First: id + 1, Last: id + 2}) })
		w.play(3 * tick)
		crates := []identity.NetID{w.addCrate(west, 1, 0), w.addCrate(west, 1, 0), w.addCrate(west, 1, 0)}
		assert.Greater(t, crates[0], w.addCrate(east, 150, 0))
		w.cross(ann, 150)
		w.cross(ann, 50)
		w.logout(ann)
		assert.Equal(t, id, w.login("ann", w.nodes[0]).hero().NetID())
		w.kill(w.zone(west).node)
		w.awaitZones()
		assert.Equal(t, crates, running[*crate](w, west))
	})
}

func TestAClientWithNoPlayerJoinsAgainAfterADrain(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(3)
		ann := w.login("ann", w.nodes[0])
		change(w, west, ann.hero().NetID(), func(z *cluster.Zone, h *hero) error { return z.Destroy(h) })
		require.NoError(t, w.drain(t.Context(), w.zone(west).node))
		w.play(10 * tick)
		assert.NotNil(t, ann.hero())
		assert.Zero(t, ann.disconnects)
	})
}

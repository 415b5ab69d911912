package cluster_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/cluster"
	"github.com/kagami/kagami/transport"
)

func setGold(w *world, zone string, id identity.NetID, gold int32) {
	change(w, zone, id, func(_ *cluster.Zone, h *hero) error {
		h.Gold.Set(gold)
		return nil
	})
}

func TestAUserEndsUpWhereItsPlayerIsFromAnyNode(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(3)
		const user = "ann * > .\r\n日本"
		ann := w.login(user, w.zone(east).node)
		id := ann.hero().NetID()
		w.cross(ann, 150)
		setGold(w, east, id, 7)
		for _, through := range w.nodes {
			w.logout(ann)
			assert.Empty(t, running[*hero](w, east))
			ann = w.login(user, through)
			assert.Equal(t, []identity.NetID{id}, running[*hero](w, east))
			assert.Equal(t, []any{id, int32(7), 150.0}, []any{ann.hero().NetID(), ann.hero().Gold.Get(), ann.hero().Position().X})
			assert.Zero(t, ann.transfers)
		}
		assert.Empty(t, running[*hero](w, west))
	})
}

func TestWhatAClientSendsOnConnectingReachesItsZone(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(2)
		ann := w.newClient("ann")
		ann.OnConnect(func() { assert.NoError(t, ann.Send(note{1})) })
		ann.dial(w.zone(east).node)
		w.play(time.Second)
		assert.Equal(t, []int{1}, ann.notes)
	})
}

func TestASecondLoginTakesOverWithNoDespawn(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(2)
		first, watcher := w.login("ann", w.nodes[0]), w.login("bob", w.nodes[0])
		id := first.hero().NetID()
		second := w.login("ann", w.nodes[1])
		w.play(5 * tick)
		require.ErrorIs(t, first.err, transport.ErrTakenOver)
		assert.Equal(t, id, second.hero().NetID())
		assert.Zero(t, watcher.despawns)
		assert.Len(t, running[*hero](w, west), 2)
	})
}

func TestLoginsThatRaceEachOtherAndACrossingLeaveOnePlayer(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(2)
		current := w.login("ann", w.nodes[0])
		id := current.hero().NetID()
		for delay := range 12 {
			require.NoError(t, current.Command(current.hero(), walk{float64(150 - 100*(delay%2))}))
			w.play(time.Duration(delay) * tick)
			if delay%3 == 0 {
				current.Close()
			}
			rivals := []*client{w.newClient("ann"), w.newClient("ann")}
			rivals[0].dial(w.nodes[0])
			w.play(time.Duration(delay%4) * tick)
			rivals[1].dial(w.nodes[1])
			w.play(1500 * time.Millisecond)
			require.False(t, current.active)
			require.NotEqual(t, rivals[0].active, rivals[1].active)
			if current = rivals[0]; !current.active {
				current = rivals[1]
			}
			require.Equal(t, []identity.NetID{id}, append(running[*hero](w, west), running[*hero](w, east)...))
			require.Equal(t, id, current.hero().NetID())
		}
	})
}

func TestALogoutSavesWhatOnDisconnectDoesAndAllThatIsOwned(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.setup = func(z *cluster.Zone) {
			setUpGame(z)
			z.OnDisconnect(func(c *netserver.Conn, _ error) { c.Player().(*hero).Gold.Set(1) })
		}
		w.start(2)
		ann := w.login("ann", w.nodes[0])
		bag, house := w.addCrate(west, 1, 5), w.addCrate(west, 2, 6)
		change(w, west, ann.hero().NetID(), func(z *cluster.Zone, h *hero) error {
			b, _ := z.Spawned(bag)
			o, _ := z.Spawned(house)
			b.(*crate).Cargo.Set([]byte(strings.Repeat("larger than a payload of NATS ", 10_000)))
			identity.Of(o).SetOutlivesOwner(true)
			return errors.Join(z.AssignClientAuthority(b, z.Owner(h)), z.AssignClientAuthority(o, z.Owner(h)))
		})
		for range 2 {
			w.logout(ann)
			assert.Equal(t, []identity.NetID{house}, running[*crate](w, west))
			ann = w.login("ann", w.nodes[1])
			assert.EqualValues(t, 1, ann.hero().Gold.Get())
			assert.Equal(t, []identity.NetID{bag, house}, running[*crate](w, west))
			change(w, west, bag, func(z *cluster.Zone, b *crate) error {
				assert.Len(t, b.Cargo.Get(), 300_000)
				assert.NotNil(t, z.Owner(b))
				return nil
			})
		}
	})
}

func TestGuestsPlayAndCrossButAreNotStored(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.configure = func(c *cluster.Config) { c.Server.Authenticate = nil }
		w.start(3)
		one, other := w.login("", w.nodes[0]), w.login("", w.nodes[1])
		w.cross(one, 150)
		assert.True(t, other.active)
		w.save(east)
		w.kill(w.zone(east).node)
		w.awaitZones()
		assert.Empty(t, running[*hero](w, east))
	})
}

type account struct{ name string }

func TestASessionOfTheGamesOwnNeedsItsHooks(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		ownSession := func(c *cluster.Config) {
			c.Server.Authenticate = func(_ context.Context, l netserver.Login) (any, error) { return account{string(l.Credentials)}, nil }
			c.UserID = func(session any) string { return session.(account).name }
			c.StartZone = func(any) string { return east }
		}
		w.configure = func(c *cluster.Config) {
			ownSession(c)
			c.Server.ExportSession = func(c *netserver.Conn) ([]byte, error) { return []byte(c.Session().(account).name), nil }
			c.Server.ImportSession = func(b []byte) (any, error) { return account{string(b)}, nil }
		}
		w.start(2)
		ann := w.login("ann", w.nodes[0])
		w.until("she has crossed from her start zone", func() bool { return ann.transfers == 1 })
		change(w, west, ann.hero().NetID(), func(z *cluster.Zone, h *hero) error {
			assert.Equal(t, account{"ann"}, z.Owner(h).Session())
			return nil
		})

		w.configure = ownSession
		bob := w.newClient("bob")
		bob.dial(w.addNode())
		w.play(time.Second)
		require.ErrorIs(t, bob.err, transport.ErrInternal)
	})
}

func TestNobodyEntersAZoneWithoutATicket(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(2)
		direct := w.newClient("ann")
		require.NoError(t, direct.SetLogin("zone/"+west, []byte("ann")))
		direct.dial(w.zone(west).node)

		released, err := netclient.New(newSchema(), netclient.Config{})
		require.NoError(t, err)
		require.NoError(t, released.Connect(fixture.DialFunc(func() transport.Conn {
			link, _ := w.nodes[0].listener.Dialer().Dial()
			return fixture.Released(link)
		})))
		w.until("the released client is refused", func() bool { return released.Tick() != nil })
		require.ErrorIs(t, direct.err, transport.ErrRefused)
		require.ErrorIs(t, released.Tick(), transport.ErrVersion)
		require.ErrorContains(t, released.Tick(), "cluster")
	})
}

func TestALoginWaitsForTheLogoutBeforeIt(t *testing.T) {
	simulate(t, func(t *testing.T, w *world) {
		w.start(2)
		ann := w.login("ann", w.nodes[0])
		setGold(w, west, ann.hero().NetID(), 7)
		w.zone(west).node.cable.lose(1, "PUB $KV.kagami_state.player.")
		w.logout(ann)
		assert.EqualValues(t, 7, w.login("ann", w.zone(east).node).hero().Gold.Get())
	})
}

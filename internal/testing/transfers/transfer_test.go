package transfers

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/snapshot"
	"github.com/kagami/kagami/transport"
)

// withAndWithoutResume runs a test for both kinds of session, since a transfer needs no resume window.
func withAndWithoutResume(t *testing.T, test func(t *testing.T, o zoneOptions)) {
	t.Run("resume", func(t *testing.T) { test(t, zoneOptions{Config: netserver.Config{ResumeWindow: 20 * time.Second}}) })
	t.Run("plain", func(t *testing.T) { test(t, zoneOptions{}) })
}

func TestAPlayerMovesWithWhatItOwns(t *testing.T) {
	withAndWithoutResume(t, func(t *testing.T, o zoneOptions) {
		w, a, b, p := twoZones(t, o, o)
		old, held, heldPet, oldConn := a.hero(), p.hero, p.pet, a.conn
		left, found := fixtureCart(t, a), fixtureCart(t, b)
		old.Gold.Set(5)
		old.Casting.Set(true)
		old.cooldown = 3
		require.NoError(t, a.AddViewpoint(a.conn, mustPet(t, a, old)))
		w.step(rate)
		p.events = nil
		netclient.OnChange(p.Client, &held.Gold, func(_, _ int32) { p.events = append(p.events, "gold") })

		require.NoError(t, w.finish(a.send(b.to())))

		assert.Equal(t, []string{"despawn, frozen true", "disconnect: transferred"}, a.events)
		assert.Equal(t, []string{"connect", "spawn", "arrive", "ready"}, b.events)
		assert.Equal(t, []string{"*transfers.cart left view", "spawn *transfers.cart", "transfer"}, p.events)
		assert.ErrorIs(t, oldConn.Err(), transport.ErrTransferred)
		assert.Equal(t, 1, a.Stats().Objects)
		assert.False(t, a.IsFrozen(old))
		assert.ErrorContains(t, a.Spawn(old), "destroyed")

		now := b.hero()
		assert.Equal(t, old.NetID(), now.NetID())
		assert.Equal(t, []any{int32(5), []string{"axe"}, 0}, []any{now.Gold.Get(), slices.Collect(now.Bag.Values()), now.plain})
		assert.Equal(t, []any{true, 3}, []any{now.Casting.Get(), now.cooldown})
		assert.Same(t, now, b.conn.Player())
		assert.Same(t, b.conn, b.Owner(mustPet(t, b, now)))
		assert.Same(t, held, p.LocalPlayer())
		assert.Same(t, heldPet, p.pet)
		_, hasLeft := p.Spawned(left.NetID())
		_, hasFound := p.Spawned(found.NetID())
		assert.Equal(t, []bool{false, true}, []bool{hasLeft, hasFound})

		require.NoError(t, p.Command(held, earn{1}))
		w.step(rate)
		assert.EqualValues(t, 6, held.Gold.Get())
		assert.Equal(t, "gold", p.events[len(p.events)-1], "hooks stay")

		require.NoError(t, w.finish(b.send(a.to())), "and back")
		assert.EqualValues(t, 6, a.hero().Gold.Get())
		assert.Same(t, held, p.LocalPlayer())
		assert.Equal(t, []uint64{1, 1, 0}, []uint64{a.Stats().TransfersIn, a.Stats().TransfersOut, a.Stats().TransfersFailed})
		assert.Empty(t, w.log.String())
	})
}

func mustPet(t *testing.T, z *zone, h *hero) *pet {
	t.Helper()
	p, ok := h.Pet.Get().Get(z)
	require.True(t, ok)
	return p
}

func TestAConnectionWithNoPlayerJoinsOnTheTarget(t *testing.T) {
	w, a, b, p := twoZones(t, zoneOptions{}, zoneOptions{})
	fixture.Must(t, a.Destroy(mustPet(t, a, a.hero())), a.RemovePlayerForConnection(a.conn, netserver.DestroyPlayer))
	require.NoError(t, w.finish(a.send(b.to())))
	assert.Equal(t, []string{"connect", "arrive", "join", "spawn", "ready"}, b.events)
	assert.Equal(t, b.hero().NetID(), identity.Of(p.LocalPlayer()).NetID())
}

func TestTheSessionIsCarriedWithoutALogin(t *testing.T) {
	var source, target zoneOptions
	logins := 0
	source.Authenticate = func(_ context.Context, login netserver.Login) (any, error) { logins++; return "ann", nil }
	source.ExportSession = func(c *netserver.Conn) ([]byte, error) { return []byte(c.Session().(string)), nil }
	target.Authenticate = func(context.Context, netserver.Login) (any, error) { return nil, errors.New("nobody logs in here") }
	target.ImportSession = func(b []byte) (any, error) { return "guest " + string(b), nil }
	w, a, b, _ := twoZones(t, source, target)
	require.NoError(t, w.finish(a.send(b.to())))
	assert.Equal(t, "guest ann", b.conn.Session())
	assert.Equal(t, 1, logins)
}

func TestExportSessionCanSaveThePlayer(t *testing.T) {
	var source, target zoneOptions
	var saver *snapshot.Saver
	source.ExportSession = func(c *netserver.Conn) ([]byte, error) {
		snap, err := saver.Player(c)
		if err != nil {
			return nil, err
		}
		return snap.Bytes(), nil
	}
	target.ImportSession = func(b []byte) (any, error) { return snapshot.Parse(b) }
	w, a, b, _ := twoZones(t, source, target)
	saver = snapshot.New(a.Server, snapshot.Config{})
	require.NoError(t, w.finish(a.send(b.to())))
	assert.Equal(t, 2, b.conn.Session().(*snapshot.Snapshot).Len())
}

func TestCallsRunOnceAndRequestsEndOnce(t *testing.T) {
	withAndWithoutResume(t, func(t *testing.T, o zoneOptions) {
		later := o
		later.later, later.history = true, true
		w, a, b, p := twoZones(t, o, later)
		sent, told, outcomes := 0, 0, map[int][]error{}
		w.each = append(w.each, func() {
			if sent++; sent <= 2*rate {
				n := sent
				require.NoError(t, p.Command(p.hero, earn{n}))
				require.NoError(t, netclient.Request(p.Client, ask{n}, func(_ news, err error) { outcomes[n] = append(outcomes[n], err) }))
				for _, z := range w.zones {
					if z.conn != nil && z.Send(z.conn, news{told + 1}) == nil {
						told++
					}
				}
			}
			b.replyAll()
		})
		require.NoError(t, w.finish(a.send(b.to())))
		unanswered := len(a.replies)
		a.replyAll() // too late
		w.step(2 * rate)

		assert.Equal(t, count(1, 2*rate), w.earned)
		assert.Equal(t, count(1, told), p.heard)
		assert.Positive(t, unanswered)
		for n := 1; n <= 2*rate; n++ {
			if require.Len(t, outcomes[n], 1); n <= unanswered {
				assert.ErrorIs(t, outcomes[n][0], transport.ErrTransferred)
			} else {
				assert.NoError(t, outcomes[n][0])
			}
		}
		assert.Empty(t, w.log.String())
	})
}

func TestScenes(t *testing.T) {
	for name, arrange := range map[string]func(b *zone){
		"in OnArrive":   func(b *zone) { b.OnArrive(func(c *netserver.Conn) { _ = b.ChangeScene(c, "cave") }) },
		"for everybody": func(b *zone) { _ = b.ChangeSceneForAll("cave") },
	} {
		t.Run(name, func(t *testing.T) {
			w, a, b, p := twoZones(t, zoneOptions{}, zoneOptions{})
			require.NoError(t, a.ChangeScene(a.conn, "town"))
			w.step(rate)
			arrange(b)
			require.NoError(t, w.finish(a.send(b.to())))
			assert.Equal(t, []string{"cave", "cave", "cave"}, []string{p.Scene(), b.conn.Scene(), p.hero.Scene()})
			assert.Same(t, p.hero, p.LocalPlayer())
			assert.True(t, b.conn.IsReady())
		})
	}
	t.Run("kept", func(t *testing.T) {
		w, a, b, p := twoZones(t, zoneOptions{}, zoneOptions{})
		require.NoError(t, a.ChangeScene(a.conn, "town"))
		w.step(rate)
		held := p.hero
		require.NoError(t, w.finish(a.send(b.to())))
		assert.Equal(t, "town", b.conn.Scene())
		assert.Same(t, held, p.LocalPlayer())
	})
	t.Run("not ready", func(t *testing.T) {
		w, a, b, p := twoZones(t, zoneOptions{}, zoneOptions{})
		require.NoError(t, a.SetClientNotReady(a.conn))
		require.NoError(t, w.finish(a.send(b.to())))
		assert.Nil(t, p.LocalPlayer())
		require.NoError(t, p.Ready())
		w.step(rate)
		assert.NotNil(t, p.LocalPlayer())
	})
}

func TestATargetMaySendThePlayerOnAtOnce(t *testing.T) {
	w := newWorld(t)
	a, b, c := w.addZone(zoneOptions{}), w.addZone(zoneOptions{}), w.addZone(zoneOptions{})
	p := w.newPlayer(netclient.Config{}, steady).join(a)
	var second *result
	b.OnArrive(func(*netserver.Conn) { second = b.send(c.to()) })
	require.NoError(t, w.finish(a.send(b.to())))
	require.NoError(t, w.finish(second))
	assert.Equal(t, []string{"transfer", "transfer"}, p.events)
	assert.NotNil(t, c.hero())
}

func TestTheClientResumesOnTheTarget(t *testing.T) {
	o := zoneOptions{Config: netserver.Config{ResumeWindow: time.Minute}}
	w, a, b, p := twoZones(t, o, o)
	require.NoError(t, w.finish(a.send(b.to())))
	p.roads[b].sever()
	require.NoError(t, p.Command(p.hero, earn{1}))
	w.step(rate)
	assert.EqualValues(t, 1, b.Stats().Resumes)
	assert.EqualValues(t, 1, p.hero.Gold.Get())
}

func TestWhatAnArrivalLosesIsTakenFromTheClient(t *testing.T) {
	w, a, b, p := twoZones(t, zoneOptions{}, zoneOptions{})
	b.OnArrive(func(c *netserver.Conn) {
		fixture.Must(t, b.Destroy(mustPet(t, b, b.hero())), b.AddViewpoint(c, b.hero()), b.RemovePlayerForConnection(c, netserver.KeepUnowned))
	})
	require.NoError(t, w.finish(a.send(b.to())))
	assert.Nil(t, p.LocalPlayer())
	assert.False(t, p.Owns(p.hero))
	assert.Zero(t, p.hero.Bag.Len())
	assert.Equal(t, []identity.Object{p.hero}, slices.Collect(netclient.Objects[identity.Object](p.Client)))
}

package recipes

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/servertest"
	"github.com/kagami/kagami/netserver/snapshot"
	"github.com/kagami/kagami/transport"
)

func keepHeroes(srv *netserver.Server) {
	heroes := map[string]*Hero{}
	netserver.OnSpawn(srv, func(h *Hero) { // also runs for a restored hero
		heroes[h.Account] = h
		h.SetOutlivesOwner(true)
		h.SetVisibility(identity.ForceHidden)
	})
	netserver.OnDespawn(srv, func(h *Hero) { delete(heroes, h.Account) })
	netserver.OnOwnerChange(srv, func(h *Hero, _, owner *netserver.Conn) {
		if owner == nil {
			h.SetVisibility(identity.ForceHidden)
		} else {
			h.SetVisibility(identity.DefaultVisibility)
		}
	})
	srv.OnJoin(func(c *netserver.Conn) error {
		account := c.Session().(string)
		if h, ok := heroes[account]; ok {
			return srv.TakeOverPlayer(c, h)
		}
		return srv.AddPlayerForConnection(c, &Hero{Account: account})
	})
}

func restore(saver *snapshot.Saver, path string) error {
	snap, err := snapshot.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // the first start
	}
	if err == nil {
		_, err = saver.Restore(snap, nil)
	}
	return err
}

func runAndSave(ctx context.Context, srv *netserver.Server, saver *snapshot.Saver, path string, update func(time.Duration)) error {
	var writer sync.WaitGroup
	var last *snapshot.Snapshot
	var lastErr error
	next := time.Minute
	err := srv.Run(context.Background(), func(dt time.Duration) {
		update(dt)
		if ctx.Err() != nil {
			last, lastErr = saver.World() // it must come before Close
			srv.Close()
		} else if srv.Time() >= next {
			next += time.Minute
			writer.Wait() // one write at a time
			snap, err := saver.World()
			writer.Go(func() {
				if err == nil {
					err = snap.WriteFile(path)
				}
				if err != nil {
					slog.Error("the autosave has failed", "err", err)
				}
			})
		}
	})
	writer.Wait()
	if last != nil {
		lastErr = last.WriteFile(path)
	}
	return errors.Join(err, lastErr)
}

func restart(t *testing.T, path string) (*servertest.World, *snapshot.Saver) {
	t.Helper()
	world := servertest.New(t, newSchema(t), netserver.Config{Authenticate: trustName})
	srv := world.Server

	keepHeroes(srv)
	saver := snapshot.New(srv, snapshot.Config{})
	err := restore(saver, path)

	require.NoError(t, err)
	return world, saver
}

func TestHeroesComeBackAfterAStopAndAfterACrash(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "world.save")
		world, saver := restart(t, path)
		hero := heroOf(logIn(t, world, "ann"))
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		hero.Gold.Set(1)
		var atCrash []byte
		require.NoError(t, runAndSave(ctx, world.Server, saver, path, func(time.Duration) {
			if world.Time() > 61*time.Second {
				atCrash, _ = os.ReadFile(path)
				hero.Gold.Set(2)
				stop()
			}
		}))
		require.NoError(t, os.WriteFile(path+".crash", atCrash, 0o600))

		for file, gold := range map[string]int32{path: 2, path + ".crash": 1} {
			world, _ := restart(t, file)
			bob := logIn(t, world, "bob")
			restored, ok := world.Spawned(1)
			require.True(t, ok)
			require.False(t, bob.Sees(restored))

			ann := logIn(t, world, "ann")
			require.Equal(t, gold, ann.LocalPlayer().(*Hero).Gold.Get())
			require.True(t, bob.Sees(restored))
		}
	})
}

func TestAFailedLastSaveIsAnError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "no such folder", "world.save")
	world, saver := restart(t, path)
	ctx, stop := context.WithCancel(t.Context())
	stop()
	require.ErrorIs(t, runAndSave(ctx, world.Server, saver, path, func(time.Duration) {}), fs.ErrNotExist)
}

func TestAnAccountKeepsOneHero(t *testing.T) {
	world, _ := restart(t, filepath.Join(t.TempDir(), "world.save"))
	bob, first := logIn(t, world, "bob"), logIn(t, world, "ann")
	hero := heroOf(first)

	second := logIn(t, world, "ann")
	require.Same(t, hero, heroOf(second))
	require.ErrorIs(t, first.Tick(), transport.ErrTakenOver)
	require.True(t, bob.Sees(hero))

	second.Close()
	world.Step(2)
	require.False(t, bob.Sees(hero))
	require.Same(t, hero, heroOf(logIn(t, world, "ann")))
}

package snapshot_test

import (
	"bufio"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/snapshot"
)

const saveDirVariable, savedPets = "KAGAMI_TEST_SAVE_DIR", 8

// padding makes the writes long enough to be killed in.
var padding = strings.Repeat("x", 128<<10)

// saveUntilKilled names every pet after the round, and saves. It prints each round once that is
// stored, with the netId of an object that it has not saved.
func saveUntilKilled(t *testing.T, dir string) {
	ids := must(snapshot.ReserveIDs(filepath.Join(dir, "ids"), netserver.IDRange{}, 1<<20))
	g, path := newGameWith(t, netserver.Config{IDs: ids}, snapshot.Config{TrackChanges: true}), filepath.Join(dir, "world.save")
	round := 0
	if snap, err := snapshot.ReadFile(path); err == nil {
		round = roundOf(t, g, snap)
	}
	for g.count() < savedPets {
		g.newPet(t, "")
	}
	for i, end := 0, time.Now().Add(10*time.Second); time.Now().Before(end); i++ {
		round++
		for p := range netserver.Objects[*pet](g.Server) {
			p.Name.Set(strconv.Itoa(round) + padding)
		}
		capture := g.saver.Changes
		if i%2 == 0 {
			capture = g.saver.World
		}
		fixture.Must(t, must(capture()).WriteFile(path))
		fmt.Println(round, fixture.SpawnAt(t, g.Server, new(spark), identity.Vec3{}).NetID())
	}
}

// roundOf restores a save, which has to be of one round all through.
func roundOf(t *testing.T, g game, snap *snapshot.Snapshot) int {
	var rounds []int
	for _, o := range must(g.saver.Restore(snap, nil)).Objects {
		rounds = append(rounds, must(strconv.Atoi(strings.TrimSuffix(o.(*pet).Name.Get(), padding))))
	}
	require.Equal(t, slices.Repeat(rounds[:1], savedPets), rounds)
	return rounds[0]
}

func TestAKillLeavesTheOldSaveOrTheNew(t *testing.T) {
	if dir := os.Getenv(saveDirVariable); dir != "" {
		saveUntilKilled(t, dir)
		return
	}
	dir, lastID := t.TempDir(), uint64(0)
	for kill := range 24 {
		child := exec.CommandContext(t.Context(), must(os.Executable()), "-test.run=^"+t.Name()+"$")
		child.Env = append(child.Environ(), saveDirVariable+"="+dir)
		lines := bufio.NewScanner(must(child.StdoutPipe()))
		require.NoError(t, child.Start())
		round, first := 0, time.Now()
		for n := 0; lines.Scan(); n++ {
			var id uint64
			_, err := fmt.Sscan(lines.Text(), &round, &id)
			require.NoError(t, err, lines.Text())
			require.Greater(t, id, lastID, "an id is used again")
			switch lastID = id; n {
			case 0:
				first = time.Now()
			case 2: // the kills are spread over the time that a write of each kind has just taken
				time.Sleep(time.Since(first) * time.Duration(kill) / 24)
				require.NoError(t, child.Process.Kill())
			}
		}
		require.Error(t, child.Wait())
		snap, err := snapshot.ReadFile(filepath.Join(dir, "world.save"))
		require.NoError(t, err)
		assert.Contains(t, []int{round, round + 1}, roundOf(t, newGame(t), snap))
	}
}

func TestChangesThatWereNotCommittedAreIgnored(t *testing.T) {
	g, path := newTracked(t), filepath.Join(t.TempDir(), "world.save")
	p := g.newPet(t, "old")
	world := must(g.saver.World())
	p.Name.Set("new")
	changes := must(g.saver.Changes())
	fixture.Must(t, os.WriteFile(path, append(world.Bytes(), padding...), 0o600))
	assert.Contains(t, objectsOf(t, must(snapshot.ReadFile(path)))[1], `"old"`)
	fixture.Must(t, changes.WriteFile(path))
	assert.Contains(t, objectsOf(t, must(snapshot.ReadFile(path)))[1], `"new"`)
}

func TestFileErrors(t *testing.T) {
	dir, snap := t.TempDir(), must(snapshot.ReadFile(goldenFile))
	path := filepath.Join(dir, "world.save")
	_, err := snapshot.ReadFile(path)
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.ErrorIs(t, snap.WriteFile(filepath.Join(dir, "no", "folder")), fs.ErrNotExist)
	require.ErrorContains(t, snap.WriteFile(dir), "not a regular file")
	assert.Empty(t, must(os.ReadDir(dir)))

	fixture.Must(t, snap.WriteFile(path), os.Truncate(path, 100))
	_, err = snapshot.ReadFile(path)
	require.ErrorIs(t, err, snapshot.ErrTruncated)
	assert.ErrorContains(t, err, path)
}

func TestAFileKeepsItsPermissionsAndLinks(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it has neither")
	}
	dir := t.TempDir()
	path, link := filepath.Join(dir, "world.save"), filepath.Join(dir, "link")
	fixture.Must(t, os.WriteFile(path, nil, 0o600), os.Chmod(path, 0o640), os.Symlink(path, link), must(snapshot.ReadFile(goldenFile)).WriteFile(link))
	assert.Equal(t, 3, must(snapshot.ReadFile(path)).Len())
	assert.EqualValues(t, 0o640, must(os.Stat(path)).Mode())
	assert.Len(t, must(os.ReadDir(dir)), 2)

	fixture.Must(t, os.Remove(path), must(snapshot.ReadFile(goldenFile)).WriteFile(path))
	assert.EqualValues(t, 0o600, must(os.Stat(path)).Mode(), "a new file")
}

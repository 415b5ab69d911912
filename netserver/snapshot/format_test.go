package snapshot_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"flag"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/snapshot"
)

// Games have files like this one. It never changes: a new format gets a file of its own.
const goldenFile, goldenJSON = "testdata/format1.save", "testdata/format1.json"

var create = flag.Bool("create", false, "write the golden files, unless they exist")

// goldenGame writes a world with every part of the format to a file, and then changes to it.
func goldenGame(t *testing.T, path string) (game, *hero) {
	g := newGameWith(t, netserver.Config{Version: "1.2", IDs: netserver.IDRange{First: 1 << 40, Last: 1 << 41}}, snapshot.Config{TrackChanges: true})
	c, dog, cat, doomed := g.Join().Conn, g.newPet(t, "dog"), g.newPet(t, "cat"), g.newPet(t, "doomed")
	h := g.newHero(t, dog, cat)
	// Turned by nothing and by a half, so that no machine rounds the poses differently.
	fixture.Must(t, h.SetRotation(identity.Quat{X: 1}), cat.SetParent(dog), cat.SetLocalPosition(identity.Vec3{Y: 2}),
		cat.SetLocalRotation(identity.Quat{Z: 1}), doomed.SetYaw(1.5),
		g.AddPlayerForConnection(c, h), g.AssignClientAuthority(dog, c), g.AddViewpoint(c, dog),
		g.SetRate(dog, netserver.Rate{Every: 4, Priority: 2}), dog.SetViewRange(30), dog.SetVisibleRange(math.Inf(1)))
	dog.SetScene("cave")
	dog.SetTeam(-2)
	dog.SetVisibility(identity.ForceShown)
	cat.SetVisibility(identity.TeamOnly)
	h.SetVisibility(identity.PinnedOnly)
	doomed.SetVisibility(identity.ForceHidden)
	dog.SetLookout(true)
	dog.SetOutlivesOwner(true)
	dog.SetFollowsOwner(true)
	fixture.Must(t, must(g.saver.World()).WriteFile(path), g.Destroy(doomed))
	h.Level.Set(9)
	fixture.Must(t, must(g.saver.Changes()).WriteFile(path))
	return g, h
}

func TestTheGoldenFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "world.save")
	_, was := goldenGame(t, path)
	written := must(os.ReadFile(path))
	if _, err := os.Stat(goldenFile); *create && err != nil {
		fixture.Must(t, os.WriteFile(goldenFile, written, 0o644), os.WriteFile(goldenJSON, jsonOf(t, must(snapshot.Parse(written))), 0o644))
	}
	golden := must(os.ReadFile(goldenFile))
	assert.Equal(t, golden, sealed(slices.Clone(golden)))
	// The chain and the server's number are random.
	written = bytes.ReplaceAll(written, slices.Clone(written[headerBytes+1:][:8]), golden[headerBytes+1:][:8])
	copy(written[20:28], golden[20:28])
	assert.Equal(t, golden, sealed(written))

	to := newGame(t)
	c := to.Join().Conn
	snap := must(snapshot.ReadFile(goldenFile))
	must(to.saver.Restore(snap, c))
	assert.Equal(t, was.values(), c.Player().(*hero).values())
	assert.Equal(t, was.references(), c.Player().(*hero).references())
	assert.Equal(t, objectsOf(t, snap), objectsOf(t, must(to.saver.World())))
}

func TestTheDumpCommand(t *testing.T) {
	dump := filepath.Join(t.TempDir(), "dump.exe")
	out, err := exec.CommandContext(t.Context(), "go", "build", "-o", dump, "./dump").CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Equal(t, string(must(os.ReadFile(goldenJSON))), string(must(exec.CommandContext(t.Context(), dump, goldenFile).Output())))
	out, err = exec.CommandContext(t.Context(), dump, goldenJSON).CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(out), "not a snapshot")
}

func TestJSONHoldsAnyValue(t *testing.T) {
	type odd struct {
		Keys  map[[2]int]bool
		Flags map[bool]float64
		Raw   []byte
		Text  string
	}
	snap := saveOf(t, &box[odd]{V: odd{map[[2]int]bool{{1, 2}: true}, map[bool]float64{true: math.NaN()}, []byte{255}, "\x00\xff</"}})
	assert.Contains(t, objectsOf(t, snap)[1], `{"Keys":[[[1,2],true]],"Flags":{"true":"NaN"},"Raw":"/w==","Text":"\u0000\ufffd\u003c/"}`)
}

func parseError(data []byte) error {
	_, err := snapshot.Parse(data)
	return err
}

func TestBadBytesSayWhatIsWrong(t *testing.T) {
	golden := must(os.ReadFile(goldenFile))
	for i := range golden {
		require.ErrorIs(t, parseError(golden[:i]), snapshot.ErrTruncated, "cut at %d", i)
		flipped := slices.Clone(golden)
		flipped[i] ^= 1 << (i % 8)
		require.ErrorIs(t, parseError(flipped), snapshot.ErrDamaged, "flipped at %d", i)
	}
	for _, foreign := range [][]byte{[]byte("{}"), must(os.ReadFile(goldenJSON)), make([]byte, 4096)} {
		assert.ErrorIs(t, parseError(foreign), snapshot.ErrForeign)
	}
	newer := slices.Clone(golden)
	newer[8] = 2
	assert.ErrorIs(t, parseError(sealed(newer)), snapshot.ErrNewer)
	assert.ErrorIs(t, parseError(sealed(bytes.ReplaceAll(golden, []byte("lookout"), []byte("unknown")))), snapshot.ErrNewer)
	assert.ErrorIs(t, parseError(sealed(bytes.ReplaceAll(golden, []byte("visibility\x02"), []byte("visibility\x05")))), snapshot.ErrNewer)
	assert.ErrorIs(t, parseError(append(must(newGame(t).saver.World()).Bytes(), 0)), snapshot.ErrDamaged)
}

func TestNonsenseUnderASoundChecksumIsRefused(t *testing.T) {
	g := newGame(t)
	a, b := g.newPet(t, "a"), g.newPet(t, "b")
	fixture.Must(t, a.SetPosition(identity.Vec3{X: 1.5}), b.SetParent(a))
	fixture.Must(t, a.SetViewRange(30))
	data := must(g.saver.World()).Bytes()
	float := func(x float64) string { return string(binary.LittleEndian.AppendUint64(nil, math.Float64bits(x))) }
	head, parent := "\x01\x00"+float(1.5), float(0)+"\x01"+float(-1.5)
	for want, edit := range map[string][2]string{
		"transform":    {float(1.5), float(math.NaN())},
		"same netId":   {head, "\x02" + head[1:]},
		"no netId":     {head, "\x00" + head[1:]},
		"out of range": {"viewRange\xcb\x40", "viewRange\xcb\xc0"},
		"ancestors":    {parent, float(0) + "\x02" + float(-1.5)},
	} {
		require.Equal(t, 1, bytes.Count(data, []byte(edit[0])), want)
		snap, err := snapshot.Parse(sealed(bytes.ReplaceAll(data, []byte(edit[0]), []byte(edit[1]))))
		if err == nil {
			_, err = g.saver.Load(snap, nil)
		}
		assert.ErrorIs(t, err, snapshot.ErrDamaged)
		assert.ErrorContains(t, err, want)
	}
	assert.Equal(t, 2, g.count())
}

// FuzzParse mends the checksums, which would otherwise stop nearly every input.
func FuzzParse(f *testing.F) {
	golden := must(os.ReadFile(goldenFile))
	f.Add(golden, false)
	f.Add(must(snapshot.Parse(golden)).Bytes(), true)
	f.Fuzz(func(t *testing.T, data []byte, newIDs bool) {
		if parseError(data) != nil && len(data) >= headerBytes {
			data = sealed(slices.Clone(data))
		}
		snap, err := snapshot.Parse(data)
		if err != nil {
			return
		}
		dump := jsonOf(t, snap)
		require.True(t, json.Valid(dump), "%s", dump)
		require.Equal(t, dump, jsonOf(t, stored(snap, nil)))

		g := newGame(t)
		fixture.AddPlayers[spark](g.Server)
		c, load := g.Join(), g.saver.Restore
		if newIDs {
			load = g.saver.Load
		}
		loaded, _ := load(snap, nil)
		require.Equal(t, 1+len(loaded.Objects), g.count())
		g.Step(2)
		require.NoError(t, c.Conn.Err())
		stored(g.saver.World())
	})
}

package typescript

import (
	"flag"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/testing/conformance"
	"github.com/kagami/kagami/internal/testing/conformance/game"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netclient/codegen"
)

var update = flag.Bool("update", false, "rewrite the generated types of the suite")

func TestTheSuitesTypesAreCurrent(t *testing.T) {
	const path = "test/conformance/game.gen.ts"
	types, err := codegen.TypeScript(game.Schema, game.Options...)
	require.NoError(t, err)
	if *update {
		write(t, client, map[string]string{path: string(types)})
	}
	require.Equal(t, string(types), read(t, client, path), "run this test with -update")
}

func TestConformance(t *testing.T) {
	fixture.SkipIfShort(t)
	requireTools(t)
	dir := t.TempDir()
	schema, err := codegen.JSON(game.Schema, game.Options...)
	require.NoError(t, err)
	write(t, dir, map[string]string{"schema.json": string(schema)})
	driver := conformance.Driver{Command: []string{"node", bundle(t, "test/conformance/main.ts"), filepath.Join(dir, "schema.json")}}
	t.Run("replay", driver.Replay)
	t.Run("live", func(t *testing.T) { driver.Live(t, "ws", "wss") })
}

// BenchmarkTown times a frame of town in both clients, one straight after the other.
func BenchmarkTown(b *testing.B) {
	const mostTimesGo = 5
	requireTools(b)
	program, town := bundle(b, "test/town.ts"), filepath.Join(b.TempDir(), "town.json")
	goTime, err := conformance.WriteTown(town)
	require.NoError(b, err)
	nanoseconds, err := strconv.ParseFloat(strings.TrimSpace(run(b, client, "node", program, town)), 64)
	require.NoError(b, err)
	ratio := nanoseconds / float64(goTime)
	b.ReportMetric(nanoseconds, "ns/op")
	b.ReportMetric(float64(goTime), "go-ns/op")
	b.ReportMetric(ratio, "times-go")
	require.LessOrEqual(b, ratio, float64(mostTimesGo))
}

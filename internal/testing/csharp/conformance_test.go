package csharp

import (
	"cmp"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/testing/conformance"
	"github.com/kagami/kagami/internal/testing/fixture"
)

var rounds = flag.Int("damage", 30, "how many times to damage each recording")

const root = "../../.."

var build = sync.OnceValues(func() ([]byte, error) {
	// Go keeps a test's result until a file changes that the test itself has looked at.
	for _, pattern := range []string{"*/*.cs", "*/*/*.cs", "*/*/*/*.cs"} {
		sources, _ := filepath.Glob(root + "/netclient/csharp/" + pattern) // the patterns are sound
		for _, source := range sources {
			if _, err := os.Stat(source); err != nil {
				return nil, err
			}
		}
	}
	return exec.Command("bash", root+"/.ci/csharp", "build").CombinedOutput()
})

// drivers builds the client's test program, and returns it as a driver on each runtime. The tools
// are where `bash .ci/csharp install` puts them.
func drivers(t testing.TB) map[string]conformance.Driver {
	tools := cmp.Or(os.Getenv("KAGAMI_DOTNET"), filepath.Join(os.TempDir(), "dotnet"))
	dotnet, mono := filepath.Join(tools, "lib", "dotnet", "dotnet"), filepath.Join(tools, "bin", "mono")
	conformance.Require(t, "KAGAMI_CSHARP", "bash", dotnet, mono)
	out, err := build()
	require.NoError(t, err, "%s", out)

	const program = root + "/netclient/csharp/.build/bin/Kagami.Tests/release/Kagami.Tests.dll"
	return map[string]conformance.Driver{
		"dotnet": {Command: []string{dotnet, program, "--driver"}},
		"mono":   {Command: []string{mono, program, "--driver"}},
	}
}

func TestReplay(t *testing.T) {
	fixture.SkipIfShort(t)
	all, dir := drivers(t), conformance.Record(t)
	for runtime, driver := range all {
		t.Run(runtime, func(t *testing.T) { driver.ReplayFolder(t, dir) })
	}
	for runtime, driver := range all {
		t.Run("damaged on "+runtime, func(t *testing.T) {
			t.Parallel()
			out, err := driver.Cmd(t.Context(), "damage", dir, strconv.Itoa(*rounds)).CombinedOutput()
			require.NoError(t, err, "%s", out)
			t.Logf("the sessions ended as: %s", out)
		})
	}
}

func TestLive(t *testing.T) {
	fixture.SkipIfShort(t)
	for runtime, driver := range drivers(t) {
		t.Run(runtime, func(t *testing.T) {
			t.Parallel()
			driver.Live(t, "kcp", "kcp+tls", "tcp", "tcp+tls", "ws", "wss", "lan")
		})
	}
}

// BenchmarkTown compares the time to apply a frame with the Go client's, taken just before.
// It fails above three times that.
func BenchmarkTown(b *testing.B) {
	for runtime, driver := range drivers(b) {
		b.Run(runtime, func(b *testing.B) {
			file := filepath.Join(b.TempDir(), "town.json")
			goTime, err := conformance.WriteTown(file)
			require.NoError(b, err)
			out, err := driver.Cmd(b.Context(), "town", file).CombinedOutput()
			require.NoError(b, err, "%s", out)
			nanos, err := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
			require.NoError(b, err)
			b.ReportMetric(nanos, "ns/op")
			b.ReportMetric(float64(goTime.Nanoseconds()), "go-ns/op")
			ratio := nanos / float64(goTime.Nanoseconds())
			b.ReportMetric(ratio, "x-go")
			require.LessOrEqual(b, ratio, 3.0, "times the Go client's time")
		})
	}
}

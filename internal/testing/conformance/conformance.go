// Package conformance runs the suite that every client passes, from a Go test. Its README says
// what a client's driver has to do.
package conformance

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"testing/cryptotest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/internal/testing/conformance/judge"
	"github.com/kagami/kagami/internal/testing/conformance/live"
	"github.com/kagami/kagami/internal/testing/conformance/record"
	"github.com/kagami/kagami/internal/testing/conformance/script"
)

// Require skips the test unless all the tools, each a name or a path, are installed. If the
// environment variable is set, as it is in CI, it fails the test instead.
func Require(t testing.TB, variable string, tools ...string) {
	t.Helper()
	for _, tool := range tools {
		if _, err := exec.LookPath(tool); err != nil {
			if value := os.Getenv(variable); value != "" && value != "0" {
				t.Fatalf("%s is set, but %s is not installed: %v", variable, tool, err)
			}
			t.Skipf("%s is not installed; with %s=1 that is a failure", tool, variable)
		}
	}
}

// A Driver is a program that connects one client to the suite.
type Driver struct {
	// Command is the program and its first arguments.
	Command []string
	// Dir is where it runs. The default is the test's directory.
	Dir string
	// Env is added to its environment.
	Env []string
}

// Cmd returns the driver's command with some more arguments.
func (d Driver) Cmd(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, d.Command[0], slices.Concat(d.Command[1:], args)...)
	cmd.Dir = d.Dir
	cmd.Env = append(cmd.Environ(), d.Env...)
	return cmd
}

// Record makes the recordings in a new folder, the same in every run. It seeds crypto/rand
// until the test ends, so that test must not be parallel.
func Record(t *testing.T) (dir string) {
	t.Helper()
	dir = t.TempDir()
	cryptotest.SetGlobalRandom(t, 0)
	require.NoError(t, RecordIn(t.Context(), dir, record.Games))
	return dir
}

// RecordIn writes the recordings in dir, with so many random games of each kind. The simulation
// is all test files, so its games come from a go test.
func RecordIn(ctx context.Context, dir string, games int) error {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = record.Folder(dir, games)
	}
	if err != nil || games == 0 {
		return err
	}
	cmd := exec.CommandContext(ctx, "go", "test", "-count=1", "-vet=off", "-run=^TestGamesCanBeRecordedForOtherClients$",
		"github.com/kagami/kagami/internal/testing/simulation", "-record="+dir, "-record.games="+strconv.Itoa(games))
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("recording the simulation: %w\n%s", err, out)
	}
	return nil
}

// Replay is [Record] and [Driver.ReplayFolder].
func (d Driver) Replay(t *testing.T) { d.ReplayFolder(t, Record(t)) }

// ReplayFolder has the driver play the recordings in dir, and compares each in a subtest.
func (d Driver) ReplayFolder(t *testing.T, dir string) {
	names, err := script.Names(dir)
	require.NoError(t, err)
	require.NoError(t, judge.Forget(dir))
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	if out, err := d.Cmd(ctx, "replay", dir).CombinedOutput(); err != nil {
		t.Fatalf("the driver: %v\n%s", err, out)
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			if err := judge.Recording(dir, name); err != nil {
				t.Error(err)
			}
		})
	}
}

// Live has the driver play against real servers over each of some live.Transports, in parallel.
func (d Driver) Live(t *testing.T, transports ...string) {
	require.NotEmpty(t, transports)
	for _, transport := range transports {
		t.Run(transport, func(t *testing.T) {
			t.Parallel()
			if err := live.Play(t.Context(), transport, d.Cmd); err != nil {
				t.Error(err)
			}
		})
	}
}

// WriteTown records the workload town in a file, with the Go client's time on it as of now.
func WriteTown(path string) (goTime time.Duration, err error) {
	town, err := record.NewTown()
	if err != nil {
		return 0, err
	}
	return time.Duration(town.GoNanosPerFrame), script.WriteLines(path, town)
}

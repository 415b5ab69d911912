//go:build !js

package main

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/examples/arena/game"
	"github.com/kagami/kagami/netserver"
)

const (
	patience = time.Minute
	glance   = 20 * time.Millisecond
)

// A fixture is an arena on a free port. Its output may be read once it has stopped.
type fixture struct {
	*arena
	output strings.Builder
	stop   func() error
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{}
	var err error
	f.arena, err = open("127.0.0.1:0", &f.output)
	require.NoError(t, err)
	return f
}

func (f *fixture) start(t *testing.T, bots int) {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- f.run(ctx, bots) }()
	f.stop = sync.OnceValue(func() error {
		cancel()
		return <-done
	})
	t.Cleanup(func() { _ = f.stop() })
}

func (f *fixture) get(t *testing.T, path string) (status int, body string) {
	response, err := http.Get(f.url() + path)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(text)
}

func TestAllButTheWasmClientRunsWithoutTheGoTool(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	f := newFixture(t)
	f.start(t, 6)

	status, body := f.get(t, "client/arena.wasm")
	assert.Equal(t, http.StatusServiceUnavailable, status)
	assert.Contains(t, body, "could not be built")
	for _, path := range []string{"", "arena.js", "wasm.html", "inspector/"} {
		status, _ = f.get(t, path)
		assert.Equal(t, http.StatusOK, status, path)
	}
	require.Eventually(t, func() bool { return f.audit.Report().Copies >= 30 }, patience, glance)

	require.NoError(t, f.stop())
	for _, want := range []string{"Play at     http://127.0.0.1:", "executable file not found", "6 clients", ", 0 wrong"} {
		assert.Contains(t, f.output.String(), want)
	}
}

func TestFiveHundredBotsPlay(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector is too slow for a crowd")
	}
	f := newFixture(t)
	f.start(t, 500)
	require.Eventually(t, func() bool { return f.srv.Stats().Connections == 500 }, patience, glance)
	before := f.audit.Report().Copies
	require.Eventually(t, func() bool { return f.audit.Report().Copies >= before+100 }, patience, glance)
	require.NoError(t, f.stop())
	assert.Contains(t, f.output.String(), "500 clients")
}

func TestRunFailsWhenACopyIsWrong(t *testing.T) {
	f := newFixture(t)
	honest := f.update
	f.update = func(dt time.Duration) {
		honest(dt)
		for base := range netserver.Objects[*game.Base](f.srv) {
			base.Score.Set(base.Score.Get() - 1) // after the record, so that clients get something else
		}
	}
	f.start(t, 1)
	require.Eventually(t, func() bool { return f.audit.Report().Copies > 0 }, patience, glance)
	assert.ErrorContains(t, f.stop(), `a bot's copy was wrong: "Bot 1"`)
}

func TestDurationEndsTheRun(t *testing.T) {
	assert.NoError(t, run("127.0.0.1:0", 0, 50*time.Millisecond, nil))
}

func TestRunThatComparedNothingFails(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorContains(t, newFixture(t).run(ended, 1), "before any bot had a copy")
}

func TestBadFlagsSayWhatToDo(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	const free = "127.0.0.1:0"
	assert.ErrorContains(t, run(taken.Addr().String(), 0, glance, nil), "-addr 127.0.0.1:0 for any free port")
	assert.ErrorContains(t, run("8080", 0, glance, nil), "Choose another host:port")
	assert.ErrorContains(t, run(free, -1, glance, nil), "-bots must be from 0 to 1000")
	assert.ErrorContains(t, run(free, 1001, glance, nil), "-bots must be from 0 to 1000")
	assert.ErrorContains(t, run(free, 0, -time.Second, nil), "-duration must not be negative")
	assert.ErrorContains(t, run(free, 0, glance, []string{"5"}), `unexpected argument "5"`)
}

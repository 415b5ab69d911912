package main

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/examples/world/fleet"
	"github.com/kagami/kagami/internal/testing/fixture"
	"github.com/kagami/kagami/netserver/cluster/embedded"
)

// mainVariable makes the test's program the example, so that a test can signal it.
const mainVariable = "KAGAMI_WORLD_MAIN"

func TestMain(m *testing.M) {
	if os.Getenv(mainVariable) != "" {
		main()
		return
	}
	fleet.RunIfChild()
	m.Run()
}

func parse(t *testing.T, args string) options {
	o, err := parseFlags(strings.Fields(args), io.Discard)
	require.NoError(t, err)
	return o
}

// hasEveryFigure reports whether a run has recovered from a kill, and its page shows a trade and a timed crossing.
func hasEveryFigure(notes string) bool {
	if !strings.Contains(notes, "Every bot is playing again") {
		return false
	}
	response, err := http.Get(regexp.MustCompile(`The map is at (\S+)`).FindStringSubmatch(notes)[1] + "state")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	var s state
	return json.NewDecoder(response.Body).Decode(&s) == nil && s.Trades > 0 && s.PauseP99 > 0
}

func TestAKillOnYourOwnNATSLosesNothing(t *testing.T) {
	fixture.SkipIfShort(t)
	t.Parallel()
	server, err := embedded.Start(embedded.Config{Dir: t.TempDir(), User: "game", Password: "secret", Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	defer server.Close()
	url := strings.Replace(server.URL(), "//", "//game:secret@", 1)
	conn, err := nats.Connect(url, nats.Timeout(time.Minute))
	require.NoError(t, err)
	defer conn.Close()
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(time.Minute))
	require.NoError(t, err)
	_, err = js.CreateKeyValue(t.Context(), jetstream.KeyValueConfig{Bucket: "kagami_state"})
	require.NoError(t, err)

	var out, notes fixture.Log
	o := parse(t, "-bots 20 -kill 1 -lease 3s -nats "+url)
	o.killPause, o.json = 3*time.Second, true
	enough, stop := context.WithTimeout(t.Context(), 3*time.Minute)
	defer stop()
	go func() {
		for enough.Err() == nil && !hasEveryFigure(notes.String()) {
			time.Sleep(100 * time.Millisecond)
		}
		stop()
	}()
	require.NoError(t, run(t.Context(), enough.Done(), o, &out, &notes), &notes)
	var got map[string]float64
	require.NoError(t, json.Unmarshal([]byte(out.String()), &got))
	for name, want := range map[string]float64{"lost": 0, "duplicated": 0, "diverged": 0, "kills": 1, "objects": 3 * 36, "gold": 100 * 36} {
		assert.Contains(t, got, name)
		assert.Equal(t, want, got[name], name)
	}
	for _, name := range []string{"handovers", "handover_pause_p99_ms", "trades", "recovery_s"} {
		assert.Positive(t, got[name], name)
	}
	assert.Greater(t, got["logins"], 20.0, "the killed zone's bots have logged in again")
	assert.NotContains(t, notes.String(), "secret")

	var left []string
	for name := range js.KeyValueStoreNames(t.Context()).Name() {
		left = append(left, name)
	}
	assert.Equal(t, []string{"kagami_state"}, left, "it deletes its own world, and no other")
}

func TestPlayLastsItsDuration(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, began := &world{options: parse(t, "-duration 45s"), fleet: new(fleet.Fleet)}, time.Now()
		require.NoError(t, w.play(t.Context(), nil))
		assert.Equal(t, 45*time.Second, time.Since(began))
	})
}

func TestBadFlagsSayWhy(t *testing.T) {
	for args, want := range map[string]string{
		"-zones 0":      "-zones is 0",
		"-bots -1":      "-bots is -1",
		"-duration -1s": "-duration is -1s",
		"-duration 10":  `invalid value "10"`,
		"-kill -1":      "-kill is -1",
		"-lease 1ms":    "-lease is 1ms",
		"-replicas 3":   "needs -nats",
		"-json true":    `unexpected argument "true"`,
	} {
		var out strings.Builder
		_, err := parseFlags(strings.Fields(args), &out)
		assert.Error(t, err, args)
		assert.Contains(t, out.String(), want)
	}
	assert.Equal(t, 30*time.Second, parse(t, "-json").duration)
}

func TestABadAddressSaysWhy(t *testing.T) {
	locked, err := embedded.Start(embedded.Config{Dir: t.TempDir(), Token: "other", Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	defer locked.Close()
	for args, want := range map[string]string{
		"-nats " + locked.URL():                 "connecting to the NATS of -nats",
		"-nats nats://me:secret@127.0.0.1:port": "invalid port",
		"-addr 127.0.0.1":                       "missing port",
	} {
		err := run(context.Background(), nil, parse(t, args), io.Discard, io.Discard)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "secret")
	}
}

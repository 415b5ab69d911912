package main

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/examples/internal/workload"
	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/internal/replication"
	"github.com/kagami/kagami/netclient"
	"github.com/kagami/kagami/netserver"
)

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) != "" {
		main()
		return
	}
	m.Run()
}

func smallRun() options {
	return options{clients: 5, duration: 500 * time.Millisecond, link: link{Transport: "kcp"}, progress: io.Discard}
}

func TestFewClientsStayInStepOnEachTransport(t *testing.T) {
	for name, change := range map[string]func(*options){
		"kcp with resume and baseline": func(o *options) { o.resume, o.baseline = true, true },
		"lossy kcp+tls":                func(o *options) { o.tls, o.link.Loss, o.link.Latency = true, 0.05, 10*time.Millisecond },
		"overloaded tcp":               func(o *options) { o.link.Transport, o.overload = "tcp", 100*time.Millisecond },
		"delayed ws+tls":               func(o *options) { o.link.Transport, o.tls, o.link.Latency = "ws", true, 10*time.Millisecond },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o, printed, figures := smallRun(), new(bytes.Buffer), map[string]float64{}
			o.duration = time.Second
			change(&o)
			require.NoError(t, o.check(nil))
			r, err := measure(t.Context(), o)
			require.NoError(t, err)
			require.NoError(t, r.verdict())
			require.NoError(t, r.print(printed, true))
			require.NoError(t, json.Unmarshal(printed.Bytes(), &figures))

			assert.Subset(t, figures, map[string]float64{"connected": 5, "disconnects": 0, "diverged": 0})
			for _, name := range []string{"ticks_per_sec", "commands_per_client_per_sec", "tick_p99_ms", "server_cpu", "clients_cpu",
				"server_heap_mb", "datagrams_per_client_per_tick", "wire_bytes_per_client_per_sec"} {
				assert.Positive(t, figures[name], name)
			}
			assert.Equal(t, o.baseline, figures["bare_udp_commands_per_client_per_sec"] > 0)
			if o.overload > 0 {
				assert.InDelta(t, 5, figures["overloaded_ticks_per_sec"], 4.999)
			}
		})
	}
}

// playAlone returns a game with one client, who has joined.
func playAlone(t *testing.T) (*game, *player) {
	g, err := newGame(1, false)
	require.NoError(t, err)
	t.Cleanup(func() { g.server.Close() })
	schema, err := newSchema()
	require.NoError(t, err)
	p := &player{outcome: new(outcome)}
	p.Client, err = netclient.New(schema, netclient.Config{})
	require.NoError(t, err)
	require.NoError(t, p.Connect(g.server.Host()))
	for range 3 {
		require.NoError(t, g.tick())
		require.NoError(t, p.Tick())
	}
	return g, p
}

func TestAClientThatWasSlowedDownIsExactAtTheFreeze(t *testing.T) {
	g, p := playAlone(t)
	netclient.Handle(p.Client, p.freeze)
	avatar := identity.Of(p.LocalPlayer()).NetID()
	peer := probe.Of(g.server).Replicator.Peer(g.conns[avatar].ID())
	for e := range netserver.Objects[*workload.Entity](g.server) {
		require.NoError(t, g.server.SetRate(e, netserver.Rate{Every: 8})) // or few would be worth slowing down
	}
	for range 100 {
		peer.SetSlowdown(replication.MaxSlowdown)
		require.NoError(t, errors.Join(g.tick(), p.Tick()))
	}
	for !p.frozen {
		peer.SetSlowdown(replication.MaxSlowdown)
		require.NoError(t, errors.Join(g.tickToEnd(), p.Tick()))
	}
	assert.NoError(t, compare(p.outcome.Held, g.conns[avatar].Observing()))
}

func TestEveryKindOfFaultFailsTheRun(t *testing.T) {
	g, p := playAlone(t)
	for want, spoil := range map[string]func(o *outcome){
		"":                           func(*outcome) {},
		"1 diverged.*the server":     func(o *outcome) { o.Held[0].Position.X += 0.011 },
		"1 diverged.*health -1":      func(o *outcome) { o.Held[0].Health = -1 },
		"1 diverged.*lacks 1":        func(o *outcome) { o.Held = o.Held[1:] },
		"1 diverged.*should not see": func(o *outcome) { o.Held = append(o.Held, sighting{ID: math.MaxInt32}) },
		"1 were dropped.*timed out":  func(o *outcome) { o.Failure = "timed out" },
		"0 connected.*server full":   func(o *outcome) { *o = outcome{Failure: "server full"} },
	} {
		p.outcome = &outcome{Avatar: identity.Of(p.LocalPlayer()).NetID()}
		p.freeze(freeze{})
		spoil(p.outcome)
		r := result{clients: 1}
		if g.judge(*p.outcome, &r); want == "" {
			assert.NoError(t, r.verdict())
		} else {
			assert.Regexp(t, want, r.verdict())
		}
	}
}

func TestInterruptedRunStopsWithItsChild(t *testing.T) {
	o := smallRun()
	o.duration, o.link.Transport = time.Hour, "tcp"
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	_, err := measure(ctx, o)
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestChildEndsWhenItsParentIsGone(t *testing.T) {
	var in bytes.Buffer
	require.NoError(t, gob.NewEncoder(&in).Encode(order{BareBytes: 1}))
	assert.NoError(t, runChild(&in, io.Discard))
}

func TestBadFlagsAreNamed(t *testing.T) {
	for want, spoil := range map[string]func(*options){
		"-clients is 0":        func(o *options) { o.clients = 0 },
		"-duration is 0s":      func(o *options) { o.duration = 0 },
		"-warmup is -1ns":      func(o *options) { o.warmUp = -1 },
		"-overload is 1h":      func(o *options) { o.overload = time.Hour },
		`-transport is "quic"`: func(o *options) { o.link.Transport = "quic" },
		"-loss is 10":          func(o *options) { o.link.Loss = 10 },
		"-loss is NaN":         func(o *options) { o.link.Loss = math.NaN() },
		"-latency is -1ns":     func(o *options) { o.link.Latency = -1 },
	} {
		o := smallRun()
		spoil(&o)
		assert.ErrorContains(t, o.check(nil), want)
	}
	assert.ErrorContains(t, smallRun().check([]string{"true"}), `"true"`)
}

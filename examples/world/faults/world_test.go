//go:build unix

package faults_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/examples/world/audit"
	"github.com/kagami/kagami/examples/world/bot"
	"github.com/kagami/kagami/examples/world/fleet"
	"github.com/kagami/kagami/examples/world/game"
)

const (
	// patience bounds each step. It is for a loaded machine: no check depends on speed.
	patience = 2 * time.Minute
	spares   = 1
	// logTail is how many bytes of each log a failed test prints. The flag -artifacts keeps it all.
	logTail = 3 << 10
)

type settings struct {
	replicas, bots int
	lease          time.Duration
	layout         game.Map
}

// A world is the example's processes, their NATS, and bots.
type world struct {
	settings
	t       *testing.T
	random  *rand.Rand
	storage *storage
	fleet   *fleet.Fleet
	crowd   *bot.Crowd
	audit   *audit.Audit
	adding  sync.Mutex
	tally   tally
}

// counts are what a run has done.
type counts struct {
	faults map[string]int
	audits int
	// These handovers were made from the start of a round's first fault until every bot played again.
	players, objects uint64
	zonesMoved       uint64
	elections        []time.Duration // from the kill of a leader until both buckets took a write
	nodesCutOff      int             // that were connected to a killed leader
}

type tally struct {
	mu sync.Mutex
	counts
}

func (t *tally) update(change func(*counts)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.counts)
}

func createLog(t *testing.T, name string) *os.File {
	file, err := os.Create(filepath.Join(t.ArtifactDir(), name+".log"))
	require.NoError(t, err)
	t.Cleanup(func() {
		require.NoError(t, file.Close())
		if text, _ := os.ReadFile(file.Name()); t.Failed() {
			t.Logf("the end of %s.log:\n%s", name, text[max(0, len(text)-logTail):])
		}
	})
	return file
}

func startWorld(t *testing.T, s settings) *world {
	w := &world{settings: s, t: t, random: rand.New(rand.NewPCG(*seed, uint64(s.replicas))), storage: startStorage(t, s.replicas)}
	w.tally.faults = map[string]int{}
	var err error
	w.fleet, err = fleet.Start(fleet.Config{
		NATS: w.storage.url, Replicas: s.replicas, Lease: s.lease, Map: s.layout, Log: createLog(t, "nodes"),
	}, spares)
	require.NoError(t, err)
	t.Cleanup(w.fleet.Close)
	w.crowd, err = bot.Start(bot.Config{Count: s.bots, Map: s.layout, Addresses: w.fleet.Addresses, ConnectTimeout: s.lease + 2*time.Second})
	require.NoError(t, err)
	t.Cleanup(w.crowd.Close)
	w.step("starting", func(ctx context.Context) (err error) {
		w.audit, err = audit.Begin(ctx, w.fleet, w.crowd)
		return err
	})
	return w
}

func (w *world) step(what string, do func(context.Context) error) {
	w.t.Helper()
	ctx, cancel := context.WithTimeout(w.t.Context(), patience+2*w.lease)
	defer cancel()
	require.NoError(w.t, do(ctx), "%s, with -seed %d", what, *seed)
}

// fillUp replaces the nodes that have ended, as a supervisor would, and starts some more.
func (w *world) fillUp(more int) error {
	w.adding.Lock()
	defer w.adding.Unlock()
	for range len(w.layout.Zones()) + spares + more - len(w.fleet.Processes()) {
		if _, err := w.fleet.Add(); err != nil {
			return err
		}
	}
	return nil
}

// round causes faults during play, each within a lease of the one before, and then audits the world.
func (w *world) round(faults ...fault) {
	w.t.Helper()
	w.audit.SetPlaying(true)
	w.step("playing", w.awaitPlay)
	time.Sleep(between(w.random, 0, 500*time.Millisecond))

	var names []string
	for _, f := range faults {
		names = append(names, f.name)
		w.tally.faults[f.name]++
	}
	what, began, before := strings.Join(names, " and "), time.Now(), w.fleet.Totals()
	w.step(what, func(ctx context.Context) error { return w.cause(ctx, faults) })
	w.step("recovering from "+what, w.audit.Recover)
	after, took := w.fleet.Totals(), time.Since(began)
	w.tally.players += after.PlayerHandovers - before.PlayerHandovers
	w.tally.objects += after.ObjectHandovers - before.ObjectHandovers
	w.step("the audit after "+what, w.check)
	w.t.Logf("%s %s: %.1f s, %d leases lost; %d and %d handovers of players and objects so far", began.Format(time.TimeOnly), what, took.Seconds(),
		w.fleet.Totals().LeasesLost-before.LeasesLost, w.tally.players, w.tally.objects)
}

func (w *world) cause(ctx context.Context, faults []fault) error {
	errs := make([]error, len(faults))
	var running sync.WaitGroup
	for i, f := range faults {
		if i > 0 { // as often within milliseconds as within seconds
			time.Sleep(between(w.random, 0, w.lease>>w.random.IntN(6)))
		}
		r := rand.New(rand.NewPCG(w.random.Uint64(), 0))
		running.Go(func() { errs[i] = f.cause(w, ctx, r) })
	}
	running.Wait()
	return errors.Join(errs...)
}

// awaitPlay returns once a trade has been made, and a player and an object have crossed.
func (w *world) awaitPlay(ctx context.Context) error {
	before := w.fleet.Totals()
	return retry(ctx, "trades and handovers", patience, func(context.Context) error {
		if now := w.fleet.Totals(); now.Trades == before.Trades || now.PlayerHandovers == before.PlayerHandovers || now.ObjectHandovers == before.ObjectHandovers {
			return fmt.Errorf("the totals have gone from %+v to %+v", before, now)
		}
		return nil
	})
}

// check leaves the world at rest.
func (w *world) check(ctx context.Context) error {
	findings, err := w.audit.Check(ctx)
	if w.tally.audits++; findings.Err() != nil {
		w.t.Log(strings.Join(findings.Faults, "\n"))
	}
	return errors.Join(err, findings.Err())
}

// records returns every object once one census has them all. With save, they are durable.
func (w *world) records(save bool) (objects []game.Record) {
	w.t.Helper()
	w.step("taking a census", func(ctx context.Context) error {
		return retry(ctx, "every object", patience, func(ctx context.Context) error {
			objects = slices.SortedFunc(maps.Values(audit.BaselineOf(w.fleet.Census(ctx, save)).Objects), game.ByID)
			if len(objects) != len(w.audit.Objects) {
				return fmt.Errorf("it has %d of %d", len(objects), len(w.audit.Objects))
			}
			return nil
		})
	})
	return objects
}

// killAtRest checks what the sums cannot: that a crash undoes nothing that a checkpoint has confirmed.
func (w *world) killAtRest() {
	w.t.Helper()
	saved := w.records(true)
	w.step("killing a saved world", func(ctx context.Context) error { return w.killEverything(ctx, nil) })
	require.Equal(w.t, saved, w.records(false))
	w.step("the last audit", w.check)
}

func (w *world) report() {
	totals, bots, c := w.fleet.Totals(), w.crowd.Tally(), &w.tally.counts
	w.t.Logf("faults: %v", c.faults)
	w.t.Logf("handovers under faults: %d of players, %d of objects", c.players, c.objects)
	w.t.Logf("in all: %+v", totals)
	w.t.Logf("bots: %d logins, %d transfers; zones moved by a drain: %d", bots.Logins, bots.Crossings, c.zonesMoved)
	w.t.Logf("%d audits found all %d objects and %d gold", c.audits, len(w.audit.Objects), w.audit.Gold)
	if len(c.elections) > 0 {
		w.t.Logf("killed leaders had %d nodes connected, and stopped writes for %v", c.nodesCutOff, slices.Sorted(slices.Values(c.elections)))
	}
}

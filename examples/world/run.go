package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/kagami/kagami/examples/world/audit"
	"github.com/kagami/kagami/examples/world/bot"
	"github.com/kagami/kagami/examples/world/fleet"
	"github.com/kagami/kagami/examples/world/game"
)

// patience bounds the start, the audit, and each recovery after the end of its lease.
const patience = time.Minute

// A world is one run.
type world struct {
	options
	notes io.Writer
	fleet *fleet.Fleet
	crowd *bot.Crowd
	audit *audit.Audit

	recoveries []time.Duration
}

// run plays until the duration is over or enough is closed, and prints the figures on out. If ctx
// ends it does without them. No process outlives it.
func run(ctx context.Context, enough <-chan struct{}, o options, out, notes io.Writer) (err error) {
	listener, err := net.Listen("tcp", o.addr)
	if err != nil {
		return fmt.Errorf("-addr: %w", err)
	}
	defer listener.Close()
	store, err := openStorage(ctx, o.nats, notes)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.close()) }()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	go func() {
		select {
		case <-store.ended:
			abort(errors.New("the embedded NATS has ended by itself"))
		case <-ctx.Done():
		}
	}()

	w := &world{options: o, notes: notes}
	w.fleet, err = fleet.Start(fleet.Config{
		NATS: store.url, Name: store.name, Replicas: o.replicas, Lease: o.lease, Map: game.NewMap(o.zones),
		Inspect: o.inspect, Log: notes, LogLevel: slog.LevelWarn,
	}, 1)
	if err != nil {
		return err
	}
	defer w.fleet.Close()
	if w.crowd, err = bot.Start(bot.Config{Count: o.bots, Map: w.fleet.Map(), Addresses: w.fleet.Addresses}); err != nil {
		return err
	}
	defer w.crowd.Close()
	page := &http.Server{Handler: newPage(w.fleet, w.crowd), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = page.Serve(listener) }() // it ends with Close
	defer page.Close()
	fmt.Fprintf(notes, "The map is at http://%s/\n", listener.Addr())

	findings, err := w.playAndAudit(ctx, enough)
	if findings != nil {
		err = errors.Join(err, w.figures(findings).print(out, o.json), findings.Err())
	}
	return err
}

// playAndAudit audits even a world that has not recovered, to say what it lacks.
func (w *world) playAndAudit(ctx context.Context, enough <-chan struct{}) (*audit.Findings, error) {
	if err := w.begin(ctx, enough); err != nil {
		return nil, fmt.Errorf("starting: %w", err)
	}
	fmt.Fprintf(w.notes, "%d bots trade in %d zones, with one spare. Ctrl-C ends the run.\n", w.bots, w.zones)
	playErr := w.play(ctx, enough)
	if err := errors.Join(context.Cause(ctx), w.fleet.Err()); err != nil {
		return nil, err
	}
	fmt.Fprintln(w.notes, "Stopping the world for the audit.")
	ctx, cancel := context.WithTimeout(ctx, w.lease+patience)
	defer cancel()
	findings, err := w.audit.Check(ctx)
	if err != nil {
		return nil, errors.Join(playErr, err)
	}
	return &findings, playErr
}

// begin gives up at the first signal, since there is nothing to audit yet.
func (w *world) begin(ctx context.Context, enough <-chan struct{}) (err error) {
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	go func() {
		select {
		case <-enough:
			interrupt(errInterrupted)
		case <-ctx.Done():
		}
	}()
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	w.audit, err = audit.Begin(limited, w.fleet, w.crowd)
	return err
}

// play spreads the kills evenly over the duration, but starts none before the last has recovered.
func (w *world) play(ctx context.Context, enough <-chan struct{}) error {
	began := time.Now()
	for i := range w.kill {
		due := time.Now().Add(w.killPause)
		if w.duration > 0 {
			due = began.Add(w.duration / time.Duration(w.kill+1) * time.Duration(i+1))
		}
		if !w.wait(ctx, enough, time.After(max(time.Until(due), time.Second))) {
			return nil
		}
		if err := w.killOne(ctx); err != nil {
			return err
		}
	}
	var over <-chan time.Time
	if w.duration > 0 {
		over = time.After(time.Until(began.Add(w.duration)))
	}
	w.wait(ctx, enough, over)
	return nil
}

// wait reports whether the time has come, and the run is to go on.
func (w *world) wait(ctx context.Context, enough <-chan struct{}, due <-chan time.Time) bool {
	for checks := time.Tick(100 * time.Millisecond); w.fleet.Err() == nil; {
		select {
		case <-due:
			return true
		case <-checks:
		case <-enough:
			return false
		case <-ctx.Done():
			return false
		}
	}
	return false
}

// killOne kills the process that has the most players, and starts another spare.
func (w *world) killOne(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, w.lease+patience)
	defer cancel()
	if err := w.audit.Recover(ctx); err != nil {
		return fmt.Errorf("before a kill: %w", err)
	}
	weight := func(p *fleet.Process) int {
		stats := p.Status().Stats
		return len(stats.Zones) + stats.Players
	}
	victim := slices.MaxFunc(w.fleet.Processes(), func(a, b *fleet.Process) int { return weight(a) - weight(b) })
	stats, killed := victim.Status().Stats, time.Now()
	victim.Kill()
	fmt.Fprintf(w.notes, "Killed process %d, which ran the zone %s with %d players.\n", victim.ID(), strings.Join(stats.Zones, " "), stats.Players)
	_, err := w.fleet.Add()
	if err == nil {
		err = w.audit.Recover(ctx)
	}
	if w.recoveries = append(w.recoveries, time.Since(killed)); err != nil {
		return fmt.Errorf("recovering from a kill: %w", err)
	}
	fmt.Fprintf(w.notes, "Every bot is playing again, after %.1f s.\n", time.Since(killed).Seconds())
	return nil
}

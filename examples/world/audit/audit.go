// Package audit checks the world example: that no object or coin is lost or duplicated, and that
// every bot holds what its trader sees.
//
//  1. Start a fleet and a crowd, and call [Begin], which sets them playing.
//  2. Cause faults. [Audit.Recover] waits until the bots play again.
//  3. Call [Audit.Check], with no process paused. [Audit.SetPlaying] goes on from there.
package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kagami/kagami/examples/world/bot"
	"github.com/kagami/kagami/examples/world/fleet"
)

const (
	pollPause = 20 * time.Millisecond
	// censusPause lies between two censuses, which show a world at rest if they agree.
	censusPause   = 300 * time.Millisecond
	censusTimeout = 10 * time.Second
)

// An Audit watches one world.
type Audit struct {
	Baseline
	fleet *fleet.Fleet
	crowd *bot.Crowd
}

// Begin waits until every bot has its trader, and takes the baseline. That is saved, so no crash may
// lose any of it. It then starts the play.
func Begin(ctx context.Context, f *fleet.Fleet, crowd *bot.Crowd) (*Audit, error) {
	a := &Audit{fleet: f, crowd: crowd}
	if err := a.await(ctx, time.Time{}); err != nil {
		return nil, err
	}
	for last := []fleet.Zone(nil); ; {
		zones := a.census(ctx, true)
		if a.isSteady(last, zones) && !slices.ContainsFunc(crowd.Views(), lacksTraderIn(BaselineOf(zones))) {
			a.Baseline = BaselineOf(zones)
			a.SetPlaying(true)
			return a, nil
		}
		if err := a.pause(ctx, censusPause); err != nil {
			return nil, fmt.Errorf("waiting for every zone to save its traders: %w", err)
		}
		last = zones
	}
}

func lacksTraderIn(b Baseline) func(bot.View) bool {
	return func(v bot.View) bool { return b.Objects[v.Trader].Name != v.Name }
}

// SetPlaying starts or stops the servers' play and the bots'.
func (a *Audit) SetPlaying(playing bool) {
	a.crowd.SetPlaying(playing)
	a.fleet.SetPlaying(playing)
}

// Recover returns once every zone runs, and after that every bot has had a frame with its trader.
// Call it during play, after a process has ended.
func (a *Audit) Recover(ctx context.Context) error {
	if err := a.awaitZones(ctx); err != nil {
		return err
	}
	return a.await(ctx, time.Now())
}

func (a *Audit) awaitZones(ctx context.Context) error {
	for !a.fleet.RunsEveryZone() {
		if err := a.pause(ctx, pollPause); err != nil {
			return fmt.Errorf("waiting for every zone to run: %w", err)
		}
	}
	return nil
}

func (a *Audit) await(ctx context.Context, frameSince time.Time) error {
	if err := a.awaitZones(ctx); err != nil {
		return err
	}
	for waiting := a.crowd.Waiting(frameSince); waiting > 0; waiting = a.crowd.Waiting(frameSince) {
		if err := a.pause(ctx, pollPause); err != nil {
			return fmt.Errorf("waiting for %d bots to play: %w", waiting, err)
		}
	}
	return nil
}

// Check brings the world to rest, and compares it with the baseline. What is on its way between
// zones, or belongs to a bot that is logging in, may look lost or diverged for a moment. So it looks
// again until all is well, and otherwise reports the last census before ctx ends. A duplicate that
// stands in two censuses ends it at once. The error is for a world that could not be audited.
func (a *Audit) Check(ctx context.Context) (Findings, error) {
	a.SetPlaying(false)
	var last []fleet.Zone
	var findings *Findings
	for {
		zones := a.census(ctx, false)
		if a.isSteady(last, zones) {
			if findings = new(a.Compare(zones, a.crowd.Views())); findings.Err() == nil || findings.Duplicated > 0 {
				return *findings, nil
			}
		}
		switch err := a.pause(ctx, censusPause); {
		case err == nil:
			last = zones
		case findings != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
			return *findings, nil
		default:
			return Findings{}, fmt.Errorf("waiting for the world to come to rest: %w", err)
		}
	}
}

func (a *Audit) census(ctx context.Context, save bool) []fleet.Zone {
	ctx, cancel := context.WithTimeout(ctx, censusTimeout)
	defer cancel()
	return a.fleet.Census(ctx, save)
}

// isSteady reports whether two censuses have every zone, and the same in each.
func (a *Audit) isSteady(last, now []fleet.Zone) bool {
	names := map[string]bool{}
	for _, z := range now {
		names[z.Name] = true
	}
	return len(names) == len(a.fleet.Map().Zones()) &&
		slices.EqualFunc(last, now, func(a, b fleet.Zone) bool { return a.Name == b.Name && slices.Equal(a.Objects, b.Objects) })
}

// pause fails if ctx ends, or a node has ended by itself.
func (a *Audit) pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return a.fleet.Err()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/kagami/kagami/internal/save"
	"github.com/kagami/kagami/netserver/cluster/internal/store"
	"github.com/kagami/kagami/transport"
)

const (
	// A whole cut follows so many cuts of changes, or changes of so many times its size.
	maxChangeCuts = 64
	changeRatio   = 8
	// slowCommit is how long a commit may take before handovers wait for it.
	slowCommit = 500 * time.Millisecond
	// maxWaiters bounds the calls of Checkpoint that wait for the next cut, as they do while storage is full.
	maxWaiters = 1 << 16
)

// checkpoints commits a zone's cuts, one at a time. Handovers and logouts share the next one.
type checkpoints struct {
	claim   *store.Claim
	tracker *save.Tracker
	writing sync.WaitGroup

	wanted  bool      // something waits for the next cut
	due     time.Time // for the next cut, whether or not it is wanted
	broken  bool      // the last capture failed, so the next waits until it is due
	started time.Time // of the commit in flight, or zero
	waiters []func(error)
	saving  []func(error) // those of the commit in flight

	cuts, wholeBytes, changeBytes int // since the last whole one, with it
}

func (z *Zone) initCheckpoints() {
	z.checkpoints.tracker = z.parts.Saves.NewTracker(z.selection())
}

func (z *Zone) selection() save.Selection { return save.Selection{Skip: z.config.Saves.Skip} }

// Checkpoint saves the zone after this tick. done runs on the zone's goroutine, with nil once all
// that has happened in the zone so far is durable. After an error that may or may not be so.
func (z *Zone) Checkpoint(done func(error)) {
	switch c := &z.checkpoints; {
	case done == nil:
		c.wanted = true
	case z.phase == closing:
		done(errStopped)
	case len(c.waiters) >= maxWaiters:
		done(fmt.Errorf("%w: %d calls of Checkpoint are waiting", transport.ErrFull, maxWaiters))
	default:
		c.wanted, c.waiters = true, append(c.waiters, done)
	}
}

// bringForward makes the next cut due within a time.
func (c *checkpoints) bringForward(within time.Duration) {
	if due := time.Now().Add(within); due.Before(c.due) {
		c.due = due
	}
}

// canCommit reports whether a handover would soon be committed.
func (c *checkpoints) canCommit(now time.Time) bool {
	return !c.broken && (c.started.IsZero() || now.Sub(c.started) < slowCommit)
}

func (z *Zone) advanceCheckpoints() {
	c, now := &z.checkpoints, time.Now()
	if !c.started.IsZero() {
		return
	}
	switch {
	case z.phase == emptying && z.isEmpty():
		z.phase = closing
		if snap, err := z.captureLast(); err != nil {
			z.cancel(err)
		} else {
			z.commit(snap, now)
		}
	case now.After(c.due) || c.wanted && !c.broken:
		c.due = now.Add(z.config.Checkpoint)
		snap, err := z.capture()
		if c.broken = err != nil; c.broken {
			z.term.node.stats.add(func(s *Stats) { s.CheckpointsFailed++ })
			z.logger.Error("kagami: cluster: a zone cannot be saved, so its handovers wait", "err", err)
			notify(&c.waiters, err)
			return
		}
		z.commit(snap, now)
	}
}

func (z *Zone) capture() (*save.Snapshot, error) {
	c := &z.checkpoints
	if err := z.parts.Saves.Host.Intact(); err != nil {
		return nil, err
	}
	if c.cuts == 0 || c.broken || c.cuts > maxChangeCuts || c.changeBytes > changeRatio*c.wholeBytes {
		return c.tracker.World()
	}
	return c.tracker.Changes()
}

// captureLast takes even what is never saved, if the zone goes on elsewhere at once.
func (z *Zone) captureLast() (*save.Snapshot, error) {
	saves, selection := z.parts.Saves, z.selection()
	if err := saves.Host.Intact(); err != nil {
		return nil, err
	}
	if z.move != nil {
		selection = save.Selection{Transient: true}
	}
	return saves.Capture(saves.Handles(), selection)
}

// ledger shares only bytes with the zone, and those never change.
func (z *Zone) ledger() store.Ledger {
	l := store.Ledger{Held: slices.Clone(z.arrivals.held), Sent: maps.Clone(z.outbox.sent), Received: maps.Clone(z.arrivals.received)}
	for _, e := range z.outbox.entries {
		l.Outbox = append(l.Outbox, e.Handover)
	}
	if z.move != nil {
		l.Held = append(l.Held, z.move.handovers()...)
	}
	z.listPlayers(&l)
	return l
}

// A leasedContext looks at the lease's clock whenever it is asked whether it has ended.
type leasedContext struct {
	context.Context
	term *term
}

func (c leasedContext) Err() error {
	c.term.checkClock()
	return c.Context.Err()
}

func (z *Zone) commit(snap *save.Snapshot, now time.Time) {
	c, ledger, entries, last := &z.checkpoints, z.ledger(), slices.Clone(z.outbox.entries), z.phase == closing
	c.started, c.wanted, c.saving, c.waiters = now, false, c.waiters, nil
	c.writing.Go(func() {
		ctx, whole := leasedContext{z.ctx, z.term}, !snap.IsChanges()
		size, err := c.claim.Commit(ctx, store.Cut{Ledger: ledger, Objects: snap.Bytes()}, whole)
		if err == nil && last {
			err = c.claim.Release(ctx)
		}
		took := time.Since(now)
		z.post(func() {
			if errors.Is(err, store.ErrConflict) {
				err = fmt.Errorf("%w: another node has taken the zone", ErrLeaseLost)
			}
			if err != nil {
				z.term.node.stats.add(func(s *Stats) { s.CheckpointsFailed++ })
				z.cancel(err)
				return
			}
			z.committed(whole, size, took)
			z.outbox.release(entries)
			z.arrivals.durable = ledger.Received
			if last {
				z.announceMove()
			}
			if notify(&c.saving, nil); last {
				z.cancel(errStopped)
			}
		})
	})
}

func (z *Zone) committed(whole bool, size int, took time.Duration) {
	c := &z.checkpoints
	if c.started, c.cuts, c.changeBytes = (time.Time{}), c.cuts+1, c.changeBytes+size; whole {
		c.cuts, c.wholeBytes, c.changeBytes = 1, size, 0
	}
	z.term.node.stats.add(func(s *Stats) {
		s.Checkpoints++
		s.CheckpointBytes += uint64(size)
		s.CheckpointTime += took
	})
	if took > slowCommit {
		z.warn("a checkpoint was slow", "bytes", size, "took", took)
	}
	z.logger.Debug("kagami: cluster: a checkpoint", "whole", whole, "bytes", size, "took", took)
}

func (z *Zone) failWaiters(cause error) {
	notify(&z.checkpoints.saving, cause)
	notify(&z.checkpoints.waiters, cause)
}

// notify empties a list of waiters, to which they may add.
func notify(list *[]func(error), outcome error) {
	waiters := *list
	*list = nil
	for _, done := range waiters {
		done(outcome)
	}
}

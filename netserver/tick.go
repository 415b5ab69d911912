package netserver

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Run ticks the server at its rate until ctx ends or [Server.Close] is called, then shuts it
// down and returns nil; or [ErrClosed], if Close came first.
// update, which may be nil, is the game's part of each tick. Its dt is
// always the same: an overloaded server slows down, and does not try to catch up.
func (s *Server) Run(ctx context.Context, update func(dt time.Duration)) error {
	if err := s.beginRun(); err != nil {
		return err
	}
	defer s.endRun()
	ticker := time.NewTicker(s.dt)
	defer ticker.Stop()
	for ctx.Err() == nil && s.Tick(update) == nil {
		select {
		case <-ticker.C:
		case <-ctx.Done():
		case <-s.inbox.stop:
		}
	}
	s.Close()
	s.shutDown()
	return nil
}

func (s *Server) beginRun() error {
	s.inbox.mu.Lock()
	defer s.inbox.mu.Unlock()
	switch {
	case s.inbox.shut:
		return ErrClosed
	case s.inbox.running:
		return errors.New("kagami: Run is already running")
	case s.ticking:
		return errors.New("kagami: Run was called from inside a tick")
	}
	s.inbox.running = true
	return nil
}

// endRun leaves the shutdown to Close if the game has panicked out of Run.
func (s *Server) endRun() {
	s.inbox.mu.Lock()
	defer s.inbox.mu.Unlock()
	s.inbox.running = false
}

// Tick plays one tick, for a game that has its own loop: it handles what has arrived, calls
// update unless that is nil, and sends each client its frame. Changes made between ticks go
// out with the next one. Call it Config.TickRate times a second.
//
// A panic in update, or in a callback that no client set off, reaches the caller, who may recover
// and tick again. Tick fails with [ErrClosed] after Close, and after a panic in an interest manager.
func (s *Server) Tick(update func(dt time.Duration)) error {
	switch {
	case s.inbox.isShut():
		return ErrClosed
	case s.broken:
		return fmt.Errorf("%w: an interest manager or a transport panicked, so it can only be closed", ErrClosed)
	case s.ticking:
		return errors.New("kagami: Tick was called from inside a tick")
	}
	s.steps(func() { s.play(update) }, func() {
		if s.inbox.isShut() {
			s.shutDown()
		}
	})
	return nil
}

func (s *Server) play(update func(dt time.Duration)) {
	s.ticking = true
	defer s.endPlay()
	clock, now := stopwatch{lap: time.Now()}, s.probe.Now()
	s.runJobs()
	if s.advanceTransfers(now); s.border != nil {
		s.border.BeginTick()
	}
	s.predictions.startTick()
	s.receive(now)
	s.predictions.stepOverdue()
	s.surveyLinks(now)
	s.handshakes.Advance(now, take(&s.inbox, &s.inbox.arrivals))
	s.removeClosed()
	clock.add(&clock.Receive)
	if update != nil {
		update(s.dt)
	}
	clock.add(&clock.Game)
	s.flush(&clock)
	s.freezeTransfers()
	s.removeClosed()
	clock.add(&clock.Game)
	s.stats.count(clock.Phases)
	s.publishStats()
}

func (s *Server) endPlay() {
	s.ticking = false
	s.abandonFlush()
}

// abandonFlush follows a flush that may have panicked. A panic while frames were being made has left
// the clients' baselines unknown, so there must be no other frame.
func (s *Server) abandonFlush() {
	if s.frozen {
		s.frozen, s.broken = false, true
		s.interest.Abandon()
	}
}

// flush turns what has changed into frames, and ends the tick.
func (s *Server) flush(clock *stopwatch) {
	if s.border != nil {
		s.border.EndUpdate()
	}
	s.queueReplies()
	s.checkScenes()
	s.prepareTransferFrames()
	s.predictions.report()
	s.frozen = true
	s.queries.refresh() // before encoding clears what tells an object that it is on their list
	s.objects.NoteTouched()
	unsettled, changed := s.replicator.Encode()
	if s.border != nil {
		s.border.SendFrames()
	}
	clock.add(&clock.Encode)
	s.interest.Settle(unsettled, changed)
	clock.add(&clock.Interest)
	s.replicator.Route()
	s.sightings.collect()
	s.output.sendFrames(s.probe.Now())
	s.replicator.EndTick()
	s.interest.Commit()
	s.queries.refresh() // they must forget the despawned objects before their handles are free
	s.objects.EndTick()
	s.frozen = false
	clock.add(&clock.Assemble)
	s.sightings.endTick()
}

// TickNumber returns the number of the tick in progress or, between ticks, of the next one.
// The first is 1.
func (s *Server) TickNumber() uint64 { return s.replicator.Tick() }

// Time returns the game's time at that tick: its number times the length of a tick.
// Clients count in the same time.
func (s *Server) Time() time.Duration { return time.Duration(s.TickNumber()) * s.dt }

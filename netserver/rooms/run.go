package rooms

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/netserver"
)

// Run runs the lobby on the caller's goroutine, and each room on one of its own, until ctx ends
// or [Server.Close] is called. It returns nil once all rooms and listeners are closed; or
// netserver.ErrClosed, if Close came first. update, which may be nil, is the game's part of each
// of the lobby's ticks. A panic in it closes the server, and then reaches the caller.
func (s *Server) Run(ctx context.Context, update func(dt time.Duration)) error {
	if err := s.begin(&s.running); err != nil {
		return err
	}
	defer s.shutDown()
	return s.Lobby.Run(ctx, func(dt time.Duration) {
		s.update(update, dt)
		for _, r := range s.ticked {
			s.rooms.Go(r.run)
		}
		s.ticked = nil
	})
}

// Tick plays one tick of the lobby and then one of each room, all on the caller's goroutine. It is
// for a game that has its own loop: call it at the rooms' tick rate. It fails with
// netserver.ErrClosed once the server is closed.
func (s *Server) Tick(update func(dt time.Duration)) error {
	if err := s.begin(&s.ticking); err != nil {
		return err
	}
	defer s.endTick()
	if err := s.Lobby.Tick(func(dt time.Duration) { s.update(update, dt) }); err != nil {
		s.Close()
		return err
	}
	for _, r := range s.ticked {
		r.tick()
	}
	s.ticked = slices.DeleteFunc(s.ticked, func(r *Room) bool { return r.finished })
	return nil
}

func (s *Server) update(update func(dt time.Duration), dt time.Duration) {
	s.directory.expire()
	if s.isClosed() {
		s.Lobby.Close()
		return
	}
	if s.node != nil {
		defer s.node.update()
	}
	if update != nil {
		update(dt)
	}
}

func (s *Server) begin(driving *bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return netserver.ErrClosed
	case s.running || s.ticking:
		return errors.New("kagami: rooms: Run or Tick is already running")
	}
	*driving = true
	return nil
}

func (s *Server) endTick() {
	s.mu.Lock()
	closed := s.closed
	s.ticking = false
	s.mu.Unlock()
	if closed {
		s.shutDown()
	}
}

func (s *Server) isClosed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closed
}

// Close closes the lobby, then every room, and then the listeners. Clients get
// transport.ErrShutdown, and the rooms' disconnect, despawn and dispose callbacks run.
//
// Called during a [Server.Tick], it takes effect at its end. While [Server.Run] is running, any
// goroutine may call it, and it is Run that returns when all is done.
func (s *Server) Close() {
	s.mu.Lock()
	idle := !s.closed && !s.running && !s.ticking
	s.closed = true
	s.mu.Unlock()
	if idle {
		s.shutDown()
	}
}

func (s *Server) shutDown() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	panics.Steps(s.config.Lobby.Logger, s.Lobby.Close, s.closeRooms, s.router.Close)
	if s.node != nil {
		s.node.leave()
	}
}

func (s *Server) closeRooms() {
	for _, r := range s.Rooms() {
		r.Close()
	}
	for _, r := range s.ticked {
		r.finish()
	}
	s.ticked = nil
	s.rooms.Wait()
}

package netserver

import (
	"context"

	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/transport"
)

// Close shuts the server down. Clients get a last frame and then transport.ErrShutdown,
// the disconnect and despawn callbacks run, and the listeners are closed once they have
// delivered that, or a bounded time has passed.
//
// Called during a tick, it takes effect at the end of the tick. While [Server.Run] is
// running, any goroutine may call it, and it is Run that returns when all is done.
func (s *Server) Close() {
	if running := s.inbox.close(); !running && !s.ticking {
		s.shutDown()
	}
}

// Shutdown is [Server.Close] that stops waiting for dead or slow links when ctx ends. It then
// drops them, with what they had queued, and returns ctx's error.
//
// While [Server.Run] is running, call it from another goroutine and not from a callback: it
// waits until Run has shut the server down. Called during a [Server.Tick], it returns nil at
// once, and ctx must outlast the tick.
func (s *Server) Shutdown(ctx context.Context) error {
	stop := context.AfterFunc(ctx, s.inbox.giveUp)
	if running := s.inbox.close(); !running {
		if s.ticking && !s.closed {
			return nil // the tick ends with the shutdown, which ctx still bounds
		}
		s.shutDown()
	} else {
		select {
		case <-s.inbox.done:
		case <-ctx.Done():
		}
	}
	if stop() {
		return nil
	}
	return ctx.Err()
}

func (s *Server) shutDown() {
	if s.closed {
		return
	}
	s.ticking = true
	s.steps(
		s.runJobs,
		func() {
			if !s.broken {
				s.flush(&stopwatch{})
			}
		},
		s.abortTransfers,
		s.closeConns,
		s.endTransfers,
		s.sightings.endWatchers,
		s.despawnAll,
		s.interest.Close,
		s.pool.Stop,
		s.closeListeners,
		s.publishStats,
		func() { close(s.inbox.done) },
	)
}

func (s *Server) closeConns() {
	s.abandonFlush()
	s.closed = true
	reason := &transport.CloseError{Reason: transport.ErrShutdown}
	if s.broken {
		reason.Reason = transport.ErrInternal
	}
	s.handshakes.RefuseAll(reason)
	for _, link := range take(&s.inbox, &s.inbox.arrivals) {
		link.Close(reason)
	}
	for _, c := range s.conns.list {
		c.end(reason, false)
	}
	s.removeClosed()
}

func (s *Server) despawnAll() {
	var next int32
	panics.Drain(s.config.Logger, func() bool {
		if int(next) == len(s.objects.Entities) {
			return false
		}
		next++
		s.despawn(next-1, wire.Unspawned)
		return true
	})
}

package netserver

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/transport"
)

// An inbox is the part of a server that other goroutines reach.
type inbox struct {
	mu        sync.Mutex
	jobs      []func()
	arrivals  []transport.Conn
	replies   []reply
	listeners []transport.Listener
	stats     Stats
	running   bool // Run is driving the server
	shut      bool // nothing more comes in

	stop chan struct{} // closed once it is shut
	done chan struct{} // closed once the server has shut down
	// patience ends when a Shutdown's context does.
	patience   context.Context
	giveUp     context.CancelFunc
	hasReplies atomic.Bool
	accepting  sync.WaitGroup
}

func (in *inbox) init() {
	in.stop, in.done = make(chan struct{}), make(chan struct{})
	in.patience, in.giveUp = context.WithCancel(context.Background())
}

// take empties one of the inbox's lists.
func take[T any](in *inbox, list *[]T) (items []T) {
	in.mu.Lock()
	defer in.mu.Unlock()
	items, *list = *list, nil
	return items
}

// close shuts the inbox, and reports whether Run is driving the server.
func (in *inbox) close() (running bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if !in.shut {
		in.shut = true
		close(in.stop)
	}
	return in.running
}

func (in *inbox) isShut() bool {
	select {
	case <-in.stop:
		return true
	default:
		return false
	}
}

func (in *inbox) addReply(r reply) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.replies = append(in.replies, r)
	in.hasReplies.Store(true)
}

func (in *inbox) takeReplies() []reply {
	if !in.hasReplies.Load() {
		return nil
	}
	in.hasReplies.Store(false)
	return take(in, &in.replies)
}

// Do runs f on the server's goroutine, at the start of the next tick or else at shutdown.
// Any goroutine may call it. It does not wait; it fails with [ErrClosed], or f will run.
func (s *Server) Do(f func()) error {
	s.inbox.mu.Lock()
	defer s.inbox.mu.Unlock()
	if s.inbox.shut {
		return ErrClosed
	}
	s.inbox.jobs = append(s.inbox.jobs, f)
	return nil
}

func (s *Server) runJobs() {
	panics.Each(s.config.Logger, take(&s.inbox, &s.inbox.jobs), func(job func()) { job() })
}

package netserver

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kagami/kagami/internal/aoi"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/internal/workers"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/transport"
)

// A Server is one authoritative world.
type Server struct {
	config  Config
	catalog *registry.Catalog
	welcome wire.Welcome
	dt      time.Duration
	started time.Time
	scene   string // of new connections

	tick     uint64 // the one in progress, or the next
	ticking  bool
	standing bool // the world stands still, while frames are made
	broken   bool // a panic interrupted that
	closed   bool

	world state.World
	sight *aoi.World
	objects
	callbacks
	handlers
	outbox
	pipeline

	conns, pending, closing []*Conn
	lastConnID              uint64
	logins                  atomic.Int64
	loginsDone              sync.WaitGroup
	spareHandles            spares[int32]
	spareConns              spares[*Conn]

	stats Stats
	meter meter
	door  door
}

// A door is the part of a server that other goroutines reach.
type door struct {
	sync.Mutex
	jobs      []func()
	arrivals  []transport.Conn
	listeners []transport.Listener
	stats     Stats
	running   bool // Run is driving the server
	shut      bool // nothing more comes in
	stop      chan struct{}
	accepting sync.WaitGroup

	replies    []reply
	hasReplies atomic.Bool
}

// New returns a server with no objects and no connections, and freezes the schema.
func New(schema *message.Schema, config Config) (*Server, error) {
	if err := config.settle(); err != nil {
		return nil, err
	}
	catalog, err := (*registry.Registry)(schema).Freeze()
	if err != nil {
		return nil, err
	}
	s := &Server{config: config, catalog: catalog, dt: time.Second / time.Duration(config.TickRate), started: time.Now(), tick: 1}
	s.pool = workers.New(config.Workers)
	if s.sight, err = aoi.NewWorld(config.Interest, s.pool); err != nil {
		s.pool.Stop()
		return nil, fmt.Errorf("kagami: Config.Interest: %w", err)
	}
	s.world = state.World{Plane: state.Plane(config.Plane), Quantum: config.Quantum, Written: s.overrule}
	s.welcome = wire.Welcome{TickRate: config.TickRate, Plane: uint8(config.Plane), Quantum: config.Quantum, InputBytes: config.Limits.MessageBytes}
	for _, t := range catalog.Types {
		s.welcome.Types = append(s.welcome.Types, t.Spec())
		s.teamFields = s.teamFields || t.Audiences&wire.AccessTeam != 0
	}
	for _, m := range catalog.Messages {
		s.welcome.Messages = append(s.welcome.Messages, m.Name)
	}
	s.byID, s.byType = map[uint64]int32{}, make([][]int32, len(catalog.Types))
	s.byMessage = make([]messageHandlers, len(catalog.Messages))
	s.door.stop = make(chan struct{})
	s.startPipeline()
	return s, nil
}

// Do runs f on the server's goroutine, at the start of the next tick or else at shutdown.
// Any goroutine may call it. It does not wait; it fails with [ErrClosed], or f will run.
func (s *Server) Do(f func()) error {
	s.door.Lock()
	defer s.door.Unlock()
	if s.door.shut {
		return ErrClosed
	}
	s.door.jobs = append(s.door.jobs, f)
	return nil
}

func (s *Server) runJobs() {
	s.door.Lock()
	jobs := s.door.jobs
	s.door.jobs = nil
	s.door.Unlock()
	for _, f := range jobs {
		f()
	}
}

// Close shuts the server down. Clients get a last frame and then transport.ErrShutdown,
// the disconnect and despawn callbacks run, and the listeners are closed once they have
// delivered that, or a bounded time has passed.
//
// Called during a tick, it takes effect at the end of the tick. While [Server.Run] is
// running, any goroutine may call it, and it is Run that returns when all is done.
func (s *Server) Close() {
	s.door.Lock()
	running, first := s.door.running, !s.door.shut
	s.door.shut = true
	s.door.Unlock()
	if first {
		close(s.door.stop)
	}
	if !running && !s.ticking {
		s.shutDown()
	}
}

func (s *Server) closeWanted() bool {
	select {
	case <-s.door.stop:
		return true
	default:
		return false
	}
}

func (s *Server) shutDown() {
	if s.closed {
		return
	}
	s.ticking = true
	s.runJobs()
	reason := &transport.CloseError{Reason: transport.ErrShutdown}
	if s.broken {
		reason.Reason = transport.ErrInternal
	} else {
		s.flush(&stopwatch{})
	}
	s.closed = true
	s.turnAwayAll(reason)
	for _, c := range s.conns {
		c.end(reason, false)
	}
	s.reap()
	s.dismissWatchers()
	for h := range s.entities {
		s.despawn(int32(h), wire.Unspawned)
	}
	s.sight.Close()
	s.pool.Stop()
	s.closeListeners()
	s.publishStats()
}

// changeable reports why the world cannot be changed now.
func (s *Server) changeable() error {
	switch {
	case s.closed:
		return ErrClosed
	case s.standing:
		return errStandingStill
	}
	return nil
}

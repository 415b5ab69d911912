package netserver

import (
	"fmt"
	"net"
	"time"

	"golang.org/x/time/rate"

	"github.com/kagami/kagami/internal/aoi"
	"github.com/kagami/kagami/internal/ghost"
	"github.com/kagami/kagami/internal/handshake"
	"github.com/kagami/kagami/internal/history"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/panics"
	"github.com/kagami/kagami/internal/places"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/replication"
	"github.com/kagami/kagami/internal/save"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
	"github.com/kagami/kagami/internal/workers"
	"github.com/kagami/kagami/message"
)

// A Server is one authoritative world.
type Server struct {
	probe probe.Parts // first, where the sub-packages look for it

	config  Config
	catalog *registry.Catalog
	welcome wire.Welcome
	dt      time.Duration
	started time.Time
	scene   string // of new connections
	// inputsPerTick is how many of one client's inputs a tick handles.
	inputsPerTick  int
	readied        int    // connections, since the tick began
	connsElsewhere uint64 // that were ever made

	ticking bool
	frozen  bool // the world cannot change, while frames are made
	broken  bool // a panic interrupted that
	closed  bool

	// The parts, in the order in which a tick's data flows through them.
	inbox       inbox
	handshakes  *handshake.Queue
	conns       connList
	tickets     tickets
	transfers   transfers
	links       linkSurvey
	decoding    decoding
	handlers    handlers
	predictions predictions
	objects     *objects.Table
	interest    *aoi.World
	replicator  *replication.Replicator
	output      output
	saves       *save.World
	history     *history.History // nil until KeepHistory
	border      *ghost.Border    // nil unless the server is a zone

	callbacks connCallbacks
	events    objectEvents
	sightings sightings
	viewers   map[int32][]*Conn // who has an object as a viewpoint, besides as a player
	queries   queries
	pool      *workers.Pool
	stats     Stats
	logLimit  *rate.Limiter
}

// New returns a server with no objects and no connections, and freezes the schema.
func New(schema *message.Schema, config Config) (*Server, error) {
	if err := config.settle(); err != nil {
		return nil, err
	}
	bands, err := config.bands()
	if err != nil {
		return nil, err
	}
	catalog, err := (*registry.Registry)(schema).Freeze()
	if err != nil {
		return nil, err
	}
	s := &Server{
		config: config, catalog: catalog, welcome: newWelcome(catalog, &config),
		dt: time.Second / time.Duration(config.TickRate), started: time.Now(),
		pool: workers.New(config.Workers), viewers: map[int32][]*Conn{}, logLimit: newLogLimit(logRatePerServer),
	}
	if s.interest, err = aoi.NewWorld(config.Interest, s.pool); err != nil {
		s.pool.Stop()
		return nil, fmt.Errorf("kagami: Config.Interest: %w", err)
	}
	s.interest.SetLogger(config.Logger)
	s.objects = objects.NewTable(catalog, state.World{Plane: state.Plane(config.Plane), Quantum: config.Quantum, Logger: config.Logger})
	if config.IDs != (IDRange{}) {
		if err := s.SetIDs(config.IDs); err != nil {
			s.pool.Stop()
			return nil, fmt.Errorf("%w, in Config.IDs", err)
		}
	}
	s.replicator = replication.New(replication.Config{
		Catalog: catalog, Objects: s.objects, Interest: s.interest, Workers: s.pool, TickRate: config.TickRate, Logger: config.Logger,
	})
	s.replicator.SetBands(bands)
	s.objects.World.Written = s.written
	s.replicator.SetSpawnLimit(config.SpawnsPerTick)
	s.handshakes = s.newHandshakes()
	s.saves = save.NewWorld(save.Config{Host: saveHost{s}, Catalog: catalog, Objects: s.objects, Replicator: s.replicator, Version: config.Version, Tick: s.dt})
	s.probe = probe.Parts{Objects: s.objects, Interest: s.interest, Replicator: s.replicator, Handshakes: s.handshakes, Saves: s.saves, Now: time.Now}
	s.probe.Host, s.probe.Started = zoneHost{s}, s.started
	s.probe.ConnElsewhere = func(session any, addr net.Addr) any { return s.connElsewhere(session, addr) }
	s.probe.Break = func() { s.broken = true }
	s.probe.StartGhosts = s.startGhosts

	s.inbox.init()
	s.conns.byID, s.conns.byAddress = map[uint64]*Conn{}, map[places.Key]int{}
	s.tickets = newTickets()
	s.handlers.byMessage = make([]messageHandlers, len(catalog.Messages))
	s.inputsPerTick = 1 + max(config.Limits.InputRate/4, 2*config.Limits.InputRate/config.TickRate)
	s.decoding = newDecoding(s.dt)
	s.output.init(s)
	s.events = objectEvents{objects: s.objects, logger: config.Logger}
	s.sightings = sightings{objects: s.objects, interest: s.interest, conns: &s.conns, logger: config.Logger, byViewpoint: map[int32][]*watcher{}}
	s.queries = queries{objects: s.objects, interest: s.interest}
	return s, nil
}

// changeable reports why the world cannot be changed now.
func (s *Server) changeable() error {
	switch {
	case s.closed:
		return ErrClosed
	case s.frozen:
		return errFrozen
	}
	return nil
}

// steps runs all of its arguments in order, even if game code panics in one. The panic then goes on.
func (s *Server) steps(list ...func()) { panics.Steps(s.config.Logger, list...) }

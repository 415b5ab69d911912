package rooms

import (
	"fmt"
	"iter"
	"strings"
	"sync"
	"time"

	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/internal/roomwire"
	"github.com/kagami/kagami/message"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/internal/router"
	"github.com/kagami/kagami/transport"
)

// A Server is a lobby and its rooms.
type Server struct {
	// Lobby is the server that clients log in to, and stay connected to while they play. The game
	// may add handlers and objects of its own, such as a chat. Do not run, tick or close it directly.
	Lobby *netserver.Server

	config    Config
	schema    *message.Schema
	router    *router.Router
	directory *directory
	guesses   guesses
	node      *node // nil outside a cluster

	// These belong to the lobby's goroutine.
	visitors map[*netserver.Conn]*visitor
	parties  map[string]*party // by code
	requests *buckets[user]
	ticked   []*Room // the rooms that have no goroutine

	mu      sync.Mutex
	running bool // Run is driving the lobby
	ticking bool // Tick is
	closed  bool

	rooms sync.WaitGroup
}

// New returns a lobby with no rooms, and freezes the schema.
func New(schema *message.Schema, config Config) (*Server, error) {
	if err := config.settle(); err != nil {
		return nil, err
	}
	schema, err := roomwire.Extend(schema)
	if err != nil {
		return nil, err
	}
	if err := tryRooms(schema, config.Room, &config.Limits); err != nil {
		return nil, fmt.Errorf("kagami: rooms: Config.Room: %w", err)
	}
	s := &Server{
		config: config, schema: schema, guesses: newGuesses(),
		visitors: map[*netserver.Conn]*visitor{}, parties: map[string]*party{},
		requests: newBuckets[user](float64(config.Limits.RequestRate), 5*config.Limits.RequestRate),
	}
	s.router = router.New(config.Lobby.Limits, config.Lobby.Logger, s.route)
	s.directory = newDirectory(config.Limits, config.Lobby.Limits.ConnectionsPerAddress, s.now)
	if s.Lobby, err = netserver.New(schema, config.Lobby); err != nil {
		return nil, fmt.Errorf("kagami: rooms: Config.Lobby: %w", err)
	}
	probe.Of(s.Lobby).LinkRooms = s.link
	s.handleRequests()
	return s, nil
}

// tryRooms checks the settings on two servers at once, since an Interest may allow only one.
func tryRooms(schema *message.Schema, settings Settings, limits *Limits) error {
	if err := settings.settle(limits); err != nil {
		return err
	}
	first, err := netserver.New(schema, settings.Server)
	if err != nil {
		return err
	}
	defer first.Close()
	second, err := netserver.New(schema, settings.Server)
	if err != nil {
		return fmt.Errorf("%w: make one for each room in Config.Configure", err)
	}
	second.Close()
	return nil
}

func (s *Server) now() time.Time { return probe.Of(s.Lobby).Now() }

// Accept takes the connections of a listener from now on, for the lobby and all rooms, and closes
// it when the server closes. It returns at once. Any goroutine may call it.
func (s *Server) Accept(listener transport.Listener) { s.router.Accept(listener) }

func (s *Server) route(route string) *netserver.Server {
	id, ok := strings.CutPrefix(route, roomwire.RoutePrefix)
	if !ok {
		return s.Lobby
	}
	if r := s.Room(id); r != nil {
		return r.Server
	}
	return nil
}

// Room returns the room with that id, or nil. Any goroutine may call it, and then the room's Do.
// In a cluster, it and [Server.Rooms] know this node's rooms only.
func (s *Server) Room(id string) *Room {
	s.directory.mu.Lock()
	defer s.directory.mu.Unlock()
	if e := s.directory.byID[id]; e != nil {
		return e.room
	}
	return nil
}

// Rooms returns all rooms, oldest first. Any goroutine may call it.
func (s *Server) Rooms() (all []*Room) {
	s.directory.mu.Lock()
	defer s.directory.mu.Unlock()
	for _, e := range s.directory.rooms {
		if e.room != nil {
			all = append(all, e.room)
		}
	}
	return all
}

// Servers yields the lobby as "lobby", and then each room as "room/" and its id, oldest first.
// Each loop over it finds the rooms of that moment, so it can be given to inspector.NewMulti.
// Any goroutine may use it.
func (s *Server) Servers() iter.Seq2[string, *netserver.Server] {
	return func(yield func(string, *netserver.Server) bool) {
		if !yield("lobby", s.Lobby) {
			return
		}
		for _, r := range s.Rooms() {
			if !yield("room/"+r.id, r.Server) {
				return
			}
		}
	}
}

// IsDraining reports whether this is a node of a cluster that is being drained. That waits for the
// rooms to end, so close one rather than reopen it. Any goroutine may call it.
func (s *Server) IsDraining() bool {
	s.directory.mu.Lock()
	defer s.directory.mu.Unlock()
	return s.directory.draining
}

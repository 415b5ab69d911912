package save

import (
	"errors"
	"math/rand/v2"
	"time"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/registry"
	"github.com/kagami/kagami/internal/replication"
)

// The errors that netserver/snapshot exports.
var (
	ErrForeign   = errors.New("kagami: this is not a snapshot")
	ErrTruncated = errors.New("kagami: the snapshot is cut off")
	ErrDamaged   = errors.New("kagami: the snapshot is damaged")
	ErrNewer     = errors.New("kagami: the snapshot was written by a newer version of Kagami")
	ErrSchema    = errors.New("kagami: the snapshot does not fit the schema")
	ErrCollision = errors.New("kagami: a netId of the snapshot is taken")
	ErrSequence  = errors.New("kagami: these changes do not follow that snapshot")
)

// A Conn is a *netserver.Conn.
type Conn interface{ ID() uint64 }

// A Host is the server around a World. Connections go by their IDs.
type Host interface {
	// Intact says why the whole world cannot be captured now, and Changeable why nothing can be spawned.
	Intact() error
	Changeable() error
	// IDOf refuses a connection of another server.
	IDOf(Conn) (uint64, error)
	PlayerOf(conn uint64) (int32, error)
	// IsViewpoint reports whether an object was added as a viewpoint of its owner.
	IsViewpoint(h int32) bool
	// CheckSeat says why a connection cannot be given a player.
	CheckSeat(conn uint64) error
	// Insert spawns an object that has passed CheckAttach, and runs no callback. It takes the place of
	// a ghost with that netId.
	Insert(o identity.Object, id uint64) int32
	// Announce fills a checked seat, and then runs the callbacks.
	Announce(spawned []int32, seat Seat)
}

// A Seat is the handles that a connection is given. Its zero value gives nothing.
type Seat struct {
	Conn              uint64
	Player            int32
	Owned, Viewpoints []int32 // the player is among the owned
}

// Config is what a World works with.
type Config struct {
	Host       Host
	Catalog    *registry.Catalog
	Objects    *objects.Table
	Replicator *replication.Replicator
	Version    string // the game's
	Tick       time.Duration
}

// A World captures and loads the objects of one server, on that server's goroutine.
type World struct {
	Config
	// Arrivals is how the players that transfers bring are loaded.
	Arrivals Options
	// run tells this server from every other, an earlier one with the same range included.
	run uint64
}

// NewWorld returns the World of a new server.
func NewWorld(c Config) *World { return &World{Config: c, run: rand.Uint64()} }

// sharesIDs reports whether each netId of a snapshot stands for the same object here, if for any.
func (w *World) sharesIDs(s *Snapshot) bool {
	return s.run == w.run || s.ranged && w.Objects.IDs.Apart(s.idRange)
}

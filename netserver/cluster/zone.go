package cluster

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/kagami/kagami/internal/ghost"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/netserver"
)

// A phase is how far one instance of a zone has come.
type phase uint8

const (
	standingBy phase = iota // it has no objects, and does not hold the zone yet
	running
	settling  // it is about to move, so it starts no handover or login, and lets those under way end
	gathering // its clients dial the standby
	emptying  // its connections end
	closing   // its last cut is being committed, and nothing may change
)

// errStopped is the cause of a zone's end, if all is well.
var errStopped = fmt.Errorf("%w: the zone has stopped on this node", netserver.ErrClosed)

// A Zone is the server of one area, for as long as one node runs it. It belongs to Config.Setup, and
// then to a goroutine of its own; from elsewhere, use its Do. The node ticks it, so do not call
// its Run, Tick, Close, Shutdown, Accept, Host or SetIDs.
type Zone struct {
	*netserver.Server

	area     Area
	term     *term
	config   *Config
	instance string // its own address on the bus
	parts    *probe.Parts
	border   *ghost.Border
	logger   *slog.Logger
	logLimit *rate.Limiter
	settings netserver.Config

	ctx    context.Context
	cancel context.CancelCauseFunc
	mail   mailbox
	ended  chan struct{} // closed once the node has let go of it
	// claimed says that this instance holds the zone, and started that it has restored it.
	claimed, started atomic.Bool

	phase       phase
	standsUntil time.Time
	reserving   bool // more netIds
	checkpoints checkpoints
	players     players
	crossings   crossings
	outbox      outbox
	arrivals    arrivals
	move        *move // nil unless it is moving to another node
	handlers    map[string]func(letter) error
	reported    ghost.Stats

	onCreate []func() error
	onUpdate []func(time.Duration)
}

// Area returns the zone's name and place.
func (z *Zone) Area() Area { return z.area }

// Node returns the node that runs the zone.
func (z *Zone) Node() *Node { return z.term.node }

// OnCreate adds a callback for a zone that storage has nothing of: the place to spawn its first
// objects. At every other start they are restored. For an error, see [Node.Run].
func (z *Zone) OnCreate(callback func() error) { z.onCreate = append(z.onCreate, callback) }

// OnUpdate adds the game's part of each tick.
func (z *Zone) OnUpdate(update func(dt time.Duration)) { z.onUpdate = append(z.onUpdate, update) }

// warn logs what another node or a client can make happen often.
func (z *Zone) warn(text string, attributes ...any) {
	if z.logLimit.Allow() {
		z.logger.Warn("kagami: cluster: "+text, attributes...)
	}
}

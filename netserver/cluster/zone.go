package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/kagami/kagami/identity"
	"github.com/kagami/kagami/internal/ghost"
	"github.com/kagami/kagami/internal/objects"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/cluster/internal/bus"
	"github.com/kagami/kagami/netserver/snapshot"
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

// idsPerRange lasts a zone for weeks, and allows two million starts of a zone.
const idsPerRange = 1 << 32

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

func rangeOf(ids objects.Span) netserver.IDRange {
	return netserver.IDRange{First: identity.NetID(ids.First), Last: identity.NetID(ids.Last)}
}

func (t *term) newZone(name string) (*Zone, error) {
	n, index := t.node, t.node.layout.index(name)
	if index < 0 {
		return nil, fmt.Errorf("Config.Zones has no zone %q", name) //nolint:staticcheck // a field's name
	}
	ids, err := t.store.ReserveIDs(t.ctx, idsPerRange)
	if err != nil {
		return nil, err
	}
	z := &Zone{
		area: n.layout[index], term: t, config: &n.config, instance: "instance." + rand.Text(), settings: n.config.Server,
		logLimit: rate.NewLimiter(1, 20), mail: mailbox{wake: newSignal()}, ended: make(chan struct{}), standsUntil: time.Now().Add(standbyTime),
	}
	if n.config.Configure != nil {
		n.config.Configure(z.area, &z.settings)
	}
	z.logger = cmp.Or(z.settings.Logger, n.logger).With("node", t.id, "zone", name)
	z.settings.IDs, z.settings.Authenticate, z.settings.Logger = rangeOf(ids), nil, z.logger
	if z.Server, err = netserver.New(n.schema, z.settings); err != nil {
		return nil, err
	}
	z.ctx, z.cancel = context.WithCancelCause(t.ctx)
	if err := z.setUp(index); err != nil {
		z.cancel(err)
		z.Close()
		return nil, err
	}
	return z, nil
}

// setUp adds the zone's own callbacks before the game's.
func (z *Zone) setUp(index int) error {
	c := z.config
	z.parts = probe.Of(z.Server)
	z.border = z.parts.StartGhosts(ghost.Config{
		Zones: z.term.node.ghostZones, Self: index, Address: z.instance, Range: c.GhostRange, Margin: c.Margin,
		Send: func(address string, payload []byte) { _ = z.term.bus.Send(address, kindGhosts, payload) }, // links mend a loss
	})
	snapshot.New(z.Server, snapshot.Config{Migrate: c.Saves.Migrate, Types: c.Saves.Types, Transfers: true})
	z.initCheckpoints()
	z.initPlayers()
	z.initCrossings()
	if c.Setup != nil {
		if err := c.Setup(z); err != nil {
			return fmt.Errorf("Config.Setup: %w", err) //nolint:staticcheck // a field's name
		}
	}
	if z.parts.Objects.Len() > 0 {
		return errors.New("Config.Setup has spawned objects, which every restart would add again: spawn them in OnCreate") //nolint:staticcheck // a field's name
	}
	return z.term.bus.Listen(z.ctx, z.instance, z.enqueue)
}

// enqueue takes a message on any goroutine.
func (z *Zone) enqueue(m bus.Message) {
	z.mail.postSized(len(m.Body)+mailOverhead, func() {
		if z.phase != closing && z.alive() {
			z.receive(m)
		}
	})
}

// post runs a job on the zone's goroutine, unless the zone has ended by then.
func (z *Zone) post(job func()) {
	z.mail.post(func() {
		if z.alive() {
			job()
		}
	})
}

func (z *Zone) alive() bool {
	z.term.checkClock()
	return z.ctx.Err() == nil
}

// run is the zone's goroutine. Messages are handled as they come, so that a handover does not wait
// for a tick at each of its steps.
func (z *Zone) run() {
	ticker := time.NewTicker(z.parts.Saves.Tick)
	defer ticker.Stop()
	for z.alive() {
		select {
		case <-ticker.C:
			z.readMail(false)
			z.tick()
		case <-z.mail.wake:
			z.readMail(false)
		case <-z.ctx.Done():
		}
		if z.phase != standingBy && z.phase != closing && z.alive() {
			z.advanceCheckpoints()
			z.advanceOutbox()
		}
	}
	z.readMail(true)
	z.end(context.Cause(z.ctx))
}

func (z *Zone) readMail(last bool) {
	for _, job := range z.mail.take(last) {
		job()
	}
}

func (z *Zone) tick() {
	if z.phase == closing || !z.alive() {
		return
	}
	if err := z.Tick(z.update); err != nil {
		z.cancel(err)
		return
	}
	now := time.Now()
	switch z.phase {
	case standingBy:
		if !z.claimed.Load() && now.After(z.standsUntil) {
			z.cancel(errStopped)
		}
		return
	case running:
		z.findCrossings(now)
	default:
		z.advanceMove(now)
	}
	z.sweepPlayers(now)
	z.outbox.sweep()
	z.expireArrivals(now)
	z.reserveIDs()
	z.reportGhosts(z.border.Stats())
}

func (z *Zone) update(dt time.Duration) {
	if z.phase != standingBy {
		z.seatLatePlayers()
		for _, update := range z.onUpdate {
			update(dt)
		}
	}
}

func (z *Zone) receive(m bus.Message) {
	switch m.Kind {
	case kindGhosts:
		if err := z.border.Receive(m.Body); err != nil {
			z.warn("a link to another zone", "err", err)
		}
	case kindDismiss:
		if !z.claimed.Load() {
			z.cancel(errStopped)
		}
	case kindTransfer:
		z.receiveTransfer(m)
	case kindOffer:
		decoded(z, m, z.receiveOffer)
	case kindDelivery:
		decoded(z, m, z.receiveDelivery)
	case kindLogin:
		decoded(z, m, z.receiveLogin)
	case kindToZone, kindToPlayer, kindToAll:
		decoded(z, m, z.receiveLetter)
	}
}

// reserveIDs takes the next range long before it is needed, since NATS may be away by then.
func (z *Zone) reserveIDs() {
	if z.reserving || z.IDsLeft() > idsPerRange/8 {
		return
	}
	z.reserving = true
	go func() {
		ids, err := z.term.store.ReserveIDs(z.ctx, idsPerRange)
		z.post(func() {
			if err == nil {
				err = z.SetIDs(rangeOf(ids))
			}
			if z.reserving = err != nil; err != nil {
				z.logger.Error("kagami: cluster: reserving more netIds", "err", err)
			}
		})
	}()
}

// end closes the server. Nothing that happens from here on is saved.
func (z *Zone) end(cause error) {
	if errors.Is(cause, errStopped) {
		z.logger.Info("kagami: cluster: a zone has stopped")
	} else {
		z.logger.Error("kagami: cluster: a zone has stopped without saving", "err", cause)
	}
	z.phase = closing
	z.failWaiters(cause)
	z.Close()
	last := z.reported
	last.Ghosts = 0
	z.reportGhosts(last)
	if claim := z.checkpoints.claim; claim != nil && !errors.Is(cause, errStopped) {
		z.checkpoints.writing.Wait()
		_ = claim.Release(z.term.ctx) // or else it is free when the lease ends
	}
}

// warn logs what another node or a client can make happen often.
func (z *Zone) warn(text string, attributes ...any) {
	if z.logLimit.Allow() {
		z.logger.Warn("kagami: cluster: "+text, attributes...)
	}
}

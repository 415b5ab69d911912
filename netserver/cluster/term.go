package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kagami/kagami/netserver/cluster/internal/bus"
	"github.com/kagami/kagami/netserver/cluster/internal/store"
)

// renewalsPerLease is how often a lease is renewed in its own length. A node gives its lease up one
// such period early, which allows for clocks that run at different speeds.
const renewalsPerLease = 10

// ErrLeaseLost says that a zone has stopped because its node could not renew its lease, or another
// node has taken the zone.
var ErrLeaseLost = errors.New("kagami: cluster: the lease is lost")

// A term is a node's time under one lease. Each has another ID.
type term struct {
	node   *Node
	id     string
	store  *store.Store
	bus    *bus.Bus
	logger *slog.Logger

	view      view
	vacancies vacancies

	ctx    context.Context // ends with the lease
	cancel context.CancelCauseFunc
	began  time.Time
	until  atomic.Int64 // the time from began at which the lease ends
	period time.Duration

	changed, reconsider signal     // what the lease should say; what this node should run
	failure             chan error // the first error that ends Run

	mu       sync.Mutex
	zones    map[string]*Zone
	stopping bool
	starting sync.Mutex // is held while a zone is made
	running  sync.WaitGroup
}

// A signal wakes one goroutine, and never waits.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func (n *Node) newTerm(life context.Context, s *store.Store, b *bus.Bus) *term {
	t := &term{
		node: n, id: rand.Text()[:16], store: s, bus: b, began: time.Now(), period: n.config.Lease / renewalsPerLease,
		view:      view{lease: n.config.Lease, nodes: map[string]sighting{}},
		vacancies: vacancies{patience: overdueLeases * n.config.Lease, zones: map[string]vacancy{}},
		changed:   newSignal(), reconsider: newSignal(), failure: make(chan error, 1), zones: map[string]*Zone{},
	}
	t.logger = n.logger.With("node", t.id)
	t.ctx, t.cancel = context.WithCancelCause(life)
	return t
}

// run returns when the lease is lost or stop ends, and nil unless the node must not go on.
func (t *term) run(stop context.Context) error {
	defer t.cancel(nil)
	lease := t.store.NewLease()
	first, cancel := context.WithTimeout(stop, t.node.config.Lease/2)
	err := t.renew(first, lease)
	if cancel(); err == nil {
		err = t.bus.Listen(t.ctx, nodeAddress(t.id), t.receive)
	}
	if err != nil {
		if stop.Err() == nil {
			t.logger.Warn("kagami: cluster: cannot take a lease yet", "err", err)
		}
		return t.checkConnection()
	}
	t.logger.Info("kagami: cluster: joined", "address", t.node.config.Address)
	t.node.term.Store(t)
	defer t.node.term.Store(nil)

	var tasks sync.WaitGroup
	tasks.Go(func() { t.keep(lease) })
	tasks.Go(t.watch)
	tasks.Go(t.place)
	select {
	case <-t.ctx.Done():
	case <-stop.Done():
	case err = <-t.failure:
	}
	lost := t.ctx.Err() != nil
	saveErr := t.stopZones()
	t.cancel(nil)
	tasks.Wait()
	if lost {
		t.node.stats.add(func(s *Stats) { s.LeasesLost++ })
		t.logger.Error("kagami: cluster: lost the lease, and stopped every zone", "err", context.Cause(t.ctx))
		return t.checkConnection()
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(stop), time.Second)
	defer cancel()
	_ = lease.Renew(last, store.Node{ID: t.id, Ended: true}) // or else it expires
	return errors.Join(err, saveErr)
}

func (t *term) checkConnection() error {
	if conn := t.node.config.NATS; conn.IsClosed() {
		return errors.Join(nats.ErrConnectionClosed, conn.LastError())
	}
	return nil
}

// fail ends Run.
func (t *term) fail(err error) {
	select {
	case t.failure <- err:
	default:
	}
}

// renew counts the lease from before the request, so it ends here before it ends in NATS.
func (t *term) renew(ctx context.Context, lease *store.Lease) error {
	asked := time.Since(t.began)
	err := lease.Renew(ctx, t.describe())
	if err == nil {
		t.until.Store(int64(asked + t.node.config.Lease - t.period))
		t.node.stats.add(func(s *Stats) { s.LeaseRenewals++ })
	}
	return err
}

func (t *term) timeLeft() time.Duration { return time.Duration(t.until.Load()) - time.Since(t.began) }

// checkClock ends the term if its time is up. After a pause of the process, no timer is quick enough.
func (t *term) checkClock() {
	if t.timeLeft() <= 0 {
		t.cancel(fmt.Errorf("%w: it was not renewed in time", ErrLeaseLost))
	}
}

func (t *term) keep(lease *store.Lease) {
	for {
		select {
		case <-time.After(t.period):
		case <-t.changed:
		case <-t.ctx.Done():
			return
		}
		t.checkClock()
		ctx, cancel := context.WithTimeout(t.ctx, t.timeLeft())
		err := t.renew(ctx, lease)
		if cancel(); err != nil {
			t.cancel(fmt.Errorf("%w: renewing it: %w", ErrLeaseLost, err))
		}
	}
}

func (t *term) describe() store.Node {
	n := t.node
	node := store.Node{ID: t.id, Address: n.config.Address, MaxZones: n.config.MaxZones, Players: t.players(), Draining: t.isClosed()}
	for _, z := range t.allZones() {
		if z.claimed.Load() {
			node.Zones = append(node.Zones, z.area.Name)
		} else {
			node.Standby = append(node.Standby, z.area.Name)
		}
	}
	return node
}

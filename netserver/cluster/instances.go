package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/kagami/kagami/internal/ghost"
	"github.com/kagami/kagami/internal/probe"
	"github.com/kagami/kagami/netserver"
	"github.com/kagami/kagami/netserver/snapshot"
)

// lastSaveTime bounds the end of Run while NATS renews the lease but stores no cut, as when it is full.
const lastSaveTime = 30 * time.Second

// isClosed reports whether the node takes no more zones.
func (t *term) isClosed() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.stopping || t.node.draining.Load()
}

// zone returns this node's instance of a zone, or nil. t may be nil.
func (t *term) zone(name string) *Zone {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.zones[name]
}

// allZones returns them by name. t may be nil.
func (t *term) allZones() (zones []*Zone) {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(t.zones)) {
		zones = append(zones, t.zones[name])
	}
	return zones
}

// players counts the connections to the node's zones. t may be nil.
func (t *term) players() (count int) {
	for _, z := range t.allZones() {
		count += z.Stats().Connections
	}
	return count
}

func (t *term) hasRoom() bool {
	t.mu.Lock()
	count := len(t.zones)
	t.mu.Unlock()
	return !t.isClosed() && count < t.node.config.MaxZones
}

var errNoRoom = errors.New("the node is draining, or has Config.MaxZones")

// instance returns this node's instance of a zone, which it makes if there is none.
func (t *term) instance(name string) (*Zone, error) {
	t.starting.Lock()
	defer t.starting.Unlock()
	if z := t.zone(name); z != nil {
		return z, nil
	}
	if !t.hasRoom() {
		return nil, errNoRoom
	}
	z, err := t.newZone(name)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.zones[name] = z
	t.running.Go(func() {
		z.run()
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.zones, name)
		close(z.ended)
		t.changed.raise()
	})
	t.changed.raise()
	return z, nil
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

// stopZones returns why some zone was not saved.
func (t *term) stopZones() (err error) {
	giveUp := time.AfterFunc(lastSaveTime, func() { t.cancel(fmt.Errorf("NATS has not stored it in %v", lastSaveTime)) })
	defer giveUp.Stop()
	t.starting.Lock()
	t.mu.Lock()
	t.stopping = true
	t.mu.Unlock()
	t.starting.Unlock()
	t.changed.raise()
	zones := t.allZones()
	for _, z := range zones {
		z.mail.post(z.stop)
	}
	t.running.Wait()
	for _, z := range zones {
		if cause := context.Cause(z.ctx); !errors.Is(cause, errStopped) {
			err = errors.Join(err, fmt.Errorf("the zone %q has stopped without its last save: %w", z.area.Name, cause))
		}
	}
	return err
}

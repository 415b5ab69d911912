package cluster

import (
	"errors"
	"fmt"
	"maps"

	"github.com/kagami/kagami/internal/save"
	"github.com/kagami/kagami/netserver/cluster/internal/bus"
	"github.com/kagami/kagami/netserver/cluster/internal/store"
)

// launch starts a standby, unless that has ended. Subscribing may wait for NATS, so it is not left
// to the zone's goroutine.
func (z *Zone) launch(claim *store.Claim, cuts []store.Cut) (launched bool, err error) {
	posted := make(chan struct{})
	defer close(posted)
	for _, address := range []string{zoneAddress(z.area.Name), everyZone} {
		if err := z.term.bus.Listen(z.ctx, address, func(m bus.Message) {
			<-posted
			z.enqueue(m)
		}); err != nil {
			z.cancel(err)
			return false, err
		}
	}
	return z.mail.post(func() { z.start(claim, cuts) }), nil
}

// start makes a standby the running instance of its zone.
func (z *Zone) start(claim *store.Claim, cuts []store.Cut) {
	if !z.alive() {
		_ = claim.Release(z.term.ctx) // or else it is free when the lease ends
		return
	}
	z.checkpoints.claim, z.phase = claim, running
	if err := z.restore(cuts); err != nil {
		z.term.cannotStart(z.area.Name, err)
		z.cancel(errors.New("it could not start"))
		return
	}
	z.border.SetRunning(true)
	z.started.Store(true)
	z.term.node.stats.add(func(s *Stats) { s.ZonesStarted++ })
	z.logger.Info("kagami: cluster: a zone has started", "epoch", claim.Epoch(), "restored", len(cuts) > 0, "objects", z.parts.Objects.Len())
}

func (z *Zone) restore(cuts []store.Cut) error {
	z.outbox.sent, z.arrivals.received = map[string]uint64{}, map[string]uint64{}
	if len(cuts) == 0 {
		for _, callback := range z.onCreate {
			if err := callback(); err != nil {
				return fmt.Errorf("OnCreate: %w", err)
			}
		}
		return nil
	}
	world, err := merge(cuts)
	if err != nil {
		return err
	}
	ledger := cuts[len(cuts)-1].Ledger
	maps.Copy(z.outbox.sent, ledger.Sent)
	maps.Copy(z.arrivals.received, ledger.Received)
	z.arrivals.durable = ledger.Received
	for _, h := range ledger.Outbox {
		z.outbox.add(h)
	}
	z.outbox.release(z.outbox.entries)
	if err := z.spawn(z.logOutAll(ledger.Players, world)); err != nil {
		return err
	}
	for _, h := range ledger.Held {
		snap, err := save.Parse(h.Objects)
		if err != nil {
			return err
		}
		z.land(h, snap)
	}
	return nil
}

func merge(cuts []store.Cut) (*save.Snapshot, error) {
	snapshots := make([]*save.Snapshot, len(cuts))
	for i, cut := range cuts {
		var err error
		if snapshots[i], err = save.Parse(cut.Objects); err != nil {
			return nil, err
		}
	}
	return save.Merge(snapshots[0], snapshots[1:])
}

// logOutAll takes the players of an earlier instance, whose connections are gone. It returns the
// world without their objects.
func (z *Zone) logOutAll(players []store.Player, world *save.Snapshot) *save.Snapshot {
	partOf := map[uint64]int{}
	for i, p := range players {
		for _, id := range p.Spawned {
			partOf[id] = 1 + i
		}
	}
	parts := world.Partition(1+len(players), func(o save.Summary) int { return partOf[o.ID] })
	for i, p := range players {
		z.players.add(p).keep(parts[1+i])
	}
	return parts[0]
}

// spawn restores a snapshot under its netIds.
func (z *Zone) spawn(snap *save.Snapshot) error {
	saves := z.parts.Saves
	batch, err := saves.Prepare(snap, saves.Arrivals)
	if err != nil {
		return err
	}
	return saves.Commit(batch, 0)
}

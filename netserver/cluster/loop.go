package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/kagami/kagami/netserver/cluster/internal/bus"
)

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

//go:build unix

package faults_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/kagami/kagami/examples/world/fleet"
)

// A fault returns once no process is paused or missing because of it. Two may run at the same time.
type fault struct {
	name  string
	cause func(w *world, ctx context.Context, r *rand.Rand) error
}

var (
	nodeKill     = fault{"node-kill", (*world).killNode}
	nodePause    = fault{"node-pause", (*world).pauseNodeBriefly}
	nodeExpiry   = fault{"node-expiry", (*world).pauseNodePastItsLease}
	nodeDrain    = fault{"node-drain", (*world).drainNode}
	natsKill     = fault{"nats-kill", (*world).killNATS}
	natsPause    = fault{"nats-pause", (*world).pauseNATS}
	worldKill    = fault{"world-kill", (*world).killEverything}
	worldRestart = fault{"world-restart", (*world).restartEverything}

	everyFault = []fault{nodeKill, nodePause, nodeExpiry, nodeDrain, natsKill, natsPause, worldKill, worldRestart}
)

func between(r *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(r.Int64N(int64(most-least)))
}

// victim returns a node that runs a zone, once there is one.
func (w *world) victim(ctx context.Context, r *rand.Rand) (victim *fleet.Process, err error) {
	pick := r.Int()
	err = retry(ctx, "a node to fault", patience, func(context.Context) error {
		busy := slices.DeleteFunc(w.fleet.Processes(), func(p *fleet.Process) bool { return len(p.Status().Stats.Zones) == 0 })
		if len(busy) == 0 {
			return errors.New("none runs a zone")
		}
		victim = busy[pick%len(busy)]
		return nil
	})
	return victim, err
}

func (w *world) killNode(ctx context.Context, r *rand.Rand) error {
	p, err := w.victim(ctx, r)
	if err != nil {
		return err
	}
	p.Kill()
	return w.fillUp(0)
}

func (w *world) pauseNodeBriefly(ctx context.Context, r *rand.Rand) error {
	return w.pauseNode(ctx, r, between(r, w.lease/20, w.lease*7/10))
}

// pauseNodePastItsLease wakes the node before, while or after a spare takes its zone.
func (w *world) pauseNodePastItsLease(ctx context.Context, r *rand.Rand) error {
	return w.pauseNode(ctx, r, between(r, w.lease, w.lease+1500*time.Millisecond))
}

func (w *world) pauseNode(ctx context.Context, r *rand.Rand, length time.Duration) error {
	p, err := w.victim(ctx, r)
	if err != nil {
		return err
	}
	// These fail only if the other fault has ended the process.
	_ = p.Signal(syscall.SIGSTOP)
	time.Sleep(length)
	_ = p.Signal(syscall.SIGCONT)
	return nil
}

func (w *world) drainNode(ctx context.Context, r *rand.Rand) error {
	p, err := w.victim(ctx, r)
	if err == nil {
		err = w.fillUp(1)
	}
	if err != nil {
		return err
	}
	err = w.stop(ctx, p, true)
	w.tally.update(func(t *counts) { t.zonesMoved += p.Status().Stats.ZonesMoved })
	return errors.Join(err, w.fillUp(0))
}

// stop fails only if the node hangs. Its last save may well fail, because of the other fault.
func (w *world) stop(ctx context.Context, p *fleet.Process, drain bool) error {
	if err := p.Stop(ctx, drain); ctx.Err() != nil {
		return err
	}
	return nil
}

func (w *world) leader(ctx context.Context, r *rand.Rand) (*server, error) {
	return w.storage.leader(ctx, []string{stateBucket, leaseBucket}[r.IntN(2)])
}

// killNATS starts a cluster's leader again only once the other servers have taken over.
func (w *world) killNATS(ctx context.Context, r *rand.Rand) error {
	w.storage.Lock()
	defer w.storage.Unlock()
	leader, err := w.leader(ctx, r)
	if err != nil {
		return err
	}
	if len(w.storage.servers) == 1 {
		leader.kill()
		time.Sleep(between(r, 0, w.lease*3/2))
		return leader.start()
	}
	nodes, err := w.storage.nodesOn(ctx, leader)
	if err != nil {
		return err
	}
	killed := time.Now()
	leader.kill()
	if err := w.storage.awaitWrites(ctx); err != nil {
		return err
	}
	w.tally.update(func(t *counts) {
		t.elections, t.nodesCutOff = append(t.elections, time.Since(killed).Round(100*time.Millisecond)), t.nodesCutOff+nodes
	})
	time.Sleep(between(r, 0, 2*time.Second))
	return leader.start()
}

func (w *world) pauseNATS(ctx context.Context, r *rand.Rand) error {
	w.storage.Lock()
	defer w.storage.Unlock()
	leader, err := w.leader(ctx, r)
	if err == nil {
		err = leader.process.Signal(syscall.SIGSTOP)
	}
	if err != nil {
		return err
	}
	time.Sleep(between(r, w.lease/10, w.lease*3/2))
	return leader.process.Signal(syscall.SIGCONT)
}

func (w *world) killEverything(context.Context, *rand.Rand) error {
	w.storage.Lock()
	defer w.storage.Unlock()
	var killing sync.WaitGroup
	for _, p := range w.fleet.Processes() {
		killing.Go(p.Kill)
	}
	w.storage.kill()
	killing.Wait()
	return errors.Join(w.storage.start(), w.fillUp(0))
}

// restartEverything lets the nodes save first.
func (w *world) restartEverything(ctx context.Context, _ *rand.Rand) error {
	w.storage.Lock()
	defer w.storage.Unlock()
	nodes := w.fleet.Processes()
	errs := make([]error, len(nodes))
	var stopping sync.WaitGroup
	for i, p := range nodes {
		stopping.Go(func() { errs[i] = w.stop(ctx, p, false) })
	}
	stopping.Wait()
	w.storage.kill()
	return errors.Join(errors.Join(errs...), w.storage.start(), w.fillUp(0))
}

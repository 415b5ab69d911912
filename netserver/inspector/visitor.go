package inspector

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kagami/kagami/netserver"
)

// restFactor is how many times its own length the server is left alone after a snapshot,
// which holds all viewers together to a twentieth of its time. maxRest keeps one snapshot
// that was interrupted, by a debugger for instance, from locking them out.
const (
	restFactor = 19
	maxRest    = time.Second
)

var errNotTicking = errors.New("the server is not ticking, or is too busy to answer")

// A visitor takes snapshots on one server's goroutine, at most one in a tick.
type visitor struct {
	// turn is held until the job has run, even if its request has given up,
	// so that jobs cannot pile up in a server that is not ticking.
	turn chan struct{}
	// rested is when the next job may be queued. It belongs to the holder of turn.
	rested time.Time
}

func newVisitor() *visitor { return &visitor{turn: make(chan struct{}, 1)} }

func (v *visitor) visit(ctx context.Context, srv *netserver.Server, q query) (*snapshot, error) {
	select {
	case v.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	time.Sleep(time.Until(v.rested))
	var shot *snapshot
	done := make(chan error, 1)
	err := srv.Do(func() {
		defer v.endTurn(time.Now(), done)
		if ctx.Err() == nil {
			shot = takeSnapshot(srv, q)
		}
	})
	if err != nil {
		<-v.turn
		return nil, err
	}
	select {
	case err = <-done:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return shot, err
}

// endTurn, when deferred, also keeps a panic in the game's strategies from ending the game.
func (v *visitor) endTurn(start time.Time, done chan<- error) {
	var err error
	if value := recover(); value != nil {
		err = fmt.Errorf("taking a snapshot panicked: %s", label(fmt.Sprint(value)))
	}
	v.rested = time.Now().Add(min(restFactor*time.Since(start), maxRest))
	<-v.turn
	done <- err
}

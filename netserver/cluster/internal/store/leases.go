package store

import (
	"context"
	"errors"
	"math/rand/v2"

	"github.com/nats-io/nats.go/jetstream"
)

// A Lease is one node's key in a bucket whose keys expire. One goroutine uses it at a time.
type Lease struct {
	store    *Store
	revision uint64
}

// NewLease returns a Lease that its first Renew takes.
func (s *Store) NewLease() *Lease { return &Lease{store: s} }

// Renew starts the lease's time again. After ErrConflict it is lost.
func (l *Lease) Renew(ctx context.Context, node Node) error {
	revision, err := l.store.swap(ctx, l.store.leases, node.ID, l.revision, Encode(leaseRecord{node, rand.Uint64()}))
	if err == nil {
		l.revision = revision
	}
	return err
}

// Revoke reports whether a node's lease is over. If it has expired, it can no longer be renewed.
func (s *Store) Revoke(ctx context.Context, id string) (over bool, err error) {
	if err := s.NewLease().Renew(ctx, Node{ID: id, Ended: true}); !errors.Is(err, ErrConflict) {
		return err == nil, err
	}
	record, _, err := read[leaseRecord](ctx, s, s.leases, id)
	return record.Node.Ended, err
}

// WatchNodes calls renewed with each lease, and then with each renewal, until ctx ends.
// An expiry is not reported.
func (s *Store) WatchNodes(ctx context.Context, renewed func(Node)) error {
	watcher, err := s.leases.WatchAll(ctx, jetstream.IgnoreDeletes())
	if err != nil {
		return err
	}
	for entry := range watcher.Updates() { // the end of ctx closes it
		if entry == nil {
			continue
		}
		if record, err := Decode[leaseRecord](entry.Value()); err == nil {
			renewed(record.Node)
		}
	}
	return nil
}

// Package store keeps a cluster's leases, zones and players in two key-value buckets of JetStream.
// docs/cluster-storage.md describes what it writes.
//
// With replicas, a read may be out of date. So every decision is a compare-and-swap, and a read only
// supplies the revision to try. Each call goes on trying until it has an outcome or its context ends.
package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/time/rate"
)

// ErrConflict says that somebody else has written the key since.
var ErrConflict = errors.New("another node has written it since")

const (
	// attemptTime is short, since a request that a dead leader has taken gets no answer.
	attemptTime = time.Second
	// slowAttemptTime is for a chunk, and for making a bucket.
	slowAttemptTime = 5 * time.Second
	retryPause      = 50 * time.Millisecond
	// warnTime is how long a call fails before that is logged, and the time between such logs.
	warnTime = 5 * time.Second
)

// Config names a cluster's buckets, and says how to make them.
type Config struct {
	Name     string
	Replicas int
	Lease    time.Duration
	Logger   *slog.Logger
}

// A Store is safe for concurrent use.
type Store struct {
	conn          *nats.Conn
	logger        *slog.Logger
	warnings      rate.Sometimes
	state, leases jetstream.KeyValue
	stream        jetstream.Stream // of state
}

// Open makes the buckets if they are missing.
func Open(ctx context.Context, conn *nats.Conn, config Config) (*Store, error) {
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	s := &Store{conn: conn, logger: config.Logger, warnings: rate.Sometimes{Interval: warnTime}}
	state := jetstream.KeyValueConfig{Bucket: config.Name + "_state", Replicas: config.Replicas}
	leases := jetstream.KeyValueConfig{Bucket: config.Name + "_leases", Replicas: config.Replicas, TTL: config.Lease}
	return s, s.retry(ctx, slowAttemptTime, func(ctx context.Context) (err error) {
		if s.state, s.stream, err = openBucket(ctx, js, state); err == nil {
			s.leases, _, err = openBucket(ctx, js, leases)
		}
		return err
	})
}

// openBucket leaves an existing bucket as its operator has set it, but for the time to live.
func openBucket(ctx context.Context, js jetstream.JetStream, config jetstream.KeyValueConfig) (jetstream.KeyValue, jetstream.Stream, error) {
	bucket, err := js.KeyValue(ctx, config.Bucket)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		bucket, err = js.CreateKeyValue(ctx, config)
	}
	var stream jetstream.Stream
	if err == nil {
		stream, err = js.Stream(ctx, "KV_"+config.Bucket)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("opening the bucket %s, with %d replicas: %w", config.Bucket, config.Replicas, err)
	}
	if settings := stream.CachedInfo().Config; config.TTL > 0 && settings.MaxAge != config.TTL {
		settings.MaxAge, settings.Duplicates = config.TTL, min(settings.Duplicates, config.TTL)
		_, err = js.UpdateStream(ctx, settings)
	}
	return bucket, stream, err
}

// retry calls attempt until that succeeds or fails for good.
func (s *Store) retry(ctx context.Context, limit time.Duration, attempt func(context.Context) error) error {
	var last error
	for began := time.Now(); ctx.Err() == nil; {
		limited, cancel := context.WithTimeout(ctx, limit)
		err := attempt(limited)
		if cancel(); err == nil || errors.Is(err, ErrConflict) || errors.Is(err, ErrUnreadable) || s.conn.IsClosed() {
			return err
		}
		if ctx.Err() == nil || last == nil {
			last = err
		}
		if took := time.Since(began); took > warnTime {
			s.warnings.Do(func() {
				s.logger.Warn("kagami: cluster: NATS keeps failing a read or a write", "for", took, "err", last)
			})
		}
		select {
		case <-time.After(retryPause):
		case <-ctx.Done():
		}
	}
	return errors.Join(context.Cause(ctx), last)
}

// read decodes a key's value into record. The revision is 0 for a key that is missing.
func read[T any](ctx context.Context, s *Store, bucket jetstream.KeyValue, key string) (record T, revision uint64, err error) {
	err = s.retry(ctx, attemptTime, func(ctx context.Context) error {
		entry, err := bucket.Get(ctx, key)
		if errors.Is(err, jetstream.ErrKeyNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		revision = entry.Revision()
		if record, err = Decode[T](entry.Value()); err != nil {
			return fmt.Errorf("key %s: %w", key, err)
		}
		return nil
	})
	return record, revision, err
}

// swap writes value if the key is at that revision, and returns the next. A write whose answer is
// lost is recognised by its value, so no other write may have the same.
func (s *Store) swap(ctx context.Context, bucket jetstream.KeyValue, key string, revision uint64, value []byte) (next uint64, err error) {
	err = s.retry(ctx, attemptTime, func(ctx context.Context) (err error) {
		if revision == 0 {
			next, err = bucket.Create(ctx, key, value)
		} else {
			next, err = bucket.Update(ctx, key, value, revision)
		}
		if !errors.Is(err, jetstream.ErrKeyRevisionMismatch) && !errors.Is(err, jetstream.ErrKeyExists) {
			return err
		}
		switch entry, readErr := bucket.Get(ctx, key); {
		case errors.Is(readErr, jetstream.ErrKeyNotFound) && revision > 0:
			return ErrConflict
		case readErr != nil || entry.Revision() <= revision: // a replica is behind, or a write is in flight
			return err
		case bytes.Equal(entry.Value(), value):
			next = entry.Revision()
			return nil
		}
		return ErrConflict
	})
	return next, err
}

// untilSwapped repeats a read and its compare-and-swap for as long as they lose a race.
func untilSwapped(ctx context.Context, attempt func() error) error {
	for {
		if err := attempt(); !errors.Is(err, ErrConflict) || ctx.Err() != nil {
			return err
		}
	}
}

func (s *Store) subject(key string) string { return "$KV." + s.state.Bucket() + "." + key }

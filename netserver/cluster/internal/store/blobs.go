package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// missingPatience is how long a replica may lack a chunk, before that counts as lost.
const missingPatience = 10 * time.Second

// chunkBytes leaves half of a payload for headers and for the record around an inline blob.
func (s *Store) chunkBytes() int { return int(min(s.conn.MaxPayload()/2, 512<<10)) }

// putBlob returns the revision of the first chunk. Only the same bytes may ever go under one key.
func (s *Store) putBlob(ctx context.Context, key string, data []byte) (b blob, first uint64, err error) {
	b.Key = key
	for chunk := range slices.Chunk(data, s.chunkBytes()) {
		if err := s.retry(ctx, slowAttemptTime, func(ctx context.Context) error {
			revision, err := s.state.Put(ctx, b.chunkKey(b.Chunks), chunk)
			if b.Chunks == 0 {
				first = revision
			}
			return err
		}); err != nil {
			return b, 0, err
		}
		b.Chunks++
	}
	return b, first, nil
}

func (b *blob) chunkKey(i int) string { return fmt.Sprintf("%s.%d", b.Key, i) }

func (s *Store) getBlob(ctx context.Context, b blob) ([]byte, error) {
	data := b.Inline
	for i := range b.Chunks {
		since := time.Now()
		if err := s.retry(ctx, slowAttemptTime, func(ctx context.Context) error {
			switch entry, err := s.state.Get(ctx, b.chunkKey(i)); {
			case err == nil:
				data = append(data, entry.Value()...)
				return nil
			case errors.Is(err, jetstream.ErrKeyNotFound) && time.Since(since) > missingPatience:
				return fmt.Errorf("%w: key %s is missing", ErrUnreadable, b.chunkKey(i))
			default:
				return err
			}
		}); err != nil {
			return nil, err
		}
	}
	return data, nil
}

// purge removes the chunks under a prefix that are older than a revision. It may run late, since
// no later record can name those. What a failure leaves, the next purge takes.
func (s *Store) purge(ctx context.Context, prefix string, before uint64) {
	limited, cancel := context.WithTimeout(ctx, slowAttemptTime)
	defer cancel()
	err := s.stream.Purge(limited, jetstream.WithPurgeSubject(s.subject(prefix+".>")), jetstream.WithPurgeSequence(before))
	if err != nil && ctx.Err() == nil {
		s.logger.Warn("kagami: cluster: removing old saves", "keys", prefix, "err", err)
	}
}

package store

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kagami/kagami/netserver/cluster/embedded"
)

// A laggingBucket reads as a replica that is behind does, and loses the answers to writes.
type laggingBucket struct {
	jetstream.KeyValue
	stale       []jetstream.KeyValueEntry // what the next reads return
	lostAnswers int
}

func (b *laggingBucket) Get(ctx context.Context, key string) (jetstream.KeyValueEntry, error) {
	if len(b.stale) > 0 && b.stale[0].Key() == key {
		defer func() { b.stale = b.stale[1:] }()
		return b.stale[0], nil
	}
	return b.KeyValue.Get(ctx, key)
}

func (b *laggingBucket) Update(ctx context.Context, key string, value []byte, revision uint64) (uint64, error) {
	next, err := b.KeyValue.Update(ctx, key, value, revision)
	if b.lostAnswers > 0 {
		b.lostAnswers--
		return 0, errors.New("the answer is lost")
	}
	return next, err
}

// keep makes the present value of a key the result of later reads.
func (b *laggingBucket) keep(t *testing.T, key string, reads int) (lag func()) {
	entry, err := b.KeyValue.Get(t.Context(), key)
	require.NoError(t, err)
	return func() {
		for range reads {
			b.stale = append(b.stale, entry)
		}
	}
}

func open(t *testing.T) (*Store, *laggingBucket) {
	logger := slog.New(slog.DiscardHandler)
	server, err := embedded.Start(embedded.Config{Dir: t.TempDir(), Logger: logger})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	conn, err := nats.Connect(server.URL(), nats.Timeout(time.Minute))
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	s, err := Open(t.Context(), conn, Config{Name: "test", Replicas: 1, Lease: time.Hour, Logger: logger})
	require.NoError(t, err)
	bucket := &laggingBucket{KeyValue: s.state}
	s.state = bucket
	return s, bucket
}

func TestACommitWhoseAnswerIsLostCountsOnce(t *testing.T) {
	s, bucket := open(t)
	claim, err := s.Claim(t.Context(), "z", "a")
	require.NoError(t, err)
	bucket.keep(t, "zone."+Token("z"), 2)()
	bucket.lostAnswers = 1
	for i, text := range []string{"whole", "changes"} {
		_, err = claim.Commit(t.Context(), Cut{Objects: []byte(text)}, i == 0)
		require.NoError(t, err)
	}
	cuts, err := claim.Load(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []Cut{{Objects: []byte("whole")}, {Objects: []byte("changes")}}, cuts)
}

func TestAClaimFencesTheLastHolderAndNeverStartsFromAnOldRead(t *testing.T) {
	s, bucket := open(t)
	ctx, lease := t.Context(), s.NewLease()
	require.NoError(t, lease.Renew(ctx, Node{ID: "a"}))
	first, err := s.Claim(ctx, "z", "a")
	require.NoError(t, err)
	lag := bucket.keep(t, "zone."+Token("z"), 3)
	_, err = first.Commit(ctx, Cut{Objects: []byte("latest")}, true)
	require.NoError(t, err)
	_, err = s.Claim(ctx, "z", "b")
	require.ErrorIs(t, err, ErrHeld)

	require.NoError(t, lease.Renew(ctx, Node{ID: "a", Ended: true}))
	lag()
	second, err := s.Claim(ctx, "z", "b")
	require.NoError(t, err)
	_, err = first.Commit(ctx, Cut{Objects: []byte("too late")}, true)
	require.ErrorIs(t, err, ErrConflict)
	cuts, err := second.Load(ctx)
	require.NoError(t, err)
	assert.Equal(t, []Cut{{Objects: []byte("latest")}}, cuts)
}

func TestAReleaseKeepsACommitThatWasGivenUpAndSparesALaterClaim(t *testing.T) {
	s, _ := open(t)
	ctx := t.Context()
	require.NoError(t, errors.Join(s.NewLease().Renew(ctx, Node{ID: "a"}), s.NewLease().Renew(ctx, Node{ID: "b"})))
	first, err := s.Claim(ctx, "z", "a")
	require.NoError(t, err)
	unaware, late := *first, *first
	_, err = first.Commit(ctx, Cut{Objects: []byte("landed")}, true)
	require.NoError(t, errors.Join(err, unaware.Release(ctx)))

	second, err := s.Claim(ctx, "z", "b")
	require.NoError(t, errors.Join(err, late.Release(ctx)))
	cuts, err := second.Load(ctx)
	require.NoError(t, err)
	assert.Equal(t, []Cut{{Objects: []byte("landed")}}, cuts)
	_, err = s.Claim(ctx, "z", "a")
	require.ErrorIs(t, err, ErrHeld)
}

func TestAnOldReadNeverLoadsAPlayerThatHasLeft(t *testing.T) {
	s, bucket := open(t)
	ctx, ann := t.Context(), Player{User: "ann", Generation: 1, Save: make([]byte, 2<<20)}
	require.NoError(t, s.Record(ctx, ann, "west", true))
	lag := bucket.keep(t, playerKey("ann"), 2)
	got, err := s.Fetch(ctx, "ann", "west")
	require.NoError(t, err)
	require.Len(t, got.Save, len(ann.Save))
	lagLess := bucket.keep(t, playerKey("ann"), 1)

	require.NoError(t, s.Record(ctx, Player{User: "ann", Generation: 2}, "east", false))
	require.NoError(t, s.Record(ctx, ann, "west", true), "a repeated logout does nothing")
	lag()
	lagLess()
	_, err = s.Fetch(ctx, "ann", "west")
	require.ErrorIs(t, err, ErrElsewhere)
	info, err := s.stream.Info(ctx)
	require.NoError(t, err)
	assert.EqualValues(t, 1, info.State.Msgs, "the chunks of the old save are gone")
}

// An emptyReplica has no key in some of its reads.
type emptyReplica struct {
	jetstream.KeyValue
	misses int
}

func (b *emptyReplica) Get(ctx context.Context, key string) (jetstream.KeyValueEntry, error) {
	if b.misses--; b.misses >= 0 {
		return nil, jetstream.ErrKeyNotFound
	}
	return b.KeyValue.Get(ctx, key)
}

func TestAReleaseOutlastsAReplicaThatLacksTheZone(t *testing.T) {
	s, _ := open(t)
	ctx := t.Context()
	require.NoError(t, s.NewLease().Renew(ctx, Node{ID: "a"}))
	first, err := s.Claim(ctx, "z", "a")
	require.NoError(t, err)
	unaware := *first
	_, err = first.Commit(ctx, Cut{Objects: []byte("landed")}, true)
	require.NoError(t, err)
	s.state = &emptyReplica{KeyValue: s.state, misses: 3}
	require.NoError(t, unaware.Release(ctx))

	second, err := s.Claim(ctx, "z", "b")
	require.NoError(t, err)
	cuts, err := second.Load(ctx)
	require.NoError(t, err)
	assert.Equal(t, []Cut{{Objects: []byte("landed")}}, cuts)
}

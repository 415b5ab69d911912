package rooms

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/kagami/kagami/internal/places"
)

// maxBuckets bounds one table. Past it, new keys share a bucket until others have filled up again.
const maxBuckets = 1 << 16

// buckets holds a rate limit for each key that has been active lately. It is safe for concurrent use.
type buckets[K comparable] struct {
	mu       sync.Mutex
	byKey    map[K]*rate.Limiter
	overflow *rate.Limiter
	swept    time.Time
}

func newBuckets[K comparable](perSecond float64, burst int) *buckets[K] {
	return &buckets[K]{byKey: map[K]*rate.Limiter{}, overflow: rate.NewLimiter(rate.Limit(perSecond), burst)}
}

// has reports whether spend would succeed.
func (b *buckets[K]) has(key K, now time.Time) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	bucket := b.find(key, now)
	return bucket == nil || bucket.TokensAt(now) >= 1
}

// spend takes a token, and reports whether there was one.
func (b *buckets[K]) spend(key K, now time.Time) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	bucket := b.find(key, now)
	if bucket == nil {
		bucket = rate.NewLimiter(b.overflow.Limit(), b.overflow.Burst())
		b.byKey[key] = bucket
	}
	return bucket.AllowN(now, 1)
}

// find returns nil for a key that has all its tokens, and room for a bucket.
func (b *buckets[K]) find(key K, now time.Time) *rate.Limiter {
	if now.Sub(b.swept) >= 10*time.Second {
		b.swept = now
		maps.DeleteFunc(b.byKey, func(_ K, l *rate.Limiter) bool { return l.TokensAt(now) >= float64(l.Burst()) })
	}
	if bucket := b.byKey[key]; bucket != nil || len(b.byKey) < maxBuckets {
		return bucket
	}
	return b.overflow
}

// guesses limits wrong codes and wrong tickets. Once a limit is reached right ones are refused too,
// or it would not slow a guesser down.
type guesses struct {
	codesByUser *buckets[user]
	// A new connection may be a new user. Many people may share an address, so it gets more.
	codesByAddress *buckets[places.Key]
	// Tickets count for each room, so that nobody can shut a neighbour out of the others.
	tickets *buckets[ticketGuesser]
}

type ticketGuesser struct {
	room    string
	address places.Key
}

func newGuesses() guesses {
	return guesses{newBuckets[user](0.2, 10), newBuckets[places.Key](1, 100), newBuckets[ticketGuesser](1, 20)}
}

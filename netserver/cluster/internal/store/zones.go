package store

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/kagami/kagami/internal/objects"
)

// ErrHeld says that a zone's holder still has its lease.
var ErrHeld = errors.New("another node holds the zone")

// A Claim is the right to commit one zone, until another node claims it. One goroutine uses it at a time.
type Claim struct {
	store    *Store
	token    string
	record   zoneRecord
	revision uint64
	commits  uint64
}

// Claim makes node the holder of a zone, unless another holds it under a lease. From then on no
// earlier holder can commit.
func (s *Store) Claim(ctx context.Context, zone, node string) (*Claim, error) {
	c := &Claim{store: s, token: Token(zone)}
	return c, untilSwapped(ctx, func() (err error) {
		if c.record, c.revision, err = read[zoneRecord](ctx, s, s.state, "zone."+c.token); err != nil {
			return err
		}
		if holder := c.record.Holder; holder != "" && holder != node {
			if over, err := s.Revoke(ctx, holder); err != nil {
				return err
			} else if !over {
				return ErrHeld
			}
		}
		return c.write(ctx, zoneRecord{Holder: node, Epoch: c.record.Epoch + 1, Cuts: c.record.Cuts})
	})
}

func (c *Claim) write(ctx context.Context, record zoneRecord) error {
	record.Nonce = rand.Uint64()
	revision, err := c.store.swap(ctx, c.store.state, "zone."+c.token, c.revision, Encode(record))
	if err == nil {
		c.record, c.revision = record, revision
	}
	return err
}

// Epoch counts the zone's holders, with this one.
func (c *Claim) Epoch() uint64 { return c.record.Epoch }

// Load returns the last whole cut and those after it, or none for a new zone.
func (c *Claim) Load(ctx context.Context) (cuts []Cut, err error) {
	for _, b := range c.record.Cuts {
		data, err := c.store.getBlob(ctx, b)
		if err != nil {
			return nil, err
		}
		cut, err := Decode[Cut](data)
		if err != nil {
			return nil, fmt.Errorf("key %s: %w", b.Key, err)
		}
		cuts = append(cuts, cut)
	}
	return cuts, nil
}

// Commit writes a cut under keys that nothing names yet, and then names them in one
// compare-and-swap. It returns the cut's size. After any error the claim can only be released.
func (c *Claim) Commit(ctx context.Context, cut Cut, whole bool) (size int, err error) {
	c.commits++
	data := Encode(cut)
	b, first, err := c.store.putBlob(ctx, fmt.Sprintf("cut.%s.%d.%d", c.token, c.record.Epoch, c.commits), data)
	if err != nil {
		return 0, err
	}
	record := c.record
	if record.Cuts = append(slices.Clip(record.Cuts), b); whole {
		record.Cuts = []blob{b}
	}
	if err = c.write(ctx, record); err == nil && whole {
		go c.store.purge(ctx, "cut."+c.token, first)
	}
	return len(data), err
}

// Release lets any node claim the zone at once. It also works after a Commit whose outcome is unknown.
func (c *Claim) Release(ctx context.Context) error {
	for epoch := c.record.Epoch; c.record.Epoch <= epoch; {
		err := c.write(ctx, zoneRecord{Epoch: epoch, Cuts: c.record.Cuts})
		if !errors.Is(err, ErrConflict) {
			return err
		}
		record, revision, err := read[zoneRecord](ctx, c.store, c.store.state, "zone."+c.token)
		if err != nil {
			return err
		}
		if c.revision = revision; revision > 0 { // or else a replica is behind, and the next write fails too
			c.record = record
		}
	}
	return nil
}

// Zones returns the name of each zone that was ever claimed.
func (s *Store) Zones(ctx context.Context) (names []string, err error) {
	err = s.retry(ctx, attemptTime, func(ctx context.Context) error {
		info, err := s.stream.Info(ctx, jetstream.WithSubjectFilter(s.subject("zone.*")))
		if err != nil {
			return err
		}
		for subject := range info.State.Subjects {
			name, _ := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(subject, s.subject("zone.")))
			names = append(names, string(name))
		}
		return nil
	})
	return names, err
}

// ReserveIDs returns count netIds that it has never returned before. None is below 2.
func (s *Store) ReserveIDs(ctx context.Context, count uint64) (ids objects.Span, err error) {
	err = untilSwapped(ctx, func() error {
		record, revision, err := read[idsRecord](ctx, s, s.state, "ids")
		if err != nil {
			return err
		}
		ids.First = max(record.Next, 2)
		if ids.Last = ids.First + count - 1; ids.Last > objects.MaxID {
			return objects.ErrNoIDs
		}
		_, err = s.swap(ctx, s.state, "ids", revision, Encode(idsRecord{ids.Last + 1, rand.Uint64()}))
		return err
	})
	return ids, err
}

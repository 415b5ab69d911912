package store

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
)

// A player's record names a zone, and only that zone may load the player from it. The zone's own
// ledger comes first: the record lags behind a login, and behind whatever is in an outbox.

// ErrElsewhere says that a player is not stored at the zone that asks for it.
var ErrElsewhere = errors.New("the player is in another zone, or on its way")

func playerKey(user string) string { return "player." + userToken(user) }

// Locate returns the zone that had a user a moment ago. It puts a new user in the zone start, or
// returns "" for one if start is "". stored says that the user had logged out, but may be back there.
func (s *Store) Locate(ctx context.Context, user, start string) (zone string, stored bool, err error) {
	err = untilSwapped(ctx, func() error {
		record, revision, err := read[playerRecord](ctx, s, s.state, playerKey(user))
		if zone, stored = record.Zone, record.Stored || revision == 0; err != nil || revision > 0 || start == "" {
			return err
		}
		zone = start
		return s.writePlayer(ctx, user, 0, playerRecord{Zone: start, Stored: true})
	})
	return zone, stored, err
}

func (s *Store) writePlayer(ctx context.Context, user string, revision uint64, record playerRecord) error {
	record.Nonce = rand.Uint64()
	_, err := s.swap(ctx, s.state, playerKey(user), revision, Encode(record))
	return err
}

// Fetch returns a player that is stored at a zone. That zone must have the user neither among its
// players nor in its outbox.
func (s *Store) Fetch(ctx context.Context, user, zone string) (Player, error) {
	var record playerRecord
	err := untilSwapped(ctx, func() (err error) {
		var revision uint64
		if record, revision, err = read[playerRecord](ctx, s, s.state, playerKey(user)); err != nil {
			return err
		} else if record.Zone != zone || !record.Stored {
			return ErrElsewhere
		}
		return s.writePlayer(ctx, user, revision, record) // which proves that the read was the latest
	})
	if err != nil {
		return Player{}, err
	}
	save, err := s.getBlob(ctx, record.Save)
	return Player{User: user, Generation: record.Generation, Scene: record.Scene, Save: save}, err
}

// Record notes that a committed handover has taken a player to a zone or, if stored, that a
// logout there has. It does nothing if the record is of that generation or a later one.
func (s *Store) Record(ctx context.Context, p Player, zone string, stored bool) error {
	prefix := "save." + userToken(p.User)
	return untilSwapped(ctx, func() error {
		old, revision, err := read[playerRecord](ctx, s, s.state, playerKey(p.User))
		if err != nil || old.Generation >= p.Generation {
			return err
		}
		record := playerRecord{Generation: p.Generation, Zone: zone, Stored: stored}
		obsolete := revision
		if stored {
			if record.Scene, record.Save.Inline = p.Scene, p.Save; len(p.Save) > s.chunkBytes() {
				record.Save, obsolete, err = s.putBlob(ctx, fmt.Sprintf("%s.%d", prefix, p.Generation), p.Save)
			}
		}
		if err == nil {
			err = s.writePlayer(ctx, p.User, revision, record)
		}
		if err == nil && old.Save.Chunks > 0 {
			s.purge(ctx, prefix, obsolete)
		}
		return err
	})
}

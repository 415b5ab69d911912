package save

import (
	"fmt"
	"math/bits"

	"github.com/kagami/kagami/internal/replication"
	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/wire"
)

// settings is what the server keeps of an object besides its transform, fields and relations.
// It is stored as msgpack, once for all the objects that share it.
//
// A new setting needs a field here whose zero value is its default, a line in settingsOf and in
// applyTo or applySpawned, a check if some values are invalid, and a row in docs/snapshots.md.
// If it is kept outside the entity, its setter calls the table's Note. The format's version stays.
type settings struct {
	Scene         string           `msgpack:"scene,omitempty"`
	Team          int32            `msgpack:"team,omitempty"`
	Visibility    state.Visibility `msgpack:"visibility,omitempty"`
	ViewRange     float64          `msgpack:"viewRange,omitempty"`
	VisibleRange  float64          `msgpack:"visibleRange,omitempty"`
	Lookout       bool             `msgpack:"lookout,omitempty"`
	OutlivesOwner bool             `msgpack:"outlivesOwner,omitempty"`
	FollowsOwner  bool             `msgpack:"followsOwner,omitempty"`
	Rate          rate             `msgpack:"rate,omitempty"` // zero if it is that of the type
}

// A rate is in the terms of netserver.Rate, with its defaults filled in.
type rate struct {
	Every    uint8   `msgpack:"every"`
	Priority float64 `msgpack:"priority"`
	Exempt   bool    `msgpack:"exempt"`
}

func (w *World) settingsOf(e *state.Entity) settings {
	s := settings{
		Scene: e.Scene, Team: e.Team, Visibility: e.Visibility, ViewRange: e.ViewRange, VisibleRange: e.VisibleRange(),
		Lookout: e.Lookout, OutlivesOwner: e.Stays, FollowsOwner: e.FollowsOwner,
	}
	if r, own := w.Replicator.OwnRate(e.Handle); own {
		s.Rate = rate{1 << r.Level, 1 / float64(r.Scale), r.Exempt}
	}
	return s
}

// applyTo sets what an object can have before it is spawned.
func (s *settings) applyTo(e *state.Entity) {
	e.Scene, e.Team, e.Visibility, e.ViewRange = s.Scene, s.Team, s.Visibility, s.ViewRange
	e.Lookout, e.Stays, e.FollowsOwner = s.Lookout, s.OutlivesOwner, s.FollowsOwner
	if s.VisibleRange != 0 {
		e.SetVisibleRange(s.VisibleRange)
	}
}

// applySpawned sets the rest.
func (s *settings) applySpawned(w *World, h int32) {
	if r := s.Rate; r != (rate{}) {
		w.Replicator.SetRate(h, replication.Rate{Scale: float32(1 / r.Priority), Level: uint8(bits.TrailingZeros8(r.Every)), Exempt: r.Exempt})
	}
}

// check refuses what no setter would have taken.
func (s *settings) check() error {
	r := s.Rate
	rateOK := r == rate{} ||
		r.Priority >= 0.001 && r.Priority <= 1000 && bits.OnesCount8(r.Every) == 1 && r.Every <= 1<<wire.MaxLevel && (!r.Exempt || r.Every == 1)
	switch {
	case s.Visibility > state.PinnedOnly:
		return fmt.Errorf("%w: it has the unknown visibility %d", ErrNewer, s.Visibility)
	case s.ViewRange >= 0 && s.VisibleRange >= 0 && rateOK:
		return nil
	}
	return fmt.Errorf("the settings %+v are out of range", *s)
}

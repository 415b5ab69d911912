package history

import (
	"slices"

	"github.com/kagami/kagami/internal/track"
	"github.com/kagami/kagami/internal/wire"
)

// The shared tracks have an object's spin whenever the server has one, but a client is sent it only
// while it has a child that needs it.

// A stretch is the ticks from one up to, and not including, another.
type stretch struct{ from, until uint64 }

// HoldSpins notes the objects whose spins the client has after this tick's frame.
func (v *Viewer) HoldSpins(handles []int32) {
	h := v.history
	for r, held := range v.spins {
		held = slices.DeleteFunc(held, func(s stretch) bool { return s.until+h.gapTicks+settleTicks(wire.MaxLevel) < h.oldest() })
		if v.spins[r] = held; len(held) == 0 {
			delete(v.spins, r)
		}
	}
	for _, handle := range handles {
		r := h.find(handle)
		if held := v.spins[r]; len(held) > 0 && held[len(held)-1].until >= h.tick {
			held[len(held)-1].until = h.tick + 1
		} else if r != nil {
			v.spins[r] = append(held, stretch{h.tick, h.tick + 1})
		}
	}
}

// sent returns the keyframe of a shared track that stands at tick, without a spin that the client lacked.
func (v *Viewer) sent(r *record, shared track.Track, tick uint64) track.Keyframe {
	k := shared[shared.Index(tick)]
	if k.Spin != nil && !slices.ContainsFunc(v.spins[r], func(s stretch) bool { return s.from <= tick && tick < s.until }) {
		k.Spin = nil
	}
	return k
}

package history

import (
	"math"
	"slices"

	"github.com/kagami/kagami/internal/state"
	"github.com/kagami/kagami/internal/track"
)

// A Viewer is what one client was sent of the kept objects. It costs nothing in a tick in which the
// client gains, loses and changes the rate of none. The worker that makes the client's frame may
// change it.
type Viewer struct {
	history *History
	spans   map[*record][]span    // oldest first
	spins   map[*record][]stretch // oldest first
	ended   []ending              // oldest first
}

// A span is a stretch of ticks in which a client held an object at one rate, and in one space.
type span struct {
	spawn, from, until uint64  // until is not included
	parent             *record // nil for the world
	level              uint8
	start              *rateChange // nil after a spawn, and in a new space
}

// A rateChange is the baseline with which a client changed to a rate, and the keyframe that it had.
type rateChange struct {
	before   track.Keyframe
	baseline state.Baseline
	teleport bool
}

const open = math.MaxUint64

// An ending is a span to forget, once no query can reach it.
type ending struct {
	record *record
	tick   uint64
}

// NewViewer returns the Viewer of a client that holds nothing.
func (h *History) NewViewer() *Viewer {
	return &Viewer{history: h, spans: map[*record][]span{}, spins: map[*record][]stretch{}}
}

// Spawn notes that this tick's frame spawns an object. Like the methods below, it passes over one that is not kept.
func (v *Viewer) Spawn(handle int32) {
	if r, tick := v.history.find(handle), v.history.tick; r != nil {
		v.end(r)
		v.spans[r] = append(v.spans[r], span{spawn: tick, from: tick, until: open})
	}
}

// Hold notes how the client had an object before this tick, in which it has become an ancestor.
// parent is a handle, or objects.None.
func (v *Viewer) Hold(handle, parent int32, level uint8) {
	r, last := v.history.find(handle), v.history.tick-1
	v.spans[r] = append(v.spans[r], span{spawn: last, from: last, until: open, parent: v.history.find(parent), level: level})
}

// SetParent notes that this tick's frame gives an object a baseline at the full rate, in another space.
func (v *Viewer) SetParent(handle, parent int32) {
	h := v.history
	r, next := h.find(handle), h.find(parent)
	spans := v.spans[r]
	if len(spans) == 0 {
		return
	}
	last := &spans[len(spans)-1]
	s := span{spawn: last.spawn, from: h.tick, until: open, parent: next}
	if last.from == h.tick {
		*last = s
		return
	}
	v.end(r)
	v.spans[r] = append(v.spans[r], s)
}

// SetLevel notes that this tick's frame moves an object to another rate, whose baseline is b.
func (v *Viewer) SetLevel(handle int32, level uint8, b *state.Baseline) {
	h := v.history
	r := h.find(handle)
	spans := v.spans[r]
	if len(spans) == 0 || spans[len(spans)-1].until != open || spans[len(spans)-1].level == level { // its spawn is pending, or it has that rate
		return
	}
	start, last := &rateChange{v.keyframe(r, spans, h.tick-1), *b, r.teleporting}, spans[len(spans)-1]
	v.end(r)
	v.spans[r] = append(v.spans[r], span{spawn: last.spawn, from: h.tick, until: open, parent: last.parent, level: level, start: start})
}

// Despawn notes that this tick's frame takes an object away.
func (v *Viewer) Despawn(handle int32) {
	if r := v.history.find(handle); r != nil {
		v.end(r)
	}
}

// DespawnAll notes that the client holds nothing from this tick on, or is sent nothing.
func (v *Viewer) DespawnAll() {
	for r := range v.spans {
		v.end(r)
	}
}

// end closes r's open span, if it has one, and forgets the spans that are out of reach.
func (v *Viewer) end(r *record) {
	tick, oldest := v.history.tick, v.history.oldest()
	if spans := v.spans[r]; len(spans) > 0 && spans[len(spans)-1].until == open {
		spans[len(spans)-1].until, v.ended = tick, append(v.ended, ending{r, tick})
	}
	for len(v.ended) > 0 && v.ended[0].tick+v.history.gapTicks < oldest {
		old := v.ended[0].record
		if v.spans[old] = slices.Delete(v.spans[old], 0, 1); len(v.spans[old]) == 0 {
			delete(v.spans, old)
		}
		v.ended[0], v.ended = ending{}, v.ended[1:]
	}
}

// keyframe returns the client's keyframe that stands at tick, or the nearest that the spans have.
func (v *Viewer) keyframe(r *record, spans []span, tick uint64) track.Keyframe {
	for len(spans) > 1 && spans[1].from <= tick {
		spans = spans[1:]
	}
	s := &spans[0]
	tick = max(min(tick, s.until-1), s.from)
	shared := r.world[s.level]
	if s.parent != nil {
		shared = r.local[s.level]
	}
	// What the client had before from has eased out of its drawing.
	from := max(s.from, tick-min(tick, settleTicks(s.level)))
	starts := s.start != nil && from == s.from
	if !starts && (s.level == 0 || !r.spun) {
		k := v.sent(r, shared, tick)
		if r.spun && k.Tick < tick { // the client may have gained or lost the spin since
			k.Tick, k.Teleport = tick, false
		}
		k.Tick = max(k.Tick, s.from)
		return k
	}
	k := v.sent(r, shared, from)
	if starts {
		k = track.Keyframe{Tick: from, Baseline: s.start.baseline, Spin: k.Spin, Level: s.level, Teleport: s.start.teleport}
		k.EaseFrom(&s.start.before, &v.history.table.World)
	}
	for at := from + 1; at <= tick; at++ {
		next := v.sent(r, shared, at)
		stated := next.Tick == at
		if next.Teleport = stated && next.Teleport; next.Teleport || next.Spin != k.Spin || stated && next.Baseline != k.Baseline {
			if next.Tick = at; !stated {
				next.Baseline = k.Baseline
			}
			next.EaseFrom(&k, &v.history.table.World)
			k = next
		}
	}
	return k
}

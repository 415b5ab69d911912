package history

import (
	"iter"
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
	spans   map[*record][]span // oldest first
	ended   []ending           // oldest first
}

// A span is a stretch of ticks in which a client held an object at one rate.
type span struct {
	spawn, from, until uint64 // until is not included
	// start is the keyframe with which the client changed to this rate. It is nil after a spawn.
	start *track.Keyframe
}

const open = math.MaxUint64

// An ending is a span to forget, once no query can reach it.
type ending struct {
	record *record
	tick   uint64
}

// NewViewer returns the Viewer of a client that holds nothing.
func (h *History) NewViewer() *Viewer { return &Viewer{history: h, spans: map[*record][]span{}} }

// Spawn notes that this tick's frame spawns an object. Like the methods below, it passes over one that is not kept.
func (v *Viewer) Spawn(handle int32) {
	if r, tick := v.history.find(handle), v.history.tick; r != nil {
		v.end(r)
		v.spans[r] = append(v.spans[r], span{spawn: tick, from: tick, until: open})
	}
}

// SetLevel notes that this tick's frame moves an object to another rate, whose baseline is b.
func (v *Viewer) SetLevel(handle int32, level uint8, b *state.Baseline) {
	h := v.history
	r := h.find(handle)
	spans := v.spans[r]
	if len(spans) == 0 || spans[len(spans)-1].until != open { // its spawn is pending
		return
	}
	before, spawn := v.keyframe(r, spans, h.tick-1), spans[len(spans)-1].spawn
	start := &track.Keyframe{Tick: h.tick, Baseline: *b, Level: level, Teleport: r.teleporting}
	start.EaseFrom(&before, &h.table.World)
	v.end(r)
	v.spans[r] = append(v.spans[r], span{spawn: spawn, from: h.tick, until: open, start: start})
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
	for len(v.ended) > 0 && v.ended[0].tick < oldest {
		old := v.ended[0].record
		if v.spans[old] = slices.Delete(v.spans[old], 0, 1); len(v.spans[old]) == 0 {
			delete(v.spans, old)
		}
		v.ended[0], v.ended = ending{}, v.ended[1:]
	}
}

// Drawn returns the transform with which the client drew a spawned object, if it held it then.
func (v *Viewer) Drawn(handle int32, m Moment) (track.Transform, bool) {
	r := v.history.find(handle)
	return v.drawn(r, v.spans[r], m)
}

// AllDrawn yields, in no order, the handles of the objects that the client held and that are still spawned.
func (v *Viewer) AllDrawn(m Moment) iter.Seq2[int32, track.Transform] {
	return func(yield func(int32, track.Transform) bool) {
		for r, spans := range v.spans {
			if t, ok := v.drawn(r, spans, m); ok && !yield(r.handle, t) {
				return
			}
		}
	}
}

func (v *Viewer) drawn(r *record, spans []span, m Moment) (track.Transform, bool) {
	h, tick := v.history, uint64(m.Drawn)
	last := slices.IndexFunc(spans, func(s span) bool { return s.from <= m.Held && m.Held < s.until })
	if last < 0 || tick < h.oldest() || !h.spawned(r) {
		return track.Transform{}, false
	}
	first := last
	for first > 0 && spans[first-1].spawn == spans[last].spawn {
		first--
	}
	for last+1 < len(spans) && spans[last+1].spawn == spans[last].spawn {
		last++
	}
	spans = spans[first : last+1]
	ends := [...]track.Keyframe{v.keyframe(r, spans, tick), v.keyframe(r, spans, tick+1)}
	return track.Track(ends[:]).Between(m.Drawn, &h.table.World), true
}

// keyframe returns the client's keyframe that stands at tick, or the nearest that the spans have.
func (v *Viewer) keyframe(r *record, spans []span, tick uint64) track.Keyframe {
	for len(spans) > 1 && spans[1].from <= tick {
		spans = spans[1:]
	}
	s := &spans[0]
	tick = max(min(tick, s.until-1), s.from)
	if s.start == nil {
		k := r.levels[0][r.levels[0].Index(tick)]
		k.Tick = max(k.Tick, s.from)
		return k
	}
	shared := r.levels[s.start.Level]
	at := shared.Index(tick)
	if tick >= s.from+settleTicks(s.start.Level) {
		return shared[at]
	}
	k := *s.start
	for _, next := range shared[shared.Index(s.from) : at+1] {
		if next.Tick > s.from && next.Tick <= tick {
			next.EaseFrom(&k, &v.history.table.World)
			k = next
		}
	}
	return k
}
